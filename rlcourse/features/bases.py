"""Polynomial, Fourier and Haar wavelet features on a box, in any dimension.

A state outside the box counts as on its edge. For numbered states, tabulate them at each state's
coordinates: `from_matrix(feature_matrix(basis, coordinates))`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.engine.maps import vector
from rlcourse.features.tiles import box

MAX_FEATURES = 10**6


def _position(features: Any, s: Any, d: int) -> float:
    """How far the state is along dimension d of the box, from 0 to 1."""
    z = (s[d] - features.low[d]) / features.width[d]
    return min(z, 1.0) if z > 0 else 0.0


class Polynomial(NamedTuple):
    """Feature k is the product of the coordinates, each to the power orders[k, d]."""

    size: int
    dimensions: int
    low: tuple[float, ...]
    width: tuple[float, ...]
    orders: np.ndarray
    n_states: int = 0

    def __call__(self, s: Any) -> np.ndarray:
        return vector(self, s)

    def n_active(self) -> int:
        return self.size

    def active(self, s: Any, k: int) -> tuple[int, float]:
        x = 1.0
        for d in range(len(self.low)):
            x *= (2 * _position(self, s, d) - 1) ** self.orders[k, d]
        return k, x


class Fourier(NamedTuple):
    """Feature k is a cosine that makes orders[k, d] half turns along dimension d."""

    size: int
    dimensions: int
    low: tuple[float, ...]
    width: tuple[float, ...]
    orders: np.ndarray
    n_states: int = 0

    def __call__(self, s: Any) -> np.ndarray:
        return vector(self, s)

    def n_active(self) -> int:
        return self.size

    def active(self, s: Any, k: int) -> tuple[int, float]:
        half_turns = 0.0
        for d in range(len(self.low)):
            half_turns += self.orders[k, d] * _position(self, s, d)
        return k, math.cos(math.pi * half_turns)


class Haar(NamedTuple):
    """Level l > 0 cuts a dimension into 2 ** (l - 1) pieces, with a wavelet on each.

    For each combination of levels, orders[k], only the wavelet that holds the state is active.
    """

    size: int
    dimensions: int
    low: tuple[float, ...]
    width: tuple[float, ...]
    orders: np.ndarray
    levels: int
    n_states: int = 0

    def __call__(self, s: Any) -> np.ndarray:
        return vector(self, s)

    def n_active(self) -> int:
        return len(self.orders)

    def active(self, s: Any, k: int) -> tuple[int, float]:
        i, x = 0, 1.0
        for d in range(len(self.low)):
            halves = 1 << self.orders[k, d]
            half = min(int(_position(self, s, d) * halves), halves - 1)
            i = (i << self.levels) + (halves + half) // 2
            x *= 1 - 2 * (half % 2)
        return i, x


def _fields(low: ArrayLike, high: ArrayLike, top: int, side: int) -> tuple[Any, ...]:
    """The fields that the bases share, for orders 0 to `top` and `side` features a dimension."""
    lows, highs = box(low, high)
    dimensions = len(lows)
    if (size := side**dimensions) > MAX_FEATURES:
        raise ValueError(
            f"{side} features in each of {dimensions} dimensions pass the limit of "
            f"{MAX_FEATURES:,} combinations"
        )
    orders = np.arange((top + 1) ** dimensions)[:, None] // (top + 1) ** np.arange(dimensions)[::-1]
    return (
        size,
        dimensions,
        tuple(lows.tolist()),
        tuple((highs - lows).tolist()),
        orders % (top + 1),
    )


def polynomial(low: ArrayLike, high: ArrayLike, *, degree: int) -> Polynomial:
    """Every product of powers 0 to `degree` of the coordinates, each scaled to run from -1 to 1."""
    degree = validate.whole("degree", degree, 0)
    return Polynomial(*_fields(low, high, degree, degree + 1))


def fourier(low: ArrayLike, high: ArrayLike, *, order: int) -> Fourier:
    """cos(π c · z) for each vector c of numbers 0 to `order`, with z the state scaled to 0 to 1."""
    order = validate.whole("order", order, 0)
    return Fourier(*_fields(low, high, order, order + 1))


def haar(low: ArrayLike, high: ArrayLike, *, levels: int) -> Haar:
    """A constant, and wavelets that are 1 on the left half of a piece and -1 on its right half.

    They can represent any function that is constant on each of 2 ** levels cells a dimension.
    """
    levels = validate.whole("levels", levels, 0, 64)
    return Haar._make([*_fields(low, high, levels, 2**levels), levels, 0])
