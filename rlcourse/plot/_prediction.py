"""Plots."""

# ruff: noqa: F401

from rlcourse.plot.approximation import approximator_shapes, baird, descent
