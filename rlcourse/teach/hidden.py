"""What the hidden half of a test cell calls."""

import functools
import sys
from pathlib import Path

from rlcourse.checks.call import serve
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.judge import judge


def marks(name: str) -> float:
    """Judge the calling notebook's function in this process; print what is wrong with it."""
    root = catalogue.root_above(Path.cwd())
    verdict = judge(root, name, functools.partial(serve, sys._getframe(1).f_globals))
    for part in verdict.parts:
        if part.points < part.max_points:
            print(f"✗ {part.name}: {part.message}")
    return float(verdict.points)
