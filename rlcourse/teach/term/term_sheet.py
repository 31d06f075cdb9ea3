"""The whole term, one row a student, with the weights, slip days and drops of `c.Term`."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.arrangements import group_ids
from rlcourse.teach.gradebook.lateness import DAY, Deadlines
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.results import Status, StudentResult, load_results
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.term.export import Exported, is_lms_sheet
from rlcourse.teach.term.table import Value, as_csv

WHO = "student_id", "last_name", "first_name", "lms_user_id", "email"
SUMMARY = "total", "slip_days_used", "dropped", "notes"


@dataclass(frozen=True)
class Counted:
    """One student's grade on an assignment that counts."""

    name: str
    weight: float
    percents: list[float]  # with no slip day, with one, and so on


@dataclass(frozen=True)
class Reckoning:
    """Which grades are kept, and the slip days spent on each."""

    days: dict[str, int] = field(default_factory=dict)
    earned: float = 0.0
    weight: float = 0.0

    @property
    def total(self) -> float:
        return self.earned / self.weight

    def keeping(self, grade: Counted, days: int) -> "Reckoning":
        earned = self.earned + grade.weight * grade.percents[days]
        return Reckoning(self.days | {grade.name: days}, earned, self.weight + grade.weight)


def best_reckoning(grades: list[Counted], slip_days: int, drops: int) -> Reckoning:
    """The highest total, with the fewest slip days that reach it. One grade is always kept.

    With unequal weights the lowest grade need not be the best to drop. So find the choice that
    most exceeds a target, make its total the next target, and repeat (Dinkelbach's method).
    """
    keep, target = max(1, len(grades) - drops), -1.0
    while True:

        def excess(choice: Reckoning, target: float = target) -> float:
            return round(choice.earned - target * choice.weight, 9)

        best = {(0, 0): Reckoning()}  # by the number of grades kept, and of days spent
        for grade in grades:
            for (kept, spent), choice in list(best.items()):
                for days in range(min(len(grade.percents), slip_days - spent + 1)):
                    key, longer = (kept + 1, spent + days), choice.keeping(grade, days)
                    if kept < keep and (key not in best or excess(longer) > excess(best[key])):
                        best[key] = longer
        found = max((best[key] for key in sorted(best) if key[0] == keep), key=excess)
        if found.total <= target + 1e-9:
            return found
        target = found.total


def export_term(course: Course, to: Path) -> Exported:
    """Each grade is in per cent. Nobody gets a total while a grade of theirs is unknown."""
    if to.suffix.lower() != ".csv":
        raise CourseError(f"The sheet's name must end in .csv, not {to.name}.")
    if is_lms_sheet(to):
        raise CourseError(f"{to} is the LMS's sheet, and would be lost. Choose another name.")
    term, done = Term.of(course.config), Exported()
    weights = _weights(course, term, done)
    results = {name: {r.student_id: r for r in load_results(course, name)} for name in weights}
    with open_store(course) as book:
        deadlines = {name: Deadlines(course, book, name, {}) for name in weights}
        teams = group_ids(book)
    everyone = {student: r for each in results.values() for student, r in each.items()}
    if strangers := sorted(term.excused.keys() - everyone.keys()):
        raise CourseError(f"c.Term.excused names {strangers[0]!r}, which is no student's id.")
    rows = []
    for student, anyone in sorted(everyone.items()):
        if student in teams:
            done.empty.append((student, "is a group whose members are not known."))
            continue
        excused = {course.assignment(name) for name in term.excused.get(student, ())}
        grades, notes = [], [f"{name}: excused." for name in sorted(excused & weights.keys())]
        unknown = []
        for name in (name for name in weights if name not in excused):
            result = results[name].get(student) or StudentResult(student, 0)
            if result.status == Status.MISSING and not _has_time(deadlines[name], student):
                grades.append(Counted(name, weights[name], [0.0]))
                notes.append(f"{name}: missing, so it counts as 0.")
            elif result.total is None:
                is_early = result.status == Status.MISSING
                unknown.append(f"{name}: {'not due yet' if is_early else result.status}.")
            else:
                grades.append(
                    Counted(name, weights[name], _percents(result, deadlines[name], term))
                )
                notes += [f"{name}: {result.lateness.note}"] * bool(result.lateness.note)
        row: dict[str, Value] = {column: getattr(anyone, column) for column in WHO}
        row |= {_column(grade.name): grade.percents[0] for grade in grades}
        if grades and not unknown:
            row |= _summary(grades, term)
            done.written += 1
        else:
            done.empty.append((student, " ".join(unknown) or "excused from everything."))
        done.notes += [(student, note) for note in notes]
        rows.append(row | {"notes": " ".join(unknown + notes)})
    write_whole(to, as_csv([*WHO, *map(_column, weights), *SUMMARY], rows))
    return done


def _weights(course: Course, term: Term, done: Exported) -> dict[str, float]:
    """The assignments that count so far: those that anyone has handed in."""
    given = {course.assignment(name): weight for name, weight in term.weights.items()}
    if len(given) < len(term.weights) or not all(0 <= w < math.inf for w in given.values()):
        raise CourseError(f"c.Term.weights in {CONFIG_FILE} takes one number from 0 up for each.")
    collected = [name for name in course.assignments if course.submitters(name)]
    if given and (forgotten := [name for name in collected if name not in given]):
        raise CourseError(f"c.Term.weights lacks {forgotten[0]}. To leave it out, give it 0.")
    done.notes += [
        (name, "nobody has handed it in, so it does not count yet.")
        for name, weight in given.items()
        if weight and name not in collected
    ]
    weights = {name: given.get(name, 1.0) for name in collected if given.get(name, 1.0)}
    if not weights:
        raise CourseError("No work that counts has been collected: run `rlcourse collect` first.")
    return weights


def _column(assignment: str) -> str:
    return f"{assignment} (%)"


def _has_time(deadlines: Deadlines, student: str) -> bool:
    now = datetime.now(UTC).replace(tzinfo=None)
    more = deadlines.extensions.get(student, 0 * DAY)
    return bool(deadlines.due and now < deadlines.due + more)


def _percents(result: StudentResult, deadlines: Deadlines, term: Term) -> list[float]:
    """A slip day makes the work a day earlier, under our rate or nbgrader's plugin."""
    if not result.max_score:
        raise CourseError(f"{deadlines.assignment} has no points. Give it 0 in c.Term.weights.")
    penalties, late = [result.lateness.penalty], result.lateness.days or 0
    for days in range(1, min(late, term.slip_days) + 1):
        if days < late and result.submitted_at:
            when, scores = result.submitted_at - days * DAY, result.by_notebook
            lateness = deadlines.lateness(result.work_of, when, scores, result.max_score)
            penalties.append(lateness.penalty)
        else:
            penalties.append(0.0)
    return [100 * ((result.score or 0.0) - lost) / result.max_score for lost in penalties]


def _summary(grades: list[Counted], term: Term) -> dict[str, Value]:
    best = best_reckoning(grades, term.slip_days, term.drop_lowest)
    return {
        **{_column(grade.name): grade.percents[best.days.get(grade.name, 0)] for grade in grades},
        "total": best.total,
        "slip_days_used": "; ".join(f"{name}: {n}" for name, n in best.days.items() if n),
        "dropped": "; ".join(grade.name for grade in grades if grade.name not in best.days),
    }
