"""Learning on tasks that never end, where reward counts relative to its long-run average."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import epsilon_greedy, sample
from rlcourse.engine.contract import algorithm
from rlcourse.engine.primitives import if_legal
from rlcourse.env import Environment
from rlcourse.features import Features


def step_on(env: Environment, a: int) -> tuple[Any, float]:
    """The next state and the reward, on a task that must not end."""
    s, r, terminated, truncated, _ = env.step(a)
    if terminated or truncated:
        raise ValueError("the episode ended, but average reward needs a task that goes on for ever")
    return s, float(r)


@algorithm
def differential_td(
    env: Environment,
    policy: np.ndarray,
    features: Features,
    w: np.ndarray,
    *,
    steps: int,
    alpha: float,
    beta: float,
    rng: Generator,
    average_reward: float = 0.0,
) -> tuple[np.ndarray, float]:
    """Differential TD(0). Returns the weights and the estimated reward rate."""
    s, _ = env.reset()
    x = features(s)
    for _ in range(steps):
        s, r = step_on(env, sample(policy[s], rng))
        x_next = features(s)
        delta = r - average_reward + x_next @ w - x @ w
        average_reward += beta * delta
        w += alpha * delta * x
        x = x_next
    return w, average_reward


@algorithm
def differential_sarsa(
    env: Environment,
    features: Features,
    w: np.ndarray,
    *,
    steps: int,
    alpha: float,
    beta: float,
    epsilon: float,
    rng: Generator,
    average_reward: float = 0.0,
) -> tuple[np.ndarray, float]:
    """Differential semi-gradient Sarsa. Returns the weights and the estimated reward rate."""
    s, _ = env.reset()
    x = features(s)
    a = epsilon_greedy(if_legal(env, s, x @ w), epsilon, rng)
    for _ in range(steps):
        s_next, r = step_on(env, a)
        x_next = features(s_next)
        q_next = if_legal(env, s_next, x_next @ w)
        a_next = epsilon_greedy(q_next, epsilon, rng)
        delta = r - average_reward + q_next[a_next] - x @ w[:, a]
        average_reward += beta * delta
        w[:, a] += alpha * delta * x
        x, a = x_next, a_next
    return w, average_reward
