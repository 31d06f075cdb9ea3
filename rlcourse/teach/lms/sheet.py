"""A CSV or tab-separated file whose cells can be changed while every other byte stays as it was."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.lms.people import UNKNOWN_LETTER, folded

MAX_BYTES = 50 << 20
HEADER_WITHIN = 20  # rows from the top


@dataclass
class CsvRow:
    line: int
    cells: list[str]
    text: str

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def column(self, *titles: str) -> int | None:
        """In a header, the column of the first of these titles that it has."""
        return next(iter(self.columns(*titles)), None)

    def columns(self, *titles: str) -> list[int]:
        own = [folded(cell) for cell in self.cells]
        return [own.index(title) for title in map(folded, titles) if title in own]


class Sheet:
    """`rows` holds the rows that are not blank, with their cells stripped and normalised."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise CourseError(f"There is no file {path}.")
        if path.stat().st_size > MAX_BYTES:
            raise CourseError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a sheet.")
        content = path.read_bytes()
        self._encoding = json.detect_encoding(content)  # Blackboard's `.xls` is UTF-16 text.
        try:
            text = content.decode(self._encoding, "surrogateescape")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise CourseError(f"{path} is a workbook, or is damaged. Save it as CSV UTF-8.")
        csv.field_size_limit(MAX_BYTES)
        self.delimiter = max(",;\t|", key=lambda mark: _width(text, mark))
        self._all = _split(text, self.delimiter)
        self.rows = [row for row in self._all if any(row.cells)]

    def tables(self) -> Iterator[tuple[CsvRow, list[CsvRow]]]:
        """Each row that may be the header, with the rows below it. A title may come first."""
        for index, header in enumerate(self.rows[:HEADER_WITHIN]):
            yield header, [row for row in self.rows[index + 1 :] if row.cells != header.cells]

    @property
    def decimal_mark(self) -> str:
        cells = [cell for row in self.rows for cell in row.cells]
        marks = [match[1] for cell in cells if (match := re.fullmatch(r"\d+([.,])\d\d?", cell))]
        return max(".,", key=marks.count)

    def set(self, row: CsvRow, column: int, value: str) -> None:
        mark = re.escape(self.delimiter)
        cell = rf'(?: *"(?:[^"]|"")*+")?+[^{mark}\r\n]*+'
        body = row.text.rstrip("\r\n")
        padded = body + self.delimiter * (column + 1 - len(row.cells)) + row.text[len(body) :]
        match = re.match(rf"(?:{cell}{mark}){{{column}}}({cell})", padded)
        if match is None:
            raise CourseError(f"Line {row.line} of {self.path} has a quote that is never closed.")
        if self.delimiter in value or match[1].startswith('"'):
            value = f'"{value}"'
        row.text = padded[: match.start(1)] + value + padded[match.end(1) :]

    def to_bytes(self) -> bytes:
        return "".join(row.text for row in self._all).encode(self._encoding, "surrogateescape")


def _split(text: str, delimiter: str) -> list[CsvRow]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, start = [], 0
    for cells in reader:
        stripped = [_clean(cell) for cell in cells]
        rows.append(CsvRow(start + 1, stripped, "".join(lines[start : reader.line_num])))
        start = reader.line_num
    return rows


def _clean(cell: str) -> str:
    text = re.sub("[\ud800-\udfff]", UNKNOWN_LETTER, unicodedata.normalize("NFKC", cell))
    return re.sub("[\u200b\ufeff]", "", text).strip()


def _width(text: str, delimiter: str) -> int:
    """The most columns that two rows reach. One alone may be a title or a comment."""
    widths = sorted(len(row.cells) for row in _split(text[:200_000], delimiter))
    return min(widths[-2:], default=0)


def number(text: str) -> float | None:
    """A number with a decimal point or comma. `1,000` could be either, and is not one."""
    text = re.sub(r"[\s']", "", text)
    if re.fullmatch(r"\d+([.,](\d\d?|\d{4,}))?|\d([.,]\d+)?[Ee]\+?\d\d?", text):
        return float(text.replace(",", "."))
    if re.fullmatch(r"\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d+", text):
        whole, fraction = re.split(r"[.,](?=\d+$)", text)
        return float(f"{re.sub('[.,]', '', whole)}.{fraction}")
    return None


def identifier(text: str) -> str:
    """An id without the separators or the `.0` that a spreadsheet adds to a number."""
    if re.fullmatch(r"[1-9]\d{0,2}([ ,.']\d{3})+", text):
        return re.sub(r"\D", "", text)
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)
