"""Stopping a `while` loop as soon as it is certain that only an error could ever end it.

Waiting for the time limit would change no mark, so this only saves time.
"""

import ast
import functools
import linecache
import signal
import traceback
from collections.abc import Callable
from types import FrameType

TICK_SECONDS = 0.25  # of CPU time between looks
TICKS = 4  # a loop is stopped when this many looks have found it
_WAYS_OUT = ast.Break, ast.Return, ast.Raise, ast.Yield, ast.YieldFrom, ast.Await
_CATCHERS = ast.Try, ast.TryStar, ast.With
_PLAIN = ast.Name, ast.Constant, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.BinOp


def watch(stop: Callable[[str], None]) -> None:
    """From now on, call `stop` with a reason whenever the notebook is in such a loop."""

    sightings: list[tuple[FrameType, ast.While]] = []

    def look(_: int, frame: FrameType | None) -> None:
        found = _endless_loop(frame) if frame else None
        sightings[:] = [each for each in sightings if each == found] + ([found] if found else [])
        if found and len(sightings) >= TICKS:
            stop(f"`while {ast.unparse(found[1].test):.80}:`")

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGVTALRM, look)
        signal.setitimer(signal.ITIMER_VIRTUAL, TICK_SECONDS, TICK_SECONDS)


def _endless_loop(innermost: FrameType) -> tuple[FrameType, ast.While] | None:
    for frame, line in reversed([*traceback.walk_stack(innermost)]):
        filename = frame.f_code.co_filename
        for node in _around(filename, line) if filename.startswith("<ipython") else ():
            if isinstance(node, _CATCHERS):
                return None  # an error could end a loop inside it, and all be well
            if isinstance(node, ast.While) and _cannot_end(node, frame):
                return frame, node
    return None


@functools.lru_cache(maxsize=256)
def _around(filename: str, line: int | None) -> list[ast.stmt]:
    """The statements of its own function that enclose a line, outermost first."""
    try:
        tree = ast.parse("".join(linecache.getlines(filename)))
    except (SyntaxError, ValueError):
        return []
    found: list[ast.stmt] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and node.lineno <= (line or 0) <= (node.end_lineno or 0):
            found = [] if isinstance(node, ast.FunctionDef) else [*found, node]
    return found


def _cannot_end(loop: ast.While, frame: FrameType) -> bool:
    """It has no way out, and its condition holds and rests on numbers that it never changes."""
    body = [node for statement in loop.body for node in ast.walk(statement)]
    test = [node for node in ast.walk(loop.test) if isinstance(node, ast.expr)]
    if any(isinstance(n, _WAYS_OUT) for n in body) or not all(isinstance(n, _PLAIN) for n in test):
        return False
    names = {node.id for node in test if isinstance(node, ast.Name)}
    set_here = {n.id for n in body if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    private = set(frame.f_code.co_varnames) - set(frame.f_code.co_cellvars)
    if names & set_here or not names <= private:  # other code may change a shared name
        return False
    values = {name: frame.f_locals.get(name, frame) for name in names}
    if not all(isinstance(value, int | float | str | None) for value in values.values()):
        return False
    try:
        return bool(eval(ast.unparse(loop.test), values))
    except Exception:
        return False
