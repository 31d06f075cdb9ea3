"""Describe a mistake that nobody listed, if it amounts to the right method on altered inputs."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from rlcourse.checks.display import name_of
from rlcourse.checks.props import Tape
from rlcourse.checks.reply import Call, differs
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.cases import NO_RESULT, Subject, Trial

FEWEST = 3  # failures that it must account for

Change = Callable[[Any], Any]
OF_A_SETTING: dict[str, Change] = {
    **{f"{c:g}": lambda x, c=c: c for c in (0.0, 1.0, 0.5, 0.9, 0.99, 0.1, 0.01, 0.001)},
    "1 - {}": lambda x: 1 - x,
    "{} squared": lambda x: x * x,
    "the square root of {}": np.sqrt,
    "1 / {}": lambda x: 1 / x,
    "minus {}": lambda x: -x,
    "2 × {}": lambda x: 2 * x,
    "{} / 2": lambda x: x / 2,
}
OF_A_COUNT: dict[str, Change] = {
    "1": lambda x: 1,
    "{} + 1": lambda x: x + 1,
    "{} - 1": lambda x: x - 1,
}
OF_AN_ARRAY: dict[str, Change] = {
    "zeros": np.zeros_like,
    "ones": np.ones_like,
    "minus {}": np.negative,
    "the absolute values of {}": np.abs,
    "{} in reverse order": lambda x: x[::-1],
    "{} cut to whole numbers": np.trunc,
}
OF_CHANCES: dict[str, Change] = {
    "equal chances": lambda x: np.full_like(x, 1 / x.shape[-1]),
    "a sure choice of the likeliest entry": lambda x: np.eye(x.shape[-1])[x.argmax(axis=-1)],
}
OF_REWARDS: dict[str, Change] = {
    "with every reward 0": np.zeros_like,
    "with the rewards' signs reversed": np.negative,
    "with the rewards cut to whole numbers": np.trunc,
    "with the rewards clipped to ±1": lambda x: x.clip(-1, 1),
}
OF_A_RESULT: dict[str, Change] = {
    "with the sign reversed": np.negative,
    "cut to whole numbers": np.trunc,
    "rounded": np.round,
    "in reverse order": np.flip,
    "doubled": lambda x: 2 * x,
    "halved": lambda x: x / 2,
    "plus 1": lambda x: x + 1,
    "minus 1": lambda x: x - 1,
}


def lookalike(subject: Subject, small: Trial, names: Sequence[str]) -> Iterator[str]:
    """The first alteration that gives the answer's result on every input that it has met."""
    trials = [t for t in subject.trials.values() if not t.fault]
    if sum(not t.passed for t in trials) < FEWEST:
        return
    trials = [small, *sorted(trials, key=lambda trial: trial.passed)]
    for words, alter in _alterations(small.case.call, names):
        if all(_fits_inputs(trial, alter) for trial in trials):
            yield f"On every input tried, your numbers are what the right method gives {words}."
            return
    for k, name in enumerate(small.case.exercise.returns):
        for words, change in OF_A_RESULT.items():
            if all(_fits_result(trial, k, change) for trial in trials) and _is_wrong(small, k):
                yield f"On every input tried, what you gave for {name} was right but {words}."
                return
        if _is_wrong(small, k) and _is_always_whole(trials, k):
            yield f"On every input tried, your {name} held whole numbers only."
            return


def _alterations(call: Call, names: Sequence[str]) -> Iterator[tuple[str, Callable[[Call], Call]]]:
    def one(key: int | str, change: Change) -> Callable[[Call], Call]:
        return lambda call: shrink.with_numbers(call, [key], change)

    def moved(*moves: tuple[int | str, int | str]) -> Callable[[Call], Call]:
        return lambda call: call.changed({to: call.inputs[source] for source, to in moves})

    for a, b in itertools.permutations(call.inputs, 2):
        if _form(call.inputs[a]) and _form(call.inputs[a]) == _form(call.inputs[b]):
            first, second = name_of(a, names), name_of(b, names)
            yield f"with {first} and {second} swapped", moved((a, b), (b, a))
            yield f"with {first} in place of {second}", moved((a, b))
    for key, value in call.inputs.items():
        name = name_of(key, names)
        if isinstance(value, Tape):
            yield from ((words, one(key, change)) for words, change in OF_REWARDS.items())
        for words, change in _changes(call, key).items():
            yield f"with {words.format(name)} in place of {name}", one(key, change)


def _form(value: Any) -> Any:
    """What two inputs must share for one to be taken for the other."""
    if (array := shrink.array_in(value)) is not None:
        return type(value), array.dtype, array.shape
    return isinstance(value, float)


def _changes(call: Call, key: int | str) -> dict[str, Change]:
    value = call.inputs[key]
    if (array := shrink.array_in(value)) is not None and array.dtype.kind == "f":
        return OF_CHANCES if shrink.is_distribution(array) else OF_AN_ARRAY
    if isinstance(value, float):
        return OF_A_SETTING
    return OF_A_COUNT if key in shrink.counts(call) else {}


def _fits_inputs(trial: Trial, alter: Callable[[Call], Call]) -> bool:
    try:
        other = trial.case.like(alter(trial.case.call))
        return other is not None and other.allowed(trial.actions).admits(trial.flat)
    except NO_RESULT:
        return False


def _fits_result(trial: Trial, k: int, change: Change) -> bool:
    view, tolerance = trial.case.exercise.view, trial.case.exercise.tolerance
    return not differs(view(trial.got[k]), view(change(trial.expected[k])), tolerance).any()


def _is_always_whole(trials: Sequence[Trial], k: int) -> bool:
    """Whether a result looks like an array of integers, where the right one does not."""
    got = np.concatenate([trial.got[k] for trial in trials], None)
    due = np.concatenate([trial.expected[k] for trial in trials], None)
    return bool(len({*got}) > 3 and not (got % 1).any() and (np.nan_to_num(due) % 1).any())


def _is_wrong(trial: Trial, k: int) -> bool:
    return any(number == k for number, _ in trial.wrong_entries)
