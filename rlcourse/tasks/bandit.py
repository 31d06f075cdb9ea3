"""Bandits: one state, several arms, and no end."""

from typing import NamedTuple

import gymnasium
import numpy as np
from numpy.random import Generator

from rlcourse import validate


class Bandit(NamedTuple):
    """Arm a pays means[a] on average, plus normal noise of variance 1. The state is always 0.

    If `bernoulli`, it pays 1 with probability means[a], and otherwise 0.
    """

    means: np.ndarray
    bernoulli: bool = False

    @property
    def dynamics(self) -> "Bandit":
        """The same bandit, checked, in the form that an environment samples from."""
        means = np.array(self.means, float)
        if means.ndim != 1 or not means.size or not np.isfinite(means).all():
            raise ValueError(f"means must list a finite number for each arm, not {self.means!r}")
        if self.bernoulli and not 0 <= means.min() <= means.max() <= 1:
            raise ValueError(f"a Bernoulli bandit's means must be from 0 to 1, not {means}")
        return Bandit(means, bool(self.bernoulli))

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """The observation space and the action space."""
        return gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(len(self.dynamics.means))

    def begin(self, state: np.ndarray, rng: Generator) -> int:
        return 0

    def move(self, state: np.ndarray, a: int, rng: Generator) -> tuple[int, float, bool]:
        if self.bernoulli:
            return 0, 1.0 if rng.random() < self.means[a] else 0.0, False
        return 0, self.means[a] + rng.standard_normal(), False


def testbed(rng: Generator, arms: int = 10) -> Bandit:
    """A bandit whose means are drawn from a standard normal (Sutton and Barto, section 2.3)."""
    return Bandit(rng.standard_normal(validate.whole("arms", arms, most=10**6)))
