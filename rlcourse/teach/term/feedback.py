"""One page for each student.

A page is built from the released notebook, the student's own cells and the results. It never
reads the instructor's notebook or a test's output, so it cannot give them away.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.results import Result, Status, each_result
from rlcourse.teach.term import markup
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.output import PAGES, new_zip
from rlcourse.teach.term.sections import Sections
from rlcourse.teach.term.students import full_name

Cell = dict[str, Any]


@dataclass
class Question:
    """What leads up to one cell that carries points: its statement, and its answer cells."""

    statement: Markup = field(default_factory=Markup)
    answers: list[str] = field(default_factory=list)


class Pages:
    """Renders an assignment's feedback. What all pages share is rendered once."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        if not course.released(assignment).is_file():
            raise CourseError(f"{assignment} has not been released: run `rlcourse release`.")
        self.questions = _questions(_cells(course.released(assignment)))
        self.sections = Sections(course.root)
        self.template = PAGES.get_template("feedback.html")

    def render(self, result: Result) -> str:
        notebook = self.course.autograded(result.student_id, self.assignment)
        notebook /= f"{self.assignment}.ipynb"
        cells = _cells(notebook) if result.exercises and notebook.is_file() else []
        own = [cell for cell in cells if "rlcourse" in cell["metadata"]]
        return self.template.render(
            assignment=self.assignment,
            name=full_name(result.first_name, result.last_name) or result.student_id,
            result=result,
            questions=self.questions,
            answers={_grade_id(cell): _show(cell) for cell in own if _grade_id(cell)},
            helpers=[_show(cell) for cell in own if not _grade_id(cell)],
            find_section=self.sections.find,
            markdown=markup.markdown,
        )


def feedback(course: Course, assignment: str, to_zip: Path | None = None) -> dict[str, Status]:
    """Writes a page for everyone who handed in work, and returns their statuses."""
    assignment = course.assignment(assignment)
    pages = Pages(course, assignment)
    written: dict[str, Status] = {}
    for result in each_result(course, assignment):
        if result.status != Status.MISSING:
            write_whole(page_path(course, result.student_id, assignment), pages.render(result))
            written[result.student_id] = result.status
    if not written:
        raise CourseError(f"Nobody has handed in {assignment}: run `rlcourse collect` first.")
    if to_zip:
        _pack(course, assignment, list(written), to_zip)
    return written


def page_path(course: Course, student: str, assignment: str) -> Path:
    return course.feedback(student, assignment) / f"{assignment}.html"


def _cells(path: Path) -> list[Cell]:
    return list(json.loads(path.read_bytes())["cells"])


def _grade_id(cell: Cell) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def _show(cell: Cell) -> Markup:
    source = "".join(cell["source"])
    if cell["cell_type"] == "markdown":
        text = markup.markdown(source, cell.get("attachments"))
        return Markup('<div class="written">{}</div>').format(text)
    return Markup("<pre>{}</pre>").format(markup.code(source))


def _questions(cells: list[Cell]) -> dict[str, Question]:
    questions: dict[str, Question] = {}
    question, text = Question(), Markup()
    for cell in cells:
        role = cell["metadata"].get("nbgrader", {})
        if role.get("solution"):
            question.answers.append(_grade_id(cell))
        elif cell["cell_type"] == "markdown":
            text += markup.course_markdown("".join(cell["source"]), cell.get("attachments"))
        elif not questions and not question.answers:
            text = Markup()  # The introduction ends at the set-up cell.
        if role.get("grade") or role.get("task"):
            question.statement = text
            questions[_grade_id(cell)] = question
            question, text = Question(), Markup()
    return questions


def _pack(course: Course, assignment: str, students: list[str], path: Path) -> None:
    """Names each page as the LMS named the student's file, which is how it matches an upload."""
    with new_zip(path, "feedback") as archive:
        for student in students:
            receipts = History(course, student, assignment).receipts  # An email has no prefix.
            prefix = next((r.prefix for r in receipts if r.prefix), f"{student}/")
            name = f"{prefix}{assignment}_feedback.html"
            archive.write(page_path(course, student, assignment), name)
