"""The table of grades. `rlcourse export` and `nbgrader export` each write some of its columns."""

import csv
import io
from collections.abc import Iterable, Sequence

from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.results import StudentResult, load_results
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.term.output import figure

Value = str | float | None
COLUMNS = """student_id last_name first_name lms_user_id status auto_score score max_score
    submitted_at days_late late_penalty""".split()  # noqa: SIM905
NBGRADER_COLUMNS = """assignment duedate timestamp student_id last_name first_name email raw_score
    late_submission_penalty score max_score status""".split()  # noqa: SIM905


def row_of(assignment: str, result: StudentResult, term: Term) -> dict[str, Value]:
    """Every column for one student, with one for each exercise."""
    late, when = result.lateness, result.submitted_at
    penalty = None if result.score is None else late.penalty
    remarks = [result.reason, *result.repairs, *result.flags, late.note]
    row: dict[str, Value] = {
        "assignment": assignment,
        "student_id": result.student_id,
        "last_name": result.last_name,
        "first_name": result.first_name,
        "lms_user_id": result.lms_user_id,
        "email": result.email,
        "status": result.status,
        "auto_score": result.auto_score,
        "raw_score": result.score,
        "score": result.total,
        "max_score": result.max_score,
        "duedate": str(result.due or ""),
        "timestamp": str(when or ""),
        "submitted_at": term.show(when) if when else None,
        "days_late": late.days,
        "late_penalty": penalty,
        "late_submission_penalty": penalty,
        "notes": " ".join(filter(None, dict.fromkeys(remarks))),
    }
    return row | {heading(exercise.name): exercise.score for exercise in result.exercises}


def rows_of(course: Course, assignment: str, only: list[str] | None) -> list[dict[str, Value]]:
    term = Term.of(course.config)
    return [row_of(assignment, result, term) for result in load_results(course, assignment, only)]


def heading(exercise: str) -> str:
    taken = exercise in (*COLUMNS, *NBGRADER_COLUMNS, "notes")
    return f"{exercise} (exercise)" if taken else exercise


def as_csv(columns: Sequence[str], rows: Iterable[dict[str, Value]]) -> str:
    out = io.StringIO()
    table = [columns, *(map(row.get, columns) for row in rows)]
    csv.writer(out).writerows(map(as_cell, line) for line in table)
    return out.getvalue()


def as_cell(value: Value) -> str:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(tuple("=+-@")) else value
    return "" if value is None else figure(value, 4)
