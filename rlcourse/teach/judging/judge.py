"""Judge an answer with a course's hidden checks, from outside the student's process."""

import contextlib
import functools
import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rlcourse.checks.reply import Ask, Caller, Wrong
from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.parts import Part
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.answer import Answer, cases_of, demands_of
from rlcourse.teach.judging.cases import Subject
from rlcourse.teach.judging.contest import Contest
from rlcourse.teach.judging.drawing import WITNESSES
from rlcourse.teach.judging.exercise import Exercise, Property
from rlcourse.teach.judging.explain import Explainer, Explanation, Failure, without_quotes
from rlcourse.teach.judging.samples import Sample
from rlcourse.teach.judging.versions import SCALE, magnitudes

SECONDS = 10.0  # of CPU time for one call; a reference answer needs a few thousandths of a second
SLOW = 4.0  # seconds for the parts, after which the many drawn cases could use up the time limit
ONLY_AN_EDGE = "It passed all the main checks. This part is named for its inputs, not for a cause."
_MARKS = re.compile(r"""^marks\(\s*["'](\w+)["']\s*\)""", re.MULTILINE)


class Lost(Exception):
    """Raised by `ask` when the student's process hit a limit or died. The message says which."""


@dataclass(frozen=True)
class Verdict:
    """The marks for one exercise."""

    parts: list[Part]

    @property
    def points(self) -> float:
        return sum(part.points for part in self.parts)

    @property
    def max_points(self) -> float:
        return sum(part.max_points for part in self.parts)


def judge(root: Path, exercise: str, ask: Ask, *, seed: int = 0, term_seed: int = 0) -> Verdict:
    """Run an exercise's hidden checks. `ask` takes a request to `serve` and returns its reply.

    A contest's tasks come from `term_seed`. By default they are the students' practice tasks.
    """
    assignment, checks = catalogue.find(root, exercise)
    if isinstance(checks, Contest):
        try:
            return Verdict([checks.mark(root, ask, term_seed, SECONDS)])
        except (Lost, Wrong) as error:
            return Verdict([checks.no_marks(str(error))])

    def explain(sitting: Hearing, failures: Mapping[str, Failure]) -> dict[str, Explanation]:
        if not failures:
            return {}
        references = catalogue.references(root, assignment)
        explainer = Explainer(checks, sitting.subject, seed, references)
        with sitting.ending_if_lost():
            explainer.explain(failures)
        return explainer.found

    first = attempt(checks, ask, seed)
    if first.failures and first.subject.caller.tidied and not first.hopeless:
        # The answer may rely on what its notebook made of `np` or of a built-in name.
        untidy = attempt(checks, ask, seed, helpers=None)
        first = untidy if untidy.points > first.points else first
    told = explain(first, first.failures)
    if first.failures and checks.uses and (not first.hopeless or first.hopeless.kind == "loop"):
        # The fault may lie in an earlier exercise, so its reference answer stands in. From here
        # on, text from the student's process could quote that answer: show none of it.
        cells = catalogue.answer_cells(root, assignment)
        second = attempt(checks, ask, seed, "\n".join(cells[name].solved() for name in checks.uses))
        if second.points > first.points:
            new = {
                part: without_quotes(failure)
                for part, failure in second.failures.items()
                if part not in told or failure.about is not first.failures[part].about
            }
            told = {part: told[part] for part in second.failures if part not in new}
            told |= explain(second, new)
    return _verdict(checks, told)


class Hearing:
    """One pass through an exercise's parts."""

    def __init__(self, checks: Exercise, ask: Ask, helpers: str | None, seconds: float) -> None:
        self.checks = checks
        self.subject = Subject(Caller(ask, checks.name, seconds, helpers, checks.may_call))
        self.failures: dict[str, Failure] = {}

    @property
    def hopeless(self) -> Wrong | None:
        """The fault, such as an endless loop, after which nothing more is asked."""
        return self.subject.caller.hopeless

    @property
    def points(self) -> float:
        parts = self.checks.properties.values()
        return sum(-p.deduction if p.name in self.failures else p.points for p in parts)

    @contextlib.contextmanager
    def ending_if_lost(self) -> Iterator[None]:
        try:
            yield
        except Lost as error:
            self.subject.caller.hopeless = Wrong(str(error), "lost")

    def try_part(self, part: Property, seed: int) -> Failure | None:
        """Why the answer fails this part, or None if it passes."""
        if self.hopeless:
            same = (f for f in self.failures.values() if f.wrong is self.hopeless)
            return next(same, Failure(self.hopeless, self.subject.cause_of(self.hopeless)))
        if part.needs in self.failures:
            return Failure(Wrong(f'This part counts only once "{part.needs}" is right.', "needs"))
        return self._sit(part, seed)

    def try_edge_cases(self, seed: int) -> dict[str, Failure]:
        """The first edge case that the answer fails, if any. Their calls go in one request."""
        slow = time.monotonic() - self.subject.started > SLOW
        edges = [edge for edge in _plainest_first(self.checks, seed) if not (slow and edge.drawn)]
        with self.ending_if_lost():
            self.subject.fetch(demands_of(self.checks, seed, edges))
        for edge in edges:
            if failure := self._sit(edge, seed):
                return {edge.name: failure}
        return {}

    def _sit(self, part: Property, seed: int) -> Failure | None:
        answer, before = (
            Answer(self.checks, self.subject, frozenset(self.failures), seed),
            self.hopeless,
        )
        try:
            with self.ending_if_lost():
                answer.sit(part)
        except Wrong as wrong:
            return Failure(wrong, answer.latest)
        return Failure(self.hopeless, answer.latest) if self.hopeless and not before else None


