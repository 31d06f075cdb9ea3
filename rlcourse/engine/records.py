"""Objects that compiled code makes: instances, dicts with fixed keys, and lists of unlike things.

A record's type lists the fields that it was seen to be given, and `widening` adds to them.
"""

import functools
import itertools
import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import (
    box,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from rlcourse.engine import closures, internals
from rlcourse.engine.closures import Closure
from rlcourse.engine.layout import by_type, compiles, fill
from rlcourse.engine.unions import missing_key

BYTES = ir.IntType(8).as_pointer()
_numbers = itertools.count()
_shapes: list[Any] = []  # the types that are handed back to Python


class Blueprint:
    """A class, with the compiled copies of its functions."""

    def __init__(self, cls: type) -> None:
        self.cls, self.name = cls, f"{cls.__name__}#{next(_numbers)}"
        self.methods: dict[str, Any] = {}
        self.properties: dict[str, Any] = {}
        self.static: dict[str, Any] = {}
        self.make: Any = None


KEYED, LISTED = Blueprint(dict), Blueprint(list)  # their fields are read as d["key"] and row[0]


class RecordType(types.Type):
    """A counted reference to some fields, each with a flag that says whether it is set."""

    mutable = True

    def __init__(self, blueprint: Blueprint, members: dict[Any, Any]) -> None:
        self.blueprint = self.family = blueprint
        self.members = members
        super().__init__(f"{blueprint.name}({closures.listed(members)})")

    def having(self, members: Any) -> "RecordType":
        """The same, with fields of other types."""
        return RecordType(self.blueprint, dict(zip(self.members, members, strict=True)))

    def field_at(self, index: Any) -> Any:
        """The field that `record[index]` stands for, given the index's type, or None."""
        key = getattr(index, "literal_value", None)
        if self.blueprint is LISTED and type(key) is int:
            return (
                key % len(self.members) if -len(self.members) <= key < len(self.members) else None
            )
        return key if self.blueprint is KEYED and isinstance(key, str) else None

    def method(self, name: str) -> Closure | None:
        """The type of a bound method, or of a property's function."""
        if function := self.blueprint.static.get(name):
            return Closure(function, {})
        function = self.blueprint.methods.get(name) or self.blueprint.properties.get(name)
        return function and Closure(function, {function.py_func.__code__.co_varnames[0]: self})


@register_model(RecordType)
class _RecordModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("meminfo", types.MemInfoPointer(types.voidptr))])


class Fresh(types.Type):
    """The first fields of a record. The cast to its final type makes the record."""

    def __init__(self, record: RecordType) -> None:
        self.record = record
        super().__init__(f"new {record}")


@register_model(Fresh)
class _FreshModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [(f"member{i}", k) for i, k in enumerate(kind.record.members.values())]
        super().__init__(manager, kind, members)


@functools.cache
def maker(blueprint: Blueprint, names: tuple[Any, ...] = ()) -> Any:
    """`new(values)`, which makes a record with these fields."""

    def new(typing: Any, values: Any) -> Any:
        values = types.Tuple([types.unliteral(value) for value in values])
        kind = Fresh(RecordType(blueprint, dict(zip(names, values, strict=True))))

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            items = [builder.extract_value(args[0], i) for i in range(len(names))]
            return fill(context, builder, kind, items)

        return kind(values), build

    return intrinsic(new)


def _payload(context: Any, kind: RecordType) -> Any:
    pairs = ([context.get_value_type(k), ir.IntType(1)] for k in kind.members.values())
    return ir.LiteralStructType([*map(ir.LiteralStructType, pairs)])


def _data(context: Any, builder: Any, kind: RecordType, record: Any) -> Any:
    data = context.nrt.meminfo_data(builder, builder.extract_value(record, 0))
    return builder.bitcast(data, _payload(context, kind).as_pointer())


def _slot(context: Any, builder: Any, kind: RecordType, record: Any, name: Any) -> tuple[Any, Any]:
    """The addresses of a field and of its flag."""
    data, i = _data(context, builder, kind, record), list(kind.members).index(name)
    value, flag = (builder.gep(data, [*map(ir.IntType(32), (0, i, k))]) for k in (0, 1))
    return value, flag


def _destructor(context: Any, module: Any, kind: RecordType) -> Any:
    name = f"free_record_{kind._code}"
    if name not in module.globals:
        shape = ir.FunctionType(ir.VoidType(), [BYTES, context.get_value_type(types.uintp), BYTES])
        function = ir.Function(module, shape, name)
        function.linkage = "internal"
        builder = ir.IRBuilder(function.append_basic_block())
        data = builder.load(builder.bitcast(function.args[0], _payload(context, kind).as_pointer()))
        for i, member in enumerate(kind.members.values()):
            context.nrt.decref(builder, member, builder.extract_value(data, [i, 0]))
        builder.ret_void()
    return module.globals[name]


