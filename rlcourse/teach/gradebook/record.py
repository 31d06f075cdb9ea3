"""What grading found out that nbgrader's tables have no column for.

It is kept in tables of our own in the gradebook's database, and is written in one transaction
with the marks that it describes.
"""

from typing import Any, TypedDict

from sqlalchemy import JSON, String, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column

UNREADABLE = "unreadable"
GRADER_ERROR = "grader error"


class Mark(TypedDict):
    """The outcome of one cell that carries points. Cells are named by `cell_key`."""

    cell: str
    max_score: float
    manual: bool
    score: float | None  # None: it waits for a person
    answers: list[str]  # the answer cells that it is about
    parts: list[dict[str, Any]]  # the fields of each Part


def cell_key(notebook: str, grade_id: str) -> str:
    """A name for a cell that is unique within its assignment."""
    return f"{notebook}/{grade_id}"


def split_key(key: str) -> tuple[str, str]:
    """The notebook and the grade id that `cell_key` joined."""
    notebook, _, grade_id = key.partition("/")
    return notebook, grade_id


class Table(MappedAsDataclass, DeclarativeBase):
    """The base of our tables. Their names start with `rlcourse_`."""


class Format(Table):
    """One row, which says how this database is laid out."""

    __tablename__ = "rlcourse_format"
    version: Mapped[int] = mapped_column(primary_key=True)


class Record(Table):
    """One submission's grading. After a failure, `marks` and `answers` are the last good ones."""

    __tablename__ = "rlcourse_record"
    files: Mapped[str] = mapped_column(String(64))  # these three are from `digests.py`
    tests: Mapped[str] = mapped_column(String(64))
    grader: Mapped[str] = mapped_column(String(64))
    # The id of nbgrader's SubmittedAssignment. There is no foreign key, so that nbgrader can
    # still remove a submission.
    submission_id: Mapped[str] = mapped_column(String(32), primary_key=True, default="")
    failure: Mapped[str] = mapped_column(String(32), default="")  # UNREADABLE or GRADER_ERROR
    reason: Mapped[str] = mapped_column(Text, default="")
    repairs: Mapped[list[str]] = mapped_column(JSON, default_factory=list)
    flags: Mapped[list[str]] = mapped_column(JSON, default_factory=list)
    marks: Mapped[list[Mark]] = mapped_column(JSON, default_factory=list)
    # For each answer cell: a digest of its text, and any comment made on an earlier text.
    answers: Mapped[dict[str, str]] = mapped_column(JSON, default_factory=dict)
    stale_comments: Mapped[dict[str, str]] = mapped_column(JSON, default_factory=dict)

    def agrees_with(self, auto_scores: dict[str, float | None]) -> bool:
        """Whether the gradebook, given as cell -> automatic score, still holds these marks."""
        return auto_scores == {mark["cell"]: mark["score"] for mark in self.marks}
