"""Setting due dates and extensions, which live in the gradebook."""

from datetime import datetime, timedelta
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.gradebook.store import Store
from rlcourse.teach.term.enrolment import enrol, listed_in, submission_of
from rlcourse.teach.term.rosters import read_roster
from rlcourse.teach.term.students import find_student
from rlcourse.teach.term.times import YEARS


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
        Store(book, assignment).note_lateness(load_results(course, assignment))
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
