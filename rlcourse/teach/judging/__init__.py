"""What hidden checks are written with. `judge.py` runs them."""

from rlcourse.checks.chance import implausible
from rlcourse.checks.props import Lookup, Rng, Tape
from rlcourse.checks.reply import Wrong, numbers, results
from rlcourse.teach.judging.answer import Answer
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.replay import Log, Slips, Step
from rlcourse.teach.judging.samples import BODY, right, wrong

__all__ = [
    "BODY",
    "Answer",
    "Exercise",
    "Log",
    "Lookup",
    "Rng",
    "Slips",
    "Step",
    "Tape",
    "Wrong",
    "implausible",
    "numbers",
    "results",
    "right",
    "wrong",
]
