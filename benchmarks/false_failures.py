"""How often a correct answer fails a statistical check, over many seeds."""

import functools
from pathlib import Path
from typing import Any

import joblib

from rlcourse.checks.call import serve
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.audit import notebook_with
from rlcourse.teach.judging.judge import SECONDS, Hearing, sample_answers

ROOT = Path(__file__).parents[1]


def failures(assignment: str, name: str, number: int, seeds: int) -> int:
    """Try one part on every seed. The exercise's correct answers take the seeds in turn."""
    checks = catalogue.exercises(ROOT, assignment)[name]
    asks = [
        functools.partial(serve, notebook_with(ROOT, assignment, sample.source))
        for sample in sample_answers(ROOT, assignment)[name]
        if sample.correct
    ]
    part = checks.parts[number]
    attempts = (Hearing(checks, asks[seed % len(asks)], "", SECONDS) for seed in range(seeds))
    return sum(bool(attempt.try_part(part, seed)) for seed, attempt in enumerate(attempts))


def measure(peers: bool, seeds: int = 300) -> dict[str, Any]:
    parts = [
        (assignment, name, number)
        for assignment in catalogue.assignments(ROOT)
        for name, checks in catalogue.exercises(ROOT, assignment).items()
        for number, part in enumerate(checks.parts)
        if part.statistical
    ]
    counts = joblib.Parallel(-1)(joblib.delayed(failures)(*part, seeds) for part in parts)
    return {
        "statistical_checks": len(parts),
        "seeds": seeds,
        "trials": len(parts) * seeds,
        "false_failures": sum(counts),
        "failing_exercises": [name for (_, name, _), n in zip(parts, counts, strict=True) if n],
    }
