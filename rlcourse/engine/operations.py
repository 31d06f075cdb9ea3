"""One operation of a user's code, with the types of its operands, and what may be said of it."""

import operator
from typing import Any

import numpy as np
from numba import types

from rlcourse.engine import handover
from rlcourse.engine.kinds import within
from rlcourse.engine.layout import Instance
from rlcourse.engine.records import LISTED, RecordType, has
from rlcourse.engine.unions import Either


def iterable(items: Any) -> Any:
    """Stands for what a `for` does first."""


def unpackable(items: Any) -> Any:
    """Stands for what an unpacking does first."""


INDEXING = (operator.getitem, operator.setitem, operator.delitem)
IN_PLACE = (operator.iadd, operator.isub, operator.imul, operator.itruediv)
POWERS = (pow, operator.pow, operator.ipow)
TAKE_NONE = (operator.eq, operator.ne, operator.not_, operator.contains, bool)
USE_ALL = (sum, max, min, any, all, list, sorted, set, reversed)  # of their items, at once
READ_ITEMS = (iterable, unpackable, len, operator.contains)
NEED_NUMBERS = (int, float, abs, range, pow, round, sum, max, min)
NUMBERS = (types.Number, types.Boolean)
UNIONS = (types.Optional, Either)


def fails_later(function: Any, kinds: Any, keywords: Any) -> bool:
    """Whether Numba would give an operation a type, and then fail at it, get it wrong or leak."""
    if function in INDEXING and isinstance(kinds[0], types.Array):
        index = kinds[1] if isinstance(kinds[1], types.BaseTuple) else [kinds[1]]
        return sum(kind.ndim for kind in index if isinstance(kind, types.Array)) > 1
    if function in (range, slice):  # it would drop the fraction
        return any(isinstance(getattr(kind, "type", kind), types.Float) for kind in kinds)
    if function in POWERS and all(isinstance(kind, types.Integer) for kind in kinds):
        return getattr(kinds[1], "literal_value", -1) < 0  # it would give 0
    if function in IN_PLACE and isinstance(kinds[0], types.Optional):  # it would change a copy
        return kinds[0].type.mutable
    if function is operator.getitem:
        return isinstance(kinds[0], types.Optional)
    if any(isinstance(kind, UNIONS) for kind in (*kinds, *dict(keywords).values())):
        if function in (operator.is_, operator.is_not):
            return types.none not in kinds
        if function in TAKE_NONE or handover.only_calculates(handover.original(function)):
            return True
    if function == "array.sum":  # Numba 0.61 does not look at its keywords
        return not {*dict(keywords)} <= {"axis", "dtype"}
    return function == "list.clear" or isinstance(function, np.ufunc) and bool(keywords)


