"""Clues from the wrong numbers of one small case: what moves them, and which way they went."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from rlcourse.checks.display import listed, name_of, plainly
from rlcourse.checks.props import Tape
from rlcourse.checks.reply import Call
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.cases import Case, Subject, Trial

NUDGE = 0.02  # too small to change which action is best, and large beside a rounding error
JUMP = 0.2  # a nudge that moves the right result this far has crossed a threshold


def _nudges(case: Case) -> dict[tuple[int | str, str], Case]:
    """The case with one setting, one reward or one row of an array moved a little."""
    calls: dict[tuple[int | str, str], Call] = {}
    for key, value in case.call.inputs.items():
        if isinstance(value, float) and value:
            calls[key, "{}"] = case.call.changed({key: value * (1 - NUDGE)})
        elif isinstance(value, Tape):
            for step in range(min(value.length, 4)):
                moved = iter(NUDGE * (np.arange(value.length) == step))
                episodes = [(s, [x + next(moved) for x in r], e) for s, r, e in value.episodes]
                tape = dataclasses.replace(value, episodes=episodes)
                calls[key, f"the reward of step {step + 1}"] = case.call.changed({key: tape})
        elif (array := shrink.array_in(value)) is not None and array.dtype.kind == "f":
            for where, other in _moved(array):
                calls[key, "{}" + where] = case.call.changed({key: shrink.in_form_of(value, other)})
    cases = {change: case.like(call) for change, call in calls.items()}
    return {change: other for change, other in cases.items() if other}


def _moved(array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if shrink.is_distribution(array):
        squashed = array ** (1 - NUDGE) * (1 + NUDGE * np.arange(array.shape[-1]))
        yield "", squashed / squashed.sum(axis=-1, keepdims=True)
    elif array.ndim:
        for index in np.ndindex(array.shape if array.size <= 6 else (min(len(array), 4),)):
            other = array.copy()
            other[index] += NUDGE
            yield f"[{', '.join(map(str, index))}]", other


def influences(subject: Subject, trial: Trial, names: Sequence[str]) -> Iterator[str]:
    """The inputs that a wrong number ignores though they matter, or heeds though they do not."""
    exercise, nudges = trial.case.exercise, trial.case.derived(_nudges)
    k, index = trial.wrong_entries[0]
    noise = 1e-6 if exercise.tolerance <= 1e-4 else exercise.tolerance / 5

    def moves(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> float:
        old, new = (exercise.view(arrays[k])[index] for arrays in (before, after))
        return float(abs(new - old) / (1 + abs(old)) / noise)

    def matters_nearby(key: int | str, nudged: Case) -> bool:
        """An input can play no part by coincidence, as gamma does beside a value of 0."""
        for (other_key, _), near in nudges.items():
            both = near.like(near.call.changed({key: nudged.call.inputs[key]}))
            if other_key != key and both:
                pairs = zip(*(c.allowed(trial.actions).results for c in (near, both)), strict=False)
                if any(moves(*pair) > 0.1 for pair in pairs):
                    return True
        return False

    again, *others = subject.try_all([dataclasses.replace(trial.case), *nudges.values()])
    if again.fault or again.actions != trial.actions or moves(trial.got, again.got):
        return  # the answer has random numbers of its own
    ignored, heeded = [], []
    allowed = trial.case.allowed(trial.actions).results
    for (key, pattern), other in zip(nudges, others, strict=True):
        if other.fault or other.actions != trial.actions:
            continue
        pairs = zip(allowed, other.case.allowed(trial.actions).results, strict=False)
        due, seen = [moves(*pair) for pair in pairs], moves(trial.got, other.got)
        if max(*due, seen) * noise > JUMP:
            continue
        if due[trial.nearest] > 5 and seen < 0.1:
            ignored.append(pattern.format(name_of(key, names)))
        elif max(due) < 0.1 and seen > 5 and not matters_nearby(key, other.case):
            heeded.append(pattern.format(name_of(key, names)))
    if ignored:
        yield f"Here that number should change with {_in_brief(ignored)}, but yours does not."
    if heeded:
        yield f"Here yours changes with {_in_brief(heeded)}, which should play no part in it."


def direction(trial: Trial, names: Sequence[str]) -> Iterator[str]:
    """After a single step, whether weights went the wrong way, or only the wrong distance."""
    call, k = trial.case.call, trial.wrong_entries[0][0]
    name = trial.case.exercise.returns[k]
    starts = [x for key, x in call.inputs.items() if name_of(key, names) == name]
    if not (starts and call.tape and call.tape.length == 1 and trial.got[k].ndim == 1):
        return
    moved, due = trial.got[k] - starts[0], trial.expected[k] - starts[0]
    if len({*np.abs(due).round(9)} - {0}) > 1 and moved.any():  # or else it could be chance
        times = moved @ due / (due @ due)
        if np.allclose(moved, times * due, 1e-5):
            yield f"Here your {name} moved along the right line, but {times:.3g} times as far."
        else:
            yield f"Here your {name} moved by {plainly(moved)}, not along {plainly(due)}."


def _in_brief(words: Sequence[str]) -> str:
    """A list in words, with three or more entries of one array taken together."""
    arrays = [word.partition("[")[0] for word in words]
    short = [
        f"several entries of {a}" if arrays.count(a) > 2 else w
        for a, w in zip(arrays, words, strict=True)
    ]
    return listed([*dict.fromkeys(short)])
