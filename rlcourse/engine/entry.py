"""Compiles a function for the types of its arguments, and keeps our own code on disk."""

import contextlib
import gc
import hashlib
import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba import types

from rlcourse.engine import internals, layout, traces
from rlcourse.engine.kinds import within
from rlcourse.engine.sources import package_sources

FEW = 8  # a matrix with up to so many columns gets code of its own, with the loops unrolled
DEEPEST = 2500  # Python calls: Numba takes some 60 for each function that is inside another
PLAIN = {float, bool, type(None), np.float64, np.int64, np.random.Generator}
LAYOUT = 0x1 | 0x2 | 0x100 | 0x400  # NumPy's flags for C order, Fortran order, aligned and writable


def kind_of(value: Any) -> Any:
    """Enough to tell Numba's types apart. Numba's own way takes longer than a short run."""
    cls = type(value)
    if cls in PLAIN or cls is int and abs(value) < 2**63:
        return cls
    if isinstance(value, np.ndarray):
        return cls, value.dtype, value.ndim, value.flags.num & LAYOUT
    if isinstance(value, tuple):
        return cls, *map(kind_of, value)
    return numba.typeof(value)


def columns_of(value: Any) -> int:
    """The number of columns of a float matrix, if they are few. Otherwise 0."""
    if isinstance(value, traces.Ledger):
        return columns_of(value.w)
    if not isinstance(value, np.ndarray) or value.ndim != 2 or value.dtype != np.float64:
        return 0
    return value.shape[1] if value.flags.c_contiguous and value.shape[1] <= FEW else 0


def _lent(value: Any, trusted: bool) -> Any:
    kind = layout.as_given(numba.typeof(value), value, not trusted, columns_of(value))
    if isinstance(value, traces.Ledger):
        w = layout.Given(numba.typeof(value.w), columns_of(value), counted=False)
        return type(kind)([w, *kind.types[1:]], traces.Ledger)
    return kind


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Python's garbage collector would take a quarter of the time that Numba needs."""
    running, depth = gc.isenabled(), sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, DEEPEST))
    gc.disable()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.setrecursionlimit(depth)
        if running:
            gc.enable()


def build(body: Any, values: Sequence[Any], trusted: bool, name: str = "entry") -> Any:
    """A dispatcher that Python can call with values like these, and that lends them to `body`."""
    lent = tuple(_lent(value, trusted) for value in values)
    with _quietly():
        body.compile(lent)
        returned = list(within(body.overloads[lent].signature.return_type))
        if any(isinstance(k, layout.Struct | layout.Instance | types.Generator) for k in returned):
            raise TypeError("it returns an environment, an object or a generator")
        # An argument may forget its owner only if no view of it can outlive the call.
        harmless = (types.Number, types.Boolean, types.NoneType, types.BaseTuple, layout.Given)
        borrow = trusted or (
            all(isinstance(kind, harmless) for kind in returned)
            and not any(isinstance(part, types.Container) for kind in lent for part in within(kind))
        )
        names = {f"lend{i}": layout.lender(kind, borrow) for i, kind in enumerate(lent)}
        names |= {"body": body, "__name__": __name__}
        parameters = ", ".join(f"a{i}" for i in range(len(lent)))
        arguments = ", ".join(f"lend{i}(a{i})" for i in range(len(lent)))
        exec(f"def {name}({parameters}): return body({arguments})", names)
        entry = numba.njit(names[name], nogil=True, no_cfunc_wrapper=True)
        entry.compile(tuple(map(numba.typeof, values)))
    return entry


def entry_point(dispatcher: Any) -> Callable[..., Any]:
    """The machine code of what `build` returned, with no dispatch on types before it."""
    return dispatcher.get_overload(dispatcher.signatures[0])


def cached(description: str, make: Callable[[str], Any]) -> Callable[..., Any]:
    """Load the code that fits a description, or else `make` it under the given name, and save it.

    Numba's own cache misses edits to other files, and runs damaged code. Here a file is named after
    all of our source and begins with a checksum, and any trouble with it only means compiling.
    """
    versions = sorted(package_sources().values()), sys.version, numba.__version__, np.__version__
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("rlcourse")
    name = _digest(description + internals.machine())
    path = Path(root, _digest(repr(versions)), f"{name}.bin")
    with contextlib.suppress(OSError):
        saved = path.read_bytes()
        if saved[:32] == hashlib.sha256(name.encode() + saved[32:]).digest():
            return internals.from_bytes(saved[32:])
    dispatcher = make(f"entry_{name}")
    data, draft = internals.to_bytes(dispatcher), path.with_name(uuid.uuid4().hex)
    with contextlib.suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(name.encode() + data).digest() + data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return entry_point(dispatcher)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]
