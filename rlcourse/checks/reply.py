"""The checking side of the narrow call: send inputs, then read a reply without trusting it."""

import functools
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rlcourse.checks import wire
from rlcourse.checks.props import Rng, Tape, Transcript

Ask = Callable[[bytes], bytes]


class Wrong(Exception):
    """An answer failed a check. `kind` is the key of a known mistake or fault, if it is one.

    `depends` is a sentence on what the failure depends on, for a check that has found that out.
    """

    def __init__(self, message: str, kind: str | None = None, depends: str = "") -> None:
        super().__init__(message)
        self.kind, self.depends = kind, depends


class Fault(Wrong):
    """A failure whose message holds text from the student's process."""


@dataclass(frozen=True, eq=False)
class Call:
    """One call of an answer, or with `times` that many calls on the same arguments."""

    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    times: int | None = None

    @property
    def inputs(self) -> dict[int | str, Any]:
        """Every argument, by its position or its keyword."""
        return dict([*enumerate(self.args), *self.kwargs.items()])

    @functools.cached_property
    def tape(self) -> Tape | None:
        """The environment that the answer acts in, if there is one."""
        tapes = (x for x in self.inputs.values() if isinstance(x, Tape))
        return next((tape for tape in tapes if not isinstance(tape, Transcript)), None)

    @functools.cached_property
    def packed(self) -> str:
        return wire.pack({"args": [*self.args], "kwargs": {**self.kwargs}, "times": self.times})

    def changed(self, changes: Mapping[Any, Any]) -> "Call":
        """This call with other values for some of its `inputs`."""
        args = [changes.get(place, x) for place, x in enumerate(self.args)]
        return Call(args, {key: changes.get(key, x) for key, x in self.kwargs.items()}, self.times)

    def reseeded(self, step: int) -> "Call":
        """This call with other random numbers."""
        luck = {key: Rng(x.seed + step) for key, x in self.inputs.items() if isinstance(x, Rng)}
        return self.changed(luck) if luck and step else self


class Reply(NamedTuple):
    """What came of a call: a value and the actions taken, or a fault."""

    value: Any = None
    actions: tuple[int, ...] = ()
    fault: Wrong | None = None
    line: str = ""  # the student's line that wrote the number that was watched for


@dataclass
class Caller:
    """Reaches one function. With `helpers` (source code), the notebook's names are tidied first.

    After an endless loop it asks no more, and gives that fault for every call. With `brief`, a
    call is given up after that many seconds, and with it the rest of its batch.
    """

    ask: Ask
    function: str
    seconds: float
    helpers: str | None = None
    may_call: Collection[str] = ()
    brief: float | None = None
    tidied: bool = False
    printed: str = ""
    hopeless: Wrong | None = None

    def send(self, calls: Sequence[Call], watch: Any = None) -> list[Reply]:
        """Make the calls, in as few requests as their replies' size allows."""
        replies: list[Reply] = []
        while waiting := calls[len(replies) :]:
            if self.hopeless:
                return replies + [Reply(fault=self.hopeless)] * len(waiting)
            if replies and replies[-1].fault and replies[-1].fault.kind == "slow":
                return replies + replies[-1:] * len(waiting)
            replies += self._request(waiting, watch) or [_UNREADABLE] * len(waiting)
        return replies

    def _request(self, calls: Sequence[Call], watch: Any) -> list[Reply]:
        terms = {"function": self.function, "seconds": self.seconds, "helpers": self.helpers}
        listed = ",".join(call.packed for call in calls)
        head = json.dumps(terms | {"watch": watch, "brief": self.brief})[:-1]
        data = self.ask(f'{head},"calls":[{listed}]}}'.encode())
        try:
            answer = json.loads(data) if len(data) <= wire.MAX_REPLY_BYTES else None
        except (ValueError, RecursionError):
            answer = None
        match answer:
            case {
                "called": list(called),
                "replies": list(replies),
                "printed": str(printed),
                "tidied": bool(tidied),
            }:
                self.tidied |= tidied
                self.printed = printed
                for name in called:
                    if isinstance(name, str) and name not in self.may_call:
                        self.hopeless = Fault(
                            f"Your function calls rlcourse's own code ({readable(name, 60)}), "
                            "which earns no marks. Write the method yourself.",
                            "borrowed",
                        )
                        return [Reply(fault=self.hopeless)]
                return [self._read(*pair) for pair in zip(calls, replies, strict=False)]
        return []

    def _read(self, call: Call, reply: Any) -> Reply:
        length, n = (call.tape.length, call.tape.n_actions) if call.tape else (0, 0)
        match reply:
            case {"fault": [str(kind), str(words)]}:
                fault = Fault(f"Your function {readable(words, 500)}", kind)
                if kind in ("loop", "missing"):
                    self.hopeless = fault
                return Reply(fault=fault)
            case {"value": value, "actions": list(actions)} if len(actions) <= length and all(
                type(a) is int and 0 <= a < n for a in actions
            ):
                if len(actions) < length:
                    words = (
                        f"Your function stopped after {len(actions)} calls of env.step; the run "
                        f"asked for takes {length}."
                    )
                    return Reply(fault=Wrong(words, "too_short" if actions else "idle"))
                return Reply(value, tuple(actions), None, readable(str(reply.get("line", "")), 120))
        return _UNREADABLE


