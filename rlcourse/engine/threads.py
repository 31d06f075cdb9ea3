"""Runs work in threads, so that an interrupt can stop compiled code.

Compiled code does not see Ctrl-C. So the main thread only waits, and on an interrupt it raises an
alarm. Every compiled loop reads the alarm, and while it is up asks Python whether to stop.
"""

import contextlib
import ctypes
import itertools
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

ALARM = ctypes.c_int64(0)  # how many teams were told to stop and are still at work
SHOULD_I_STOP, LOG_IS_FULL, RESET = -1, -2, -3  # requests to `answer`; any other is an action
_lock = threading.Lock()


class Team:
    """The threads that work on one call."""

    def __init__(self) -> None:
        self.stopped = False
        self.slow = False  # a function that was meant to be compiled runs as plain Python
        self.working = 0
        self.in_python: set[int] = set()  # threads that only an exception can stop

    def stop(self) -> None:
        """Tell compiled code to stop."""
        with _lock:
            ALARM.value += bool(self.working) and not self.stopped
            self.stopped = True

    def interrupt(self) -> None:
        """Stop plain Python too: gently at first, so that it can tidy up."""
        for tries in itertools.count():
            time.sleep(0.05)
            with _lock:
                for thread in list(self.in_python):
                    raise_in(thread, KeyboardInterrupt if tries < 10 else _Insistent)
            if not self.working:
                return


class _Insistent(KeyboardInterrupt):
    """Gets past a bare `except`, by raising again at the first line that would handle it."""

    def __init__(self) -> None:  # runs in the thread that is to stop
        for frame, _ in traceback.walk_stack(sys._getframe(1)):
            if not str(frame.f_globals.get("__name__")).startswith(("rlcourse.", "threading")):
                frame.f_trace = _raise_again
        sys.settrace(lambda *_: None)


def _raise_again(frame: Any, event: str, argument: Any) -> Any:
    if event == "line":
        raise KeyboardInterrupt
    return _raise_again


class _Here(threading.local):
    team: Team | None = None
    trial: tuple[int, int] | None = None  # the experiment and its run, if others go on at once
    listener: Any = None  # serves the requests of the compiled code that is running
    kept: Any = None  # objects that the compiled code made, and points into


here = _Here()


def check_stop() -> None:
    """Raise if this thread was told to stop."""
    if here.team and here.team.stopped:
        raise KeyboardInterrupt


def answer(request: int) -> None:
    """Do what compiled code asks of Python."""
    check_stop()
    if request != SHOULD_I_STOP:
        here.listener(request)


def raise_in(thread: int, error: type[BaseException]) -> None:
    """Raise an exception in the thread of that id, at its next line of Python."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


@contextlib.contextmanager
def shielded() -> Iterator[None]:
    """Keep `interrupt` away from work that holds locks, such as compiling, and stops by itself."""
    team, me = here.team, threading.get_ident()
    with _lock:
        exposed = team.in_python if team and me in team.in_python else set()
        exposed.discard(me)
    try:
        yield
    finally:
        exposed.add(me)


def in_threads(work: Callable[[], None], workers: int = 1) -> None:
    """Call `work` in each of some threads and wait. The first error stops the rest."""
    if here.team:  # already in one, as when a trial calls an algorithm
        return work()
    team, finished = Team(), threading.Event()
    errors: list[BaseException] = []

    def guarded() -> None:
        here.team, me = team, threading.get_ident()
        try:
            team.in_python.add(me)
            check_stop()
            work()
            team.in_python.discard(me)
        except BaseException as error:
            team.in_python.discard(me)
            errors.append(error)
            team.stop()
        finally:
            leave()

    def leave() -> None:
        with _lock:
            team.working -= 1
            if not team.working:
                ALARM.value -= team.stopped
                finished.set()

    try:
        team.working = 1  # this thread, until it has started the others
        try:
            for _ in range(workers):
                with _lock:
                    team.working += 1
                threading.Thread(target=guarded, daemon=True).start()
        finally:
            leave()
        while not finished.wait(0.1):  # Windows cannot interrupt an open-ended wait
            pass
    except BaseException:
        team.stop()
        threading.Thread(target=team.interrupt, daemon=True).start()
        finished.wait(2)  # a thread that is compiling ends when that is done
        raise
    if errors:
        raise errors[0]
