"""A finite Markov decision process, stored sparsely."""

from functools import cached_property
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import sparse

from rlcourse import validate
from rlcourse.compiler import piece, unsigned

SMALL_GUIDE = 2**14  # entries: a guide this long still fits in the nearest cache


class MDP:
    """States 0 to n_states - 1 and actions 0 to n_actions - 1, with their dynamics.

    Args:
        P: probabilities P[s, a, s'], or a sparse matrix with a row s * n_actions + a for each pair.
        R: rewards R[s, a], or R[s, a, s'], or one for each stored entry of a CSR matrix P.
        start: the first state, or a probability for each state.
        terminal: the states that end an episode. Their rows are ignored and their value is 0.
        legal: legal[s, a] says whether the action exists there. By default all do.

    Attributes:
        P: the sparse matrix, with empty rows for terminal states and illegal actions.
        R: the expected reward R[s, a].
        start: a probability for each state.
        terminal: a flag for each state.
        legal: a flag for each state and action.
    """

    def __init__(
        self,
        P: Any,
        R: ArrayLike,
        *,
        start: ArrayLike = 0,
        terminal: ArrayLike = (),
        legal: ArrayLike | None = None,
    ) -> None:
        outcomes = _as_matrix(P)
        S = self.n_states = int(outcomes.shape[1])
        A = self.n_actions = int(outcomes.shape[0] // S)
        self.terminal = np.zeros(S, bool)
        self.terminal[validate.states("terminal", terminal, S)] = True
        self.legal = np.ones((S, A), bool)
        if legal is not None:
            self.legal = validate.table("legal", legal, (S, A), "states by actions") != 0
        self.legal[self.terminal] = False
        for s in np.flatnonzero(~self.terminal & ~self.legal.any(axis=1))[:1]:
            raise ValueError(f"state {s} has no legal action, yet is not terminal")
        if np.ndim(start) == 0:
            start = np.arange(S) == validate.states("start", start, S)
        self.start = validate.distribution("start", start, S).copy()
        for s in np.flatnonzero(self.terminal & (self.start > 0))[:1]:
            raise ValueError(f"an episode cannot start in state {s}, which is terminal")

        validate.states("P", outcomes.indices, S)
        rewards = _reward_of_each(outcomes, np.asarray(R, float), S, A)
        paid = (outcomes.data * rewards, outcomes.indices, outcomes.indptr)
        self.R = (sparse.csr_array(paid, outcomes.shape) @ np.ones(S)).reshape(S, A)
        self.R[~self.legal] = 0
        del paid  # before the copies below, which set the peak memory
        keep = np.repeat(self.legal.ravel(), np.diff(outcomes.indptr)) & (outcomes.data != 0)
        kept = np.concatenate([[False], keep]).cumsum(dtype=outcomes.indptr.dtype)[outcomes.indptr]
        self._rewards = rewards[keep]
        self._outcomes = sparse.csr_array(
            (outcomes.data[keep], outcomes.indices[keep], kept), outcomes.shape
        )
        self._check_rows()

    def _check_rows(self) -> None:
        outcomes, A = self._outcomes, self.n_actions
        if not (outcomes.data > 0).all():
            raise ValueError("P holds a negative or NaN probability")
        if not np.isfinite(self._rewards).all():
            raise ValueError("R holds a reward that is not finite")
        totals = outcomes @ np.ones(self.n_states)
        for row in np.flatnonzero(np.abs(totals - self.legal.ravel()) > validate.TOLERANCE)[:1]:
            raise ValueError(
                f"the probabilities for state {row // A}, action {row % A} "
                f"sum to {totals[row]:g}, not 1"
            )

    @cached_property
    def P(self) -> sparse.csr_array:
        merged = self._outcomes.copy()  # outcomes that differ only in reward become one entry
        merged.sum_duplicates()
        return merged

    @cached_property
    def dynamics(self) -> "Outcomes":
        """The model in the form that an environment samples from."""
        rows = sparse.vstack([self._outcomes, sparse.csr_array(self.start[None])], format="csr")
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
        return Outcomes(
            self.n_actions, first, even, below, slots, guide, state, self._rewards, self.terminal
        )

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """The observation space and the action space."""
        return gymnasium.spaces.Discrete(self.n_states), gymnasium.spaces.Discrete(self.n_actions)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_states} states, {self.n_actions} actions>"


def from_outcomes(
    next_state: ArrayLike, probability: ArrayLike, reward: ArrayLike
) -> tuple[sparse.csr_array, np.ndarray]:
    """P and R for `MDP`, from arrays [s, a, k] that list the outcomes k of each pair."""
    states, chances, rewards = np.broadcast_arrays(next_state, probability, reward)
    S, A, K = states.shape
    validate.states("next_state", states, S)
    first = np.arange(0, states.size + 1, K, dtype=np.int32)
    entries = (chances.ravel(), states.ravel().astype(np.int32, copy=False), first)
    return sparse.csr_array(entries, (S * A, S), dtype=float), rewards.ravel()


def _as_matrix(P: Any) -> sparse.csr_array:
    if not sparse.issparse(P):
        P = np.asarray(P, float)
        if P.ndim != 3 or P.shape[0] != P.shape[2] or not P.size:
            raise ValueError(f"P must have shape (states, actions, states), not {P.shape}")
        P = P.reshape(-1, len(P))
    if 0 in P.shape or P.shape[0] % P.shape[1]:
        raise ValueError(f"a sparse P must have shape (states * actions, states), not {P.shape}")
    return sparse.csr_array(P, dtype=float)


def _reward_of_each(outcomes: sparse.csr_array, R: np.ndarray, S: int, A: int) -> np.ndarray:
    if R.shape == (S, A):
        return np.repeat(R.ravel(), np.diff(outcomes.indptr))
    if R.shape == (S, A, S):
        return R.reshape(S * A, S)[outcomes.tocoo().coords]
    if R.shape == outcomes.data.shape:
        return R
    raise ValueError(f"R must have shape {(S, A)} or {(S, A, S)} to go with P, not {R.shape}")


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

    @piece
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

    @piece
    def begin(self, state: np.ndarray, rng: Generator) -> Any:
        s = state[0] = np.int64(self.state[self.draw(len(self.first) - 2, rng)])
        return s

    @piece
    def move(self, state: np.ndarray, a: int, rng: Generator) -> tuple[Any, float, bool]:
        k = self.draw(state[0] * self.n_actions + a, rng)
        s = state[0] = np.int64(self.state[k])
        return s, self.reward[k], self.terminal[unsigned(s)]
