"""Inputs with their right results, and how an answer fared on them.

Every student meets the same inputs, so what follows from the inputs alone is worked out once.
"""

import functools
import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from rlcourse.checks.chance import Shares
from rlcourse.checks.reply import (
    Call,
    Caller,
    Reply,
    Wrong,
    allowance,
    differs,
    mismatch,
    numbers,
    results,
)
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.replay import Log, Slips, outcomes, worked

GUESSES = 300  # combinations of unseen choices to try under a mistake before ruling it out
MOST_KEPT = 16  # right replies to one case
RIGHT: Slips = frozenset()
NO_RESULT = (ArithmeticError, LookupError, ValueError)  # what a rule raises on unfit inputs

Arrays = list[np.ndarray]
T = TypeVar("T")


@dataclass(eq=False)
class Case:
    """One call whose result the exercise's rule decides, up to the mistakes in `forgive`.

    With `only`, just those of the things returned are compared.
    """

    exercise: Exercise
    call: Call
    forgive: Sequence[str] = ()
    only: Sequence[str] = ()
    _derived: dict[Any, Any] = field(default_factory=dict)
    _right: dict[tuple[int, ...], tuple[Any, "Trial"]] = field(default_factory=dict)

    def derived(self, make: Callable[["Case"], T]) -> T:
        """`make(self)`, worked out once."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    def judged(self, reply: Reply) -> "Trial":
        """The trial of a reply. Right answers often agree to the last digit, and then share one."""
        value, trial = self._right.get(reply.actions, (None, None))
        if trial is None or reply.fault or value != reply.value:
            trial = Trial(self, reply)
            if trial.passed and len(self._right) < MOST_KEPT:
                self._right[reply.actions] = reply.value, trial
        return trial

    def like(self, call: Call) -> "Case | None":
        """The case of another call, or None if the rule has no result for it."""
        case = case_of(self.exercise, call, self.forgive, self.only)
        return case if case.has_result() else None

    def has_result(self) -> bool:
        try:
            with np.errstate(all="ignore"):
                self.allowed((0,) * self.call.tape.length if self.call.tape else ())
        except Exception:  # the rule was not written with such inputs in mind
            return False
        return True

    def log(self, actions: Sequence[int]) -> Log | None:
        return Log(self.call.tape, actions) if self.call.tape else None

    def allowed(self, actions: tuple[int, ...], slip: Slips = RIGHT) -> "Allowed":
        """The results that may follow these actions, with these mistakes."""
        return _allowed(self, actions, slip)

    def holds(self, array: np.ndarray) -> bool:
        """Whether this array is one of the inputs."""
        return any(isinstance(x, np.ndarray) and np.array_equal(array, x) for x in self.call.args)

    def flat(self, arrays: Arrays) -> np.ndarray:
        """All the numbers of a result that are compared."""
        return np.concatenate([self.exercise.view(array) for array in arrays], axis=None)


@dataclass(frozen=True)
class Allowed:
    """Results, each as its arrays and as a row of `table`."""

    results: list[Arrays]
    table: np.ndarray
    allowance: np.ndarray  # how far each entry of the table may be off

    def errors(self, flat: np.ndarray) -> np.ndarray:
        """For each result, which of these numbers differ from it."""
        return differs(flat, self.table, self.allowance)

    def admits(self, flat: np.ndarray) -> bool:
        return not self.errors(flat).any(axis=1).all()


@functools.lru_cache(maxsize=20_000)
def _allowed(case: Case, actions: tuple[int, ...], slip: Slips) -> Allowed:
    assert case.exercise.rule, f"{case.exercise.name} has no rule to replay"
    every = outcomes(case.exercise.rule, case.call, case.log(actions), slip)
    found = list(itertools.islice(every, GUESSES if slip - set(case.forgive) else None))
    for arrays in found:
        for name, array in zip(case.exercise.returns, arrays, strict=True):
            if case.only and name not in case.only:
                array[...] = np.nan
    table = np.array([case.flat(arrays) for arrays in found])
    return Allowed(found, table, allowance(table, case.exercise.tolerance))


def case_of(
    exercise: Exercise, call: Call, forgive: Sequence[str] = (), only: Sequence[str] = ()
) -> Case:
    """The one `Case` for these inputs."""
    known = _known(exercise, call.packed, tuple(forgive), tuple(only))
    if not known:
        known.append(Case(exercise, call, tuple(forgive), tuple(only)))
    return known[0]


@functools.lru_cache(maxsize=20_000)
def _known(*key: Any) -> list[Case]:
    return []


class Trial:
    """An answer's reply to a case. `fault` is set if it holds no numbers to compare."""

    def __init__(self, case: Case, reply: Reply) -> None:
        self.case, self.actions, self.fault = case, reply.actions, reply.fault
        self.got: Arrays = []
        self.flat = np.zeros(0)
        if not self.fault:
            try:
                self._read(reply.value)
            except Wrong as wrong:
                self.fault = wrong
        self.passed = any(self.fits(pardon) for pardon in _subsets(case.forgive))

    def _read(self, value: Any) -> None:
        names, expected = self.case.exercise.returns, self.case.allowed(self.actions).results[0]
        shapes = {name: array.shape for name, array in zip(names, expected, strict=True)}
        self.got = results(value, shapes, finite=False)
        self.flat = self.case.flat(self.got)
        if not np.isfinite(self.flat).all():
            for name, got, due in zip(names, self.got, expected, strict=True):
                numbers(self.case.exercise.view(np.where(np.isnan(due), 0, got)), name)

    @property
    def kind(self) -> str | None:
        return self.fault.kind if self.fault else None

    def fits(self, slip: Slips) -> bool:
        """Whether the rule, making these mistakes, gives the answer's result."""
        if self.fault:
            return False
        try:
            return self.case.allowed(self.actions, slip).admits(self.flat)
        except NO_RESULT:  # a mistake may have no result at all on these inputs
            return False

    def is_silent_on(self, slip: Slips) -> bool:
        """Whether these mistakes allow no result here, or more than can be tried."""
        try:
            return len(self.case.allowed(self.actions, slip).results) >= GUESSES
        except NO_RESULT:
            return True

    @functools.cached_property
    def nearest(self) -> int:
        """The number of the right result that has most in common with the answer's."""
        return int(self.case.allowed(self.actions).errors(self.flat).sum(axis=1).argmin())

    @property
    def expected(self) -> Arrays:
        return self.case.allowed(self.actions).results[self.nearest]

    @functools.cached_property
    def wrong_entries(self) -> list[tuple[int, tuple[int, ...]]]:
        """Each wrong number: which of the things returned holds it, and where."""
        view, tolerance = self.case.exercise.view, self.case.exercise.tolerance
        return [
            (k, tuple(index))
            for k, (got, due) in enumerate(zip(self.got, self.expected, strict=True))
            for index in np.argwhere(differs(view(got), view(due), tolerance)).tolist()
        ]

    @property
    def arithmetic(self) -> list[str]:
        """How the nearest right result is worked out."""
        return _arithmetic(self.case, self.actions, 0 if self.fault else self.nearest)

    def __str__(self) -> str:
        if self.fault:
            return str(self.fault)
        (k, index), exercise = self.wrong_entries[0], self.case.exercise
        got, due = exercise.view(self.got[k]), exercise.view(self.expected[k])
        return mismatch(exercise.returns[k], index, got, due)