@lower_cast(Fresh, RecordType)
def _allocate(context: Any, builder: Any, fresh: Any, kind: Any, values: Any) -> Any:
    payload = _payload(context, kind)
    size = context.get_constant(types.uintp, context.get_abi_sizeof(payload))
    meminfo = context.nrt.meminfo_alloc_dtor(
        builder, size, _destructor(context, builder.module, kind)
    )
    record = fill(context, builder, kind, [meminfo])
    builder.store(payload(None), _data(context, builder, kind, record))
    for i, (name, given) in enumerate(fresh.record.members.items()):
        value = context.cast(builder, builder.extract_value(values, i), given, kind.members[name])
        _write(context, builder, kind, record, name, value)
    return record


def _write(context: Any, builder: Any, kind: RecordType, record: Any, name: Any, value: Any) -> Any:
    place, flag = _slot(context, builder, kind, record, name)
    old = builder.load(place)
    context.nrt.incref(builder, kind.members[name], value)
    builder.store(value, place)
    builder.store(ir.IntType(1)(1), flag)
    context.nrt.decref(builder, kind.members[name], old)
    return context.get_dummy_value()


def _read(context: Any, builder: Any, kind: RecordType, record: Any, name: Any) -> Any:
    place, flag = _slot(context, builder, kind, record, name)
    with builder.if_then(builder.not_(builder.load(flag)), likely=False):
        error = getattr(kind.blueprint.cls, "unset", AttributeError)
        error = KeyError if kind.blueprint is KEYED else error
        context.call_conv.return_user_exc(builder, error, (f"{name} has no value yet",))
    context.nrt.incref(builder, kind.members[name], value := builder.load(place))
    return value


