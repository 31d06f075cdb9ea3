"""Puddle world."""

import math
from typing import NamedTuple

import gymnasium
import numpy as np
from numpy.random import Generator

EAST, NORTH = (0.0, 0.05, 0.0, -0.05), (0.05, 0.0, -0.05, 0.0)  # each action's move
RADIUS, GOAL = 0.1, 1.9


def puddle_depth(x: float, y: float) -> float:
    """How far a point is inside each puddle, summed. A puddle is all points near a line segment."""
    across = (x - min(max(x, 0.1), 0.45)) ** 2 + (y - 0.75) ** 2
    upright = (x - 0.45) ** 2 + (y - min(max(y, 0.4), 0.8)) ** 2
    return max(RADIUS - math.sqrt(across), 0.0) + max(RADIUS - math.sqrt(upright), 0.0)


class PuddleWorld(NamedTuple):
    """Cross a unit square to its top right corner, keeping out of two puddles (Sutton, 1996).

    The state is (x, y), and starts anywhere outside the goal, x + y >= 1.9. Actions 0 to 3 move
    0.05 north, east, south and west, and each coordinate gets normal noise of standard deviation
    `noise`. A step pays -1, less `penalty` times the depth of the point where it lands.
    """

    noise: float = 0.01
    penalty: float = 400.0

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """The observation space and the action space."""
        return gymnasium.spaces.Box(0.0, 1.0, (2,), np.float64), gymnasium.spaces.Discrete(4)

    def begin(self, state: np.ndarray, rng: Generator) -> tuple[float, float]:
        while True:
            state[0], state[1] = rng.random(), rng.random()
            if state[0] + state[1] < GOAL:
                return state[0], state[1]

    def move(
        self, state: np.ndarray, a: int, rng: Generator
    ) -> tuple[tuple[float, float], float, bool]:
        x = state[0] + EAST[a] + self.noise * rng.standard_normal()
        y = state[1] + NORTH[a] + self.noise * rng.standard_normal()
        x, y = min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)
        state[0], state[1] = x, y
        return (x, y), -1.0 - self.penalty * puddle_depth(x, y), x + y >= GOAL