@functools.lru_cache(maxsize=256)
def _plainest_first(checks: Exercise, seed: int) -> list[Property]:
    """The edge cases, so ordered that a slip is put down to vast numbers only if it needs them."""

    def rank(edge: Property) -> tuple[bool, bool, int]:
        sizes = [x for case in cases_of(checks, seed, [edge]) for x in magnitudes(case.call)]
        scale = int(math.log(max([1, *sizes]), SCALE))  # ones, thousands, millions
        return edge.drawn, edge.name == WITNESSES, scale

    return sorted(checks.edge_cases, key=rank)


def passes(checks: Exercise, ask: Ask, seed: int, seconds: float = SECONDS) -> bool:
    """Whether the answer, as it stands, earns full marks. Nothing is explained."""
    sitting = Hearing(checks, ask, None, seconds)
    failed = any(sitting.try_part(part, seed) for part in checks.parts)
    return not (failed or sitting.try_edge_cases(seed))


def attempt(checks: Exercise, ask: Ask, seed: int, helpers: str | None = "") -> Hearing:
    """Try every part, with `np` and the built-ins restored unless `helpers` is None."""
    sitting = Hearing(checks, ask, helpers, SECONDS)
    for part in checks.parts:
        if failure := sitting.try_part(part, seed):
            sitting.failures[part.name] = failure
    sitting.failures = sitting.failures or sitting.try_edge_cases(seed)
    if sitting.hopeless and sitting.hopeless.kind == "borrowed":
        sitting.failures = {part.name: Failure(sitting.hopeless) for part in checks.parts}
    return sitting


def _verdict(checks: Exercise, told: Mapping[str, Explanation]) -> Verdict:
    """The parts. An edge case that failed is shown as one more, carved out of the largest."""
    parts = [_marked(checks, part, told) for part in checks.parts]
    for edge in (edge for edge in checks.edge_cases if edge.name in told):
        k = max(range(len(parts)), key=lambda k: parts[k].points)
        cost = min(edge.deduction, parts[k].points)
        parts[k] = replace(
            parts[k], points=parts[k].points - cost, max_points=parts[k].points - cost
        )
        why = replace(told[edge.name], depends=[ONLY_AN_EDGE, *told[edge.name].depends])
        parts.append(_marked(checks, edge._replace(points=cost), {edge.name: why}))
    return Verdict(parts)


def _marked(checks: Exercise, part: Property, told: Mapping[str, Explanation]) -> Part:
    points = float(part.points)
    if part.name not in told:
        return Part(part.name, points, points, "Correct.")
    why = told[part.name]
    if why.kind == "needs" and part.needs and part.needs in told:
        first = _marked(checks, checks.properties[part.needs], told)
        return Part(part.name, 0.0, points, f"{why.headline}\n{first.message}", rerun=first.rerun)
    label = checks.label(why.kind)
    section = getattr(label, "section", None) or part.section or checks.section
    depends = " ".join(why.depends) or None
    name = str(label) if label else None
    return Part(part.name, 0.0, points, why.text(checks), name, section, depends, why.rerun)


def exercise_of(cell_source: str) -> str | None:
    """The exercise that a source test cell marks; None for an ordinary nbgrader test cell."""
    match = _MARKS.search(cell_source)
    return match[1] if match else None


def sample_answers(root: Path, assignment: str) -> dict[str, list[Sample]]:
    """Right and wrong answers to each exercise, the reference first."""
    cells = catalogue.answer_cells(root, assignment)
    listed = (root / "solutions" / "checks" / "answers" / f"{assignment}.py").is_file()
    edits = catalogue.load(root, f"answers.{assignment}").ANSWERS if listed else {}
    samples = {}
    for name, checks in catalogue.exercises(root, assignment).items():
        samples[name] = [Sample(cells[name].solved(), True, None)]
        for edit in edits.get(name, []):
            label = checks.label(edit.mistake)
            if edit.mistake and not label:
                raise CourseError(f"{name} has no mistake with the key {edit.mistake!r}.")
            samples[name].append(
                Sample(edit.apply(cells[name]), edit.correct, label and str(label))
            )
    return samples
