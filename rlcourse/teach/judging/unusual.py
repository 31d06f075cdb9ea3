"""Edge cases for any exercise, made by bending the richest inputs of its parts.

Random inputs of ordinary size miss a cap, a stand-in for infinity, or a sum that is taken to be
empty because it is 0.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
from numpy.random import Generator

from rlcourse.checks.display import name_of
from rlcourse.checks.props import Lookup
from rlcourse.checks.reply import Call
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.answer import Answer, cases_of
from rlcourse.teach.judging.cases import Case
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.versions import alike

LARGE = 50_000
LARGE_NUMBERS, TIES, REPEATS = "very large numbers", "zeros and ties", "steps that repeat or cancel"
EXTREMES, SMALLEST = "extreme settings", "the smallest sizes"
GROWN = "values that start very far from 0"


def add_unusual_inputs(
    exercise: Exercise,
    settings: Mapping[str, Sequence[float]],
    fixed: Collection[str] = (),
    without: Collection[str] = (),
) -> None:
    """Add the edge cases of this module, but for those named in `without`.

    settings:  the extreme values that the statement allows, for any keywords that it has.
    fixed:     arrays of floats that are not rewards or values, and so must stay as they are.
    """
    for name, bend in BENDS.items():
        if name not in without:
            _add(exercise, name, bend, fixed, settings)


def add_grown_values(*exercises: Exercise, **largest: float) -> None:
    """Add an edge case for a loop that goes on learning: the arrays named start that far from 0."""
    for exercise in exercises:  # as in drawn cases, such numbers may cancel, so rounding is excused
        _add(exercise, GROWN, lambda bender: bender.grown(largest), (), {}, drawn=True)


def _add(
    exercise: Exercise,
    name: str,
    bend: Callable[["Bender"], Iterator[Call]],
    fixed: Collection[str],
    settings: Mapping[str, Sequence[float]],
    drawn: bool = False,
) -> None:
    assert exercise.rule, f"{exercise.name} has no rule"
    names = [*inspect.signature(exercise.rule).parameters]

    @exercise.edge_case(name, drawn=drawn)
    def _(answer: Answer, rng: Generator) -> None:
        # Students see the edge cases, so these are not made from the inputs that carry marks.
        richest = max(cases_of(exercise, answer.seed + 1), key=_richness)
        bender = Bender(_shortened(richest.call), names, fixed, settings)
        for case in alike(Case(exercise, richest.call), bend(bender)):
            answer.require(case)


def _richness(case: Case) -> tuple[int, ...]:
    """More kinds of ending, then fewer inputs that hide a term, then more entries."""
    inputs = case.call.inputs.values()
    flags = sum(bool(x.any()) for x in inputs if isinstance(x, np.ndarray) and x.dtype == bool)
    hiding = sum(x in (0, 1) for x in inputs if isinstance(x, float | int))
    hiding += sum(not x.any() for x in inputs if isinstance(x, np.ndarray) and x.dtype == float)
    return len(shrink.ends_of(case.call)) + flags, -hiding, shrink.size_of(case.call)


def _shortened(call: Call) -> Call:
    """The call with a tape of at most seven steps."""
    if not (found := shrink.tape_in(call)):
        return call
    episodes = found[1].episodes
    kept = zip(episodes, (4, 1, 2) if len(episodes) > 1 else (7,), strict=False)
    return shrink.with_episodes(call, [(s[-n - 1 :], r[-n:], end) for (s, r, end), n in kept])


def _near(middle: float, x: np.ndarray) -> np.ndarray:
    return (middle + LARGE / 4 * x / (4 + np.abs(x))).round()


def _shares(x: np.ndarray) -> np.ndarray:
    return (x / np.maximum(x.sum(axis=-1, keepdims=True), 1e-9)).round(3)


def _one_of_three(digit: int, x: np.ndarray) -> np.ndarray:
    return (digit * x).round() % 3 - 1


@dataclasses.dataclass
class Bender:
    """Makes unusual versions of one call."""

    call: Call
    names: Sequence[str]
    fixed: Collection[str]
    settings: Mapping[str, Sequence[float]]

    def _amounts(self, change: Callable[[np.ndarray], np.ndarray], tape: bool = True) -> Call:
        """The call with each reward and value changed. Equal numbers stay equal."""
        keys = [
            key
            for key in shrink.amounts(self.call, tape)
            if not isinstance(self.call.inputs[key], Lookup)
            and name_of(key, self.names) not in self.fixed
        ]
        return shrink.with_numbers(self.call, keys, change)

    def _averaging(self) -> dict[int | str, Lookup]:
        """Features that average the weights, so that no value is larger than they are."""
        return {
            key: Lookup(_shares(np.abs(value.table)))
            for key, value in self.call.inputs.items()
            if isinstance(value, Lookup)
        }

    def large(self) -> Iterator[Call]:
        """Everything far below 0 and then far above it."""
        for middle in -0.75, 0.75:
            yield self._amounts(functools.partial(_near, middle * LARGE)).changed(self._averaging())

    def grown(self, largest: Mapping[str, float]) -> Iterator[Call]:
        """Two steps at a time, with the arrays named far below 0 and then far above it."""
        for sign in -1, 1:
            arrays = {
                key: sign * largest[name] * np.resize([1, 0.25, 0.75, 0.5, 0.125], value.shape)
                for key, value in self.call.inputs.items()
                if (name := name_of(key, self.names)) in largest
            }
            yield from shrink.cuts(self.call.changed(arrays | self._averaging()), 2, 2)

    def ties(self) -> Iterator[Call]:
        yield self._amounts(np.zeros_like, tape=False)
        if not shrink.tape_in(self.call):
            for digit in 1, 10, 100:
                yield self._amounts(functools.partial(_one_of_three, digit))

    def repeats(self) -> Iterator[Call]:
        """One step twice over beside another, then episodes that add up to 0 or repeat."""
        if found := shrink.tape_in(self.call):
            states, _, end = found[1].episodes[-1]
            s, last = states[0], states[-1]
            paths = [([s, s, s, s, last], [1.0, 1.0, 4.0, 0.0], end)]
            yield shrink.with_episodes(self.call, paths)
            for paid in ([2.0, -2.0], [0.0], [1.0, 1.0, 4.0]) if end != "never" else ():
                yield shrink.with_episodes(self.call, [([s, last], [r], end) for r in paid])

    def extremes(self) -> Iterator[Call]:
        for key, value in self.call.inputs.items():
            for level in self.settings.get(name_of(key, self.names), ()):
                yield self.call.changed({key: type(value)(level)})

    def smallest(self) -> Iterator[Call]:
        """Each axis in turn has one entry."""
        for n in shrink.narrowable(self.call):
            if call := shrink.keeping(self.call, {n: [0]}):
                yield call


BENDS: dict[str, Callable[[Bender], Iterator[Call]]] = {
    LARGE_NUMBERS: Bender.large,
    TIES: Bender.ties,
    REPEATS: Bender.repeats,
    EXTREMES: Bender.extremes,
    SMALLEST: Bender.smallest,
}
