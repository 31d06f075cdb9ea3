"""The hidden checks, run in the notebook's own process."""

import functools
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rlcourse.checks import report
from rlcourse.checks.call import serve
from rlcourse.errors import CourseError
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.judge import Verdict, judge


def marks(name: str) -> float:
    """Judge the calling notebook's function in this process; print what is wrong with it."""
    verdict = _verdict(sys._getframe(1).f_globals, name)
    if verdict.points < verdict.max_points:
        report.say(_lost_marks(verdict))
    return float(verdict.points)


def diagnose(namespace: dict[str, Any], names: Iterable[str], details: bool) -> tuple[bool, str]:
    """`report.summarise`, then the hidden checks' verdicts, for one who has the solutions."""
    names = list(dict.fromkeys(names))
    passed, text = report.summarise(namespace, names, details)
    lines = []
    for name in names:
        if report.looped(name):
            continue
        try:
            verdict = _verdict(namespace, name)
        except CourseError:  # an exercise need not have hidden checks
            continue
        passed &= verdict.points == verdict.max_points
        lines.append(f"{name}: {verdict.points:g} of {verdict.max_points:g} points")
        if verdict.points < verdict.max_points:
            lines.append(textwrap.indent(_lost_marks(verdict), "    ") + "\n")
    heading = "\n\nThe solutions are at hand, so here are the hidden checks too.\n\n"
    return passed, text + (heading + "\n".join(lines) if lines else "")


def _verdict(namespace: dict[str, Any], name: str) -> Verdict:
    return judge(catalogue.root_above(Path.cwd()), name, functools.partial(serve, namespace))


def _lost_marks(verdict: Verdict) -> str:
    """Each explanation once, under the parts that it cost."""
    costs: dict[str, list[str]] = {}
    for part in verdict.parts:
        if part.points < part.max_points:
            see = f"\nSee lectures/{part.section}" if part.section and part.rerun else ""
            costs.setdefault(part.message + see, []).append(part.name)
    return "\n".join(
        f"✗ {', '.join(parts)}: " + message.replace("\n", "\n  ")
        for message, parts in costs.items()
    )
