"""Moodle. Its source, under `mod/assign/`, defines these formats: `classes/downloader.php` the
download, `gradingtable.php` the worksheet, and `feedback/` the uploads.

A folder is named `{name}_{number}`. The number is a participant's, new for each assignment, or a
group's. The two kinds overlap, and only the worksheet tells which it is.
"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.timestamps import parse_time
from rlcourse.teach.lms.base import (
    Hit,
    Known,
    Lms,
    LmsAttempt,
    Pairing,
    Roster,
    RosterEntry,
    by_sender,
)
from rlcourse.teach.lms.people import EMAIL, UNKNOWN_LETTER, Person, folded, same_name, slug
from rlcourse.teach.lms.sheet import CsvRow, identifier, number

PARTICIPANT = re.compile(r"([^\d@]+?)(\d+)")
HIDDEN_NAME = "participant"  # what everyone is called under blind marking
EXTENSION = re.compile(r"(?i)extension granted until:? *(.+?) *(?: -|$)")
REMARKS = {
    "draft (not submitted)": "On Moodle this work is still a draft.",
    "submission changes not allowed": "On Moodle this work is locked against changes.",
}


class Moodle(Lms):
    name = "Moodle"
    pattern = re.compile(r"(?P<name>.+?)(?:_(?P<key>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")
    sheet_has = 'a Moodle grading worksheet (with identifiers such as "Participant 12")'
    how_to_upload = (
        "Upload it before the feedback zip: after that, Moodle skips these rows as out of date. "
        "For a regrade, download the worksheet again."
    )
    if_nobody = "A worksheet fits one assignment only, and for groups it needs its Group column."
    links_by_name = True
    per_assignment = True

    def attempts(self, hits: list[Hit], known: Known) -> list[tuple[LmsAttempt, list[Hit]]]:
        # A folder without a number is shared by everyone who has no group, so it is nobody's.
        senders = by_sender([hit for hit in hits if hit[2]["key"]], "key")
        people = [self.sender(own[0][2]["key"], own[0][2][0]) for own in senders]
        if len(people) > 1 and len({p.name for p in people}) == len(people[0].name.split()) == 1:
            people = [replace(person, name="") for person in people]  # It is blind, not in English.
        return [(LmsAttempt(person), own) for person, own in zip(people, senders, strict=True)]

    def advice(self, attempts: list[LmsAttempt], known: Known, has_roster: bool) -> str:
        lacks = "A Moodle download has no times, groups or email addresses."
        return "" if has_roster else f"{lacks} Add --roster with its grading worksheet."

    def sender(self, key: str, prefix: str, user_id: str | None = None) -> Person:
        name = prefix.partition(f"_{key}_assignsubmission")[0]
        return Person(self.name, key, "" if folded(name) == HIDDEN_NAME else name)

    def student_id(self, person: Person, alone: bool) -> str:
        name = slug(person.name)
        return name if name and alone else f"{name or HIDDEN_NAME}_{person.key}"

    def first_and_last(self, name: str) -> tuple[str, str]:
        return name.rpartition(" ")[::2]

    def listed(self, header: CsvRow, rows: list[CsvRow]) -> list[RosterEntry]:
        titled = [column for column, cell in enumerate(header.cells) if cell]
        if len(titled) < 3 or not rows:
            return []
        key, name = header.column("Identifier"), header.column("Full name")
        if key is None:  # In another language, the header is the row above the first participant.
            key = titled[0]
            if not PARTICIPANT.fullmatch(rows[0][key]):
                return []
        if name is None and not _holds_statuses(key + 1, header, rows):
            name = key + 1
        logins = header.columns("Username", "ID number")
        found = []
        for row in rows:
            if match := PARTICIPANT.fullmatch(row[key]):
                email = next((cell for cell in row.cells if EMAIL.fullmatch(cell)), None)
                others = filter(None, [*(identifier(row[c]) for c in logins), email])
                # Who may see through blind marking gets "Participant 7 (the name)".
                shown = re.sub(rf"^{re.escape(row[key])} ?\(?(.*?)\)?$", r"\1", row[name])
                found.append(
                    RosterEntry(row, Person(self.name, match[2], shown, None, email, (*others,)))
                )
        _read_dates_and_states(header, found)
        return found

    def pair(self, roster: Roster, senders: list[Person]) -> Pairing:
        """A number counts only if the name beside it is the row's too."""
        column = _group_column(roster, senders)
        by_key = {sender.key: sender for sender in senders}
        names = {sender.name for sender in senders}
        groups = {listed.row[column] for listed in roster.listed} - {""}
        teams = _teams(groups, senders)
        shared = set(teams.values())
        pairing = Pairing()
        for listed in roster.listed:
            key, group, sender = (
                listed.person.key,
                listed.row[column],
                by_key.get(listed.person.key),
            )
            if column is None:  # With groups, Moodle would take the number for a group's.
                name = slug(listed.person.name, " ") or HIDDEN_NAME
                pairing.prefixes[key] = f"{name}_{key}_assignsubmission_file_"
            if group in teams:
                pairing.team[key], pairing.groups[key] = teams[group], group
            if sender is None or sender.key in shared:
                continue
            # An older Moodle gives each member a copy of the work under "{group}-{name}".
            copy = group and any(
                same_name(sender.name, group + name) for name in (listed.person.name, HIDDEN_NAME)
            )
            if copy:
                pairing.groups[key] = group
            blind = column is None and len(names) == 1 < len(senders) and " " not in sender.name
            if copy or blind or _fits(sender, listed):
                pairing.own[key] = key
        return pairing

    def grade_column(
        self, roster: Roster, assignment: str, wanted: str | None
    ) -> tuple[int, float]:
        column, maximum = _grade_and_maximum(roster, wanted)
        row = roster.listed[0].row
        return column, roster.points(row[maximum], row, column)

    def grade_remark(self, grade: float, points: float) -> str:
        return "Moodle skips a grade above the maximum." if grade > points else ""


