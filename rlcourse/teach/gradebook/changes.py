"""Whose marks have changed: in a run of the grader, and since they were last given feedback."""

from collections.abc import Iterable

from nbgrader import api
from sqlalchemy import String
from sqlalchemy.orm import Mapped, mapped_column

from rlcourse.teach.files import digest
from rlcourse.teach.gradebook.record import Table
from rlcourse.teach.gradebook.results import StudentResult, score_of
from rlcourse.teach.gradebook.rows import ByCell


class Told(Table):
    """What a student's feedback last said, as a page or in a zip."""

    __tablename__ = "rlcourse_told"
    assignment: Mapped[str] = mapped_column(String(128), primary_key=True)
    medium: Mapped[str] = mapped_column(String(8), primary_key=True)
    student: Mapped[str] = mapped_column(String(128), primary_key=True)
    total: Mapped[str] = mapped_column(String(64))  # or the status, if there is none
    marks: Mapped[str] = mapped_column(String(64))  # a digest of the marks and comments


def note_told(
    book: api.Gradebook, assignment: str, medium: str, results: Iterable[StudentResult]
) -> None:
    rows = _told(book, assignment, medium)
    for result in results:
        if row := rows.get(result.student_id):
            row.total, row.marks = _total(result), _marks(result)
        else:
            book.db.add(Told(assignment, medium, result.student_id, _total(result), _marks(result)))
    book.db.commit()


def copy_told(book: api.Gradebook, assignment: str, students: set[str], old: str, new: str) -> None:
    """Note that these students' feedback in the `old` medium has been put in the `new` one."""
    for student, row in _told(book, assignment, old).items():
        if student in students:
            book.db.merge(Told(assignment, new, student, row.total, row.marks))
    book.db.commit()


def untold(
    book: api.Gradebook, assignment: str, medium: str, results: Iterable[StudentResult]
) -> dict[str, str]:
    """Each student whose feedback is out of date, and their old and new total in words."""
    rows, changes = _told(book, assignment, medium), {}
    for result in results:
        row, new = rows.get(result.student_id), _total(result)
        if row is None:
            changes[result.student_id] = f"{new} (first feedback)"
        elif row.total != new:
            changes[result.student_id] = f"{row.total} -> {new}"
        elif row.marks != _marks(result):
            changes[result.student_id] = f"still {new}, with other marks or comments"
    return changes


def regraded(before: dict[str, ByCell], results: Iterable[StudentResult]) -> dict[str, str]:
    """Each student whose marks differ from the earlier grades `before`, and how, in words."""
    changes = {}
    for result in results:
        old = {cell: score_of(row) for cell, row in before.get(result.work_of, {}).items()}
        new = {exercise.key: exercise for exercise in result.exercises}
        moved = [
            f"{exercise.name} {_shown(old.get(cell))} -> {_shown(exercise.score)}"
            for cell, exercise in new.items()
            if _shown(old.get(cell)) != _shown(exercise.score)
        ]
        moved += [f"{cell} removed" for cell, score in old.items() if score and cell not in new]
        if old and moved:
            now = _sum(e.score for e in new.values()) if new else str(result.status)
            details = f" ({', '.join(moved)})" if new else ""
            changes[result.student_id] = f"{_sum(old.values())} -> {now}{details}"
    return changes


def _told(book: api.Gradebook, assignment: str, medium: str) -> dict[str, Told]:
    rows = book.db.query(Told).filter_by(assignment=assignment, medium=medium)
    return {row.student: row for row in rows}


def _total(result: StudentResult) -> str:
    return str(result.status) if result.total is None else _shown(result.total)


def _marks(result: StudentResult) -> str:
    marks = [(e.key, e.score, e.max_score, e.extra_credit) for e in result.exercises]
    return digest(marks, result.comments, result.lateness.penalty)


def _shown(score: float | None) -> str:
    return "unmarked" if score is None else f"{round(score, 4):g}"


def _sum(scores: Iterable[float | None]) -> str:
    known = list(scores)
    return _shown(sum(score or 0.0 for score in known)) + " so far" * (None in known)
