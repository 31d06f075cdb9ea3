"""Grades as a CSV file: our own table, or the LMS's sheet filled in."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.results import Status, StudentResult, load_results
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.term.enrolment import keys_seen, tell_namesakes_apart
from rlcourse.teach.term.output import figure
from rlcourse.teach.term.rosters import Entry, Roster, read_roster
from rlcourse.teach.term.sheet import number
from rlcourse.teach.term.students import folded, full_name
from rlcourse.teach.term.table import COLUMNS, as_csv, heading, row_of

EXEMPT = {"ex": "excused", "n/a": "not assigned"}  # Canvas's words in place of a grade


@dataclass
class Exported:
    """`empty` and `notes` hold a student and a sentence each."""

    written: int = 0
    target: str = ""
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
    """Writes the grades, less late penalties. Work that was not judged gets no number."""
    assignment = course.assignment(assignment)
    if to.suffix.lower() != ".csv":
        raise CourseError(f"The sheet's name must end in .csv, and {to.name} does not.")
    if column and not template:
        raise CourseError("--column names a column of the --template, and there is none.")
    if not template and _is_lms_sheet(to):
        raise CourseError(
            f"{to} is the LMS's sheet, and would be lost. To fill it in, add --template {to}."
        )
    roster = read_roster(template) if template else None
    moved = tell_namesakes_apart(course, assignment, roster) if roster else []
    results = load_results(course, assignment)
    term = Term.of(course.config)
    done = Exported(notes=[(r.student_id, flag) for r in results for flag in r.flags])
    done.notes += [(assignment, note) for note in moved]
    if term.late_penalty and not any(result.due for result in results):
        done.notes.append((assignment, "There is a late penalty but no due date: `rlcourse due`."))
    if roster:
        _fill(course, assignment, roster, column, results, done)
        write_whole(to, roster.sheet.to_bytes())
    else:
        write_whole(to, _table(assignment, results, term, done))
    return done


def _is_lms_sheet(path: Path) -> bool:
    try:
        return "auto_score" not in read_roster(path).sheet.rows[0].cells
    except CourseError:
        return False


def _score(result: StudentResult, done: Exported) -> float | None:
    """The final score, if there is one. What the instructor should know goes into `done`."""
    if result.total is None:
        done.empty.append((result.student_id, f"{result.status}. {result.reason}"))
        return None
    done.written += 1
    late = result.lateness
    if late.note or late.penalty:
        note = late.note or f"Lost {late.penalty:g} for {late.days} day(s) late."
        done.notes.append((result.student_id, note))
    return result.total


def _table(assignment: str, results: list[StudentResult], term: Term, done: Exported) -> str:
    for result in results:
        _score(result, done)
    exercises = dict.fromkeys(heading(e.name) for result in results for e in result.exercises)
    return as_csv([*COLUMNS, *exercises, "notes"], (row_of(assignment, r, term) for r in results))


def _fill(
    course: Course,
    assignment: str,
    roster: Roster,
    wanted: str | None,
    results: list[StudentResult],
    done: Exported,
) -> None:
    column, points = roster.grade_column(assignment, wanted)
    done.target = f'column "{roster.header[column]}", out of {figure(points)}'
    mark = roster.decimal_mark
    seen = keys_seen(course, assignment)
    rows = _match(roster, results, seen)
    matched = {result.student_id for _, result in rows if result}
    absent = [r for r in results if r.student_id not in matched and r.status != Status.MISSING]
    if absent and not (matched and roster.fits(seen)):
        raise CourseError(
            f"Nobody who handed in {assignment} is in {roster.sheet.path}. Is it this "
            "course's sheet? A Moodle worksheet fits one assignment only."
        )
    done.empty += [(r.student_id, "handed in work, but has no row in the sheet.") for r in absent]
    to_utc = Term.of(course.config).to_utc
    times = {r.student_id: to_utc(entry.clock) for entry, r in rows if r and entry.clock}
    timed = {r.student_id: r for r in load_results(course, assignment, times, times)}
    for entry, result in rows:
        old = entry.row[column]
        if result is None:
            done.empty.append((entry.name, "missing. No work was matched to this row."))
        elif old.casefold() in EXEMPT:
            done.empty.append((result.student_id, f"{EXEMPT[old.casefold()]} in the sheet."))
        else:
            score = _score(timed.get(result.student_id, result), done)
            if score is not None:
                new = figure(score / result.max_score * points if result.max_score else 0)
                if number(old) != float(new):
                    roster.sheet.set(entry.row, column, new.replace(".", mark))
                    if old:
                        done.notes.append((result.student_id, f"The sheet's {old} is now {new}."))


def _match(
    roster: Roster, results: list[StudentResult], seen: dict[tuple[str, str], str]
) -> list[tuple[Entry, StudentResult | None]]:
    """Each row's student: by the LMS's id, or for work collected without one, by login or name."""
    by_id = {result.student_id: result for result in results}
    by_key = {key: by_id[s] for (layout, key), s in seen.items() if layout == roster.layout}
    if roster.layout == "Canvas":
        by_key = {r.lms_user_id: r for r in results if r.lms_user_id} | by_key
    keyed = {result.student_id for result in by_key.values()}
    by_login, by_name = defaultdict(list), defaultdict(list)
    for r in results:
        if r.student_id not in keyed and r.status != Status.MISSING:
            by_login[r.student_id.casefold()].append(r)
            by_name[folded(full_name(r.first_name, r.last_name) or r.student_id)].append(r)
    namesakes = Counter(folded(entry.name) for entry in roster.entries)

    def guess(entry: Entry) -> StudentResult | None:
        found = [r for login in {x.casefold() for x in entry.logins} for r in by_login[login]]
        if not found and folded(entry.name) and namesakes[folded(entry.name)] == 1:
            found = by_name[folded(entry.name)]
        return found[0] if len(found) == 1 else None

    rows = [(entry, by_key.get(entry.key) or guess(entry)) for entry in roster.entries]
    claims = Counter(s for s, _ in {(r.student_id, entry.key) for entry, r in rows if r})
    return [(entry, r if r and claims[r.student_id] == 1 else None) for entry, r in rows]
