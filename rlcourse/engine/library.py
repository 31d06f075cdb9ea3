"""Stand-ins for the functions of Python and NumPy that Numba has only in part."""

import copy
import itertools
import math
import time
from typing import Any

import numpy as np
from numba import objmode, types
from scipy import special

from rlcourse.engine import vectors
from rlcourse.engine.internals import Compiler
from rlcourse.engine.layout import by_type, inline, is_none
from rlcourse.engine.unions import present
from rlcourse.engine.vectors import Row, Sparse, is_weights

STAND_INS: list[tuple[Any, Any]] = []  # each a function, and what a user's code gets for it
SAME_AS_METHODS = {
    "max",
    "min",
    "mean",
    "argmax",
    "argmin",
    "sum",
    "std",
    "var",
    "prod",
    "any",
    "all",
    "cumsum",
    "cumprod",
    "searchsorted",
    "clip",
    "round",
    "squeeze",
    "trace",
}


def stands_for(function: Any) -> Any:
    """Define a stand-in. Like `by_type`, it takes types and returns the code for them."""

    def register(choose: Any) -> Any:
        STAND_INS.append((function, choose))
        return by_type(choose, boundscheck=True)

    return register


def _holds_arrays(kind: Any) -> bool:
    return isinstance(kind, types.List | types.UniTuple) and isinstance(kind.dtype, types.Array)


def _depth(kind: Any) -> int:
    """How many axes the items of a sequence have."""
    item = getattr(kind, "dtype", None)
    return (
        1 + _depth(item)
        if isinstance(item, types.List | types.BaseTuple)
        else getattr(item, "ndim", 0)
    )


@inline
def _stacked(rows: Any) -> Any:
    result = np.empty((len(rows),) + rows[0].shape, rows[0].dtype)
    for i, row in enumerate(rows):
        if row.shape != rows[0].shape:
            raise ValueError("all the arrays must have the same shape")
        result[i] = row
    return result


@by_type
def as_array(items: Any) -> Any:
    """np.asarray, for more kinds of sequence than Numba takes."""
    if isinstance(items, Row):
        return lambda items: np.array(items.values)
    if _holds_arrays(items):
        return lambda items: _stacked(items)
    if isinstance(items, types.RangeType | types.ListType | types.IteratorType):
        return lambda items: np.array(list(items))
    if isinstance(items, types.List | types.BaseTuple):
        return lambda items: np.array(items)
    return (
        (lambda items: items) if isinstance(items, types.Array) else lambda items: np.array(items)
    )


@stands_for(np.asarray)
def _asarray(items: Any, dtype: Any = None) -> Any:
    if is_none(dtype):
        return lambda items, dtype=None: as_array(items)
    return lambda items, dtype=None: np.asarray(as_array(items), dtype)


@stands_for(np.array)
def _array(items: Any, dtype: Any = None, copy: Any = True) -> Any:
    if not is_none(dtype):
        return lambda items, dtype=None, copy=True: as_array(items).astype(dtype)
    if isinstance(items, types.Array):
        return lambda items, dtype=None, copy=True: items.copy() if copy else items
    return lambda items, dtype=None, copy=True: as_array(items)


@stands_for(np.fromiter)
def _fromiter(items: Any, dtype: Any, count: Any = -1) -> Any:
    def first(items: Any, dtype: Any, count: Any = -1) -> Any:
        if count > len(items):
            raise ValueError("iterator too short")
        return as_array(items).astype(dtype)[: len(items) if count < 0 else count]

    return first


@stands_for(np.stack)
def _stack(arrays: Any, axis: Any = 0) -> Any:
    def of_vectors(arrays: Any, axis: Any = 0) -> Any:
        if not -2 <= axis < 2:
            raise ValueError("axis is out of bounds")
        return _stacked(arrays) if axis % 2 == 0 else _stacked(arrays).T.copy()

    if _holds_arrays(arrays) and isinstance(axis, int | types.Omitted):
        return lambda arrays, axis=0: _stacked(arrays)
    if _holds_arrays(arrays) and arrays.dtype.ndim == 1:
        return of_vectors
    return lambda arrays, axis=0: np.stack(arrays, axis)


@stands_for(np.vstack)
def _vstack(arrays: Any) -> Any:
    if _holds_arrays(arrays) and arrays.dtype.ndim == 1:
        return lambda arrays: _stacked(arrays)
    return lambda arrays: np.vstack(arrays)


@stands_for(np.column_stack)
def _column_stack(arrays: Any) -> Any:
    if _holds_arrays(arrays) and arrays.dtype.ndim == 1:
        return lambda arrays: _stacked(arrays).T.copy()
    return lambda arrays: np.column_stack(arrays)


