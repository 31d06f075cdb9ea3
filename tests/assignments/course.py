"""The course's assignments, found by file, and a way to judge an answer cell."""

import functools
import json
from pathlib import Path

from rlcourse.teach.judging import audit, catalogue

ROOT = Path(__file__).parents[2]
# The project has no exercises with right answers. Its tests are in tests/project.
ASSIGNMENTS = [hw for hw in catalogue.assignments(ROOT) if catalogue.exercises(ROOT, hw)]
EXERCISES = [(hw, name) for hw in ASSIGNMENTS for name in catalogue.exercises(ROOT, hw)]
notebook_with = functools.partial(audit.notebook_with, ROOT)
verdict_on = functools.partial(audit.verdict_on, ROOT)


def cell_of(assignment, name):
    return catalogue.answer_cells(ROOT, assignment)[name]


def edited(assignment, name, *texts):
    """The reference answer with each old text replaced by the new one after it."""
    source = cell_of(assignment, name).solved()
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def marks_of(assignment):
    """All of an assignment's marks, the written question's included."""
    cells = json.loads((ROOT / "solutions" / assignment / f"{assignment}.ipynb").read_bytes())[
        "cells"
    ]
    return sum(cell["metadata"]["nbgrader"].get("points", 0) for cell in cells)
