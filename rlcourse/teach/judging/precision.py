"""How far rounding alone can move the right result of a case that nobody chose by hand.

Large numbers may cancel, and a choice may hang on a last digit. Such a case must cost nothing.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlcourse.checks.props import Tape
from rlcourse.checks.reply import differs
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.cases import NO_RESULT, Case, Subject, Trial

JITTER = 1e-6  # relative; about ten times the rounding error of single precision
TWINS = 16
MARGIN = 3
FEW_STEPS = 4
RUNAWAY = 1e9
MOST_SEQUENCES = 32


def is_moot(subject: Subject, case: Case) -> bool:
    """Whether rounding could explain a failure, or the actions taken have no sure result."""
    try:
        trial = subject.trial(case)
    except NO_RESULT:
        return True
    return not trial.passed and is_excused(trial)


def sure_failures(subject: Subject, cases: Sequence[Case]) -> list[Trial]:
    """Try these cases. Those that are moot leave no trace."""
    subject.fetch(cases)
    for case in cases:
        if case not in subject.trials and is_moot(subject, case):
            subject.forget(case)
    trials = (subject.trials[case] for case in cases if case in subject.trials)
    return [trial for trial in trials if not trial.passed]


def is_excused(trial: Trial) -> bool:
    """Whether a failure may be due to rounding, or to numbers that ran away."""
    case = trial.case
    if trial.fault:  # then the actions are not known
        return not all(_is_bounded(case, actions) for actions in sequences(case.call.tape))
    inputs = (shrink.numbers_in(case.call.inputs[key]) for key in shrink.amounts(case.call))
    largest = max((np.abs(numbers).max() for numbers in inputs), default=0)
    allowed = case.allowed(trial.actions)
    most = allowed.allowance + JITTER * largest + MARGIN * spread(case, trial.actions)
    return not differs(trial.flat, allowed.table, most).any(axis=1).all()


def is_usable(case: Case) -> bool:
    """Whether the rule has a result for the case, and one of a sensible size."""
    return case.has_result() and _is_bounded(case, next(sequences(case.call.tape)))


def is_delicate(case: Case, actions: tuple[int, ...]) -> bool:
    """Whether rounding alone could take a right answer past the tolerance."""
    return not _is_bounded(case, actions) or bool(
        (spread(case, actions) > case.allowed(actions).allowance).any()
    )


def sequences(tape: Tape | None) -> Iterator[tuple[int, ...]]:
    """Every sequence of actions on a short tape, and the first few on a long one."""
    every = itertools.product(range(tape.n_actions), repeat=tape.length) if tape else [()]
    return itertools.islice(every, MOST_SEQUENCES)


def _is_bounded(case: Case, actions: tuple[int, ...]) -> bool:
    try:
        return not (np.abs(case.allowed(actions).table) > RUNAWAY).any()
    except NO_RESULT:
        return False


def spread(case: Case, actions: tuple[int, ...]) -> np.ndarray:
    """How far each number of each right result moves when the inputs are jittered."""
    table = case.allowed(actions).table
    try:
        tables = np.array([twin.allowed(actions).table for twin in case.derived(_twins)])
        return np.abs(tables - table).max(axis=0)
    except NO_RESULT:  # also if the number of right results changes
        return np.full(table.shape, np.inf)


def _twins(case: Case) -> list[Case]:
    call, rng = case.call, np.random.default_rng(0)
    settings = [key for key, x in call.inputs.items() if isinstance(x, float) and x != 1]
    keys = shrink.amounts(call) + settings
    is_short = shrink.size_of(call) <= FEW_STEPS

    def jittered(x: Any) -> Any:
        """In a few steps, arithmetic on small numbers of quarters is exact, and ties are real."""
        exact = is_short & (np.abs(x) <= 100) & (np.mod(x, 0.25) == 0)
        return x * (1 + ~exact * rng.uniform(-2 * JITTER, 2 * JITTER, np.shape(x)))

    def twin() -> Case:
        """Its arrays are single, so it rounds what it stores, as jitter alone would not."""
        moved = shrink.with_numbers(call, keys, jittered)
        arrays = {key: x for key in keys if isinstance(x := moved.inputs[key], np.ndarray)}
        return Case(case.exercise, moved.changed({k: np.float32(x) for k, x in arrays.items()}))

    return [twin() for _ in range(TWINS)]
