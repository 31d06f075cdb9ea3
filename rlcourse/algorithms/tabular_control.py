"""Learning a table of action values q[s, a] while acting on it."""

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import epsilon_greedy, highest
from rlcourse.engine.contract import algorithm
from rlcourse.env import Environment


@algorithm
def q_learning(
    env: Environment,
    q: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """Q-learning: act ε-greedily, and learn the values of acting greedily."""
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            a = epsilon_greedy(q[s], epsilon, rng)
            s_next, r, terminated, truncated, _ = env.step(a)
            target = r if terminated else r + gamma * highest(q[s_next])
            q[s, a] += alpha * (target - q[s, a])
            s = s_next
    return q


@algorithm
def sarsa(
    env: Environment,
    q: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """Sarsa: act ε-greedily, and learn the values of that same behaviour."""
    for _ in range(episodes):
        s, _ = env.reset()
        a = epsilon_greedy(q[s], epsilon, rng)
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(a)
            a_next = epsilon_greedy(q[s_next], epsilon, rng)
            target = r if terminated else r + gamma * q[s_next, a_next]
            q[s, a] += alpha * (target - q[s, a])
            s, a = s_next, a_next
    return q
