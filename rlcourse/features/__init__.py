"""Feature maps x(s), and the linear values that they define.

A feature map lists only its nonzero entries, so a sparse one costs only those. State values have
weights w[i]. Action values have a column of weights for each action, w[i, a].
"""

from typing import Any, Protocol

import gymnasium
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlcourse import validate
from rlcourse.compiler import compile_for, kernel, no_overlap, unsigned


class Features(Protocol):
    """What a feature map provides. Write one as a NamedTuple, so that it can be compiled."""

    @property
    def size(self) -> int:
        """The length of x(s)."""

    @property
    def n_states(self) -> int:
        """How many numbered states it covers, or 0 if it takes continuous states."""

    @property
    def dimensions(self) -> int:
        """The length of a continuous state, or 0 if it takes numbered states."""

    def n_active(self) -> int:
        """How many entries of x(s) can be nonzero at once."""

    def active(self, s: Any, k: int) -> tuple[int, float]:
        """The index and the value of the k-th of those entries."""


@kernel
def v_hat(features: Features, w: np.ndarray, s: Any) -> float:
    """The value of a state, w · x(s)."""
    total = -0.0  # unlike 0.0, adding to it changes nothing, which saves a step
    for k in range(features.n_active()):
        i, x = features.active(s, k)
        total += w[unsigned(i)] * x
    return total


@kernel
@no_overlap
def q_hats(features: Features, w: np.ndarray, s: Any, q: np.ndarray) -> None:
    """Fill q with the value of each action in a state."""
    for a in range(len(q)):
        q[a] = -0.0
    for k in range(features.n_active()):
        i, x = features.active(s, k)
        for a in range(len(q)):
            q[a] += w[unsigned(i), a] * x


@kernel
def nudge(features: Features, w: np.ndarray, s: Any, amount: float) -> None:
    """Step along the gradient of a linear value: w += amount * x(s)."""
    for k in range(features.n_active()):
        i, x = features.active(s, k)
        w[unsigned(i)] += amount * x


def _fill(features: Features, states: np.ndarray, X: np.ndarray) -> None:
    for j in range(len(states)):
        nudge(features, X[j], states[j], 1.0)


def _list_entries(features: Features, indices: np.ndarray, entries: np.ndarray) -> None:
    for s in range(len(indices)):
        for k in range(features.n_active()):
            indices[s, k], entries[s, k] = features.active(s, k)


def _predict(features: Features, states: np.ndarray, w: np.ndarray, values: np.ndarray) -> None:
    for j in range(len(states)):
        q_hats(features, w, states[j], values[j])


def check_fit(features: Features, space: gymnasium.Space) -> None:
    """Refuse a feature map that was made for other states than these."""
    if not hasattr(features, "active"):
        raise TypeError(f"features must be a feature map such as one_hot(n), not {features!r}")
    if isinstance(space, gymnasium.spaces.Discrete):
        fits = features.n_states >= space.n and space.start == 0
    else:
        fits = space.shape == (features.dimensions,)
    if not fits:
        made_for = (
            f"{features.n_states} numbered states"
            if features.n_states
            else (f"states of {features.dimensions} numbers")
        )
        raise ValueError(f"the features are for {made_for}, but the environment has {space}")


def as_rows(features: Features, states: ArrayLike | None) -> tuple[np.ndarray, tuple[int, ...]]:
    """Checked states in one flat array, and the shape that they came in."""
    if features.n_states:
        array = np.arange(features.n_states) if states is None else states
        array = validate.states("states", array, features.n_states)
        return array.astype(np.int64).ravel(), array.shape
    array = np.array(states, float, order="C")
    if array.shape[-1:] != (features.dimensions,) or not np.isfinite(array).all():
        raise ValueError(f"each state must be {features.dimensions} finite numbers")
    return array.reshape(-1, features.dimensions), array.shape[:-1]


def feature_matrix(features: Features, states: ArrayLike | None = None) -> np.ndarray:
    """The dense vectors x(s) for an array of states: by default, for every numbered state."""
    rows, shape = as_rows(features, states)
    X = np.zeros((len(rows), features.size))
    compile_for(_fill, type(features))(features, rows, X)
    return X.reshape(*shape, features.size)


def sparse_matrix(features: Features) -> sparse.csr_array:
    """The vector x(s) of every numbered state, as the rows of a sparse matrix."""
    shape = (features.n_states, features.n_active())
    indices, entries = np.zeros(shape, np.int64), np.zeros(shape)
    compile_for(_list_entries, type(features))(features, indices, entries)
    rows = np.arange(shape[0]).repeat(shape[1])
    X = sparse.csr_array((entries.ravel(), (rows, indices.ravel())), (shape[0], features.size))
    X.eliminate_zeros()
    return X


def predict(features: Features, w: ArrayLike, states: ArrayLike | None = None) -> np.ndarray:
    """The values of an array of states, or their action values if w has a column per action."""
    rows, shape = as_rows(features, states)
    actions = np.shape(w)[1:2]
    weights = validate.table("w", w, (features.size, *actions), "a row for each feature")
    weights = weights.reshape(features.size, -1)
    values = np.zeros((len(rows), weights.shape[1]))
    compile_for(_predict, type(features))(features, rows, weights, values)
    values += 0.0  # so that no zero is shown as -0
    return values.reshape((*shape, *actions))
