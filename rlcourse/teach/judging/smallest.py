"""Find the smallest and roundest version of a case on which an answer still fails."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rlcourse.checks.call import serve
from rlcourse.checks.reply import Call, Caller
from rlcourse.teach.judging import lengths, rounding, shrink
from rlcourse.teach.judging.cases import Case, Subject, Trial
from rlcourse.teach.judging.precision import is_usable, sure_failures
from rlcourse.teach.judging.versions import alike

LONG_NUMBER = re.compile(r"[1-9](\.?\d){3}\.?[1-9]|\b0\.00\d")
LONGEST = 30  # steps or entries, in a case that is worth shortening one at a time
MOST_MESS = 10  # numbers with many digits, in arithmetic that is still easy
FEW = 4  # versions on the first rungs, which settle most failures
# The size of the versions to try, how many, and what becomes of their numbers.
RUNGS = [
    *((size, most, "rounded") for size, most in [(1, FEW), (2, FEW), (3, 6), (1, 12), (2, 16)]),
    *((size, 32, "redrawn") for size in (1, 2, 3)),
    *((size, 12, "rounded") for size in (4, 5, 7)),
    *((size, 12, "as they are") for size in (1, 2, 3, 4, 6, 9)),
]
FIRST_RUNGS = 5  # all of these are tried before settling for a case with many numbers

Search = Callable[[Call, Callable[[Call], bool]], Call]


@dataclass
class Shrinker:
    """Asks an answer while `may_ask` allows. A version is fair if `reference` passes it.

    A `rare` failure is cut down even if its case is small, to leave only what it needs.
    """

    subject: Subject
    reference: Any
    may_ask: Callable[[], bool]
    rare: bool

    def plainest(self, trial: Trial, drawn: Sequence[Case]) -> Trial:
        """The smallest version of a failure or, if that is awkward, of one among `drawn` cases.

        A rare slip may show on a large input by luck, and vanish as soon as a number is rounded.
        """
        trial = self._smallest(trial)
        if not (_is_wide(trial) or _mess(trial) > MOST_MESS) or trial.case.only:
            return trial
        tiny = [case for case in drawn if shrink.size_of(case.call) <= 3]
        failed = sure_failures(self.subject, tiny) if self.may_ask() else []
        if not failed or len(failed) > len(tiny) / 4:  # so many would point to another slip
            return trial
        return min(trial, self._smallest(min(failed, key=_awkwardness)), key=_awkwardness)

    def _smallest(self, trial: Trial) -> Trial:
        """The smallest version of the case on which the answer fails in the same way."""
        found: list[Trial] = []
        for number, rung in enumerate(ladder(trial.case), 1):
            found += self._failing_alike(rung, trial)
            if found and (number >= FIRST_RUNGS or not all(map(_is_wide, found))):
                break
        trial = min(found, key=_awkwardness) if found else self._searched(trial, lengths.shortest)
        if shrink.size_of(trial.case.call) > LONGEST:  # then it is the length that matters
            for search in lengths.evenest, lengths.shortest, lengths.evenest:
                trial = self._searched(trial, search)
            return self._roundest(trial)
        trial = self._pruned(trial)
        if any(lengths.lengths(trial.case.call)):
            trial = self._pruned(self._searched(trial, lengths.evenest))
        if _mess(trial := self._roundest(trial)):
            afresh = self._failing_alike(trial.case.derived(_plainest), trial)
            trial = min([trial, *afresh], key=_awkwardness)
        return trial

    def _pruned(self, trial: Trial) -> Trial:
        """Drop one step or entry at a time."""
        while self.rare or not trial.case.derived(is_small) or _mess(trial):
            if not (failed := self._failing_alike(trial.case.derived(_one_less), trial)):
                break
            trial = min(failed, key=_awkwardness)
        return trial

    def _searched(self, trial: Trial, search: Search) -> Trial:
        """The failure at which a search of `lengths.py` ends."""
        found = [trial]

        def fails(call: Call) -> bool:
            failed = self._failing_alike([*filter(is_usable, alike(trial.case, [call]))], trial)
            found.extend(failed)
            return bool(failed)

        call = search(trial.case.call, fails)
        return next(each for each in found if each.case.call.packed == call.packed)

    def _roundest(self, trial: Trial) -> Trial:
        """Round each input in turn, and go further if the results still have many digits."""
        for key in () if trial.case.derived(is_small) else trial.case.call.inputs:
            rounder = _versions(trial.case, key, rounding.roundings)
            if trial.case not in rounder:
                [trial, *_] = self._failing_alike(rounder, trial) or [trial]
        for key in [*reversed(trial.case.call.inputs)] * 2:  # one change may allow another
            if _mess(trial):
                plainer = _versions(trial.case, key, rounding.plainer)
                trial = min([*self._failing_alike(plainer, trial), trial], key=_awkwardness)
        return trial

    def _failing_alike(self, cases: list[Case], trial: Trial) -> list[Trial]:
        """Those of these versions of a failed case that are fair, and fail in the same way."""
        failed = []
        for other in self.subject.try_all(cases) if self.may_ask() else ():
            if other.passed or other.kind == "slow":
                continue
            if not is_fair(other.case, trial.case, self.reference):
                self.subject.forget(other.case)
            elif other.kind == trial.kind:
                failed.append(other)
        return failed


def ladder(case: Case) -> Iterator[list[Case]]:
    """Batches of smaller cases, the easiest to work by hand first."""
    if not case.derived(is_small):
        yield from (_rung(case, *rung) for rung in RUNGS)


def _is_wide(trial: Trial) -> bool:
    return shrink.count_of(trial.case.call) > rounding.MOST_NUMBERS


def _awkwardness(trial: Trial) -> tuple[bool, int, bool]:
    return _is_wide(trial), _mess(trial), _is_coincidence(trial)


def _mess(trial: Trial) -> int:
    """How many numbers in the right arithmetic have many digits, or are nearly 0."""
    return sum(len(LONG_NUMBER.findall(line)) for line in trial.arithmetic)


def _is_coincidence(trial: Trial) -> bool:
    """Whether either result happens to be an input, or the wrong number 0, which would confuse."""
    if trial.fault:
        return False
    k, index = trial.wrong_entries[0]
    zero = not trial.case.exercise.view(trial.got[k])[index]
    return zero or any(map(trial.case.holds, (trial.expected[k], trial.got[k])))


def is_small(case: Case) -> bool:
    return rounding.is_small(case.call)


def _one_less(case: Case) -> list[Case]:
    return alike(case, shrink.one_less(case.call))


@functools.lru_cache(maxsize=20_000)
def _versions(case: Case, key: int | str, make: Callable[..., list[Call]]) -> list[Case]:
    return alike(case, make(case.call, key))


def _plainest(case: Case) -> list[Case]:
    return alike(case, (rounding.plainest(case.call, turn) for turn in range(16)))


@functools.lru_cache(maxsize=4_000)
def _rung(case: Case, size: int, most: int, numbers: str) -> list[Case]:
    calls = [*shrink.cuts(case.call, size, most)]
    calls += shrink.repeats(case.call, most // 2) if size == 2 and most > FEW else ()
    if numbers == "redrawn":
        calls = [rounding.redrawn(call, turn) for turn, call in enumerate(calls)]
    return alike(case, calls if numbers == "as they are" else map(rounding.rounded, calls))


def is_fair(smaller: Case, original: Case, reference: Any) -> bool:
    """Shrinking may break what the exercise promises. Then the reference answer fails too."""
    return is_solved(smaller, reference) or not is_solved(original, reference)


def is_solved(case: Case, answer: Any) -> bool:
    return case.derived(_solver(case.exercise.name, answer))


@functools.lru_cache(maxsize=256)
def _solver(name: str, reference: Any) -> Any:
    """A test of whether the reference answer passes a case."""

    def solved(case: Case) -> bool:
        ask = functools.partial(serve, {name: reference})
        return Subject(Caller(ask, name, 1.0, None, case.exercise.may_call)).trial(case).passed

    return solved
