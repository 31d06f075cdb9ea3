"""CPU seconds of each assignment's hidden tests on the reference answers, both sides together."""

import functools
from pathlib import Path
from typing import Any

from benchmarks._timing import timed
from rlcourse.checks.call import serve
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.audit import notebook_with
from rlcourse.teach.judging.judge import judge

ROOT = Path(__file__).parents[1]


def mark(assignment: str, namespace: dict[str, Any]) -> None:
    for name in catalogue.exercises(ROOT, assignment):
        verdict = judge(ROOT, name, functools.partial(serve, namespace))
        if verdict.points < verdict.max_points:
            raise AssertionError(f"the reference answer to {name} lost marks: {verdict}")


def measure(peers: bool, repeats: int = 5) -> dict[str, Any]:
    results = {}
    for assignment in catalogue.assignments(ROOT):
        work = functools.partial(mark, assignment, notebook_with(ROOT, assignment))
        results[f"{assignment}_cpu_seconds"] = sum(timed(work)[1] for _ in range(repeats)) / repeats
    return results | {"slowest_cpu_seconds": max(results.values())}