_UNREADABLE = Reply(fault=Wrong("Your function's result could not be read.", "unreadable"))


def readable(text: str, limit: int) -> str:
    """Text from the student's process, cut short and without control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:limit])


def numbers(
    value: Any, name: str, shape: tuple[int, ...] | None = None, finite: bool = True
) -> np.ndarray:
    """`value` as an array of floats, of the given shape if there is one."""
    if value is None:
        raise Wrong(f"Your function returned None for {name}. Is a `return` missing?", "none")
    try:
        array = np.array(value)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "biuf":
        raise Wrong(f"Your function should return {name} as {_form(shape)}.", "shape")
    if shape == () and array.size == 1:
        array = array.reshape(())
    if shape is not None and array.shape != shape:
        raise Wrong(f"Your {name} is {_form(array.shape)}; expected {_form(shape)}.", "shape")
    if finite and not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        raise Wrong(f"Your {entry(name, index)} is {array[index]}, not a finite number.", "nan")
    return array.astype(float)


def results(
    value: Any, shapes: Mapping[str, tuple[int, ...] | None], finite: bool = True
) -> list[np.ndarray]:
    """One array for each thing that the function should return, given their names and shapes."""
    if len(shapes) == 1 or value is None:
        value = [value] * len(shapes)
    if not isinstance(value, list) or len(value) != len(shapes):
        names = ", ".join(shapes)
        raise Wrong(f"Your function should return {len(shapes)} things: {names}.", "shape")
    pairs = zip(value, shapes.items(), strict=True)
    return [numbers(item, name, shape, finite) for item, (name, shape) in pairs]


def allowance(expected: np.ndarray, tolerance: float) -> np.ndarray:
    """How far each entry may be off by rounding.

    A small entry among very large ones may carry their rounding errors, up to a point.
    """
    sizes = np.abs(expected)
    return tolerance * (
        sizes + min(max(1, np.fmax.reduce(sizes, axis=None, initial=0) / 100), 1000)
    )


def differs(got: np.ndarray, expected: np.ndarray, tolerance: float | np.ndarray) -> np.ndarray:
    """Which entries are off by more than a tolerance, or than their `allowance` if that is given.

    Where NaN is expected, anything will do.
    """
    most = tolerance if isinstance(tolerance, np.ndarray) else allowance(expected, tolerance)
    return ~((np.abs(got - expected) <= most) | np.isnan(expected))


def mismatch(name: str, index: tuple[int, ...], got: np.ndarray, expected: np.ndarray) -> str:
    """A sentence on one wrong entry."""
    return f"Your {entry(name, index)} is {got[index] + 0:.6g}; expected {expected[index] + 0:.6g}."


def entry(name: str, index: tuple[int, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _form(shape: tuple[int, ...] | None) -> str:
    if shape is None:
        return "an array of numbers"
    return f"an array of shape {shape}" if shape else "a single number"
