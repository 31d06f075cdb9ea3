"""Puts people in the gradebook, and hands work to the namesake whom a worksheet shows it is from.

A Moodle download links assignments by name alone. A grading worksheet has email addresses too.
"""

import re
from collections import Counter

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.rosters import Roster
from rlcourse.teach.term.students import UNKNOWN_LETTER, Person, Register, folded


def keys_seen(course: Course, assignment: str) -> dict[tuple[str, str], str]:
    """Who had each key, such as a Moodle participant id, in this assignment's downloads."""
    return {
        (receipt.layout, receipt.key): student
        for student in course.submitters(assignment)
        for receipt in History(course, student, assignment).receipts
    }


def listed_in(roster: Roster) -> list[Person]:
    return [
        Person(
            roster.layout,
            entry.key,
            re.sub("[\ud800-\udfff]", UNKNOWN_LETTER, entry.name),
            entry.key if roster.layout == "Canvas" else None,
            entry.email,
            tuple(entry.logins),
        )
        for entry in roster.entries
    ]


def enrol(
    course: Course, assignment: str, people: list[Person]
) -> tuple[dict[str, str], list[str]]:
    """Returns their student ids by key, and notes for the instructor. Hold the course's lock."""
    seen = keys_seen(course, assignment)
    with course.gradebook() as book:
        register = Register(book, seen)
        ids = register.enrol(people)
        for person in people:
            old, new = seen.get((person.layout, person.key)), ids[person.key]
            if old and old != new:
                _move_work(course, book, assignment, old, new)
                register.notes.append(
                    f"The work filed under {old} is from {person.email}, who is {new}. "
                    "It has been moved, with its marks."
                )
    return ids, register.notes


def tell_namesakes_apart(course: Course, assignment: str, roster: Roster) -> list[str]:
    """Enrols those in a worksheet who share a name. Returns notes for the instructor."""
    people = [person for person in listed_in(roster) if person.email]
    names = Counter(folded(person.name) for person in people)
    namesakes = [person for person in people if names[folded(person.name)] > 1]
    if not (namesakes and roster.fits(keys_seen(course, assignment))):
        return []
    with exclusive(course):
        return enrol(course, assignment, namesakes)[1]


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
    if not (has_work or student.email or student.submissions):
        book.remove_student(old)  # The id stood in for this one piece of work.
