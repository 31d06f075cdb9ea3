"""Compiles a function written in a notebook, with the helpers that it calls."""

import functools
import inspect
import itertools
import re
import threading
import types
from collections.abc import Callable
from typing import Any

from rlcourse.compiler import bridge, gaps  # noqa: F401
from rlcourse.env import Env, drive
from rlcourse.threads import current


def _jit(function: Any, done: dict[Any, Any]) -> Any:
    """A compiled copy of the function, in which the user's other functions are compiled too."""
    function = getattr(function, "py_func", function)  # it may be compiled already
    if not inspect.isfunction(function) or str(function.__module__).startswith(
        ("rlcourse", "numpy")
    ):
        return function
    if function not in done:
        names = dict(function.__globals__)
        cells = [types.CellType(_jit(c.cell_contents, done)) for c in function.__closure__ or ()]
        # Numba mishandles keyword-only parameters, so the copy has ordinary ones.
        parameters = inspect.signature(function).parameters.values()
        given = [p.default for p in parameters]
        defaults = [*itertools.takewhile(lambda d: d is not inspect.Parameter.empty, given[::-1])]
        code = function.__code__
        code = code.replace(
            co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0
        )
        copy = types.FunctionType(code, names, None, tuple(defaults[::-1]), tuple(cells))
        done[function] = bridge.inner(copy, trusted=False)
        codes = [code]
        for code in codes:
            codes += filter(inspect.iscode, code.co_consts)
            names.update({n: _jit(names[n], done) for n in code.co_names if n in names})
    return done[function]


def _reason(error: Exception) -> str:
    """The lines of Numba's long message that say what it could not compile, and where."""
    lines = [line.strip() for line in re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()]
    what = [line for line in lines if line and not line.startswith("Failed in")][:1]
    if what and what[0].endswith(":"):
        what += [line for line in lines if line.startswith(">>>")][:1]
    where = [lines[i - 1] for i, line in enumerate(lines) if line == "^"][:1]
    return " ".join(what)[:300] + "".join(f"\n  at: {line}" for line in where)


class Compiled:
    """A function that runs compiled if Numba can compile it, and as plain Python if not."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not inspect.isfunction(function):
            raise TypeError(f"compiled takes a function written with def, not {function!r}")
        functools.update_wrapper(self, function)
        self.py_func = function
        self.signature = inspect.signature(function)
        self.copies: dict[Any, Any] = {}
        self.entry: Any = None
        self.refused = False
        self.lock = threading.Lock()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        values = bound.arguments
        env = next((value for value in values.values() if hasattr(value, "action_space")), None)
        if not self.refused and (env is None or isinstance(env, Env)):
            with self.lock:
                if self.entry is None:
                    copy = _jit(self.py_func, self.copies).py_func
                    self.entry = bridge.Entry(copy, cache=False, trusted=False)
                inputs = {name: _jit(value, self.copies) for name, value in values.items()}
            try:
                return drive(self.entry, inputs)
            except bridge.CannotCompile as error:
                self.refuse(error)
        if self.refused:
            current().slow = True
        return self.py_func(*args, **kwargs)

    def refuse(self, error: Exception) -> None:
        with self.lock:
            if not self.refused:
                print(
                    f"Numba cannot compile {self.py_func.__name__}, so it runs as plain Python, "
                    f"with fewer runs. Your marks do not depend on this.\n  why: {_reason(error)}"
                )
            self.refused = True
