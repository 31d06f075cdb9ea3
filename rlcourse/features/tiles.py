"""Tile coding in any dimension."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.engine.maps import vector
from rlcourse.engine.primitives import unsigned

MAX_TILES = 10**8


class Tiles(NamedTuple):
    """Grids laid over a box, each shifted a little. One tile of each is active.

    The fields are tuples because the compiler then knows their lengths, and unrolls the loops.
    """

    low: tuple[float, ...]
    scale: tuple[float, ...]  # steps per unit; a tile is as many steps wide as there are tilings
    sides: tuple[int, ...]  # tiles along each dimension, with one more to cover the shifts
    tilings: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.tilings) * math.prod(validate.whole("sides", n) for n in self.sides)

    @property
    def n_states(self) -> int:
        return 0

    @property
    def dimensions(self) -> int:
        return len(self.low)

    @property
    def all_ones(self) -> bool:
        return len(self.sides) == len(self.low)

    def __call__(self, s: Any) -> np.ndarray:
        return vector(self, s)

    def n_active(self) -> int:
        return len(self.tilings)

    def step(self, s: Any, d: int) -> int:
        """How many steps from the box's edge the state lies, along dimension d."""
        z, top = (s[d] - self.low[d]) * self.scale[d], (self.sides[d] - 1) * len(self.tilings)
        z = z if z > 0 else 0.0
        return int(z if z < top else top)

    def tile(self, step: int, d: int, k: int) -> int:
        """Which of tiling k's tiles along dimension d holds that step."""
        width = len(self.tilings)
        shift = (2 * d + 1) * k % width  # odd multiples, so that tiles do not line up
        return int(unsigned(step + shift) // unsigned(width))

    def active(self, s: Any, k: int) -> tuple[int, float]:
        i = k
        for d in range(len(self.low)):
            i = i * self.sides[d] + self.tile(self.step(s, d), d, k)
        return i, 1.0


def box(low: ArrayLike, high: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a box of states, checked."""
    lows, highs = np.atleast_1d(np.asarray(low, float)), np.atleast_1d(np.asarray(high, float))
    if lows.ndim != 1 or lows.shape != highs.shape or not lows.size:
        raise ValueError("low and high must each have one number for every dimension")
    if not ((lows < highs) & (highs - lows < 1e30)).all():
        raise ValueError(
            f"low must be below high and both finite, not {lows} and {highs}. "
            "For an unbounded quantity, give the range that it stays in"
        )
    return lows, highs


def tile_coding(
    low: ArrayLike, high: ArrayLike, *, tilings: int = 8, tiles: ArrayLike = 8
) -> Tiles:
    """Overlapping grids on the box from `low` to `high`. A state outside counts as on the edge.

    A tile spans 1 / `tiles` of each range; give one number, or one for each dimension. As every
    state has `tilings` active features, divide the step size by that number.
    """
    lows, highs = box(low, high)
    tilings = validate.whole("tilings", tilings, most=256)
    if np.ndim(tiles) and np.shape(tiles) != lows.shape:
        raise ValueError(f"tiles must be one number, or {len(lows)}: one for each dimension")
    counts = [validate.whole("tiles", n) for n in np.broadcast_to(tiles, lows.shape).tolist()]
    scale = np.array(counts) * tilings / (highs - lows)
    sides = tuple(n + 1 for n in counts)
    features = Tiles(tuple(lows.tolist()), tuple(scale.tolist()), sides, tuple(range(tilings)))
    if features.size > MAX_TILES:
        raise ValueError(f"that is {features.size:,} tiles; the limit is {MAX_TILES:,}")
    return features
