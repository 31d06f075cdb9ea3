"""Times of hand-in and due dates, as a worksheet or a times sheet gives them."""

from datetime import datetime

from nbgrader.api import Assignment, Gradebook

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.arrangements import arrangement, read_arrangements, shared_work
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.lms import LAYOUTS
from rlcourse.teach.lms.base import Roster
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.class_sheets import Line
from rlcourse.teach.term.enrolment import RosterMatch
from rlcourse.teach.term.receipts import Kept
from rlcourse.teach.term.students import Directory

NEWER_SHEET = "The worksheet shows a later hand-in. Collect a new download, with --roster."
OLDER_SHEET = "Two attempts have one time, so the worksheet may be out of date. Download it again."


class SheetDates:
    """Puts a sheet's dates on the work, and notes what the instructor should check."""

    def __init__(
        self,
        course: Course,
        book: Gradebook,
        assignment: str,
        roster: Roster | None,
        notes: list[tuple[str, str]],
    ) -> None:
        """Refuses a date that cannot be read, once a due date makes it matter."""
        self.course, self.book, self.assignment, self.notes = course, book, assignment, notes
        self.term = Term.of(course.config)
        self.listed = roster.listed if roster and roster.lms.per_assignment else []
        if roster and (bad := next((row for row in self.listed if row.bad_date), None)):
            problem = f"Line {bad.row.line} of {roster.sheet.path}: {bad.bad_date}."
            if book.db.query(Assignment.duedate).filter_by(name=assignment).scalar():
                raise CourseError(f"{problem} Or use the sheet as it was downloaded.")
            notes.append(("", f"{problem} Until then, its dates are unknown."))

    def last_hand_ins(self, rows: RosterMatch | None) -> dict[str, datetime]:
        """The worksheet's time for each student's or group's work, on the course's clock."""
        work = rows.work if rows else {}
        return {
            work[row.person.key]: self._on_our_clock(row.handed_in)
            for row in self.listed
            if row.handed_in and row.person.key in work
        }

    def date(self, history: History, last: datetime, arrived: Kept | None = None) -> None:
        kept, clock = arrived or history.in_place, history.clock_to_use(last, arrived)
        if kept and clock:
            kept.date(self.term.to_utc(clock), clock=str(clock))
            if arrived:
                history.follow_original()

    def note_doubts(self, student: str, history: History, last: datetime) -> None:
        """Notes a sign that the worksheet and the work in place are from different days."""
        clock, placed = history.clock_to_use(last), history.in_place
        if clock and clock < last:
            self.notes.append((student, NEWER_SHEET))
        elif placed and str(clock) == placed.receipt.clock and history.shares_its_time(placed):
            self.notes.append((student, OLDER_SHEET))

    def take_in_roster(self, rows: RosterMatch) -> None:
        for listed in self.listed:
            student = rows.students.get(listed.person.key)
            if student and listed.due:  # An older worksheet takes no extension away.
                own = arrangement(self.book, self.assignment, student)
                own.due = max(self.term.to_utc(listed.due), own.due or datetime.min)
        for student, last in self.last_hand_ins(rows).items():
            history = History(self.course, student, self.assignment)
            self.date(history, last)
            self.note_doubts(student, history, last)

    def take_in_times(self, lines: list[Line]) -> None:
        """A times sheet is the instructor's word. A member's time is also their group's."""
        times: dict[str, datetime] = {}
        directory = Directory(self.book)
        for line in lines:
            student = line.student(directory)
            if student is None:
                self.notes.append(
                    (line.aliases[0], "In the times sheet, but not in the gradebook.")
                )
                continue
            if line.due:
                arrangement(self.book, self.assignment, student).due = self.term.to_utc(line.due)
            if line.handed_in:
                utc = self.term.to_utc(line.handed_in)
                if times.setdefault(student, utc) != utc:
                    raise CourseError(f"{line.place} gives {student} a second time. Keep one.")
        shared = shared_work(self.book, self.assignment)
        for student, utc in times.items():
            placed = History(self.course, student, self.assignment).in_place
            if placed is None and student in shared:
                if shared[student] not in times:
                    placed = History(self.course, shared[student], self.assignment).in_place
            elif placed is None:
                self.notes.append((student, "Has a time in the sheet, but no work."))
            if placed:
                placed.date(utc, date_given=True)

    def note_late_flags(self) -> None:
        """Gives the gradebook the LMS's word on each piece of work that is now in place."""
        rows = read_arrangements(self.book, self.assignment)
        for student in self.course.submitters(self.assignment):
            kept = Kept.load(self.course.submitted(student, self.assignment))
            late = kept.receipt.late if kept and LAYOUTS[kept.receipt.layout].flags_late else None
            if late is not None or student in rows:
                arrangement(self.book, self.assignment, student).late = late

    def _on_our_clock(self, when: datetime) -> datetime:
        if when.tzinfo is None:
            return when
        return when.astimezone(self.term.zone).replace(tzinfo=None)
