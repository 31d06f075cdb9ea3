"""Matches the people of a download and the rows of a sheet to the gradebook's students.

Work that turns out to be filed under the wrong student is moved, with its marks.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.arrangements import Arrangement, Login, group_names, shared_work
from rlcourse.teach.lms import LAYOUTS, PLAIN
from rlcourse.teach.lms.base import Lms, Pairing, Roster
from rlcourse.teach.lms.people import UNKNOWN_LETTER, Person, folded
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.students import Register


@dataclass
class RosterMatch:
    """Whom a sheet's rows stand for. The dictionaries go from a row's key to a student id."""

    pairing: Pairing
    students: dict[str, str]
    own_work: dict[str, str]  # under whom the row's own work is filed
    team_work: dict[str, str]  # and their group's

    @cached_property
    def work(self) -> dict[str, str]:
        return self.own_work | self.team_work


class Enrolment:
    """One assignment's senders and students. `enrol` needs the course's lock."""

    def __init__(self, course: Course, book: Gradebook, assignment: str) -> None:
        self.course, self.book, self.assignment = course, book, assignment
        self.histories = {s: History(course, s, assignment) for s in course.submitters(assignment)}
        self.register = Register(book, self.histories)
        self.notes = self.register.notes
        self.groups = set(map(folded, group_names(book, assignment)))
        self.senders: dict[str, dict[str, Person]] = defaultdict(dict)  # by layout, then by key
        self.filed: dict[str, dict[str, str]] = defaultdict(dict)  # the same, to a student id
        for student, history in self.histories.items():
            for kept in reversed(history.attempts):
                layout, key = kept.receipt.layout, kept.receipt.key
                user_id = self.register.students[student].lms_user_id
                self.senders[layout][key] = LAYOUTS[layout].sender(
                    key, kept.receipt.prefix, user_id
                )
                self.filed[layout][key] = student

    def look_up(self, roster: Roster) -> RosterMatch:
        """Changes nothing."""
        pairing, people = self._pair(roster)
        own, team = self._filed_under(roster.lms, pairing)
        taken = self._taken(roster.lms)
        students = self.register.find(people, own, taken)
        # Work that came another way, such as by email, is found through the student.
        taken |= set(own.values())
        if pairing.groups:  # The sheet's groups overrule any that are stored.
            taken |= shared_work(self.book, self.assignment).keys()
        other = {row: student for row, student in students.items() if student not in taken}
        return RosterMatch(pairing, students, other | own, team)

    def enrol(self, people: Sequence[Person], roster: Roster | None) -> RosterMatch | None:
        """Gives an id to everyone in a download and in its sheet. `filed` then has the senders'."""
        for person in people:
            self.senders[person.layout][person.key] = person
        rows = self._enrol_rows(roster) if roster else None
        if people:
            self._enrol_senders(people, rows.students.values() if rows else ())
        return rows

    def _pair(self, roster: Roster) -> tuple[Pairing, list[Person]]:
        """The rows as people, with what the download adds."""
        lms = roster.lms
        senders, filed = self.senders[lms.name], self.filed[lms.name]
        pairing, people = lms.pair(roster, list(senders.values())), []
        alone = [s for s in senders.values() if folded(lms.named_group(s)) not in self.groups]
        expected = senders if lms.per_assignment else alone
        if lms.keys_in_sheet and expected and not (pairing.own or pairing.team):
            raise CourseError(
                f"{roster.sheet.path} lists nobody who handed in {self.assignment}. Is it this "
                f"course's sheet? {lms.if_nobody}"
            )
        for person in (listed.person for listed in roster.listed):
            sender = senders.get(pairing.own.get(person.key, ""))
            student = filed.get(sender.key, "") if sender and not lms.keys_in_sheet else ""
            if self.register.rules_out(student, person):  # The name was a namesake's.
                del pairing.own[person.key]
            elif sender:
                name = sender.name if UNKNOWN_LETTER in person.name else ""
                user_id = person.user_id or sender.user_id
                person = replace(person, name=name or person.name, user_id=user_id)
            people.append(self._as_typed_before(person))
        return pairing, people

    def _as_typed_before(self, person: Person) -> Person:
        """A login that has named a plain folder stands for whoever that folder went to."""
        filed = self.filed[PLAIN.name]
        return replace(person, logins=tuple(filed.get(login, login) for login in person.logins))

    def _filed_under(self, lms: Lms, pairing: Pairing) -> list[dict[str, str]]:
        filed = self.filed[lms.name]
        kinds = pairing.own, pairing.team
        return [{row: filed[key] for row, key in kind.items() if key in filed} for kind in kinds]

    def _taken(self, lms: Lms) -> set[str]:
        """Those whom the LMS knows by a key. A row without that key is somebody else."""
        return set(self.filed[lms.name].values()) if lms.keys_in_sheet else set()

    def _enrol_rows(self, roster: Roster) -> RosterMatch:
        lms, filed = roster.lms, self.filed[roster.lms.name]
        pairing, people = self._pair(roster)
        own, _ = self._filed_under(lms, pairing)
        known = self.register.find(people, own, self._taken(lms))
        wanted = {*known, *pairing.own, *pairing.team}
        # A row that may be any of several senders, or has no name, would only add a stray id.
        people = [
            person
            for person in people
            if person.key in wanted
            or (person.key not in pairing.unclear and (person.name or person.logins))
        ]
        students = self.register.enrol(people, own, self._taken(lms))
        if unclear := len(pairing.unclear - students.keys()):
            self.notes.append((f"{unclear} row(s) of {roster.sheet.path}", lms.if_unclear))
        moves = {own[row]: students[row] for row in own if own[row] != students[row]}
        # A group's work is never one student's.
        teams = {key: self.senders[lms.name][key] for key in pairing.team.values()}
        holders = {key: s for key, s in filed.items() if s not in students.values()}
        taken = {*students.values(), *filed.values()}
        team_ids = self.register.enrol(list(teams.values()), holders, taken)
        moves |= {filed[key]: s for key, s in team_ids.items() if filed.get(key, s) != s}
        for old in sorted(moves, key=lambda old: moves[old] in moves):
            self._move(self.assignment, old, moves[old])
        filed |= team_ids | {key: students[row] for row, key in pairing.own.items()}
        return RosterMatch(pairing, students, *self._filed_under(lms, pairing))

    def _enrol_senders(self, people: Sequence[Person], in_sheet: Collection[str]) -> None:
        lms = LAYOUTS[people[0].layout]
        filed = self.filed[lms.name]
        before = self._plain_ids() if lms is PLAIN else {}
        holders = _undo_case_clashes(filed, before, people) if lms is PLAIN else filed
        keys = {person.key for person in people}
        taken = {s for key, s in filed.items() if key not in keys}
        if lms is not PLAIN and lms.keys_in_sheet:
            taken |= set(in_sheet)
        ids = self.register.enrol(people, holders, taken)
        for key, student in ids.items():
            for assignment, old in before.get(key, ()):
                if old != student and _is_twin(old, key):
                    keys = {k.receipt.key for k in History(self.course, old, assignment).attempts}
                    if keys == {key} and not self.course.submitted(student, assignment).exists():
                        self._move(assignment, old, student)
        filed |= ids

    def _plain_ids(self) -> dict[str, list[tuple[str, str]]]:
        """A plain folder's name lasts all term. Here is where each has been filed so far."""
        before = defaultdict(list)
        for assignment in self.course.assignments:
            for student in self.course.submitters(assignment):
                attempts = History(self.course, student, assignment).attempts
                for key in {k.receipt.key for k in attempts if k.receipt.layout == PLAIN.name}:
                    before[key].append((assignment, student))
        return before

    def _move(self, assignment: str, old: str, new: str) -> None:
        _move_work(self.course, self.book, assignment, old, new)
        self.notes.append(
            (new, f"Their {assignment} was under {old}, and has moved with its marks.")
        )


