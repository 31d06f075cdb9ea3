"""D2L Brightspace. Its help page on importing grades defines the sheet. The names in its download
are not documented, and vary by site.

The download has an internal user number, which the sheet lacks. So the two are tied by an id in
the file's name, or else by a name that only one student has.
"""

import re
from collections import Counter, defaultdict
from contextlib import suppress

from rlcourse.teach.gradebook.timestamps import parse_time
from rlcourse.teach.lms.base import Hit, Known, Lms, LmsAttempt, Pairing, Roster, RosterEntry
from rlcourse.teach.lms.people import Person, folded
from rlcourse.teach.lms.sheet import CsvRow, identifier

COLUMN = re.compile(r"(?is)(.*?)\s*Points Grade\s*(?:<(?:.*?Max ?Points:\s*([\d.,]+))?.*>)?")


class Brightspace(Lms):
    name = "Brightspace"
    pattern = re.compile(
        r"(?P<user>\d+)-\d+ - (?:(?P<login>[^\s_]*\d[^\s_]*)(?: - |(?P<joined>_)))?"
        r"(?P<name>.+?)(?(joined)_| ?- )"
        r"(?P<day>(?:(?! - )[^_])*?\d{4}(?:-\d\d-\d\d)?),? "
        r"(?P<hour>\d\d?)[:_h]?(?P<minute>\d\d)(?:\s?(?P<half>[APap])\.?[Mm]\.?)?"
        r"(?:(?: - |_)(?P<file>.+))?"
    )
    sheet_has = "a Brightspace grade export (with OrgDefinedId or End-of-Line Indicator columns)"
    how_to_upload = "Upload it under Grades > Import."
    if_nobody = if_unclear = (
        "Brightspace's download has only names. Export the sheet with Last Name, First Name and "
        "Email. For namesakes, also run `nbgrader db student add ID --email ADDRESS`."
    )
    clutter = ("index.html",)
    links_by_name = True
    keys_in_sheet = False

    def attempts(self, hits: list[Hit], known: Known) -> list[tuple[LmsAttempt, list[Hit]]]:
        together = defaultdict(list)
        for hit in hits:
            half = f"{hit[2]['half']}M" if hit[2]["half"] else ""
            when = f"{hit[2]['day']} {hit[2]['hour']}:{hit[2]['minute']} {half}"
            together[self._person(hit[2]).key, when].append(hit)
        found = []
        for (_, when), own in together.items():
            attempt = LmsAttempt(self._person(own[0][2]))
            with suppress(ValueError):
                attempt.set_clock(parse_time(when))
            found.append((attempt, own))
        return found

    def sender(self, key: str, prefix: str, user_id: str | None = None) -> Person:
        match = self.pattern.fullmatch(re.sub(r"( - |[_/])$", "", prefix))
        return self._person(match) if match else Person(self.name, key)

    def _person(self, match: re.Match[str]) -> Person:
        # Where underscores join the parts, it is not known that the first number is the user's.
        key = match["login"] if match["joined"] else match["user"]
        logins = (match["login"],) if match["login"] else ()
        return Person(self.name, key, match["name"].replace("_", " "), key, logins=logins)

    def student_id(self, person: Person, alone: bool) -> str:
        """A row's own login, so that later sheets find the student without a name."""
        in_sheet = person.key.startswith("#")
        return person.logins[0] if in_sheet else super().student_id(person, alone)

    def named_group(self, person: Person) -> str:
        return person.name.partition(" - ")[0]  # The member who handed it in may follow.

    def listed(self, header: CsvRow, rows: list[CsvRow]) -> list[RosterEntry]:
        keys = header.columns("Username", "OrgDefinedId")
        ours = header.columns("OrgDefinedId", "End-of-Line Indicator")
        if not (keys and (ours or any(map(COLUMN.fullmatch, header.cells)))):
            return []
        names, email = header.columns("First Name", "Last Name"), header.column("Email")
        marked = [row for row in rows if any(cell.startswith("#") for cell in row.cells)]
        found = []
        for row in marked or rows:  # Its own rows have a `#`, which a row of totals lacks.
            if logins := tuple(filter(None, (identifier(row[c].lstrip("#")) for c in keys))):
                name = " ".join(row[c] for c in names).strip()
                person = Person(self.name, f"#{logins[0]}", name, None, row[email] or None, logins)
                found.append(RosterEntry(row, person))
        return found

    def pair(self, roster: Roster, senders: list[Person]) -> Pairing:
        by_login = {login.casefold(): s.key for s in senders for login in s.logins}
        by_name = defaultdict(list)
        for sender in senders:
            if not sender.logins and folded(sender.name):
                by_name[folded(sender.name)].append(sender.key)
        people = [listed.person for listed in roster.listed]
        names = Counter(folded(person.name) for person in people)
        pairing = Pairing()
        for person in people:
            found = [by_login[x] for x in map(str.casefold, person.logins) if x in by_login]
            namesakes = by_name[folded(person.name)]
            if found or len(namesakes) == names[folded(person.name)] == 1:
                pairing.own[person.key] = (found or namesakes)[0]
            elif namesakes or (not person.name and any(by_name.values())):
                pairing.unclear.add(person.key)
        return pairing

    def grade_column(
        self, roster: Roster, assignment: str, wanted: str | None
    ) -> tuple[int, float]:
        columns = {c: m for c, m in enumerate(map(COLUMN.fullmatch, roster.header.cells)) if m}
        column = roster.choose_column({c: [m[1]] for c, m in columns.items()}, assignment, wanted)
        return column, roster.points(columns[column][2] or "", roster.header, column)

    def grade_remark(self, grade: float, points: float) -> str:
        capped = 'Brightspace caps a grade above the maximum, unless the item has "Can Exceed".'
        return capped if grade > points else ""
