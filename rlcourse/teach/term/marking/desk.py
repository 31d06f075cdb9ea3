"""The answers that a person marks, and the one way in which the page and the sheets mark them."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nbgrader import api
from sqlalchemy.orm import load_only

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import digest
from rlcourse.teach.gradebook.arrangements import shared_work
from rlcourse.teach.gradebook.claims import Claim
from rlcourse.teach.gradebook.digests import work_digest
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.record import Record
from rlcourse.teach.gradebook.results import is_stale, score_of
from rlcourse.teach.gradebook.rubrics import Rubric, Ticks, read_rubrics, take_turn
from rlcourse.teach.term.output import figure

MAX_COMMENT = 20_000  # characters
# A grade's other columns are each worked out by a subquery.
_STORED = (
    "auto_score",
    "manual_score",
    "extra_credit",
    "needs_manual_grade",
    "cell_id",
    "notebook_id",
)


@dataclass
class Script:
    """One answer to one question, and how it stands. A group's work has one."""

    desk: "Desk"
    rubric: Rubric
    number: int  # among the answers to its question, from 1
    work: str  # the id under which it is filed
    submission_id: str
    grade: Any  # nbgrader's row
    ticks: Ticks | None
    claim: Claim | None

    @property
    def id(self) -> str:
        return str(self.grade.id)

    @property
    def items(self) -> list[str]:
        """Ticks do not outlive a mark that was cleared in the formgrader."""
        return self.ticks.items if self.ticks and self.grade.manual_score is not None else []

    @property
    def is_stale(self) -> bool:
        return is_stale(self.grade)

    @property
    def is_marked(self) -> bool:
        """The grader has given a blank answer its 0."""
        return score_of(self.grade) is not None

    @property
    def comment(self) -> str:
        return self._comment.manual_comment or ""

    @property
    def text(self) -> str:
        """A digest of the answer as it was graded."""
        return self._record.answers.get(self.rubric.cell, "")

    @property
    def is_current(self) -> bool:
        """Whether the work that was graded is still the work to grade."""
        folder = self.desk.course.submitted(self.work, self.desk.assignment)
        return self._record.files == work_digest(folder)

    @property
    def version(self) -> str:
        """Changes with the answer or with a person's verdict, but not with an item's points."""
        score = self.grade.manual_score
        by_hand = "rubric" if score == self.rubric.score(self.items) else score
        return digest(self.text, self.items, by_hand, self.comment)

    def mark(self, items: Collection[str], score: float | None, marker: str) -> None:
        """Give it these items, and the mark that they come to unless `score` is given."""
        known = [item.id for item in self.rubric.items if item.id in items]
        if len(known) < len(set(items)):
            raise CourseError("One of those items has been taken out of the rubric.")
        if score is not None and not 0 <= score <= self.rubric.out_of:
            raise CourseError(f"The mark must be from 0 to {figure(self.rubric.out_of)}.")
        score = self.rubric.score(known) if score is None else score
        self.grade.manual_score = round(float(score), 6)  # as it will be read back
        self.grade.needs_manual_grade = False
        ticks = self.own_ticks()
        ticks.items, ticks.marker = known, marker

    def unmark(self) -> None:
        self.grade.manual_score = None
        self.grade.needs_manual_grade = self.grade.auto_score is None
        ticks = self.own_ticks()
        ticks.items, ticks.marker = [], ""

    def write_comment(self, text: str) -> None:
        if len(text) > MAX_COMMENT:
            raise CourseError(f"A comment may have {MAX_COMMENT:,} characters at most.")
        self._comment.manual_comment = text if text.strip() else None

    def own_ticks(self) -> Ticks:
        if self.ticks is None:
            self.ticks = Ticks(self.id)
            self.desk.db.add(self.ticks)
        return self.ticks

    def hold(self, holder: str, marker: str, until: float | None) -> None:
        self.claim = self.desk.db.merge(Claim(self.id, holder, marker, until))

    @cached_property
    def _record(self) -> Record:
        record: Record = self.desk.db.get(Record, self.submission_id)
        return record

    @cached_property
    def _comment(self) -> Any:
        comments = self.desk.comments(self.rubric.cell)
        return comments.filter(api.Comment.notebook_id == self.grade.notebook_id).one()


class Desk:
    """One assignment's marking, within one transaction."""

    def __init__(self, course: Course, book: api.Gradebook, assignment: str) -> None:
        self.course, self.book, self.db, self.assignment = course, book, book.db, assignment
        self.rubrics = read_rubrics(book, assignment)
        self.db.query(Claim).filter(Claim.until < time.time()).delete()

    def rubric(self, cell: str) -> Rubric:
        if cell not in self.rubrics:
            raise CourseError(f"{self.assignment} has no question {cell} to mark by hand.")
        return self.rubrics[cell]

    def scripts(self, cell: str) -> list[Script]:
        """The class's answers to one question."""
        rubric, submission = self.rubric(cell), api.SubmittedAssignment
        rows = (
            self.db.query(submission.student_id, submission.id, api.Grade, Ticks, Claim)
            .options(load_only(*(getattr(api.Grade, name) for name in _STORED)))
            .select_from(api.Grade)
            .join(api.SubmittedNotebook, api.SubmittedNotebook.id == api.Grade.notebook_id)
            .join(submission, submission.id == api.SubmittedNotebook.assignment_id)
            .join(Record, Record.submission_id == submission.id)
            .outerjoin(Ticks, Ticks.grade_id == api.Grade.id)
            .outerjoin(Claim, Claim.grade_id == api.Grade.id)
            .filter(api.Grade.cell_id.in_(self._cell_ids(cell)), Record.failure == "")
            .order_by(submission.student_id)
        )
        counted = (row for row in rows if row[0] in self.works)
        return [Script(self, rubric, number, *row) for number, row in enumerate(counted, 1)]

    def comments(self, cell: str) -> Any:
        """A query of nbgrader's comments on one question."""
        return self.db.query(api.Comment).filter(api.Comment.cell_id.in_(self._cell_ids(cell)))

    @cached_property
    def works(self) -> set[str]:
        """The ids under which work is filed. A member's own does not count beside the group's."""
        left_out = {*shared_work(self.book, self.assignment)}
        left_out.update(self.course.coursedir.student_id_exclude.split(","))
        return set(self.course.submitters(self.assignment)) - left_out

    def _cell_ids(self, cell: str) -> list[str]:
        """nbgrader has one row for a cell's mark and another for its comment."""
        notebook, _, name = cell.partition("/")
        rows = (
            self.db.query(api.BaseCell.id)
            .join(api.Notebook, api.Notebook.id == api.BaseCell.notebook_id)
            .join(api.Assignment, api.Assignment.id == api.Notebook.assignment_id)
            .filter(api.Assignment.name == self.assignment)
            .filter(api.Notebook.name == notebook, api.BaseCell.name == name)
        )
        return [cell_id for (cell_id,) in rows]


@contextmanager
def open_desk(course: Course, assignment: str) -> Iterator[Desk]:
    """All that is done at it is committed at the end, or none of it."""
    assignment = course.assignment(assignment)
    with open_store(course) as book:
        take_turn(book)
        try:
            desk = Desk(course, book, assignment)
        except api.MissingEntry:
            raise CourseError(
                f"Nothing has been graded: run `rlcourse grade {assignment}`."
            ) from None
        yield desk
        book.db.commit()
