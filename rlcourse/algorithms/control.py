"""Learning action values x(s) · w[:, a] while acting ε-greedily on them."""

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import epsilon_greedy
from rlcourse.engine.contract import algorithm
from rlcourse.engine.primitives import if_legal
from rlcourse.env import Environment
from rlcourse.features import Features


@algorithm
def semi_gradient_sarsa(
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
    """One-step semi-gradient Sarsa."""
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = epsilon_greedy(if_legal(env, s, x @ w), epsilon, rng)
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(a)
            x_next = features(s_next)
            q_next = if_legal(env, s_next, x_next @ w)
            a_next = epsilon_greedy(q_next, epsilon, rng)
            target = r if terminated else r + gamma * q_next[a_next]
            w[:, a] += alpha * (target - x @ w[:, a]) * x
            x, a = x_next, a_next
    return w


@algorithm
def n_step_sarsa(
    env: Environment,
    features: Features,
    w: np.ndarray,
    *,
    n: int,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """n-step semi-gradient Sarsa: the target is n rewards, then the value of the action chosen."""
    for _ in range(episodes):
        s, _ = env.reset()
        a = epsilon_greedy(if_legal(env, s, features(s) @ w), epsilon, rng)
        S, A, R = [s], [a], []
        tau, over = 0, False  # tau is the oldest step not yet learned from
        while not over:
            s, r, terminated, truncated, _ = env.step(a)
            x_last = features(s)
            a = epsilon_greedy(if_legal(env, s, x_last @ w), epsilon, rng)
            S.append(s)
            A.append(a)
            R.append(r)
            over = terminated or truncated
            while len(R) - tau >= (1 if over else n):  # at the end, use what rewards there are
                G = 0.0 if terminated else x_last @ w[:, a]
                for t in range(len(R) - 1, tau - 1, -1):
                    G = R[t] + gamma * G
                x = features(S[tau])
                w[:, A[tau]] += alpha * (G - x @ w[:, A[tau]]) * x
                tau += 1
    return w


@algorithm
def sarsa_lambda(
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
    replacing: bool = False,
) -> np.ndarray:
    """Sarsa(λ), with accumulating or replacing traces z."""
    z = np.zeros_like(w)
    for _ in range(episodes):
        z[:] = 0
        s, _ = env.reset()
        x = features(s)
        a = epsilon_greedy(if_legal(env, s, x @ w), epsilon, rng)
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(a)
            x_next = features(s_next)
            q_next = if_legal(env, s_next, x_next @ w)
            a_next = epsilon_greedy(q_next, epsilon, rng)
            target = r if terminated else r + gamma * q_next[a_next]
            delta = target - x @ w[:, a]
            if replacing:
                z[x != 0, a] = 0
            z[:, a] += x
            w += alpha * delta * z
            z *= gamma * lam
            x, a = x_next, a_next
    return w
