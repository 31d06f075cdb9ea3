"""Plots."""

# ruff: noqa: F401

from rlcourse.plot.queue import queue_policy, queue_values
from rlcourse.plot.runs import dots, each_run
