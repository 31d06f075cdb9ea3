"""Writing to the gradebook: one submission's marks and record, in one transaction."""

from datetime import datetime
from typing import Any

from nbgrader import api

from rlcourse.teach.gradebook.record import Record, cell_key
from rlcourse.teach.gradebook.results import StudentResult
from rlcourse.teach.gradebook.rows import ByCell, find_or_add


class Store:
    """Never touches a manual mark, extra credit, a manual comment or an extension."""

    def __init__(self, book: api.Gradebook, assignment: str) -> None:
        entry = book.find_assignment(assignment)
        self.book, self.db, self.assignment_id = book, book.db, entry.id
        # For each notebook's id, the ids of the cells that take a mark, and a comment.
        self.graded = {n.id: _ids(n, n.grade_cells + n.task_cells) for n in entry.notebooks}
        self.commented = {n.id: _ids(n, n.solution_cells + n.task_cells) for n in entry.notebooks}

    def record_of(self, student: str) -> Record | None:
        submission = api.SubmittedAssignment
        query = self.db.query(Record).join(submission, submission.id == Record.submission_id)
        return query.filter_by(assignment_id=self.assignment_id, student_id=student).one_or_none()

    def withdraw(self, record: Record) -> None:
        """Say that a record fits no files, before the notebooks that it is about are replaced."""
        record.files = ""
        self.db.commit()

    def save(self, student: str, record: Record, timestamp: datetime | None) -> None:
        find_or_add(self.book, api.Student, id=student)
        key = {"assignment_id": self.assignment_id, "student_id": student}
        submission = find_or_add(self.book, api.SubmittedAssignment, **key)
        submission.timestamp = timestamp
        old = self.db.get(Record, submission.id)
        if not record.failure:
            with self.db.no_autoflush:  # so that the new rows are written together
                self._save_marks(submission.id, record, old)
        elif old and old.marks:
            _keep_earlier_work(record, old)
        record.submission_id = submission.id
        if old:
            self.db.delete(old)
            self.db.flush()  # or the new row would only update the fields that were set
        self.db.add(record)
        self.db.commit()

    def note_lateness(self, results: list[StudentResult]) -> None:
        """Bring nbgrader's own columns up to date, for programs that read them directly."""
        submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        by_id = {result.student_id: result for result in results}
        rows = (
            self.db.query(submission, notebook, api.Notebook.name)
            .join(notebook, notebook.assignment_id == submission.id)
            .join(api.Notebook, api.Notebook.id == notebook.notebook_id)
            .filter(submission.assignment_id == self.assignment_id)
        )
        for handed_in, row, name in rows.all():
            if result := by_id.get(handed_in.student_id):
                handed_in.timestamp = result.submitted_at
                row.late_submission_penalty = result.lateness.by_notebook.get(name)
        self.db.commit()

    def _save_marks(self, submission_id: str, record: Record, old: Record | None) -> None:
        grades: ByCell = {}
        comments: ByCell = {}
        for notebook_id in self.graded:
            key = {"notebook_id": notebook_id, "assignment_id": submission_id}
            notebook = find_or_add(self.book, api.SubmittedNotebook, **key)
            grades |= self._rows(api.Grade, notebook.id, self.graded[notebook_id])
            comments |= self._rows(api.Comment, notebook.id, self.commented[notebook_id])
        before = old.answers if old else {}
        changed = {cell for cell, text in record.answers.items() if before.get(cell) != text}
        out_of = {mark["cell"]: mark["max_score"] for mark in old.marks} if old else {}

        for mark in record.marks:
            grade = grades[mark["cell"]]
            was, now = (
                (grade.auto_score, out_of.get(mark["cell"])),
                (mark["score"], mark["max_score"]),
            )
            if grade.manual_score is None and not grade.extra_credit:
                grade.needs_manual_grade = mark["score"] is None
            elif changed.intersection(mark["answers"]) or was != now:
                grade.needs_manual_grade = True
            grade.auto_score = mark["score"]
        for cell, comment in comments.items():
            was_stale = old and old.stale_comments.get(cell) == comment.manual_comment
            if comment.manual_comment and (cell in changed or was_stale):
                record.stale_comments[cell] = comment.manual_comment

    def _rows(self, table: Any, notebook_id: str, cells: dict[str, str]) -> ByCell:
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


def _ids(notebook: api.Notebook, cells: list[Any]) -> dict[str, str]:
    return {cell_key(notebook.name, cell.name): cell.id for cell in cells}


def _keep_earlier_work(record: Record, old: Record) -> None:
    record.marks, record.answers = old.marks, old.answers
    record.stale_comments = old.stale_comments
    score = sum(mark["score"] or 0.0 for mark in old.marks)
    record.flags.append(
        f"An earlier grading gave {score:g} automatic marks. Its notebook, marks and "
        "comments are kept, and count again if that work is handed in again."
    )
