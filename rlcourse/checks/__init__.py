"""Visible checks: worked examples that tell you where you stand. Marks come from hidden ones."""

from rlcourse.checks.examples import example
from rlcourse.checks.props import Lookup, Rng, Tape
from rlcourse.checks.report import check, ready, summary

__all__ = ["Lookup", "Rng", "Tape", "check", "example", "ready", "summary"]
