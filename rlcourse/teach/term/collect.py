"""From an LMS's download and sheets to `submitted/<student>/<assignment>/` and the gradebook."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook, Student

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.gradebook.arrangements import arrangement, group_names, shared_work
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.gradebook.timestamps import parse_time
from rlcourse.teach.lms import PLAIN, read_roster
from rlcourse.teach.lms.base import Known, Roster
from rlcourse.teach.lms.download import open_download
from rlcourse.teach.lms.people import folded
from rlcourse.teach.term.arrivals import Arrival, Delivery, read_download, refuse_other_assignment
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.class_sheets import Line, read_groups, read_times
from rlcourse.teach.term.enrolment import Enrolment, RosterMatch
from rlcourse.teach.term.groups import (
    add_group_folders,
    groups_from_roster,
    groups_from_sheet,
    share_work,
)
from rlcourse.teach.term.lateness import note_lateness
from rlcourse.teach.term.receipts import Kept
from rlcourse.teach.term.sheet_dates import SheetDates
from rlcourse.teach.term.students import ADDED, Directory, full_name


@dataclass
class Collected:
    """What a run did. The first three lists hold student ids."""

    layout: str = ""
    new: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)  # files whose owner is unknown
    undecided: list[str] = field(default_factory=list)  # work that may or may not be the latest
    notes: list[tuple[str, str]] = field(default_factory=list)  # about whom, and what
    groups: int = 0


def collect(
    course: Course,
    assignment: str,
    path: Path | None = None,
    *,
    roster: Path | None = None,
    groups: Path | None = None,
    times: Path | None = None,
    student: str | None = None,
    date: str | None = None,
    force: bool = False,
) -> Collected:
    """Collects a download, or with `student` one person's work. `force` takes it as the latest."""
    assignment = course.assignment(assignment)
    _refuse_bad_arguments(course, path, student, date, bool(roster or groups or times))
    try:
        when = Term.of(course.config).to_utc(parse_time(date)) if date else None
    except ValueError as error:
        raise CourseError(f"--date {error}.") from None
    sheet = read_roster(roster) if roster else None
    members = read_groups(groups) if groups else None
    timed = read_times(times) if times else []
    with ExitStack() as stack:
        files = stack.enter_context(open_download(path)) if path else []
        stack.enter_context(exclusive(course))
        book = stack.enter_context(open_store(course))
        run = Collecting(course, book, assignment, sheet)
        if members is not None:
            run.enrolment.groups = {folded(line.group) for line in members} - {""}
        owner = run.owner(student) if student else ""
        delivery = None
        if path:
            known = run.known(members or [])
            delivery = read_download(course, assignment, path, files, known, owner)
            if not force:
                refuse_other_assignment(course, assignment, delivery.found.attempts, path)
            run.describe(delivery, known)
        run.enrol(delivery, members or [], owner)
        if owner:
            run.store_for(owner, path, delivery, when)
        elif delivery:
            run.store_all(delivery, force)
        run.take_in_sheets(members, timed, owner)
        book.db.commit()
        note_lateness(course, book, assignment)
    return run.done


def _refuse_bad_arguments(
    course: Course, path: Path | None, student: str | None, date: str | None, has_sheet: bool
) -> None:
    if date and not student:
        raise CourseError("--date is for one --student. For the whole class, use --times.")
    if not (path or date or (has_sheet and not student)):
        raise CourseError("Name a download, or a sheet with --roster, --groups or --times.")
    submitted = (course.root / course.coursedir.submitted_directory).resolve()
    if path and submitted.is_relative_to(path.resolve()):
        raise CourseError(f"{path} holds the course's own submitted/ folder. Name the download.")


