"""Versions of a call whose numbers are fit for mental arithmetic."""

from typing import Any

import numpy as np

from rlcourse.checks.props import Tape
from rlcourse.checks.reply import Call
from rlcourse.teach.judging.shrink import (
    array_in,
    count_of,
    holds_amounts,
    in_form_of,
    is_distribution,
    size_of,
    with_reward,
    with_rewards,
)

ROUND_RATES = (0.5, 0.25, 0.8, 0.2, 0.1, 0.4)
MOST_NUMBERS = 20  # in the arrays of a case that can be worked by hand
VAST = 2_000  # from here on, a round number has one digit that is not 0


def rounded(call: Call) -> Call:
    """The call with numbers fit for mental arithmetic. Signs and zeros are kept."""
    changes: dict[int | str, Any] = {}
    rates = [x for x in ROUND_RATES if x not in [*filter(np.isscalar, call.inputs.values())]]
    for key, value in call.inputs.items():
        if isinstance(value, Tape):
            changes[key] = with_rewards(value, lambda paid: map(_whole_reward, paid))
        elif (array := array_in(value)) is not None and array.dtype.kind == "f":
            changes[key] = in_form_of(value, (_tenths if is_distribution(array) else _whole)(array))
        elif isinstance(value, float) and not _is_round(value):
            if 0 < value < 1 and rates:
                changes[key] = rates.pop(int(np.abs(np.array(rates) - value).argmin()))
            else:
                changes[key] = _one_digit(value)
    return call.changed(changes)


def roundings(call: Call, key: int | str) -> list[Call]:
    """The call with one input rounded. Then with other round values, which may hide less."""
    value, first = call.inputs[key], rounded(call).inputs[key]
    others: list[Any] = []
    if isinstance(value, float):
        others += ROUND_RATES if 0 < value < 1 else [2.0, -2.0]
    elif isinstance(value, Tape):
        others.append(with_rewards(first, lambda rewards: rewards - np.sign(rewards) / 2))
    return [call.changed({key: x}) for x in [first, *others]]


def redrawn(call: Call, turn: int, mixing: bool = False) -> Call:
    """The call with other small whole numbers in its arrays. Signs and zeros are kept.

    With `mixing`, an array that has a negative entry gets new signs too.
    """
    rng, changes = np.random.default_rng(turn), {}
    for key, value in call.inputs.items():
        if holds_amounts(value) and (array := array_in(value)) is not None:
            signs = np.sign(array)
            signs *= rng.choice([1, -1], array.shape) if mixing and array.min() < 0 else 1
            changes[key] = in_form_of(value, signs * rng.choice([1, 2, 3, 4, 6, 10], array.shape))
        elif turn % 2 and isinstance(value, np.ndarray) and is_distribution(value):
            shares = (value > 0) * rng.integers(1, 5, value.shape)
            changes[key] = _tenths(shares / shares.sum(axis=-1, keepdims=True))
    return call.changed(changes)


def plainer(call: Call, key: int | str) -> list[Call]:
    """The call with one input made easier: 0s and ±1s, sure or even chances, or a rate of 0.5."""
    value = call.inputs[key]
    if isinstance(value, Tape):
        steps = range(min(value.length, MOST_NUMBERS))
        return [call.changed({key: with_reward(value, t, 0.0)}) for t in steps]
    if isinstance(value, float):
        return [call.changed({key: 0.5})] * (0 < value < 1)
    if (array := array_in(value)) is None or array.dtype.kind != "f":
        return []
    forms = [0.0 * abs(array), 1.0 * (array > 0), np.sign(array)]
    if is_distribution(array):
        even = forms[1] / forms[1].sum(axis=-1, keepdims=True)
        forms = [np.eye(array.shape[-1])[array.argmax(axis=-1)], _tenths(even)]
    return [call.changed({key: in_form_of(value, form)}) for form in forms]


def plainest(call: Call, turn: int) -> Call:
    """The call with all its inputs made easier at once, each in some way or left as it is."""
    rng = np.random.default_rng(turn)
    call = redrawn(call, turn)
    for key in call.inputs:
        options = plainer(call, key) or [call]
        call = [*options, options[-1], call][rng.integers(len(options) + 2)]
    return call


def _one_digit(number: float) -> float:
    return float(f"{number:.1g}")


def _is_round(number: float) -> bool:
    if abs(number) >= VAST:
        return number == _one_digit(number)
    return number % 0.25 == 0 or number in (0.95, _one_digit(number))


def _whole_reward(reward: float) -> float:
    if abs(reward) >= VAST:
        return _one_digit(reward)
    return float(reward if reward % 0.5 == 0 else np.sign(reward) * np.ceil(abs(2 * reward)))


def _whole(array: np.ndarray) -> np.ndarray:
    if all(map(_is_round, array.flat)):
        return array
    if np.abs(array).max() >= VAST:
        return np.vectorize(_one_digit)(array)
    scaled = np.abs(array) * max(1, 3 / np.abs(array).max())
    return np.sign(array) * np.maximum(scaled.round(), 1)


def _tenths(array: np.ndarray) -> np.ndarray:
    if all(map(_is_round, array.flat)):
        return array
    units = 4 if array.shape[-1] <= 2 else 10 if array.shape[-1] <= 4 else 100
    shares = np.where(array > 0, np.maximum((array * units).round(), 1), 0)
    largest = np.arange(array.shape[-1]) == shares.argmax(axis=-1)[..., None]
    return (shares + largest * (units - shares.sum(axis=-1, keepdims=True))) / units


def is_small(call: Call) -> bool:
    """Whether a call can be worked by hand as it stands."""
    return (
        size_of(call) <= 3
        and count_of(call) <= MOST_NUMBERS
        and rounded(call).packed == call.packed
    )
