"""Where every student stands on an assignment: the gradebook, joined with what grading found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from nbgrader import api

from rlcourse.teach.course import Course
from rlcourse.teach.files import files_digest
from rlcourse.teach.gradebook import record as records
from rlcourse.teach.gradebook.parts import Part
from rlcourse.teach.gradebook.record import Mark, Record
from rlcourse.teach.gradebook.timestamps import read_timestamp


class Status(StrEnum):
    """Only the first three come with numbers."""

    GRADED = "graded"
    REPAIRED = "repaired"
    AWAITING = "awaiting manual marks"
    UNREADABLE = records.UNREADABLE
    MISSING = "missing"
    ERROR = records.GRADER_ERROR
    NOT_GRADED = "not graded"  # handed in, or changed, since the last run of the grader


@dataclass(frozen=True)
class Exercise:
    """One cell that carries points. `score` is None while it waits for a person."""

    name: str
    score: float | None
    max_score: float
    manual: bool
    comment: str
    parts: list[Part]
    cell: str  # its nbgrader grade id


@dataclass
class Result:
    """One student. `reason` and `repairs` may be shown to them; `flags` are for the instructor."""

    student_id: str
    max_score: float
    first_name: str | None = None
    last_name: str | None = None
    lms_user_id: str | None = None
    status: Status = Status.MISSING
    reason: str = "Nothing was handed in."
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    submitted_at: datetime | None = None  # naive UTC, as in nbgrader
    auto_score: float | None = None
    score: float | None = None
    exercises: list[Exercise] = field(default_factory=list)


def load_results(course: Course, assignment: str) -> list[Result]:
    """Return a result for everyone in the gradebook or in `submitted/`, in order of id."""
    return list(each_result(course, assignment))


def each_result(course: Course, assignment: str) -> Iterator[Result]:
    """Yield the results one at a time."""
    assignment = course.assignment(assignment)
    tests = records.tests_digest(course, assignment)
    cells = [c["metadata"].get("nbgrader", {}) for c in records.source_cells(course, assignment)]
    total = float(sum(c["points"] for c in cells if c.get("grade") or c.get("task")))
    submitters = set(course.submitters(assignment))
    with course.gradebook() as book:
        columns = api.Student.first_name, api.Student.last_name, api.Student.lms_user_id
        names = {student: rest for student, *rest in book.db.query(api.Student.id, *columns)}
        grades = read_grades(book, assignment)
        comments = _by_student(book, assignment, api.Comment, api.Comment.manual_comment)

    for student in sorted(submitters | set(names)):
        result = Result(student, total, *names.get(student, ()))
        if student in submitters:
            folder = course.submitted(student, assignment)
            record = Record.load(course.records(student, assignment))
            try:
                result.submitted_at = read_timestamp(folder)
            except ValueError as error:
                result.flags.append(str(error))
            if reason := out_of_date(record, folder, tests, grades[student]):
                result.status, result.reason = Status.NOT_GRADED, reason
            elif record:
                _fill(result, record, grades[student], comments[student])
            earlier = course.earlier(student, assignment)
            if result.status == Status.UNREADABLE and any(earlier.glob("*")):
                result.flags.append(
                    f"There are other attempts in {earlier}. To grade one, give its folder to "
                    "`rlcourse collect` with --student."
                )
        yield result


def read_grades(book: api.Gradebook, assignment: str) -> dict[str, dict[str, Any]]:
    """The gradebook's marks, as student -> cell -> row."""
    grade = api.Grade
    columns = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    return _by_student(book, assignment, grade, *columns)


def out_of_date(record: Record | None, folder: Path, tests: str, grades: dict[str, Any]) -> str:
    """Why `record` does not describe the work now in `folder`; empty if it does."""
    if record is None:
        return "It has not been graded yet."
    if record.files != files_digest(folder):
        return "The submission has changed since it was graded."
    if record.tests != tests:
        return "The tests have changed since it was graded."
    auto_scores = {cell: row.auto_score for cell, row in grades.items()}
    if not record.failure and not record.agrees_with(auto_scores):
        return "The gradebook no longer holds its marks."
    return ""


def _by_student(
    book: api.Gradebook, assignment: str, table: Any, *columns: Any
) -> dict[str, dict[str, Any]]:
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    query = (
        book.db.query(submission.student_id, api.BaseCell.name, *columns)
        .select_from(table)
        .join(api.BaseCell, api.BaseCell.id == table.cell_id)
        .join(notebook, notebook.id == table.notebook_id)
        .join(submission, submission.id == notebook.assignment_id)
        .join(api.Assignment, api.Assignment.id == submission.assignment_id)
        .filter(api.Assignment.name == assignment)
    )
    rows: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in query.yield_per(1000):
        rows[row.student_id][row.name] = row
    return rows


def _fill(result: Result, record: Record, grades: dict[str, Any], comments: dict[str, Any]) -> None:
    result.flags += record.flags
    if record.failure:
        result.status, result.reason = Status(record.failure), record.reason
        return
    said = {cell: row.manual_comment for cell, row in comments.items() if row.manual_comment}
    result.repairs = record.repairs
    result.exercises = [_exercise(mark, grades[mark.cell], said) for mark in record.marks]
    result.max_score = sum(mark.max_score for mark in record.marks)
    result.auto_score = _total(mark.score for mark in record.marks)
    result.flags += [
        f"The manual mark of {row.manual_score:g} for {cell} is stale: it was given to an earlier "
        "answer or result. Change it, or press Resolve, in the formgrader."
        for cell, row in grades.items()
        if row.needs_manual_grade and row.manual_score is not None
    ] + [
        f"The comment on {cell} is stale: it was written about an earlier answer."
        for cell, comment in record.stale_comments.items()
        if said.get(cell) == comment
    ]
    result.flags += [
        f"The manual mark of {score:g} for {mark.cell} is not between 0 and {mark.max_score:g}."
        for mark in record.marks
        if (score := grades[mark.cell].manual_score) and not 0 <= score <= mark.max_score
    ]
    if waiting := [exercise.name for exercise in result.exercises if exercise.score is None]:
        result.status, result.reason = Status.AWAITING, f"Not marked yet: {', '.join(waiting)}."
    else:
        result.status, result.reason = Status.REPAIRED if record.repairs else Status.GRADED, ""
        result.score = _total(exercise.score for exercise in result.exercises)


def _exercise(mark: Mark, row: Any, said: dict[str, str]) -> Exercise:
    if row.manual_score is None:
        score = row.auto_score
    else:
        score = None if row.needs_manual_grade else row.manual_score
    return Exercise(
        name=mark.cell.removeprefix("test_"),
        score=None if score is None else score + (row.extra_credit or 0.0),
        max_score=mark.max_score,
        manual=mark.manual,
        comment="\n\n".join(said[cell] for cell in mark.answers if cell in said),
        parts=[Part(**part) for part in mark.parts],
        cell=mark.cell,
    )


def _total(scores: Iterable[float | None]) -> float:
    return round(sum(score or 0.0 for score in scores), 6)
