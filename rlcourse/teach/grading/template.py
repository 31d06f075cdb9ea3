"""A source notebook as the grader sees it: the released cells, and what each one is for."""

import ast
import copy
import logging
import re
from contextlib import chdir
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.converters import GenerateAssignment
from nbgrader.nbgraderformat import ValidationError
from nbgrader.preprocessors import SaveCells
from traitlets import import_item
from traitlets.config import Config

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import digest, files_in
from rlcourse.teach.grading import names, pictures
from rlcourse.teach.judging.judge import exercise_of

_QUIET = logging.getLogger(__name__)  # a preprocessor that fails also raises, and that is shown
_QUIET.disabled = True
_JUDGED = re.compile(r"(check|marks)\(|from rlcourse\.teach\.hidden import ")


class Role(Enum):
    ANSWER = auto()
    TEST = auto()
    GIVEN = auto()  # the instructor's text or code
    OPEN = auto()  # code that the instructor left unlocked, so the student's version counts


@dataclass(frozen=True)
class Slot:
    """One cell of the assignment."""

    cell: NotebookNode  # as released
    full: str  # its text with the hidden tests

    @cached_property
    def name(self) -> str:
        return str(self.cell.metadata.get("nbgrader", {}).get("grade_id", ""))

    @cached_property
    def is_code(self) -> bool:
        return bool(self.cell.cell_type == "code")

    @cached_property
    def is_experiment(self) -> bool:
        """Whether it is a demonstration, which grading skips."""
        tagged = "experiment" in self.cell.metadata.get("tags", [])
        return tagged and self.role in (Role.GIVEN, Role.OPEN)

    @cached_property
    def role(self) -> Role:
        if utils.is_solution(self.cell):
            return Role.ANSWER
        if self.is_code and utils.is_grade(self.cell):
            return Role.TEST
        return Role.OPEN if self.is_code and not utils.is_locked(self.cell) else Role.GIVEN

    @cached_property
    def points(self) -> float | None:
        graded = utils.is_grade(self.cell) or utils.is_task(self.cell)
        return float(self.cell.metadata.nbgrader.points) if graded else None

    @cached_property
    def function(self) -> str | None:
        """The function by which an answer can be recognised."""
        if self.role is not Role.ANSWER or not self.is_code:
            return None
        found = names.functions(self.cell.source)
        return self.name if self.name in found else next(iter(found), None)

    @cached_property
    def exercise(self) -> str | None:
        """The exercise that a `marks(...)` cell judges; None for any other cell."""
        return exercise_of(self.full) if self.role is Role.TEST else None

    def asserts(self, hidden: bool) -> str:
        """The part of a test cell that has to run in the student's process, if any."""
        text = self.full if hidden else str(self.cell.source)
        if not self.exercise:
            return text
        try:
            statements = map(ast.unparse, ast.parse(re.sub(r"(?m)^[%!]", "#", text)).body)
        except SyntaxError as error:
            raise CourseError(f"The test {self.name} has a syntax error: {error}.") from error
        return "\n".join(statement for statement in statements if not _JUDGED.match(statement))


@dataclass(frozen=True)
class Template:
    """Holds hidden tests, but no solution."""

    assignment: str
    name: str  # of the notebook
    root: Path
    full: NotebookNode
    released: NotebookNode
    files: dict[str, Path]  # what is released with the notebook
    answer_names: list[str]  # the names that students are meant to define

    @cached_property
    def slots(self) -> list[Slot]:
        pairs = zip(self.released.cells, self.full.cells, strict=True)
        return [Slot(cell, full.source) for cell, full in pairs]

    @cached_property
    def modules(self) -> list[str]:
        """What the instructor's cells import, and so is worth loading once for everyone."""
        given = [s for s in self.slots if s.is_code and s.role is Role.GIVEN]
        return [m for s in given if not s.is_experiment for m in names.imported(s.cell.source)]

    @cached_property
    def has_work(self) -> bool:
        return any(slot.points is not None or slot.role is Role.ANSWER for slot in self.slots)

    @cached_property
    def has_task(self) -> bool:
        return any(utils.is_task(slot.cell) for slot in self.slots)

    @cached_property
    def illustrated(self) -> dict[str, NotebookNode]:
        """The cells that show picture files, with those attached, by cell id."""
        cells = pictures.all_attached(self.released.cells, self.files)
        return {cell.id: cell for cell in cells if cell.get("attachments")}

    def test_of(self, answer: int) -> int:
        """The place of the first test after a slot, or the end."""
        later = range(answer, len(self.slots))
        return next((i for i in later if self.slots[i].role is Role.TEST), len(self.slots))


def load_templates(course: Course, assignment: str) -> list[Template]:
    return [load_template(course, assignment, name) for name in course.notebooks(assignment)]


def load_template(course: Course, assignment: str, name: str = "") -> Template:
    """Put a source through the preprocessors of `nbgrader generate_assignment`, in memory."""
    source = course.source(assignment, name)
    converter = GenerateAssignment(coursedir=course.coursedir, config=copy.deepcopy(course.config))
    resources = resources_for(course, assignment, source.stem)
    try:
        notebook = full = nbformat.reads(source.read_text(encoding="utf-8-sig"), as_version=4)
        answers = [c for c in notebook.cells if utils.is_solution(c) and c.cell_type == "code"]
        answer_names = sorted({name for cell in answers for name in names.defined(cell.source)})
        with chdir(course.root):  # as nbgrader does, for the sake of headers and footers
            for preprocessor in instantiate(converter.preprocessors, converter.config):
                if isinstance(preprocessor, SaveCells):
                    full = copy.deepcopy(notebook)
                else:
                    notebook, resources = preprocessor(notebook, resources)
    except Exception as error:
        # nbgrader wraps the error that names the cell in another of its kind.
        cause = error.__context__ if isinstance(error.__context__, ValidationError) else error
        raise CourseError(f"{source} cannot be used: {cause}") from error
    _give_ids(notebook)
    given = [path for path in files_in(source.parent) if path.suffix != ".ipynb"]
    files = {path.relative_to(source.parent).as_posix(): path for path in given}
    return Template(assignment, source.stem, course.root, full, notebook, files, answer_names)


def _give_ids(notebook: NotebookNode) -> None:
    """A source from before nbformat 4.5 has none. They must last when other cells are added."""
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
    taken: set[str] = set()
    for cell in notebook.cells:
        cell.setdefault("id", digest(cell.source)[:8])
        while cell.id in taken:
            cell.id = digest(cell.id)[:8]
        taken.add(cell.id)


def instantiate(preprocessors: list[Any], config: Config) -> list[Any]:
    """Make preprocessors from a setting, which lists classes or their dotted names."""
    classes = (import_item(step) if isinstance(step, str) else step for step in preprocessors)
    return [preprocessor(config=config, log=_QUIET) for preprocessor in classes]


def resources_for(
    course: Course, assignment: str, notebook: str, student: str = "."
) -> dict[str, Any]:
    """What nbgrader's converters hand to a preprocessor."""
    where = {"assignment": assignment, "notebook": notebook, "student": student}
    return {
        "nbgrader": {**where, "db_url": course.coursedir.db_url},
        "metadata": {"path": str(course.solutions / assignment), "name": notebook},
    }
