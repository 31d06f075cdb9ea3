"""Plots."""

# ruff: noqa: F403

from rlcourse.plot.continuous import *
from rlcourse.plot.tuned import *
