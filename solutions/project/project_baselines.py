"""Two agents to beat. Read them, copy them or build on them."""

import numpy as np
from numpy.random import Generator


class RandomAgent:
    """Learns nothing, and so scores exactly 0."""

    def __init__(
        self, n_states: int, n_actions: int, *, steps: int, gamma: float, rng: Generator
    ) -> None:
        self.n_states, self.n_actions, self.rng = n_states, n_actions, rng

    def act(self, s: int) -> int:
        return int(self.rng.random() * self.n_actions)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool, truncated: bool) -> None:
        pass

    def policy(self) -> np.ndarray:
        return np.full((self.n_states, self.n_actions), 1 / self.n_actions)


class QLearner:
    """ε-greedy Q-learning from zeros, with `alpha` and `epsilon` tuned on a grid.

    Its table is a list of lists, since for one short row Python's `max` is faster than NumPy's.
    """

    alpha, epsilon = 0.1, 0.5

    def __init__(
        self, n_states: int, n_actions: int, *, steps: int, gamma: float, rng: Generator
    ) -> None:
        self.q = [[0.0] * n_actions for _ in range(n_states)]
        self.gamma, self.rng = gamma, rng

    def act(self, s: int) -> int:
        row, explores = self.q[s], self.rng.random() < self.epsilon
        best = max(row)
        choices = [a for a, value in enumerate(row) if explores or value == best]
        return choices[int(self.rng.random() * len(choices))]

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool, truncated: bool) -> None:
        target = r if terminated else r + self.gamma * max(self.q[s2])
        self.q[s][a] += self.alpha * (target - self.q[s][a])

    def policy(self) -> np.ndarray:
        return np.argmax(self.q, axis=1)