def _holds_statuses(column: int, header: CsvRow, rows: list[CsvRow]) -> bool:
    """Under blind marking there are no names, and the statuses take their place."""
    if header.column("Status") is not None:
        return header.column("Status") == column
    cells = [row[column] for row in rows]
    repeated = 2 * len(set(cells)) <= len(cells) or any(" - " in cell for cell in cells)
    return repeated and not any(EMAIL.fullmatch(cell) for row in rows for cell in row.cells)


def _read_dates_and_states(header: CsvRow, students: list[RosterEntry]) -> None:
    """These are read only in English."""
    status, changeable = header.column("Status"), header.column("Grade can be changed")
    handed_in, due = header.column("Last modified (submission)"), header.column("Due date")
    for listed in students:
        row = listed.row
        listed.remarks = [say for text, say in REMARKS.items() if text in row[status].casefold()]
        if folded(row[changeable]) in ("no", "n", "false"):
            listed.remarks.append("The grade is locked on Moodle, which will skip this row.")
        try:
            dues = map(_date, [row[due], *EXTENSION.findall(row[status])])
            listed.due = max(filter(None, dues), default=None)
            listed.handed_in = _date(row[handed_in])
        except ValueError as error:
            listed.bad_date = str(error)


def _date(text: str) -> datetime | None:
    return parse_time(text) if any(map(str.isdigit, text)) else None


def _group_column(roster: Roster, senders: list[Person]) -> int | None:
    """In another language, it is the column that holds the folders' names and is not the names'."""
    if roster.header.column("Identifier") is not None:
        return roster.header.column("Group")
    folders = {folded(sender.name) for sender in senders} - {""}
    folders -= {folded(listed.person.name) for listed in roster.listed}
    cells = (enumerate(listed.row.cells) for listed in roster.listed)
    votes = Counter(column for row in cells for column, cell in row if folded(cell) in folders)
    return max(votes, key=votes.__getitem__, default=None)


def _teams(groups: set[str], senders: list[Person]) -> dict[str, str]:
    """The key of each group's folder, if just one is named after it and after no other group."""

    def as_folder(name: str) -> str:
        return " ".join(re.sub(r"""[&<>"`|':\\/]""", "", name).replace("_", " ").split())

    def without_accents(name: str) -> str:  # as in a sheet that has lost them
        return folded(name.encode("ascii", "ignore").decode())

    teams: dict[str, str] = {}
    for form in as_folder, folded, without_accents:
        folders, names = defaultdict(list), Counter(map(form, groups))
        for sender in senders:
            folders[form(sender.name)].append(sender.key)
        for group in groups - teams.keys():
            fits = form is not without_accents or UNKNOWN_LETTER in group
            if fits and form(group) and len(folders[form(group)]) == names[form(group)] == 1:
                teams[group] = folders[form(group)][0]
    return teams


def _fits(sender: Person, listed: RosterEntry) -> bool:
    """Whether a folder's name can be this row's. A site may add to it, such as a username."""
    folder, name = sender.name, listed.person.name
    hidden = any(same_name(f"{folder}{sender.key}", cell) for cell in listed.row.cells)
    if not folder or hidden or same_name(folder, name):
        return True
    shorter, longer = sorted((set(slug(text).split("_")) for text in (folder, name)), key=len)
    return len(shorter) > 1 and shorter <= longer


def _grade_and_maximum(roster: Roster, wanted: str | None) -> tuple[int, int]:
    """In any language the two columns are neighbours, in that order."""
    header = roster.header
    grade, maximum = header.column(wanted or "Grade"), header.column("Maximum grade")
    if wanted and grade is None:
        raise CourseError(f'{roster.sheet.path} has no column "{wanted}".')
    if grade is not None:
        return grade, grade + 1 if maximum is None else maximum
    for column in reversed(range(2, len(header.cells))):
        maxima = {number(listed.row[column]) for listed in roster.listed}
        grades = [number(listed.row[column - 1] or "0") for listed in roster.listed]
        if len(maxima) == 1 and all(maxima) and None not in grades:
            return column - 1, column
    raise CourseError(
        f"{roster.sheet.path} has no grade column beside a maximum grade. "
        "The Moodle assignment must be graded in points, not on a scale."
    )
