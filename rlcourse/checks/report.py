"""What a student calls in a notebook. A cross never stops Run All."""

import functools
import os
import sys
import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

from rlcourse.checks import visible
from rlcourse.checks.call import serve
from rlcourse.checks.examples import Example
from rlcourse.checks.reply import Wrong

SECONDS = 5.0  # of CPU time for one example; a typical answer needs a thousandth of that
_checked: dict[str, list[Example]] = {}


class Standing(NamedTuple):
    """How an exercise fares: a line for the summary, and the details."""

    passed: bool
    headline: str
    details: str = ""


def check(name: str, *examples: Example) -> None:
    """Try your function `name` on its worked examples, and say what differs.

    An exercise that is not built in passes its `examples` here.
    """
    _checked[name] = list(examples)
    standing = _standing(sys._getframe(1).f_globals, name)
    # nbgrader's Validate counts a cell as failed only if it raises or writes to stderr.
    validating = os.environ.get("NBGRADER_EXECUTION") == "validate"
    stream = sys.stderr if validating and not standing.passed else sys.stdout
    print(standing.headline + standing.details, file=stream)


def summary() -> None:
    """Check every exercise of this notebook again, and say where you stand."""
    print(summarise(sys._getframe(1).f_globals, _checked)[1])


def ready(*names: str) -> bool:
    """Whether these functions pass their checks. If not, say what an experiment is waiting for."""
    namespace = sys._getframe(1).f_globals
    waiting = [name for name in names if not _standing(namespace, name).passed]
    if waiting:
        print(f"This experiment runs your own code. First finish: {', '.join(waiting)}.")
    return not waiting


def summarise(
    namespace: dict[str, Any], names: Iterable[str], details: bool = False
) -> tuple[bool, str]:
    """Whether these exercises and the rest of their assignment all pass, and a line on each."""
    names = list(names)
    listed = [other for name in names for other in visible.assignment_with(name)] + names
    standings = [_standing(namespace, name) for name in dict.fromkeys(listed)]
    if not standings:
        return False, "No check has run yet. Run the cells above first."
    lines = [
        each.headline + (each.details + "\n" if details and each.details else "")
        for each in standings
    ]
    passed = sum(each.passed for each in standings)
    total = f"{passed} of {len(standings)} exercises pass their visible checks."
    return passed == len(standings), "\n".join(lines).rstrip() + "\n\n" + total


def _standing(namespace: dict[str, Any], name: str) -> Standing:
    examples = _checked.get(name) or visible.assignment_with(name).get(name)
    if not examples:
        return Standing(False, f"? {name}: there is no exercise of this name.")
    printed = ""
    for number, example in enumerate(examples, 1):
        reply = example.call.send(functools.partial(serve, namespace), name, SECONDS, None)
        shown = _block("It printed:\n" + reply["printed"]) if reply.get("printed") else ""
        printed = printed or shown
        try:
            example.test(*example.call.read(reply, example.may_call))
        except Wrong as wrong:
            if wrong.kind in ("unanswered", "missing"):
                return Standing(False, f"○ {name}{str(wrong).removeprefix('Your function')}")
            details = _block(example.story) + _block(str(wrong)) + shown
            return Standing(False, f"✗ {name} fails example {number} of {len(examples)}.", details)
    count = "its example" if len(examples) == 1 else f"all {len(examples)} examples"
    return Standing(True, f"✓ {name} passes {count}.", printed)


def _block(text: str) -> str:
    lines = [textwrap.fill(line, 92) for line in text.strip().splitlines()]
    return "\n\n" + textwrap.indent("\n".join(lines), "    ")