def _reduction(reduce: Any) -> Any:
    """Let one of NumPy's reductions take a list or action values, and an axis of a matrix."""

    @stands_for(reduce)
    def choose(items: Any, axis: Any = None, keepdims: Any = False) -> Any:
        def along(items: Any, axis: Any = None, keepdims: Any = False) -> Any:
            matrix = as_array(items)
            if not -2 <= axis < 2:
                raise ValueError("axis is out of bounds")
            if axis % 2:
                return np.array([reduce(matrix[i]) for i in range(matrix.shape[0])])
            return np.array([reduce(matrix[:, i]) for i in range(matrix.shape[1])])

        def along_and_kept(items: Any, axis: Any = None, keepdims: Any = False) -> Any:
            return choose(items, axis).reshape((-1, 1) if axis % 2 else (1, -1))

        ndim = getattr(items, "ndim", 1 + _depth(items))
        is_kept = getattr(keepdims, "literal_value", keepdims)
        if not isinstance(is_kept, bool) or ndim > 2 and (is_kept or not is_none(axis)):
            return None
        if ndim == 2 and not is_none(axis):
            return along_and_kept if is_kept else along
        if is_kept:
            ones = (1,) * ndim
            return lambda items, axis=None, keepdims=False: np.full(ones, choose(items))
        is_floats = isinstance(items, Row) or is_weights(items, 1)
        quick = QUICK.get(reduce) if is_floats else None
        if quick:
            return lambda items, axis=None, keepdims=False: quick(items)
        return lambda items, axis=None, keepdims=False: reduce(as_array(items))

    return choose


QUICK: dict[Any, Any] = dict.fromkeys((np.max, np.amax), vectors.highest)
QUICK |= {np.argmax: vectors.first_highest, np.mean: vectors.mean}
_mean = _reduction(np.mean)
_EXTREMES = np.max, np.amax, np.min, np.amin, np.argmax, np.argmin
for _function in (*_EXTREMES, np.sum, np.std, np.any, np.all):
    _reduction(_function)


@stands_for(np.average)
def _average(items: Any, axis: Any = None, weights: Any = None) -> Any:
    def weighted(items: Any, axis: Any = None, weights: Any = None) -> Any:
        if not -2 <= axis < 2:
            raise ValueError("axis is out of bounds")
        total = dot(items, weights) if axis % 2 else dot(weights, items)
        return total / as_array(weights).sum()

    if is_none(weights):
        return lambda items, axis=None, weights=None: _mean(items, axis)
    if is_none(axis):
        return lambda items, axis=None, weights=None: np.average(
            as_array(items), weights=as_array(weights)
        )
    is_matrix = getattr(items, "ndim", 1 + _holds_arrays(items)) == 2
    return weighted if is_matrix and getattr(weights, "ndim", 1) == 1 else None


@stands_for(copy.copy)
def _copy(items: Any) -> Any:
    return (lambda items: items.copy()) if isinstance(items, types.Array | types.List) else None


@stands_for(copy.deepcopy)
def _deepcopy(items: Any) -> Any:
    if isinstance(items, types.List):
        return lambda items: [_deepcopy(item) for item in items]
    if isinstance(items, types.Number | types.Boolean):
        return lambda items: items
    return (lambda items: items.copy()) if isinstance(items, types.Array) else None


@stands_for(np.dot)
def dot(a: Any, b: Any) -> Any:
    """np.dot, for lists, whole numbers and flags too."""

    def of_vectors(a: Any, b: Any) -> Any:
        if len(a) != len(b):
            raise ValueError("the vectors have different lengths")
        total = 0
        for i in range(len(a)):
            total += a[i] * b[i]
        return total

    if isinstance(a, Sparse) or isinstance(b, Sparse) or is_weights(a, 1) and is_weights(b, 1):
        return lambda a, b: a @ b
    if all(getattr(kind, "ndim", 1) == 1 and not _holds_arrays(kind) for kind in (a, b)):
        return of_vectors
    return lambda a, b: np.dot(_asarray(a, np.float64), _asarray(b, np.float64))


@stands_for(np.inner)
def _inner(a: Any, b: Any) -> Any:
    return (lambda a, b: dot(a, b)) if getattr(b, "ndim", 1) == 1 else None


@stands_for(np.matmul)
def _matmul(a: Any, b: Any) -> Any:
    ranks = {getattr(kind, "ndim", 0 if isinstance(kind, types.Number) else 1) for kind in (a, b)}
    return (lambda a, b: dot(a, b)) if ranks <= {1, 2} else None


@stands_for(np.clip)
def _clip(x: Any, low: Any, high: Any) -> Any:
    if is_none(low) or is_none(high):
        return lambda x, low, high: np.clip(x, low, high)
    return lambda x, low, high: np.minimum(np.maximum(x, low), high)


@stands_for(sum)
def _sum(items: Any, start: Any = 0) -> Any:
    def of_arrays(items: Any, start: Any = 0) -> Any:
        return start + _stacked(items).sum(axis=0)

    return of_arrays if _holds_arrays(items) else lambda items, start=0: sum(items, start)


@stands_for(any)
def _any(items: Any) -> Any:
    return lambda items: as_array(items).any()


