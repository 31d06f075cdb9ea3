"""Eligibility traces at a cost of only the active features per step.

The textbook's step, `w += c * z` then `z *= decay`, touches every trace. Both operations treat
all traces alike, so two running numbers can stand in for them:

    the traces are    z = scale * u
    the weights are   w + owed * u

`settle` multiplies them out over the live traces, whenever the scale gets small. These operators
serve only functions whose every use of w and z has a form that `lean.lazy_traces` knows.
"""

import operator
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload_method

from rlcourse.engine.internals import with_item
from rlcourse.engine.layout import INLINE, Instance, Struct, by_type, compiles, inline, maker
from rlcourse.engine.vectors import Scaled, Sparse, count, entry, fit, is_step, row, scaled

SCALE, OWED = 0, 1  # entries of Ledger.totals
SMALLEST_SCALE = 1e-5  # below this, w + owed * u would lose too many digits
FEW_LIVE, SMALL_SCALE = 24, 1e-2  # so few traces are cheap to settle early, which saves digits
FADED = 1e-12  # a trace this small is dropped


class Ledger(NamedTuple):
    """Weights with a trace for each. State values count as the values of a single action, 0."""

    w: np.ndarray  # in the caller's shape
    u: np.ndarray
    listed: np.ndarray  # whether an entry is among the live ones
    live: np.ndarray  # their places in w.flat
    n_live: np.ndarray
    totals: np.ndarray


def ledger_for(w: np.ndarray) -> Ledger:
    """All traces zero."""
    listed, live = np.zeros(w.size, np.bool_), np.empty(w.size, np.uint64)
    return Ledger(w, np.zeros(w.shape), listed, live, np.zeros(1, np.int64), np.array([1.0, 0.0]))


def close(ledger: Ledger) -> None:
    """Bring w up to date, from Python, however the run ended."""
    live = ledger.live[: ledger.n_live[0]]
    with np.errstate(over="ignore", invalid="ignore"):
        ledger.w.reshape(-1)[live] += ledger.totals[OWED] * ledger.u.reshape(-1)[live]


class Weights(Struct):
    """w."""

    fields = ("ledger",)


class Traces(Struct):
    """z."""

    fields = ("ledger",)


class WeightColumn(Struct):
    """w[:, a]."""

    fields = ("ledger", "a")


class TraceColumn(Struct):
    """z[:, a]."""

    fields = ("ledger", "a")


class Active(Struct):
    """x != 0."""

    fields = ("x",)


weights, traces, weight_column, trace_column, active = map(
    maker, (Weights, Traces, WeightColumn, TraceColumn, Active)
)


def _axes(kind: Any) -> int:
    return kind.members["ledger"].types[0].ndim


@by_type
def weights_and_traces(ledger: Any) -> Any:
    """What stands for w and z."""
    if isinstance(ledger, Instance):
        return lambda ledger: (weights((ledger,)), traces((ledger,)))


@inline
def _width(ledger: Any) -> Any:
    return np.uint64(1 if ledger.w.ndim == 1 else ledger.w.shape[-1])


@inline
def settle(ledger: Any, keep: float) -> None:
    """Bring w up to date, and multiply the traces by `keep`."""
    w, u = ledger.w.flat, ledger.u.flat
    factor, owed, kept = ledger.totals[SCALE] * keep, ledger.totals[OWED], 0
    for k in range(ledger.n_live[0]):
        i = ledger.live[k]
        w[i] += owed * u[i]
        trace = u[i] * factor
        alive = abs(trace) > FADED
        u[i], ledger.listed[i] = trace if alive else 0.0, alive
        ledger.live[np.uint64(kept)] = i
        kept += alive
    ledger.totals[SCALE], ledger.totals[OWED], ledger.n_live[0] = 1.0, 0.0, kept


@inline
def _value(ledger: Any, a: Any, x: Any) -> Any:
    fit(x, ledger.w)
    settled = pending = -0.0
    for k in range(count(x)):
        i, value = entry(x, k)
        i = i * _width(ledger) + np.uint64(a)
        settled += ledger.w.flat[i] * value
        pending += ledger.u.flat[i] * value
    return settled + ledger.totals[OWED] * pending


@inline
def _mark(ledger: Any, a: Any, x: Any) -> None:
    fit(x, ledger.w)
    unit, owed = 1 / ledger.totals[SCALE], ledger.totals[OWED]
    for k in range(count(x)):
        i, value = entry(x, k)
        i = i * _width(ledger) + np.uint64(a)
        ledger.u.flat[i] += value * unit
        ledger.w.flat[i] -= owed * (value * unit)
        if not ledger.listed[i]:
            ledger.listed[i], ledger.live[np.uint64(ledger.n_live[0])] = True, i
            ledger.n_live[0] += 1


