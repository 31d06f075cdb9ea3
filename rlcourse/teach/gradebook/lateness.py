"""How late work is, and what that costs: at our daily rate, or by nbgrader's late plugin."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties

from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.arrangements import read_arrangements
from rlcourse.teach.gradebook.settings import Term

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Lateness:
    days: int | None = None  # days begun after the student's due date, where known
    note: str = ""
    by_notebook: dict[str, float] = field(default_factory=dict)  # the marks that each loses

    @property
    def penalty(self) -> float:
        return round(sum(self.by_notebook.values()), 6)


class Deadlines:
    """An assignment's due date, extensions and penalty as they stand now."""

    def __init__(
        self, course: Course, book: api.Gradebook, assignment: str, dues: Mapping[str, datetime]
    ) -> None:
        """Of a student's or a group's extensions, stored or among `dues`, the longest counts."""
        self.course, self.assignment = course, assignment
        self.rate = Term.of(course.config).late_penalty / 100
        ours, submission = api.Assignment.name == assignment, api.SubmittedAssignment
        self.due = book.db.query(api.Assignment.duedate).filter(ours).scalar()
        rows = book.db.query(submission.student_id, submission.extension).join(api.Assignment)
        granted = [(student, more) for student, more in rows.filter(ours) if more]
        arranged = read_arrangements(book, assignment)
        self.flagged = {student: a.late for student, a in arranged.items()}
        own_dues = [*dues.items(), *((student, a.due) for student, a in arranged.items())]
        granted += [(student, due - self.due) for student, due in own_dues if due and self.due]
        self.extensions: dict[str, timedelta] = {}
        for student, more in granted:
            work = (student in arranged and arranged[student].work_of) or student
            self.extensions[work] = max(more, self.extensions.get(work, timedelta()))
        plugin = AssignLatePenalties(config=course.config).plugin_class
        self.plugin = plugin(config=course.config, log=logging.Logger("late", logging.ERROR))

    def lateness(
        self, student: str, when: datetime | None, scores: dict[str, float], out_of: float
    ) -> Lateness:
        """`when` is the time of the hand-in, in UTC. `scores` has each notebook's, if known."""
        late, note = self._how_late(student, when)
        if late is None:
            charges = self.rate or self._by_plugin(student, DAY, scores)
            return Lateness(note=note if charges else "")
        if not late:
            return Lateness(0)
        # A due date of 23:59 lasts until that minute ends.
        days = math.ceil((late - late % timedelta(minutes=1)) / DAY)
        lost = self._by_plugin(student, late, scores) if days else {}
        if not lost and (total := sum(scores.values())) > 0:
            share = min(1.0, days * self.rate * out_of / total)
            lost = {notebook: share * score for notebook, score in scores.items() if share}
        return Lateness(days, note if lost else "", lost)

    def _how_late(self, student: str, when: datetime | None) -> tuple[timedelta | None, str]:
        extension = self.extensions.get(student, timedelta())
        if when and self.due:
            return max(timedelta(), when - (self.due + extension)), ""
        flagged = self.flagged.get(student)
        if flagged is None:
            return None, "No late penalty: the time of the hand-in is unknown." if self.due else ""
        if not flagged:
            return timedelta(), ""
        if extension:
            return None, "Late on Canvas, which gives no time, but has an extension."
        return DAY, "Late on Canvas, which gives no time: counted as one day."

    def _by_plugin(
        self, student: str, late: timedelta, scores: dict[str, float]
    ) -> dict[str, float]:
        """As in nbgrader, the plugin is asked about each notebook, and may decline."""
        lost = {}
        for notebook, score in scores.items():
            penalty = self.plugin.late_submission_penalty(student, score, late.total_seconds())
            if penalty is not None:
                lost[notebook] = max(0.0, min(float(penalty), score))
        return lost
