"""Blackboard Learn. Its help page on working offline defines the sheet. The names in its download
are not documented.
"""

import os
import re
from contextlib import suppress
from dataclasses import replace

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.timestamps import parse_time
from rlcourse.teach.grading.reading import RECEIPT_FILE
from rlcourse.teach.lms.base import Hit, Known, Lms, LmsAttempt, Roster, RosterEntry, by_sender
from rlcourse.teach.lms.download import File
from rlcourse.teach.lms.people import Person
from rlcourse.teach.lms.sheet import CsvRow, identifier

# A calculated column has "up to" before its points, and takes no grades.
COLUMN = re.compile(
    r"(?is)(?P<title>.*?)\s*\[[^:\]]+:\s*(?P<points>\d[\d.,]*)\s*(?P<shown>[^\]]*)\]"
    r"\s*(?:\|\s*(?P<id>\d+))?"
)


class Blackboard(Lms):
    name = "Blackboard"
    pattern = re.compile(
        r"(?P<key>.+?_.+?)_(?:attempt|[^\W\d_]+)_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)"
        r"(?:_(?P<file>.+)|\.txt)"
    )
    sheet_has = "a Blackboard grade download (with Username and Last Name columns)"
    how_to_upload = "Upload it in the Grade Center, under Work Offline."
    exempt = {"exempt": "exempt"}
    placeholder = re.compile(r"(?i)(needs grading|in progress)?")

    def attempts(self, hits: list[Hit], known: Known) -> list[tuple[LmsAttempt, list[Hit]]]:
        found = []
        for own in by_sender(hits, "key", "day", "time"):
            match = own[0][2]
            attempt = LmsAttempt(Person(self.name, match["key"]))
            with suppress(ValueError):
                attempt.set_clock(parse_time(f"{match['day']} {match['time'].replace('-', ':')}"))
            for receipt in (file for file, _, m in own if not m["file"]):
                attempt.person = _from_receipt(attempt.person, receipt)
            found.append((attempt, own))
        people = [attempt.person for attempt, _ in found]
        title = _title(people, known)
        for attempt, _ in found:
            username = attempt.person.user_id or attempt.person.key.removeprefix(title)
            attempt.person = replace(attempt.person, user_id=username)
        return found

    def name_for(self, file: File) -> str:
        return RECEIPT_FILE

    def sender(self, key: str, prefix: str, user_id: str | None = None) -> Person:
        return Person(self.name, key, user_id=user_id)

    def student_id(self, person: Person, alone: bool) -> str:
        return person.user_id or person.key

    def listed(self, header: CsvRow, rows: list[CsvRow]) -> list[RosterEntry]:
        key, names = header.column("Username"), header.columns("Last Name", "First Name")
        if key is None or not (names or any(map(COLUMN.fullmatch, header.cells))):
            return []
        number = header.column("Student ID")
        found = []
        for row in rows:
            if username := identifier(row[key]):
                name = ", ".join(row[c] for c in names if row[c])
                logins = (identifier(row[number]),) if row[number] else ()
                found.append(
                    RosterEntry(row, Person(self.name, username, name, username, None, logins))
                )
        return found

    def grade_column(
        self, roster: Roster, assignment: str, wanted: str | None
    ) -> tuple[int, float]:
        columns = {c: m for c, m in enumerate(map(COLUMN.fullmatch, roster.header.cells)) if m}
        titles = {column: [match["title"], match["id"] or ""] for column, match in columns.items()}
        column = roster.choose_column(titles, assignment, wanted)
        if re.match(r"(?i)percent|letter|text|complete", shown := columns[column]["shown"]):
            raise CourseError(
                f'"{roster.header[column]}" in {roster.sheet.path} holds {shown} grades. In '
                "Blackboard, display that column as Score, and download the sheet again."
            )
        return column, roster.points(columns[column]["points"], roster.header, column)


def _from_receipt(person: Person, receipt: File) -> Person:
    """A key is `{title}_{username}`. Both may hold underscores, and the receipt settles it."""
    line = receipt.read()[:300].decode("utf-8-sig", "replace").partition("\n")[0]
    match = re.fullmatch(r"[^:]+: (.*) \((.+)\)\s*", line)
    if match and person.key.endswith(f"_{match[2]}"):
        return replace(person, name=match[1], user_id=match[2])
    return person


def _title(people: list[Person], known: Known) -> str:
    """What precedes the usernames: by a receipt, else the split that finds most known students."""
    for person in people:
        if person.user_id:
            return person.key.removesuffix(person.user_id)
    shared = os.path.commonprefix([person.key for person in people])
    titles = [shared[: end + 1] for end, letter in enumerate(shared) if letter == "_"]

    def found(title: str) -> int:
        return sum(person.key.removeprefix(title) in known.users for person in people)

    return max(titles, key=lambda title: (found(title), len(title)), default="")
