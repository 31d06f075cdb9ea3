"""Worked examples: the inputs of a call, and what should come of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlcourse.checks.chance import Shares
from rlcourse.checks.reply import Call, Caller, Reply, Wrong, differs, mismatch, results

Test = Callable[[Any, list[int]], None]
Expected = Mapping[str, Any]
TRIES_OF_TYPE = 30


@dataclass(frozen=True)
class Example:
    """A story that a student can follow by hand, the call that it describes, and a test."""

    story: str
    call: Call
    test: Test
    may_call: Collection[str] = ()
    shares: Shares | None = None

    def satisfies(self, test: Test) -> "Example":
        """`test(value, actions)` raises `Wrong` if the answer lacks some property."""
        return replace(self, test=test)

    def allowing(self, *names: str) -> "Example":
        """Name the package's helpers that the answer is free to call."""
        return replace(self, may_call=names)

    def gives(self, *, tolerance: float = 1e-4, **expected: Any) -> "Example":
        """Name each thing returned, in order, with its value. An entry of None may be anything."""
        return self.satisfies(lambda value, actions: require_one_of([expected], value, tolerance))

    def gives_by_action(self, cases: dict[tuple[int, ...], dict[str, Any]]) -> "Example":
        """Like `gives`, for each sequence of actions that a correct answer might take."""

        def test(value: Any, actions: list[int]) -> None:
            if tuple(actions) not in cases:
                due = " or ".join(str(list(case)) for case in cases)
                raise Wrong(f"Your function took the actions {actions}; expected {due}.")
            self.gives(**cases[tuple(actions)]).test(value, actions)

        return self.satisfies(test)

    def chooses(self, shares: list[float], times: int | None = None) -> "Example":
        """How often each action is taken on the tape or, over `times` calls, returned."""
        call = replace(self.call, times=times)
        return replace(self, call=call, shares=Shares(call, ["Here"], np.array([shares], float)))

    def gives_an_integer(self) -> "Example":
        """What it returns, in several calls, must be an integer and not just a whole number."""
        tried = replace(self, call=replace(self.call, times=TRIES_OF_TYPE))
        return tried.satisfies(lambda values, actions: require_integers(values))

    def require(self, caller: Caller, reply: Reply) -> None:
        """Raise `Wrong` unless this reply to the example's call is right."""
        if reply.fault:
            raise reply.fault
        if self.shares and (words := self.shares.misfit(self.shares.sample(caller, reply))):
            raise Wrong(words)
        self.test(reply.value, list(reply.actions))


def example(story: str, /, *args: Any, **kwargs: Any) -> Example:
    """Begin an example with the function's arguments. End it with `gives` or the like."""
    return Example(story, Call(args, kwargs), lambda value, actions: None)


def require_one_of(allowed: Sequence[Expected], value: Any, tolerance: float) -> None:
    """Raise `Wrong`, with a difference from the nearest, unless `value` is an allowed result."""
    nearest: list[str] = []
    for expected in allowed:
        wanted = {name: np.array(each, float) for name, each in expected.items()}
        arrays = results(value, {name: array.shape for name, array in wanted.items()}, finite=False)
        faults = [
            mismatch(name, tuple(index), got, array)
            for got, (name, array) in zip(arrays, wanted.items(), strict=True)
            for index in np.argwhere(differs(got, array, tolerance))
        ]
        if not faults:
            return
        nearest = min(nearest or faults, faults, key=len)
    raise Wrong(nearest[0])


def require_integers(values: Sequence[Any]) -> None:
    """Raise `Wrong` unless each of the things returned could serve as an index."""
    for value in values:
        if type(value) is not int:
            raise Wrong(f"Your function gave the {type(value).__name__} {value}, not an integer.")
