"""Smaller and rounder versions of a call, found from its inputs alone.

A tape is cut to a few consecutive steps. Axes of the same length are taken for the same thing,
such as the states, and lose the same entries. Rows of probabilities stay rows of probabilities.
"""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlcourse.checks.props import Lookup, Rng, Tape
from rlcourse.checks.reply import Call

Episode = tuple[Sequence[int], Sequence[float], str]
ROUND_RATES = (0.5, 0.25, 0.8, 0.2, 0.1, 0.4)


def tape_in(call: Call) -> tuple[int | str, Tape] | None:
    """A call's tape or transcript, and its place among the inputs."""
    return next(((key, x) for key, x in call.inputs.items() if isinstance(x, Tape)), None)


def array_in(value: Any) -> np.ndarray | None:
    """The numbers of an array, a flat list or a `Lookup`."""
    if isinstance(value, Lookup):
        return np.asarray(value.table)
    flat = isinstance(value, list) and all(isinstance(x, int | float) for x in value)
    return np.asarray(value) if flat or isinstance(value, np.ndarray) else None


def in_form_of(value: Any, array: np.ndarray) -> Any:
    """`array` as the kind of input that `value` is."""
    if isinstance(value, Lookup):
        return dataclasses.replace(value, table=array)
    return array.tolist() if isinstance(value, list) else array


def is_distribution(array: np.ndarray) -> bool:
    if array.dtype.kind != "f" or not array.ndim or not array.size:
        return False
    return bool(array.min() >= 0 and np.abs(array.sum(axis=-1) - 1).max() < 1e-9)


def size_of(call: Call) -> int:
    """The number of steps, or else the length of the longest axis."""
    if found := tape_in(call):
        return found[1].length
    arrays = [array_in(value) for value in call.inputs.values()]
    return max((n for array in arrays if array is not None for n in array.shape), default=0)


def with_episodes(call: Call, episodes: Sequence[Episode]) -> Call:
    """The call on other episodes, with its count of `episodes` or `steps` to match."""
    found = tape_in(call)
    assert found
    tape = dataclasses.replace(found[1], episodes=episodes)
    counts = {"episodes": len(episodes), "steps": tape.length}
    return call.changed(counts | {found[0]: tape})


def cuts(call: Call, size: int, most: int) -> Iterator[Call]:
    """Up to `most` versions with `size` steps or, without a tape, with axes of that length."""
    rng = np.random.default_rng(size)
    if found := tape_in(call):
        for turn, episodes in enumerate(_windows(found[1], size, most)):
            narrow = _narrowed(with_episodes(call, episodes), size, turn, rng)
            yield from [narrow.reseeded(turn)] if narrow else []
    elif size <= size_of(call):
        yield from filter(None, (_narrowed(call, size, turn, rng) for turn in range(most)))


def repeats(call: Call, most: int) -> Iterator[Call]:
    """Versions with two episodes of one step from the same state, which a cut seldom gives."""
    found = tape_in(call)
    if found and len(found[1].episodes) > 1:
        (states, first, end), (_, second, _) = found[1].episodes[:2]
        path = [states[0], states[-1]]
        twice = with_episodes(call, [(path, first[:1], end), (path, second[:1], end)])
        yield from cuts(twice, 2, most)


def _windows(tape: Tape, size: int, most: int) -> list[list[Episode]]:
    """Runs of consecutive steps, unlike each other as far as can be. Each episode keeps its end."""
    steps = [(k, t) for k, episode in enumerate(tape.episodes) for t in range(len(episode[1]))]
    seen: Counter[Any] = Counter()
    ranked = []
    for start in range(min(len(steps) - size + 1, 60)):
        window: list[Episode] = []
        for k, group in itertools.groupby(steps[start : start + size], key=lambda step: step[0]):
            times = [t for _, t in group]
            states, rewards, end = tape.episodes[k]
            last = states[-1] if end in ("terminated", "both") else states[times[-1] + 1]
            window.append(([*(states[t] for t in times), last], [rewards[t] for t in times], end))
        visited = [s for states, _, _ in window for s in states]
        pattern = *map(visited.index, visited), *((len(r), end) for _, r, end in window)
        seen[pattern] += 1
        ranked.append((seen[pattern], len(window), start, window))
    windows = [window for *_, window in sorted(ranked)]
    # A short tape is tried several times over, with other entries and other random numbers.
    return list(itertools.islice(itertools.cycle(windows), most))


