"""The two sheets that an instructor may write: who is in which group, and when work came in."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.timestamps import parse_time
from rlcourse.teach.lms import CANVAS
from rlcourse.teach.lms.people import Person
from rlcourse.teach.lms.sheet import CsvRow, Sheet, identifier
from rlcourse.teach.term.students import Directory

# In the order in which they are trusted.
IDS = (
    *("student_id", "ID", "canvas_user_id", "Username", "Login", "login_id", "SIS Login ID"),
    *("OrgDefinedId", "ID number", "user_id", "Email", "Email address", "Student", "Member"),
)
NAMES = "Name", "Full name"
GROUP = "Group", "group_name", "Team", "Team name"
HANDED_IN = "submitted_at", "Submitted", "Handed in", "Timestamp", "Time", "Date"
DUE = "Due", "Due date", "Extension"


@dataclass
class Line:
    """One student's row. `aliases` are all that it calls them, the surest first."""

    place: str
    aliases: list[str]
    person: Person | None  # if the LMS wrote the sheet
    group: str
    handed_in: datetime | None = None
    due: datetime | None = None

    def student(self, directory: Directory) -> str | None:
        """Whom the row means, if they are in the gradebook."""
        found = [ids for ids in map(directory.matches, self.aliases) if ids]
        if found and not (sure := [ids for ids in found if len(ids) == 1]):
            either = " or ".join(sorted(found[0]))
            raise CourseError(f"{self.place} may mean {either}. Write one of these ids.")
        return min(sure[0]) if found else None


def read_groups(path: Path) -> list[Line]:
    return [line for line, _ in _lines(path, GROUP)[1] if line.group or line.person]


def read_times(path: Path) -> list[Line]:
    header, lines = _lines(path, (*HANDED_IN, *DUE))
    if header.column("Date") is not None and header.column("Time") is not None:
        handed_in = header.columns("Date", "Time")
    else:
        handed_in = header.columns(*HANDED_IN)[:1]
    due = header.column(*DUE)
    for line, row in lines:
        when = " ".join(row[column] for column in handed_in).strip(" -")
        try:
            line.handed_in = parse_time(when) if when else None
            line.due = parse_due(row[due]) if row[due].strip("-") else None
        except ValueError as error:
            raise CourseError(f"{line.place}: {error}.") from None
    return [line for line, _ in lines if line.handed_in or line.due]


def parse_due(text: str) -> datetime:
    """A date alone means the end of that day."""
    return parse_time(
        text if ":" in text or text.lower().endswith(("am", "pm")) else f"{text} 23:59"
    )


def _lines(path: Path, needed: tuple[str, ...]) -> tuple[CsvRow, list[tuple[Line, CsvRow]]]:
    for header, rows in Sheet(path).tables():
        who, name = header.columns(*IDS, *NAMES), header.columns("First name", "Last name")
        if not (header.columns(*needed) and (who or name)):
            continue
        lines, group = [], header.column(*GROUP)
        for row in rows:
            cells = [*(row[column] for column in who), " ".join(row[column] for column in name)]
            if aliases := [alias for cell in cells if (alias := identifier(cell.strip("#' ")))]:
                place, person = f"Line {row.line} of {path}", CANVAS.group_member(header, row)
                if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", aliases[0]):
                    raise CourseError(f"{place}: a spreadsheet has rounded the id {aliases[0]}.")
                lines.append((Line(place, aliases, person, identifier(row[group])), row))
        return header, lines
    raise CourseError(
        f"{path} needs a header with a column for the student (such as Student, Username or "
        f"Email), and one of these: {', '.join(needed)}."
    )
