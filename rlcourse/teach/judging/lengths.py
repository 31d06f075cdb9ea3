"""Find how long a run, or how wide an array, must be for a failure that no tiny case shows."""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rlcourse.checks.display import name_of
from rlcourse.checks.reply import Call
from rlcourse.teach.judging import shrink, versions

SHORT = 4  # a length that needs no search


class Length(NamedTuple):
    """Something long in a call. `words` has {} for the length, and `cut` makes it another."""

    words: str
    size: int
    cut: Callable[[int, int], Call | None]  # takes the new length and `front`


def lengths(call: Call, names: Sequence[str] = ()) -> Iterator[Length]:
    """The long things in a call. Each is cut by dropping what follows its first `front` entries."""

    def steps(n: int, size: int, front: int) -> Call:
        return shrink.without_steps(call, range(front, front + n - size))

    def entries(n: int, size: int, front: int) -> Call | None:
        return shrink.keeping(call, {n: [*range(front), *range(front + n - size, n)]})

    def count(key: int | str, size: int, front: int) -> Call:
        return call.changed({key: size})

    found, axes = [], dict.fromkeys(shrink.narrowable(call), "")
    for key, value in call.inputs.items():
        array = shrink.array_in(value)
        for axis, n in enumerate(() if array is None else array.shape):
            if axes.get(n) == "":
                axes[n] = f"{{}} entries in {'each row of ' * bool(axis)}{name_of(key, names)}"
    if tape := shrink.tape_in(call):
        n = tape[1].length
        found.append(Length("{} steps", n, functools.partial(steps, n)))
        axes |= {tape[1].n_actions: "{} actions", tape[1].n_states: "{} states"}
    found += (Length(words, n, functools.partial(entries, n)) for n, words in axes.items())
    for key in shrink.counts(call):
        if isinstance(key, str):
            found.append(Length(key + " = {}", call.inputs[key], functools.partial(count, key)))
    return (length for length in found if length.size > SHORT)


def shortest(call: Call, fails: Callable[[Call], bool]) -> Call:
    """A call that fails, cut down by bisection for as long as it still does."""

    def failing(length: Length, size: int) -> bool:
        return bool((cut := length.cut(size, 1)) and fails(cut))

    for k in reversed(range(len([*lengths(call)]))):
        for length in [*lengths(call)][k : k + 1]:
            sizes = range(2, length.size)
            size = 2 + bisect.bisect(sizes, False, key=functools.partial(failing, length))
            call = length.cut(size, 1) or call if size in sizes else call
    return call


def thresholds(call: Call, names: Sequence[str], passes: Callable[[Call], bool]) -> Iterator[str]:
    """A sentence on each length of a failed call at which one less, wherever, is right."""
    for length in lengths(call, names):
        n = length.size
        fronts = range(n) if n <= 8 else (1, n // 2, n - 2)
        shorter = [length.cut(n - 1, front) for front in fronts]
        if n - 1 not in fronts and (without_last := length.cut(n - 1, n - 1)):  # if that is legal
            shorter.append(without_last)
        if all(cut and passes(cut) for cut in shorter):
            whole = length.words.format(length.size)
            yield f"This case has {whole}. With {length.size - 1}, it comes out right."


def evenest(call: Call, fails: Callable[[Call], bool]) -> Call:
    """A long call that fails, with its entries alike or all 0 but one, if it still does."""
    for simplify in shrink.in_one_state, _in_one_episode, _unvisited_alike:
        if (plain := simplify(call)) and fails(plain):
            call = plain
    if found := shrink.tape_in(call):  # the states keep their numbers, which may be the cause
        every_state = {found[1].n_states: range(found[1].n_states)}
        for n in shrink.narrowable(call):
            narrow = (shrink.keeping(call, every_state | {n: range(k)}) for k in (1, 2) if k < n)
            call = next(filter(fails, filter(None, narrow)), call)
    for key in [key for key, x in call.inputs.items() if isinstance(x, float)]:
        call = next(filter(fails, [call.changed({key: x}) for x in (0.0, 1.0)]), call)
    for key in shrink.amounts(call):
        changes = np.zeros_like, np.ones_like, _only_the_last, _only_the_first
        calls = [shrink.with_numbers(call, [key], change) for change in changes]
        call = next(filter(fails, calls), call)
    keys = versions.scalable(call)
    silent = shrink.with_numbers(call, keys, np.zeros_like)
    ways = itertools.product(keys, (_only_the_last, _only_the_first, _a_loud_last))
    return next(filter(fails, (shrink.with_numbers(silent, [key], way) for key, way in ways)), call)


def _in_one_episode(call: Call) -> Call | None:
    """All its steps in a row, with the last episode's end."""
    if not (found := shrink.tape_in(call)):
        return None
    episodes = found[1].episodes
    path = [s for states, _, _ in episodes for s in states[:-1]] + [episodes[-1][0][-1]]
    rewards = [r for _, paid, _ in episodes for r in paid]
    return shrink.with_episodes(call, [(path, rewards, episodes[-1][2])])


def _unvisited_alike(call: Call) -> Call | None:
    """The states that its tape never reaches all get the same entries."""
    if not (found := shrink.tape_in(call)):
        return None
    rows = np.arange(n := found[1].n_states)
    unvisited = ~np.isin(rows, [s for states, _, _ in found[1].episodes for s in states])
    rows[unvisited] = unvisited.argmax()
    arrays = {key: shrink.array_in(value) for key, value in call.inputs.items()}
    keys = [key for key, x in arrays.items() if x is not None and x.shape[:1] == (n,)]
    return shrink.with_numbers(call, keys, lambda x: x[rows])


def _only_the_first(x: np.ndarray) -> np.ndarray:
    return 1.0 * (np.arange(x.size) == 0).reshape(x.shape)


def _only_the_last(x: np.ndarray) -> np.ndarray:
    return np.flip(_only_the_first(x))


def _a_loud_last(x: np.ndarray) -> np.ndarray:
    """Large enough to show after much discounting."""
    return 1024 * _only_the_last(x)
