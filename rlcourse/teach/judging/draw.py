"""What a recipe makes its inputs with: each one ordinary or special, as a plan says."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from rlcourse.checks.props import Lookup, Rng, Tape

T = TypeVar("T")

MEDIUM = 13  # entries that all differ. A longer axis is alike but for its ends
FULL = 20  # entries on every axis at once
LARGE_RATES = 1.0, 0.001, 0.5  # each size is drawn at its limit once with each of these rates
EVERY_AXIS = -1

ORDINARY = [-6, -4, -3, -2, -1, 1, 2, 3, 4, 5, 8]
# The numbers that may fill an array of rewards or values, in place of the ordinary ones.
AMOUNTS: list[Sequence[float]] = [
    [0],
    [2],
    [-1, 0, 1],
    [-4, -2, -1],
    [0.004, -0.007, 0.009],
    [1, 1.0003, 0.9996],
    [-50_000, 40_000, 0, 1],
    [40_000, 40_000.25, 39_999.75],
]
# Those that may fill all such arrays at once.
ALL_AMOUNTS: list[Sequence[float]] = [
    *AMOUNTS,
    [0] * 12 + [5],
    [-1, 1],
    [0.0005, -0.0008, 0.002],
    [-50_000, 50_000],
]
LOUD = [-50_000, 40_000, 30_000]
# Rewards and starting values for a run in one state, undiscounted and with full steps. Its values
# fall far, rise far, or creep by steps that each look like a rounding error.
FALL, RISE, CREEP = (-50_000.0, -50_000.0), (50_000.0, 50_000.0), (0.375, 40_000.0)
ORDINARY_FEATURES = [-1, -0.5, 0.5, 1, 2]
FEATURES: list[Sequence[float]] = [[0, 1], [0, 0, 1], [1], [-1, 0, 1], [0, 1, 2], [0.25, 0.5, 0.75]]
FEATURES += [[0, 0.5, 1], [0.0001, -0.0001], [0, 1, 1000]]
# How a row of probabilities may begin. Its next entry takes what is left.
ORDINARY_CHANCES = [0.2, 0.3]
CHANCES: list[Sequence[float]] = [[], [0.5], [0.25, 0.25], [0.001], [0.004, 0.5], [0.498], [0.999]]
ORDINARY_RATES = [0.5, 0.25, 0.8]
RATES = [0.0, 1.0, 0.001, 0.999]


class Plan(NamedTuple):
    """What is unusual about one case."""

    mixed: bool = False  # each input is special half the time
    focus: tuple[int, int] | None = None  # which one input is special, and in which way
    axis: int | None = None  # which size is large
    at_limit: bool = False
    turn: int = 0  # among the cases with that large size
    loud: int | None = None  # which amounts are very large, so that a tiny factor on them counts
    share: float = 1.0  # of its limit that a tape's length reaches, since steps take time
    undamped: bool = False  # every rate is 1, so that tiny amounts count
    steady: tuple[float, float] | None = None  # the first amounts, and all the others


class Draw:
    """Makes the inputs of one case."""

    ordinary_chances: Sequence[Sequence[float]] = (ORDINARY_CHANCES,)

    def __init__(self, rng: Generator, plan: Plan) -> None:
        self.rng, self._plan = rng, plan
        self.axes = 0
        self.specials: list[Sequence[Any]] = []  # for each input so far, how it can be special
        self.has_tape = self.has_table = False
        self.arrays = 0  # of amounts, so far
        # A deep case has nothing to hide its first steps: no discount, no ends and no choices.
        self._deep = plan.axis not in (None, EVERY_AXIS) and (plan.turn == 0 or bool(plan.steady))
        # Now and then all the arrays are special in the same way, or all the rates.
        self._numbers = self.usually([None], ALL_AMOUNTS, rarely=True)
        self._rate = self.usually([None], [1.0, 0.5], rarely=True)
        if plan.at_limit or plan.undamped or self._deep:
            self._rate = 1.0 if plan.steady or plan.undamped else LARGE_RATES[plan.turn]

    def pick(self, *options: T) -> T:
        return options[int(self.rng.random() * len(options))]

    def usually(self, ordinary: Sequence[T], special: Sequence[T], rarely: bool = False) -> T:
        """An ordinary option, unless it is the turn of a special one."""
        self.specials.append(special)
        if self._plan.focus and self._plan.focus[0] == len(self.specials) - 1:
            return special[self._plan.focus[1] % len(special)]
        unusual = self._plan.mixed and self.rng.random() < (0.2 if rarely else 0.45)
        return self.pick(*special if unusual else ordinary)

    def size(self, most: int) -> int:
        """The length of an axis, which the statement allows up to `most`."""
        small = self.usually([2, 3], [1])
        self.axes += most > 3
        if most > 3 and self._plan.axis == EVERY_AXIS:  # shrinking tells axes apart by length
            return min(most, MEDIUM + 1 - self.axes)
        if most > 3 and self._plan.axis == self.axes - 1:
            return most if self._plan.at_limit else min(most, MEDIUM)
        return 1 if self._deep else min(most, small)

    def count(self, most: int) -> int:
        """A number such as the n of n steps, which needs a long run to show at its `most`."""
        small = self.usually([2, 3], [1, 4, most])
        large = [most if self._plan.at_limit else MEDIUM - 1, 2, 4][self._plan.turn % 3]
        return min(most, small if self._plan.axis is None else large)

    def setting(self, ordinary: float, *special: float) -> float:
        """A number, of which the statement allows these special values too."""
        return self.usually([float(ordinary)], [*map(float, special)])

    def rate(self, most: float = 1.0) -> float:
        """A discount, a λ or an ε."""
        own = self.usually(ORDINARY_RATES, RATES)
        return min(most, self._rate or own)

    def step_size(self, least: float = 0.0) -> float:
        """In a long run it is small, so that the weights stay finite and early steps count."""
        if self._plan.axis is None or self._plan.steady:
            return max(least, self.rate())
        return 0.01

    def filled(self, numbers: Sequence[Any], *shape: int) -> np.ndarray:
        """An array of these numbers, with as few repeats as can be."""
        short = [n if n <= MEDIUM else 5 for n in shape]
        drawn = np.resize(self.rng.permutation(numbers), short)
        return _stretched(self.rng.permuted(drawn), shape)

    def amounts(self, *shape: int, largest: float = np.inf) -> np.ndarray:
        """Rewards, values or weights."""
        is_first, is_loud = self.arrays == 0, self.arrays == self._plan.loud
        self.arrays += 1
        self.has_table |= len(shape) > 1
        numbers = self.usually([LOUD if is_loud else ORDINARY], AMOUNTS)
        if self._plan.steady:
            numbers = [self._plan.steady[0 if is_first else 1]]
        array = self.filled(np.clip(self._numbers or numbers, -largest, largest) + 0.0, *shape)
        if self._plan.steady and self._plan.turn and is_first:
            array[-1] = 0  # so that the last of many episodes has something to teach
        return array

    def vectors(self, *shape: int, largest: float = np.inf) -> np.ndarray:
        """Features, along the last axis."""
        self.has_table = True
        ordinary = None if self._plan.steady else ORDINARY_FEATURES  # None: they sum to 1
        numbers = self.usually([ordinary], [*FEATURES, None])
        if numbers is None:
            return self.chances(*shape)
        return self.filled(np.clip(numbers, -largest, largest) + 0.0, *shape)

    def features(self, *shape: int, largest: float = np.inf) -> Lookup:
        return Lookup(self.vectors(*shape, largest=largest))

    def chances(self, *shape: int, least: float = 0.0) -> np.ndarray:
        """Rows of probabilities, none of them below `least`."""
        *rows, m = shape
        start = np.maximum(self.usually(self.ordinary_chances, CHANCES), least)[: m - 1]
        row = np.append(start, np.full(m - len(start), least))
        if row.sum() > 1:
            row[:] = least
        row[-1] += 1 - row.sum()
        short = [n if n <= MEDIUM else 5 for n in rows]
        table = self.rng.permuted(np.tile(row.round(9), (*short, 1)), axis=-1)
        return _stretched(table, shape[:-1])

    def flags(self, n: int) -> np.ndarray:
        if self._plan.at_limit or self._deep:
            return np.full(n, self._plan.turn == 2)
        seldom = [True, *[False] * (2 if self._plan.axis is None else 8)]
        return self.filled(self.usually([[False], [False], seldom], [[True], [True, False]]), n)

    def indices(self, n: int, m: int) -> np.ndarray:
        """`n` whole numbers below `m`, the highest among them if `m` is large."""
        return self.filled([*range(m)] if m <= MEDIUM else [0, m - 2, m - 1], n)

    def tape(
        self,
        ends: Sequence[str],
        steps: int = 250,
        states: int = 250,
        actions: int = 20,
        largest: float = np.inf,
    ) -> Tape:
        """Episodes with some of these ends. The last state is kept for the terminal one."""
        self.has_tape = True
        length = min(self.size(steps) + self.pick(0, 0, 1), math.ceil(steps * self._plan.share))
        # In the longest run, two states tell an early step from one that was stored over it.
        fewest = 2 if self._plan.at_limit and self._deep and not self._plan.steady else 1
        n, m = min(max(self.size(states), fewest) + 1, states), self.size(actions)
        # A visible example lists a result for each sequence of actions, so those must be few.
        if length > 4:
            m = m if self._plan.axis == EVERY_AXIS else min(m, 1 + self._plan.turn % 2)
        else:
            length, m = (1, m) if m > 3 else (length, min(m, 2) if length > 2 else m)
        visits = self._visits(length, max(n - 1, 1))
        rewards = self.amounts(length, largest=largest).tolist()
        stops = np.flatnonzero(self.flags(length)[:-1] & (ends[0] != "never")) + 1
        if length > 4 and m > 1:  # each time limit hides a choice, and so multiplies the results
            ends = [end for end in ends if end != "truncated" or len(stops) < 2]
        episodes, end = [], self.pick(*ends)
        last_state_counts = self._plan.steady or self._plan.loud is not None
        if last_state_counts and "truncated" in ends:
            end = "truncated"
        for start, stop in itertools.pairwise([0, *stops.tolist(), length]):
            last = n - 1 if end in ("terminated", "both") else visits[stop]
            episodes.append(([*visits[start:stop], last], rewards[start:stop], end))
            end = end if self._plan.at_limit else ends[int(self.rng.integers(len(ends)))]
        return Tape(episodes, n, m)

    def _visits(self, steps: int, n: int) -> list[int]:
        """A walk among `n` states. Of very many, it keeps to the last two."""
        every = [*range(n)] if n <= MEDIUM else [n - 1, n - 1, n - 2]
        return self.filled(self.usually([every], [[0], [0, 0, n - 1]]), steps + 1).tolist()

    def luck(self) -> Rng:
        return Rng(int(self.rng.integers(1000)))


class SparseDraw(Draw):
    """A tiny case whose entries are each -1, 0 or 1, so that zeros and ties fall anywhere."""

    ordinary_chances = CHANCES[:2]

    def amounts(self, *shape: int, largest: float = np.inf) -> np.ndarray:
        return self.rng.choice([-1.0, 0.0, 0.0, 1.0], shape).clip(-largest, largest)

    vectors = amounts

    def tape(self, ends: Sequence[str], steps: int = 250, *args: Any, **limits: Any) -> Tape:
        return super().tape(ends, min(steps, 2), *args, **limits)


class LateDraw(Draw):
    """One episode whose last reward is vast, to show how much of it gets back to the first step.

    Only that step is in state 0. Earlier rewards are all `early`, and other amounts are 0.
    """

    def __init__(self, rng: Generator, steps: int, rate: float, early: float) -> None:
        super().__init__(rng, Plan(axis=0))
        self._steps, self._rate, self._early = steps, rate, early

    def size(self, most: int) -> int:
        self.axes += 1
        return min(most, self._steps if self.axes == 1 else 2)

    def count(self, most: int) -> int:
        return min(most, self._steps)

    def step_size(self, least: float = 0.0) -> float:
        return max(least, 0.5)

    def amounts(self, *shape: int, largest: float = np.inf) -> np.ndarray:
        array = np.zeros(shape)
        if not self.arrays:
            array += self._early
            np.atleast_1d(array)[..., -1] = RISE[0]
        self.arrays += 1
        return array.clip(-largest, largest)

    def vectors(self, *shape: int, largest: float = np.inf) -> np.ndarray:
        index = np.indices(shape)
        return (index[0] % shape[-1] == index[-1]) * min(1.0, largest)

    def _visits(self, steps: int, n: int) -> list[int]:
        return [0] + [n - 1] * steps


class FullDraw(Draw):
    """An ordinary case but for its sizes, which are large together and have varied entries.

    Its tape is one episode through most of the states, so that every step leaves a trace.
    """

    def __init__(self, rng: Generator) -> None:
        super().__init__(rng, Plan())

    def size(self, most: int) -> int:
        return min(most, 3 if self.has_tape else FULL)

    def step_size(self, least: float = 0.0) -> float:
        return max(least, 0.01)

    def filled(self, numbers: Sequence[Any], *shape: int) -> np.ndarray:
        return self.rng.choice(numbers, shape)

    def tape(
        self,
        ends: Sequence[str],
        steps: int = 250,
        states: int = 250,
        actions: int = 20,
        largest: float = np.inf,
    ) -> Tape:
        self.has_tape = True
        tour = self.rng.permutation(max(states - 1, 1))[: math.ceil(0.9 * steps)]
        path = [*np.resize(tour, steps).tolist(), states - 1]  # the first few come round again
        end = "terminated" if "terminated" in ends else ends[0]
        return Tape([(path, self.amounts(steps, largest=largest).tolist(), end)], states, 1)


def _stretched(array: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The array with its second entry repeated, along each axis that must be longer."""
    for axis, n in enumerate(shape):
        if (missing := n - array.shape[axis]) > 0:
            array = array.take([0, *[1] * missing, *range(1, array.shape[axis])], axis)
    return array
