"""What surrounds a call of an answer: a time limit, a cap on printing, a note of borrowed code."""

import builtins
import contextlib
import functools
import io
import itertools
import linecache
import os
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, SimpleNamespace
from typing import Any

import numpy as np

from rlcourse.engine.threads import raise_in

MAX_PRINTED = 2_000
MAX_LINES = 12
POLL_SECONDS = 0.05
WALL_FACTOR = 12  # an answer that only waits is stopped after this many times its CPU limit
SECOND_CHANCE = 0.5  # seconds for a call of a function that has already used up its time
SOLVED_IN = (
    "rlcourse.algorithms",
    "rlcourse.exact",
    "rlcourse.features",
    "rlcourse.network",
    "rlcourse.engine.contract",
)


_endless: dict[CodeType, float] = {}  # the functions that used up a limit, and that limit


class Overtime(BaseException):
    """Raised inside an answer that has used up its time."""

    def __init__(self) -> None:  # runs in the answer's thread, whose lines may not be traced yet
        if not sys.gettrace():
            sys.settrace(lambda *_: None)


class TimeLimit:
    """Raises `Overtime` in a function that uses more than `seconds` of CPU time, on any system.

    A function of the `namespace` that has used up such a limit before is stopped much sooner, so
    that one endless helper does not cost the whole limit in every exercise that calls it.
    """

    def __init__(self, seconds: float, namespace: dict[str, Any]) -> None:
        self._seconds, self._namespace = seconds, namespace
        self._thread = threading.get_ident()
        self._started = 0.0, 0.0
        self._base: FrameType | None = None  # the frame of `call`, while there is one
        self._ages: dict[FrameType, tuple[float, float]] = {}  # when each function was first seen
        self._warnings = itertools.count()

    def __enter__(self) -> "TimeLimit":
        _watcher(os.getpid()).add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watcher(os.getpid()).remove(self)

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call `function`, with the whole allowance."""
        self._started = _now()
        try:
            self._base = sys._getframe()
            return function(*args)
        finally:
            self._base = None

    def _used(self, since: tuple[float, float]) -> float:
        return max(time.process_time() - since[0], (time.monotonic() - since[1]) / WALL_FACTOR)

    def look(self) -> None:
        """From another thread: stop the function if its time is up."""
        if (base := self._base) is None:
            return
        stack = traceback.walk_stack(sys._current_frames()[self._thread])
        frames = list(itertools.takewhile(base.__ne__, (frame for frame, _ in stack)))
        own = (frame for frame in frames if frame.f_globals is self._namespace)
        ages = self._ages = {frame: self._ages.get(frame) or _now() for frame in own}
        long = [f.f_code for f, since in ages.items() if self._used(since) > SECOND_CHANCE]
        again = any(_endless.get(code, 0) >= self._seconds for code in long)
        if not again and self._used(self._started) <= self._seconds:
            return
        if any("importlib._bootstrap" in frame.f_code.co_filename for frame in frames):
            # An import is never cut short, since that would leave a broken module behind.
            self._started, self._ages = _now(), {}
        elif self._base is base:
            _endless.update(dict.fromkeys(long, self._seconds))
            for frame in ages:
                _raise_at_every_line(frame, Overtime)
            # Code that reaches no line of the notebook must be interrupted. That comes second
            # if it is being traced, since an interruption that lands in a tracer ends all tracing.
            if next(self._warnings) % 4 == (3 if _solutions_are_loaded() else 0):
                raise_in(self._thread, Overtime)


class _Watcher:
    """A thread that looks at each limit now and then. Waking one for each call would cost more."""

    def __init__(self) -> None:
        self._limits: set[TimeLimit] = set()
        self._lock = threading.Lock()
        self._is_running = False

    def add(self, limit: TimeLimit) -> None:
        # A sandbox that allows no threads has its own limit.
        with self._lock, contextlib.suppress(RuntimeError):
            self._limits.add(limit)
            if not self._is_running:
                threading.Thread(target=self._watch, daemon=True).start()
                self._is_running = True

    def remove(self, limit: TimeLimit) -> None:
        with self._lock:
            self._limits.discard(limit)

    def _watch(self) -> None:
        """Ends at the first look that finds nothing to watch."""
        while True:
            time.sleep(POLL_SECONDS)
            with self._lock:
                self._is_running = False
                if not self._limits:
                    return
                for limit in self._limits:
                    limit.look()
                self._is_running = True


@functools.cache
def _watcher(process: int) -> _Watcher:
    """A forked process needs one of its own."""
    return _Watcher()


def _now() -> tuple[float, float]:
    return time.process_time(), time.monotonic()


def _raise_at_every_line(frame: FrameType, error: Callable[[], BaseException]) -> None:
    """Make a function that is being traced unwind, however many bare `except`s it holds.

    When a tracer raises, Python drops it and stops tracing. So its removal installs another.
    """
    raised: list[FrameType] = []

    def trace(frame: FrameType, event: str, argument: Any) -> None:
        if event == "line":
            raised.append(frame)
            raise error()

    def renew() -> None:
        if raised:
            sys.settrace(lambda *_: None)
            _raise_at_every_line(raised.pop(), error)

    frame.f_trace = functools.partial(trace)  # unlike `trace`, this is held by no traceback
    weakref.finalize(frame.f_trace, renew)


def own_line(error: BaseException, namespace: dict[str, Any]) -> tuple[str, str]:
    """The notebook's last function on the way to an error, and the text of its line; or blanks."""
    for frame, number in reversed([*traceback.walk_tb(error.__traceback__)]):
        if frame.f_globals is namespace:
            code = frame.f_code
            return code.co_name, linecache.getline(code.co_filename, number or 0).strip()
    return "", ""


class Printed(io.StringIO):
    """Keeps the beginning of what an answer prints."""

    def write(self, text: str) -> int:
        if self.tell() < MAX_PRINTED:
            super().write(text[: MAX_PRINTED - self.tell()])
        return len(text)

    def beginning(self) -> str:
        lines = self.getvalue().splitlines()
        return "\n".join(lines[:MAX_LINES] + ["..."] * (len(lines) > MAX_LINES))


def _solutions_are_loaded() -> bool:
    return not sys.modules.keys().isdisjoint(SOLVED_IN)


@contextlib.contextmanager
def noting_package_calls(called: set[str]) -> Iterator[Callable[[], None]]:
    """Add to `called` each algorithm, solver or feature map of the package that an answer calls.

    Tracing halves an answer's speed, so it starts only once there is such code to call. An error
    can end it, so call the function that is yielded before each call of the answer.
    """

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

    def find_spec(name: str, *_: Any) -> None:
        if name.startswith(SOLVED_IN):
            sys.settrace(note)

    def resume() -> None:
        sys.settrace(note if _solutions_are_loaded() else previous)

    previous, lookout = sys.gettrace(), SimpleNamespace(find_spec=find_spec)
    sys.meta_path.insert(0, lookout)
    try:
        yield resume
    finally:
        sys.settrace(previous)
        sys.meta_path.remove(lookout)


@functools.lru_cache(maxsize=8)
def _compiled(helpers: str) -> CodeType:
    return compile(helpers, "<stand-in>", "exec")


@contextlib.contextmanager
def tidied(namespace: dict[str, Any], helpers: str) -> Iterator[bool]:
    """For one call, undo the rebinding of `np` and of built-ins, and put `helpers` in place.

    Yields whether that changed anything.
    """
    wanted: dict[str, Any] = {}
    if helpers:
        exec(_compiled(helpers), {"np": np}, wanted)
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
