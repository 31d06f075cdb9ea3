"""The targets that the algorithms move towards."""

from typing import NamedTuple

import numpy as np

from rlcourse.compiler import piece


@piece
def discounted_returns(R: list[float], gamma: float) -> np.ndarray:
    """The return G[t] from each step of a complete episode."""
    G, tail = np.empty(len(R)), 0.0
    for t in range(len(R) - 1, -1, -1):
        G[t] = tail = R[t] + gamma * tail
    return G


class Window(NamedTuple):
    """The rewards that still wait to be learned from, oldest first.

    Summing them afresh would cost n at every step. So new rewards go into one running sum, and
    whenever the old ones run out, the new ones take their place, each with its sum to the end.
    """

    gamma: float
    counts: np.ndarray  # of new rewards, and of old ones
    new: np.ndarray
    running: np.ndarray  # the discounted sum of the new rewards, and the discount after them
    old: np.ndarray  # the same two numbers from each old reward on, oldest last

    @piece
    def push(self, r: float) -> None:
        """Add the latest reward."""
        self.new[self.counts[0]] = r
        self.counts[0] += 1
        self.running[0] += self.running[1] * r
        self.running[1] *= self.gamma

    @piece
    def pop_return(self, last_value: float) -> float:
        """The discounted sum of the rewards and then `last_value`. Drops the oldest reward."""
        left = self.counts[1]
        if left == 0:
            left, total, discount = self.counts[0], 0.0, 1.0
            for k in range(left):
                self.old[k, 0] = total = self.new[left - 1 - k] + self.gamma * total
                self.old[k, 1] = discount = self.gamma * discount
            self.counts[0], self.running[0], self.running[1] = 0, 0.0, 1.0
        self.counts[1] = k = left - 1
        return self.old[k, 0] + self.old[k, 1] * (self.running[0] + self.running[1] * last_value)


@piece
def reward_window(n: int, gamma: float) -> Window:
    """An empty window with room for n rewards."""
    return Window(gamma, np.zeros(2, np.int64), np.empty(n), np.array([0.0, 1.0]), np.empty((n, 2)))


@piece
def lambda_returns(R: list[float], values: np.ndarray, gamma: float, lam: float) -> np.ndarray:
    """The λ-return from each step, where values[t] estimates what follows reward R[t]."""
    G, tail = np.empty(len(R)), values[-1]
    for t in range(len(R) - 1, -1, -1):
        G[t] = tail = R[t] + gamma * ((1 - lam) * values[t] + lam * tail)
    return G
