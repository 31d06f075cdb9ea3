"""A contest's ranking: with names for the class report, and without for the students."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.results import StudentResult
from rlcourse.teach.judging import catalogue
from rlcourse.teach.term.output import PAGES


@dataclass(frozen=True)
class Entrant:
    """One piece of work. `error` is half the width of its score's 95% interval."""

    who: str
    score: float
    error: float

    def clearly_beats(self, other: "Entrant") -> bool:
        """By more than the 95% interval of their difference, were their luck independent."""
        return self.score - other.score > (self.error**2 + other.error**2) ** 0.5


@dataclass(frozen=True)
class Ranking:
    """`entrants` has the best first. The `unscored` are those whose agents never ran."""

    name: str
    entrants: list[Entrant]
    unscored: list[str]
    landmarks: dict[str, float]

    def place(self, entrant: Entrant) -> int:
        """Equal scores share a place."""
        return 1 + sum(other.score > entrant.score for other in self.entrants)

    def places(self, entrant: Entrant) -> tuple[int, int]:
        """The best and the worst place that luck leaves open."""
        above = sum(other.clearly_beats(entrant) for other in self.entrants)
        return 1 + above, len(self.entrants) - sum(map(entrant.clearly_beats, self.entrants))


def rankings(course: Course, assignment: str, results: list[StudentResult]) -> list[Ranking]:
    """One for each exercise in which somebody has a score. A group counts once."""
    members = defaultdict(list)
    for result in results:
        members[result.work_of].append(result.student_id)
    entrants, unscored = defaultdict(list), defaultdict(list)
    for work, result in {result.work_of: result for result in results}.items():
        who = ", ".join(members[work])
        for exercise in result.exercises:
            part = next((part for part in exercise.parts if part.score is not None), None)
            if part and part.score is not None:
                entrants[exercise.name].append(Entrant(who, part.score, part.error or 0.0))
            else:
                unscored[exercise.name].append(who)
    contests = catalogue.contests(course.root, assignment) if entrants else {}
    return [
        Ranking(
            name,
            sorted(found, key=lambda entrant: (-entrant.score, entrant.error)),
            unscored[name],
            contests[name].arena(course.root).landmarks if name in contests else {},
        )
        for name, found in entrants.items()
    ]


def for_students(course: Course, assignment: str) -> Path:
    """Where the version without names goes."""
    return course.root / "reports" / f"{assignment}_ranking_for_students.html"


def write_for_students(course: Course, assignment: str, ranked: list[Ranking]) -> None:
    """Write that version. With nothing to rank, remove any earlier one."""
    path = for_students(course, assignment)
    if ranked:
        page = PAGES.get_template("ranking_for_students.html")
        write_whole(path, page.render(assignment=assignment, rankings=ranked))
    else:
        path.unlink(missing_ok=True)
