"""Sparse vectors, so that `x @ w` and `w += c * x` cost only the active features.

Whatever is not defined here fails to compile, and then the call is compiled with dense vectors.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload_attribute, overload_method

from rlcourse.engine import primitives
from rlcourse.engine.internals import with_item
from rlcourse.engine.layout import INLINE, Struct, by_type, compiles, inline, is_none, maker

MISFIT = "x(s) must have one entry for each row of the weights"


class Sparse(Struct):
    """x[at[k]] = values[k]. With `at` None it is dense, and with `values` None they are all 1."""

    fields = ("at", "values", "size")


class Scaled(Struct):
    """A number times a vector."""

    fields = ("by", "vector")


class Row(Struct):
    """A few action values, held in registers."""

    fields = ("values",)


class Written(Struct):
    """What `w[:, a] += ...` assigns to w[:, a]. The sum is there already."""

    fields = ("address",)


sparse, scaled, row, written = map(maker, (Sparse, Scaled, Row, Written))


def is_weights(kind: Any, ndim: int) -> bool:
    """Whether it is a float array with so many axes."""
    return isinstance(kind, types.Array) and kind.ndim == ndim and kind.dtype == types.float64


def is_step(kind: Any) -> bool:
    """Whether it is a sparse vector, or a multiple of one."""
    return isinstance(kind.members["vector"] if isinstance(kind, Scaled) else kind, Sparse)


@by_type
def count(x: Any) -> Any:
    """How many entries of a sparse vector are listed."""
    if isinstance(x, Scaled):
        return lambda x: count(x.vector)
    return (lambda x: len(x.values)) if is_none(x.members["at"]) else lambda x: len(x.at)


@by_type
def entry(x: Any, k: Any) -> Any:
    """The index and the value of the k-th of them."""

    def multiple(x: Any, k: Any) -> Any:
        i, value = entry(x.vector, k)
        return i, x.by * value

    if isinstance(x, Scaled):
        return multiple
    if is_none(x.members["at"]):
        return lambda x, k: (np.uint64(k), np.float64(x.values[np.uint64(k)]))
    if is_none(x.members["values"]):
        return lambda x, k: (np.uint64(x.at[k]), 1.0)
    return lambda x, k: (np.uint64(x.at[np.uint64(k)]), x.values[np.uint64(k)])


@inline
def fit(x: Any, w: Any) -> None:
    """Refuse a vector of another length than the weights. Its indices are then safe to use."""
    if x.size != len(w):
        raise ValueError(MISFIT)


overload_attribute(Scaled, "size", jit_options=INLINE)(lambda x: lambda x: x.vector.size)


@compiles(operator.mul)
def _multiply(a: Any, b: Any) -> Any:
    if isinstance(a, types.Float | types.Integer) and isinstance(b, Sparse):
        return lambda a, b: scaled((np.float64(a), b))
    if isinstance(a, Sparse) and isinstance(b, types.Float | types.Integer):
        return lambda a, b: scaled((np.float64(b), a))


def _lanes(builder: Any, numbers: list[Any]) -> Any:
    """Some floats, side by side in one register."""
    lanes = ir.VectorType(ir.DoubleType(), len(numbers))(ir.Undefined)
    for k, number in enumerate(numbers):
        lanes = builder.insert_element(lanes, number, ir.IntType(32)(k))
    return lanes


def _items(builder: Any, values: Any) -> list[Any]:
    return [builder.extract_value(values, k) for k in range(len(values.type))]


@intrinsic
def _plus_row(typing: Any, q: Any, w: Any, i: Any, by: Any) -> Any:
    """q + w[i] * by, all at once. Numba would add one entry at a time."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        n, total = len(q), _lanes(builder, _items(builder, args[0]))
        data = context.make_array(w)(context, builder, args[1]).data
        start = builder.gep(data, [builder.mul(args[2], args[2].type(n))])
        weights = builder.load(builder.bitcast(start, total.type.as_pointer()), align=8)
        total = builder.fadd(total, builder.fmul(weights, _lanes(builder, [args[3]] * n)))
        sums = [builder.extract_element(total, ir.IntType(32)(k)) for k in range(n)]
        return context.make_tuple(builder, q, sums)

    return q(q, w, types.uint64, types.float64), build


