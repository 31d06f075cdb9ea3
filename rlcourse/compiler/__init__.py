"""Runs the same Python source either compiled by Numba or as it stands.

Marking a function costs nothing: Numba is imported when something is first compiled.
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

PIECES: list[tuple[Callable[..., Any], Callable[..., Any]]] = []  # (name called, body compiled)
SOURCES: dict[str, str] = {}  # the source of each module with compiled code, as it was imported
_specs: dict[str, Any] = {}


def remember_source(function: Callable[..., Any]) -> None:
    """Make the function's module part of the key of the cache of compiled code."""
    name = function.__module__
    if name.startswith("rlcourse.") and _specs.get(name) is not sys.modules[name].__spec__:
        _specs[name] = sys.modules[name].__spec__  # a reload makes a new one
        SOURCES[name] = inspect.getsource(sys.modules[name])


def piece(function: F) -> F:
    """Let compiled code call this function, or this method of a NamedTuple."""
    remember_source(function)
    PIECES.append((function, function))
    return function


def kernel(function: F) -> F:
    """A piece that is a loop over numbers, so that it runs compiled even when Python calls it.

    It plays the part of a NumPy routine. Its caller answers for the shapes of its arguments.
    If the first argument's class is marked `quick_in_python`, the loop is too short to be worth it:
    Python runs the function itself, or the class's own method of that name.
    """
    remember_source(function)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        cls: type = type(args[0])
        return for_class(function, cls)(*args)

    PIECES.append((call, function))
    return cast(F, call)


@functools.cache
def for_class(function: Callable[..., Any], cls: type) -> Callable[..., Any]:
    """What Python runs for a kernel's function, given the class of its first argument."""
    if hasattr(cls, "quick_in_python"):
        return getattr(cls, function.__name__, function)
    run = compile_for(function, cls).dispatcher
    return lambda *args: run(args)


def no_allocation(function: F) -> F:
    """Promise that a piece makes no array or list and returns none, so it counts no references."""
    function.no_allocation = True  # type: ignore[attr-defined]
    return function


def no_overlap(function: F) -> F:
    """Promise that a piece's arrays share no memory, so that its sums can stay in registers."""
    function.no_overlap = True  # type: ignore[attr-defined]
    return function


@functools.cache
def compile_for(function: Callable[..., Any], *classes: type, columns: int = 0) -> Any:
    """The compiled function. It is kept on disk unless it involves a NamedTuple of the user's.

    `columns` promises that every matrix among its arguments has that many, so that loops over
    them can be unrolled.
    """
    from rlcourse.compiler import bridge

    parts = [function, *(cls for cls in classes if hasattr(cls, "_fields"))]
    ours = all(part.__module__.startswith("rlcourse.") for part in parts)
    return bridge.Entry(function, cache=ours, columns=columns)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function of your own for full-size runs, with the helpers that it calls.

    If Numba cannot, this says why and runs it as plain Python, and `run` does fewer runs.
    """
    from rlcourse.compiler.student import Compiled

    return Compiled(function)


def unsigned(i: Any) -> Any:
    """The index itself. Compiled, it tells Numba to skip its test for negative indices."""
    return i


def scratch(n: int, kind: type) -> Any:
    """Room for n numbers, to be set before they are read: a list, or when compiled an array."""
    return [0] * n


def numbers(row: Any) -> Any:
    """An array's entries, to be read: in Python as a list, since NumPy's scalars are slow."""
    return row.tolist() if isinstance(row, np.ndarray) else row


remember_source(piece)
