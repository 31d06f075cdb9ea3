"""Worked examples: the inputs of a call, and what should come of it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlcourse.checks.chance import implausible
from rlcourse.checks.reply import Call, Wrong, differs, mismatch, numbers, results

Test = Callable[[Any, list[int]], None]


@dataclass(frozen=True)
class Example:
    """A story that a student can follow by hand, the call that it describes, and a test."""

    story: str
    call: Call
    test: Test
    may_call: Collection[str] = ()

    def satisfies(self, test: Test) -> "Example":
        """`test(value, actions)` raises `Wrong` if the answer lacks some property."""
        return replace(self, test=test)

    def allowing(self, *names: str) -> "Example":
        """Name the package's helpers that the answer is free to call."""
        return replace(self, may_call=names)

    def gives(self, *, tolerance: float = 1e-4, **expected: Any) -> "Example":
        """Name each thing returned, in order, with its value. An entry of None may be anything."""
        wanted = {name: np.array(value, float) for name, value in expected.items()}

        def test(value: Any, actions: list[int]) -> None:
            shapes = {name: array.shape for name, array in wanted.items()}
            arrays = results(value, shapes, finite=False)
            for got, (name, array) in zip(arrays, wanted.items(), strict=True):
                for index in np.argwhere(differs(got, array, tolerance) & ~np.isnan(array)):
                    raise Wrong(mismatch(name, tuple(index), got, array))

        return self.satisfies(test)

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

        def test(value: Any, actions: list[int]) -> None:
            chosen = numbers(value, "list of actions", (times,)) if times else np.array(actions)
            counts = np.array([np.sum(chosen == action) for action in range(len(shares))])
            if counts.sum() < len(chosen):
                raise Wrong(f"An action is a whole number from 0 to {len(shares) - 1}.")
            if implausible(counts, shares):
                seen = ", ".join(f"{count / len(chosen):.0%}" for count in counts)
                due = ", ".join(f"{share:.0%}" for share in shares)
                raise Wrong(f"Your function chose the actions {seen} of the time; expected {due}.")

        return replace(self, call=replace(self.call, times=times), test=test)


def example(story: str, /, *args: Any, **kwargs: Any) -> Example:
    """Begin an example with the function's arguments. End it with `gives` or the like."""
    return Example(story, Call(args, kwargs), lambda value, actions: None)
