"""Where every student stands on an assignment.

Every status and total that anyone sees comes from `load_results`: in our commands, nbgrader's,
the formgrader and the pages.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from nbgrader import api

from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.gradebook.arrangements import group_ids, read_arrangements
from rlcourse.teach.gradebook.digests import tests_digest, work_digest
from rlcourse.teach.gradebook.lateness import Deadlines, Lateness
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.parts import Part
from rlcourse.teach.gradebook.record import (
    GRADER_ERROR,
    UNREADABLE,
    Mark,
    Record,
    cell_key,
    split_key,
)
from rlcourse.teach.gradebook.rows import ByCell, read_comments, read_grades, read_records
from rlcourse.teach.gradebook.timestamps import read_timestamp


class Status(StrEnum):
    """Only the first three come with numbers."""

    GRADED = "graded"
    REPAIRED = "repaired"
    AWAITING = "awaiting manual marks"
    UNREADABLE = UNREADABLE
    MISSING = "missing"
    ERROR = GRADER_ERROR
    NOT_GRADED = "not graded"  # handed in, or changed, since the last run of the grader


@dataclass(frozen=True)
class ExerciseMark:
    """One cell that carries points. `score` is None while it waits for a person."""

    name: str
    score: float | None
    max_score: float
    manual: bool
    parts: list[Part]
    notebook: str
    cell: str  # its nbgrader grade id
    extra_credit: float = 0.0  # which `score` includes

    @property
    def key(self) -> str:
        return cell_key(self.notebook, self.cell)


@dataclass
class StudentResult:
    """`reason` and `repairs` may be shown to the student; `flags` are for the instructor."""

    student_id: str
    max_score: float
    first_name: str | None = None
    last_name: str | None = None
    lms_user_id: str | None = None
    email: str | None = None
    status: Status = Status.MISSING
    reason: str = "Nothing was handed in."
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    submitted_at: datetime | None = None  # naive UTC, as in nbgrader
    due: datetime | None = None  # the class's
    auto_score: float | None = None
    score: float | None = None  # with manual marks, before any late penalty
    lateness: Lateness = Lateness()
    exercises: list[ExerciseMark] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)  # by the key of the cell
    group: str = ""  # set if the work is a group's
    work_of: str = ""  # the id under which the work is filed, graded and marked

    @property
    def total(self) -> float | None:
        """The grade: the score less the late penalty. None until everything is marked."""
        return None if self.score is None else round(self.score - self.lateness.penalty, 6)

    @property
    def by_notebook(self) -> dict[str, float]:
        """The score in each notebook; empty until everything is marked."""
        scores: dict[str, float] = defaultdict(float)
        for exercise in self.exercises if self.score is not None else ():
            scores[exercise.notebook] += exercise.score or 0.0
        return dict(scores)


def load_results(
    course: Course,
    assignment: str,
    only: Collection[str] | None = None,
    times: Mapping[str, datetime] | None = None,
    dues: Mapping[str, datetime] | None = None,
) -> list[StudentResult]:
    """A result for everyone in the gradebook or in `submitted/`, or `only` some, in order of id.

    A group's members all get the result of its one piece of work. `times` of hand-in and own
    `dues` are for dates that are not stored, such as those in a sheet that is being filled.
    """
    assignment = course.assignment(assignment)
    tests, points = tests_digest(course, assignment), _points(course, assignment)
    submitters = set(course.submitters(assignment))
    with open_store(course) as book:
        who = api.Student
        rows = book.db.query(who.id, who.first_name, who.last_name, who.lms_user_id, who.email)
        names = {student: rest for student, *rest in rows}
        everyone, arranged = submitters | set(names), read_arrangements(book, assignment)
        shared = {s: a.work_of for s, a in arranged.items() if a.work_of in submitters}
        if only is None:  # A group's own id is listed only while nobody shares its work.
            only = everyone - {s for s in group_ids(book) if s in shared or s not in submitters}
        work_of = {s: shared.get(s, s) for s in sorted(everyone & set(only))}
        results = {work: StudentResult(work, points, work_of=work) for work in work_of.values()}
        handed_in = submitters & results.keys()
        for student in handed_in:
            results[student].status = Status.NOT_GRADED
            results[student].reason = "It has not been graded yet."
        grades, comments = read_grades(book, assignment), read_comments(book, assignment)
        for student, record in read_records(book, assignment):
            if student in handed_in:
                result, folder = results[student], course.submitted(student, assignment)
                result.reason = out_of_date(record, folder, tests, grades[student])
                if not result.reason:
                    _fill(result, record, grades[student], comments[student])
        deadlines = Deadlines(course, book, assignment, dues or {})
        groups = {student: arranged[student].group for student in shared}
    for work, result in results.items():
        result.due = deadlines.due
        if work in handed_in:
            _add_hand_in(result, deadlines, (times or {}).get(work))
    own = "first_name", "last_name", "lms_user_id", "email"
    return [
        replace(
            results[work],
            student_id=student,
            group=groups.get(student, ""),
            **dict(zip(own, names.get(student, ()), strict=False)),
        )
        for student, work in work_of.items()
    ]


def out_of_date(record: Record, folder: Path, tests: str, grades: ByCell) -> str:
    """Why `record` does not describe the work now in `folder`; empty if it does."""
    if record.files != work_digest(folder):
        return "The submission has changed since it was graded."
    if record.tests != tests:
        return "The tests have changed since it was graded."
    auto_scores = {cell: row.auto_score for cell, row in grades.items()}
    if not record.failure and not record.agrees_with(auto_scores):
        return "The gradebook no longer holds its marks."
    return ""


def _points(course: Course, assignment: str) -> float:
    cells = (read_cells(course.source(assignment, name)) for name in course.notebooks(assignment))
    labels = [cell["metadata"].get("nbgrader", {}) for notebook in cells for cell in notebook]
    return _total(float(c.get("points") or 0) for c in labels if c.get("grade") or c.get("task"))


def _add_hand_in(result: StudentResult, deadlines: Deadlines, when: datetime | None) -> None:
    course, assignment, student = deadlines.course, deadlines.assignment, result.student_id
    try:
        result.submitted_at = when or read_timestamp(course.submitted(student, assignment))
    except ValueError as error:
        result.flags.append(str(error))
    when, scores = result.submitted_at, result.by_notebook
    result.lateness = deadlines.lateness(student, when, scores, result.max_score)
    earlier = course.earlier(student, assignment)
    if result.status == Status.UNREADABLE and any(earlier.glob("*")):
        result.flags.append(
            f"There are other attempts in {earlier}. To grade one, give its folder to "
            "`rlcourse collect` with --student."
        )


def _fill(result: StudentResult, record: Record, grades: ByCell, comments: ByCell) -> None:
    result.flags += record.flags
    if record.failure:
        result.status, result.reason = Status(record.failure), record.reason
        return
    said = {cell: row.manual_comment for cell, row in comments.items() if row.manual_comment}
    several = len({split_key(mark["cell"])[0] for mark in record.marks}) > 1
    result.repairs, result.comments = record.repairs, said
    result.exercises = [_exercise(m, grades[m["cell"]], several) for m in record.marks]
    result.max_score = _total(mark["max_score"] for mark in record.marks)
    result.auto_score = _total(mark["score"] for mark in record.marks)

    def shown(cell: str) -> str:
        return cell if several else split_key(cell)[1]

    for mark in record.marks:
        result.flags += _doubts(shown(mark["cell"]), grades[mark["cell"]], mark["max_score"])
    result.flags += [
        f"The comment on {shown(cell)} is stale: it was written about an earlier answer."
        for cell, comment in record.stale_comments.items()
        if said.get(cell) == comment
    ]
    if waiting := [exercise.name for exercise in result.exercises if exercise.score is None]:
        result.status, result.reason = Status.AWAITING, f"Not marked yet: {', '.join(waiting)}."
    else:
        result.status = Status.REPAIRED if record.repairs else Status.GRADED
        result.score = _total(exercise.score for exercise in result.exercises)


def _doubts(cell: str, row: Any, most: float) -> Iterable[str]:
    """What the instructor should know about the marks that a person gave to one cell."""
    if is_stale(row):
        by_hand = row.manual_score is not None
        what = f"manual mark of {row.manual_score:g}" if by_hand else "extra credit"
        yield (
            f"The {what} for {cell} is stale: it was given to an earlier "
            "answer or result. Change it or confirm it, in `rlcourse mark` or the formgrader."
        )
    if row.manual_score and not 0 <= row.manual_score <= most:
        yield f"The manual mark of {row.manual_score:g} for {cell} is not between 0 and {most:g}."


def is_stale(row: Any) -> bool:
    by_hand = row.manual_score is not None or (row.extra_credit and row.auto_score is not None)
    return bool(by_hand and row.needs_manual_grade)


def score_of(row: Any) -> float | None:
    """What one of nbgrader's grades counts for; None while it waits for a person."""
    score = row.auto_score if row.manual_score is None else row.manual_score
    return None if score is None or is_stale(row) else float(score + (row.extra_credit or 0.0))


def _exercise(mark: Mark, row: Any, several: bool) -> ExerciseMark:
    notebook, cell = split_key(mark["cell"])
    return ExerciseMark(
        name=f"{notebook}/" * several + cell.removeprefix("test_"),
        score=score_of(row),
        max_score=mark["max_score"],
        manual=mark["manual"],
        parts=[Part(**part) for part in mark["parts"]],
        notebook=notebook,
        cell=cell,
        extra_credit=row.extra_credit or 0.0,
    )


def _total(scores: Iterable[float | None]) -> float:
    return round(sum(score or 0.0 for score in scores), 6)
