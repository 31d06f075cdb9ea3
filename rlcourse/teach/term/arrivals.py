"""Reads a download as attempts that are ready to be stored. Writes nothing."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE, parse_timestamp
from rlcourse.teach.lms import PLAIN, Sorted, sort_files, sort_lms
from rlcourse.teach.lms.base import Known, LmsAttempt
from rlcourse.teach.lms.download import File, code_within
from rlcourse.teach.lms.people import Person
from rlcourse.teach.term.receipts import Receipt

SAMPLE = 15  # notebooks looked at to catch another assignment's download


@dataclass
class Arrival:
    attempt: LmsAttempt
    receipt: Receipt
    utc: datetime | None


@dataclass
class Delivery:
    """A download. `arrivals` has each sender's attempts, by key."""

    found: Sorted
    arrivals: dict[str, list[Arrival]] = field(default_factory=dict)
    notes: list[tuple[str, str]] = field(default_factory=list)

    @property
    def people(self) -> list[Person]:
        named_last = sorted((a.person for a in self.found.attempts), key=lambda p: bool(p.name))
        return list({person.key: person for person in named_last}.values())


def read_download(
    course: Course, assignment: str, path: Path, files: list[File], known: Known, student: str
) -> Delivery:
    """With `student`, all the files are theirs."""
    if student and files:
        _refuse_whole_class(files, path)
        found = Sorted(PLAIN, [LmsAttempt(Person(PLAIN.name, student), files=files)], [])
    else:
        found = sort_files(files, assignment, path.stem, known)
    if not found.attempts:
        raise CourseError(
            f"Cannot tell whose work {path} holds. Expected an LMS download, or a folder or "
            "notebook named after each student. Add the LMS's sheet with --roster or, for one "
            "student's work, add --student ID."
        )
    delivery, term = Delivery(found), Term.of(course.config)
    for attempt in found.attempts:
        utc = term.to_utc(attempt.clock) if attempt.clock else _take_timestamp(attempt)
        delivery.notes += _unpack(attempt)
        arrival = Arrival(attempt, Receipt.of(attempt, path), utc)
        delivery.arrivals.setdefault(attempt.person.key, []).append(arrival)
    for own in delivery.arrivals.values():
        for arrival in own if len(own) > 1 else ():  # One zip's dates do not rank its attempts.
            arrival.receipt = replace(arrival.receipt, zipped=False)
    return delivery


def refuse_other_assignment(
    course: Course, assignment: str, attempts: list[LmsAttempt], path: Path
) -> None:
    owners = {
        cell["metadata"].get("nbgrader", {}).get("grade_id", "").encode(): name
        for name in sorted(course.assignments, key=assignment.__eq__)
        for notebook in course.notebooks(name)
        for cell in read_cells(course.source(name, notebook))
    }

    def owners_of(file: File) -> set[str]:
        cells = re.findall(rb'"grade_id":\s*"(test_[^"]+)"', file.read())
        return {owners[cell] for cell in cells if cell in owners}

    votes: Counter[str] = Counter()
    for attempt in attempts[:SAMPLE]:
        votes.update(set().union(*(owners_of(f) for f in attempt.files if f.is_notebook)))
    for other, n in votes.most_common(1):
        if n > 1 and n > 2 * votes[assignment]:
            raise CourseError(
                f"The notebooks in {path} are {other}, not {assignment}. Nothing was collected. "
                "If that is really what was handed in, add --force."
            )


def _refuse_whole_class(files: list[File], path: Path | File) -> None:
    """Stops several students' work from being taken for one student's."""
    found = sort_lms(files, Known())
    if found and len({attempt.person.key for attempt in found.attempts}) > 1:
        raise CourseError(
            f"{path} is a whole class's {found.lms.name} download. Collect it by itself, "
            "without --student."
        )


def _take_timestamp(attempt: LmsAttempt) -> datetime | None:
    """nbgrader's timestamp in a plain folder. From an LMS it would be the student's own word."""
    stamps = [file for file in attempt.files if file.parts == (TIMESTAMP_FILE,)]
    if attempt.person.layout != PLAIN.name or not stamps or len(attempt.files) == 1:
        return None
    try:
        utc = parse_timestamp(stamps[0].read())
    except ValueError as error:
        whose = f"{attempt.person.key}'s {TIMESTAMP_FILE}"
        raise CourseError(f"In {whose}, {error}. Nothing was collected.") from None
    attempt.files.remove(stamps[0])
    attempt.set_clock(utc)
    return utc


def _unpack(attempt: LmsAttempt) -> list[tuple[str, str]]:
    """Adds the notebooks in a student's zips. One student's bad zip does not stop the class."""
    notes, person = [], attempt.person
    for own_zip in [file for file in attempt.files if file.is_zip and not file.is_hidden]:
        try:
            inside = code_within(own_zip)
        except CourseError as error:
            notes.append((person.name or person.key, f"A zip was kept unopened. {error}"))
            continue
        if person.layout == PLAIN.name:
            _refuse_whole_class(inside, own_zip)
        attempt.files += inside
    return notes
