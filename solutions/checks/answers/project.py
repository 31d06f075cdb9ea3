"""The baseline whose score students are told, but whose code they are not given."""

import numpy as np


class RMax:
    """R-max: a pair is taken to pay 1 for ever, until it has been tried `enough` times.

    `enough` is the best of 1 to 4.
    """

    enough = 3

    def __init__(
        self, n_states: int, n_actions: int, *, steps: int, gamma: float, rng: np.random.Generator
    ) -> None:
        self.gamma, self.t = gamma, 0
        self.tries, self.paid = np.zeros((2, n_states, n_actions))
        self.led_to = np.zeros((n_states, n_actions, n_states))
        self.q = np.full((n_states, n_actions), 1 / (1 - gamma))

    def act(self, s: int) -> int:
        return int(self.q[s].argmax())

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool, truncated: bool) -> None:
        self.t += 1
        self.tries[s, a] += 1
        self.paid[s, a] += r
        self.led_to[s, a, s2] += not terminated
        if self.tries[s, a] == self.enough or self.t % 10 == 0:
            self.q = self.planned(self.q, self.tries >= self.enough, 1 / (1 - self.gamma), 5)

    def policy(self) -> np.ndarray:
        return self.planned(np.zeros_like(self.q), self.tries > 0, -1, 30).argmax(axis=1)

    def planned(self, q: np.ndarray, known: np.ndarray, unknown: float, sweeps: int) -> np.ndarray:
        """Value iteration on the model so far. A pair that is not known has the value `unknown`."""
        weight = known / np.maximum(self.tries, 1)
        R = np.where(known, weight * self.paid, unknown)
        P = self.gamma * weight[..., None] * self.led_to
        for _ in range(sweeps):
            q = R + P @ q.max(axis=1)
        return q
