"""Finds another way to do an operation that Numba cannot do for the types at hand.

A `Mend` takes the operation's place. For any types it tries the operation itself, and then the
other ways in `_ways`. Most of those change one thing about the operands, and call the `Mend` again.
"""

import dataclasses
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import typeof_impl

from rlcourse.engine import handover, library, unions
from rlcourse.engine.closures import Closure
from rlcourse.engine.layout import Struct
from rlcourse.engine.operations import (
    IN_PLACE,
    NUMBERS,
    POWERS,
    UNIONS,
    Operation,
    iterable,
    unpackable,
)
from rlcourse.engine.records import KEYED, RecordType, has, is_set

MISUSE = "unions.fail('this line was given None, or a number in place of an array')"
ON_VECTORS: Any = {(np.add, "accumulate"): np.cumsum, (np.multiply, "accumulate"): np.cumprod}
JOINS = {np.hstack: np.atleast_1d, np.vstack: np.atleast_2d, np.concatenate: np.asarray}
Way = str | tuple[str, Any]  # an expression or some lines, perhaps with the function `g` for them


def mends_itself(kind: Any) -> bool:
    """Whether it is the type of a function that is compiled as a user's is."""
    is_users = isinstance(kind, types.Dispatcher) and hasattr(kind.dispatcher.py_func, "is_users")
    return is_users or isinstance(kind, Closure)


