"""Plots."""

# ruff: noqa: F401

from rlcourse.plot.diagrams import anatomy, interface, taxonomy, transitions
