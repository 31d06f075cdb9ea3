"""An assignment as a list of questions, and a student's own cells, ready for a page."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from markupsafe import Markup

from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.files import files_in
from rlcourse.teach.gradebook.record import cell_key
from rlcourse.teach.grading import pictures
from rlcourse.teach.term import markup

Cell = dict[str, Any]


@dataclass
class Question:
    """What leads up to one cell that carries points."""

    asking: list[Cell] = field(default_factory=list)
    answers: dict[str, Cell] = field(default_factory=dict)  # by cell key

    @cached_property
    def statement(self) -> Markup:
        return Markup().join(markup.course_cell(cell) for cell in self.asking)


def role(cell: Cell) -> dict[str, Any]:
    """nbgrader's labels."""
    return dict(cell["metadata"].get("nbgrader", {}))


def questions_in(notebook: str, cells: list[Cell], folder: Path) -> dict[str, Question]:
    """Each question by the key of its cell with points. `folder` holds the pictures."""
    files = {path.relative_to(folder).as_posix(): path for path in files_in(folder)}
    questions: dict[str, Question] = {}
    question = Question()
    for cell in pictures.all_attached(cells, files):
        labels = role(cell)
        key = cell_key(notebook, labels.get("grade_id", ""))
        if labels.get("solution"):
            question.answers[key] = cell
        elif cell["cell_type"] == "markdown":
            if "experiment" not in cell["metadata"].get("tags", []):
                question.asking.append(cell)
        elif not questions and not question.answers and not labels.get("task"):
            question.asking.clear()  # The introduction ends at the set-up cell.
        if labels.get("grade") or labels.get("task"):
            questions[key], question = question, Question()
    return questions


@dataclass(frozen=True)
class OwnCell:
    """A cell that the student wrote."""

    key: str  # empty unless it is one of the assignment's labelled cells
    follows: str  # the key of the last cell with points above it; empty if there is none
    follows_task: bool
    cell: Cell


def own_cells(course: Course, assignment: str, work: str, notebook: str) -> list[OwnCell]:
    """The student's cells in a notebook that the grader has rebuilt."""
    path = course.autograded(work, assignment) / f"{notebook}.ipynb"
    found, last, is_task = [], "", False
    for cell in read_cells(path) if path.is_file() else []:
        labels = role(cell)
        key = cell_key(notebook, labels["grade_id"]) if labels.get("grade_id") else ""
        if "rlcourse" in cell["metadata"]:
            found.append(OwnCell(key, last, is_task, cell))
        if labels.get("grade") or labels.get("task"):
            last, is_task = key, bool(labels.get("task"))
    return found
