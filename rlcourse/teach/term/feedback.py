"""One page for each student.

A page is built from the released notebook, the student's own cells and the results. It never
reads the instructor's notebook or a test's output, so it cannot give them away. Rubric items come
from the gradebook, and only if `c.Term.show_rubric` asks for them.
"""

from collections import defaultdict
from functools import partial
from pathlib import Path

from markupsafe import Markup

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.changes import note_told, untold
from rlcourse.teach.gradebook.digests import SECRET_FILE
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.results import ExerciseMark, Status, StudentResult, load_results
from rlcourse.teach.gradebook.rubrics import RubricItem, items_given
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE
from rlcourse.teach.term import markup
from rlcourse.teach.term.output import PAGES
from rlcourse.teach.term.questions import Question, own_cells, questions_in, role
from rlcourse.teach.term.sections import Sections
from rlcourse.teach.term.students import full_name

PAGE, ZIP = "page", "zip"  # the two ways in which feedback goes out
_EXCHANGE_FILES = TIMESTAMP_FILE, SECRET_FILE


class Pages:
    """Renders an assignment's feedback. What all pages share is rendered once."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        folder = course.released(assignment).parent
        if not (notebooks := sorted(folder.glob("*.ipynb"))):
            raise CourseError(f"{assignment} has not been released: run `rlcourse release`.")
        self.questions: dict[str, Question] = {}
        for path in notebooks:
            self.questions |= questions_in(path.stem, read_cells(path), folder)
        self.term, self.sections = Term.of(course.config), Sections(course.root)
        self.items: dict[tuple[str, str], list[RubricItem]] = {}
        if self.term.show_rubric:
            with open_store(course) as book:
                self.items = items_given(book, assignment)
        self.template = PAGES.get_template("feedback.html")

    def render(self, result: StudentResult) -> str:
        answers: dict[str, Markup] = {}
        helpers: list[Markup] = []
        below_task: dict[str, list[Markup]] = defaultdict(list)
        for notebook in dict.fromkeys(exercise.notebook for exercise in result.exercises):
            for own in own_cells(self.course, self.assignment, result.work_of, notebook):
                shown = markup.student_cell(own.cell)
                if role(own.cell).get("solution"):
                    answers[own.key] = shown
                else:
                    (below_task[own.follows] if own.follows_task else helpers).append(shown)
        comments_under = {
            e.key: dict.fromkeys([*self.questions.get(e.key, Question()).answers, e.key])
            for e in result.exercises
        }
        placed = {cell for cells in comments_under.values() for cell in cells}
        addresses = [part.section for e in result.exercises for part in e.parts if part.section]
        return self.template.render(
            assignment=self.assignment,
            name=_addressee(result),
            result=result,
            has_slip_days=self.term.slip_days > 0,
            questions=self.questions,
            answers=answers,
            below_task=below_task,
            helpers=helpers,
            comments_under=comments_under,
            other_answers=[cell for cell in answers | result.comments if cell not in placed],
            other_marks=partial(self._other_marks, result.work_of),
            sections=[self.sections.find(address) for address in dict.fromkeys(addresses)],
            find_section=self.sections.find,
            markdown=markup.markdown,
            explanation=markup.explanation,
        )

    def _other_marks(self, work: str, exercise: ExerciseMark) -> list[tuple[str | Markup, float]]:
        """The lines that, after the grader's parts, make an exercise add up."""
        if exercise.score is None:
            return []
        items = self.items.get((work, exercise.key), [])
        lines: list[tuple[str | Markup, float]] = []
        if items and all(item.deducts for item in items):
            lines.append(("Full marks", exercise.max_score))
        lines += [(markup.markdown(item.text), item.points) for item in items]
        explained = sum(part.points for part in exercise.parts) + sum(p for _, p in lines)
        rest = exercise.score - exercise.extra_credit - explained
        if exercise.parts or lines:
            lines += [("Changed by your instructor", rest)] * (abs(rest) > 1e-4)
        elif exercise.extra_credit:
            lines.append(("Marked by your instructor", rest))
        if exercise.extra_credit:
            what = "Extra credit" if exercise.extra_credit > 0 else "Taken off by your instructor"
            lines.append((what, exercise.extra_credit))
        return lines


def feedback(course: Course, assignment: str, only: list[str] | None = None) -> dict[str, Status]:
    """Writes a page for everyone who handed in work, or `only` some, and returns their statuses."""
    assignment = course.assignment(assignment)
    pages, results = Pages(course, assignment), _results(course, assignment, only)
    for result in results:
        _write(course, result.student_id, assignment, pages.render(result))
    with open_store(course) as book:
        note_told(book, assignment, PAGE, results)
    return {result.student_id: result.status for result in results}


def changed_since(course: Course, assignment: str, medium: str) -> dict[str, str]:
    """Those whose marks or comments are not those of their last PAGE or ZIP, and their totals."""
    results = _results(course, assignment, None)
    with open_store(course) as book:
        return untold(book, assignment, medium, results)


def _results(course: Course, assignment: str, only: list[str] | None) -> list[StudentResult]:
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
    return results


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
