"""The checking side of the narrow call: send inputs, then read a reply without trusting it."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlcourse.checks import wire
from rlcourse.checks.props import Tape

Ask = Callable[[bytes], bytes]


class Wrong(Exception):
    """An answer failed a check. `kind` is the key of a known mistake or fault, if it is one."""

    def __init__(self, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind


class Fault(Wrong):
    """A failure whose message holds text from the student's process."""


@dataclass(frozen=True)
class Call:
    """One call of an answer, or with `times` that many calls on the same arguments."""

    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    times: int | None = None

    @property
    def tape(self) -> Tape | None:
        values = (*self.args, *self.kwargs.values())
        return next((value for value in values if isinstance(value, Tape)), None)

    def send(self, ask: Ask, function: str, seconds: float, helpers: str | None) -> dict[str, Any]:
        """Make the call. With `helpers` (source code), the notebook's names are tidied first."""
        inputs = {"args": list(self.args), "kwargs": dict(self.kwargs), "times": self.times}
        terms = {"function": function, "seconds": seconds, "helpers": helpers}
        data = ask(wire.pack(inputs | terms))
        try:
            reply = json.loads(data) if len(data) <= wire.MAX_REPLY_BYTES else None
        except (ValueError, RecursionError):
            reply = None
        return reply if isinstance(reply, dict) else {}

    def read(self, reply: dict[str, Any], may_call: Collection[str]) -> tuple[Any, list[int]]:
        """The value returned and the actions taken, or `Wrong` if the call went badly."""
        match reply:
            case {"called": list(called)} if borrowed := [
                name for name in called if isinstance(name, str) and name not in may_call
            ]:
                raise Fault(
                    f"Your function calls rlcourse's own code ({readable(borrowed[0], 60)}), which "
                    "earns no marks. Write the method yourself.",
                    "borrowed",
                )
            case {"fault": [str(kind), str(words)]}:
                raise Fault(f"Your function {readable(words, 500)}", kind)
            case {"value": value, "actions": list(actions)} if self._possible(actions):
                if self.tape and len(actions) < self.tape.length:
                    raise Wrong(
                        f"Your function stopped after {len(actions)} calls of env.step; the run "
                        f"asked for takes {self.tape.length}.",
                        "too_short" if actions else "idle",
                    )
                return value, actions
        raise Wrong("Your function's result could not be read.")

    def _possible(self, actions: list[Any]) -> bool:
        length, n = (self.tape.length, self.tape.n_actions) if self.tape else (0, 0)
        return len(actions) <= length and all(type(a) is int and 0 <= a < n for a in actions)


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


def differs(got: np.ndarray, expected: np.ndarray, tolerance: float) -> np.ndarray:
    """Which entries are off by more than rounding, single precision included."""
    return ~(np.abs(got - expected) <= tolerance * (1 + np.abs(expected)))


def mismatch(name: str, index: tuple[int, ...], got: np.ndarray, expected: np.ndarray) -> str:
    """A sentence on one wrong entry."""
    return f"Your {entry(name, index)} is {got[index]:.6g}; expected {expected[index]:.6g}."


def entry(name: str, index: tuple[int, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _form(shape: tuple[int, ...] | None) -> str:
    if shape is None:
        return "an array of numbers"
    return f"an array of shape {shape}" if shape else "a single number"
