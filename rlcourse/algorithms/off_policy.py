"""Learning about one policy from the actions of another, the behaviour.

In `ratios_and_returns`, an episode cut off by a time limit counts as ended.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.algorithms.acting import play, sample
from rlcourse.algorithms.returns import discounted_returns
from rlcourse.engine.contract import algorithm_with
from rlcourse.engine.marks import has_sampler
from rlcourse.env import Environment
from rlcourse.features import Features


def _check(arguments: dict[str, Any]) -> None:
    env, policy = arguments["env"], arguments["policy"]
    legal = np.full(policy.shape, getattr(env.task, "legal", True) if has_sampler(env) else True)
    try:
        arguments["behaviour"] = behaviour = validate.policy(arguments["behaviour"], legal)
    except ValueError as error:
        raise ValueError(f"behaviour: {error}") from None
    for s, a in np.argwhere(legal & (policy > 0) & (behaviour == 0))[:1]:
        raise ValueError(f"policy takes action {a} in state {s}, but behaviour never does")


@algorithm_with(_check)
def ratios_and_returns(
    env: Environment,
    behaviour: np.ndarray,
    policy: np.ndarray,
    *,
    episodes: int,
    gamma: float,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Follow the behaviour. Returns each episode's importance ratio and return."""
    rho, G = np.ones(episodes), np.zeros(episodes)
    for i in range(episodes):
        S, A, R, _ = play(env, behaviour, rng)
        for t in range(len(A)):
            rho[i] *= policy[S[t], A[t]] / behaviour[S[t], A[t]]
        G[i] = discounted_returns(R, gamma)[0]
    return rho, G


@algorithm_with(_check)
def tdc(
    env: Environment,
    behaviour: np.ndarray,
    policy: np.ndarray,
    features: Features,
    w: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    beta: float,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """TD with a gradient correction. x @ u learns to predict the TD error."""
    u = np.zeros(len(w))
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            a = sample(behaviour[s], rng)
            s_next, r, terminated, truncated, _ = env.step(a)
            x, x_next = features(s), features(s_next)
            rho = policy[s, a] / behaviour[s, a]
            discount = 0.0 if terminated else gamma
            delta, expected = r + discount * (x_next @ w) - x @ w, x @ u
            w += alpha * rho * delta * x  # semi-gradient TD
            w += -alpha * rho * discount * expected * x_next  # the correction
            u += beta * rho * (delta - expected) * x
            s = s_next
    return w
