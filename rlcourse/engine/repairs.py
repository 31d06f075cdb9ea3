"""Edits Numba's intermediate code for a function, after a round of `inference` has found faults."""

import operator
from typing import Any

from numba import TypingError, types
from numba.core import ir

from rlcourse.engine import closures, handover, records
from rlcourse.engine.closures import Closure
from rlcourse.engine.layout import Struct
from rlcourse.engine.mending import Mend, mends_itself
from rlcourse.engine.operations import INDEXING, iterable, unpackable
from rlcourse.engine.unions import UNSEEN, Either, fail
from rlcourse.engine.widening import index_of, is_a


class Repairs:
    """Each public method edits one line, given the latest `round`, and says whether it did."""

    def __init__(self, code: Any, jit: Any) -> None:
        self.code, self.jit = code, jit
        self.round: Any = None
        self.mended: list[Any] = []

    def as_record(self, line: Any) -> bool:
        """A list such as [x, reward] gets a type for each place."""
        if not is_a(getattr(line, "value", None), "build_list") or len(line.value.items) < 2:
            return False
        items = [*map(self.round.kind, line.value.items)]
        if any(kind in (None, UNSEEN) or isinstance(kind, Either) for kind in items):
            return False
        common = self.round.context.unify_types(*items)
        if not isinstance(getattr(common, "type", common), Either):
            return False
        values = self._before(line, ir.Expr.build_tuple(line.value.items, line.loc))
        line.value = self._call(line, records.maker(records.LISTED, (*range(len(items)),)), values)
        return True

    def as_closure(self, line: Any, copy: Any) -> bool:
        """A result is to come from a closure, since that can be asked for a wider one."""
        function = self.round.kind(line.value.func) if is_a(line.value, "call") else None
        if not mends_itself(function):
            if not isinstance(self.round.given[line.target.name], types.List):
                return False
            line.value = self._call(line, copy, self._before(line, line.value))  # it is a new list
        if not isinstance(function, Closure):
            nothing = self._before(line, ir.Expr.build_tuple([], line.loc))
            closure = self._call(line, closures.binder(), line.value.func, nothing)
            line.value.func = self._before(line, closure)
        return True

    def drop(self, line: Any) -> bool:
        """A line that cannot be reached needs no code."""
        message = self._before(line, ir.Const("this line cannot be reached", line.loc))
        self._replace(line, self._call(line, fail, message))
        return True

    def mend(self, line: Any, error: Exception) -> bool:
        """A `Mend` takes the place of an operation that failed though its operands have types."""
        line, now = self._call_of(line), self.round
        if any(line is other for other in self.mended):
            return False
        if not (found := self._operation(line)):
            return self._spread(line)
        what, operands = found
        kinds = [*map(now.kind, operands)]
        if not all(k is not None and k.is_precise() and not isinstance(k, Struct) for k in kinds):
            return False
        is_indexed = what in INDEXING and not isinstance(kinds[0], records.RecordType)
        counts = operands[1:2] if is_indexed else operands if what in (range, slice) else []
        if any(map(self._is_never_whole, counts)):
            raise TypingError("Cannot use a float as an index", line.loc)
        self.mended.append(line)
        if what in (iterable, unpackable):
            line.value.value = self._mended(line, Mend(what, 1, error, self.jit), operands[0])
        elif what in (zip, enumerate, iter):  # a function cannot return what these give
            line.value.args = [*line.value.args]
            for i, kind in enumerate(kinds[: len(line.value.args) if what is zip else 1]):
                if not isinstance(kind, types.IterableType):
                    mend = Mend(iterable, 1, error, self.jit)
                    line.value.args[i] = self._mended(line, mend, operands[i])
        else:
            is_call = is_a(getattr(line, "value", None), "call")
            keywords = tuple(dict(line.value.kws)) if is_call else ()
            written = tuple(i for i, operand in enumerate(operands) if now.is_constant(operand))
            if is_call and isinstance(what, str):  # the method need no longer be looked up
                lookup = next(n for n in self._assignments() if n.target == line.value.func)
                lookup.value = ir.Const(None, line.loc)
                self.mended.append(lookup)
            mend = Mend(what, len(operands), error, self.jit, keywords, written)
            self._replace(line, self._call(line, mend, *operands))
        return True

    def _is_never_whole(self, variable: Any, seen: tuple[Any, ...] = ()) -> bool:
        """Whether Python too has a float here, and not an int that shares a name with floats."""
        kind, made = self.round.kind(variable), self.round.definition(variable)
        if variable.name in seen:  # a loop leads back here, and may bring anything
            return False
        if isinstance(kind, types.Array):
            return isinstance(kind.dtype, types.Float)
        if isinstance(made, ir.Var) or is_a(made, "phi"):
            sources = [made] if isinstance(made, ir.Var) else made.list_vars()
            return all(self._is_never_whole(v, (*seen, variable.name)) for v in sources)
        if is_a(made, "build_tuple", "getiter", "iternext", "pair_first"):
            sources = made.list_vars()
        elif not isinstance(kind, types.Float):
            return False
        elif is_a(made, "binop", "inplace_binop", "unary"):
            if made.fn in (operator.truediv, operator.itruediv):
                return True
            sources = made.list_vars()
        elif is_a(made, "getitem", "static_getitem"):
            sources = [made.value] * isinstance(self.round.kind(made.value), types.Array)
        elif is_a(made, "call"):
            function = getattr(self.round.kind(made.func), "typing_key", None)
            if function is float:
                return True
            if self._is_lookup(method := self.round.definition(made.func)):
                sources = [method.value]
            else:
                keeps = handover.only_calculates(handover.original(function))
                sources = made.args if keeps or len(made.args) == 1 and function else []
        else:
            return isinstance(made, ir.Const | ir.Global | ir.FreeVar)
        return any(self._is_never_whole(v, (*seen, variable.name)) for v in sources)

    def _is_lookup(self, value: Any) -> bool:
        return is_a(value, "getattr") and not isinstance(self.round.kind(value.value), types.Module)

    def _call_of(self, line: Any) -> Any:
        """The line that calls the method that this one looks up, or else this one."""
        if isinstance(line, ir.Assign) and self._is_lookup(line.value):
            calls = (other for other in self._assignments() if is_a(other.value, "call"))
            return next((other for other in calls if other.value.func == line.target), line)
        return line

    def _operation(self, line: Any) -> tuple[Any, list[Any]] | None:
        """What a line does, as `Operation` takes it, and its operands."""
        value: Any = getattr(line, "value", None)
        if isinstance(line, ir.SetItem | ir.StaticSetItem):
            return operator.setitem, [line.target, index_of(line), value]
        if isinstance(line, ir.DelItem):
            return operator.delitem, [line.target, line.index]
        if is_a(value, "getitem", "static_getitem") and index_of(value):
            return operator.getitem, [value.value, index_of(value)]
        if is_a(value, "binop", "inplace_binop"):
            return value.fn, [value.lhs, value.rhs]
        if is_a(value, "unary"):
            return value.fn, [value.value]
        if is_a(value, "getiter", "exhaust_iter"):
            return iterable if value.op == "getiter" else unpackable, [value.value]
        if self._is_lookup(value):
            return f".{value.attr}", [value.value]
        if not is_a(value, "call") or value.vararg or value.varkwarg:
            return None
        function, made = self.round.kind(value.func), self.round.definition(value.func)
        operands = [*value.args, *dict(value.kws).values()]
        if isinstance(function, types.Function | handover.Foreign):
            return function.typing_key, operands
        if isinstance(function, records.RecordType) or mends_itself(function):
            return None
        if self._is_lookup(made):
            return f".{made.attr}()", [made.value, *operands]
        return None, [value.func, *operands]

    def _spread(self, line: Any) -> bool:
        """In f(*items), a list is unpacked into as many values as f takes."""
        call: Any = getattr(line, "value", None)
        if not is_a(call, "call") or not call.vararg or call.args or call.kws:
            return False
        function, items = self.round.kind(call.func), self.round.kind(call.vararg)
        if not mends_itself(function) or isinstance(items, types.BaseTuple | None):
            return False
        rest = (
            function if isinstance(function, Closure) else Closure(function.dispatcher, {})
        ).rest
        if any(p.default is not p.empty or p.kind == p.VAR_POSITIONAL for p in rest):
            return False
        call.vararg = self._before(line, ir.Expr.exhaust_iter(call.vararg, len(rest), line.loc))
        self.mended.append(line)
        return True

    def _assignments(self) -> list[Any]:
        return [line for block in self.code.blocks.values() for line in block.find_insts(ir.Assign)]

    def _place(self, line: Any) -> tuple[list[Any], int]:
        """The lines of a line's block, and its place among them."""
        blocks = self.code.blocks.values()
        return next((b.body, i) for b in blocks for i, other in enumerate(b.body) if other is line)

    def _before(self, line: Any, value: Any) -> Any:
        """A new variable, which is given this value just before a line."""
        body, place = self._place(line)
        variable = next(iter(self.code.blocks.values())).scope.redefine("$mend", line.loc)
        body.insert(place, ir.Assign(value, variable, line.loc))
        return variable

    def _call(self, line: Any, function: Any, *operands: Any) -> Any:
        named = self._before(line, ir.Global("mend", function, line.loc))
        return ir.Expr.call(named, list(operands), (), line.loc)

    def _mended(self, line: Any, mend: Mend, operand: Any) -> Any:
        return self._before(line, self._call(line, mend, operand))

    def _replace(self, line: Any, call: Any) -> None:
        if isinstance(line, ir.Assign):
            line.value = call
        else:
            self._before(line, call)
            body, place = self._place(line)
            del body[place]
