"""The types that compiled code sees: lent arrays, objects with methods, and opaque structs.

An environment holds many arrays, and counting references to them at each step costs far more than
the step. The Python caller keeps its arguments alive, so they are lent, and nothing is counted.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    make_attribute_wrapper,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
    typeof_impl,
)

from rlcourse.engine import internals, primitives
from rlcourse.engine.internals import with_item
from rlcourse.engine.primitives import BAD_NUMBER, BAD_POINT

INLINE: dict[str, Any] = {
    "forceinline": True,
    "error_model": "numpy",
    "pipeline_class": internals.Inlined,
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
VAST = 2**60 - 1
NATIVE: set[Any] = set()  # functions that Numba has been taught, and that need no translating


def compiles(function: Any, prefer_literal: bool = False, **options: Any) -> Callable[[Any], Any]:
    """Teach Numba a function. The decorated one takes types, and returns the code for them."""
    NATIVE.add(function)
    # The target puts ours before Numba's own rule for an operator, which may raise on our types.
    return overload(
        function, INLINE | options, strict=False, prefer_literal=prefer_literal, target="cpu"
    )


def by_type(choose: Any = None, **options: Any) -> Any:
    """Define a function for compiled code alone. It takes types, and returns the code for them."""
    if choose is None:
        return functools.partial(by_type, **options)
    compiles(choose, **options)(choose)
    return choose


def inline(function: Any) -> Any:
    """Let the engine's compiled code call this function."""
    compiles(function)(functools.wraps(function)(lambda *args, **kwargs: function))
    return function


def is_none(kind: Any) -> bool:
    """Whether an argument is None, or was left out."""
    return kind is None or isinstance(kind, types.NoneType | types.Omitted)


class Given(types.Array):
    """An array that Python passed in. `columns` is 0 unless they are few enough to unroll."""

    def __init__(self, array: Any, columns: int, counted: bool) -> None:
        self.columns, self.counted = columns, counted
        name = f"given({array.name}, {columns}, {counted})"
        super().__init__(array.dtype, array.ndim, array.layout, not array.mutable, name)

    @property
    def key(self) -> Any:
        return *super().key, self.columns, self.counted


@register_model(Given)
class _GivenModel(models.ArrayModel):
    def traverse(self, builder: Any) -> Any:
        return super().traverse(builder) if self.fe_type.counted else []


class Draws(types.NumPyRandomGeneratorType):
    """A random generator that Python passed in. `draws` gives it the methods that Numba lacks."""

    def __init__(self) -> None:
        super().__init__("Draws")
        self.name = "Generator"


@register_model(Draws)
class _DrawsModel(internals.GeneratorModel):
    def traverse(self, builder: Any) -> Any:
        return []


@lower_cast(Given, types.Array)
def _same_fields(context: Any, builder: Any, before: Any, after: Any, value: Any) -> Any:
    return value


class Instance(types.NamedTuple):
    """A NamedTuple with its methods. Each class gets a subclass of this, from `teach`."""

    def __reduce__(self) -> Any:
        return _instance, (self.types, self.instance_class)


_taught: dict[type, Any] = {}


def _instance(members: Any, cls: type) -> Any:
    return _taught.get(cls, types.NamedTuple)(members, cls)


def teach(cls: type, members: dict[str, Any], translate: Callable[[Any], Any]) -> None:
    """Give compiled code the methods and properties of a tuple class, each through `translate`."""
    if cls in _taught:
        return
    kind = _taught[cls] = type(cls.__name__, (Instance,), {})
    register_model(kind)(models.TupleModel)
    typeof_impl.register(cls)(lambda value, c: kind([typeof_impl(v, c) for v in value], cls))
    for name, member in members.items():
        is_property = isinstance(member, property)
        function, options = translate(member.fget if is_property else member)

        def choose(*args: Any, function: Any = function, **kwargs: Any) -> Any:
            return function

        choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        register = overload_attribute if is_property else overload_method
        register(kind, name, jit_options=options, strict=False)(choose)
    if "__call__" in members:
        lower_builtin(kind, kind, types.VarArg(types.Any))(_call)


def _call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    method = context.typing_context.resolve_getattr(signature.args[0], "__call__")
    call = method.get_call_type(context.typing_context, signature.args[1:], {})
    return context.get_function(method, call)(builder, args)


