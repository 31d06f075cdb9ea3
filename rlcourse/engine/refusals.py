"""Refuses, by its line, what Numba would crash on, get wrong, or report with no line."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from numba import TypingError, types
from numba.core import ir

from rlcourse.engine.internals import GENERATOR
from rlcourse.engine.kinds import CONTAINERS, parts, within
from rlcourse.engine.records import RecordType
from rlcourse.engine.widening import is_a

POINTERS = (*CONTAINERS, types.DictType, types.ListType)
COPIED = "Cannot keep an iterator"  # Numba would copy it, and each copy would go on by itself


def _holds_iterator(kind: Any) -> bool:
    return any(isinstance(k, types.IteratorType) for part in parts(kind) for k in within(part))


def _is_frozen(kind: Any) -> bool:
    cls = kind.blueprint.cls if isinstance(kind, RecordType) else object
    is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    return is_frozen or issubclass(cls, tuple) or isinstance(kind, types.BaseTuple)


def check(code: Any, kinds: dict[str, Any], result: Any) -> None:
    """Raise a TypingError for such a line of a typed function."""
    for block in code.blocks.values():
        for line in block.body:
            if fault := _fault(line, kinds):
                raise TypingError(fault, line.loc)
    if _holds_iterator(result):
        raise TypingError(COPIED, code.loc)
    for line in _copies_of_iterators(code, kinds):
        raise TypingError(COPIED, line.loc)


def _fault(line: Any, kinds: dict[str, Any]) -> str | None:
    if isinstance(line, ir.SetAttr) and _is_frozen(kinds[line.target.name]):
        return "Cannot resolve setattr"
    if isinstance(line, ir.SetItem | ir.StaticSetItem):
        holder, item = kinds[line.target.name], kinds[line.value.name]
        held = getattr(holder, "value_type", getattr(holder, "dtype", None))
        is_whole = isinstance(held, types.Integer | types.Boolean)
        if isinstance(holder, POINTERS) and is_whole and isinstance(item, types.Float):
            return "Cannot keep a fraction among whole numbers"
    if not isinstance(line, ir.Assign):
        return None
    kind, value = kinds.get(line.target.name), line.value
    if isinstance(value, ir.Global | ir.FreeVar) and kind == GENERATOR:
        return "Cannot use a constant Generator"
    if isinstance(kind, types.RecursiveCall):
        return "a function calls itself"
    sources = value.incoming_values if is_a(value, "phi") else ()
    if isinstance(kind, POINTERS) and any(source is ir.UNDEFINED for source in sources):
        return f"Cannot go on if '{line.target.unversioned_name}' is not defined"
    return None


def _copies_of_iterators(code: Any, kinds: dict[str, Any]) -> Iterator[Any]:
    """The lines that put an iterator in a container or a generator, while it has other uses."""
    lines = [line for block in code.blocks.values() for line in block.body]
    mentions = Counter(variable.name for line in lines for variable in line.list_vars())
    for block in code.blocks.values():
        own = set()  # the variables that this block sets, and that are read once
        for line in block.find_insts(ir.Assign):
            name, value = line.target.name, line.value
            if isinstance(kind := kinds.get(name), CONTAINERS) and _holds_iterator(kind):
                yield line
            if isinstance(kind, types.Generator):
                most = 3 if isinstance(value, ir.Arg) else 2  # `generators` adds one mention
                if code.generator_info and not line.target.is_temp and mentions[name] > most:
                    yield line
                for variable in value.list_vars() if is_a(value, "call") else ():
                    is_iterator = isinstance(given := kinds[variable.name], types.IteratorType)
                    if is_iterator and variable.name not in own or _holds_iterator(given):
                        yield line
            is_new = not isinstance(value, ir.Var) or value.name in own
            if is_new and not is_a(value, "phi") and mentions[name] == 2:
                own.add(name)
