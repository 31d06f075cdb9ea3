"""An exercise's hidden checks: its rule, its known mistakes and the parts that carry marks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

# Mistakes that any exercise can show. The messages that go with them need no diagnosis.
FAULTS = {
    "borrowed": "calling the package's own code",
    "loop": "a loop that never ends",
    "none": "returning nothing",
    "nan": "returning NaN or infinity",
    "shape": "returning the wrong shape",
    "unchanged": "returning the starting values unchanged",
    "bad_action": "passing env.step something that is not an action",
    "not_an_action": "returning something that is not an action",
    "reset_pair": "using the pair from env.reset() as a state",
    "no_reset": "stepping before the first reset",
    "early_reset": "resetting in the middle of an episode",
    "past_truncation": "carrying on after a time limit",
    "past_termination": "carrying on after the episode has terminated",
    "too_long": "running for longer than asked",
    "too_short": "stopping sooner than asked",
}


class KnownMistake(str):
    """The label of a known mistake that has a lecture section of its own."""

    section: str

    def __new__(cls, label: str, section: str) -> "KnownMistake":
        mistake = super().__new__(cls, label)
        mistake.section = section
        return mistake


Test = Callable[[Any, np.random.Generator], None]


class Property(NamedTuple):
    """One part of an exercise or one edge case, passed or failed as a whole.

    A part earns `points`. An edge case earns none, and costs its `deduction`.
    """

    name: str
    points: float
    test: Test
    needs: str | None
    statistical: bool
    section: str | None
    deduction: float = 0.0
    drawn: bool = False  # nobody chose its cases, so what rounding explains is excused


@dataclass(eq=False)
class Exercise:
    """The hidden checks of the function `name`.

    section:   the lecture section to reread, as "04_q_learning.ipynb#Updating-Q".
    returns:   a name for each thing that the function returns.
    rule:      computes the right result from the function's arguments and `slip`, a set of
               mistakes to make on purpose. See `Answer.replay`.
    mistakes:  for each key, a label that completes "Your numbers match ...". A `KnownMistake` also
               names the section that treats it.
    view:      applied to each result before comparing, to drop what the exercise leaves open.
    textbook:  whether the package holds this form, so that it could be pasted.
    uses:      earlier textbook exercises that an answer may call. The reference answers stand in
               for them, so that one error does not cost marks twice.
    may_call:  helpers of the package that an answer is free to call.
    """

    name: str
    section: str
    returns: Sequence[str] = ("result",)
    rule: Callable[..., Any] | None = None
    mistakes: Mapping[str, str] = field(default_factory=dict)
    view: Callable[[np.ndarray], np.ndarray] = np.asarray
    tolerance: float = 1e-4
    textbook: bool = False
    uses: Sequence[str] = ()
    may_call: Sequence[str] = ()
    parts: list[Property] = field(default_factory=list)
    edge_cases: list[Property] = field(default_factory=list)
    recipe: Callable[[Any], Any] | None = None  # from `drawn_inputs`
    witnesses: Sequence[int] = ()  # the seeds of the wild cases that are marked
    wider_cases: Callable[[int], list[Any]] | None = None  # for the audit, from `drawn_inputs`

    def part(
        self,
        name: str,
        points: float,
        *,
        needs: str | None = None,
        statistical: bool = False,
        section: str | None = None,
    ) -> Callable[[Test], Test]:
        """Decorate `test(answer, rng)`, which raises `Wrong` unless the answer earns `points`.

        With `needs`, the points count only if that earlier part passed. Mark a part `statistical`
        if its outcome rests on the answer's random draws. `section` stands in for the exercise's.
        """

        def add(test: Test) -> Test:
            self.parts.append(Property(name, points, test, needs, statistical, section))
            return test

        return add

    def edge_case(
        self, name: str, deduction: float = 0.25, drawn: bool = False
    ) -> Callable[[Test], Test]:
        """Decorate a test of an otherwise right answer. The first that fails costs `deduction`.

        `name` is the title of the part that a student then sees, and describes the inputs.
        """

        def add(test: Test) -> Test:
            self.edge_cases.append(Property(name, 0.0, test, None, False, None, deduction, drawn))
            return test

        return add

    @property
    def properties(self) -> dict[str, Property]:
        """The parts and then the edge cases, by name."""
        return {each.name: each for each in (*self.parts, *self.edge_cases)}

    def label(self, kind: str | None) -> str | None:
        """The words for a mistake's key; None if it is not a known mistake."""
        return self.mistakes.get(kind or "") or FAULTS.get(kind or "")
