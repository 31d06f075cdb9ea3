"""Learning on tasks that never end, where reward counts relative to its long-run average."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import epsilon_greedy, sample
from rlcourse.algorithms.contract import algorithm
from rlcourse.compiler import piece
from rlcourse.env import Environment
from rlcourse.features import Features, nudge, q_hats, v_hat


@piece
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
    for _ in range(steps):
        s_next, r = step_on(env, sample(policy[s], rng))
        delta = r - average_reward + v_hat(features, w, s_next) - v_hat(features, w, s)
        average_reward += beta * delta
        nudge(features, w, s, alpha * delta)
        s = s_next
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
    q = np.zeros(w.shape[1])  # the action values in the latest state
    s, _ = env.reset()
    q_hats(features, w, s, q)
    a = epsilon_greedy(q, epsilon, rng)
    for _ in range(steps):
        s_next, r = step_on(env, a)
        q_hats(features, w, s_next, q)
        a_next = epsilon_greedy(q, epsilon, rng)
        delta = r - average_reward + q[a_next] - v_hat(features, w[:, a], s)
        average_reward += beta * delta
        nudge(features, w[:, a], s, alpha * delta)
        s, a = s_next, a_next
    return w, average_reward
