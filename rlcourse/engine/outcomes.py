"""Draws the outcomes of a finite MDP, in a time that does not grow with their number."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rlcourse.engine.primitives import unsigned

SMALL_GUIDE = 2**14  # entries: a guide this long still fits in the nearest cache


class Outcomes(NamedTuple):
    """Row s * n_actions + a lists the outcomes of that pair. The last row lists the starts."""

    n_actions: int
    first: np.ndarray  # where each row begins
    even: np.ndarray  # whether the row's outcomes are equally likely
    below: np.ndarray  # cumulative probability within the row
    slots: int  # a power of two
    guide: np.ndarray  # entry row * slots + j is the outcome that a draw of j / slots picks
    state: np.ndarray
    reward: np.ndarray
    terminal: np.ndarray

    def draw(self, row: int, rng: Generator) -> int:
        k = self.first[unsigned(row)]
        count = self.first[unsigned(row + 1)] - k
        if count == 0:
            raise ValueError("that action is not legal in this state")
        if count > 1 and self.even[unsigned(row)]:
            k += int(rng.random() * count)
        elif count > 1:
            u = rng.random()
            slot = row * self.slots + int(u * self.slots)
            k, last = np.int64(self.guide[unsigned(slot)]), np.int64(self.guide[unsigned(slot + 1)])
            while k < last:  # most slots lie within one outcome, and need no search
                middle = (k + last) >> 1
                if self.below[unsigned(middle)] <= u:
                    k = middle + 1
                else:
                    last = middle
        return unsigned(k)

    def begin(self, state: np.ndarray, rng: Generator) -> Any:
        s = state[0] = np.int64(self.state[self.draw(len(self.first) - 2, rng)])
        return s

    def move(self, state: np.ndarray, a: int, rng: Generator) -> tuple[Any, float, bool]:
        k = self.draw(state[0] * self.n_actions + a, rng)
        s = state[0] = np.int64(self.state[k])
        return s, self.reward[k], self.terminal[unsigned(s)]


def for_sampling(
    outcomes: sparse.csr_array, rewards: np.ndarray, start: np.ndarray, terminal: np.ndarray
) -> Outcomes:
    """Index a matrix of probabilities that has a row for each state and action."""
    rows = sparse.vstack([outcomes, sparse.csr_array(start[None])], format="csr")
    first, counts = rows.indptr.astype(np.int64), np.diff(rows.indptr)
    row = np.repeat(np.arange(len(counts)), counts)
    total = np.concatenate([[0], rows.data.cumsum()])
    low, high = total[first[row]], total[first[row + 1]]
    below = (total[1:] - low) / (high - low)
    even = np.bincount(row, rows.data != rows.data[first[row]], len(counts)) == 0
    slots = 1 << (max(len(row) // 2, SMALL_GUIDE) // len(counts) // 2).bit_length()
    ends = row * slots + np.ceil(below * slots).astype(np.int64)
    guide = np.bincount(ends).cumsum(dtype=np.int32)
    state = rows.indices.astype(np.int32)
    n_actions = outcomes.shape[0] // len(start)
    return Outcomes(n_actions, first, even, below, slots, guide, state, rewards, terminal)