class Collecting:
    """The steps of one run, in order."""

    def __init__(
        self, course: Course, book: Gradebook, assignment: str, roster: Roster | None
    ) -> None:
        self.course, self.book, self.assignment, self.roster = course, book, assignment, roster
        self.term = Term.of(course.config)
        self.enrolment = Enrolment(course, book, assignment)
        self.done = Collected(notes=self.enrolment.notes)
        self.dates = SheetDates(course, book, assignment, roster, self.done.notes)
        self.rows: RosterMatch | None = None
        self.advice = ""

    def owner(self, typed: str) -> str:
        """Under whom the work of `--student` goes: a group's goes with the rest of the group's."""
        student = Directory(self.book).find(typed)
        if student is None:
            self.done.notes.append((typed, ADDED))
        return shared_work(self.book, self.assignment).get(student or "", student or typed)

    def known(self, members: list[Line]) -> Known:
        users = {
            user: full_name(s.last_name, s.first_name)
            for s in self.book.db.query(Student)
            for user in [s.lms_user_id or s.id]
        }
        people = [listed.person for listed in self.roster.listed] if self.roster else []
        people += [line.person for line in members if line.person]
        users |= {person.user_id: person.name for person in people if person.user_id}
        return Known(users, self.enrolment.groups)

    def describe(self, delivery: Delivery, known: Known) -> None:
        found = delivery.found
        if self.roster and found.lms not in (PLAIN, self.roster.lms):
            raise CourseError(
                f"{self.roster.sheet.path}, a {self.roster.lms.name} sheet, lists nobody in this "
                f"{found.lms.name} download. Use the sheet of the same course and assignment."
            )
        self.done.layout, self.done.unplaced = found.lms.name, list(map(str, found.unplaced))
        self.done.notes += delivery.notes
        self.advice = found.lms.advice(found.attempts, known, bool(self.roster))

    def enrol(self, delivery: Delivery | None, members: list[Line], owner: str) -> None:
        if users := {line.person.key: line.person for line in members if line.person}:
            self.enrolment.register.enrol(list(users.values()), {})
        if owner in self.enrolment.register.students:
            self.enrolment.filed[PLAIN.name][owner] = owner
        self.rows = self.enrolment.enrol(delivery.people if delivery else [], self.roster)

    def store_all(self, delivery: Delivery, force: bool) -> None:
        last = self.dates.last_hand_ins(self.rows)
        for key, arrivals in delivery.arrivals.items():
            student = self.enrolment.filed[self.done.layout][key]
            history = self._history(student)
            had_work, before = history.folder.exists(), history.current
            kept = [self._add(history, arrival) for arrival in arrivals]
            best = max(reversed(kept), key=lambda attempt: attempt.receipt.rank)
            if student in last:
                self.dates.date(history, last[student], arrived=best)
            if force:
                history.insist(best)
            else:
                history.choose(best)
            self._count(student, had_work, history.current is not before)
            self._explain(student, history, best, kept)

    def store_for(
        self, owner: str, path: Path | None, delivery: Delivery | None, when: datetime | None
    ) -> None:
        """Takes one student's work on the instructor's word, or only its date."""
        student = self.enrolment.filed[PLAIN.name].get(owner, owner)
        history = self._history(student)
        if path and delivery:
            had_work, before = history.folder.exists(), history.attempts
            (arrival,) = delivery.arrivals[owner]
            same = [kept for kept in before if kept.folder.resolve() == path.resolve()]
            kept = same[0] if same else self._add(history, arrival)
            if kept not in before and not (when or arrival.utc):
                history.mend(kept)
            self._count(student, had_work, kept is not history.current)
            history.insist(kept)
        if (placed := history.in_place) is None:
            raise CourseError(f"{student} has handed in nothing that could be given a date.")
        if when:
            placed.date(when, date_given=True)
        dated = f"handed in {self.term.show(placed.handed_in)}" if placed.handed_in else "undated"
        late = ", and late on Canvas" if placed.receipt.late and not placed.handed_in else ""
        change = "" if when else " To change that, add --date."
        self.done.notes.append((student, f"This work counts, as {dated}{late}.{change}"))

    def take_in_sheets(self, members: list[Line] | None, times: list[Line], owner: str) -> None:
        book, assignment, enrolment = self.book, self.assignment, self.enrolment
        if self.roster and self.rows:
            groups_from_roster(book, assignment, self.rows)
            self.dates.take_in_roster(self.rows)
            for listed in self.roster.listed:
                if student := self.rows.students.get(listed.person.key):
                    prefix = self.rows.pairing.prefixes.get(listed.person.key, "")
                    arrangement(book, assignment, student).prefix = prefix
                    self.done.notes += [(student, remark) for remark in listed.remarks]
        if members is not None:
            groups_from_sheet(enrolment, members)
        add_group_folders(enrolment)
        if times:
            share_work(self.course, book, assignment, owner)
            self.dates.take_in_times(times)
        doubts = share_work(self.course, book, assignment, owner)
        self.dates.note_late_flags()
        self.done.groups = len(group_names(book, assignment))
        self.done.notes += [("", note) for note in (*doubts, self.advice) if note]

    def _history(self, student: str) -> History:
        return History(self.course, student, self.assignment)

    def _add(self, history: History, arrival: Arrival) -> Kept:
        kept = history.add(arrival.attempt.files, arrival.receipt)
        if arrival.utc and not kept.receipt.date_given:
            kept.date(arrival.utc)
        return kept

    def _count(self, student: str, had_work: bool, changed: bool) -> None:
        done = self.done
        (done.unchanged if not changed else done.updated if had_work else done.new).append(student)

    def _explain(self, student: str, history: History, best: Kept, arrived: list[Kept]) -> None:
        """Says why something in this download is not what will be graded."""
        self.done.undecided += [
            f"{student}: {kept.folder}" for kept in history.undecided if kept in arrived
        ]
        if any(kept.is_newer_than(best) for kept in arrived):
            note = "The last attempt has no notebook, so an earlier one is graded."
        elif best is history.current or best in history.undecided:
            return
        else:
            why = "it is older than the work collected before"
            if not best.receipt.has_notebook and history.current:
                why = "it has no notebook" if history.current.receipt.has_notebook else why
            elif best.receipt.settled:
                why = "you have replaced it with other work"
            note = (
                f"This download's work is kept in .earlier/, since {why}. To grade it, add --force."
            )
        self.done.notes.append((student, note))
