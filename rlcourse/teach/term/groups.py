"""Who is in which group, and which one piece of work is graded for each.

Work stays with whoever handed it in, so a change of groups moves nothing.
"""

import hashlib
from collections import defaultdict
from dataclasses import replace

from nbgrader.api import Gradebook

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.arrangements import arrangement, group_names, read_arrangements
from rlcourse.teach.lms import LAYOUTS, PLAIN
from rlcourse.teach.lms.people import EMAIL, Person, folded
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.class_sheets import Line
from rlcourse.teach.term.enrolment import Enrolment, RosterMatch
from rlcourse.teach.term.receipts import Kept
from rlcourse.teach.term.students import ADDED, Directory


def groups_from_roster(book: Gradebook, assignment: str, rows: RosterMatch) -> None:
    """A worksheet may list only part of the class, so the other groups stay as they are."""
    if named := rows.pairing.groups:
        groups = {student: named.get(row, "") for row, student in rows.students.items()}
        _set_groups(book, assignment, groups, disband=set(named.values()))
    for row, team in rows.team_work.items():
        own = arrangement(book, assignment, team)
        own.group, own.is_group = named[row], True


def groups_from_sheet(enrolment: Enrolment, lines: list[Line]) -> None:
    """Replaces all the groups. Members who are not in the gradebook are added to it."""
    book, assignment, directory = enrolment.book, enrolment.assignment, Directory(enrolment.book)
    lines = [line for line in lines if line.group]
    new = sorted({line.aliases[0] for line in lines if line.student(directory) is None})
    people = [Person(PLAIN.name, key, email=key if EMAIL.fullmatch(key) else None) for key in new]
    added = enrolment.register.enrol(people, {})
    enrolment.notes += [(student, ADDED) for student in added.values()]
    groups: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for line in lines:
        student = line.student(directory) or added[line.aliases[0]]
        group = spelling.setdefault(" ".join(line.group.casefold().split()), line.group)
        if groups.setdefault(student, group) != group:
            raise CourseError(
                f"{line.place} puts {student} in {group}, but they are in {groups[student]}."
            )
    _set_groups(book, assignment, groups, disband=group_names(book, assignment))


def _set_groups(
    book: Gradebook, assignment: str, groups: dict[str, str], disband: set[str]
) -> None:
    for row in read_arrangements(book, assignment).values():
        if row.group in disband and not groups.get(row.student):
            row.group = row.work_of = ""
    for student, group in groups.items():
        row = arrangement(book, assignment, student)
        row.group, row.is_group, row.work_of = group, False, row.work_of if group else ""


def add_group_folders(enrolment: Enrolment) -> None:
    """A sender who is named after a group, and is in none, is that group."""
    book, assignment = enrolment.book, enrolment.assignment
    rows = read_arrangements(book, assignment)
    members = {
        student: row.group for student, row in rows.items() if row.group and not row.is_group
    }
    groups = defaultdict(set)
    for group in members.values():
        groups[folded(group)].add(group)
    for layout, senders in enrolment.senders.items():
        for key, sender in senders.items():
            name, student = LAYOUTS[layout].named_group(sender), enrolment.filed[layout][key]
            alike = groups[folded(name)] if name else set()
            if len(same := alike & {name} or alike) == 1 and student not in members:
                row = arrangement(book, assignment, student)
                row.group, row.is_group = min(same), True


def share_work(course: Course, book: Gradebook, assignment: str, chosen: str = "") -> list[str]:
    """Picks each group's latest work, or that of the member `chosen`. Returns what is in doubt."""
    groups = defaultdict(list)
    for row in read_arrangements(book, assignment).values():
        if row.group:
            groups[row.group].append(row)
    doubts = []
    for group, rows in sorted(groups.items()):
        work = {
            # The date of a zip says when it was downloaded, which does not rank two people.
            row.student: Kept(kept.folder, replace(kept.receipt, zipped=False, source=""))
            for row in rows
            if (kept := History(course, row.student, assignment).in_place)
        }
        before = next((row.student for row in rows if row.work_of == row.student), "")
        holder, rivals = _latest(work, chosen if chosen in work else before)
        for row in rows:
            row.work_of = holder
        if rivals:
            outcome = f"{holder}'s counts" if holder else "No mark is shared"
            doubts.append(
                f"{group}: {' and '.join(rivals)} handed in different work, and nothing shows "
                f"which is later. {outcome}. Give --times, or collect one of them with --student."
            )
    return doubts


def _latest(work: dict[str, Kept], preferred: str) -> tuple[str, list[str]]:
    """Whose work counts, if that can be told, and all who may be the latest if it cannot."""
    latest = [s for s in sorted(work) if not any(other.beats(work[s]) for other in work.values())]
    if len(work) < 2:
        return next(iter(work), ""), []
    content = {student: _notebooks(kept) for student, kept in work.items()}
    if len({content[student] for student in latest}) != 1:
        return preferred if preferred in latest else "", latest
    # Several members may hand in the same file. It has been there since the first did.
    same = [student for student in sorted(work) if content[student] == content[latest[0]]]
    first = [s for s in same if not any(work[s].is_newer_than(work[other]) for other in same)]
    return preferred if preferred in first else (first or same)[0], []


def _notebooks(kept: Kept) -> frozenset[bytes]:
    paths = [path for path in kept.folder.rglob("*.ipynb") if path.is_file()]
    return frozenset(hashlib.sha256(path.read_bytes()).digest() for path in paths)
