"""Opening the store, and bringing one of an earlier format up to date.

Format 1 kept each record in `autograded/<student>/.<assignment>/result.json`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from nbgrader import api
from sqlalchemy.exc import IntegrityError

from rlcourse.errors import CourseError
from rlcourse.teach.course import CHECKS_FOLDER, Course, read_cells
from rlcourse.teach.files import digest, files_digest, files_in
from rlcourse.teach.gradebook.arrangements import Arrangement
from rlcourse.teach.gradebook.digests import tests_digest, work_digest
from rlcourse.teach.gradebook.record import Format, Record, Table, cell_key
from rlcourse.teach.gradebook.rows import find_or_add

FORMAT = 2


@contextmanager
def open_store(course: Course) -> Iterator[api.Gradebook]:
    """The gradebook, with our tables in it."""
    with course.gradebook() as book:
        Table.metadata.create_all(book.engine)
        version = book.db.query(Format.version).scalar()
        if version is None:
            try:
                book.db.add(Format(FORMAT))
                book.db.flush()
                _take_in_result_files(course, book)
                _take_in_late_flags(course, book)
                book.db.commit()
            except IntegrityError:  # another command has just done it
                book.db.rollback()
        elif version > FORMAT:
            raise CourseError("A newer rlcourse wrote this gradebook. Upgrade to open it.")
        yield book


def _take_in_result_files(course: Course, book: api.Gradebook) -> None:
    """The files are left as they are. A record that was up to date stays so."""
    for assignment in book.assignments:
        name = assignment.name
        found = {s: fields for s in course.submitters(name) if (fields := _read(course, s, name))}
        tests = {}
        if found and course.source(name).is_file():
            tests[_tests_digest_1(course, name)] = tests_digest(course, name)
        for student, fields in found.items():
            folder = course.submitted(student, name)
            record = _converted(fields, name)
            record.tests = tests.get(record.tests, record.tests)
            if record.files == files_digest(folder):
                record.files = work_digest(folder)
            find_or_add(book, api.Student, id=student)
            key = {"assignment_id": assignment.id, "student_id": student}
            record.submission_id = find_or_add(book, api.SubmittedAssignment, **key).id
            book.db.add(record)


def _take_in_late_flags(course: Course, book: api.Gradebook) -> None:
    """Format 1 had Canvas's flag only in the receipt that `collect` keeps with the work."""
    for assignment in course.assignments:
        for student in course.submitters(assignment):
            path = course.submitted(student, assignment) / ".attempt" / "receipt.json"
            with suppress(FileNotFoundError, NotADirectoryError, ValueError, TypeError, KeyError):
                if (receipt := json.loads(path.read_bytes()))["layout"] == "Canvas":
                    book.db.add(Arrangement(assignment, student, late=bool(receipt["late"])))


def _read(course: Course, student: str, assignment: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads((course.records(student, assignment) / "result.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _converted(fields: dict[str, Any], notebook: str) -> Record:
    """Format 1 had one notebook to an assignment, and named a cell by its grade id alone."""
    for mark in fields["marks"]:
        mark["cell"] = cell_key(notebook, mark["cell"])
        mark["answers"] = [cell_key(notebook, cell) for cell in mark["answers"]]
    for field in "answers", "stale_comments":
        fields[field] = {cell_key(notebook, cell): text for cell, text in fields[field].items()}
    return Record(**fields)


def _tests_digest_1(course: Course, assignment: str) -> str:
    """The digest of the tests as format 1 worked it out."""
    source, checks = course.source(assignment), course.solutions / CHECKS_FOLDER
    cells = [
        (cell["cell_type"], cell["source"], cell["metadata"].get("nbgrader"))
        + tuple(cell["metadata"].get("tags", ()))
        for cell in read_cells(source)
    ]
    own, others = checks / f"{assignment}.py", {"answers"}
    if own.is_file():
        others |= {a for a in course.assignments if a.encode() not in own.read_bytes()}
        others.discard(assignment)
    used = [
        path
        for path in files_in(checks)
        if others.isdisjoint(path.relative_to(checks).with_suffix("").parts)
    ]
    beside = [path for path in files_in(source.parent) if path != source]
    return digest(cells, files_digest(source.parent, beside), files_digest(checks, used))
