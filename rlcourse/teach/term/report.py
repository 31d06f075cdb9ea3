"""One page about how the class did, and what to teach again."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.results import Status, StudentResult, load_results
from rlcourse.teach.term.copying.circles import circles
from rlcourse.teach.term.markup import student_cell
from rlcourse.teach.term.output import PAGES
from rlcourse.teach.term.ranking import for_students, rankings, write_for_students
from rlcourse.teach.term.sections import Sections

BINS = 10


@dataclass
class Spread:
    """The scores of a class on one thing that is marked out of `out_of`."""

    out_of: float
    scores: list[float] = field(default_factory=list)
    unexplained: int = 0  # students who lost marks to no known mistake

    @property
    def full(self) -> int:
        return sum(score >= self.out_of - 1e-9 for score in self.scores)

    @property
    def none(self) -> int:
        return sum(score <= 0 < self.out_of for score in self.scores)

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @property
    def bins(self) -> list[int]:
        tenths = (int(BINS * score / (self.out_of or 1) + 1e-9) for score in self.scores)
        counts = Counter(min(max(tenth, 0), BINS - 1) for tenth in tenths)
        return [counts[n] for n in range(BINS)]


@dataclass
class Mistake:
    label: str
    students: set[str] = field(default_factory=set)
    exercises: Counter[str] = field(default_factory=Counter)
    sections: Counter[str] = field(default_factory=Counter)


def report(course: Course, assignment: str) -> Path:
    """Writes `reports/<assignment>.html` and, for a contest, the students' ranking."""
    assignment = course.assignment(assignment)
    results = load_results(course, assignment)
    judged = [result for result in results if result.auto_score is not None]
    if not judged:
        raise CourseError(f"No {assignment} has been graded yet: run `rlcourse grade` first.")
    automatic = sum(e.max_score for e in judged[0].exercises if not e.manual)
    mistakes, sections = _mistakes(judged)
    ranked = rankings(course, assignment, results)
    write_for_students(course, assignment, ranked)
    page = PAGES.get_template("report.html").render(
        assignment=assignment,
        judged=len(judged),
        statuses=[(s, n) for s in Status if (n := sum(r.status == s for r in results))],
        automatic=Spread(automatic, [_automatic(result) for result in judged]),
        total=Spread(judged[0].max_score, [r.score for r in judged if r.score is not None]),
        exercises=_exercises(judged),
        rankings=ranked,
        for_students=for_students(course, assignment).name,
        mistakes=mistakes,
        sections=sections,
        find_section=Sections(course.root).find,
        circles=circles(course, assignment, results),
        show=student_cell,
        attention=[r for r in results if r.flags or r.auto_score is None],
    )
    path = course.root / "reports" / f"{assignment}.html"
    write_whole(path, page)
    return path


def _automatic(result: StudentResult) -> float:
    return sum(exercise.score or 0.0 for exercise in result.exercises if not exercise.manual)


def _exercises(results: list[StudentResult]) -> dict[str, Spread]:
    spreads: dict[str, Spread] = {}
    for result in results:
        for exercise in result.exercises:
            spread = spreads.setdefault(exercise.name, Spread(exercise.max_score))
            if exercise.score is not None:
                spread.scores.append(exercise.score)
                lost = exercise.score < exercise.max_score and not exercise.manual
                explained = any(p.mistake or p.score is not None for p in exercise.parts)
                spread.unexplained += lost and not explained
    return spreads


def _mistakes(results: list[StudentResult]) -> tuple[list[Mistake], dict[str, int]]:
    """The diagnosed mistakes, and the students that each section would help: most first."""
    mistakes: dict[str, Mistake] = {}
    sections: dict[str, set[str]] = defaultdict(set)
    for result in results:
        for exercise in result.exercises:
            for label, section in {(p.mistake, p.section) for p in exercise.parts if p.mistake}:
                mistake = mistakes.setdefault(label, Mistake(label))
                mistake.students.add(result.student_id)
                mistake.exercises[exercise.name] += 1
                if section:
                    mistake.sections[section] += 1
                    sections[section].add(result.student_id)
    return (
        sorted(mistakes.values(), key=lambda mistake: (-len(mistake.students), mistake.label)),
        dict(Counter({name: len(sections[name]) for name in sorted(sections)}).most_common()),
    )
