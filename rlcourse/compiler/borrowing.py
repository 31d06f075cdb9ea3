"""Hands Python's arguments to compiled code without reference counting.

An environment is a tuple of many arrays, and counting references to them at each step costs far
more than the step. The Python caller keeps its arguments alive, so nothing needs counting. A
function that borrows an array may return it, but must not return a view of it.
"""

from typing import Any

from numba import types
from numba.core.datamodel.models import TupleModel
from numba.extending import intrinsic, register_model

MATRIX = types.Array(types.float64, 2, "C")


class Borrowed(types.NamedTuple):
    """A NamedTuple with no counted references inside, for which Numba need write no counting."""

    def __init__(self, original: Any) -> None:
        super().__init__([*map(_borrowed, original)], original.instance_class)
        self.name = f"borrowed {self.name}"


@register_model(Borrowed)
class _BorrowedModel(TupleModel):
    def traverse(self, builder: Any) -> list[Any]:
        return []


def _borrowed(kind: Any) -> Any:
    return Borrowed(kind) if isinstance(kind, types.NamedTuple) and _plain(kind) else kind


def _plain(kind: Any) -> bool:
    """Whether it holds only numbers, and arrays and generators that can be borrowed."""
    if isinstance(kind, types.BaseTuple):
        return all(map(_plain, kind))  # type: ignore[call-overload]
    return isinstance(kind, types.Number | types.Boolean) or _lent(kind)


def _lent(kind: Any) -> bool:
    return isinstance(kind, types.Array | types.NumPyRandomGeneratorType)


def borrower(only: type, columns: int) -> Any:
    """A compiled function that borrows those of a tuple of arguments whose Numba type is `only`.

    It also writes `columns`, unless 0, into the shape of each matrix as a constant.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def field(kind: Any, name: str) -> int:
            return context.data_model_manager[kind].get_field_position(name)

        def strip(kind: Any, item: Any, chosen: bool) -> Any:
            if isinstance(kind, types.BaseTuple):
                for i, part in enumerate(kind.types):  # type: ignore[attr-defined]
                    inner = builder.extract_value(item, i)
                    inner = strip(part, inner, chosen or isinstance(part, only))
                    item = builder.insert_value(item, inner, i)
            elif chosen and _lent(kind):
                i = field(kind, "meminfo")
                item = builder.insert_value(item, item.type.elements[i](None), i)
            else:
                context.nrt.incref(builder, kind, item)
            return item

        values = strip(signature.args[0], args[0], False)
        known = {("shape", 1): columns, ("strides", 0): 8 * columns, ("strides", 1): 8}
        for i, kind in enumerate(signature.args[0]):
            for (name, axis), n in known.items() if columns and kind == MATRIX else ():
                constant = context.get_constant(types.intp, n)
                values = builder.insert_value(values, constant, [i, field(kind, name), axis])
        return values

    def typed(typing_context: Any, values: Any) -> Any:
        return types.BaseTuple.from_types([*map(_borrowed, values)])(values), build

    return intrinsic(typed)
