"""Find the line of an answer that wrote a given number."""

import linecache
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np


def line_that_writes(
    run: Callable[[], Any], namespace: dict[str, Any], index: list[int], number: float
) -> tuple[Any, str]:
    """The result of `run`, and the first line after which a variable held `number` at `index`.

    Only a variable that ends up equal to a thing returned counts, since others may hold the number
    by chance. The line is "" if the number was there from the start, or no such variable held it.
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
        values = list(frame.f_locals.values())
        if event == "return" and frame.f_back and frame.f_back.f_globals is not namespace:
            values += _things(result)
        for value in filter(holds, values):
            line = linecache.getline(frame.f_code.co_filename, previous.get(frame, 0))
            holders.setdefault(id(value), (value, line.strip()))
        if event == "line":
            previous[frame] = frame.f_lineno
        return trace

    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        result = run()
    finally:
        sys.settrace(outer)
    lines = (
        line
        for value, line in holders.values()
        if any(np.array_equal(value, thing) for thing in _things(result))
    )
    return result, next(lines, "")


def _things(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple) else [result]
