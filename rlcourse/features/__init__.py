"""Feature maps x(s), and the linear values that they define.

A feature map is called as `features(s)`, and gives the vector x(s). Any function that does so will
serve. Ours are `SparseFeatures`, so that compiled code pays only for their nonzero entries. State
values have weights w[i]. Action values have a column of weights for each action, w[i, a].
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlcourse import validate
from rlcourse.engine import maps
from rlcourse.engine.contract import Algorithm
from rlcourse.features.tabular import Groups, Rows, from_matrix


class Features(Protocol):
    """Any feature map."""

    def __call__(self, s: Any, /) -> np.ndarray:
        """The vector x(s)."""


class SparseFeatures(Protocol):
    """A feature map that lists the nonzero entries of x(s).

    It also has `n_states` if it takes numbered states, or `dimensions` if it takes continuous ones.
    """

    @property
    def size(self) -> int:
        """The length of x(s)."""

    def n_active(self) -> int:
        """How many entries of x(s) can be nonzero at once."""

    def active(self, s: Any, k: int) -> tuple[int, float]:
        """The index and the value of the k-th of those entries."""


@Algorithm
def _fill(features: Features, states: np.ndarray, X: np.ndarray) -> None:
    for j in range(len(states)):
        row = X[j]
        row += features(states[j])


@Algorithm
def _predict(features: Features, w: np.ndarray, states: np.ndarray, values: np.ndarray) -> None:
    for j in range(len(states)):
        q = features(states[j]) @ w
        for a in range(len(q)):
            values[j, a] = q[a]


def as_rows(features: Any, states: ArrayLike | None) -> tuple[np.ndarray, tuple[int, ...]]:
    """Checked states in one flat array, and the shape that they came in."""
    if maps.is_sparse(features):
        like = maps.domain(features)
    elif states is None:
        raise ValueError("a function does not say which states it covers, so list the states too")
    else:  # whole numbers are states, and fractions are coordinates
        given = np.asarray(states)
        like = 2**62 if given.dtype.kind in "iu" else (0.0,) * np.atleast_1d(given).shape[-1]
    if isinstance(like, int):
        array = validate.states("states", np.arange(like) if states is None else states, like)
        return array.astype(np.int64).ravel(), array.shape
    array = np.array(states, float, order="C")
    if array.shape[-1:] != (len(like),) or not np.isfinite(array).all():
        raise ValueError(f"each state must be {len(like)} finite numbers")
    return array.reshape(-1, len(like)), array.shape[:-1]


def feature_matrix(features: Any, states: ArrayLike | None = None) -> np.ndarray:
    """The dense vectors x(s) for an array of states: by default, for every numbered state."""
    rows, shape = as_rows(features, states)
    if not maps.is_sparse(features):
        return np.array([*map(maps.as_function(features), rows)]).reshape(*shape, -1)
    X = np.zeros((len(rows), features.size))
    _fill(features, rows, X)
    return X.reshape(*shape, features.size)


def tabulated(features: Any, n_states: int) -> Any:
    """A sparse map as it is, and a function as the table of its values."""
    if maps.is_sparse(features):
        return features
    return from_matrix(feature_matrix(features, np.arange(n_states)))


def sparse_matrix(features: Any) -> sparse.csr_array:
    """The vector x(s) of every numbered state, as the rows of a sparse matrix."""
    n_states, width = features.n_states, features.n_active()
    if isinstance(features, Rows):
        indices, entries = features.indices, features.entries
    elif isinstance(features, Groups):
        indices, entries = features.group, np.ones(n_states)
    else:
        pairs = [features.active(s, k) for s in range(n_states) for k in range(width)]
        indices, entries = map(np.array, zip(*pairs, strict=True))
    if not 0 <= indices.min() <= indices.max() < features.size:
        raise IndexError(maps.BAD_INDEX)
    rows = np.arange(n_states).repeat(width)
    X = sparse.csr_array((entries.ravel(), (rows, indices.ravel())), (n_states, features.size))
    X.eliminate_zeros()
    return X


def predict(features: Any, w: ArrayLike, states: ArrayLike | None = None) -> np.ndarray:
    """The values of an array of states, or their action values if w has a column per action."""
    if not maps.is_sparse(features):
        return feature_matrix(features, states) @ np.asarray(w, float)
    rows, shape = as_rows(features, states)
    actions = np.shape(w)[1:2]
    weights = validate.table("w", w, (features.size, *actions), "a row for each feature")
    weights = weights.reshape(features.size, -1)
    values = np.zeros((len(rows), weights.shape[1]))
    _predict(features, weights, rows, values)
    values += 0.0  # so that no zero is shown as -0
    return values.reshape((*shape, *actions))
