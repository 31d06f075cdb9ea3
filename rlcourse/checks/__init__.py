"""Visible checks: worked examples that tell you where you stand. Marks come from hidden ones."""

from rlcourse.checks.display import rerun, tally
from rlcourse.checks.examples import example
from rlcourse.checks.props import Lookup, Rng, Tape, Transcript
from rlcourse.checks.reply import Wrong, numbers, results
from rlcourse.checks.report import check, ready, summary

__all__ = [
    "Lookup",
    "Rng",
    "Tape",
    "Transcript",
    "Wrong",
    "check",
    "example",
    "numbers",
    "ready",
    "rerun",
    "results",
    "summary",
    "tally",
]
