"""The targets that the algorithms move towards."""

from typing import Any, NamedTuple

import numpy as np

from rlcourse.compiler import no_allocation, piece, scratch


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
    counts: Any  # of new rewards, and of old ones
    new: Any
    running: Any  # the discounted sum of the new rewards, and the discount after them
    sums: Any  # the same two numbers from each old reward on, oldest last
    discounts: Any

    @piece
    def push(self, r: float) -> None:
        """Add the latest reward."""
        counts, running = self.counts, self.running
        self.new[counts[0]] = r
        counts[0] += 1
        running[0] += running[1] * r
        running[1] *= self.gamma

    @piece
    @no_allocation
    def pop_return(self, last_value: float) -> float:
        """The discounted sum of the rewards and then `last_value`. Drops the oldest reward."""
        gamma, counts, new, running, sums, discounts = self
        left = counts[1]
        if left == 0:
            left, total, discount = counts[0], 0.0, 1.0
            for k in range(left):
                sums[k] = total = new[left - 1 - k] + gamma * total
                discounts[k] = discount = gamma * discount
            counts[0], running[0], running[1] = 0, 0.0, 1.0
        counts[1] = k = left - 1
        return sums[k] + discounts[k] * (running[0] + running[1] * last_value)


@piece
def reward_window(n: int, gamma: float) -> Window:
    """An empty window with room for n rewards."""
    counts, running = scratch(2, np.int64), scratch(2, np.float64)
    counts[0], counts[1], running[0], running[1] = 0, 0, 0.0, 1.0
    new, sums, discounts = scratch(n, np.float64), scratch(n, np.float64), scratch(n, np.float64)
    return Window(gamma, counts, new, running, sums, discounts)


@piece
def lambda_returns(R: list[float], values: np.ndarray, gamma: float, lam: float) -> np.ndarray:
    """The λ-return from each step, where values[t] estimates what follows reward R[t]."""
    G, tail = np.empty(len(R)), values[-1]
    for t in range(len(R) - 1, -1, -1):
        G[t] = tail = R[t] + gamma * ((1 - lam) * values[t] + lam * tail)
    return G