def as_given(kind: Any, value: Any, counted: bool, columns: int = 0) -> Any:
    """The type that a value takes when it is lent.

    The arrays in a user's objects, and the arguments of a user's code, stay `counted`.
    """
    if isinstance(kind, types.Array) and kind.aligned:
        return Given(kind, columns, counted)
    if isinstance(kind, types.NumPyRandomGeneratorType):
        return Draws()
    if isinstance(kind, Instance):
        counted = not type(value).__module__.startswith("rlcourse.")
        members = [as_given(*pair, counted) for pair in zip(kind.types, value, strict=True)]
        return _instance(members, kind.instance_class)
    return kind


def lender(wanted: Any, borrow: bool) -> Any:
    """A compiled function that gives its argument the type `wanted`.

    With `borrow`, even counted arrays forget their owner, which turns the counting into nothing.
    """

    def convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, Instance):
            for i, member in enumerate(kind.types):
                part = convert(context, builder, member, builder.extract_value(value, i))
                value = builder.insert_value(value, part, i)
        elif isinstance(kind, Given | Draws):
            position = context.data_model_manager[kind].get_field_position
            if borrow or not getattr(kind, "counted", False):
                i = position("meminfo")
                value = builder.insert_value(value, value.type.elements[i](None), i)
            for axis in range(getattr(kind, "ndim", 0)):  # say that no length is negative or vast
                place = [position("shape"), axis]
                length = builder.extract_value(value, place)
                value = builder.insert_value(value, builder.and_(length, length.type(VAST)), place)
            if n := getattr(kind, "columns", 0):
                for name, axis, size in ("shape", 1, n), ("strides", 0, 8 * n), ("strides", 1, 8):
                    constant = context.get_constant(types.intp, size)
                    value = builder.insert_value(value, constant, [position(name), axis])
        return value

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = convert(context, builder, wanted, args[0])
        context.nrt.incref(builder, wanted, value)
        return value

    return intrinsic(lambda typing, value: (wanted(value), build))


class Struct(types.Type):
    """A few named values. Unlike a tuple, it has no `+`, `len` or `[]` to mistake for NumPy's."""

    fields: tuple[str, ...]
    mutable = True  # or else Numba would compile += as +

    def __init__(self, *members: Any) -> None:
        self.members = dict(zip(self.fields, members, strict=True))
        super().__init__(f"{type(self).__name__}{members}")


def fill(context: Any, builder: Any, kind: Any, items: Any) -> Any:
    """Write a struct or a tuple of these items."""
    value = context.get_constant_undef(kind)
    for i, item in enumerate(items):
        value = builder.insert_value(value, item, i)
    return value


def maker(cls: type[Struct]) -> Any:
    """Register a kind of struct. Returns the compiled function that makes one from a tuple."""

    @register_model(cls)
    class Model(models.StructModel):
        def __init__(self, manager: Any, kind: Any) -> None:
            super().__init__(manager, kind, list(kind.members.items()))

    for name in cls.fields:
        make_attribute_wrapper(cls, name, name)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = [builder.extract_value(args[0], i) for i in range(len(cls.fields))]
        value = fill(context, builder, signature.return_type, items)
        context.nrt.incref(builder, signature.return_type, value)
        return value

    return intrinsic(lambda typing, values: (cls(*map(types.unliteral, values))(values), build))


compiles(primitives.unsigned)(lambda i: lambda i: np.uint64(i))
compiles(primitives.ask_python)(lambda request: lambda request: internals.ask(request))
compiles(primitives.seed_from)(lambda env, rng: lambda env, rng: None)


@intrinsic
def _not_negative(typing: Any, i: Any) -> Any:
    """The number, with a promise that spares each later use of it a test for negative indices."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", args[0], args[0].type(0)))
        return args[0]

    return types.int64(types.int64), build


@compiles(primitives.as_state)
def _as_state(s: Any, like: Any) -> Any:
    def number(s: Any, like: Any) -> Any:
        if np.uint64(s) >= np.uint64(like):
            raise IndexError(BAD_NUMBER)
        return _not_negative(s)

    def point(s: Any, like: Any) -> Any:
        if len(s) != len(like):
            raise ValueError(BAD_POINT)
        for d in range(len(like)):
            like = with_item(like, d, np.float64(s[d]))
        return like

    def array(s: Any, like: Any) -> Any:
        if len(s) != len(like):
            raise ValueError(BAD_POINT)
        return np.array([np.float64(number) for number in s])

    if isinstance(like, types.Integer):
        return number if isinstance(s, types.Integer) else None
    if s == like and isinstance(like, types.UniTuple):
        return lambda s, like: s
    return point if isinstance(like, types.UniTuple) else array
