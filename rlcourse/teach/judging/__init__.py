"""What hidden checks are written with. `judge.py` runs them."""

from rlcourse.checks.chance import implausible
from rlcourse.checks.props import Lookup, Rng, Tape, Transcript
from rlcourse.checks.reply import Call, Wrong, numbers, results
from rlcourse.teach.judging.answer import Answer
from rlcourse.teach.judging.contest import Contest
from rlcourse.teach.judging.draw import Draw
from rlcourse.teach.judging.drawing import drawn_inputs
from rlcourse.teach.judging.exercise import Exercise, KnownMistake
from rlcourse.teach.judging.replay import Log, Slips, Step, working
from rlcourse.teach.judging.samples import BODY, right, wrong
from rlcourse.teach.judging.unusual import add_grown_values, add_unusual_inputs

__all__ = [
    "BODY",
    "Answer",
    "Call",
    "Contest",
    "Draw",
    "Exercise",
    "KnownMistake",
    "Log",
    "Lookup",
    "Rng",
    "Slips",
    "Step",
    "Tape",
    "Transcript",
    "Wrong",
    "add_grown_values",
    "add_unusual_inputs",
    "drawn_inputs",
    "implausible",
    "numbers",
    "results",
    "right",
    "working",
    "wrong",
]
