"""Find the line of an answer that wrote a given number."""

import linecache
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np


def line_that_writes(
    run: Callable[[], Any], namespace: dict[str, Any], k: int, index: list[int], number: float
) -> tuple[Any, str]:
    """The result of `run`, and the first line after which a variable held `number` at `index`.

    Only the k-th thing returned counts, since others may hold the number by chance. The line is ""
    if the number was there from the start, or was only moved to that place.
    """
    holders: dict[int, tuple[Any, str]] = {}
    previous: dict[FrameType, int] = {}

    def holds(value: Any) -> bool:
        for place in index:
            if not isinstance(value, list | np.ndarray) or getattr(value, "ndim", 1) == 0:
                return False
            value = value[place] if place < len(value) else None
        return isinstance(value, float | np.floating) and value == number

    def trace(frame: FrameType, event: str, result: Any) -> Any:
        if frame.f_globals is not namespace:
            return None
        for value in frame.f_locals.values():
            if id(value) not in holders and _contains(value, number):
                line = linecache.getline(frame.f_code.co_filename, previous.get(frame, 0))
                holders[id(value)] = value, line.strip() if holds(value) else ""
        if event == "line":
            previous[frame] = frame.f_lineno
        return trace

    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        result = run()
    finally:
        sys.settrace(outer)
    thing = result[k] if isinstance(result, tuple) else result
    line = holders.get(id(thing), (None, ""))[1]
    return result, "" if "empty" in line else line  # `np.empty` shows what memory held before


def _contains(value: Any, number: float) -> bool:
    if isinstance(value, list):
        return any(isinstance(x, float) and x == number for x in value)
    if isinstance(value, np.ndarray):
        return value.dtype == float and number in value
    return isinstance(value, float) and value == number
