"""A CSV file whose cells can be changed while every other byte stays as it was."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from rlcourse.errors import CourseError

MAX_BYTES = 50 << 20
BOM = "\ufeff"


@dataclass
class Row:
    line: int
    cells: list[str]
    text: str

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Sheet:
    """`rows` holds the rows that are not blank, with their cells stripped and normalised."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise CourseError(f"There is no file {path}.")
        if path.stat().st_size > MAX_BYTES:
            raise CourseError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a sheet.")
        text = path.read_bytes().decode("utf-8", "surrogateescape")
        if "\0" in text:
            raise CourseError(f"{path} is a workbook or UTF-16 text. Save it as CSV UTF-8.")
        self._bom = BOM if text.startswith(BOM) else ""
        text = text.removeprefix(BOM)
        csv.field_size_limit(MAX_BYTES)
        self.delimiter = max(",;\t|", key=lambda mark: _width(text, mark))
        self._all = _split(text, self.delimiter)
        self.rows = [row for row in self._all if any(row.cells)]

    def set(self, row: Row, column: int, value: str) -> None:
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
        text = self._bom + "".join(row.text for row in self._all)
        return text.encode("utf-8", "surrogateescape")


def _split(text: str, delimiter: str) -> list[Row]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, start = [], 0
    for cells in reader:
        stripped = [unicodedata.normalize("NFKC", cell).strip() for cell in cells]
        rows.append(Row(start + 1, stripped, "".join(lines[start : reader.line_num])))
        start = reader.line_num
    return rows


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
