"""Inputs from anywhere in a statement's limits: any size, any scale, and coincidences often."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from rlcourse.checks.props import Tape
from rlcourse.teach.judging.draw import RATES, RISE, Draw, Plan

T = TypeVar("T")

LARGEST_AMOUNT, LARGEST_FEATURE = RISE[0], 1000.0
SMALLEST = 1e-6  # of the amounts and features that are not 0
LEAST_CHANCE = 0.001
MOST_HIDDEN = 20  # combinations of the actions that time limits hide


class WildDraw(Draw):
    """Gives each input a style of its own. One such case shows little: `witnesses` picks some."""

    def __init__(self, rng: Generator) -> None:
        super().__init__(rng, Plan())
        self._large = self.pick(0.0, 0.0, 0.3, 0.7)  # the chance that a size is more than a few
        self._coarse = self.pick(0.0, 0.0, 0.3, 1.0)  # that an input has round numbers, which tie
        self._size = 1.0  # of the latest array's entries, which the next one's may cancel

    def _often(self, chance: float) -> bool:
        return self.rng.random() < chance

    def _between(self, low: float, high: float, *shape: int) -> np.ndarray:
        """Numbers of two digits, as likely to be of one order of magnitude as of another."""
        x = np.exp(self.rng.uniform(math.log(low), math.log(high), shape))
        unit = 10.0 ** (np.floor(np.log10(x)) - 1)
        return ((x / unit).round() * unit).round(12).clip(low, high)

    def usually(self, ordinary: Sequence[T], special: Sequence[T], rarely: bool = False) -> T:
        return self.pick(*self.pick(ordinary, special))

    def size(self, most: int) -> int:
        if self._often(self._large):
            return self.pick(
                most, math.ceil(most * self.rng.random()), self.pick(5, 8, 12) % most + 1
            )
        return min(most, self.pick(1, 2, 2, 3, 3, 4))

    count = size

    def setting(self, ordinary: float, *special: float) -> float:
        positive = [x for x in (ordinary, *special) if x > 0]
        between = float(self._between(min(positive), max(positive)))
        return float(self.pick(self.pick(ordinary, *special), between))

    def rate(self, most: float = 1.0) -> float:
        if self._often(self._coarse):
            return min(most, self.pick(0.5, 1.0))
        gap = float(self._between(LEAST_CHANCE, 0.9))
        return min(most, self.pick(self.pick(*RATES), 1.0, gap, round(1 - gap, 6)))

    def step_size(self, least: float = 0.0) -> float:
        return max(least, self.rate())

    def filled(self, numbers: Sequence[Any], *shape: int) -> np.ndarray:
        return self.rng.choice(numbers, shape)

    def _numbers_up_to(self, most: float, shape: Sequence[int]) -> np.ndarray:
        if self._often(self._coarse):
            return self.filled(self.pick([0, 1], [-1, 0, 1], [-2, -1, 0, 1, 2]), *shape) + 0.0
        size = min(most, self.pick(most, 1.0, self._size, float(self._between(SMALLEST, most))))
        self._size = size
        gap = size * float(self._between(SMALLEST, 0.01))
        spike = np.full(shape, self.pick(0.0, 1.0))
        spike.flat[self.pick(0, -1, -1, int(self.rng.integers(spike.size)))] = most
        sizes = self.pick(
            spike,
            self._between(SMALLEST, most, *shape),
            size * self.filled([0.25, 0.5, 0.75, 1], *shape),
            size - gap * self.filled([0, 1, 2], *shape),
            self.filled([size, float(self._between(SMALLEST, most))], *shape),
        )
        signs = self.filled(self.pick([1], [-1], [1, -1], [1, -1]), *shape)
        present = self.rng.random(shape) < self.pick(1, 1, 1, 0.6, 0.2)
        return (sizes * signs * present).round(12) + 0.0

    def amounts(self, *shape: int, largest: float = np.inf) -> np.ndarray:
        most = min(largest, LARGEST_AMOUNT)
        return self._numbers_up_to(most, shape).clip(-most, most)

    def vectors(self, *shape: int, largest: float = np.inf) -> np.ndarray:
        most = min(largest, LARGEST_FEATURE)
        return self._numbers_up_to(most, shape).clip(-most, most)

    def chances(self, *shape: int, least: float = 0.0) -> np.ndarray:
        """Each row deals out some equal shares, such as thirds or thousandths."""
        *rows, m = shape
        shares = (
            self.pick(1, 2, 4) if self._often(self._coarse) else self.pick(3, m, 10, 1000, 1000)
        )
        leanings = self.rng.dirichlet(np.full(m, self.pick(0.2, 1, 10_000)), rows)
        if rows and self._often(0.25):  # as in a chain of states, which each stay or move on
            own = np.eye(m)[(np.indices(rows)[0] + self.pick(0, 1)) % m]
            leanings = own + self.pick(0.0, 0.005, 0.05) * (leanings - own)
        table = self.rng.multinomial(shares, leanings) / shares
        if least:  # keep to whole thousandths, so that each row's sum stays 1
            table = self.rng.multinomial(round(1000 * (1 - m * least)), table) / 1000 + least
        return table.round(15)

    def flags(self, n: int) -> np.ndarray:
        return self.rng.random(n) < self.pick(0, 0, 0.1, 0.3, 0.8)

    def indices(self, n: int, m: int) -> np.ndarray:
        return self.rng.integers(m, size=n)

    def tape(
        self,
        ends: Sequence[str],
        steps: int = 250,
        states: int = 250,
        actions: int = 20,
        largest: float = np.inf,
    ) -> Tape:
        """The last state is kept for the terminal one. A walk may keep to a few of the others."""
        length = min(steps, self.size(steps) + self.pick(0, 1))
        n, m = min(self.size(states) + 1, states), self.pick(1, *[self.size(actions)] * 3)
        terminal, others = n - 1, self.rng.permutation(n - 1).tolist()
        visits = self.filled(others[: self.size(states)] or [terminal], length + 1).tolist()
        rewards = self.amounts(length, largest=largest).tolist()
        stops = np.flatnonzero(self.flags(length - 1) & (ends[0] != "never")) + 1
        episodes, hidden = [], 1
        for start, stop in itertools.pairwise([0, *stops.tolist(), length]):
            certain = [end for end in ends if end != "truncated"]
            end = self.pick(*certain if certain and hidden * m > MOST_HIDDEN else ends)
            hidden *= m if end == "truncated" else 1
            last = terminal if end in ("terminated", "both") else self.pick(*visits)
            episodes.append(([*visits[start:stop], last], rewards[start:stop], end))
        return Tape(episodes, n, m)
