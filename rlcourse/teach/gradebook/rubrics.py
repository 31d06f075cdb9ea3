"""A question's rubric, and the items that each answer was given.

The mark itself is nbgrader's `manual_score`, so the formgrader may change it. A mark that differs
from what its items give was set by hand.
"""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from nbgrader import api
from sqlalchemy import JSON, String, Text
from sqlalchemy.orm import Mapped, mapped_column

from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.record import Format, Table, cell_key, split_key
from rlcourse.teach.gradebook.schemes import MarkScheme, read_schemes


class RubricItem(Table):
    __tablename__ = "rlcourse_rubric_item"
    assignment: Mapped[str] = mapped_column(String(128))
    cell: Mapped[str] = mapped_column(String(260))
    text: Mapped[str] = mapped_column(Text)
    points: Mapped[float]
    deducts: Mapped[bool]  # which `points` cannot say once they are 0
    # The points as last read from the source; None if the item is not there.
    in_source: Mapped[float | None] = mapped_column(default=None)
    position: Mapped[int] = mapped_column(default=0)
    id: Mapped[str] = mapped_column(String(32), primary_key=True, default_factory=api.new_uuid)


class Ticks(Table):
    """The items given to one answer, and who last marked it."""

    __tablename__ = "rlcourse_ticks"
    grade_id: Mapped[str] = mapped_column(String(32), primary_key=True)  # of nbgrader's Grade
    items: Mapped[list[str]] = mapped_column(JSON, default_factory=list)
    marker: Mapped[str] = mapped_column(Text, default="")
    # The browser tab that last saved, and the version that it left.
    saved_by: Mapped[str] = mapped_column(String(64), default="")
    saved_as: Mapped[str] = mapped_column(String(64), default="")


def take_turn(book: api.Gradebook) -> None:
    """Keep other writers out until the next commit, so that what is read stays true."""
    book.db.query(Format).update({Format.version: Format.version})


class Rubric:
    """The methods that change it return how many marks changed. They do not commit."""

    def __init__(self, book: api.Gradebook, assignment: str, cell: str, out_of: float) -> None:
        self.db, self.assignment, self.cell, self.out_of = book.db, assignment, cell, out_of
        rows = self.db.query(RubricItem).filter_by(assignment=assignment, cell=cell)
        self.items: list[RubricItem] = rows.order_by(RubricItem.position).all()

    @property
    def counts_down(self) -> bool:
        return bool(self.items) and self.items[0].deducts

    def score(self, ticked: Collection[str]) -> float:
        return self._bounded(self.counts_down * self.out_of + self._sum(ticked))

    def add(self, text: str, points: float) -> RubricItem:
        position = max((item.position + 1 for item in self.items), default=0)
        item = RubricItem(self.assignment, self.cell, text, points, points < 0, position=position)
        self.db.add(item)
        self.items.append(item)
        return item

    def set_points(self, item: RubricItem, points: float) -> int:
        with self._marking_again() as changed:
            item.points = points
        return len(changed)

    def remove(self, item: RubricItem) -> int:
        changed = self.set_points(item, 0.0)
        for ticks, _ in self.given():
            ticks.items = [other for other in ticks.items if other != item.id]
        self.items.remove(item)
        self.db.delete(item)
        return changed

    def follow(self, scheme: MarkScheme) -> int:
        """Take up what has been edited in the source. An item that an answer has is never lost."""
        known = {i.text: i.in_source for i in self.items if i.in_source is not None}
        if [*known.items()] == [*scheme.items.items()]:
            return 0
        in_use = {item for ticks, _ in self.given() for item in ticks.items}
        with self._marking_again() as changed:
            same = {item.text: item for item in self.items}
            others = {text: same[text] for text in known if text not in scheme.items}
            listed = []
            for text, points in scheme.items.items():
                item = same.get(text)
                if not item and (reworded := difflib.get_close_matches(text, others, 1, 0.7)):
                    item = others.pop(reworded[0])
                item = item or self.add(text, points)
                if item.in_source != points:
                    item.points = item.in_source = points
                    item.deducts = points < 0 if points else item.deducts
                item.text = text
                listed.append(item)
            for item in others.values():
                item.in_source = None
                if item.id not in in_use:
                    self.items.remove(item)
                    self.db.delete(item)
            self.items = listed + [item for item in self.items if item not in listed]
            for position, item in enumerate(self.items):
                item.position = position
        return len(changed)

    @contextmanager
    def _marking_again(self) -> Iterator[list[str]]:
        """A mark that was set by hand moves by as much as its items do. A stale one stays stale."""
        before = [
            (grade, ticks.items, self._sum(ticks.items), self.score(ticks.items))
            for ticks, grade in self.given()
            if grade.manual_score is not None
        ]
        changed: list[str] = []
        yield changed
        for grade, ticked, old_sum, old_score in before:
            if move := self._sum(ticked) - old_sum:
                old = grade.manual_score
                new = self.score(ticked) if old == old_score else self._bounded(old + move)
                grade.manual_score = new
                changed += [grade.id] * (new != old)

    def given(self) -> list[tuple[Ticks, Any]]:
        notebook, cell = split_key(self.cell)
        return list(
            self.db.query(Ticks, api.Grade)
            .join(api.Grade, api.Grade.id == Ticks.grade_id)
            .join(api.BaseCell, api.BaseCell.id == api.Grade.cell_id)
            .join(api.Notebook, api.Notebook.id == api.BaseCell.notebook_id)
            .join(api.Assignment, api.Assignment.id == api.Notebook.assignment_id)
            .filter(api.Assignment.name == self.assignment)
            .filter(api.Notebook.name == notebook, api.BaseCell.name == cell)
        )

    def _sum(self, ticked: Collection[str]) -> float:
        return sum(item.points for item in self.items if item.id in ticked)

    def _bounded(self, score: float) -> float:
        return round(min(max(score, 0.0), self.out_of), 6)


def read_rubrics(book: api.Gradebook, assignment: str) -> dict[str, Rubric]:
    """A rubric, perhaps empty, for each cell that a person marks."""
    rubrics = {}
    for notebook in book.find_assignment(assignment).notebooks:
        answers = {cell.name for cell in notebook.solution_cells}
        for cell in [c for c in notebook.grade_cells if c.name in answers] + notebook.task_cells:
            key = cell_key(notebook.name, cell.name)
            rubrics[key] = Rubric(book, assignment, key, cell.max_score)
    return rubrics


def follow_source(course: Course, book: api.Gradebook, assignment: str) -> int:
    """Bring every rubric into line with the source. Returns how many marks that changed."""
    schemes = read_schemes(course, assignment)
    take_turn(book)
    rubrics = read_rubrics(book, assignment)
    changed = sum(rubrics[cell].follow(schemes[cell]) for cell in rubrics.keys() & schemes.keys())
    book.db.commit()
    return changed


def items_given(book: api.Gradebook, assignment: str) -> dict[tuple[str, str], list[RubricItem]]:
    """The items that each marked answer has, by the id of the work and the key of the cell."""
    rubrics = read_rubrics(book, assignment)
    return {
        (grade.student.id, cell): [item for item in rubric.items if item.id in ticks.items]
        for cell, rubric in rubrics.items()
        for ticks, grade in rubric.given()
        if grade.manual_score is not None
    }
