"""The positions of the best actions, as the bits of one number."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload_attribute

from rlcourse.engine.layout import INLINE, Struct, by_type, compiles, inline, maker

BITS = 64


class Ties(Struct):
    """Rising positions. If they may pass 63, they are kept in the array `spill`."""

    fields = ("bits", "size", "spill")


ties = maker(Ties)


@intrinsic
def _no_array(typing: Any) -> Any:
    kind = types.int64[::1]
    return kind(), lambda context, builder, signature, args: context.get_constant_null(kind)


@intrinsic
def _lowest_bit(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), build


@inline
def no_ties(n: int) -> Any:
    """Room for positions below n."""
    return ties((0, 0, np.empty(n, np.int64) if n > BITS else _no_array()))


@inline
def including(found: Any, a: int) -> Any:
    """With one more position, past the others."""
    if len(found.spill):
        found.spill[found.size] = a
    return ties((found.bits | 1 << (a & BITS - 1), found.size + 1, found.spill))


@by_type
def where_equal(values: Any, best: Any) -> Any:
    """np.flatnonzero(values == best)."""

    def find(values: Any, best: Any) -> Any:
        if len(values) > BITS:
            spill = np.empty(len(values), np.int64)
            size = 0
            for a in range(len(values)):
                spill[size] = a
                size += values[a] == best
            return ties((0, size, spill))
        bits = size = 0
        for a in range(len(values)):
            bits |= int(values[a] == best) << a
            size += values[a] == best
        return ties((bits, size, _no_array()))

    is_vector = getattr(values, "ndim", 0) == 1 or isinstance(values, Struct)
    return find if is_vector and isinstance(best, types.Number) else None


@by_type
def largest(values: Any) -> Any:
    """Python's max(values)."""

    def by_index(values: Any) -> Any:
        if not len(values):
            raise ValueError("max() was given no values")
        best = values[0]
        for a in range(1, len(values)):
            best = values[a] if values[a] > best else best
        return best

    is_vector = getattr(values, "ndim", 0) == 1 or isinstance(values, Struct)
    return by_index if is_vector else lambda values: max(values)


compiles(len)(lambda found: (lambda found: found.size) if isinstance(found, Ties) else None)
overload_attribute(Ties, "shape", jit_options=INLINE)(lambda found: lambda found: (found.size,))


@compiles(operator.getitem)
def _position(found: Any, k: Any) -> Any:
    def position(found: Any, k: Any) -> Any:
        if not -found.size <= k < found.size:
            raise IndexError("index is out of bounds")
        skip, bits = k + found.size if k < 0 else k, found.bits
        if len(found.spill):
            return found.spill[skip]
        while skip > 0:
            bits, skip = bits & bits - 1, skip - 1
        return _lowest_bit(bits)

    if isinstance(found, Ties) and isinstance(k, types.Integer):
        return position
