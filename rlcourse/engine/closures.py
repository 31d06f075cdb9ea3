"""A function with some arguments filled in: an inner function, a bound method or a `partial`."""

import functools
import inspect
from typing import Any

from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
)

from rlcourse.engine import internals
from rlcourse.engine.internals import lower_constant
from rlcourse.engine.layout import fill

NUMERALS = types.IntegerLiteral | types.BooleanLiteral


def listed(members: dict[Any, Any]) -> str:
    """Some named types, as part of a type's name. Numba tells types apart by their names."""
    return ", ".join(f"{name}: {kind.name}" for name, kind in members.items())


@functools.cache
def _parameters(function: Any) -> Any:
    return inspect.signature(function).parameters


class Closure(types.Callable):
    """`function` is a dispatcher, or has `dispatcher_for(types)`. `members` are the filled ones.

    `returns` is the type that the caller needs the result to have: see `widening`.
    """

    def __init__(self, function: Any, members: dict[str, Any], returns: Any = None) -> None:
        self.function, self.members, self.returns = function, members, returns
        self.family = function, *members
        self.parameters = _parameters(function.py_func)
        self.rest = [p for name, p in self.parameters.items() if name not in members]
        super().__init__(
            f"{function.py_func.__name__}#{id(function):x}({listed(members)}){returns or ''}"
        )

    def having(self, members: Any) -> "Closure":
        """The same, with members of other types."""
        return Closure(self.function, dict(zip(self.members, members, strict=True)))

    def callee(self, given: Any) -> tuple[Any, tuple[Any, ...]]:
        """The dispatcher that takes a call, and the types of all its arguments."""
        kinds = self._in_order(self.members.values(), given)
        choose = getattr(self.function, "dispatcher_for", None)
        dispatcher = choose(kinds) if choose else self.function
        return internals.returning(dispatcher, self.returns) if self.returns else dispatcher, kinds

    def _in_order(self, filled: Any, given: Any) -> tuple[Any, ...]:
        known, rest = dict(zip(self.members, filled, strict=True)), iter(given)
        return tuple(known[n] if n in known else next(rest) for n in self.parameters)

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        parameters = inspect.Signature(self.rest)
        given = internals.folded(parameters, args, kws)
        if not hasattr(self.function, "dispatcher_for"):  # or each constant would compile it anew
            given = tuple(types.unliteral(k) if isinstance(k, NUMERALS) else k for k in given)
        dispatcher, kinds = self.callee(given)
        dispatcher.compile(kinds)
        result = dispatcher.overloads[kinds].signature.return_type
        return internals.signature(result, *given, recvr=self).replace(pysig=parameters)

    def get_call_signatures(self) -> Any:
        return (), False

    def get_impl_key(self, signature: Any) -> Any:
        return Closure


@register_model(Closure)
class _ClosureModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [(f"member{i}", member) for i, member in enumerate(kind.members.values())]
        super().__init__(manager, kind, members)


lower_constant(Closure)(lambda context, builder, kind, value: context.get_constant_null(kind))


@lower_builtin(Closure, Closure, types.VarArg(types.Any))
def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Write a call. The closure is the first of the arguments."""
    closure = signature.args[0]
    dispatcher, kinds = closure.callee(signature.args[1:])
    filled = [builder.extract_value(args[0], i) for i in range(len(closure.members))]
    code = context.get_function(types.Dispatcher(dispatcher), dispatcher.overloads[kinds].signature)
    return code(builder, closure._in_order(filled, args[1:]))


@lower_cast(Closure, Closure)
@lower_cast(types.BaseNamedTuple, types.BaseNamedTuple)
def _member_by_member(context: Any, builder: Any, before: Any, after: Any, value: Any) -> Any:
    old, new = (k.members.values() if isinstance(k, Closure) else k for k in (before, after))
    pairs = enumerate(zip(old, new, strict=True))
    values = [context.cast(builder, builder.extract_value(value, i), *pair) for i, pair in pairs]
    return fill(context, builder, after, values)


@functools.cache
def binder(keywords: tuple[str, ...] = ()) -> Any:
    """`bind(function, values)`, which fills the first parameters and then these."""

    def bind(typing: Any, function: Any, values: Any) -> Any:
        if not isinstance(function, Closure | types.Dispatcher):
            return None
        values = types.Tuple([types.unliteral(value) for value in values])
        old = function if isinstance(function, Closure) else Closure(function.dispatcher, {})
        names = [*[p.name for p in old.rest][: len(values) - len(keywords)], *keywords]
        plain = {p.name for p in old.rest if p.kind != p.VAR_POSITIONAL}
        if len(plain & {*names}) != len(values):
            return None
        new = Closure(old.function, old.members | dict(zip(names, values, strict=True)))

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            items = [builder.extract_value(args[0], i) for i in range(len(old.members))]
            items += [builder.extract_value(args[1], i) for i in range(len(values))]
            context.nrt.incref(builder, new, closure := fill(context, builder, new, items))
            return closure

        return internals.signature(new, function, values), build

    return intrinsic(bind)
