"""Runs work in threads, so that an interrupt can stop compiled code.

Compiled code does not see Ctrl-C. So the main thread only waits, and on an interrupt it raises a
flag that every environment reads at each step.
"""

import ctypes
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Job:
    """What the threads of one call share."""

    stop: np.ndarray = field(default_factory=lambda: np.zeros(1, np.bool_))
    slow: bool = False  # a function that was meant to be compiled runs as plain Python


_local = threading.local()


def current() -> Job:
    """The job that this thread works for."""
    return getattr(_local, "job", None) or Job()


def raise_in(thread: int, error: type[BaseException]) -> None:
    """Raise an exception in the thread of that id, at its next line of Python."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


def in_threads(work: Callable[[], None], workers: int = 1) -> None:
    """Call `work` in each of some threads and wait. The first error stops the rest."""
    if hasattr(_local, "job"):  # already in one, as when a trial calls an algorithm
        return work()
    job = Job()
    errors: list[BaseException] = []
    finished = [threading.Event() for _ in range(workers)]

    def guarded(done: threading.Event) -> None:
        _local.job = job
        try:
            work()
        except BaseException as error:
            errors.append(error)
            job.stop[0] = True
        finally:
            done.set()

    threads = [threading.Thread(target=guarded, args=[done], daemon=True) for done in finished]
    try:
        for thread in threads:
            thread.start()
        for done in finished:
            while not done.wait(0.1):  # Windows cannot interrupt an open-ended wait
                pass
    except KeyboardInterrupt:
        job.stop[0] = True
        for thread, done in zip(threads, finished, strict=True):
            if thread.ident and not done.wait(0.2):  # plain Python, which reads no flag
                raise_in(thread.ident, KeyboardInterrupt)
                done.wait(1)
        raise
    if errors:
        raise errors[0]
