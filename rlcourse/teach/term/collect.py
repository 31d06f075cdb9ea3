"""From an LMS download to `submitted/<student>/<assignment>/`."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive, read_cells
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE
from rlcourse.teach.term.attempts import History, Receipt
from rlcourse.teach.term.download import File, code_within, open_download
from rlcourse.teach.term.enrolment import enrol, listed_in
from rlcourse.teach.term.layouts import PLAIN, Attempt, Sorted, sort_files, sort_lms
from rlcourse.teach.term.rosters import Roster, read_roster
from rlcourse.teach.term.students import UNKNOWN_LETTER, Person, find_student

SAMPLE = 15  # notebooks looked at to catch another assignment's download


@dataclass
class Collected:
    """What a run did. The first three lists hold student ids."""

    layout: str
    new: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Arrival:
    attempt: Attempt
    receipt: Receipt
    utc: datetime | None


def collect(
    course: Course,
    assignment: str,
    path: Path,
    *,
    roster: Path | None = None,
    student: str | None = None,
    force: bool = False,
) -> Collected:
    """Collects a download, or with `student` one person's work. `force` takes it as the latest."""
    assignment = course.assignment(assignment)
    term = Term.of(course.config)
    sheet = read_roster(roster) if roster else None
    _refuse_own_folders(course, path)
    with open_download(path) as files:
        notes = []
        if student and files:
            _refuse_whole_class(files, path)
            student, note = _whose(course, student)
            notes.append(note)
            found = Sorted(PLAIN, [Attempt(PLAIN, student, "", files=files)], [])
        else:
            found = sort_files(files, assignment, path.stem)
        done = Collected(found.layout, unplaced=[str(file) for file in found.unplaced], notes=notes)
        if not found.attempts:
            raise CourseError(
                f"Cannot tell whose work {path} holds. Expected an LMS download, or a folder or "
                "notebook named after each student. For one student's work, add --student ID."
            )
        arrivals = defaultdict(list)
        for attempt in found.attempts:
            utc = term.to_utc(attempt.clock) if attempt.clock else _take_timestamp(attempt)
            _unpack(attempt, done)
            arrivals[attempt.key].append(Arrival(attempt, Receipt.of(attempt), utc))
        if not force:
            _refuse_other_assignment(course, assignment, found.attempts, path)
        with exclusive(course):
            ids, remarks = enrol(course, assignment, _people(found, sheet))
            done.notes += remarks
            for key, own in arrivals.items():
                history = History(course, ids[key], assignment)
                _store(history, own, ids[key], done, force or bool(student))
    return done


def _whose(course: Course, typed: str) -> tuple[str, str]:
    """The id that `--student` means, and a note that says so."""
    with course.gradebook() as book:
        known = find_student(book, typed)
    if known:
        return known, f"{known}: this is now their latest work."
    return typed, f"{typed}: was not in the gradebook, and has been added."


def _refuse_whole_class(files: list[File], path: Path | File) -> None:
    """Stops several students' work from being taken for one student's."""
    lms = sort_lms(files)
    if lms and len({attempt.key for attempt in lms.attempts}) > 1:
        raise CourseError(
            f"{path} is a whole class's {lms.layout} download. Collect it by itself, "
            "without --student."
        )


def _refuse_own_folders(course: Course, path: Path) -> None:
    submitted = (course.root / course.coursedir.submitted_directory).resolve()
    if submitted.is_relative_to(path.resolve()):
        raise CourseError(f"{path} holds the course's own submitted/ folder. Name the download.")


def _take_timestamp(attempt: Attempt) -> datetime | None:
    """nbgrader's timestamp in a plain folder. From an LMS it would be the student's own word."""
    for file in attempt.files:
        if attempt.layout == PLAIN and file.parts == (TIMESTAMP_FILE,) and len(attempt.files) > 1:
            try:
                utc: datetime = parse_utc(file.read()[:100].decode("utf-8-sig").strip())
            except (ValueError, OverflowError):
                return None
            attempt.files.remove(file)
            attempt.order = (utc - datetime(1970, 1, 1)).total_seconds()
            return utc
    return None


def _unpack(attempt: Attempt, done: Collected) -> None:
    """Adds the notebooks in a student's zips. One student's bad zip does not stop the class."""
    for own_zip in [file for file in attempt.files if file.is_zip and not file.is_hidden]:
        try:
            inside = code_within(own_zip)
        except CourseError as error:
            done.notes.append(f"{attempt.name or attempt.key}: a zip was kept unopened. {error}")
            continue
        if attempt.layout == PLAIN:
            _refuse_whole_class(inside, own_zip)
        attempt.files += inside


def _refuse_other_assignment(
    course: Course, assignment: str, attempts: list[Attempt], path: Path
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


def _people(found: Sorted, roster: Roster | None) -> list[Person]:
    named_last = sorted(found.attempts, key=lambda attempt: bool(attempt.name))
    people = {a.key: Person(a.layout, a.key, a.name, a.user_id) for a in named_last}
    if roster is None:
        return list(people.values())
    if roster.layout != found.layout or people.keys().isdisjoint(e.key for e in roster.entries):
        raise CourseError(
            f"{roster.sheet.path}, a {roster.layout} sheet, lists nobody in this {found.layout} "
            "download. Use the sheet of the same course and assignment."
        )
    for listed in listed_in(roster):
        garbled = UNKNOWN_LETTER in listed.name and listed.key in people
        people[listed.key] = replace(listed, name=people[listed.key].name) if garbled else listed
    return list(people.values())


def _store(
    history: History, arrivals: list[Arrival], student: str, done: Collected, force: bool
) -> None:
    """Keeps all of one student's attempts, and puts the latest with a notebook in place."""
    arrivals.sort(key=lambda a: (a.receipt.order or 0, a.receipt.modified))
    best = max(reversed(arrivals), key=lambda arrival: arrival.receipt.has_notebook)
    seen_before = history.find(best.receipt) is not None
    for arrival in arrivals:
        place = history.find(arrival.receipt) or history.shelve(arrival.attempt, arrival.receipt)
        if arrival.utc:
            write_whole(place / TIMESTAMP_FILE, f"{arrival.utc} UTC\n")
    folder, current = history.find(best.receipt), history.current
    assert folder is not None
    if len(arrivals) > 1 and not all(arrival.receipt.order for arrival in arrivals):
        done.notes.append(f"{student}: the attempts' dates are unreadable. Check which is last.")
    elif best is not arrivals[-1]:
        done.notes.append(f"{student}: the last attempt has no notebook, so an earlier is graded.")
    if current and folder == history.folder:
        if current.late and not best.receipt.late:  # The LMS has since granted an extension.
            replace(current, late=False).save(folder)
        done.unchanged.append(student)
    elif current and not force and (why := _passed_over(best.receipt, current, seen_before)):
        done.notes.append(
            f"{student}: this download's work is kept in {folder} and not graded: {why}. "
            "To grade it, add --force."
        )
        done.unchanged.append(student)
    else:
        (done.updated if history.folder.exists() else done.new).append(student)
        history.promote(folder)


def _passed_over(new: Receipt, current: Receipt, seen_before: bool) -> str:
    """Why an attempt does not replace the one in place. Empty if it does."""
    if new.has_notebook != current.has_notebook:
        return "" if new.has_notebook else "it has no notebook"
    if new.is_older_than(current):
        return "it is older than the work collected before"
    comparable = new.layout == current.layout and new.order and new.order != current.order
    return "it was replaced by other work before" if seen_before and not comparable else ""
