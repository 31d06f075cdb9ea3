"""Try a course's hidden checks on its sample answers."""

import functools
from collections import Counter
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

import rlcourse
from rlcourse.checks.call import serve
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.judge import Verdict, judge, sample_answers


@functools.lru_cache(maxsize=64)
def _compiled(source: str) -> CodeType:
    return compile(source, "<answer>", "exec")


def notebook_with(root: Path, assignment: str, *cells: str) -> dict[str, Any]:
    """The names of a solved notebook in which these cells were run last."""
    namespace = {"np": np, "rl": rlcourse}
    solved = [cell.solved() for cell in catalogue.answer_cells(root, assignment).values()]
    for source in [*solved, *cells]:
        exec(_compiled(source), namespace)
    return namespace


def verdict_on(root: Path, assignment: str, name: str, *cells: str) -> Verdict:
    """The verdict on one exercise of such a notebook."""
    return judge(root, name, functools.partial(serve, notebook_with(root, assignment, *cells)))


def audit(root: Path, assignment: str, name: str) -> tuple[Counter[str], list[str]]:
    """Totals over an exercise's samples, and a description of each one that was misjudged."""
    totals: Counter[str] = Counter()
    misjudged = []
    for sample in sample_answers(root, assignment)[name]:
        verdict = verdict_on(root, assignment, name, sample.source)
        failed = [part for part in verdict.parts if part.points < part.max_points]
        named = {part.mistake for part in failed if part.mistake}
        if sample.correct:
            fine = not failed
            totals.update(right=1, accepted=fine)
        else:
            diagnosed = sample.mistake in named
            fine = bool(failed) and (diagnosed if sample.mistake else not named)
            totals.update(wrong=1, caught=bool(failed), diagnosed=diagnosed)
        if not fine:
            due = "full marks" if sample.correct else sample.mistake or "no diagnosis"
            got = "\n".join(f"  {part.name}: {part.message}" for part in failed) or "  full marks"
            misjudged.append(f"{sample.source}\nExpected {due}, but got:\n{got}\n")
    return totals, misjudged