@functools.lru_cache(maxsize=20_000)
def _arithmetic(case: Case, actions: tuple[int, ...], number: int) -> list[str]:
    exercise, tape = case.exercise, case.call.tape
    assert exercise.rule
    taken = actions or ((0,) * tape.length if tape else ())
    lines = worked(exercise.rule, case.call, case.log(taken), number, exercise.returns)
    assumed = lines and tape and tape.n_actions > 1 and not actions
    return ["if every action is 0:", *lines] if assumed else lines


def _subsets(keys: Sequence[str]) -> list[Slips]:
    sizes = range(len(keys) + 1)
    return [frozenset(some) for size in sizes for some in itertools.combinations(keys, size)]


@dataclass(frozen=True, eq=False)
class Choosing:
    """A test of how actions are chosen. `rivals` holds the chances under each known mistake."""

    shares: Shares
    rivals: Mapping[str, np.ndarray]
    when: str

    @property
    def call(self) -> Call:
        return self.shares.call


class Subject:
    """The answer being judged, and all that has been seen of it. No case is sent twice."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.started = time.monotonic()
        self.trials: dict[Case, Trial] = {}
        self.samples: dict[Choosing, np.ndarray] = {}
        self._replies: dict[Case | Choosing, Reply] = {}

    def fetch(self, wanted: Sequence[Case | Choosing]) -> None:
        """Make, in one request, the calls that have not been made."""
        if new := [each for each in dict.fromkeys(wanted) if each not in self._replies]:
            replies = self.caller.send([each.call for each in new])
            self._replies.update(zip(new, replies, strict=True))

    def trial(self, case: Case) -> Trial:
        if case not in self.trials:
            self.fetch([case])
            trial = case.judged(self._replies[case])
            if trial.kind == "slow":  # given up on, so it is no evidence
                return trial
            self.trials[case] = trial
        return self.trials[case]

    def has_answered(self, case: Case) -> bool:
        return case in self._replies

    def cause_of(self, fault: Wrong) -> Case | Choosing | None:
        """The first call that ended in this fault. It may lie behind a failure in its batch."""
        return next((each for each, reply in self._replies.items() if reply.fault is fault), None)

    def forget(self, case: Case) -> None:
        """Drop a trial that proves nothing."""
        self.trials.pop(case, None)

    def try_all(self, cases: Sequence[Case]) -> list[Trial]:
        self.fetch(cases)
        return [self.trial(case) for case in cases]

    def sample(self, choosing: Choosing) -> np.ndarray:
        """The actions chosen, a row for each run. Raises `Wrong` if the call went badly."""
        if choosing not in self.samples:
            self.fetch([choosing])
            self.samples[choosing] = choosing.shares.sample(self.caller, self._replies[choosing])
        return self.samples[choosing]
