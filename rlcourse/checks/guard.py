"""What surrounds a call of an answer: a time limit, a cap on printing, a note of borrowed code."""

import builtins
import contextlib
import io
import itertools
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from rlcourse.engine.threads import raise_in

MAX_PRINTED = 2_000
WALL_FACTOR = 12  # an answer that only waits is stopped after this many times its CPU limit
SOLVED_IN = (
    "rlcourse.algorithms",
    "rlcourse.exact",
    "rlcourse.features",
    "rlcourse.network",
    "rlcourse.engine.contract",
)


class Overtime(BaseException):
    """Raised inside an answer that has used up its time."""


def within(seconds: float, function: Callable[[], Any]) -> Any:
    """Call `function`, raising `Overtime` in it after `seconds` of CPU time, on any system."""
    caller, here = threading.get_ident(), sys._getframe()
    running = threading.Lock()

    def importing() -> bool:
        frames = (frame for frame, _ in traceback.walk_stack(sys._current_frames()[caller]))
        above = itertools.takewhile(lambda frame: frame is not here, frames)
        return any("importlib._bootstrap" in frame.f_code.co_filename for frame in above)

    def watch() -> None:
        cpu, wall = time.process_time(), time.monotonic()
        while not running.acquire(timeout=0.05):
            used = max(time.process_time() - cpu, (time.monotonic() - wall) / WALL_FACTOR)
            # Raising again and again gets past a loop that holds a bare `except`. An import is
            # never cut short, since that would leave a broken module behind.
            if used > seconds and importing():
                cpu, wall = time.process_time(), time.monotonic()
            elif used > seconds:
                raise_in(caller, Overtime)

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        with running:
            with contextlib.suppress(RuntimeError):  # a sandbox with no threads has its own limit
                watcher.start()
            return function()
    finally:
        if watcher.ident:
            watcher.join()


class Printed(io.StringIO):
    """Keeps the beginning of what an answer prints."""

    def write(self, text: str) -> int:
        if self.tell() < MAX_PRINTED:
            super().write(text[: MAX_PRINTED - self.tell()])
        return len(text)


@contextlib.contextmanager
def noting_package_calls(called: set[str]) -> Iterator[None]:
    """Add to `called` each algorithm, solver or feature map of the package that an answer calls."""

    def inside(frame: FrameType) -> bool:
        importing = frame.f_code.co_name == "<module>"
        return str(frame.f_globals.get("__name__")).startswith(
            "rlcourse." if importing else SOLVED_IN
        )

    def note(frame: FrameType, event: str, argument: Any) -> None:
        name = frame.f_globals.get("__name__")  # this runs at every call, so it is kept short
        if type(name) is str and name.startswith(SOLVED_IN) and frame.f_code.co_name != "<module>":
            if frame.f_code.co_qualname in called:
                return
            outer = frame.f_back
            while outer and not inside(outer):
                outer = outer.f_back
            if outer is None:
                called.add(frame.f_code.co_qualname)

    previous = sys.gettrace()
    sys.settrace(note)
    try:
        yield
    finally:
        sys.settrace(previous)


@contextlib.contextmanager
def tidied(namespace: dict[str, Any], helpers: str) -> Iterator[bool]:
    """For one call, undo the rebinding of `np` and of built-ins, and put `helpers` in place.

    Yields whether that changed anything.
    """
    wanted: dict[str, Any] = {}
    exec(helpers, {"np": np}, wanted)
    wanted["np"] = np
    for name in namespace.keys() & vars(builtins).keys():
        if not name.startswith("_") and name not in ("open", "exit", "quit"):  # IPython's own
            wanted[name] = getattr(builtins, name)
    before = {name: namespace[name] for name in wanted if name in namespace}
    namespace.update(wanted)
    try:
        yield any(value is not wanted[name] for name, value in before.items())
    finally:
        for name in wanted:
            namespace.pop(name, None)
        namespace.update(before)
