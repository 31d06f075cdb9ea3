"""Saving an outcome: the notebook, then the marks in one transaction, then the record."""

import contextlib
from datetime import datetime
from typing import Any

from nbgrader import api

from rlcourse.teach.course import Course
from rlcourse.teach.files import digest, write_whole
from rlcourse.teach.gradebook.record import Record
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE, read_timestamp
from rlcourse.teach.grading.worker import ERROR_LOG, Outcome


class Store:
    """Never touches a manual mark, a manual comment, an extension or a late penalty."""

    def __init__(self, course: Course, book: api.Gradebook, assignment: str) -> None:
        self.course, self.db, self.assignment = course, book.db, assignment
        notebook = book.find_notebook(assignment, assignment)
        self.notebook_id, self.assignment_id = notebook.id, notebook.assignment_id
        self.graded = {c.name: c.id for c in (*notebook.grade_cells, *notebook.task_cells)}
        self.commented = {c.name: c.id for c in (*notebook.solution_cells, *notebook.task_cells)}

    def save(self, outcome: Outcome) -> None:
        folder = self.course.autograded(outcome.student, self.assignment)
        notes = self.course.records(outcome.student, self.assignment)
        notebook = folder / f"{self.assignment}.ipynb"
        record, old = outcome.record, Record.load(notes)
        student = self._row(api.Student, id=outcome.student)
        if record.failure:
            self._keep_earlier_work(record, old)
        else:
            timestamp = None
            with contextlib.suppress(ValueError):  # the results flag it
                timestamp = read_timestamp(self.course.submitted(outcome.student, self.assignment))
            if old and old.answers != record.answers and notebook.exists():
                earlier = notes / f"earlier-{digest(old.answers)[:8]}.ipynb"
                if not earlier.exists():  # if it does, a killed run has replaced the notebook
                    write_whole(earlier, notebook.read_text(encoding="utf-8"))
            write_whole(notebook, outcome.notebook)
            if timestamp:
                write_whole(folder / TIMESTAMP_FILE, f"{timestamp} UTC")
            self._save_marks(student.id, timestamp, record, old)
        self.db.commit()
        if outcome.traceback:
            write_whole(notes / ERROR_LOG, outcome.traceback)
        else:
            (notes / ERROR_LOG).unlink(missing_ok=True)
        record.save(notes)

    def _keep_earlier_work(self, record: Record, old: Record | None) -> None:
        if old and old.marks:
            record.marks, record.answers = old.marks, old.answers
            record.stale_comments = old.stale_comments
            score = sum(mark.score or 0.0 for mark in old.marks)
            record.flags.append(
                f"An earlier grading gave {score:g} automatic marks. Its notebook, marks and "
                "comments are kept in the formgrader, and are not exported."
            )

    def _save_marks(
        self, student: str, timestamp: datetime | None, record: Record, old: Record | None
    ) -> None:
        submission = self._row(
            api.SubmittedAssignment, assignment_id=self.assignment_id, student_id=student
        )
        submission.timestamp = timestamp
        notebook = self._row(
            api.SubmittedNotebook, notebook_id=self.notebook_id, assignment_id=submission.id
        )
        grades = self._rows(api.Grade, notebook.id, self.graded)
        comments = self._rows(api.Comment, notebook.id, self.commented)
        before = old.answers if old else {}
        changed = {cell for cell, text in record.answers.items() if before.get(cell) != text}
        out_of = {mark.cell: mark.max_score for mark in old.marks} if old else {}

        for mark in record.marks:
            grade = grades[mark.cell]
            if grade.manual_score is None:
                grade.needs_manual_grade = mark.score is None
            elif changed.intersection(mark.answers) or (
                grade.auto_score,
                out_of.get(mark.cell),
            ) != (mark.score, mark.max_score):
                grade.needs_manual_grade = True
            grade.auto_score = mark.score
        for cell, comment in comments.items():
            was_stale = old and old.stale_comments.get(cell) == comment.manual_comment
            if comment.manual_comment and (cell in changed or was_stale):
                record.stale_comments[cell] = comment.manual_comment

    def _row(self, table: Any, **key: str) -> Any:
        row = self.db.query(table).filter_by(**key).one_or_none()
        if row is None:
            row = table(**{"id": api.new_uuid(), **key})
            self.db.add(row)
        return row

    def _rows(self, table: Any, notebook_id: str, cells: dict[str, str]) -> dict[str, Any]:
        # Naming the cells lets SQLite use its index; without them it reads the whole class.
        query = self.db.query(table).filter(
            table.cell_id.in_(cells.values()), table.notebook_id == notebook_id
        )
        rows = {row.cell_id: row for row in query}
        for cell_id in cells.values():
            if cell_id not in rows:
                rows[cell_id] = table(id=api.new_uuid(), cell_id=cell_id, notebook_id=notebook_id)
                self.db.add(rows[cell_id])
        return {name: rows[cell_id] for name, cell_id in cells.items()}
