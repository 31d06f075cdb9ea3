"""Reads Canvas's gradebook export and Moodle's grading worksheet: who is in it, and where."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.term.sheet import Row, Sheet, number
from rlcourse.teach.term.times import written_date

CANVAS_COLUMN = re.compile(r"(.*\S)\s*\((\d+)\)", re.DOTALL)
PARTICIPANT = re.compile(r"[^\d@]+?(\d+)")
HOMEWORK = re.compile(r"(?i)(?<![a-z])(?:hw|homework|assignment|problem set|pset|ps)[\W_]*0*(\d+)")


@dataclass
class Entry:
    """A student's row. `key` is Canvas's user id or Moodle's participant id."""

    row: Row
    key: str
    name: str
    logins: list[str]
    email: str | None = None
    clock: datetime | None = None


@dataclass
class Roster:
    layout: str
    sheet: Sheet
    header: Row
    entries: list[Entry]

    def fits(self, seen: Iterable[tuple[str, str]]) -> bool:
        """False if work came from this LMS, given as layouts and keys, and none is listed here."""
        keys = {key for layout, key in seen if layout == self.layout}
        return not keys or any(entry.key in keys for entry in self.entries)

    def grade_column(self, assignment: str, wanted: str | None) -> tuple[int, float]:
        """The column to fill, and the points that the LMS gives the assignment."""
        if self.layout == "Canvas":
            column = self._canvas_column(assignment, wanted)
            rows = [row for row in self.sheet.rows if "points possible" in _folded(row)]
            if not rows:
                raise CourseError(f'{self.sheet.path} has lost its "Points Possible" row.')
            row, source = rows[0], column
        else:
            column, source = self._moodle_columns(wanted)
            row = self.entries[0].row
        points = number(row[source])
        if not points:
            raise CourseError(
                f"Line {row.line} of {self.sheet.path} gives {row[source]!r} as the points of "
                f'"{self.header[column]}". It must be a number above 0, such as 100 or 100.00.'
            )
        return column, points

    @property
    def decimal_mark(self) -> str:
        cells = [cell for row in self.sheet.rows for cell in row.cells]
        marks = [match[1] for cell in cells if (match := re.fullmatch(r"\d+([.,])\d\d?", cell))]
        return max(".,", key=marks.count)

    def _canvas_column(self, assignment: str, wanted: str | None) -> int:
        titles = {
            column: match
            for column, cell in enumerate(self.header.cells)
            if (match := CANVAS_COLUMN.fullmatch(cell))
        }
        if wanted:
            tries = [[c for c, m in titles.items() if _key(wanted) in map(_key, m.group(0, 1, 2))]]
        else:
            ours = HOMEWORK.findall(assignment)
            tries = [
                [c for c, m in titles.items() if _key(assignment) == _key(m[1])],
                [c for c, m in titles.items() if ours and HOMEWORK.findall(m[1]) == ours],
                [c for c, m in titles.items() if len(titles) == 1 and not HOMEWORK.search(m[1])],
            ]
        found = next((columns for columns in tries if columns), [])
        if len(found) != 1:
            choices = "".join(f"\n  {match[0]}" for match in titles.values()) or " none"
            raise CourseError(
                f"Cannot tell which column of {self.sheet.path} is {wanted or assignment}. "
                f"Name it with --column, by title or number. Its assignments are:{choices}"
            )
        return found[0]

    def _moodle_columns(self, wanted: str | None) -> tuple[int, int]:
        """The grade and its maximum. In any language they are neighbours, in that order."""
        grade = _column(self.header, wanted or "Grade")
        maximum = _column(self.header, "Maximum grade")
        if wanted and grade is None:
            raise CourseError(f'{self.sheet.path} has no column "{wanted}".')
        if grade is not None:
            return grade, grade + 1 if maximum is None else maximum
        for column in reversed(range(2, len(self.header.cells))):
            maxima = {number(entry.row[column]) for entry in self.entries}
            grades = [entry.row[column - 1] for entry in self.entries]
            if (
                len(maxima) == 1
                and all(maxima)
                and all(number(g or "0") is not None for g in grades)
            ):
                return column - 1, column
        raise CourseError(
            f"{self.sheet.path} has no grade column beside a maximum grade. "
            "The Moodle assignment must be graded in points, not on a scale."
        )


def read_roster(path: Path) -> Roster:
    sheet = Sheet(path)
    for index, header in enumerate(sheet.rows[:20]):
        below = [row for row in sheet.rows[index + 1 :] if row.cells != header.cells]
        if entries := _canvas_entries(header, below):
            return Roster("Canvas", sheet, header, entries)
        if entries := _moodle_entries(header, below):
            return Roster("Moodle", sheet, header, entries)
    raise CourseError(
        f"{path} is neither a Canvas gradebook export (with Student and ID columns) nor a Moodle "
        'grading worksheet (with identifiers such as "Participant 12"), or it lists nobody.'
    )


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _folded(row: Row) -> list[str]:
    return [" ".join(cell.split()).casefold() for cell in row.cells]


def _column(header: Row, title: str) -> int | None:
    return next((c for c, cell in enumerate(header.cells) if _key(cell) == _key(title)), None)


def _columns(header: Row, *titles: str) -> list[int]:
    return [column for title in titles if (column := _column(header, title)) is not None]


def _canvas_entries(header: Row, rows: list[Row]) -> list[Entry]:
    key, names = _column(header, "ID"), _columns(header, "Student", "LastName", "FirstName")
    if key is None or not names:
        return []
    logins = _columns(header, "SIS Login ID", "SIS User ID")
    return [
        Entry(
            row,
            row[key].removesuffix(".0"),
            ", ".join(row[c] for c in names),
            [row[c] for c in logins],
        )
        for row in rows
        if row[key]
    ]


def _moodle_entries(header: Row, rows: list[Row]) -> list[Entry]:
    titled = [column for column, cell in enumerate(header.cells) if cell]
    if len(titled) < 3 or not rows:
        return []
    key = _column(header, "Identifier")
    if key is None:  # In another language, the header is the row above the first participant.
        key = titled[0]
        if not PARTICIPANT.fullmatch(rows[0][key]):
            return []
    name = (_columns(header, "Full name") or [key + 1])[0]
    logins = _columns(header, "Username", "ID number")
    times = _columns(header, "Last modified (submission)")
    entries = []
    for row in rows:
        if match := PARTICIPANT.fullmatch(row[key]):
            email = next((c for c in row.cells if re.fullmatch(r"[^@\s]+@[^@\s]+", c)), None)
            known_as = [row[column] for column in logins] + ([email] if email else [])
            clock = written_date(row[times[0]]) if times else None
            entries.append(Entry(row, match[1], row[name], known_as, email, clock))
    return entries
