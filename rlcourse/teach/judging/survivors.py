"""Test the checks by mutation: a mutant either loses marks, or is shown to behave as its parent."""

import contextlib
import functools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rlcourse.checks.call import serve
from rlcourse.checks.reply import Caller
from rlcourse.teach.judging import catalogue, rounding, shrink
from rlcourse.teach.judging.answer import cases_of
from rlcourse.teach.judging.audit import gets_a_tick, notebook_with
from rlcourse.teach.judging.cases import NO_RESULT, Case, Subject, Trial
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.judge import passes, sample_answers
from rlcourse.teach.judging.mutate import Mutant, mutants
from rlcourse.teach.judging.precision import is_excused
from rlcourse.teach.judging.versions import scaled

SECONDS = 0.3  # of CPU time for one call, after which a mutant counts as an endless loop
FRESH_SEEDS = range(100, 104)

# What may become of a mutant.
CAUGHT = "caught"
TICKED = "caught, but passes the visible examples"
IDENTICAL = "equivalent: the same results and actions as its parent on every wider input"
ALLOWED = "equivalent: other results or actions than its parent, but only such as are allowed"
MISSED = "missed: it keeps its marks, but is wrong on other inputs"


class Fate(NamedTuple):
    mutant: Mutant
    outcome: str


def mutation_audit(root: Path, assignment: str, name: str, most: int | None = None) -> list[Fate]:
    """Judge the mutants of an exercise's right answers, or a seeded sample of `most` of them."""
    exercise = catalogue.exercises(root, assignment)[name]
    family: dict[str, tuple[Mutant, str]] = {}
    # Only a recipe tells whether the inputs that show a shortcut are legal.
    has_recipe = bool(exercise.wider_cases)
    for sample in sample_answers(root, assignment)[name]:
        if sample.correct:
            changes = {mutant.change for mutant, _ in family.values()}
            for mutant in mutants(sample.source, name, with_shortcuts=has_recipe):
                if mutant.change not in changes:  # samples share most of the reference's lines
                    family.setdefault(mutant.source, (mutant, sample.source))
    chosen = list(family.values())
    if most is not None and most < len(chosen):
        chosen = random.Random(name).sample(chosen, most)
    fates = []
    for mutant, parent in chosen:
        namespace = notebook_with(root, assignment, mutant.source)
        passes_in = functools.partial(passes, exercise, functools.partial(serve, namespace), 0)
        survives = passes_in(SECONDS)
        if not survives and not gets_a_tick(root, assignment, name, namespace, SECONDS):
            outcome = CAUGHT
        elif survives or passes_in(10 * SECONDS):  # it may have been merely slow
            outcome = _compared(exercise, namespace, notebook_with(root, assignment, parent))
        else:
            outcome = TICKED
        fates.append(Fate(mutant, outcome))
    return fates


def _compared(exercise: Exercise, mutant: dict[str, Any], parent: dict[str, Any]) -> str:
    """How a survivor fares beside its parent, on inputs that the hidden checks never use."""
    ask = functools.partial(serve, mutant)
    subjects = [_subject(exercise, namespace) for namespace in (parent, mutant)]
    pairs = [(a, b) for a, b in _trials(subjects, _wider_cases(exercise)) if a.passed]
    if not all(b.passed or is_excused(b) for _, b in pairs):
        return MISSED
    same = all(
        b.passed and a.actions == b.actions and np.allclose(a.flat, b.flat, 1e-9, 1e-9, True)
        for a, b in pairs
    )
    seeds = FRESH_SEEDS[:1] if pairs and same else FRESH_SEEDS
    if not all(passes(exercise, ask, seed, 10 * SECONDS) for seed in seeds):
        return MISSED
    return IDENTICAL if pairs and same else ALLOWED


def _trials(subjects: list[Subject], cases: list[Case]) -> Iterator[list[Trial]]:
    for subject in subjects:
        subject.fetch(cases)
    for case in cases:
        with contextlib.suppress(*NO_RESULT):  # a drawn case may have none for these actions
            yield [subject.trial(case) for subject in subjects]


def _subject(exercise: Exercise, namespace: dict[str, Any]) -> Subject:
    ask = functools.partial(serve, namespace)
    return Subject(Caller(ask, exercise.name, 10 * SECONDS, None, exercise.may_call))


@functools.lru_cache(maxsize=4)
def _wider_cases(exercise: Exercise) -> list[Case]:
    """Those that only the audit draws, and the checks' own on fresh seeds, whole and altered."""
    found: list[Case | None] = []
    for seed in FRESH_SEEDS[:2]:
        found += cases_of(exercise, seed, exercise.edge_cases)
        found += exercise.wider_cases(seed) if exercise.wider_cases else []
        for case in cases_of(exercise, seed):
            small = [call for size in (1, 2, 3) for call in shrink.cuts(case.call, size, 1)]
            calls = [case.call, *small, *map(rounding.rounded, small)]
            found += map(case.like, [*calls, scaled(case.call, 4), scaled(case.call, 1 / 8)])
    return [case for case in dict.fromkeys(found) if case]
