"""Due dates and extensions, which live in the gradebook, and what lateness costs."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.gradebook.results import Result
from rlcourse.teach.term.attempts import Receipt
from rlcourse.teach.term.enrolment import enrol, listed_in, submission_of
from rlcourse.teach.term.rosters import read_roster
from rlcourse.teach.term.students import find_student
from rlcourse.teach.term.times import YEARS, Term


@dataclass(frozen=True)
class Lateness:
    days: int | None = None  # days begun after the student's due date, where known
    penalty: float = 0.0
    note: str = ""


class Deadlines:
    """An assignment's due date, extensions and penalty as they stand now."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment, self.term = course, assignment, Term.of(course.config)
        with course.gradebook() as book:
            ours = Assignment.name == assignment
            self.due = book.db.query(Assignment.duedate).filter(ours).scalar()
            columns = SubmittedAssignment.student_id, SubmittedAssignment.extension
            rows = book.db.query(*columns).join(Assignment).filter(ours)
            self.extensions = {student: extension for student, extension in rows if extension}

    def lateness(self, result: Result, when: datetime | None) -> Lateness:
        """`when` is the time of the hand-in, in UTC."""
        extension = self.extensions.get(result.student_id, timedelta())
        if when and self.due:
            # A due date of 23:59 lasts until that minute ends.
            over = when.replace(second=0, microsecond=0) - (self.due + extension)
            return self._charge(result, max(0, math.ceil(over / timedelta(days=1))))
        receipt = Receipt.load(self.course.submitted(result.student_id, self.assignment))
        if not receipt or receipt.layout != "Canvas":
            cause = "the time of the hand-in is unknown" if self.due else ""
            return Lateness(note=f"No late penalty: {cause}." if cause and self.rate else "")
        if not receipt.late:
            return Lateness(0)
        if extension:
            return Lateness(note="Late on Canvas, which gives no time, but has an extension.")
        return self._charge(result, 1, "Late on Canvas, which gives no time: counted as one day.")

    @property
    def rate(self) -> float:
        return float(self.term.late_penalty) / 100

    def _charge(self, result: Result, days: int, note: str = "") -> Lateness:
        penalty = min(result.score or 0.0, days * self.rate * result.max_score)
        return Lateness(days, round(penalty, 6), note if self.rate else "")


def set_due(
    course: Course,
    assignment: str,
    when: str,
    student: str | None = None,
    roster: Path | None = None,
) -> str:
    """Sets the due date, or one student's. Returns what was understood, as a sentence."""
    assignment, term = course.assignment(assignment), Term.of(course.config)
    try:
        typed = datetime.fromisoformat(when.strip())
    except ValueError:
        typed = datetime.min
    if typed.year not in YEARS:
        raise CourseError(f'Write the due date as "2027-02-01 23:59" or 2027-02-01, not {when!r}.')
    due = term.to_utc(typed if ":" in when else typed.replace(hour=23, minute=59))
    with exclusive(course), course.gradebook() as book:
        if roster:
            enrol(course, assignment, listed_in(read_roster(roster)))
        entry = book.update_or_create_assignment(assignment)
        if student is None:
            entry.duedate = due
        elif entry.duedate is None:
            raise CourseError(f"{assignment} has no due date to extend. Set one without --student.")
        elif due < entry.duedate:
            raise CourseError(f"That is before the class's due date, {term.show(entry.duedate)}.")
        else:
            student = _extend(book, entry, student, due - entry.duedate)
        book.db.commit()
    return f"{assignment} is due {term.show(due)} for {student or 'the class'}."


def _extend(book: Gradebook, assignment: Assignment, typed: str, extension: timedelta) -> str:
    student = find_student(book, typed)
    if student is None:
        raise CourseError(
            f"{typed} is not in the gradebook. Add the class with --roster SHEET.csv, or one "
            "student with `nbgrader db student add ID`."
        )
    submission = submission_of(book, assignment.name, student) or SubmittedAssignment(
        assignment_id=assignment.id, student_id=student
    )
    submission.extension = extension
    book.db.add(submission)
    return student
