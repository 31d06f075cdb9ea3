"""Mountain Car."""

import math
from typing import NamedTuple

import gymnasium
import numpy as np
from numpy.random import Generator


class MountainCar(NamedTuple):
    """A car too weak to drive straight up the hill (Sutton and Barto, example 10.1).

    The state is (position, velocity). Actions 0, 1 and 2 push left, coast and push right. Each
    step pays -1 until the position reaches 0.5. This is the book's car. Gymnasium's has the same
    physics, but cuts episodes off at 200 steps, reports float32 states, and lets the last position
    run on to 0.6 where ours stops at 0.5.
    """

    force: float = 0.001
    gravity: float = 0.0025

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """The observation space and the action space."""
        low, high = np.array([-1.2, -0.07]), np.array([0.5, 0.07])
        return gymnasium.spaces.Box(low, high, dtype=np.float64), gymnasium.spaces.Discrete(3)

    def begin(self, state: np.ndarray, rng: Generator) -> tuple[float, float]:
        x = -0.6 + 0.2 * rng.random()
        state[0], state[1] = x, 0.0
        return x, 0.0

    def move(
        self, state: np.ndarray, a: int, rng: Generator
    ) -> tuple[tuple[float, float], float, bool]:
        x, v = state[0], state[1]
        v = v + self.force * (a - 1) - self.gravity * math.cos(3 * x)
        v = min(max(v, -0.07), 0.07)
        x += v
        if x <= -1.2:
            x, v = -1.2, 0.0
        state[0], state[1] = x, v
        return (min(x, 0.5), v), -1.0, x >= 0.5
