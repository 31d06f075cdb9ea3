"""Who is marking which answer, so that nobody else is given it."""

from sqlalchemy import JSON, Double, String, Text
from sqlalchemy.orm import Mapped, mapped_column

from rlcourse.teach.gradebook.record import Table


class Claim(Table):
    __tablename__ = "rlcourse_claim"
    grade_id: Mapped[str] = mapped_column(String(32), primary_key=True)  # of nbgrader's Grade
    holder: Mapped[str] = mapped_column(String(64))  # a browser tab, or the code of a SheetRow
    marker: Mapped[str] = mapped_column(Text)
    until: Mapped[float | None] = mapped_column(Double)  # Unix time; a sheet's does not run out


class SheetRow(Table):
    """An answer as it was when it went out on a marker's sheet."""

    __tablename__ = "rlcourse_sheet_row"
    code: Mapped[str] = mapped_column(String(32), primary_key=True)
    grade_id: Mapped[str] = mapped_column(String(32))
    marker: Mapped[str] = mapped_column(Text)
    text: Mapped[str] = mapped_column(String(64))  # the digest of the answer
    items: Mapped[list[str]] = mapped_column(JSON)  # the ids that the letters stand for
    comment: Mapped[str] = mapped_column(Text)
