"""Feature maps as compiled code sees them. Calling one gives x(s) as a sparse vector."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from rlcourse.engine.internals import with_item
from rlcourse.engine.maps import BAD_INDEX
from rlcourse.engine.primitives import as_state, unsigned
from rlcourse.engine.vectors import sparse


class Binary(NamedTuple):
    """For a map of ours with a few active features, all 1. Their indices stay in registers."""

    features: Any
    size: int
    like: Any  # what a state is like: see `as_state`
    slots: tuple[int, ...]  # one for each active feature

    def __call__(self, s: Any) -> Any:
        state, at = as_state(s, self.like), self.slots
        for k in range(len(at)):
            at = with_item(at, k, np.int64(self.features.active(state, k)[0]))
        return sparse((at, None, self.size))


class Tiled(NamedTuple):
    """For a small tile coding. Each dimension's share of each index is looked up."""

    features: Any
    size: int
    like: Any
    slots: tuple[int, ...]
    shares: np.ndarray  # [d, step * tilings + k]

    def __call__(self, s: Any) -> Any:
        state, at = as_state(s, self.like), self.slots
        for k in range(len(at)):
            at = with_item(at, k, 0)
        for d in range(len(state)):
            first = unsigned(self.features.step(state, d) * len(at))
            for k in range(len(at)):
                at = with_item(at, k, at[k] + self.shares[d, first + unsigned(k)])
        return sparse((at, None, self.size))


@functools.lru_cache(64)
def shares_of(tiles: Any) -> np.ndarray:
    """The table for `Tiled`. Its first row also says where each tiling's features begin."""
    n, sides = len(tiles.tilings), tiles.sides
    shares = np.zeros((len(sides), max(sides) * n, n), np.int64)
    for d, step, k in np.ndindex(shares.shape):
        shares[d, step, k] = tiles.tile(step, d, k) * math.prod(sides[d + 1 :])
    shares[0] += np.arange(n) * math.prod(sides)
    return shares.reshape(len(sides), -1)


class Tabulated(NamedTuple):
    """For a map that holds each state's indices and values."""

    indices: np.ndarray
    entries: np.ndarray
    size: int

    def __call__(self, s: Any) -> Any:
        state = unsigned(as_state(s, len(self.indices)))
        for k in range(self.indices.shape[1]):
            if unsigned(self.indices[state, k]) >= unsigned(self.size):
                raise IndexError(BAD_INDEX)
        return sparse((self.indices[state], self.entries[state], self.size))


class Listed(NamedTuple):
    """For any map with `n_active` and `active`."""

    features: Any
    size: int
    like: Any

    def __call__(self, s: Any) -> Any:
        state, n = as_state(s, self.like), self.features.n_active()
        at, values = np.empty(n, np.int64), np.empty(n)
        for k in range(n):
            at[k], values[k] = self.features.active(state, k)
            if not 0 <= at[k] < self.size:
                raise IndexError(BAD_INDEX)
        return sparse((at, values, self.size))


class Computed(NamedTuple):
    """For a function that returns the whole vector."""

    function: Any
    like: Any

    def __call__(self, s: Any) -> Any:
        x = np.asarray(self.function(as_state(s, self.like)))
        if x.ndim != 1:
            raise ValueError("features(s) must return a vector")
        return sparse((None, x.ravel(), len(x)))


class Dense(NamedTuple):
    """Gives another encoder's x(s) as an array, for code that sparse vectors cannot serve."""

    encoder: Any
    size: int

    def __call__(self, s: Any) -> Any:
        x = np.zeros(self.size)
        x += self.encoder(s)
        return x
