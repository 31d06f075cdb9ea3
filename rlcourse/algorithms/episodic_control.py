"""Control that waits for the end of each episode before it learns."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import epsilon_greedy
from rlcourse.algorithms.returns import discounted_returns, lambda_returns
from rlcourse.engine.contract import algorithm
from rlcourse.engine.marks import may_run_long
from rlcourse.engine.primitives import if_legal
from rlcourse.env import Environment
from rlcourse.features import Features


@may_run_long
def play_epsilon_greedy(
    env: Environment, features: Features, w: np.ndarray, epsilon: float, rng: Generator
) -> tuple[list[Any], list[int], list[float], bool]:
    """One episode: states S[0..T], actions A[0..T], rewards R[0..T-1], and whether it terminated.

    The last action is chosen but never taken.
    """
    s, _ = env.reset()
    a = epsilon_greedy(if_legal(env, s, features(s) @ w), epsilon, rng)
    S, A, R = [s], [a], []
    while True:
        s, r, terminated, truncated, _ = env.step(a)
        a = epsilon_greedy(if_legal(env, s, features(s) @ w), epsilon, rng)
        S.append(s)
        A.append(a)
        R.append(float(r))
        if terminated or truncated:
            return S, A, R, terminated


@algorithm
def mc_control(
    env: Environment,
    features: Features,
    w: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """Monte Carlo control: after each episode, step towards the return from each action taken."""
    for _ in range(episodes):
        S, A, R, terminated = play_epsilon_greedy(env, features, w, epsilon, rng)
        if terminated:  # an episode that was cut off has no return
            for t, G in enumerate(discounted_returns(R, gamma)):
                x, a = features(S[t]), A[t]
                w[:, a] += alpha * (G - x @ w[:, a]) * x
    return w


@algorithm
def lambda_return_sarsa(
    env: Environment,
    features: Features,
    w: np.ndarray,
    *,
    lam: float,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """Forward-view Sarsa(λ): after each episode, step towards the λ-return from each action."""
    for _ in range(episodes):
        S, A, R, terminated = play_epsilon_greedy(env, features, w, epsilon, rng)
        values = np.zeros(len(S))  # a terminal state keeps its 0
        for t in range(len(R) if terminated else len(S)):
            values[t] = features(S[t]) @ w[:, A[t]]
        for t, G in enumerate(lambda_returns(R, values[1:], gamma, lam)):
            x, a = features(S[t]), A[t]
            w[:, a] += alpha * (G - x @ w[:, a]) * x
    return w
