"""Edge cases drawn from all that a statement allows, and not from a list of likely slips.

A slip that shows only on rare inputs nearly always shows on a tiny one: it needs a 0, a tie, a
repeat or a setting at its limit, or two of those together. So most cases are tiny, and each of
their inputs is ordinary or special by turns. A few more have one size at its limit.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.checks.reply import Call
from rlcourse.teach.judging.answer import Answer
from rlcourse.teach.judging.cases import Case, case_of
from rlcourse.teach.judging.draw import (
    ALL_AMOUNTS,
    AMOUNTS,
    CREEP,
    EVERY_AXIS,
    FALL,
    RISE,
    Draw,
    FullDraw,
    LateDraw,
    Plan,
    SparseDraw,
)
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.precision import is_usable
from rlcourse.teach.judging.wild import WildDraw

TINY_CASES, LARGE_CASES = "rare combinations of inputs", "long runs and large sizes"
WITNESSES = "numbers of every size and scale"
MOST_LETTERS = 30_000  # in a wild case's inputs
MEDIUM_TURNS = 6  # cases for each size that is medium, and for all at once. A loop has half
MIXED = 12  # cases with several special inputs: for each input, or for a loop, whose calls are slow
SPARSE_CASES = 48  # for a function that is given a table, whose entries can meet in many ways
TRIES = 4  # to draw a case that the rule accepts
# Steps, rates and early rewards. The discount falls below 0.0001, and then the return passes 10⁶.
LATE = [(8, 0.25, 0.0), (10, 0.25, 0.0), (8, 0.5, 0.0), (25, 1.0, 50_000.0)]


def _is_near_a_limit(special: Any) -> bool:
    """Whether it holds a number so near 0 or 1 that an answer might take it for that."""
    numbers = np.abs(np.array(special, float))
    gaps = np.minimum(numbers, np.abs(1 - numbers))
    return bool(((gaps > 0) & (gaps <= 0.01)).any())


Recipe = Callable[[Draw], Call]
Maker = Callable[[Generator], Draw]


def drawn_inputs(*exercises: Exercise, one_step: bool = False) -> Callable[[Recipe], Recipe]:
    """Decorate `recipe(draw)`, which returns a legal `Call`, to add edge cases of such calls.

    A call for which the rule raises `ValueError` is left out. A loop whose updates each see
    only `one_step` is spared the long runs that test how far it looks ahead.
    """

    def tiny(ordinary: Draw) -> list[Maker]:
        plans = []
        for k, specials in enumerate(ordinary.specials):
            for way, special in enumerate(specials):
                # In a table it matters where the special entries fall.
                turns = 3 if ordinary.has_table and specials is AMOUNTS else 1
                plans += [Plan(focus=(k, way))] * turns
                if specials not in (AMOUNTS, ALL_AMOUNTS) and _is_near_a_limit(special):
                    loud = range(ordinary.arrays if ordinary.has_table else 1)
                    plans += [Plan(focus=(k, way), loud=array) for array in loud]
                if isinstance(special, float) and not ordinary.has_tape:  # to meet many entries
                    plans.append(Plan(focus=(k, way), axis=EVERY_AXIS, turn=1))
        slight = (way for way, numbers in enumerate(ALL_AMOUNTS) if _is_near_a_limit(numbers))
        undamped = [Plan(focus=(0, way), undamped=True) for way in slight]
        inputs = len(ordinary.specials) - 2  # the first two stand for all arrays, and all rates
        mixed = MIXED * (1 + ordinary.has_table if ordinary.has_tape else inputs)
        sparse = [partial(SparseDraw, plan=Plan(mixed=k % 3 == 0)) for k in range(SPARSE_CASES)]
        return _makers(plans + [Plan(mixed=True)] * mixed + undamped) + sparse * ordinary.has_table

    def large(ordinary: Draw) -> list[Maker]:
        late = [partial(LateDraw, steps=n, rate=rate, early=early) for n, rate, early in LATE]
        return _makers(sizes(ordinary)) + ([] if one_step else late) + [FullDraw]

    def sizes(ordinary: Draw) -> list[Plan]:
        axes, turns = range(ordinary.axes), range(MEDIUM_TURNS // (1 + ordinary.has_tape))
        medium = [Plan(turn > 1, axis=k, turn=turn) for k in [*axes, EVERY_AXIS] for turn in turns]
        at_limit = partial(Plan, at_limit=True)
        if not ordinary.has_tape:
            longest = [at_limit(axis=k, turn=turn) for k in axes for turn in range(3)]
            steady = [at_limit(axis=k, steady=pair) for k in axes for pair in (FALL, RISE, CREEP)]
            return medium + longest + steady
        # Every student's loop must take each of these steps, so a run is no longer than it must be.
        runs = [
            at_limit(axis=0, turn=2, steady=FALL),
            *(at_limit(axis=0, steady=pair, share=0.1) for pair in (RISE, CREEP)),
        ]
        if not one_step:  # the second is long enough for 0.001 to the t to become 0
            runs += [at_limit(axis=0), at_limit(axis=0, turn=1, share=0.45)]
        return medium + runs + [at_limit(axis=k, turn=2) for k in axes[1:]]

    def wider(ordinary: Draw) -> list[Maker]:
        """The audit is in no hurry: each size is at its limit in every way."""
        ways = itertools.product(range(ordinary.axes), range(3), (True, False), (False, True))
        longest = partial(Plan, at_limit=True)
        plans = [longest(mixed, axis=k, turn=turn, undamped=full) for k, turn, full, mixed in ways]
        return _makers(plans + [Plan(mixed=True)] * 5 * MIXED)

    def decorate(recipe: Recipe) -> Recipe:
        for exercise in exercises:
            _add(exercise, TINY_CASES, _drawer(exercise, recipe, tiny))
            _add(exercise, LARGE_CASES, _drawer(exercise, recipe, large))
            _add(exercise, WITNESSES, partial(_witnesses, exercise))
            exercise.recipe = recipe
            exercise.wider_cases = _drawer(exercise, recipe, wider)
        return recipe

    return decorate


def wild_cases(exercise: Exercise, seeds: Iterable[int]) -> dict[Case, int]:
    """The wild cases of an exercise with a recipe, each with its seed. Some seeds give none."""
    assert exercise.recipe, f"{exercise.name} has no recipe"
    calls = ((exercise.recipe(WildDraw(np.random.default_rng(seed))), seed) for seed in seeds)
    cases = ((case_of(exercise, call), k) for call, k in calls if len(call.packed) <= MOST_LETTERS)
    return {case: seed for case, seed in cases if is_usable(case)}


@lru_cache(maxsize=128)
def _witnesses(exercise: Exercise, seed: int) -> list[Case]:
    """They are the same for every seed."""
    return [*wild_cases(exercise, exercise.witnesses)]


def _makers(plans: Sequence[Plan]) -> list[Maker]:
    return [partial(Draw, plan=plan) for plan in plans]


def _drawer(
    exercise: Exercise, recipe: Recipe, makers: Callable[[Draw], list[Maker]]
) -> Callable[[int], list[Case]]:
    """A function from a seed to a case from each maker."""

    @lru_cache(maxsize=8)
    def drawn(seed: int) -> list[Case]:
        rng = np.random.default_rng(seed)
        recipe(ordinary := Draw(rng, Plan()))
        found: list[Case] = []
        for make in makers(ordinary):
            tries = (case_of(exercise, recipe(make(rng))) for _ in range(TRIES))
            found += itertools.islice(filter(is_usable, tries), 1)
        return [*dict.fromkeys(found)]

    return drawn


def _add(exercise: Exercise, name: str, drawn: Callable[[int], list[Case]]) -> None:
    @exercise.edge_case(name, drawn=True)
    def _(answer: Answer, rng: Generator) -> None:
        for case in drawn(answer.seed):
            answer.require(case)
