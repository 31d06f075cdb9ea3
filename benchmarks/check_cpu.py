"""CPU seconds of each assignment's hidden tests, both sides together, on right and wrong work."""

import functools
from pathlib import Path
from typing import Any

from benchmarks._timing import timed
from rlcourse.checks.call import serve
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.audit import notebook_with
from rlcourse.teach.judging.judge import judge, sample_answers

ROOT = Path(__file__).parents[1]


def mark(assignment: str, namespace: dict[str, Any]) -> None:
    for name in catalogue.exercises(ROOT, assignment):
        verdict = judge(ROOT, name, functools.partial(serve, namespace))
        if verdict.points < verdict.max_points:
            raise AssertionError(f"the reference answer to {name} lost marks: {verdict}")


def wrong_answers(assignment: str) -> tuple[float, float]:
    """CPU seconds and requests for a wrong answer, over samples that have not been met before."""
    requests: list[bytes] = []

    def ask(namespace: dict[str, Any], request: bytes) -> bytes:
        requests.append(request)
        return serve(namespace, request)

    asks = [
        (name, functools.partial(ask, notebook_with(ROOT, assignment, sample.source)))
        for name, samples in sample_answers(ROOT, assignment).items()
        for sample in samples
        if not sample.correct
    ]
    _, seconds = timed(lambda: [judge(ROOT, name, each) for name, each in asks])
    return seconds / len(asks), len(requests) / len(asks)


def measure(peers: bool, repeats: int = 5) -> dict[str, Any]:
    right, wrong = {}, []
    with_exercises = functools.partial(catalogue.exercises, ROOT)
    for assignment in filter(with_exercises, catalogue.assignments(ROOT)):
        work = functools.partial(mark, assignment, notebook_with(ROOT, assignment))
        work()  # the first student also pays for drawing the inputs
        right[f"{assignment}_cpu_seconds"] = sum(timed(work)[1] for _ in range(repeats)) / repeats
        wrong.append(wrong_answers(assignment))
    return right | {
        "slowest_cpu_seconds": max(right.values()),
        "cpu_seconds_for_a_wrong_answer": sum(seconds for seconds, _ in wrong) / len(wrong),
        "requests_for_a_wrong_answer": sum(count for _, count in wrong) / len(wrong),
    }
