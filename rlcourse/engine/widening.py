"""Gives a list or a record a type that holds all that is ever put in it, by any of its names.

Numba's types flow forward, from where a value is made to where it is used. Here what is stored
flows back. Where that reaches a parameter, `Widened` takes it on to the caller. Where it reaches
the result of a call, the function is compiled again to return the wider type.
"""

from typing import Any

from numba import types
from numba.core import ir

from rlcourse.engine.kinds import CONTAINERS, PASSING, parts, plain, rebuilt, within
from rlcourse.engine.records import KEYED, LISTED, Fresh, RecordType
from rlcourse.engine.unions import UNSEEN, Either, alternatives, family

ADD_ONE = {"append", "insert", "add"}  # methods that store their last argument
ADD_MANY = {"extend", "update"}


class Widened(Exception):
    """A function needs wider arguments. Not being Numba's own, it passes through Numba."""

    def __init__(self, given: Any, needed: Any) -> None:
        super().__init__("Cannot keep a fraction among whole numbers, or another new kind of item")
        self.pairs = list(zip(map(plain, given), needed, strict=True))


def substituted(kind: Any, old: Any, new: Any) -> Any:
    """The type, with `new` wherever it had `old`."""
    return new if kind == old else rebuilt(kind, [substituted(k, old, new) for k in parts(kind)])


def _like(kind: Any, among: Any) -> Any:
    """The type that a value of `kind` has when a variable of the type `among` holds it."""
    if isinstance(among, types.Optional | Either):
        found = (_like(kind, other) for other in alternatives(among))
        return next((other for other in found if other is not None), None)
    return among if among is not None and family(among) == family(kind) else None


def _pairs(kind: Any, wider: Any) -> list[tuple[Any, Any]]:
    """The parts of a type, each with its counterpart in a wider type."""
    if isinstance(kind, types.Optional | Either):
        return [(part, wider) for part in parts(kind)]
    if (wider := _like(kind, wider)) is None:
        return [(part, part) for part in parts(kind)]
    if isinstance(kind, RecordType):
        return [(part, wider.members.get(name, part)) for name, part in kind.members.items()]
    return list(zip(parts(kind), parts(wider), strict=True))