@dataclasses.dataclass(eq=False)
class Mend:
    """An operation, for operands of any types."""

    what: Any  # as in `Operation`
    count: int  # of operands
    error: Exception  # what Numba said of it
    jit: Callable[[Any], Any]
    keywords: tuple[str, ...] = ()  # of the last operands
    written: tuple[int, ...] = ()  # the operands that are constants in the source

    def __post_init__(self) -> None:
        self.names = [f"a{i}" for i in range(self.count)]
        self.py_func = self._define("None")
        self._has_branched = False
        self._found: dict[Any, Any] = {}

    def _define(self, body: str, **more: Any) -> Callable[..., Any]:
        scope = {"__name__": __name__, "library": library, "unions": unions, "is_set": is_set}
        scope |= {"f": self.what, "again": self, **more}
        lines = body if "\n" in body else f"return {body}"
        exec(compile(f"def mended({', '.join(self.names)}):\n {lines}", "<mend>", "exec"), scope)
        return scope["mended"]

    def _arguments(self, operands: list[str]) -> str:
        n = len(operands) - len(self.keywords)
        return ", ".join([*operands[:n], *map("{}={}".format, self.keywords, operands[n:])])

    def _as_written(self, op: Operation) -> str:
        if op.function is not None:
            return f"f({self._arguments(self.names)})"
        if op.has_owner and not op.method:
            return f"a0{self.what}"
        return f"a0{op.method and '.'}{op.method}({self._arguments(self.names[1:])})"

    def dispatcher_for(self, kinds: tuple[Any, ...]) -> Any:
        """The first way that compiles for these types."""
        if kinds not in self._found:
            self._found[kinds] = None  # so that no way leads back here
            try:
                tries = (self._tried(way, kinds) for way in self._ways(Operation(self.what, kinds)))
                self._found[kinds] = next(filter(None, tries), None)
            except Exception:
                del self._found[kinds]
                raise
        if self._found[kinds] is None:
            raise self.error
        return self._found[kinds]

    def _tried(self, way: Way, kinds: tuple[Any, ...]) -> Any:
        body, function = way if isinstance(way, tuple) else (way, None)
        dispatcher = self.jit(self._define(body, g=function))
        try:
            dispatcher.compile(kinds)
        except (numba.NumbaError, NotImplementedError):
            return None
        return dispatcher

    def _ways(self, op: Operation) -> Iterator[Way]:
        if any(isinstance(kind, Struct) for kind in op.kinds):  # dense vectors will do better
            yield self._as_written(op)
            return
        if branches := self._branches(op):
            self._has_branched = True
            yield branches
            return
        if self.what in (iterable, unpackable):
            fine = (types.IterableType, *[types.BaseTuple] * (self.what is unpackable))
            yield from ["a0"] * (isinstance(op.first, fine) and not op.misuses_number())
        elif op.function in (operator.eq, operator.ne) and types.none in op.kinds:
            yield from [f"(a0 is a1) == {op.function is operator.eq}"] * (not op.is_numpy)
        else:
            yield self._as_written(op)
        is_method = isinstance(op.first, RecordType) and op.first.method(op.method or "__call__")
        if op.function is None and (is_method or mends_itself(op.first)):
            return  # the fault is inside it
        yield from self._spelt_out(op)
        for convert in (op.contents, op.listed, op.whole, op.array):
            if (new := [convert(i) or name for i, name in enumerate(self.names)]) != self.names:
                yield f"again({', '.join(new)})"
                break
        if op.is_numpy:
            yield from self._by_numpy(op)
        has_none = any(k == types.none and i not in self.written for i, k in enumerate(op.kinds))
        if op.misuses_none(self._has_branched) if has_none else op.misuses_number():
            yield MISUSE

    def _branches(self, op: Operation) -> str:
        """A branch for each type that an operand may turn out to have."""
        is_kept = op.function is operator.setitem and not op.is_numpy
        for i, kind in enumerate(op.kinds[:2] if is_kept else op.kinds):
            if isinstance(kind, UNIONS):
                lines = []
                for k, member in enumerate(unions.alternatives(kind)):
                    names = [*self.names[:i], f"unions.member(a{i}, {k})", *self.names[i + 1 :]]
                    is_wrong = member == types.none and op.needs_a_value(i, len(self.keywords))
                    lines += [
                        f"return {MISUSE}" if is_wrong else f"return again({', '.join(names)})"
                    ]
                tests = [f"if unions.holds(a{i}, {k}): {line}" for k, line in enumerate(lines)]
                return "\n ".join([*tests[:-1], lines[-1]])
        return ""

    def _spelt_out(self, op: Operation) -> Iterator[Way]:
        """Small things that Numba lacks."""
        first, function = op.first, op.function
        is_keyed = getattr(first, "blueprint", None) is KEYED
        if function in (int, float) and first is None:
            yield repr(function())
        elif function is float and isinstance(first, types.Boolean):
            yield "1.0 * a0"
        elif call := self._special_method(op):
            yield call
        elif function is operator.not_ and not isinstance(first, types.Boolean):
            yield "not bool(a0)"
        elif op.method == "clear" and isinstance(first, types.List):
            yield "while len(a0):\n  a0.pop()"
        elif op.method == "item" and isinstance(first, NUMBERS) and self.count == 1:
            yield "a0"
        elif function in POWERS and [isinstance(k, types.Integer) for k in op.kinds] == [True] * 2:
            yield "library.whole_power(a0, a1)"
        elif function is operator.matmul and not op.misuses_number():
            yield "library.dot(a0, a1)"
        elif function is next and self.count == 2 and isinstance(first, types.IteratorType):
            yield "for item in a0: return item\n return a1"
        elif op.method in ("index", "count") and isinstance(first, types.RangeType):
            yield f"list(a0).{op.method}(a1)"
        elif op.method == "_replace" or function is dataclasses.replace:
            yield self._replaced(first)
        elif is_keyed and op.method == "get" and first.field_at(op.kinds[1]) in first.members:
            yield f"a0[a1] if is_set(a0, a1) else {'a2' if self.count == 3 else None}"
        elif is_keyed and function is operator.getitem and op.kinds[1] == types.unicode_type:
            tests = [f"if a1 == {key!r}: return a0[{key!r}]" for key in first.members]
            yield "\n ".join([*tests, "raise KeyError(a1)"])

    def _special_method(self, op: Operation) -> str:
        """What Python calls for an operator, or for `float` and the like, on a user's object."""
        if not op.is_operator and op.function not in (float, int, abs):
            return ""
        name = getattr(op.function, "__name__", "").strip("_")
        plain = name[1:] if op.function in IN_PLACE else name
        for i, special in (0, name), (0, plain), (self.count - 1, f"r{plain}"):
            if op.kinds and has(op.kinds[i], f"__{special}__"):
                return f"a{i}.__{special}__({', '.join(n for n in self.names if n != f'a{i}')})"
        return ""

    def _replaced(self, old: Any) -> Way:
        """A copy of a record or a named tuple, with some other fields."""
        is_record = isinstance(old, RecordType)
        fields = {n: f"a0.{n}" for n in (old.members if is_record else getattr(old, "fields", ()))}
        fields |= dict(zip(self.keywords, self.names[1:], strict=False))
        make = old.blueprint.make if is_record else getattr(old, "instance_class", None)
        return f"g({', '.join(map('{}={}'.format, fields, fields.values()))})", make

    def _by_numpy(self, op: Operation) -> Iterator[Way]:
        """Another function or form that Numba has, or else NumPy itself."""
        if op.method in library.SAME_AS_METHODS and isinstance(op.first, types.Array):
            function = getattr(np, op.method)
            function = next((new for old, new in library.STAND_INS if old is function), function)
            yield f"g({self._arguments(self.names)})", function
        same = ON_VECTORS.get((getattr(op.first, "typing_key", None), op.method))
        if same and self.count == 2 and getattr(op.kinds[1], "ndim", 0) == 1:
            yield "g(a1)", same
        if op.function in JOINS and self.count == 1 and isinstance(op.first, types.BaseTuple):
            items = (f"g(library.as_array(a0[{k}])), " for k in range(len(op.first)))
            yield f"f(({''.join(items)}))", JOINS[op.function]
        if isinstance(op.function, np.ufunc) and self.keywords == ("out",):
            yield f"f({', '.join(self.names)})"
        if found := handover.handed(self._define(self._as_written(op), f=op.function), op.kinds):
            yield f"g(({''.join(f'a{i}, ' for i in found[1])}))", found[0]


typeof_impl.register(Mend)(lambda mend, c: Closure(mend, {}))