@infer_getattr
class _Attributes(internals.AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:
        if name in kind.members and kind.blueprint is not KEYED:
            return kind.members[name]
        method: Any = kind.method(name)
        if name in kind.blueprint.properties:
            return method.get_call_type(self.context, (), {}).return_type
        return method


@lower_getattr_generic(RecordType)
def _attribute(context: Any, builder: Any, kind: Any, record: Any, name: str) -> Any:
    if name in kind.members:
        return _read(context, builder, kind, record, name)
    method = kind.method(name)
    closure = fill(context, builder, method, [record][: len(method.members)])
    if name in kind.blueprint.properties:
        return closures.call(context, builder, internals.signature(None, method), [closure])
    context.nrt.incref(builder, method, closure)
    return closure


@lower_setattr_generic(RecordType)
def _assign(context: Any, builder: Any, signature: Any, args: Any, name: str) -> Any:
    return _write(context, builder, signature.args[0], args[0], name, args[1])


@lower_builtin(RecordType, Closure, types.VarArg(types.Any))
def _call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    closure = fill(context, builder, signature.args[0], args[:1])
    return closures.call(context, builder, signature, [closure, *args[1:]])


@intrinsic(prefer_literal=True)
def _item(typing: Any, kind: Any, index: Any) -> Any:
    name = kind.field_at(index)
    return internals.signature(
        kind.members[name], kind, index
    ), lambda context, builder, signature, args: _read(context, builder, kind, args[0], name)


@intrinsic(prefer_literal=True)
def _set_item(typing: Any, kind: Any, index: Any, value: Any) -> Any:
    name = kind.field_at(index)
    return types.none(kind, index, kind.members[name]), lambda context, builder, _, args: _write(
        context, builder, kind, args[0], name, args[2]
    )


@intrinsic(prefer_literal=True)
def is_set(typing: Any, kind: Any, index: Any) -> Any:
    """Whether `record[index]` has a value yet."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_slot(context, builder, kind, args[0], kind.field_at(index))[1])

    return internals.signature(types.boolean, kind, index), build


def has(kind: Any, method: str) -> bool:
    """Whether it is a record whose class has this method."""
    return isinstance(kind, RecordType) and method in kind.blueprint.methods


def _is_field(kind: Any, index: Any) -> bool:
    return isinstance(kind, RecordType) and kind.field_at(index) in kind.members


@compiles(operator.getitem, prefer_literal=True)
def _get_field(thing: Any, index: Any) -> Any:
    if _is_field(thing, index):
        return lambda thing, index: _item(thing, index)


@compiles(operator.setitem, prefer_literal=True)
def _set_field(thing: Any, index: Any, value: Any) -> Any:
    if _is_field(thing, index):
        return lambda thing, index, value: _set_item(thing, index, value)


@compiles(operator.getitem)
def _getitem(thing: Any, index: Any) -> Any:
    if has(thing, "__getitem__"):
        return lambda thing, index: thing.__getitem__(index)


@compiles(operator.setitem)
def _setitem(thing: Any, index: Any, value: Any) -> Any:
    if has(thing, "__setitem__"):
        return lambda thing, index, value: thing.__setitem__(index, value)


@compiles(operator.delitem)
def _delitem(thing: Any, index: Any) -> Any:
    if has(thing, "__delitem__"):
        return lambda thing, index: thing.__delitem__(index)


@compiles(operator.contains)
def _contains(thing: Any, item: Any) -> Any:
    if has(thing, "__contains__"):
        return lambda thing, item: thing.__contains__(item)


@compiles(len)
def _len(thing: Any) -> Any:
    if has(thing, "__len__"):
        return lambda thing: thing.__len__()


@compiles(bool)
def _bool(thing: Any) -> Any:
    if has(thing, "__bool__"):
        return lambda thing: thing.__bool__()
    if isinstance(thing, RecordType):
        return (lambda thing: len(thing) > 0) if has(thing, "__len__") else lambda thing: True


@by_type
def spread(function: Any, options: Any) -> Any:
    """The closure for `function(**options)`."""
    if getattr(options, "blueprint", None) is KEYED:
        values = "".join(f"options[{name!r}], " for name in options.members)
        scope = {"__name__": __name__, "bind": closures.binder((*options.members,))}
        return eval(f"lambda function, options: bind(function, ({values}))", scope)


@by_type
def hashed(key: Any) -> Any:
    """hash(key). For what has no hash, Numba's own would compile, and give None."""
    parts = key if isinstance(key, types.BaseTuple) else [key]
    return (lambda key: hash(key)) if all(isinstance(k, types.Hashable) for k in parts) else None


@by_type
def first_of(default: Any) -> Any:
    """What `dict.pop` gives for a missing key."""
    return (lambda default: default[0]) if len(default) else lambda default: missing_key()


@by_type
def pairs_of(items: Any) -> Any:
    """The pairs of a key and a value, from a dict or from such pairs."""
    if has(items, "keys"):
        return lambda items: items.items()
    return (
        (lambda items: list(items))
        if isinstance(items, types.IteratorType)
        else lambda items: items
    )


@by_type
def counts_of(items: Any) -> Any:
    """The same, from a dict of counts or from the things to count."""
    if has(items, "keys"):
        return lambda items: items.items()
    return lambda items: [(item, 1) for item in items]


def _in_python(shape: int, *values: Any) -> Any:
    """The Python object for a record. Its fields come in pairs of a value and a flag."""
    kind = _shapes[shape]
    triples = zip(kind.members, values[::2], values[1::2], strict=True)
    fields, cls = {name: value for name, value, is_set in triples if is_set}, kind.blueprint.cls
    if hasattr(cls, "in_python"):
        return cls.in_python(**fields)
    if hasattr(cls, "_fields"):
        return cls._make(fields[name] for name in cls._fields)
    return fields if cls is dict else [*fields.values()]


@box(RecordType)
def _box(kind: Any, record: Any, c: Any) -> Any:
    cls = kind.blueprint.cls
    if not (cls in (dict, list) or hasattr(cls, "in_python") or hasattr(cls, "_fields")):
        raise numba.TypingError(f"it returns an object of the class {cls.__name__}")
    _shapes.append(kind)
    parts = [c.pyapi.long_from_longlong(ir.IntType(64)(len(_shapes) - 1))]
    for name, member in kind.members.items():
        place, flag = _slot(c.context, c.builder, kind, record, name)
        with c.builder.goto_entry_block():
            boxed = c.builder.alloca(c.pyapi.pyobj)
        with c.builder.if_else(is_set := c.builder.load(flag)) as (then, otherwise):
            with then:
                c.context.nrt.incref(c.builder, member, value := c.builder.load(place))
                c.builder.store(c.box(member, value), boxed)
            with otherwise:
                c.builder.store(c.pyapi.make_none(), boxed)
        parts += [c.builder.load(boxed), c.pyapi.bool_from_bool(is_set)]
    function = c.pyapi.unserialize(c.pyapi.serialize_object(_in_python))
    result = c.pyapi.call_function_objargs(function, parts)
    for part in (*parts, function):
        c.pyapi.decref(part)
    c.context.nrt.decref(c.builder, kind, record)
    return result