def _undo_case_clashes(
    filed: dict[str, str], before: dict[str, list[tuple[str, str]]], people: Sequence[Person]
) -> dict[str, str]:
    """`ab12` is taken for `Ab12` only until both have been seen. Returns an id for each key."""
    keys, holders = {person.key for person in people}, {}
    for key in keys:
        ids = [*([filed[key]] if key in filed else []), *(s for _, s in before.get(key, ()))]
        twins = {student for student in ids if _is_twin(student, key)}
        if own := [s for s in ids if s not in twins] or sorted(twins - keys):
            holders[key] = own[0]
    return holders


def _is_twin(student: str, key: str) -> bool:
    return student != key and student.casefold() == key.casefold()


def submission_of(book: Gradebook, assignment: str, student: str) -> SubmittedAssignment | None:
    """A row without notebooks holds an extension for work that has not been graded yet."""
    rows = book.db.query(SubmittedAssignment).filter_by(student_id=student).join(Assignment)
    return rows.filter(Assignment.name == assignment).one_or_none()


def _move_work(course: Course, book: Gradebook, assignment: str, old: str, new: str) -> None:
    """The folder in `submitted/` goes last, so that a killed run is finished by the next."""
    if course.submitted(new, assignment).exists():
        raise CourseError(
            f"The worksheet shows that {course.submitted(old, assignment)} is from {new}, who "
            f"also has {course.submitted(new, assignment)}. Move one of the two away."
        )
    if submission := submission_of(book, assignment, old):
        if waiting := submission_of(book, assignment, new):
            submission.extension = waiting.extension or submission.extension
            book.db.delete(waiting)
            book.db.flush()
        submission.student_id = new
        book.db.commit()
    places = course.earlier, course.feedback, course.records, course.autograded, course.submitted
    for place in places:
        source, target = place(old, assignment), place(new, assignment)
        if source.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
    student = book.find_student(old)
    has_work = any(course.submitted(old, name).exists() for name in course.assignments)
    if not (has_work or student.email or student.lms_user_id or student.submissions):
        for table in Arrangement, Login:
            book.db.query(table).filter_by(student=old).delete()
        book.remove_student(old)  # The id stood in for this one piece of work.
