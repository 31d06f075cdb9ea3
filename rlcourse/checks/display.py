"""A call in words, and as a line that a student can run."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from rlcourse.checks.props import Lookup, Prop, Rng, Tape, TapeEnv, built
from rlcourse.checks.reply import Call

MAX_LINE = 4_000
INPUT_DIGITS = 8  # so that inputs which nearly tie look different
MAX_INPUTS = 1_500
MAX_STEPS = 16
LONG_RUN = 7  # from this length on, a run of equal items is written once
NAMES = "Lookup", "Rng", "Tape", "Transcript", "rerun", "tally"
ENDS = {
    "terminated": ", and the episode terminates",
    "truncated": ", and a time limit cuts the episode off",
    "both": ", and the episode terminates just as time runs out",
    "never": "",
}


def rerun(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call your function on a case from a check, print its actions, and return its result."""
    given = [built(x) for x in args], {name: built(x) for name, x in kwargs.items()}
    result = function(*given[0], **given[1])
    for env in (*given[0], *given[1].values()):
        if isinstance(env, TapeEnv):
            print("Actions:", *env.actions[:40], *["..."] * (len(env.actions) > 40))
            if len(env.actions) > 40:
                print("Times each was taken:", np.bincount(env.actions).tolist())
    return result


def tally(times: int, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> dict[str, int]:
    """Call your function many times on a case from a check, and count each result."""
    given = [built(x) for x in args], {name: built(x) for name, x in kwargs.items()}
    return dict(sorted(Counter(str(function(*given[0], **given[1])) for _ in range(times)).items()))


def rerun_line(function: str, call: Call) -> str | None:
    """One line of Python that repeats the call in a notebook; None if it would be too long."""
    inputs = [*map(_code, call.args), *(f"{key}={_code(x)}" for key, x in call.kwargs.items())]
    start = "rerun(" if call.times is None else f"tally({call.times}, "
    code = f"{start}{', '.join([function, *inputs])})"
    needed = sorted(name for name in NAMES if f"{name}(" in code)
    line = f"from rlcourse.checks import {', '.join(needed)}; {code}"
    return line if len(line) <= MAX_LINE else None


def _code(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({_code(value.tolist())})"
    if isinstance(value, Prop):
        given = (getattr(value, field.name) for field in fields(value))
        return f"{type(value).__name__}({', '.join(_code(x) for x in given if x is not None)})"
    if isinstance(value, tuple):
        return f"({', '.join(map(_code, value))}{',' * (len(value) == 1)})"
    if isinstance(value, list):
        return _list_code([*map(_code, value)])
    return repr(value.item() if isinstance(value, np.generic) else value)


def _list_code(items: list[str]) -> str:
    """A list, with a long run of counting or of repeats written as such."""
    if len(items) > 12:
        if items == [*map(str, range(len(items)))]:
            return f"list(range({len(items)}))"
        for period in range(1, min(len(items) // 2, 25)):
            repeats = (len(items) - 1) // period
            repeats += items == items[:period] * (repeats + 1)
            if items[: period * repeats] == items[:period] * repeats:
                rest = items[period * repeats :]
                start = f"[{', '.join(items[:period])}] * {repeats}"
                return f"{start} + [{', '.join(rest)}]" if rest else start
    pieces = []
    for is_run, group in itertools.groupby(_runs(items), lambda run: run[1] > 1):
        if is_run:
            pieces += [f"[{item}] * {times}" for item, times in group]
        else:
            pieces.append(f"[{', '.join(item for item, _ in group)}]")
    return " + ".join(pieces) or "[]"


def _runs(items: Sequence[str]) -> list[tuple[str, int]]:
    """Each item with the number 1, or each long run of equal items with its length."""
    found = []
    for item, run in itertools.groupby(items):
        times = len([*run])
        found += [(item, times)] if times >= LONG_RUN else [(item, 1)] * times
    return found


def _numbered(items: Sequence[str], start: int) -> Iterator[tuple[int, int, str]]:
    """The same runs, each with the numbers of its first and its last item."""
    for item, times in _runs(items):
        yield start, start + times - 1, item
        start += times


def plainly(value: Any, digits: int = 6) -> str:
    """Numbers as one would write them by hand."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(collapsed([plainly(x, digits) for x in value]))}]"
    return f"{value + 0.0:.{digits}g}" if isinstance(value, float) else str(value)


def collapsed(items: Sequence[str]) -> list[str]:
    """The items, with each long run of equal ones written once."""
    return [item if times == 1 else f"{item} ({times} times)" for item, times in _runs(items)]


def listed(words: Sequence[str]) -> str:
    """Words joined by commas and a last "and"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def name_of(key: int | str, names: Sequence[str]) -> str:
    """What an input is called, given the names of the function's parameters."""
    if isinstance(key, str):
        return key
    return names[key] if key < len(names) else f"argument {key + 1}"


def inputs_in_words(call: Call, names: Sequence[str], actions: Sequence[int] = ()) -> list[str]:
    """A line for each input, with the actions that were taken. Empty if there is too much."""
    lines, settings = [], []
    for key, value in call.inputs.items():
        name = name_of(key, names)
        if isinstance(value, Tape):
            lines += _run(value, actions)
        elif isinstance(value, Lookup):
            lines.append(", ".join(_rows(name, value.table)))
        elif isinstance(value, int | float):
            settings.append(f"{name} = {plainly(value, INPUT_DIGITS)}")
        elif not isinstance(value, Rng):
            lines.append(f"{name} = {plainly(value, INPUT_DIGITS)}")
    lines += [", ".join(settings)] * bool(settings)
    return lines if sum(map(len, lines)) <= MAX_INPUTS else []


def _rows(name: str, table: np.ndarray) -> Iterator[str]:
    for first, last, row in _numbered([*map(plainly, table)], 0):
        states = first if first == last else f"{first} to {last}"
        yield f"{name}({states}{', ·' * (table.ndim - 2)}) = {row}"


def _run(tape: Tape, actions: Sequence[int]) -> list[str]:
    """Its steps. Actions that would keep a long run from being written in short go apart."""
    lines = _steps(tape, actions)
    if not actions or len(lines) <= MAX_STEPS:
        return lines
    ends = plainly([*actions[:4], "...", *actions[-4:]])
    return [*_steps(tape, ()), f"your actions = {ends}"]


def _steps(tape: Tape, actions: Sequence[int]) -> list[str]:
    """A line for each step, or for each long run of steps that are alike."""
    moves: list[str] = []
    for states, rewards, end in tape.episodes:
        for t, reward in enumerate(rewards):
            action = f", your action {actions[len(moves)]}" if actions else ""
            paid = plainly(reward, INPUT_DIGITS)
            moves.append(f"state {states[t]}{action}, reward {paid}, next state {states[t + 1]}")
        moves[-1] += ENDS[end]
    return [
        f"step {first}: {move}" if first == last else f"each of steps {first} to {last}: {move}"
        for first, last, move in _numbered(moves, 1)
    ]


def section(heading: str, lines: Sequence[str]) -> list[str]:
    """A heading over indented lines; nothing if there are none."""
    return [heading, *(f"    {line}" for line in lines)] if lines else []
