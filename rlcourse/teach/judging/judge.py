"""Judge an answer with a course's hidden checks, from outside the student's process."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rlcourse.checks.reply import Ask, Fault, Wrong
from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.parts import Part
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.answer import Answer
from rlcourse.teach.judging.exercise import Exercise, Property
from rlcourse.teach.judging.samples import Sample

_MARKS = re.compile(r"""^marks\(\s*["'](\w+)["']\s*\)""", re.MULTILINE)
_HOPELESS = ("loop", "missing")  # faults after which asking again would only waste time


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


def judge(root: Path, exercise: str, ask: Ask, *, seed: int = 0) -> Verdict:
    """Run an exercise's hidden checks. `ask` takes a request to `serve` and returns its reply."""
    assignment, checks = catalogue.find(root, exercise)
    failures: dict[str, Wrong | None] = {}
    lost = None
    try:
        for part, failure in _attempts(checks, ask, "", seed, passed=set()):
            failures[part] = failure
        if checks.uses and any(failures.values()):
            # The fault may lie in an earlier exercise, so its reference answer stands in. From
            # here on, text from the student's process could quote that answer: show none of it.
            cells = catalogue.answer_cells(root, assignment)
            helpers = "\n".join(cells[name].solved() for name in checks.uses)
            passed = {part for part, failure in failures.items() if not failure}
            for part, failure in _attempts(checks, ask, helpers, seed, passed):
                if not isinstance(failure, Fault):
                    failures[part] = failure
    except Lost as error:
        lost = Wrong(str(error))
    if borrowed := next((f for f in failures.values() if f and f.kind == "borrowed"), None):
        failures = {part.name: borrowed for part in checks.parts}
    if any(f and f.kind in checks.mistakes for f in failures.values()):
        # Another part found the cause, so an input that came back unchanged is only a symptom.
        for part, failure in failures.items():
            if failure and failure.kind == "unchanged":
                failures[part] = Wrong(str(failure))
    return Verdict([_marked(checks, part, failures.get(part.name, lost)) for part in checks.parts])


def _attempts(
    checks: Exercise, ask: Ask, helpers: str, seed: int, passed: set[str]
) -> Iterator[tuple[str, Wrong | None]]:
    """Try each part that has not passed yet, and yield its name and its failure."""
    failure = None
    for part in checks.parts:
        if part.name in passed:
            continue
        if not (failure and failure.kind in _HOPELESS):
            if part.needs and part.needs not in passed:
                failure = Wrong(f'This part counts only once "{part.needs}" is right.')
            else:
                failure = try_part(checks, part, ask, seed, helpers)
        if not failure:
            passed.add(part.name)
        yield part.name, failure


def try_part(
    checks: Exercise, part: Property, ask: Ask, seed: int, helpers: str = ""
) -> Wrong | None:
    """Why the answer fails this part, or None if it passes.

    It is tried with `np` and the built-ins restored. If that fails, it may rely on what the
    notebook made of those names, so it is also tried as it stands.
    """
    failure = None
    for answer in Answer(checks, ask, helpers), Answer(checks, ask, None):
        try:
            part.test(answer, np.random.default_rng([seed, zlib.crc32(part.name.encode())]))
        except Wrong as wrong:
            failure = failure or wrong
            if helpers or not answer.tidied or wrong.kind in _HOPELESS:
                break
        else:
            return None
    return failure


def _marked(checks: Exercise, part: Property, failure: Wrong | None) -> Part:
    points = float(part.points)
    if failure is None:
        return Part(part.name, points, points, "Correct.")
    message, label = str(failure), checks.label(failure.kind)
    if failure.kind in checks.mistakes:
        message += f" Your numbers match {label}."
    return Part(part.name, 0.0, points, message, label, checks.section)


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
            samples[name].append(Sample(edit.apply(cells[name]), edit.correct, label))
    return samples
