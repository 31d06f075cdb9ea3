"""Hands one call of NumPy or SciPy to Python, if Numba lacks it. The loop around it stays compiled.

The type of the result is found beforehand, by trying the call on small values of the right types.
"""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import models, register_model

from rlcourse.engine.internals import Compiler
from rlcourse.engine.library import STAND_INS

LIBRARIES = ("numpy", "scipy.special", "scipy.signal", "scipy.linalg", "math", "statistics")
SIDE_EFFECTS = ("save", "load", "dump", "tofile", "set", "print", "random", "testing", "resize")
SIZES = (2, 1, 3)  # of the trial's arrays, until one suits the call


class Foreign(types.Dummy):
    """A function that Numba does not know."""

    def __init__(self, function: Any) -> None:
        self.typing_key = function
        super().__init__(f"{function.__name__}#{id(function):x}")


register_model(Foreign)(models.OpaqueModel)


def original(function: Any) -> Any:
    """The function that a stand-in stands for."""
    return next((old for old, new in STAND_INS if new is function), function)


def only_calculates(function: Any) -> bool:
    """Whether it is a library's function that works on its arguments and on nothing else."""
    owner = getattr(function, "__objclass__", function)
    module = "numpy" if isinstance(function, np.ufunc) else str(getattr(owner, "__module__", ""))
    words = [*module.split("."), name := getattr(function, "__name__", "")]
    harmful = name not in ("setdiff1d", "setxor1d") and any(
        w.startswith(SIDE_EFFECTS) for w in words
    )
    return callable(function) and bool(name) and module.startswith(LIBRARIES) and not harmful


def may_call(function: Any) -> bool:
    """Whether a function that Numba does not know may yet be given a meaning."""
    return function is dataclasses.replace or only_calculates(function)


def _constant(kind: Any) -> Any:
    """The function or the dtype that a type stands for, or None."""
    if isinstance(kind, types.DTypeSpec):
        return np.dtype(str(kind.dtype))
    return original(kind.typing_key) if isinstance(kind, types.Function | Foreign) else None


def _sample(kind: Any, size: int) -> Any:
    if isinstance(kind, types.IntegerLiteral | types.BooleanLiteral | types.StringLiteral):
        return kind.literal_value
    if isinstance(kind, types.Integer | types.Boolean):
        return isinstance(kind, types.Boolean) or size // 2
    if isinstance(kind, types.Float):
        return 0.5
    if isinstance(kind, types.Array):
        ramp = np.arange(1, size**kind.ndim + 1).reshape((size,) * kind.ndim) / size**kind.ndim
        array = np.array(ramp, str(kind.dtype))
        array.flags.writeable = kind.mutable
        return array
    if isinstance(kind, types.List):
        return [_sample(kind.dtype, size) for _ in range(size)]
    if isinstance(kind, types.BaseTuple):
        return tuple(_sample(member, size) for member in kind)
    if isinstance(kind, types.SliceType):
        return slice(None)
    if kind == types.none:
        return None
    raise TypeError(f"Python cannot be handed {kind}")


def _kind_of(result: Any) -> Any:
    """A type that takes the result in any layout."""
    if isinstance(result, tuple):
        return types.Tuple([*map(_kind_of, result)])
    kind = numba.typeof(result)
    if isinstance(kind, types.Array) and isinstance(kind.dtype, types.Number | types.Boolean):
        return kind.copy(layout="A")
    if isinstance(kind, types.Number | types.Boolean | types.NoneType):
        return kind
    raise TypeError(f"Python cannot hand back {kind}")


def _outline(result: Any) -> Any:
    """What two results of one type have in common."""
    if isinstance(result, tuple):
        return [*map(_outline, result)]
    if isinstance(result, np.ndarray):
        return result.dtype, result.ndim, result.flags.writeable, result.flags.aligned
    return result is None or np.result_type(result)


_calls: list[tuple[Callable[..., Any], Any]] = []  # each with the outline of its result


def _answer(which: int, values: tuple[Any, ...]) -> Any:
    call, outline = _calls[which]
    if _outline(result := call(*values)) != outline:
        raise TypeError("a NumPy call gave results of changing types: run this without rl.compiled")
    return result


def handed(call: Callable[..., Any], kinds: tuple[Any, ...]) -> tuple[Any, list[int]] | None:
    """A compiled function that has Python make a call, and which arguments it takes, as a tuple."""
    constants = [*map(_constant, kinds)]
    passed = [i for i, constant in enumerate(constants) if constant is None]

    def with_constants(*values: Any) -> Any:
        rest = iter(values)
        return call(*(next(rest) if constant is None else constant for constant in constants))

    for size in SIZES:
        try:
            with warnings.catch_warnings(action="ignore"):
                result = with_constants(*(_sample(kinds[i], size) for i in passed))
            kind = _kind_of(result)
        except Exception:  # these values do not suit it, for whatever reason
            continue
        _calls.append((with_constants, _outline(result)))
        return _caller(len(_calls) - 1, kind), passed
    return None


def _caller(which: int, kind: Any) -> Any:
    def call(values: Any) -> Any:
        with numba.objmode(result=kind):
            result = _answer(which, values)
        return result

    return numba.njit(call, pipeline_class=Compiler, no_cfunc_wrapper=True)
