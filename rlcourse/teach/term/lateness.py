"""Setting due dates and extensions, which live in the gradebook."""

from datetime import timedelta
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment, SubmittedNotebook

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.gradebook.store import Store
from rlcourse.teach.lms import read_roster
from rlcourse.teach.term.class_sheets import parse_due
from rlcourse.teach.term.enrolment import Enrolment, submission_of
from rlcourse.teach.term.students import Directory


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
        due = term.to_utc(parse_due(when))
    except ValueError as error:
        raise CourseError(f"The due date {error}.") from None
    with exclusive(course), open_store(course) as book:
        if roster:
            Enrolment(course, book, assignment).enrol([], read_roster(roster))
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
        note_lateness(course, book, assignment)
    return f"{assignment} is due {term.show(due)} for {student or 'the class'}."


def note_lateness(course: Course, book: Gradebook, assignment: str) -> None:
    """After a change of dates, brings nbgrader's own columns up to date for graded work."""
    graded = book.db.query(SubmittedNotebook).join(SubmittedAssignment).join(Assignment)
    if graded.filter(Assignment.name == assignment).first():
        Store(book, assignment).note_lateness(load_results(course, assignment))


def _extend(book: Gradebook, assignment: Assignment, typed: str, extension: timedelta) -> str:
    student = Directory(book).find(typed)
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
