"""Smaller versions of a call, found from its inputs alone.

A tape is cut to a few consecutive steps. Axes of the same length are taken for the same thing,
such as the states, and lose the same entries. Rows of probabilities stay rows of probabilities.
"""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rlcourse.checks.props import Lookup, Tape
from rlcourse.checks.reply import Call

Episode = tuple[Sequence[int], Sequence[float], str]


def tape_in(call: Call) -> tuple[int | str, Tape] | None:
    """A call's tape or transcript, and its place among the inputs."""
    return next(((key, x) for key, x in call.inputs.items() if isinstance(x, Tape)), None)


def array_in(value: Any) -> np.ndarray | None:
    """The numbers of an array, a flat list or a `Lookup`."""
    if isinstance(value, Lookup):
        return np.asarray(value.table)
    flat = isinstance(value, list) and all(isinstance(x, int | float) for x in value)
    return np.asarray(value) if flat or isinstance(value, np.ndarray) else None


def numbers_in(value: Any) -> np.ndarray:
    """Those numbers, or a tape's rewards."""
    if isinstance(value, Tape):
        return np.concatenate([rewards for _, rewards, _ in value.episodes])
    return np.asarray(array_in(value))


def in_form_of(value: Any, array: np.ndarray) -> Any:
    """`array` as the kind of input that `value` is."""
    if isinstance(value, Lookup):
        return dataclasses.replace(value, table=array)
    return array.tolist() if isinstance(value, list) else array


def is_distribution(array: np.ndarray) -> bool:
    if array.dtype.kind != "f" or not array.ndim or not array.size:
        return False
    return bool(array.min() >= 0 and np.abs(array.sum(axis=-1) - 1).max() < 1e-9)


def holds_amounts(value: Any) -> bool:
    """Whether an input is an array of floats, other than rows of probabilities."""
    array = array_in(value)
    return array is not None and array.dtype.kind == "f" and not is_distribution(array)


def ends_of(call: Call) -> set[str]:
    """The ways in which its episodes end."""
    found = tape_in(call)
    return {end for _, _, end in found[1].episodes} if found else set()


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
    return call.changed({"episodes": len(episodes), "steps": tape.length, found[0]: tape})


def without_steps(call: Call, dropped: Collection[int]) -> Call:
    """The call less these steps, counted from its tape's start. Each episode keeps its end."""
    found, numbers = tape_in(call), itertools.count()
    assert found
    episodes: list[Episode] = []
    for states, rewards, end in found[1].episodes:
        if kept := [t for t in range(len(rewards)) if next(numbers) not in dropped]:
            path = [*(states[t] for t in kept), states[-1]]
            episodes.append((path, [rewards[t] for t in kept], end))
    return with_episodes(call, episodes)


def in_one_state(call: Call) -> Call | None:
    """The call with every step of its tape taken in the first state."""
    if not (found := tape_in(call)):
        return None
    episodes = found[1].episodes
    first, last = episodes[0][0][0], episodes[-1][0][-1]
    paths = [([first] * len(rewards) + [last], rewards, end) for _, rewards, end in episodes]
    return keeping(with_episodes(call, paths), {})


def with_reward(tape: Tape, step: int, reward: float) -> Tape:
    """The tape with another reward at one step, counted from its start."""
    steps = itertools.count()
    return with_rewards(tape, lambda paid: [reward if next(steps) == step else r for r in paid])


def with_rewards(tape: Tape, change: Callable[[np.ndarray], Any]) -> Tape:
    """The tape with each episode's rewards changed."""
    episodes = [(s, [*map(float, change(np.array(r, float)))], e) for s, r, e in tape.episodes]
    return dataclasses.replace(tape, episodes=episodes)


def with_numbers(call: Call, keys: Iterable[int | str], change: Callable[[Any], Any]) -> Call:
    """The call with `change` made to the numbers of these inputs; of a tape, to its rewards."""

    def changed(value: Any) -> Any:
        if isinstance(value, Tape):
            return with_rewards(value, change)
        if (array := array_in(value)) is not None:
            return in_form_of(value, change(array))
        return type(value)(change(value))

    return call.changed({key: changed(call.inputs[key]) for key in keys})


def amounts(call: Call, tape: bool = True) -> list[int | str]:
    """The inputs that hold rewards, values or features. Without `tape`, only the arrays."""
    inputs = call.inputs.items()
    return [key for key, x in inputs if holds_amounts(x) or (tape and isinstance(x, Tape))]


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


