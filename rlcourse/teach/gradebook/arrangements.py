"""What an LMS says about a student, beyond nbgrader's columns. None of it makes a mark stale."""

from collections import defaultdict
from datetime import datetime

from nbgrader import api
from sqlalchemy import String, Text
from sqlalchemy.orm import Mapped, mapped_column

from rlcourse.teach.gradebook.record import Table


class Login(Table):
    """Another id that a student goes by, such as a username or a student number."""

    __tablename__ = "rlcourse_login"
    student: Mapped[str] = mapped_column(String(128), primary_key=True)
    login: Mapped[str] = mapped_column(String(256), primary_key=True)


class Arrangement(Table):
    """A student's dates and group on one assignment."""

    __tablename__ = "rlcourse_arrangement"
    assignment: Mapped[str] = mapped_column(String(128), primary_key=True)
    student: Mapped[str] = mapped_column(String(128), primary_key=True)
    due: Mapped[datetime | None] = mapped_column(default=None)  # naive UTC; it can only extend
    late: Mapped[bool | None] = mapped_column(default=None)  # the LMS's flag, if it gives one
    group: Mapped[str] = mapped_column(Text, default="")
    is_group: Mapped[bool] = mapped_column(default=False)  # the id is the group's own, no student's
    # The id under which the group's work is graded and marked. Empty while that is not known.
    work_of: Mapped[str] = mapped_column(String(128), default="")
    prefix: Mapped[str] = mapped_column(Text, default="")  # for feedback, if they handed in nothing


def read_logins(book: api.Gradebook) -> dict[str, set[str]]:
    logins = defaultdict(set)
    for student, login in book.db.query(Login.student, Login.login):
        logins[student].add(login)
    return logins


def read_arrangements(book: api.Gradebook, assignment: str) -> dict[str, Arrangement]:
    return {a.student: a for a in book.db.query(Arrangement).filter_by(assignment=assignment)}


def arrangement(book: api.Gradebook, assignment: str, student: str) -> Arrangement:
    """A student's row, which is added if need be."""
    row: Arrangement | None = book.db.get(Arrangement, (assignment, student))
    if row is None:
        row = Arrangement(assignment, student)
        book.db.add(row)
    return row


def shared_work(book: api.Gradebook, assignment: str) -> dict[str, str]:
    """Each student whose marks are those of work filed under another id, and that id."""
    rows = read_arrangements(book, assignment).values()
    return {a.student: a.work_of for a in rows if a.work_of not in ("", a.student)}


def group_names(book: api.Gradebook, assignment: str) -> set[str]:
    return {row.group for row in read_arrangements(book, assignment).values() if row.group}


def group_ids(book: api.Gradebook) -> set[str]:
    """The ids that stand for a group in any assignment."""
    return {student for (student,) in book.db.query(Arrangement.student).filter_by(is_group=True)}
