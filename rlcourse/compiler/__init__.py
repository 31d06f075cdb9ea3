"""Runs the same Python source either compiled by Numba or as it stands.

Marking a function costs nothing: Numba is imported when something is first compiled.
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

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
    If the first argument's class is marked `quick_in_python`, the loop is too short to be worth it.
    """
    remember_source(function)

    chosen: dict[type, Callable[..., Any] | None] = {}

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        cls: Any = type(args[0])
        if cls not in chosen:
            quick = hasattr(cls, "quick_in_python")
            chosen[cls] = None if quick else compile_for(function, cls).dispatcher
        run = chosen[cls]
        return run(args) if run else function(*args)

    PIECES.append((call, function))
    return cast(F, call)


@functools.cache
def compile_for(function: Callable[..., Any], *classes: type) -> Any:
    """The compiled function. It is kept on disk unless it involves a NamedTuple of the user's."""
    from rlcourse.compiler import bridge

    parts = [function, *(cls for cls in classes if hasattr(cls, "_fields"))]
    return bridge.Entry(function, cache=all(p.__module__.startswith("rlcourse.") for p in parts))


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function of your own for full-size runs, with the helpers that it calls.

    If Numba cannot, this says why and runs it as plain Python, and `run` does fewer runs.
    """
    from rlcourse.compiler.student import Compiled

    return Compiled(function)


def unsigned(i: Any) -> Any:
    """The index itself. Compiled, it tells Numba to skip its test for negative indices."""
    return i


remember_source(piece)
