"""The course's assignments, found by file, and a way to judge an answer cell."""

import functools
from pathlib import Path

from rlcourse.teach.judging import audit, catalogue

ROOT = Path(__file__).parents[2]
ASSIGNMENTS = catalogue.assignments(ROOT)
EXERCISES = [(hw, name) for hw in ASSIGNMENTS for name in catalogue.exercises(ROOT, hw)]
notebook_with = functools.partial(audit.notebook_with, ROOT)
verdict_on = functools.partial(audit.verdict_on, ROOT)


def cell_of(assignment, name):
    return catalogue.answer_cells(ROOT, assignment)[name]