class Widener:
    """Widens the types in `known`. `given` has what each variable's own expression gave."""

    def __init__(self, context: Any, code: Any, known: dict[str, Any], given: dict[str, Any]):
        self.join, self.known, self.given = context.unify_pairs, known, given
        self.lines = [line for block in code.blocks.values() for line in block.body]
        self.made = {n.target.name: n.value for n in self.lines if isinstance(n, ir.Assign)}
        self.grown: dict[str, Any] = {}

    def deepened(self, kind: Any, wider: Any) -> Any:
        """The type, with the containers in it as wide as their counterparts."""
        if not isinstance(kind, CONTAINERS):
            return rebuilt(kind, [self.deepened(*pair) for pair in _pairs(kind, wider)])
        common = None if (other := _like(kind, wider)) is None else self.join(kind, other)
        return kind if common is None else common

    def grow(self, variable: Any, wider: Any) -> None:
        """Let a variable's containers be as wide as those of this type."""
        kind = self.known.get(variable.name)
        if kind is not None and (new := self.deepened(kind, wider)) != kind:
            self.known[variable.name] = self.grown[variable.name] = new

    def run(self) -> None:
        """Widen until nothing changes. A later round goes on, if this is not long enough."""
        for _ in range(8):
            before = dict(self.grown)
            for line in reversed(self.lines):
                self._store(line)
                if isinstance(line, ir.Assign) and line.target.name in self.known:
                    self._flow_back(line.target.name, line.value)
            if self.grown == before:
                return

    def _of(self, variable: Any) -> Any:
        """A variable's type, when it is not None."""
        kind = self.known.get(variable.name)
        return kind.type if isinstance(kind, types.Optional) else kind

    def _put(self, holder: Any, field: Any, item: Any) -> Any:
        """Let a container hold an item of this type. Returns the type that it is held as."""
        kind = self._of(holder)
        if item is None:
            return None
        item = substituted(item, types.undefined, UNSEEN)
        if isinstance(kind, RecordType) and field is not None and not kind.method(field):
            self.grow(holder, RecordType(kind.blueprint, {field: item}))
            return self._of(holder).members.get(field)
        if isinstance(kind, types.List) or (
            isinstance(kind, types.Set) and isinstance(item, types.Hashable)
        ):
            self.grow(holder, type(kind)(item))
            return self._of(holder).dtype
        return None

    def _put_one(self, holder: Any, field: Any, item: Any) -> None:
        self.grow(item, self._put(holder, field, self.known.get(item.name)))

    def _put_many(self, holder: Any, items: Any) -> None:
        kind = self._of(items)
        if isinstance(kind, types.IterableType) and kind.is_precise():
            held = self._put(holder, None, plain(kind.iterator_type.yield_type))
            if held is not None and isinstance(kind, types.List):
                self.grow(items, types.List(self.deepened(kind.dtype, held)))

    def _field(self, holder: Any, index: Any) -> Any:
        kind, made = self._of(holder), index and self.made.get(index.name)
        value = made.value if isinstance(made, ir.Const | ir.Global) else None
        is_constant = isinstance(kind, RecordType) and isinstance(value, int | str)
        return kind.field_at(types.literal(value)) if is_constant else None

    def _store(self, line: Any) -> None:
        value: Any = getattr(line, "value", None)
        if isinstance(line, ir.SetAttr):
            if getattr(self._of(line.target), "blueprint", KEYED) not in (KEYED, LISTED):
                self._put_one(line.target, line.attr, value)
        elif isinstance(line, ir.SetItem | ir.StaticSetItem):
            index = index_of(line)
            if isinstance(self._of(index), types.SliceType):
                self._put_many(line.target, value)
            elif self._of(index) is not None:
                self._put_one(line.target, self._field(line.target, index), value)
        elif is_a(value, "inplace_binop") and value.fn.__name__ in ("iadd", "ior"):
            self._put_many(value.lhs, value.rhs)
        elif is_a(value, "call") and is_a(self.made.get(value.func.name), "getattr"):
            method = self.made[value.func.name]
            if method.attr in ADD_ONE and value.args:
                self._put_one(method.value, None, value.args[-1])
            elif method.attr in ADD_MANY and value.args:
                self._put_many(method.value, value.args[0])

    def _flow_back(self, name: str, value: Any) -> None:
        kind, given = self.known[name], self.given.get(name)
        if not any(isinstance(part, CONTAINERS) for part in within(kind)):
            return
        is_part = is_a(value, "getattr", "getitem", "static_getitem", "exhaust_iter")
        whole = self._of(value.value) if is_part else None
        if isinstance(value, ir.Var):
            self.grow(value, kind)
        elif is_a(value, "phi", "cast"):
            for source in value.list_vars():
                self.grow(source, kind)
        elif is_a(value, "build_tuple", "build_list"):
            for i, item in enumerate(value.items if parts(kind) else ()):
                self.grow(item, parts(kind)[0 if isinstance(kind, types.List) else i])
        elif isinstance(given, Fresh):
            self.grow(value.args[0], types.Tuple([kind.members[n] for n in given.record.members]))
        elif is_a(value, "exhaust_iter") and isinstance(whole, types.BaseTuple):
            self.grow(value.value, kind)
        elif is_part and (k := self._position(whole, value)) is not None:
            self.grow(
                value.value, rebuilt(whole, [*parts(whole)[:k], kind, *parts(whole)[k + 1 :]])
            )
        elif given is not None and isinstance(value, ir.Expr):
            self.given[name] = self._trace(given, kind, self.sources(value))

    def _position(self, whole: Any, value: Any) -> int | None:
        """Which part of a record or a tuple an attribute or a constant index stands for."""
        if value.op == "exhaust_iter" or not isinstance(whole, RecordType | types.BaseTuple):
            return None
        if value.op != "getattr" and isinstance(whole, types.BaseTuple):
            return value.index % len(whole) if type(value.index) is int else None
        key = value.attr if value.op == "getattr" else self._field(value.value, index_of(value))
        names = [*getattr(whole, "members", getattr(whole, "fields", ()))]
        return names.index(key) if key in names else None

    def _trace(self, kind: Any, wider: Any, sources: list[Any]) -> Any:
        """Widen the sources that a result may have come out of, and say what it is then."""
        new = self.deepened(kind, wider)
        if new == kind or isinstance(kind, CONTAINERS) and self.replace(sources, kind, new):
            return new
        return rebuilt(kind, [self._trace(*pair, sources) for pair in _pairs(kind, wider)])

    def sources(self, value: Any) -> list[Any]:
        """The variables that an expression or a line reads, seen through iterators and methods."""
        found = []
        for variable in [value] if isinstance(value, ir.Var) else value.list_vars():
            made = self.made.get(variable.name)
            if not isinstance(self.known.get(variable.name), PASSING):
                found += [variable] if variable.name in self.known else []
            elif isinstance(made, ir.Var | ir.Expr) and not is_a(made, "phi"):
                found += self.sources(made)
        return found

    def replace(self, variables: list[Any], old: Any, new: Any) -> bool:
        """Widen a type wherever these variables have it, and say if any does."""
        holders = [v for v in variables if {old, new} & {*within(self.known[v.name])}]
        for variable in holders:
            self.grow(variable, substituted(self.known[variable.name], old, new))
        return bool(holders)

    def pass_on(self, line: Any, needs: Widened) -> None:
        """Widen the arguments of a line, as the function that it calls needs them."""
        sources = self.sources(line.value if isinstance(line, ir.Assign) else line)
        for old in dict.fromkeys(old for old, new in needs.pairs if old != new):
            news = [new for other, new in needs.pairs if other == old]
            matches = [v for v in sources if self.known[v.name] == old]
            if len(matches) == len(news):
                for variable, new in zip(matches, news, strict=True):
                    self.grow(variable, new)
            else:
                for new in news:
                    self._trace(old, new, sources)

    def is_unmet(self, name: str) -> bool:
        """Whether an expression's result is still narrower than its variable."""
        given, made = self.given.get(name), self.made.get(name)
        if given is None or isinstance(given, Fresh) or not given.is_precise():
            return False
        is_result = is_a(made, "call", "binop", "getitem", "static_getitem")
        return is_result and self.deepened(given, self.known[name]) != given


def is_a(value: Any, *operations: str) -> bool:
    """Whether it is an expression of one of these kinds, in Numba's intermediate code."""
    return isinstance(value, ir.Expr) and value.op in operations


def index_of(access: Any) -> Any:
    """The variable between the brackets of a read or a write."""
    is_static = isinstance(access, ir.StaticSetItem) or is_a(access, "static_getitem")
    return access.index_var if is_static else access.index
