"""Find an assignment's visible examples, which lie beside its notebook.

`examples.py` holds worked examples with stories, as `EXAMPLES`. `examples.json` holds more inputs
with their right results, written by `python -m rlcourse.teach.judging --write-examples`.
"""

import functools
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rlcourse.checks import wire
from rlcourse.checks.arena import Tryout
from rlcourse.checks.chance import Shares
from rlcourse.checks.examples import Example, require_one_of
from rlcourse.checks.reply import Call
from rlcourse.errors import CourseError

WORKED, GENERATED = "examples.py", "examples.json"
ANY_ACTIONS = "any"  # the key of results that do not depend on the actions
TRIES = 4  # of an example whose result does depend on them

Examples = dict[str, list[Example | Tryout]]


def assignment_with(exercise: str) -> Examples:
    """The examples of the assignment that has this exercise; empty if none is found."""
    for folder in _folders():
        files = [path for path in (folder / WORKED, folder / GENERATED) if path.is_file()]
        if any(exercise.encode() in path.read_bytes() for path in files):
            found = examples_in(folder)
            if exercise in found:
                return found
    return {}


def _folders() -> Iterator[Path]:
    """The notebook's folder and, since some editors start a kernel elsewhere, the course's."""
    here = Path.cwd()
    yield here
    for root in (here, *here.parents):
        for place in ("assignments", "solutions"):
            yield from sorted(root.glob(f"{place}/*/"))


def examples_in(folder: Path) -> Examples:
    """The examples of each exercise of one assignment: the worked ones, then the rest."""
    found: Examples = {}
    for path in (folder / WORKED, folder / GENERATED):
        if path.is_file():
            for name, examples in _read(path, path.read_bytes()).items():
                found[name] = found.get(name, []) + examples
    return found


@functools.lru_cache(maxsize=32)
def _read(path: Path, content: bytes) -> Examples:
    try:
        if path.name == WORKED:
            return runpy.run_path(str(path))["EXAMPLES"]
        return {
            name: [example for entry in entries for example in _generated(**entry)]
            for name, entries in wire.unpack(content).items()
        }
    except Exception as error:
        raise CourseError(f"{path} cannot be read: {error!r:.200}") from error


def _generated(
    call: dict[str, Any],
    may_call: list[str],
    situations: list[str] | None = None,
    chances: list[list[float]] | None = None,
    runs: int = 1,
    results: Any = None,
    tolerance: float = 0,
) -> list[Example]:
    asked = Call(**call)
    if situations:
        shares = Shares(asked, situations, np.array(chances), runs)
        return [Example("", asked, lambda value, actions: None, may_call, shares)]

    def test(value: Any, actions: list[int]) -> None:
        allowed = results.get(ANY_ACTIONS) or results[" ".join(map(str, actions))]
        require_one_of(allowed, value, tolerance)

    tries = 1 if ANY_ACTIONS in results else TRIES
    return [Example("", asked.reseeded(k), test, may_call) for k in range(tries)]
