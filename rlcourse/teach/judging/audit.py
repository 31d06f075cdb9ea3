"""Try a course's hidden checks on its sample answers."""

import functools
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

import rlcourse
from rlcourse.checks.call import serve
from rlcourse.checks.report import SECONDS, try_examples
from rlcourse.checks.visible import examples_in
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.judge import Verdict, judge, sample_answers


def notebook_with(root: Path, assignment: str, *cells: str) -> dict[str, Any]:
    """The names of a solved notebook in which these cells were run last."""
    namespace = {"np": np, "rl": rlcourse}
    solved = [cell.solved() for cell in catalogue.answer_cells(root, assignment).values()]
    for source in [*solved, *cells]:
        catalogue.run_cell(source, namespace)
    return namespace


def verdict_on(root: Path, assignment: str, name: str, *cells: str) -> Verdict:
    """The verdict on one exercise of such a notebook."""
    return judge(root, name, functools.partial(serve, notebook_with(root, assignment, *cells)))


def gets_a_tick(
    root: Path, assignment: str, name: str, namespace: dict[str, Any], seconds: float = SECONDS
) -> bool | None:
    """Whether `check` would pass the answer; None if the exercise has no examples in files."""
    examples = examples_in(root / "solutions" / assignment).get(name)
    return try_examples(namespace, name, examples, seconds).passed if examples else None


def audit(root: Path, assignment: str, name: str) -> tuple[Counter[str], list[str]]:
    """Totals over an exercise's samples, and a description of each one that was misjudged."""
    totals: Counter[str] = Counter()
    misjudged = []
    for sample in sample_answers(root, assignment)[name]:
        verdict = verdict_on(root, assignment, name, sample.source)
        failed = [part for part in verdict.parts if part.points < part.max_points]
        named = {part.mistake for part in failed if part.mistake}
        tick = gets_a_tick(root, assignment, name, notebook_with(root, assignment, sample.source))
        if sample.correct:
            if tick is False:
                misjudged.append(f"{sample.source}\nThis is right, but fails a visible example.\n")
            fine = not failed
            totals.update(right=1, accepted=fine)
        else:
            diagnosed = sample.mistake in named
            fine = bool(failed) and (diagnosed if sample.mistake else not named)
            totals.update(wrong=1, caught=bool(failed), diagnosed=diagnosed, ticked=bool(tick))
        if not fine:
            due = "full marks" if sample.correct else sample.mistake or "no diagnosis"
            got = "\n".join(f"  {part.name}: {part.message}" for part in failed) or "  full marks"
            misjudged.append(f"{sample.source}\nExpected {due}, but got:\n{got}\n")
    return totals, misjudged
