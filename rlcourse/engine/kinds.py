"""Takes Numba's types apart, and finds one type for the values of two."""

from collections.abc import Iterator
from typing import Any

from numba import types

from rlcourse.engine.closures import Closure
from rlcourse.engine.layout import Instance, Struct
from rlcourse.engine.records import RecordType
from rlcourse.engine.unions import UNBOUND, UNSEEN, Either, alternatives, family

CONTAINERS = (types.List, types.Set, RecordType)  # all the names of one must have the same type
PASSING = (types.IteratorType, types.Pair, types.BoundFunction)  # these only lead to other values
MOST_MEMBERS = 3


def parts(kind: Any) -> list[Any]:
    """The types directly inside a type."""
    if isinstance(kind, types.List | types.Set):
        return [kind.dtype]
    if isinstance(kind, RecordType | Closure):
        return [*kind.members.values()]
    if isinstance(kind, types.Optional):
        return [kind.type]
    if isinstance(kind, Either):
        return [*kind.members]
    return [*kind] if isinstance(kind, types.BaseTuple) else []


def within(kind: Any) -> Iterator[Any]:
    """A type, and all those inside it."""
    yield kind
    for part in parts(kind):
        yield from within(part)


def depth(kind: Any) -> int:
    """How many types there are within one another."""
    return 1 + max(map(depth, set(parts(kind))), default=0)


def rebuilt(kind: Any, new: list[Any]) -> Any:
    """The same type, with other parts."""
    if new == parts(kind) or isinstance(kind, Instance):
        return kind
    if isinstance(kind, types.List | types.Set):
        return type(kind)(new[0], kind.reflected)
    if isinstance(kind, RecordType | Closure):
        return kind.having(new)
    if isinstance(kind, types.Optional):
        return types.Optional(new[0])
    if isinstance(kind, Either):
        return Either(new)
    return types.BaseTuple.from_types(new, getattr(kind, "instance_class", None))


def plain(kind: Any) -> Any:
    """The type, less what it knows of constants."""
    if isinstance(kind, CONTAINERS):
        return types.unliteral(kind)
    return rebuilt(types.unliteral(kind), [*map(plain, parts(kind))])


class Joiner:
    """Numba's typing context, with a common type for more pairs of types."""

    def __init__(self, context: Any) -> None:
        self.context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def unify_types(self, *kinds: Any) -> Any:
        return type(self.context).unify_types(self, *map(types.unliteral, kinds))

    def unify_pairs(self, a: Any, b: Any) -> Any:
        if a == b or b in (UNSEEN, types.undefined) and a != types.undefined:
            return a
        if a in (UNSEEN, types.undefined):
            return b
        for absent, wrap in (UNBOUND, lambda k: Either([UNBOUND, k])), (types.none, types.Optional):
            if absent in (*alternatives(a), *alternatives(b)):
                sides = [alternatives(k) if absent in alternatives(k) else [k] for k in (a, b)]
                rest = self.unify_types(*(k for side in sides for k in side if k != absent))
                return None if rest is None else wrap(rest)
        if isinstance(a, Either) or isinstance(b, Either):
            return self._either(a, b)
        if family(a) == family(b) and isinstance(a, RecordType):
            members = a.members | {n: k for n, k in b.members.items() if n not in a.members}
            both = [self.unify_pairs(k, b.members.get(name, k)) for name, k in members.items()]
            return None if None in both else _sorted(RecordType(a.blueprint, members).having(both))
        if family(a) == family(b) and parts(a) and not isinstance(a, Instance):
            both = [*map(self.unify_pairs, parts(a), parts(b))]
            wider = b if getattr(b, "reflected", False) else a
            return None if None in both else rebuilt(plain(wider), both)
        if isinstance(a, types.Dispatcher) or isinstance(b, types.Dispatcher):
            return self._either(a, b)
        common = self.context.unify_pairs(a, b)
        return self._either(a, b) if common is None else common

    def _either(self, a: Any, b: Any) -> Any:
        members: dict[Any, Any] = {}
        for kind in map(plain, (*alternatives(a), *alternatives(b))):
            if isinstance(kind, (*PASSING, Struct)):
                return None
            if (known := members.setdefault(family(kind), kind)) != kind:
                common = (
                    self.unify_pairs(known, kind)
                    if parts(kind)
                    else self.context.unify_pairs(known, kind)
                )
                members[family(kind)] = common
        if None in members.values() or not 1 < len(members) <= MOST_MEMBERS:
            return None
        return Either(sorted(members.values(), key=lambda member: str(family(member))))


def _sorted(record: RecordType) -> RecordType:
    """One type, in whatever order the fields were met. A dict keeps the order of its keys."""
    if record.blueprint.cls in (dict, list):
        return record
    return RecordType(record.blueprint, dict(sorted(record.members.items())))