@stands_for(all)
def _all(items: Any) -> Any:
    return lambda items: as_array(items).all()


@stands_for(reversed)
def _reversed(items: Any) -> Any:
    def of_range(items: Any) -> Any:
        last = items.start + (len(items) - 1) * items.step
        return range(last, items.start - items.step, -items.step)

    return of_range if isinstance(items, types.RangeType) else lambda items: items[::-1]


@stands_for(itertools.count)
def _count(start: Any = 0) -> Any:
    return lambda start=0: range(start, 2**62)


@inline
def highest_by_key(pairs: Any) -> Any:
    """The item of the first pair (key, item) with the highest key."""
    best = pairs[0]
    for pair in pairs:
        if pair[0] > best[0]:
            best = pair
    return best[1]


@inline
def lowest_by_key(pairs: Any) -> Any:
    """The item of the first pair (key, item) with the lowest key."""
    best = pairs[0]
    for pair in pairs:
        if pair[0] < best[0]:
            best = pair
    return best[1]


@inline
def whole_power(base: Any, exponent: Any) -> Any:
    """base ** exponent, for whole numbers. Its type cannot depend on the exponent's sign."""
    if exponent < 0:
        raise ValueError("under rl.compiled a negative power needs a float, as in 2.0 ** k")
    return base**exponent


@inline
def max_or(items: Any, default: Any) -> Any:
    """max(items, default=default)."""
    return max(items) if len(items) else default


@by_type
def of_one_length(sequences: Any) -> Any:
    """The sequences, for `zip(..., strict=True)`."""

    def check(sequences: Any) -> Any:
        if len(sequences[0]) != len(of_one_length(sequences[1:])[0]):
            raise ValueError("zip() was given sequences of different lengths")
        return sequences

    return check if len(sequences) > 1 else lambda sequences: sequences


@by_type
def to_list(array: Any) -> Any:
    """array.tolist(), for a vector or a matrix."""
    if getattr(array, "ndim", 0) == 2:
        return lambda array: [list(row) for row in array]
    return (lambda array: list(array)) if getattr(array, "ndim", 0) == 1 else None


@stands_for(math.isclose)
def _isclose(a: Any, b: Any, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    def close(a: Any, b: Any, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
        gap = abs(a - b)
        return a == b or gap < np.inf and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol)

    return close


@stands_for(special.softmax)
def _softmax(x: Any) -> Any:
    def softmax(x: Any) -> Any:
        weights = np.exp(as_array(x) - as_array(x).max())
        return weights / weights.sum()

    return softmax


@stands_for(special.logsumexp)
def _logsumexp(x: Any) -> Any:
    return lambda x: x.max() + np.log(np.exp(x - x.max()).sum())


@stands_for(np.flatnonzero)
def _flatnonzero(items: Any) -> Any:
    return lambda items: np.flatnonzero(as_array(items))


@stands_for(np.diag)
def _diag(items: Any, k: Any = 0) -> Any:
    return lambda items, k=0: np.diag(as_array(items), k)


@stands_for(np.cumsum)
def _cumsum(items: Any, axis: Any = None) -> Any:
    def along(items: Any, axis: Any = None) -> Any:
        if not -2 <= axis < 2:
            raise ValueError("axis is out of bounds")
        if axis % 2:
            return _stacked([np.cumsum(row) for row in items])
        return _stacked([np.cumsum(column) for column in items.T]).T.copy()

    if is_none(axis):
        return lambda items, axis=None: np.cumsum(as_array(items))
    return along if getattr(items, "ndim", 0) == 2 else None


def _clock(read: Any) -> None:
    @by_type(pipeline_class=Compiler)
    def choose() -> Any:
        def now() -> Any:
            with objmode(seconds="float64"):
                seconds = read()
            return seconds

        return now

    STAND_INS.append((read, choose))


for _read in (time.time, time.perf_counter, time.monotonic, time.process_time):
    _clock(_read)


@by_type
def folded(function: Any, total: Any, item: Any, initial: Any) -> Any:
    """One step of `reduce`. With no initial value, the first item takes its place."""
    if total == types.none:
        return lambda function, total, item, initial: item
    if is_none(initial):
        return lambda function, total, item, initial: (
            item if total is None else function(present(total), item)
        )
    return lambda function, total, item, initial: function(total, item)


@by_type
def as_index(index: Any) -> Any:
    """An index that Numba takes, in place of one that may be a float, None or a list."""

    def whole(index: Any) -> Any:
        if not abs(index) < 2**53 or int(index) != index:
            raise TypeError("an index or a count must be a whole number")
        return int(index)

    if isinstance(index, types.BaseTuple) and len(index):
        return lambda index: (as_index(index[0]),) + as_index(index[1:])
    if isinstance(index, types.Optional):
        return lambda index: as_index(present(index))
    if isinstance(index, types.List):
        return lambda index: as_array(index)
    return whole if isinstance(index, types.Float) else lambda index: index
