"""Grades as a CSV file: our own table, or the LMS's sheet filled in."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.results import Status, StudentResult, load_results
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.lms import read_roster
from rlcourse.teach.lms.base import Roster
from rlcourse.teach.lms.sheet import number
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.enrolment import Enrolment, RosterMatch
from rlcourse.teach.term.output import figure
from rlcourse.teach.term.sheet_dates import SheetDates
from rlcourse.teach.term.table import COLUMNS, as_csv, heading, row_of

NOT_STORED = (
    "The gradebook lacks this sheet's dates, groups or email addresses, so feedback and other "
    "exports differ. Run `rlcourse collect {} --roster {}`."
)


@dataclass
class Exported:
    """`empty` and `notes` hold a student and a sentence each."""

    written: int = 0
    target: str = ""
    next_step: str = ""
    empty: list[tuple[str, str]] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)


def export(
    course: Course,
    assignment: str,
    to: Path,
    *,
    template: Path | None = None,
    column: str | None = None,
) -> Exported:
    """Writes the grades, less late penalties. Work that was not judged gets no number.

    It changes nothing in the course.
    """
    assignment = course.assignment(assignment)
    endings = sorted({".csv", template.suffix.lower() if template else ".csv"})
    if to.suffix.lower() not in endings:
        raise CourseError(f"The sheet's name must end in {' or '.join(endings)}, not {to.name}.")
    if column and not template:
        raise CourseError("--column names a column of the --template, and there is none.")
    if not template and is_lms_sheet(to):
        raise CourseError(
            f"{to} is the LMS's sheet, and would be lost. To fill it in, add --template {to}."
        )
    done, term = Exported(), Term.of(course.config)
    if template:
        roster = read_roster(template)
        results = _fill(course, assignment, roster, column, done)
        write_whole(to, roster.sheet.to_bytes())
    else:
        results = load_results(course, assignment)
        write_whole(to, _table(assignment, results, term, done))
    done.notes += [(result.student_id, flag) for result in results for flag in result.flags]
    for work in sorted({result.work_of for result in results}):
        for kept in History(course, work, assignment).undecided:
            doubt = f"{kept.folder} may be newer than what was graded. Choose one with --student."
            done.notes.append((work, doubt))
    if term.late_penalty and not any(result.due for result in results):
        done.notes.append((assignment, "There is a late penalty but no due date: `rlcourse due`."))
    return done


def is_lms_sheet(path: Path) -> bool:
    try:
        return {"auto_score", "slip_days_used"}.isdisjoint(read_roster(path).sheet.rows[0].cells)
    except CourseError:
        return False


def _score(result: StudentResult, who: str, done: Exported) -> float | None:
    """The final score, if there is one. What the instructor should know goes into `done`."""
    if result.total is None:
        done.empty.append((who, f"{result.status}. {result.reason}"))
        return None
    done.written += 1
    late = result.lateness
    if late.note or late.penalty:
        note = late.note or f"Lost {late.penalty:g} for {late.days} day(s) late."
        done.notes.append((who, note))
    return result.total


def _table(assignment: str, results: list[StudentResult], term: Term, done: Exported) -> str:
    for result in results:
        _score(result, result.student_id, done)
    exercises = dict.fromkeys(heading(e.name) for result in results for e in result.exercises)
    return as_csv([*COLUMNS, *exercises, "notes"], (row_of(assignment, r, term) for r in results))


def _fill(
    course: Course, assignment: str, roster: Roster, wanted: str | None, done: Exported
) -> list[StudentResult]:
    """Fills the assignment's column, and returns the results that went into it."""
    column, points = roster.lms.grade_column(roster, assignment, wanted)
    done.target = f'column "{roster.header[column]}", out of {figure(points)}'
    done.next_step = roster.lms.how_to_upload
    rows, results = _look_up(course, assignment, roster, done)
    matched = {row: results[work] for row, work in rows.work.items()}
    reached = {result.work_of for result in matched.values()}
    handed_in = {r.work_of for r in results.values() if r.status != Status.MISSING}
    if handed_in and not handed_in & reached:
        raise CourseError(
            f"Nobody who handed in {assignment} is in {roster.sheet.path}. Is it this course's "
            f"sheet? {roster.lms.if_nobody}"
        )
    done.empty += [(s, "handed in work, but has no row in the sheet.") for s in handed_in - reached]
    done.empty.sort()
    mark = roster.sheet.decimal_mark
    for listed in roster.listed:
        person, old = listed.person, listed.row[column]
        result = matched.get(person.key)
        who = rows.students.get(person.key) or person.name or person.key
        if result is None:
            unclear = roster.lms.if_unclear if person.key in rows.pairing.unclear else ""
            done.empty.append((person.name or who, unclear or "missing. No work fits this row."))
        elif old.casefold() in roster.lms.exempt:
            done.empty.append((who, f"{roster.lms.exempt[old.casefold()]} in the sheet."))
        elif (score := _score(result, who, done)) is not None:
            new = figure(score / result.max_score * points if result.max_score else 0)
            remarks = [*listed.remarks, roster.lms.grade_remark(float(new), points)]
            if number(old) != float(new):
                roster.sheet.set(listed.row, column, new.replace(".", mark))
                if not roster.lms.placeholder.fullmatch(old):
                    remarks.append(f"The sheet's {old} is now {new}.")
            done.notes += [(who, remark) for remark in remarks if remark]
    return list(matched.values())


def _look_up(
    course: Course, assignment: str, roster: Roster, done: Exported
) -> tuple[RosterMatch, dict[str, StudentResult]]:
    """Each row's work, and the results as they stand with the sheet's own dates and groups."""
    term = Term.of(course.config)
    with open_store(course) as book:
        enrolment = Enrolment(course, book, assignment)
        rows = enrolment.look_up(roster)
        dates = SheetDates(course, book, assignment, roster, done.notes)
    times = {}
    for work, last in dates.last_hand_ins(rows).items():
        history = History(course, work, assignment)
        if clock := history.clock_to_use(last):
            times[work] = term.to_utc(clock)
        dates.note_doubts(work, history, last)
    dues: dict[str, datetime] = {}
    for listed in roster.listed:
        if listed.due and (work := rows.work.get(listed.person.key, "")):
            dues[work] = max(term.to_utc(listed.due), dues.get(work, datetime.min))
    wanted = {*rows.work.values(), *rows.students.values(), *enrolment.histories}
    results = {r.student_id: r for r in load_results(course, assignment, wanted, times, dues)}
    stored = load_results(course, assignment, wanted) if times or dues else results.values()
    elsewhere = {result.student_id: result.total for result in stored}
    for row, work in rows.work.items():
        if results[work].total not in (None, elsewhere.get(rows.students.get(row, ""))):
            done.notes.append(("", NOT_STORED.format(assignment, roster.sheet.path)))
            break
    return rows, results
