"""Types for a variable that holds one of several things, as `z = 0` and then an array, or nothing.

`mending` gives each operation on such a variable a branch for each thing that it may hold.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import box, intrinsic, lower_cast, models, register_model


class Nothing(types.Opaque, types.Hashable):
    """A type with no values."""

    def unify(self, context: Any, other: Any) -> Any:
        return other if self == UNSEEN else None


UNSEEN = Nothing("nothing yet")  # the items of a list that nothing was seen to be put in
UNBOUND = Nothing("unbound")  # a variable before its first assignment
register_model(Nothing)(models.OpaqueModel)


class Either(types.Type):
    """A value of one of these types, and a tag that says which."""

    mutable = True  # or else Numba would compile += as +

    def __init__(self, members: Any) -> None:
        self.members = tuple(members)
        super().__init__(f"Either({', '.join(map(str, self.members))})")

    def unify(self, context: Any, other: Any) -> Any:
        return self if _place(self, other) is not None else None


@register_model(Either)
class _EitherModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [(f"member{i}", member) for i, member in enumerate(kind.members)]
        super().__init__(manager, kind, [("tag", types.int8), *members])


def alternatives(kind: Any) -> tuple[Any, ...]:
    """The types that a value may turn out to have."""
    if isinstance(kind, types.Optional):
        return types.none, kind.type
    return kind.members if isinstance(kind, Either) else (kind,)


def family(kind: Any) -> Any:
    """Types of one family have a common type that is no `Either`."""
    if isinstance(kind, types.Number | types.Boolean):
        return types.Number
    if isinstance(kind, types.Array):
        return kind.dtype, kind.ndim
    if isinstance(kind, types.BaseTuple):
        return getattr(kind, "instance_class", tuple), len(kind)
    if isinstance(kind, types.List | types.Set):
        return type(kind)
    return getattr(kind, "family", types.unliteral(kind))


def _place(union: Either, kind: Any) -> int | None:
    """Which member of a union takes a value of this type."""
    if UNBOUND in union.members:
        return int(kind != UNBOUND)
    places = [i for i, member in enumerate(union.members) if family(member) == family(kind)]
    return places[0] if places else None


def _is_tagged(builder: Any, value: Any, i: int) -> Any:
    return builder.icmp_signed("==", builder.extract_value(value, 0), ir.IntType(8)(i))


@lower_cast(types.Any, Either)
@lower_cast(types.Optional, Either)
@lower_cast(Either, Either)
def _into(context: Any, builder: Any, before: Any, after: Any, value: Any) -> Any:
    result = context.get_constant_null(after)
    if isinstance(before, Either) and (UNBOUND in before.members) == (UNBOUND in after.members):
        for i, member in enumerate(before.members):
            cast = context.cast(builder, builder.extract_value(value, i + 1), member, after)
            result = builder.select(_is_tagged(builder, value, i), cast, result)
        return result
    place: Any = _place(after, before)
    result = builder.insert_value(result, ir.IntType(8)(place), 0)
    value = context.cast(builder, value, before, after.members[place])
    return builder.insert_value(result, value, place + 1)


def _null(context: Any, builder: Any, before: Any, after: Any, value: Any) -> Any:
    return context.get_constant_null(after)


for _after in (types.Any, types.Optional, types.Boolean, Either):
    lower_cast(Nothing, _after)(_null)


@box(Either)
def _box(kind: Any, value: Any, c: Any) -> Any:
    with c.builder.goto_entry_block():
        result = c.builder.alloca(c.pyapi.pyobj)
    for i, member in enumerate(kind.members):
        with c.builder.if_then(_is_tagged(c.builder, value, i)):
            c.builder.store(c.box(member, c.builder.extract_value(value, i + 1)), result)
    return c.builder.load(result)


box(Nothing)(lambda kind, value, c: c.pyapi.make_none())


@intrinsic(prefer_literal=True)
def holds(typing: Any, union: Any, i: Any) -> Any:
    """Whether the value is of the i-th of its `alternatives`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(union, Either):
            return _is_tagged(builder, args[0], i.literal_value)
        valid = context.make_helper(builder, union, args[0]).valid
        return builder.icmp_unsigned("==", valid, valid.type(i.literal_value))

    return types.boolean(union, i), build


@intrinsic(prefer_literal=True)
def member(typing: Any, union: Any, i: Any) -> Any:
    """The value, where it `holds` that."""
    kind = alternatives(union)[i.literal_value]

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if kind == types.none:
            return context.get_dummy_value()
        if isinstance(union, Either):
            value = builder.extract_value(args[0], i.literal_value + 1)
        else:
            value = context.make_helper(builder, union, args[0]).data
        context.nrt.incref(builder, kind, value)
        return value

    return kind(union, i), build


@intrinsic
def unbound(typing: Any) -> Any:
    """What a variable holds before its first assignment."""
    return UNBOUND(), lambda context, builder, signature, args: context.get_dummy_value()


def _raise_unless(context: Any, builder: Any, fine: Any, error: type, message: str) -> None:
    with builder.if_then(builder.not_(fine), likely=False):
        context.call_conv.return_user_exc(builder, error, (message,))


@intrinsic(prefer_literal=True)
def bound(typing: Any, value: Any, name: Any) -> Any:
    """The value of a variable, which must have one by now."""
    is_union = isinstance(value, Either) and UNBOUND in value.members
    kind = value.members[1] if is_union else UNSEEN if value == UNBOUND else value

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fine = _is_tagged(builder, args[0], 1) if is_union else ir.IntType(1)(value != UNBOUND)
        message = f"the variable {name.literal_value} is used before it has a value"
        _raise_unless(context, builder, fine, UnboundLocalError, message)
        result = builder.extract_value(args[0], 2) if is_union else args[0]
        context.nrt.incref(builder, kind, result)
        return result

    return kind(value, name), build


@intrinsic
def present(typing: Any, value: Any) -> Any:
    """The value, which must not be None just now."""
    is_union = isinstance(value, types.Optional)
    kind = value.type if is_union else UNSEEN if value == types.none else value

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fine = ir.IntType(1)(value != types.none)
        _raise_unless(context, builder, fine, TypeError, "a value is None")
        result = context.cast(builder, args[0], value, kind) if is_union else args[0]
        context.nrt.incref(builder, kind, result)
        return result

    return kind(value), build


@intrinsic(prefer_literal=True)
def fail(typing: Any, message: Any) -> Any:
    """Raise a TypeError. What follows is never reached, so the result may have any type."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _raise_unless(context, builder, ir.IntType(1)(0), TypeError, message.literal_value)
        return context.get_dummy_value()

    return UNSEEN(message), build


@intrinsic
def missing_key(typing: Any) -> Any:
    """The same, with a KeyError."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _raise_unless(context, builder, ir.IntType(1)(0), KeyError, "the dictionary lacks that key")
        return context.get_dummy_value()

    return UNSEEN(), build
