"""What every LMS's module provides, and the plain data that it hands over."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from rlcourse.errors import CourseError
from rlcourse.teach.lms.download import File
from rlcourse.teach.lms.people import Person, folded, slug
from rlcourse.teach.lms.sheet import CsvRow, Sheet, number

HOMEWORK = re.compile(r"(?i)(?<![a-z])(?:hw|homework|assignment|problem set|pset|ps)[\W_]*0*(\d+)")
Hit = tuple[File, int, re.Match[str]]  # a file, and the part of its path that the LMS named


@dataclass
class LmsAttempt:
    """What one person handed in at one time.

    `order` ranks a person's attempts, and `clock` is the time on the LMS's clock. `prefix` is what
    the LMS put before the name of the file `upload`.
    """

    person: Person
    order: float | None = None
    clock: datetime | None = None
    late: bool = False
    prefix: str = ""
    upload: str = ""
    files: list[File] = field(default_factory=list)

    def set_clock(self, clock: datetime) -> None:
        self.clock, self.order = clock, (clock - datetime(1970, 1, 1)).total_seconds()


@dataclass(frozen=True)
class Known:
    """The class as far as it is known, which settles a file name that can be read in two ways."""

    users: Mapping[str, str] = field(default_factory=dict)  # user id -> name
    groups: Collection[str] = ()  # folded names


@dataclass
class RosterEntry:
    """A student's row in a sheet. Its times are on the LMS's clock, unless they name a zone."""

    row: CsvRow
    person: Person
    group: str = ""
    handed_in: datetime | None = None
    due: datetime | None = None
    bad_date: str = ""  # why one of the two could not be read
    remarks: list[str] = field(default_factory=list)


@dataclass
class Pairing:
    """Which of a download's senders each row of a sheet stands for. All are given by key."""

    own: dict[str, str] = field(default_factory=dict)  # row -> the same person in the download
    team: dict[str, str] = field(default_factory=dict)  # row -> their group in the download
    groups: dict[str, str] = field(default_factory=dict)  # row -> the name of their group
    prefixes: dict[str, str] = field(default_factory=dict)  # row -> a prefix for their feedback
    unclear: set[str] = field(default_factory=set)  # rows that may be one of several senders


@dataclass
class Roster:
    """An LMS's grade sheet."""

    lms: "Lms"
    sheet: Sheet
    header: CsvRow
    listed: list[RosterEntry]

    def choose_column(
        self, titles: dict[int, list[str]], assignment: str, wanted: str | None
    ) -> int:
        """The assignment's column. `titles` has each candidate's title, then its other names."""
        if wanted:
            names = {c: map(folded, [self.header[c], *own]) for c, own in titles.items()}
            tries = [[c for c in titles if folded(wanted) in names[c]]]
        else:
            ours = HOMEWORK.findall(assignment)
            numbers = {c: HOMEWORK.findall(own[0]) for c, own in titles.items()}
            tries = [
                [c for c, own in titles.items() if folded(assignment) == folded(own[0])],
                [c for c in titles if ours and numbers[c] == ours],
                [c for c in titles if len(titles) == 1 and not numbers[c]],
            ]
        found = next((columns for columns in tries if columns), [])
        if len(found) != 1:
            choices = "".join(f"\n  {self.header[c]}" for c in titles) or " none"
            raise CourseError(
                f"Cannot tell which column of {self.sheet.path} is {wanted or assignment}. "
                f"Name it with --column, by title or number. Its assignments are:{choices}"
            )
        return found[0]

    def points(self, text: str, row: CsvRow, column: int) -> float:
        """The full marks of a column, as `text` in `row` gives them."""
        if not (points := number(text)):
            raise CourseError(
                f"Line {row.line} of {self.sheet.path} gives {text!r} as the points of "
                f'"{self.header[column]}". It must be a number above 0, such as 100 or 100.00.'
            )
        return points


