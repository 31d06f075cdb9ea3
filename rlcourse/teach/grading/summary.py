"""The closing summary of a grading run."""

from collections import Counter
from dataclasses import dataclass

from rlcourse.teach.gradebook.results import Status, StudentResult

_MOST_NAMED = 10


@dataclass(frozen=True)
class Summary:
    assignment: str
    graded_now: int
    statuses: Counter[Status]
    attention: dict[str, list[str]]  # what is the matter -> the students that it concerns
    changes: dict[str, str]  # student -> their old and new score

    def __str__(self) -> str:
        handed_in = self.statuses.total() - self.statuses[Status.MISSING]
        lines = [f"{self.assignment}: {handed_in} handed in, {self.graded_now} graded in this run."]
        lines += [f"{self.statuses[s]:6} {s}" for s in Status if self.statuses[s]]
        if self.changes:
            lines += ["", "Scores that changed, before late penalties:"]
            lines += [f"  {student}: {change}" for student, change in self.changes.items()]
            lines += [f"For their feedback alone: `rlcourse feedback {self.assignment} --changed`."]
        if self.attention:
            lines += ["", "Needs your attention:"]
        for matter, students in self.attention.items():
            more = len(students) - _MOST_NAMED
            who = ", ".join(students[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
            lines.append(f"  {who}: {matter}")
        if self.statuses[Status.AWAITING]:
            lines += ["", f"Mark the written answers: `rlcourse mark {self.assignment}`."]
        return "\n".join(map(printable, lines))


def printable(line: str) -> str:
    """File names are the students' to choose, and may hold codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() else "?" for letter in line)


def summarise(
    assignment: str, graded_now: int, results: list[StudentResult], changes: dict[str, str]
) -> Summary:
    summary = Summary(assignment, graded_now, Counter(), {}, changes)
    for result in results:
        summary.statuses[result.status] += 1
        unjudged = [f"{result.status}. {result.reason}"] * (result.auto_score is None)
        for matter in unjudged + result.flags:
            summary.attention.setdefault(matter, []).append(result.student_id)
    return summary
