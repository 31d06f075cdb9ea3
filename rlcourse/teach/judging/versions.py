"""Versions of a case that differ from it in one respect. `depends.py` tries an answer on them."""

import contextlib
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from rlcourse.checks.props import Lookup
from rlcourse.checks.reply import Call
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.cases import NO_RESULT, Case
from rlcourse.teach.judging.replay import Slips

SEEDS = 10  # a version passes only if it does so with this many streams of random numbers
MIDDLE = 0.5  # an ordinary value for a setting that is 0 or 1
SCALE = 1000  # between ordinary numbers and vast or tiny ones
MADE_POSITIVE = "the negative entries of {} are made positive"

Changes = dict[Any, list[Case]]  # for each change that a case is open to, what may come of it


def alike(case: Case, calls: Iterable[Call | None]) -> list[Case]:
    """The cases of those calls that have a right result."""
    return [*dict.fromkeys(filter(None, map(case.like, filter(None, calls))))]


def other_luck(case: Case) -> list[Case]:
    """The case with other random numbers, if the actions can matter."""
    if not (tape := case.call.tape):
        return []
    first, last = (case.allowed((a,) * tape.length).table for a in (0, tape.n_actions - 1))
    explores = tape.n_actions > 1 and "epsilon" in case.call.kwargs  # tied actions may differ
    if np.array_equal(first, last, equal_nan=True) and not explores:
        return []
    return alike(case, (case.call.reseeded(k) for k in range(1, SEEDS)))


def pieces(case: Case) -> list[Case]:
    """The case, and stretches of one to three steps or entries from it."""
    cuts = (call for size in (3, 2, 1) for call in shrink.cuts(case.call, size, 4))
    return alike(case, [case.call, *cuts])


def sparser(case: Case) -> list[Case]:
    """The case with some of its features 0, if it has any. Mistakes may differ only there."""
    keys = [key for key in shrink.amounts(case.call) if key not in scalable(case.call)]
    rng = np.random.default_rng(0)
    call = shrink.with_numbers(case.call, keys, lambda x: x * (rng.random(x.shape) > 0.3) + 0.0)
    return alike(case, [call]) if keys else []


@functools.lru_cache(maxsize=1024)
def where_it_may_show(cases: tuple[Case, ...], slip: Slips) -> list[Case]:
    """The short, plain runs among these cases. Given known mistakes, only those that they spoil."""
    found = []
    for case in filter(_is_short_and_plain, cases):
        actions = (0,) * shrink.size_of(case.call) if case.call.tape else ()
        with contextlib.suppress(*NO_RESULT):
            results = case.allowed(actions, slip).table
            if not (slip and any(map(case.allowed(actions).admits, results))):
                found.append(case)
    return found


@functools.lru_cache(maxsize=4_000)
def _is_short_and_plain(case: Case) -> bool:
    found = shrink.tape_in(case.call)
    return bool(found and found[1].length <= 3) and not (is_vast(case.call) or is_tiny(case.call))


def levels(case: Case) -> set[tuple[int | str, float]]:
    """Its settings, each with its value."""
    counts = [key for key in shrink.counts(case.call) if isinstance(key, str)]
    return {(k, x) for k, x in case.call.inputs.items() if isinstance(x, float) or k in counts}


def other_levels(case: Case) -> dict[tuple[int | str, float], Case]:
    """The case with one setting moved to 0 or 1, or away from there."""
    found = {}
    for key, value in sorted(levels(case), key=str):
        for level in 1.0, 0.0, *[MIDDLE] * (isinstance(value, float) and value in (0, 1)):
            if level != value and (
                other := case.like(case.call.changed({key: type(value)(level)}))
            ):
                found[key, level] = other
    return {change: other for change, other in found.items() if not _is_gamble(case, other)}


def _is_gamble(case: Case, other: Case) -> bool:
    """Whether `other` only explores at another rate. It allows the same actions, and so results."""
    rates = [each.call.kwargs.get("epsilon") for each in (case, other)]
    if not (case.call.tape and rates[1] and rates[0] != rates[1]):
        return False
    actions = (0,) * case.call.tape.length
    return np.array_equal(case.allowed(actions).table, other.allowed(actions).table, equal_nan=True)


def scalable(call: Call) -> list[int | str]:
    """The inputs that hold rewards or values."""
    return [key for key in shrink.amounts(call) if not isinstance(call.inputs[key], Lookup)]


def scaled(call: Call, factor: float) -> Call:
    """The call with all of those multiplied by `factor`."""
    return shrink.with_numbers(call, scalable(call), lambda x: factor * x)


def magnitudes(call: Call) -> set[float]:
    """The sizes of those rewards and values, but for 0."""
    arrays = (shrink.numbers_in(call.inputs[key]) for key in scalable(call))
    return {abs(x) for array in arrays for x in array.flat} - {0}


def is_vast(call: Call) -> bool:
    return max(magnitudes(call), default=0) >= SCALE


def is_tiny(call: Call) -> bool:
    """Whether it has tiny rewards or values, and room to scale them up."""
    sizes = magnitudes(call)
    return bool(sizes) and min(sizes) <= 0.01 and max(sizes) <= 50


def _arrays(case: Case) -> dict[int | str, np.ndarray]:
    return {key: x for key, x in case.call.inputs.items() if isinstance(x, np.ndarray)}


def lowered(case: Case) -> Changes:
    """The case with one row of flags, such as `terminal`, made all false."""
    return {
        key: alike(case, [case.call.changed({key: x & False})])
        for key, x in _arrays(case).items()
        if x.dtype == bool and x.ndim == 1 and x.any()
    }


def cleared(case: Case) -> Changes:
    """The case with one array's negative entries or its zeros made positive, or its ties broken."""
    found = {}
    for key, x in _arrays(case).items():
        is_index = x.dtype.kind == "i" and not case.like(case.call.changed({key: x + 1000}))
        if x.dtype == bool or is_index or shrink.is_distribution(x):
            continue
        others = {MADE_POSITIVE: [np.abs(x)], "each 0 in {} is made 1": [x + (x == 0)]}
        if x.ndim and x.dtype == float:
            repeated = np.tril(x[..., None] == x[..., None, :], -1).sum(axis=-1)
            if (repeated * x).any():  # or else it may be the zeros that matter
                others["the ties in {} are broken"] = [x - repeated / n for n in (4, 512)]
        for words, arrays in others.items():
            if not np.array_equal(arrays[0], x):
                found[key, words] = alike(case, (case.call.changed({key: y}) for y in arrays))
    return found


def unsettled(case: Case) -> list[Case]:
    """Versions in which each reward, value and feature is moved by about a hundredth."""
    rng = np.random.default_rng(0)

    def moved(x: np.ndarray) -> np.ndarray:
        return x + rng.uniform(0.004, 0.02, np.shape(x)) * rng.choice([-1, 1], np.shape(x))

    keys = shrink.amounts(case.call)
    return alike(case, (shrink.with_numbers(case.call, keys, moved) for _ in range(4 * bool(keys))))


def nudged(case: Case, key: int | str) -> list[Case]:
    """The case with one setting smaller by a thousandth, if it lies between 0 and 1."""
    value = case.call.inputs[key]
    return alike(case, [case.call.changed({key: 0.999 * value})] if 0 < value < 1 else [])