class Lms:
    """One LMS's file names, grade sheet and feedback names. The defaults suit most."""

    name: str
    pattern: re.Pattern[str]  # a file or folder of its download; `file` is the student's part
    sheet_has = ""  # how its grade sheet is recognised
    how_to_upload = ""
    if_nobody = "If groups handed it in, collect it with --groups."  # if `pair` finds nobody
    if_unclear = ""  # what to do about rows that `pair` finds unclear
    clutter: tuple[str, ...] = ()  # files of its own in a download
    exempt: Mapping[str, str] = {}  # its words in place of a grade that must stay
    placeholder = re.compile("")  # what a cell without a grade holds
    links_by_name = False  # whether a name may be all that ties its download to a known student
    flags_late = False  # whether its download says which work is late, in place of a time
    keys_in_sheet = True  # whether its sheet says for certain whose a download's files are
    per_assignment = False  # whether its sheet is one assignment's, with its dates and groups

    def claims(self, hits: list[Hit]) -> bool:
        """Whether files with these names are really its download."""
        return True

    def attempts(self, hits: list[Hit], known: Known) -> list[tuple[LmsAttempt, list[Hit]]]:
        """Groups the files into attempts. A file that is left out is listed as not placed."""
        raise NotImplementedError

    def sort(self, hits: list[Hit], known: Known) -> tuple[list[LmsAttempt], list[File]]:
        """The attempts, with their files under the students' own names, and the files used."""
        found = self.attempts(hits, known)
        for attempt, own in found:
            for file, depth, match in own:
                inner = [part for part in (match["file"], *file.parts[depth + 1 :]) if part]
                attempt.files.append(file.at(*inner or [self.name_for(file)]))
            best = max(own, key=lambda h: (h[0].is_notebook, h[0].is_zip, bool(h[2]["file"])))
            file, depth, match = best
            if match["file"]:
                attempt.prefix, attempt.upload = match[0][: match.start("file")], match["file"]
            elif file.parts[depth + 1 :]:
                attempt.prefix = f"{match[0]}/"
        return [attempt for attempt, _ in found], [hit[0] for _, own in found for hit in own]

    def advice(self, attempts: list[LmsAttempt], known: Known, has_roster: bool) -> str:
        """Which sheet this download needs beside it, if any."""
        return ""

    def name_for(self, file: File) -> str:
        """The name for a file that the LMS wrote itself."""
        return file.parts[-1]

    def sender(self, key: str, prefix: str, user_id: str | None = None) -> Person:
        """Who handed in an attempt, from what its receipt and the gradebook keep."""
        return Person(self.name, key)

    def named_group(self, person: Person) -> str:
        """The name that a sender has, if it is a whole group."""
        return person.name or person.user_id or person.key

    def student_id(self, person: Person, alone: bool) -> str:
        """The id for somebody new. `alone` says that nobody else has their name."""
        return f"{slug(person.name)}_{person.key}".lstrip("_")

    def first_and_last(self, name: str) -> tuple[str, str]:
        last, comma, first = name.partition(",")
        return (first.strip(), last) if comma else name.rpartition(" ")[::2]

    def listed(self, header: CsvRow, rows: list[CsvRow]) -> list[RosterEntry]:
        """The students below this header. None, if it is not this LMS's."""
        return []

    def pair(self, roster: Roster, senders: list[Person]) -> Pairing:
        keys = {sender.user_id or sender.key: sender.key for sender in senders}
        rows = [listed.person.key for listed in roster.listed]
        return Pairing({key: keys[key] for key in rows if key in keys})

    def grade_column(
        self, roster: Roster, assignment: str, wanted: str | None
    ) -> tuple[int, float]:
        """The column to fill, and the points that the LMS gives the assignment."""
        raise NotImplementedError

    def grade_remark(self, grade: float, points: float) -> str:
        """What the LMS will do with this grade, if it will not simply take it."""
        return ""

    def feedback_file(self, prefix: str, upload: str, name: str, page: str) -> tuple[str, bytes]:
        """A page as a file of the zip to upload. Raises LookupError if the LMS cannot take it."""
        return f"{prefix}{name}", page.encode(errors="replace")


def by_sender(hits: list[Hit], *fields: str) -> list[list[Hit]]:
    """The files whose names agree in these fields."""
    together: dict[tuple[str, ...], list[Hit]] = {}
    for hit in hits:
        together.setdefault(tuple(hit[2][name] for name in fields), []).append(hit)
    return list(together.values())