@compiles(operator.matmul)
def _product(x: Any, w: Any) -> Any:
    zeros = (-0.0,) * getattr(w, "columns", 0)  # adding to -0.0 changes nothing, so is skipped

    def one(x: Any, w: Any) -> Any:
        fit(x, w)
        total = -0.0
        for k in range(count(x)):
            i, value = entry(x, k)
            total += w[i] * value
        return total

    def few(x: Any, w: Any) -> Any:
        fit(x, w)
        if w.shape[1] != len(zeros):
            raise ValueError(MISFIT)
        q = zeros
        for k in range(count(x)):
            i, value = entry(x, k)
            q = _plus_row(q, w, i, value)
        return row((q,))

    def many(x: Any, w: Any) -> Any:
        fit(x, w)
        q = np.zeros(w.shape[1])
        for k in range(count(x)):
            i, value = entry(x, k)
            for a in range(len(q)):
                q[a] += w[i, a] * value
        return q

    if isinstance(x, Sparse) and is_weights(w, 2):
        return few if zeros else many
    if isinstance(x, Sparse) and is_weights(w, 1):
        return one
    if isinstance(w, Sparse) and is_weights(x, 1):
        return lambda x, w: w @ x


@compiles(operator.iadd)
def _add(w: Any, x: Any) -> Any:
    if is_weights(w, 1) and w.mutable and is_step(x):
        is_column = w.layout == "A"

        def add(w: Any, x: Any) -> Any:
            fit(x, w)
            for k in range(count(x)):
                i, value = entry(x, k)
                w[i] += value
            if is_column:
                return written((w.ctypes.data,))
            return w

        return add


@compiles(operator.setitem)
def _assign_back(w: Any, where: Any, column: Any) -> Any:
    def check(w: Any, where: Any, column: Any) -> None:
        if w[where].ctypes.data != column.address:
            raise ValueError("after += on a column, assign a copy of it: column.copy()")

    if is_weights(w, 2) and isinstance(column, Written):
        return check


@compiles(len)
def _length(x: Any) -> Any:
    if isinstance(x, Sparse):
        return lambda x: x.size
    if isinstance(x, Row):
        return lambda x: len(x.values)


@intrinsic
def _lane(typing: Any, values: Any, i: Any) -> Any:
    """values[i]. Numba's own way is a branch on i, which the processor has to guess."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_lanes(builder, _items(builder, args[0])), args[1])

    return types.float64(values, types.int64), build


@compiles(operator.getitem)
def _value_of(q: Any, a: Any) -> Any:
    def pick(q: Any, a: Any) -> Any:
        n = len(q.values)
        if not -n <= a < n:
            raise IndexError("index is out of bounds")
        return _lane(q.values, a + n if a < 0 else a)

    if isinstance(q, Row) and isinstance(a, types.Integer):
        return pick


@inline
def highest(q: Any) -> Any:
    """np.max, for a few floats."""
    if not len(q):
        raise ValueError("an empty array has no maximum")
    best, is_nan = q[0], False
    for a in range(len(q)):
        best = q[a] if q[a] > best else best
        is_nan |= q[a] != q[a]
    return np.nan if is_nan else best


@inline
def first_highest(q: Any) -> Any:
    """np.argmax, for a few floats. As there, the first NaN wins."""
    if not len(q):
        raise ValueError("an empty array has no argmax")
    choice, best = 0, q[0]
    for a in range(1, len(q)):
        if not q[a] <= best and best == best:
            choice, best = a, q[a]
    return choice


@inline
def mean(q: Any) -> Any:
    """np.mean, for a few floats."""
    total = 0.0
    for a in range(len(q)):
        total += q[a]
    return total / len(q)


overload_method(Row, "max", jit_options=INLINE)(lambda q: lambda q: highest(q))
overload_method(Row, "argmax", jit_options=INLINE)(lambda q: lambda q: first_highest(q))
overload_method(Row, "mean", jit_options=INLINE)(lambda q: lambda q: mean(q))


@compiles(primitives.if_legal, boundscheck=True)
def _if_legal(env: Any, s: Any, q: Any) -> Any:
    def few(env: Any, s: Any, q: Any) -> Any:
        values = q.values
        for a in range(len(values)):
            values = with_item(values, a, -np.inf if env.illegal[s, a] else values[a])
        return row((values,))

    if is_none(env.types[env.fields.index("illegal")]):
        return lambda env, s, q: q
    return few if isinstance(q, Row) else lambda env, s, q: np.where(env.illegal[s], -np.inf, q)