def _arrays(call: Call) -> dict[int | str, np.ndarray] | None:
    """The arrays among the inputs. None if there is nested data, which may index into them."""
    arrays = {key: x for key, value in call.inputs.items() if (x := array_in(value)) is not None}
    nested = any(
        isinstance(x, list | tuple | dict) for k, x in call.inputs.items() if k not in arrays
    )
    return None if nested else arrays


def narrowable(call: Call) -> list[int]:
    """The lengths of the axes that can lose entries. A tape's states go by its steps instead."""
    if (arrays := _arrays(call)) is None:
        return []
    lengths = {n for array in arrays.values() for n in array.shape}
    if found := tape_in(call):
        lengths = (lengths | {found[1].n_actions}) - {found[1].n_states}
    return sorted(lengths - {1})


def _narrowed(call: Call, size: int, turn: int, rng: np.random.Generator) -> Call | None:
    """The call with fewer entries along each axis, and smaller counts. None if that breaks it."""
    if _arrays(call) is None:
        return call
    lengths, has_tape, kept = narrowable(call), bool(tape_in(call)), {}
    for n in lengths:
        if has_tape:
            wanted = 2 + (turn % 4 == 3)
        elif n < max(lengths):  # the turns differ in which axis is the longer
            wanted = min(size, 2) if turn % 2 == 0 else size
        else:
            wanted = max(size - 2, 1) if turn % 4 == 3 and len(lengths) > 1 else size
        kept[n] = sorted(rng.permutation(n)[:wanted].tolist())
    lower = {key: min(call.inputs[key], max(size - turn % 2, 1)) for key in counts(call)}
    return keeping(call.changed(lower), kept)


def counts(call: Call) -> list[int | str]:
    """The whole numbers among the inputs, other than the sizes of the rest."""
    whole = (key for key, value in call.inputs.items() if type(value) is int)
    return [key for key in whole if key not in ("episodes", "steps") and str(key)[:2] != "n_"]


def keeping(call: Call, kept: Mapping[int, Sequence[int]]) -> Call | None:
    """The call with only these entries of the axes of each length. Visited states always stay."""
    changes: dict[int | str, Any] = {}
    if found := tape_in(call):
        key, tape = found
        visited = (s for episode in tape.episodes for s in episode[0])
        states = sorted({tape.n_states - 1, *visited, *kept.get(tape.n_states, ())})
        kept = {**kept, tape.n_states: states}
        changes[key] = type(tape)(
            [([states.index(s) for s in path], r, end) for path, r, end in tape.episodes],
            len(states),
            len(kept.get(tape.n_actions, range(tape.n_actions))),
            None if tape.observations is None else tape.observations[states],
        )
    for key, value in call.inputs.items():
        if (array := array_in(value)) is not None and array.ndim:
            if (part := _entries(array, kept)) is None:
                return None
            changes[key] = in_form_of(value, part)
        elif type(value) is int and str(key).startswith("n_") and value in kept:
            changes[key] = len(kept[value])
    return call.changed(changes)


def one_less(call: Call) -> Iterator[Call]:
    """Versions that lack one step, or one entry of an axis, or whose count is one lower."""
    if _arrays(call) is None:
        return
    calls = [keeping(call, {n: [0]}) for n in narrowable(call)]
    if (found := tape_in(call)) and found[1].length > 1:
        shorter = [without_steps(call, [t]) for t in range(found[1].length)]
        calls += (keeping(each, {}) for each in shorter)
        if found[1].n_states > 2 * found[1].length + 10:  # then the states' numbers may matter
            calls += shorter
    for n in narrowable(call):
        calls += (keeping(call, {n: [*range(i), *range(i + 1, n)]}) for i in range(n))
    calls += (call.changed({k: call.inputs[k] - 1}) for k in counts(call) if call.inputs[k] > 1)
    yield from filter(None, calls)


def _entries(array: np.ndarray, kept: Mapping[int, Sequence[int]]) -> np.ndarray | None:
    part = array[np.ix_(*(kept.get(n, range(n)) for n in array.shape))]
    weighted = is_distribution(array)
    mask = array.dtype == bool and array.ndim > 1 and array.any(axis=-1).all()
    if (weighted or mask) and not part.any(axis=-1).all():
        return None
    return part / part.sum(axis=-1, keepdims=True) if weighted else part


def count_of(call: Call) -> int:
    """How many numbers its arrays hold."""
    return sum(array.size for x in call.inputs.values() if (array := array_in(x)) is not None)
