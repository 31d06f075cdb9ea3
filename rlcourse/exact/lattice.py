"""A finite model of a task with continuous states, for a nearly exact answer to compare with."""

import itertools
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.features.tiles import box
from rlcourse.mdp import MDP, from_outcomes

MAX_OUTCOMES = 10**8
STARTS = 20_000  # drawn to estimate the start distribution


class Lattice(MDP):
    """An MDP whose states are evenly spaced points of a task's box, and one terminal state, last.

    A move that lands between points goes to one of those around it, the nearer the likelier. That
    blurs the dynamics a little: less with more points.

    Args:
        task: a task with a bounded box of states, such as `MountainCar()`.
        points: how many along each dimension.
        rng: for the task's own randomness.
        samples: how many times to try each action at each point. One is enough without noise.

    Attributes:
        points: the coordinates [*index, dimension]. States number them in C order.
    """

    def __init__(self, task: Any, points: int, rng: Generator, *, samples: int = 1) -> None:
        if not hasattr(task, "move"):
            raise TypeError(f"Lattice takes a task such as MountainCar(), not {task!r}")
        space, actions = task.spaces()
        low, high = box(space.low, space.high)
        side, samples = validate.whole("points", points, 2), validate.whole("samples", samples)
        D, A = len(low), int(actions.n)
        if (2 * side) ** D * A * samples > MAX_OUTCOMES:
            raise ValueError(f"that is over {MAX_OUTCOMES:,} outcomes: use fewer points or samples")
        axes = np.linspace(low, high, side).T
        self.points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        S = side**D

        def around(states: Any) -> tuple[np.ndarray, np.ndarray]:
            """The corners of each state's cell, and their weights in a linear interpolation."""
            z = ((np.array(states) - low) / (high - low)).clip(0, 1)[:, None] * (side - 1)
            corners = np.minimum(z.astype(int), side - 2) + list(np.ndindex((2,) * D))
            return corners @ side ** np.arange(D)[::-1], (1 - np.abs(z - corners)).prod(axis=2)

        tries = itertools.product(self.points.reshape(S, D).tolist(), range(A), range(samples))
        moves = (task.move(list(s), a, rng) for s, a, _ in tries)
        after, pays, ends = zip(*moves, strict=True)
        lands, chances = around(after)
        lands[np.array(ends)] = S
        outcomes = [lands, chances / samples, np.repeat(pays, 2**D)]
        last = [(0, 1), (0, 0), (0, 0)]  # a row for the terminal state
        P, R = from_outcomes(*(np.pad(x.reshape(S, A, -1), last) for x in outcomes))
        first, shares = around([task.begin([0.0] * D, rng) for _ in range(STARTS)])
        start = np.bincount(first.ravel(), shares.ravel() / STARTS, S + 1)
        super().__init__(P, R, start=start, terminal=[S])

    def on_points(self, values: np.ndarray) -> np.ndarray:
        """Values v[s] or q[s, a], less the terminal state's, laid out as the points are."""
        return values[:-1].reshape(*self.points.shape[:-1], *values.shape[1:])