def _narrowed(call: Call, size: int, turn: int, rng: np.random.Generator) -> Call | None:
    """The call with fewer entries along each axis, and smaller counts. None if that breaks it."""
    arrays = {key: x for key, value in call.inputs.items() if (x := array_in(value)) is not None}
    if any(isinstance(x, list | tuple | dict) for k, x in call.inputs.items() if k not in arrays):
        return call  # nested data may hold indices into the arrays
    found = tape_in(call)
    lengths = {n for array in arrays.values() for n in array.shape}
    lengths |= {found[1].n_actions, found[1].n_states} if found else set()
    kept = {}
    for n in sorted(lengths):
        wanted = 2 + (turn % 4 == 3) if found else size
        wanted = min(wanted, 2) if not found and n < max(lengths) and turn % 2 == 0 else wanted
        kept[n] = np.sort(rng.permutation(n)[:wanted])
    changes: dict[int | str, Any] = {}
    if found:
        key, tape = found
        states = sorted({tape.n_states - 1, *(s for e in tape.episodes for s in e[0])})
        kept[tape.n_states] = np.array(states)
        changes[key] = type(tape)(
            [([states.index(s) for s in path], r, end) for path, r, end in tape.episodes],
            len(states),
            len(kept[tape.n_actions]),
            None if tape.observations is None else tape.observations[states],
        )
    for key, value in call.inputs.items():
        if key in arrays and arrays[key].ndim:
            if (array := _entries(arrays[key], kept)) is None:
                return None
            changes[key] = in_form_of(value, array)
        elif type(value) is int and str(key).startswith("n_"):
            changes[key] = len(kept[value]) if value in kept else value
        elif type(value) is int and key not in ("episodes", "steps"):
            changes[key] = min(value, max(size - turn % 2, 1))
    return call.changed(changes)


def _entries(array: np.ndarray, kept: dict[int, np.ndarray]) -> np.ndarray | None:
    part = array[np.ix_(*(kept[n] for n in array.shape))]
    weighted = is_distribution(array)
    mask = array.dtype == bool and array.ndim > 1 and array.any(axis=-1).all()
    if (weighted or mask) and not part.any(axis=-1).all():
        return None
    return part / part.sum(axis=-1, keepdims=True) if weighted else part


def rounded(call: Call) -> Call:
    """The call with numbers fit for mental arithmetic. Signs and zeros are kept."""
    changes: dict[int | str, Any] = {}
    rates = [x for x in ROUND_RATES if x not in [*filter(np.isscalar, call.inputs.values())]]
    for key, value in call.inputs.items():
        if isinstance(value, Tape):
            episodes = [(s, [_whole_reward(r) for r in paid], e) for s, paid, e in value.episodes]
            changes[key] = dataclasses.replace(value, episodes=episodes)
        elif (array := array_in(value)) is not None and array.dtype.kind == "f":
            changes[key] = in_form_of(value, (_tenths if is_distribution(array) else _whole)(array))
        elif isinstance(value, float) and not _is_round(value):
            if 0 < value < 1 and rates:
                changes[key] = rates.pop(int(np.abs(np.array(rates) - value).argmin()))
            else:
                changes[key] = float(f"{value:.1g}")
    return call.changed(changes)


def _is_round(number: float) -> bool:
    return number % 0.25 == 0 or number in (0.95, float(f"{number:.1g}"))


def _whole_reward(reward: float) -> float:
    return float(reward if reward % 1 == 0 else np.sign(reward) * np.ceil(abs(2 * reward)))


def _whole(array: np.ndarray) -> np.ndarray:
    if all(map(_is_round, array.flat)):
        return array
    scaled = np.abs(array) * max(1, 3 / np.abs(array).max())
    return np.sign(array) * np.maximum(scaled.round(), 1)


def _tenths(array: np.ndarray) -> np.ndarray:
    if all(map(_is_round, array.flat)):
        return array
    units = 4 if array.shape[-1] <= 2 else 10 if array.shape[-1] <= 4 else 100
    counts = np.where(array > 0, np.maximum((array * units).round(), 1), 0)
    largest = np.arange(array.shape[-1]) == counts.argmax(axis=-1)[..., None]
    return (counts + largest * (units - counts.sum(axis=-1, keepdims=True))) / units


def is_small(call: Call) -> bool:
    """Whether a call can be worked by hand as it stands."""
    inputs = [x for x in call.inputs.values() if not isinstance(x, Rng)]
    count = sum(array.size for x in inputs if (array := array_in(x)) is not None)
    return size_of(call) <= 3 and count <= 20 and rounded(call).packed == call.packed