class Operation:
    """`what` is a function, None for a call of the first operand, ".method()" or ".attribute".

    The operands are named a0, a1 and so on. The methods that take a place i give the source for
    another form of that operand, where there is one that means the same here.
    """

    def __init__(self, what: Any, kinds: tuple[Any, ...]) -> None:
        self.what, self.kinds, self.has_owner = what, kinds, isinstance(what, str)
        self.function = None if self.has_owner else handover.original(what)
        self.method = what[1:-2] if self.has_owner and what.endswith("()") else ""
        self.first: Any = kinds[0] if kinds else None
        self.is_operator = getattr(self.function, "__module__", "") == "_operator"
        self.is_numpy = self._is_numpy()
        is_draw = isinstance(self.first, types.NumPyRandomGeneratorType)
        self.takes_arrays = self.is_numpy or is_draw and self.method not in ("", "shuffle")

    def _is_numpy(self) -> bool:
        if self.method and isinstance(self.first, (types.Array, *NUMBERS)):
            return handover.only_calculates(getattr(np.ndarray, self.method, None))
        if self.method:
            return handover.only_calculates(getattr(self.first, "typing_key", None))
        if self.is_operator:
            operands = self.kinds[:1] if self.function in INDEXING else self.kinds
            return any(isinstance(kind, types.Array) for kind in operands)
        return handover.only_calculates(self.function)

    def _is_index(self, i: int) -> bool:
        return self.function in INDEXING and i == 1

    def contents(self, i: int) -> str | None:
        """What an object holds, if it is only read."""
        kind = self.kinds[i]
        if not isinstance(kind, RecordType) or self.has_owner and i == 0 or self._is_index(i):
            return None
        is_row = kind.blueprint is LISTED or hasattr(kind.blueprint.cls, "_fields")
        reads = (*READ_ITEMS, *USE_ALL, *[operator.getitem] * is_row)
        if not (self.function in reads or self.takes_arrays or self.method in ("extend", "update")):
            return None
        if kind.blueprint is LISTED:
            return "(" + "".join(f"a{i}[{k}], " for k in kind.members) + ")"
        return f"a{i}.__iter__()" if has(kind, "__iter__") else None

    def listed(self, i: int) -> str | None:
        """A list, for another sequence or an iterator."""
        kind, is_indexed = self.kinds[i], self.function is operator.getitem and i == 0
        if isinstance(kind, types.Tuple) and len(kind) and i == 0:
            items = ", ".join(f"a{i}[{k}]" for k in range(len(kind)))
            return f"[{items}]" if self.function in (*READ_ITEMS, *USE_ALL) or is_indexed else None
        uses_all = self.function in USE_ALL or self.takes_arrays
        if isinstance(kind, types.RangeType):
            uses_all |= is_indexed
        is_other = isinstance(kind, types.IteratorType | types.RangeType | types.Set)
        return f"[item for item in a{i}]" if is_other and uses_all else None

    def whole(self, i: int) -> str | None:
        """A whole number, for one that became a float by sharing a name or a list with floats."""
        kind = self.kinds[i]
        if self._is_index(i) and not isinstance(self.first, RecordType):
            if isinstance(kind, types.Boolean) and not self.is_numpy:
                return "int(a1)"
            inside = kind if isinstance(kind, types.BaseTuple) else [kind]
            is_odd = any(isinstance(k, types.Float | types.Optional | types.List) for k in inside)
        else:
            is_odd = isinstance(kind, types.Float) and self.function in (range, slice)
        return f"library.as_index(a{i})" if is_odd else None

    def array(self, i: int) -> str | None:
        """An array, for a list of numbers that NumPy is given."""
        sequences = (types.List, types.BaseTuple)
        is_list = isinstance(self.kinds[i], sequences if self.is_operator else types.List)
        of_numbers = all(isinstance(k, (*sequences, *NUMBERS)) for k in within(self.kinds[i]))
        applies = is_list and of_numbers and self.takes_arrays and not self._is_index(i)
        return f"library.as_array(a{i})" if applies else None

    def needs_a_value(self, i: int, keywords: int) -> bool:
        """Whether None would be a mistake in this place, though NumPy might give it a meaning."""
        if self.function in INDEXING:
            return i < 2
        return self.is_numpy and not self.is_operator and i < min(2, len(self.kinds) - keywords)

    def misuses_none(self, on_a_branch: bool) -> bool:
        """Whether Python too would raise an error, given that an operand is None."""
        if self.function in READ_ITEMS or self.method in dir(dict):
            return on_a_branch and self.first == types.none  # `info` is None only when compiled
        if self.has_owner:
            return self.first == types.none or isinstance(self.first, Instance)
        is_arithmetic = self.is_operator and self.function not in TAKE_NONE
        return is_arithmetic or self.function in (None, *NEED_NUMBERS) or self.is_numpy

    def misuses_number(self) -> bool:
        """Whether it takes a number or () for an array, where Python too would raise an error."""
        if self.function is operator.matmul:
            return any(isinstance(kind, NUMBERS) for kind in self.kinds)
        if self.function in (operator.getitem, unpackable) and self.first == types.Tuple([]):
            return True
        return self.function in (*INDEXING, *READ_ITEMS) and isinstance(self.first, NUMBERS)
