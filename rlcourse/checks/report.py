"""What a student calls in a notebook. A cross never stops Run All."""

import contextlib
import functools
import os
import sys
import textwrap
from collections.abc import Iterable, Sequence
from types import CodeType, FunctionType
from typing import Any, NamedTuple, TextIO

from rlcourse.checks import display, visible
from rlcourse.checks.arena import Tryout
from rlcourse.checks.call import serve
from rlcourse.checks.examples import Example
from rlcourse.checks.reply import Caller, Reply, Wrong
from rlcourse.errors import CourseError

SECONDS = 5.0  # of CPU time for one example; a typical answer needs a thousandth of that
MISSING = (
    f"The examples are in {visible.WORKED} and {visible.GENERATED}, which belong in the same "
    "folder as this notebook. If your copy of the course has no such files, get them with "
    "`rlcourse update`: on its own in an instructor's course folder, or as "
    "`rlcourse update FILE.zip` with the newest zip from your instructor. Marks do not need them."
)
_PLAIN = str.maketrans(
    {"✓": "[ok]", "✗": "[X]", "○": "[ ]", "→": "->", "−": "-", "δ": "delta", "ε": "epsilon"}
)


class Standing(NamedTuple):
    """How an exercise fares: a line for the summary, and the details."""

    passed: bool
    headline: str
    details: str = ""
    looped: bool = False


_checked: visible.Examples = {}
_looped: dict[str, tuple[list[CodeType], Standing]] = {}


def check(name: str, *examples: Example) -> None:
    """Try your function `name` on its worked examples, and say what differs.

    Any `examples` given here come before those in the files beside the notebook.
    """
    _checked[name] = list(examples)
    _looped.pop(name, None)
    standing = _standing(sys._getframe(1).f_globals, name)
    # nbgrader's Validate counts a cell as failed only if it raises or writes to stderr.
    stream = sys.stderr if _validating() and not standing.passed else sys.stdout
    say(standing.headline + standing.details, stream)


def _validating() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "validate"


def looped(name: str) -> bool:
    """Whether this exercise's last check met an endless loop."""
    return name in _looped


def summary() -> None:
    """Check every exercise of this notebook again, and say where you stand."""
    say(summarise(sys._getframe(1).f_globals, _checked)[1])


def ready(*names: str) -> bool:
    """Whether these functions pass their checks. If not, say what an experiment is waiting for."""
    if _validating():  # only tests matter then, and an experiment is slow
        return False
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
    with contextlib.suppress(CourseError):  # each exercise's own line will report it
        names = [other for name in names for other in visible.assignment_with(name)] + names
    standings = [_standing(namespace, name) for name in dict.fromkeys(names)]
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
    """How an exercise fares. An endless loop is not waited for again until some code changes."""
    code = [x.__code__ for x in list(namespace.values()) if isinstance(x, FunctionType)]
    if name in _looped and _looped[name][0] == code:
        return _looped[name][1]
    try:
        examples = _checked.get(name, []) + visible.assignment_with(name).get(name, [])
    except CourseError as error:
        return Standing(False, f"? {name}: {error}")
    if not examples:
        return Standing(False, f"? {name}: no examples of this name were found.", _block(MISSING))
    standing = try_examples(namespace, name, examples, SECONDS)
    if standing.looped:
        _looped[name] = code, standing
    return standing


def try_examples(
    namespace: dict[str, Any], name: str, examples: Sequence[Example | Tryout], seconds: float
) -> Standing:
    """Try the function `name` on its examples, as far as the first that it fails or a tryout."""
    caller = Caller(functools.partial(serve, namespace), name, seconds)
    printed = ""
    for number, example in enumerate(examples, 1):
        if isinstance(example, Tryout):
            return _try_out(namespace, name, example, seconds)
        caller.may_call = example.may_call
        [reply] = caller.send([example.call])
        shown = _block("It printed:\n" + caller.printed) if caller.printed else ""
        printed = printed or shown
        try:
            example.require(caller, reply)
        except Wrong as wrong:
            if wrong.kind in ("unanswered", "missing"):
                return Standing(False, f"○ {name}{str(wrong).removeprefix('Your function')}")
            story = example.story or _inputs(namespace[name], example, reply)
            details = _block(story) + _block(str(wrong)) + shown
            if line := display.rerun_line(name, example.call):
                details += f"\n\n    To rerun it:\n    {line}"
            headline = f"✗ {name} fails example {number} of {len(examples)}."
            return Standing(False, headline, details, looped=wrong.kind == "loop")
    count = "its example" if len(examples) == 1 else f"all {len(examples)} examples"
    return Standing(True, f"✓ {name} passes {count}.", printed)


def _try_out(namespace: dict[str, Any], name: str, tryout: Tryout, seconds: float) -> Standing:
    card = tryout.arena.play(functools.partial(serve, namespace), name, 0, seconds)
    printed = _block("It printed:\n" + card.printed) if card.printed else ""
    if card.faults and card.faults[0].kind in ("unanswered", "missing"):
        return Standing(False, f"○ {name}{str(card.faults[0]).removeprefix('Your agent')}")
    if fault := tryout.fault_in(card):
        return Standing(False, f"✗ {name} fails its tryout.", _block(fault) + printed)
    about = f"{card.score:.2f} ± {card.error:.2f} on {card.tasks} practice tasks"
    return Standing(True, f"✓ {name} keeps the rules, and scores {about}.", printed)


def _inputs(function: Any, example: Example, reply: Reply) -> str:
    code = getattr(getattr(function, "py_func", function), "__code__", None)
    names = code.co_varnames[: code.co_argcount] if code else ()
    return "\n".join(display.inputs_in_words(example.call, names, reply.actions))


def _block(text: str) -> str:
    lines = [textwrap.fill(line, 92) for line in text.strip().splitlines()]
    return "\n\n" + textwrap.indent("\n".join(lines), "    ") if lines else ""


def say(text: str, stream: TextIO | None = None) -> None:
    """Print, in plain letters where the output cannot take a tick or an arrow."""
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_PLAIN).encode(encoding, "replace").decode(encoding)
    print(text, file=stream)
