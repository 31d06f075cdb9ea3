"""Clues from the wrong numbers of one small case: what moves them, and which way they went."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from rlcourse.checks.display import listed, name_of, plainly
from rlcourse.checks.props import Tape
from rlcourse.checks.reply import Call
from rlcourse.teach.judging import rounding, shrink
from rlcourse.teach.judging.cases import Case, Subject, Trial
from rlcourse.teach.judging.versions import alike

NUDGE = 0.02  # too small to change which action is best, and large beside a rounding error
SHOVES = 0.6, -0.7, 20  # an input that has no say must have none after these moves either
JUMP = 0.2  # a nudge that moves the right result this far has crossed a threshold

Place = tuple[int | str, str]  # an input, and words for a part of it with {} for its name


def _moves(case: Case, by: float) -> dict[Place, Case]:
    """The case with one setting, one reward or one row of an array moved."""
    calls: dict[Place, Call] = {}
    share = min(abs(by), 0.9)
    for key, value in case.call.inputs.items():
        if isinstance(value, float) and value:
            goal = 0.0 if by > 0 else 1.0  # a rate must stay between these
            calls[key, "{}"] = case.call.changed({key: value + share * (goal - value)})
        elif isinstance(value, Tape):
            rewards = [r for _, paid, _ in value.episodes for r in paid]
            for step, reward in enumerate(rewards[:4]):
                tape = shrink.with_reward(value, step, reward + 2 * by)
                calls[key, f"the reward of step {step + 1}"] = case.call.changed({key: tape})
        elif (array := shrink.array_in(value)) is not None and array.dtype.kind == "f":
            for where, other in _moved(array, by, share):
                calls[key, "{}" + where] = case.call.changed({key: shrink.in_form_of(value, other)})
    cases = {place: case.like(call) for place, call in calls.items()}
    return {place: other for place, other in cases.items() if other}


def _moved(array: np.ndarray, by: float, share: float) -> Iterator[tuple[str, np.ndarray]]:
    if shrink.is_distribution(array):
        towards = np.arange(1.0, array.shape[-1] + 1)[:: 1 if by > 0 else -1] ** 2
        yield "", (1 - share) * array + share * towards / towards.sum()
    elif array.ndim:
        for index in np.ndindex(array.shape if array.size <= 6 else (min(len(array), 4),)):
            other = array.copy()
            other[index] += by * max(2, np.abs(array[index]).max())
            yield f"[{', '.join(map(str, index))}]", other


def _nudges(case: Case) -> dict[Place, Case]:
    return _moves(case, NUDGE)


def _without_zeros(call: Call) -> Call:
    """A 0 that is there only to make the arithmetic easy can hide what a number depends on."""
    return shrink.with_numbers(call, shrink.amounts(call, tape=False), lambda x: x + (x == 0))


def _further(case: Case) -> dict[Place, list[tuple[Case, Case]]]:
    """For each place, pairs of cases that differ there: by far, and among other inputs."""
    calls = [case.call, _without_zeros(case.call)]
    twins = alike(case, map(rounding.redrawn, calls, range(2)))
    # A setting such as 0.5 may happen to cancel a term.
    settings = {key for key, value in case.call.inputs.items() if isinstance(value, float)}
    for by in SHOVES[:2]:
        twins += [moved for (key, _), moved in _moves(case, by).items() if key in settings]
    found: dict[Place, list[tuple[Case, Case]]] = {}
    for start, by in [*((case, by) for by in SHOVES), *((twin, NUDGE) for twin in twins)]:
        for place, moved in _moves(start, by).items():
            found.setdefault(place, []).append((start, moved))
    return found


def influences(subject: Subject, trial: Trial, names: Sequence[str]) -> Iterator[str]:
    """The inputs that a wrong number ignores though they matter, or heeds though they do not."""
    exercise, nudges = trial.case.exercise, trial.case.derived(_nudges)
    k, index = trial.wrong_entries[0]
    noise = 1e-6 if exercise.tolerance <= 1e-4 else exercise.tolerance / 5

    def gap(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> float:
        old, new = (exercise.view(arrays[k])[index] for arrays in (before, after))
        return float(abs(new - old) / (1 + abs(old)))

    def due(before: Case, after: Case) -> list[float]:
        """How far each right result moves."""
        results = (case.allowed(trial.actions).results for case in (before, after))
        return [gap(*pair) for pair in zip(*results, strict=False)]

    def stays(before: Case, after: Case) -> bool:
        """Whether the answer's number does not move, as far as like can be compared with like."""
        old, new = subject.trial(before), subject.trial(after)
        return (
            bool(old.fault or new.fault) or old.actions != new.actions or not gap(old.got, new.got)
        )

    again, *others = subject.try_all([dataclasses.replace(trial.case), *nudges.values()])
    if again.fault or again.actions != trial.actions or gap(trial.got, again.got):
        return  # the answer has random numbers of its own
    ignored, heeded = [], []
    for place, other in zip(nudges, others, strict=True):
        if not other.fault and other.actions == trial.actions:
            right, seen = due(trial.case, other.case), gap(trial.got, other.got)
            if max(*right, seen) <= JUMP:
                ignored += [place] * (right[trial.nearest] > 5 * noise and not seen)
                heeded += [place] * (max(right) < noise / 10 and seen > 5 * noise)
    further = trial.case.derived(_further) if ignored or heeded else {}
    subject.fetch([case for place in ignored for pair in further.get(place, []) for case in pair])
    ignored = [p for p in ignored if all(stays(*pair) for pair in further.get(p, []))]
    heeded = [p for p in heeded if all(max(due(*two)) < noise / 10 for two in further.get(p, []))]
    if words := ignored and _in_brief(ignored, names):
        yield f"In this case that number should change with {words}, but yours does not."
    if words := heeded and _in_brief(heeded, names):
        yield f"In this case yours changes with {words}, and the right number does not."


def direction(trial: Trial, names: Sequence[str]) -> Iterator[str]:
    """After a single step, whether weights went the wrong way, or only the wrong distance."""
    call, k = trial.case.call, trial.wrong_entries[0][0]
    name = trial.case.exercise.returns[k]
    starts = [x for key, x in call.inputs.items() if name_of(key, names) == name]
    if not (starts and call.tape and call.tape.length == 1 and trial.got[k].ndim == 1):
        return
    if len(trial.case.allowed(trial.actions).results) > 1:  # then we do not know which it meant
        return
    moved, due = trial.got[k] - starts[0], trial.expected[k] - starts[0]
    if len({*np.abs(due).round(9)} - {0}) > 1 and moved.any():  # or else it could be chance
        times = moved @ due / (due @ due)
        if np.allclose(moved, times * due, 1e-5):
            yield f"Here your {name} moved along the right line, but by {times:.3g} times as much."
        else:
            yield f"Here your {name} moved by {plainly(moved)}, not along {plainly(due)}."


def _in_brief(places: Sequence[Place], names: Sequence[str]) -> str:
    """A list in words, with three or more entries of one array taken together."""
    words = [pattern.format(name_of(key, names)) for key, pattern in places]
    arrays = [word.partition("[")[0] for word in words]
    short = [
        f"several entries of {a}" if arrays.count(a) > 2 else w
        for a, w in zip(arrays, words, strict=True)
    ]
    return listed([*dict.fromkeys(short)])
