"""Feature maps for numbered states."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.engine.maps import BAD_INDEX, vector


class Rows(NamedTuple):
    """Row s of each array lists the nonzero entries of x(s)."""

    size: int
    indices: np.ndarray
    entries: np.ndarray

    @property
    def n_states(self) -> int:
        return len(self.indices)

    @property
    def dimensions(self) -> int:
        return 0

    def __call__(self, s: Any) -> np.ndarray:
        return vector(self, s)

    def n_active(self) -> int:
        return self.indices.shape[1]

    def active(self, s: int, k: int) -> tuple[int, float]:
        return self.indices[s, k], self.entries[s, k]


class Groups(NamedTuple):
    """x(s) is 1 at the index of the state's group, and 0 elsewhere."""

    size: int
    group: np.ndarray

    @property
    def n_states(self) -> int:
        return len(self.group)

    @property
    def dimensions(self) -> int:
        return 0

    @property
    def all_ones(self) -> bool:
        return True

    def __call__(self, s: Any) -> np.ndarray:
        return vector(self, s)

    def n_active(self) -> int:
        return 1

    def active(self, s: int, k: int) -> tuple[int, float]:
        if not 0 <= self.group[s] < self.size:
            raise IndexError(BAD_INDEX)
        return self.group[s], 1.0


def aggregation(group: ArrayLike) -> Groups:
    """State aggregation: state s shares the one weight of its group, `group[s]`."""
    groups = np.asarray(group)
    if groups.ndim != 1 or not groups.size or groups.dtype.kind not in "iu" or groups.min() < 0:
        raise ValueError("group must give each state a whole number from 0 up")
    return Groups(int(groups.max()) + 1, groups.astype(np.int64))


def one_hot(n_states: int) -> Groups:
    """One weight for each state: a table."""
    return aggregation(np.arange(validate.whole("n_states", n_states, most=10**8)))


def from_matrix(X: ArrayLike) -> Rows:
    """Any features at all: x(s) is the row X[s]."""
    matrix = np.asarray(X, float)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise ValueError("X must be a matrix of finite numbers, with a row for each state")
    width = max(1, np.count_nonzero(matrix, axis=1).max())
    indices = np.argsort(matrix == 0, axis=1, kind="stable")[:, :width].copy()
    return Rows(matrix.shape[1], indices, np.take_along_axis(matrix, indices, axis=1))
