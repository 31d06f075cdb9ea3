"""A finite Markov decision process, stored sparsely."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlcourse import validate
from rlcourse.engine.outcomes import Outcomes, for_sampling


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
    def dynamics(self) -> Outcomes:
        """The model in the form that an environment samples from."""
        start = validate.distribution("start", self.start, self._outcomes.shape[1])
        terminal = validate.table("terminal", self.terminal, start.shape, "a flag each") != 0
        return for_sampling(self._outcomes, self._rewards, start, terminal)

    def outcomes(self, s: int, a: int) -> list[tuple[float, int, float]]:
        """What can follow an action: the probability, the next state and the reward of each."""
        s = validate.whole("s", s, 0, self.n_states - 1)
        row = s * self.n_actions + validate.whole("a", a, 0, self.n_actions - 1)
        entries = slice(*self._outcomes.indptr[row : row + 2])
        columns = self._outcomes.data, self._outcomes.indices, self._rewards
        return list(zip(*(column[entries].tolist() for column in columns), strict=True))

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """The observation space and the action space."""
        return self._spaces

    @cached_property
    def _spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        pairs, states = self._outcomes.shape
        return gymnasium.spaces.Discrete(states), gymnasium.spaces.Discrete(pairs // states)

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
