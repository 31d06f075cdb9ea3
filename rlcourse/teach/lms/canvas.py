"""Canvas. Its source defines these formats: `content_zipper.rb` the download,
`gradebook_exporter.rb` the sheet, and `abstract_assignment.rb` the upload of feedback.
"""

import io
import re
import zipfile
from collections import Counter
from pathlib import PurePath

from rlcourse.errors import CourseError
from rlcourse.teach.lms.base import Hit, Known, Lms, LmsAttempt, Roster, RosterEntry, by_sender
from rlcourse.teach.lms.page_notebook import as_notebook
from rlcourse.teach.lms.people import Person, folded, same_name, slug
from rlcourse.teach.lms.sheet import CsvRow, identifier

# Ruby's word characters include combining marks, which Python's `\w` does not.
WORD = r"[\w\x80-\U0010ffff]"
AFTER_NAME = (
    r"_?(?P<late>(?<![^_])(?:LATE|late)_)?(?<![^_])(?P<key>anon_[A-Za-z0-9]+|[1-9]\d*)_"
    r"(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
)
NUMBERED_NAME = re.compile(rf"(?P<name>{WORD}*?(?<![^_])\d{{1,3}})(?=_\d){AFTER_NAME}")
GROUP_WORD = re.compile(r"(?i)(group|team|pair|gruppe|groupe|grupo|gruppo|groep|equip[eo])_?\d+$")
COLUMN = re.compile(r"(.*\S)\s*\((\d+)\)", re.DOTALL)


class Canvas(Lms):
    name = "Canvas"
    pattern = re.compile(rf"(?P<name>{WORD}*?){AFTER_NAME}")
    sheet_has = "a Canvas gradebook export (with Student and ID columns)"
    how_to_upload = "Upload it under Grades > Import."
    if_nobody = "If the work was anonymous, download it again once the names are shown."
    flags_late = True
    exempt = {"ex": "excused", "n/a": "not assigned"}

    def claims(self, hits: list[Hit]) -> bool:
        """Its names are loose enough to occur by chance, as in `ann_2027_1_hw.ipynb`."""
        one_folder = len({file.parts[:depth] for file, depth, _ in hits}) == 1
        people = {(m["key"], m["name"]) for _, _, m in hits if not _numbered(m)}
        return one_folder and len(people) == len({key for key, _ in people})

    def attempts(self, hits: list[Hit], known: Known) -> list[tuple[LmsAttempt, list[Hit]]]:
        sure = {m["key"]: m["name"] for _, _, m in hits if not _numbered(m)}
        names = Counter(name for name, _ in {(m["name"], m["key"]) for _, _, m in hits})
        known = Known({**known.users, **sure}, known.groups)
        read = [(f, d, match) for f, d, m in hits if (match := _reading(m, known, names))]
        found = []
        for own in by_sender(read, "key"):
            match = own[0][2]
            name = "" if _is_group(match["name"], known) else match["name"]
            person = Person(self.name, match["key"], name, match["key"])
            # Attachment ids grow with time.
            order = max(int(m["attachment"] or 0) for _, _, m in own) or None
            found.append((LmsAttempt(person, order, late=bool(match["late"])), own))
        return found

    def advice(self, attempts: list[LmsAttempt], known: Known, has_roster: bool) -> str:
        """For a group, Canvas gives one member's files and id under the group's name."""
        people = [a.person for a in attempts if not a.person.key.startswith("anon")]
        strange = sum(
            not p.name or sorted(folded(p.name)) != sorted(folded(known.users.get(p.key) or p.name))
            for p in people
        )
        if known.groups or 2 * strange <= len(people):
            return ""
        return "These files seem to be named after groups. To share the marks, add --groups."

    def named_group(self, person: Person) -> str:
        return ""  # The sender is always a member.

    def student_id(self, person: Person, alone: bool) -> str:
        return f"{slug(person.name, '')}_{person.key}".lstrip("_")  # as in its own file names

    def listed(self, header: CsvRow, rows: list[CsvRow]) -> list[RosterEntry]:
        key, names = header.column("ID"), header.columns("Student", "LastName", "FirstName")
        if key is None or not names:
            return []
        logins = header.columns("SIS Login ID", "SIS User ID")
        return [
            RosterEntry(row, self.user(row[key], ", ".join(row[c] for c in names), row, logins))
            for row in rows
            if row[key]
        ]

    def user(self, key: str, name: str, row: CsvRow, logins: list[int]) -> Person:
        key, others = identifier(key), tuple(identifier(row[c]) for c in logins if row[c])
        return Person(self.name, key, name, key, logins=others)

    def group_member(self, header: CsvRow, row: CsvRow) -> Person | None:
        """The student in a row of a group set's export, if this is one."""
        key = row[header.column("canvas_user_id")]
        logins = header.columns("login_id", "user_id")
        return self.user(key, row[header.column("name")], row, logins) if key else None

    def grade_column(
        self, roster: Roster, assignment: str, wanted: str | None
    ) -> tuple[int, float]:
        matches = map(COLUMN.fullmatch, roster.header.cells)
        titles = {column: [*match.groups()] for column, match in enumerate(matches) if match}
        column = roster.choose_column(titles, assignment, wanted)
        for row in roster.sheet.rows:
            if row.column("Points Possible") is not None:
                return column, roster.points(row[column], row, column)
        raise CourseError(f'{roster.sheet.path} has lost its "Points Possible" row.')

    def feedback_file(self, prefix: str, upload: str, name: str, page: str) -> tuple[str, bytes]:
        """Canvas renames the file after the student's upload, so it must be of that type."""
        suffix, content = PurePath(upload).suffix.lower(), page.encode(errors="replace")
        if suffix == ".ipynb":
            content = as_notebook(page)
        elif suffix == ".zip":
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(name, content)
            content = packed.getvalue()
        elif suffix not in (".html", ".htm"):
            raise LookupError("Canvas would give the page a name under which it does not open.")
        return f"{prefix}{PurePath(name).stem}{suffix}", content


def _is_group(name: str, known: Known) -> bool:
    return folded(name) in known.groups or bool(GROUP_WORD.search(name))


def _numbered(match: re.Match[str]) -> re.Match[str] | None:
    """The second reading of `a_1_106_9004_x`: the name is `a_1`, and the file is not `9004_x`."""
    other = NUMBERED_NAME.fullmatch(match[0])
    return other if other and other.end("name") == match.end("key") and not match["late"] else None


def _reading(match: re.Match[str], known: Known, names: Counter[str]) -> re.Match[str] | None:
    """The reading that the evidence supports, or None if either may be right."""
    other = _numbered(match)
    if not other:
        return match
    name, key = match["name"], match["key"]
    if _is_group(other["name"], known) or not name:
        return other
    if key in known.users and same_name(known.users[key], name):
        return match
    if (key in known.users) != (other["key"] in known.users):
        return match if key in known.users else other
    counts_groups = len(key) < 3 or names[name] > 1
    ids_in_order = int(other["attachment"] or 0) > int(other["key"]) or not other["attachment"]
    return None if key in known.users or (counts_groups and ids_in_order) else match
