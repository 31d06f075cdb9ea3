"""Name a mistake, but only one that accounts for everything the answer did."""

import itertools
from collections.abc import Sequence

import numpy as np

from rlcourse.checks.chance import Shares, implausible
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.cases import RIGHT, Choosing, Subject, Trial
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.replay import Slips

MOST_AT_ONCE = 3
DOUBT = 1e-3  # counts that are less likely than this rule a way of choosing out
CONFIRMING_RUNS, CONFIRMING_CHOICES = 3, 30  # at least: of the call, and in each situation


def confirmed(exercise: Exercise, small: Sequence[Trial], seen: Sequence[Trial]) -> Slips:
    """The one smallest set of known mistakes that gives the answer's result in every trial.

    Suspects come from the `small` failures. They must then also fit all that was `seen`, which
    includes the large random inputs on which different mistakes give different numbers.
    """
    small = [trial for trial in small if not trial.fault]
    suspects = [key for key in exercise.mistakes if any(t.fits(frozenset([key])) for t in small)]
    # A mistake may have no result on so short a tape. Then a larger failure must speak for it.
    large = [trial for trial in seen if not (trial.passed or trial.fault)][:1]
    silent = (k for k in exercise.mistakes if any(t.is_silent_on(frozenset([k])) for t in small))
    suspects += [
        k for k in silent if k not in suspects and any(t.fits(frozenset([k])) for t in large)
    ]
    # Without a tape, results are the same for every student, so a wider search is worked out once.
    cheap = [t for t in seen if not (t.passed or t.fault or t.case.call.tape)]
    largest = sorted(cheap, key=lambda trial: trial.flat.size)[-1:]
    for trial in [*small, *largest]:  # a case may show a further mistake on top of one of those
        if not any(trial.fits(frozenset([key])) for key in suspects):
            known = [*suspects, *trial.case.forgive] or [*exercise.mistakes] * bool(cheap)
            pairs = (frozenset([key, other]) for key in exercise.mistakes for other in known)
            suspects = [*{*suspects, *(key for pair in pairs if trial.fits(pair) for key in pair)}]
    seen = sorted((t for t in seen if not t.fault), key=lambda trial: trial.passed)
    for size in range(1, MOST_AT_ONCE + 1):
        groups = map(frozenset, itertools.combinations(suspects, size))
        possible = [g for g in groups if all(t.fits(g) or t.is_silent_on(g) for t in seen)]
        if fitting := [slip for slip in possible if all(t.fits(slip) for t in seen)] or possible:
            return fitting[0] if len(fitting) == 1 else RIGHT
    return RIGHT


def shown_by(trial: Trial, slip: Slips) -> str | None:
    """Which one of the answer's confirmed mistakes this failure is due to."""
    if trial.fault:
        return None
    alone = [key for key in slip - set(trial.case.forgive) if trial.fits(frozenset([key]))]
    needed = [key for key in slip - set(trial.case.forgive) if not trial.fits(slip - {key})]
    right = trial.case.allowed(trial.actions).table
    visible = [
        key
        for key in needed
        if not trial.is_silent_on(frozenset([key]))
        and not np.array_equal(
            trial.case.allowed(trial.actions, frozenset([key])).table, right, True
        )
    ]
    return next((keys[0] for keys in (alone, needed, visible) if len(keys) == 1), None)


def confirmed_rival(subject: Subject, failed: Choosing, tests: Sequence[Choosing]) -> str | None:
    """The one known way of choosing that fits the actions in all these tests."""

    def fitting(keys: Sequence[str]) -> list[str]:
        return [
            key
            for key in keys
            if all(_fits(test, key, subject.sample(test)) for test in tests if key in test.rivals)
        ]

    suspects = fitting(list(failed.rivals))
    # A rival that leaves nothing to chance is confirmed already. Others need a larger sample.
    if any((failed.rivals[key] % 1).any() for key in suspects):
        runs = subject.samples[failed]
        subject.samples[failed] = failed.shares.enlarged(subject.caller, runs, _runs_for(failed))
        suspects = fitting(suspects)
    return suspects[0] if len(suspects) == 1 else None


def _fits(test: Choosing, key: str, runs: np.ndarray) -> bool:
    """Whether these choices could be a rival's: in each situation, and in how many are the best."""
    rival = test.rivals[key]
    if Shares(test.call, test.shares.situations, rival).misfit(runs, DOUBT):
        return False
    rows = np.arange(runs.shape[1]) % len(rival)
    best = np.resize(np.nan_to_num(test.shares.chances, nan=1).argmax(axis=1), len(rival))[rows]
    hits, due = (runs == best).sum(), rival[rows, best].mean()
    return not implausible([hits, runs.size - hits], [due, 1 - due], DOUBT)


def _runs_for(test: Choosing) -> int:
    choices = test.call.times or shrink.size_of(test.call)
    return max(CONFIRMING_RUNS, CONFIRMING_CHOICES * len(test.shares.situations) // choices)
