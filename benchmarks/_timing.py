"""Clocks, and the check that two programs reached the same result."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T], clock: Callable[[], float] = time.process_time) -> tuple[T, float]:
    """The result of some work and its seconds: by default CPU seconds, over all threads."""
    start = clock()
    return work(), clock() - start


def agree(what: str, ours: float, theirs: float, within: float) -> None:
    """Stop unless both sides reached the same result, since a ratio would mean nothing."""
    if not abs(ours - theirs) <= within:
        raise AssertionError(f"{what}: we got {ours}, the peer {theirs}; allowed gap {within}")
