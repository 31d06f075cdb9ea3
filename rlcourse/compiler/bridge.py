"""Teaches Numba our pieces, and keeps its cache from going stale."""

import contextlib
import gc
import hashlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.collections import NamedTupleAttribute
from numba.core.typing.templates import infer_getattr
from numba.extending import overload, overload_method

from rlcourse.compiler import PIECES, SOURCES, numbers, remember_source, scratch, unsigned
from rlcourse.compiler.borrowing import borrower
from rlcourse.compiler.inlining import Inlined

INLINE: Any = {
    "forceinline": True,
    "error_model": "numpy",
    "pipeline_class": Inlined,
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
OUTER: Any = {"nogil": True, "no_cfunc_wrapper": True}
_methods: set[str] = set()
_lock = threading.Lock()


@overload(unsigned, jit_options=INLINE)
def _unsigned(i):  # type: ignore[no-untyped-def]
    return lambda i: np.uint64(i)


@overload(scratch, jit_options=INLINE)
def _scratch(n, kind):  # type: ignore[no-untyped-def]
    return lambda n, kind: np.empty(n, kind)


@overload(numbers, jit_options=INLINE)
def _numbers(row):  # type: ignore[no-untyped-def]
    return lambda row: row


@infer_getattr
class _FieldsFirst(NamedTupleAttribute):
    """Keeps our method `step` from hiding a field of that name in someone else's NamedTuple."""

    metadata = {"target": "cpu"}  # which Numba tries before its own, generic rule


def _entry(args: Any) -> Any:
    return body(*borrow(args))  # type: ignore[name-defined]  # noqa: F821


def _register(called: Callable[..., Any], body: Callable[..., Any]) -> None:
    name, signature = body.__name__, inspect.signature(body)
    is_method = next(iter(signature.parameters), "") == "self"

    def choose(*args: Any, **kwargs: Any) -> Any:
        return getattr(args[0].instance_class, name, None) if is_method else body

    def unless_given_a_list(*args: Any, **kwargs: Any) -> Any:
        kinds = [*args, *kwargs.values()]
        return None if any(isinstance(kind, types.MutableSequence) for kind in kinds) else body

    choose.__signature__ = unless_given_a_list.__signature__ = signature  # type: ignore[attr-defined]
    counted: Any = {"strict": False, "jit_options": INLINE}
    uncounted: Any = {"strict": False, "jit_options": INLINE | {"_nrt": False}}
    lean = hasattr(body, "no_allocation")
    if not is_method:
        if lean:  # tried first. Numba cannot even read a list without counting
            overload(called, **uncounted)(unless_given_a_list)
        overload(called, **counted)(choose)
    elif name not in _methods:  # once is enough: it serves any NamedTuple with such a method
        _methods.add(name)
        overload_method(types.BaseNamedTuple, name, **(uncounted if lean else counted))(choose)


def inner(function: Callable[..., Any], *, trusted: bool) -> Any:
    """A compiled function for other compiled code to call. Untrusted code has bounds checks."""
    return numba.njit(function, boundscheck=not trusted, **INLINE)


class CannotCompile(TypeError):
    """Numba does not support something in a function. The cause is Numba's own error."""


def _kind(value: Any) -> Any:
    """Enough to tell Numba's types apart. Numba's own way takes longer than a short run."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    return value if callable(value) else type(value)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Python's garbage collector would take a quarter of the time that Numba needs."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


class Entry:
    """A compiled function for Python to call, with arguments by position.

    Numba's cache notices edits to the function's own file only, so each state of the package's
    source gets a cache folder of its own.
    """

    def __init__(
        self, function: Callable[..., Any], *, cache: bool, trusted: bool = True, columns: int = 0
    ) -> None:
        body = inner(function, trusted=trusted)
        borrow = borrower(types.Type if trusted else types.BaseNamedTuple, columns)
        entry = FunctionType(
            _entry.__code__, {"body": body, "borrow": borrow, "__name__": __name__}
        )
        entry.__qualname__ = f"{function.__module__}.{function.__qualname__}_{columns}"
        self.dispatcher = numba.njit(entry, **OUTER)
        self.versions: dict[Any, Callable[..., Any]] = {}
        with _lock:
            while PIECES:
                _register(*PIECES.pop())
            if cache:
                key = hashlib.sha256(repr((sorted(SOURCES.items()), sys.version)).encode())
                config: Any = numba.config
                chosen = config.CACHE_DIR
                root = chosen or platformdirs.user_cache_dir("rlcourse")
                config.CACHE_DIR = f"{root}/{key.hexdigest()[:16]}"
                try:
                    self.dispatcher.enable_caching()
                finally:
                    config.CACHE_DIR = chosen

    def __call__(self, *args: Any) -> Any:
        kind = _kind(args)
        if kind not in self.versions:
            try:
                with global_compiler_lock, _collector_paused():
                    self.versions[kind] = self.dispatcher.compile((numba.typeof(args),))
            except Exception as error:
                raise CannotCompile(str(error)) from error
        return self.versions[kind](args)


remember_source(inner)
remember_source(borrower)
remember_source(Inlined)