@inline
def _erase(ledger: Any, a: Any, x: Any) -> None:
    fit(x, ledger.w)
    owed = ledger.totals[OWED]
    for k in range(count(x)):
        i, value = entry(x, k)
        if value != 0:
            i = i * _width(ledger) + np.uint64(a)
            ledger.w.flat[i] += owed * ledger.u.flat[i]
            ledger.u.flat[i] = 0.0


@inline
def _action(ledger: Any, a: Any) -> Any:
    n = ledger.w.shape[1]
    if not -n <= a < n:
        raise IndexError("index is out of bounds")
    return a + n if a < 0 else a


def _is_column(where: Any, rows: type) -> bool:
    return (
        isinstance(where, types.Tuple)
        and len(where) == 2
        and isinstance(where[0], rows)
        and isinstance(where[1], types.Integer)
    )


@compiles(operator.getitem)
def _column(w: Any, where: Any) -> Any:
    if isinstance(w, Weights | Traces) and _axes(w) == 2 and _is_column(where, types.SliceType):
        make = weight_column if isinstance(w, Weights) else trace_column
        return lambda w, where: make((w.ledger, _action(w.ledger, where[1])))


@compiles(operator.matmul)
def _product(x: Any, w: Any) -> Any:
    def few(x: Any, w: Any) -> Any:
        q = (x @ w.ledger.w).values
        for a in range(len(q)):
            q = with_item(q, a, _value(w.ledger, a, x))
        return row((q,))

    if isinstance(x, Sparse) and isinstance(w, WeightColumn):
        return lambda x, w: _value(w.ledger, w.a, x)
    if isinstance(x, Sparse) and isinstance(w, Weights):
        if _axes(w) == 1:
            return lambda x, w: _value(w.ledger, 0, x)
        if w.members["ledger"].types[0].columns:
            return few
        return lambda x, w: x @ w.ledger.w + w.ledger.totals[OWED] * (x @ w.ledger.u)
    if isinstance(w, Sparse) and (
        isinstance(x, WeightColumn) or isinstance(x, Weights) and _axes(x) == 1
    ):
        return lambda x, w: w @ x


@compiles(operator.mul)
def _multiply(by: Any, z: Any) -> Any:
    if isinstance(by, types.Float | types.Integer) and isinstance(z, Traces):
        return lambda by, z: scaled((np.float64(by), z))


@compiles(operator.iadd)
def _add(left: Any, right: Any) -> Any:
    def mark(left: Any, right: Any) -> Any:
        _mark(left.ledger, 0, right)
        return left

    def mark_column(left: Any, right: Any) -> Any:
        _mark(left.ledger, left.a, right)
        return left

    def owe(left: Any, right: Any) -> Any:
        left.ledger.totals[OWED] += right.by * left.ledger.totals[SCALE]
        return left

    if isinstance(left, Traces) and _axes(left) == 1 and is_step(right):
        return mark
    if isinstance(left, TraceColumn) and is_step(right):
        return mark_column
    if isinstance(left, Weights) and isinstance(right, Scaled) and not is_step(right):
        return owe


@compiles(operator.imul)
def _decay(z: Any, factor: Any) -> Any:
    def decay(z: Any, factor: Any) -> Any:
        z.ledger.totals[SCALE] *= factor
        smallest = SMALL_SCALE if z.ledger.n_live[0] <= FEW_LIVE else SMALLEST_SCALE
        if not smallest <= z.ledger.totals[SCALE] <= 1:
            settle(z.ledger, 1.0)
        return z

    if isinstance(z, Traces) and isinstance(factor, types.Float | types.Integer):
        return decay


@compiles(operator.ne)
def _nonzero(x: Any, zero: Any) -> Any:
    if isinstance(x, Sparse) and isinstance(zero, types.IntegerLiteral) and not zero.literal_value:
        return lambda x, zero: active((x,))


@compiles(operator.setitem)
def _assign(z: Any, where: Any, value: Any) -> Any:
    if not isinstance(z, Traces):
        return None
    if isinstance(value, TraceColumn):  # the end of z[:, a] += x
        return lambda z, where, value: None
    if isinstance(where, types.SliceType):
        return lambda z, where, value: settle(z.ledger, 0.0)
    if isinstance(where, Active) and _axes(z) == 1:
        return lambda z, where, value: _erase(z.ledger, 0, where.x)
    if _is_column(where, Active) and _axes(z) == 2:
        return lambda z, where, value: _erase(z.ledger, _action(z.ledger, where[1]), where[0].x)


@overload_method(Weights, "copy", jit_options=INLINE, strict=False)
def _copy(w: Any) -> Any:
    def copy(w: Any) -> Any:
        settle(w.ledger, 1.0)
        return w.ledger.w.copy()

    return copy
