"""What the marking page asks of the server. Each request is one transaction."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from nbgrader import api

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.arrangements import read_arrangements
from rlcourse.teach.gradebook.claims import Claim
from rlcourse.teach.gradebook.rubrics import follow_source, take_turn
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.term import markup
from rlcourse.teach.term.marking import views
from rlcourse.teach.term.marking.desk import Desk, Script, open_desk
from rlcourse.teach.term.students import full_name

Json = dict[str, Any]
HOLD_SECONDS = 180  # An open page renews its claim well within this.
MAX_ITEMS, MAX_ITEM_LENGTH = 26, 2000
_USUAL_COMMENTS = 9


def answer_request(course: Course, assignment: str, action: str, request: Json) -> Json:
    with open_desk(course, assignment) as desk:
        if action == "start":
            return _start(desk)
        sitting = MarkerTab(desk, request)
        return ACTIONS[action](sitting) | sitting.progress()


def _start(desk: Desk) -> Json:
    marked_again = follow_source(desk.course, desk.book, desk.assignment)
    take_turn(desk.book)
    questions = [
        asdict(briefing) | {"left": sum(not s.is_marked for s in desk.scripts(briefing.cell))}
        for briefing in views.briefings(desk)
    ]
    shows_rubric = Term.of(desk.course.config).show_rubric
    return {"questions": questions, "marked_again": marked_again, "shows_rubric": shows_rubric}


class MarkerTab:
    """One browser tab at work on one question."""

    def __init__(self, desk: Desk, request: Json) -> None:
        self.desk, self.request = desk, request
        self.tab, self.marker = str(request["tab"])[:64], str(request["marker"])[:80]
        self.rubric = desk.rubric(request["question"])
        self.scripts = desk.scripts(self.rubric.cell)
        self.here = next((s for s in self.scripts if s.id == request.get("answer")), None)

    @property
    def script(self) -> Script:
        if self.here is None:
            raise CourseError("That answer is no longer there to be marked.")
        return self.here

    def next(self) -> Json:
        """The first unmarked answer after this one that nobody else has."""
        start = self.here.number if self.here else 0
        waiting = [s for s in self.scripts[start:] + self.scripts[:start] if not s.is_marked]
        free = [script for script in waiting if not self._other(script)]
        self.here = next((script for script in free if script.is_current), None)
        if self.here:
            return self.open()
        self._let_go()
        graded = {script.work for script in self.scripts if script.is_current}
        return {"answer": None, "ungraded": len(self.desk.works - graded)}

    def open(self) -> Json:
        """An answer that someone else has is only shown, unless the request says `take`."""
        self._let_go()
        if self.request.get("take") or not self._other(self.script):
            self._hold()
        answer, rest = views.cells_of(self.script)
        page = {"html": views.shown(answer), "has_more": bool(rest), "who": self._who()}
        return {"answer": page | self._state()}

    def rest(self) -> Json:
        return {"rest": views.shown(views.cells_of(self.script)[1])}

    def stay(self) -> Json:
        """Keep the claim alive."""
        if self.here and not self._other(self.here):
            self._hold()
        return {"state": self.here and self._state()}

    def save(self) -> Json:
        """Take the request's `mark` and `comment`, unless that would undo what it has not seen."""
        script, request, ticks = self.script, self.request, self.script.ticks
        # The reply to this tab's last save may have been lost.
        is_ours = ticks and (ticks.saved_by, ticks.saved_as) == (self.tab, script.version)
        if other := self._other(script):
            return {"conflict": f"{other} has this answer now."}
        if not script.is_current or request["text"] != script.text:
            return {"conflict": "The student has handed in again since you opened this answer."}
        if request["version"] != script.version and not is_ours:
            return {"conflict": "Someone else has changed this mark or comment."}
        if mark := request.get("mark"):
            script.mark(mark["items"], mark["score"], self.marker)
        elif "mark" in request:
            script.unmark()
        if "comment" in request:
            script.write_comment(request["comment"])
        ticks = script.own_ticks()
        ticks.saved_by, ticks.saved_as = self.tab, script.version
        return self.stay()

    def edit_rubric(self) -> Json:
        """Add an item, or change its points, or remove it."""
        rubric, request, changed = self.rubric, self.request, 0
        item = next((item for item in rubric.items if item.id == request.get("item")), None)
        points = float(request.get("points", 0))
        if not math.isfinite(points) or abs(points) > rubric.out_of:
            raise CourseError(f"An item can be worth {rubric.out_of:g} at most.")
        if "item" not in request:
            text = " ".join(request["words"].split())
            if not 0 < len(text) <= MAX_ITEM_LENGTH or len(rubric.items) >= MAX_ITEMS:
                raise CourseError(
                    f"A rubric has up to {MAX_ITEMS} items of 1 to {MAX_ITEM_LENGTH} characters."
                )
            rubric.add(text, points)
        elif item is None:
            raise CourseError("That item has been taken out of the rubric.")
        elif "points" not in request:
            if item.in_source is not None:
                raise CourseError("That item is in the source notebook. Remove it there.")
            changed = rubric.remove(item)
        elif points and item.deducts != (points < 0):
            raise CourseError(
                f"That item {'takes' if item.deducts else 'gives'} marks: keep its sign."
            )
        else:
            changed = rubric.set_points(item, points)
        return self.stay() | {"marked_again": changed}

    def progress(self) -> Json:
        """The rubric and the class, as they stand after the request."""
        given = Counter(item for script in self.scripts for item in script.items)
        said = self.desk.comments(self.rubric.cell).with_entities(api.Comment.manual_comment)
        comments = Counter(text for (text,) in said if text)
        return {
            "counts_down": self.rubric.counts_down,
            "rubric": [
                {
                    "id": item.id,
                    "html": markup.markdown(item.text),
                    "points": item.points,
                    "in_source": item.in_source,
                    "given": given[item.id],
                }
                for item in self.rubric.items
            ],
            "answers": [
                {
                    "id": script.id,
                    "marked": script.is_marked,
                    "score": script.grade.manual_score or 0,
                    "items": script.items,
                    "other": self._other(script),
                }
                for script in self.scripts
            ],
            "comments": [text for text, _ in comments.most_common(_USUAL_COMMENTS)],
        }

    def _state(self) -> Json:
        script = self.script
        return {
            "id": script.id,
            "number": script.number,
            "text": script.text,
            "version": script.version,
            "items": script.items,
            "score": script.grade.manual_score,
            "is_blank": script.grade.auto_score is not None,
            "extra_credit": script.grade.extra_credit,
            "is_stale": script.is_stale,
            "is_current": script.is_current,
            "marker": script.ticks.marker if script.ticks else "",
            "other": self._other(script),
            "comment": script.comment,
            "preview": markup.markdown(script.comment),
        }

    def _who(self) -> str:
        work, desk = self.script.work, self.desk
        arranged = read_arrangements(desk.book, desk.assignment).get(work)
        student = desk.db.get(api.Student, work)
        name = (arranged and arranged.group) or full_name(student.first_name, student.last_name)
        return f"{name} ({work})" if name else work

    def _other(self, script: Script) -> str:
        """Who else has it; empty if nobody does."""
        claim = script.claim
        if claim is None or claim.holder == self.tab:
            return ""
        return (claim.marker or "Another marker") + "'s sheet" * (claim.until is None)

    def _hold(self) -> None:
        self.script.hold(self.tab, self.marker, time.time() + HOLD_SECONDS)

    def _let_go(self) -> None:
        self.desk.db.query(Claim).filter_by(holder=self.tab).delete()


ACTIONS: dict[str, Callable[[MarkerTab], Json]] = {
    "next": MarkerTab.next,
    "open": MarkerTab.open,
    "rest": MarkerTab.rest,
    "stay": MarkerTab.stay,
    "save": MarkerTab.save,
    "rubric": MarkerTab.edit_rubric,
}
