"""Reading and making rows of the gradebook, a whole class at a time where that is quicker."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nbgrader import api

from rlcourse.teach.gradebook.record import Record, cell_key

ByCell = dict[str, Any]  # cell key -> row


def read_grades(book: api.Gradebook, assignment: str) -> dict[str, ByCell]:
    """Each student's marks."""
    grade = api.Grade
    columns = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    return _by_student(book, assignment, grade, *columns)


def read_comments(book: api.Gradebook, assignment: str) -> dict[str, ByCell]:
    """Each student's comments."""
    return _by_student(book, assignment, api.Comment, api.Comment.manual_comment)


def read_records(book: api.Gradebook, assignment: str) -> Iterator[tuple[str, Record]]:
    """Each student who has been graded, and the record of it."""
    submission = api.SubmittedAssignment
    yield from (
        book.db.query(submission.student_id, Record)
        .join(Record, Record.submission_id == submission.id)
        .join(api.Assignment, api.Assignment.id == submission.assignment_id)
        .filter(api.Assignment.name == assignment)
        .yield_per(100)
    )


def find_or_add(book: api.Gradebook, table: Any, **key: str) -> Any:
    """The row with this key. Unlike nbgrader's own methods, it does not commit."""
    row = book.db.query(table).filter_by(**key).one_or_none()
    if row is None:
        row = table(**{"id": api.new_uuid(), **key})
        book.db.add(row)
    return row


def _by_student(
    book: api.Gradebook, assignment: str, table: Any, *columns: Any
) -> dict[str, ByCell]:
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    names = submission.student_id, api.Notebook.name.label("notebook"), api.BaseCell.name
    query = (
        book.db.query(*names, *columns)
        .select_from(table)
        .join(api.BaseCell, api.BaseCell.id == table.cell_id)
        .join(api.Notebook, api.Notebook.id == api.BaseCell.notebook_id)
        .join(notebook, notebook.id == table.notebook_id)
        .join(submission, submission.id == notebook.assignment_id)
        .join(api.Assignment, api.Assignment.id == submission.assignment_id)
        .filter(api.Assignment.name == assignment)
    )
    rows: dict[str, ByCell] = defaultdict(dict)
    for row in query.yield_per(1000):
        rows[row.student_id][cell_key(row.notebook, row.name)] = row
    return rows
