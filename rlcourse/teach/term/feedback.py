"""One page for each student.

A page is built from the released notebook, the student's own cells and the results. It never
reads the instructor's notebook or a test's output, so it cannot give them away.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.files import files_in, write_whole
from rlcourse.teach.gradebook.digests import SECRET_FILE
from rlcourse.teach.gradebook.results import Status, StudentResult, load_results
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE
from rlcourse.teach.grading import pictures
from rlcourse.teach.term import markup
from rlcourse.teach.term.output import PAGES
from rlcourse.teach.term.sections import Sections
from rlcourse.teach.term.students import full_name

Cell = dict[str, Any]
_EXCHANGE_FILES = TIMESTAMP_FILE, SECRET_FILE


@dataclass
class Question:
    """What leads up to one cell that carries points: its statement, and its answer cells."""

    statement: Markup = field(default_factory=Markup)
    answers: list[str] = field(default_factory=list)


class Pages:
    """Renders an assignment's feedback. What all pages share is rendered once."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        folder = course.released(assignment).parent
        files = {path.relative_to(folder).as_posix(): path for path in files_in(folder)}
        self.questions = {
            path.stem: _questions(pictures.all_attached(read_cells(path), files))
            for path in folder.glob("*.ipynb")
        }
        if not self.questions:
            raise CourseError(f"{assignment} has not been released: run `rlcourse release`.")
        self.sections = Sections(course.root)
        self.template = PAGES.get_template("feedback.html")

    def render(self, result: StudentResult) -> str:
        folder = self.course.autograded(result.work_of, self.assignment)
        names = dict.fromkeys(exercise.notebook for exercise in result.exercises)
        own = [
            (name, cell)
            for name in names
            if (path := folder / f"{name}.ipynb").is_file()
            for cell in read_cells(path)
            if "rlcourse" in cell["metadata"]
        ]
        return self.template.render(
            assignment=self.assignment,
            name=_addressee(result),
            result=result,
            questions=self.questions,
            answers={(name, _grade_id(c)): _show(c) for name, c in own if _grade_id(c)},
            helpers=[_show(cell) for _, cell in own if not _grade_id(cell)],
            find_section=self.sections.find,
            markdown=markup.markdown,
        )


def feedback(course: Course, assignment: str, only: list[str] | None = None) -> dict[str, Status]:
    """Writes a page for everyone who handed in work, or `only` some, and returns their statuses."""
    assignment = course.assignment(assignment)
    pages = Pages(course, assignment)
    excluded = course.coursedir.student_id_exclude.split(",")
    results = load_results(course, assignment, only)
    results = [r for r in results if r.status != Status.MISSING and r.student_id not in excluded]
    if not results:
        raise CourseError(f"Nobody has handed in {assignment}: run `rlcourse collect` first.")
    if waiting := [r.student_id for r in results if r.status == Status.NOT_GRADED]:
        raise CourseError(
            f"The work of {waiting[0]}{f' and {len(waiting) - 1} more' * (len(waiting) > 1)} has "
            f"not been graded as it stands. Run `rlcourse grade {assignment}` first."
        )
    for result in results:
        _write(course, result.student_id, assignment, pages.render(result))
    return {result.student_id: result.status for result in results}


def page_path(course: Course, student: str, assignment: str) -> Path:
    return course.feedback(student, assignment) / f"{course.notebooks(assignment)[0]}.html"


def _write(course: Course, student: str, assignment: str, page: str) -> None:
    """nbgrader's exchange wants a page for each notebook handed in, and its own two files."""
    submitted, folder = course.submitted(student, assignment), course.feedback(student, assignment)
    names = {page_path(course, student, assignment).stem}
    from_exchange = all((submitted / name).is_file() for name in _EXCHANGE_FILES)
    for name in _EXCHANGE_FILES:
        if from_exchange:
            write_whole(folder / name, (submitted / name).read_bytes())
        else:
            (folder / name).unlink(missing_ok=True)
    if from_exchange:
        names |= {path.stem for path in submitted.glob("*.ipynb")}
    for name in names:
        write_whole(folder / f"{name}.html", page)


def _addressee(result: StudentResult) -> str:
    """A group's page names no one member, since the LMS may pass it on to all."""
    group = f"Group {result.group}" if result.group.isdigit() else result.group
    return group or full_name(result.first_name, result.last_name) or result.student_id


def _grade_id(cell: Cell) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def _show(cell: Cell) -> Markup:
    source = cell["source"]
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
            text += markup.course_markdown(cell["source"], cell.get("attachments"))
        elif not questions and not question.answers:
            text = Markup()  # The introduction ends at the set-up cell.
        if role.get("grade") or role.get("task"):
            question.statement = text
            questions[_grade_id(cell)] = question
            question, text = Question(), Markup()
    return questions
