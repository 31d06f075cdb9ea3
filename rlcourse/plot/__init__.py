"""Figures. Most draw on the `ax` that they are given, or else on a new figure."""

# ruff: noqa: F401

from rlcourse.plot.approximation import approximator_shapes, baird, descent
from rlcourse.plot.backup_diagrams import backups
from rlcourse.plot.continuous import (
    car,
    car_beside_cost,
    cost_surface,
    cost_to_go,
    puddles,
    tilings,
)
from rlcourse.plot.diagrams import anatomy, interface, taxonomy, transitions
from rlcourse.plot.grids import maze, policy, q_values, values
from rlcourse.plot.learning import curves, sweep
from rlcourse.plot.queue import queue_policy, queue_values
from rlcourse.plot.runs import dots, each_run
from rlcourse.plot.style import COLOURS, EXACT, panels, symbol
from rlcourse.plot.tuned import study
