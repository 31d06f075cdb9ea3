"""Refuses, by its line, what Numba would crash on, get wrong, or report with no line."""

from collections import Counter
from typing import Any

from numba import TypingError, types
from numba.core import ir

from rlcourse.engine.internals import GENERATOR
from rlcourse.engine.kinds import CONTAINERS, parts, within
from rlcourse.engine.widening import is_a

POINTERS = (*CONTAINERS, types.DictType, types.ListType)
COPIED = "Cannot keep an iterator"  # Numba would copy it, and each copy would go on by itself


def _holds_iterator(kind: Any) -> bool:
    return any(isinstance(k, types.IteratorType) for part in parts(kind) for k in within(part))


def check(code: Any, kinds: dict[str, Any], result: Any) -> None:
    """Raise a TypingError for the first such line of a typed function."""
    if _holds_iterator(result):
        raise TypingError(COPIED, code.loc)
    lines = [line for block in code.blocks.values() for line in block.body]
    mentions = Counter(variable.name for line in lines for variable in line.list_vars())
    for block in code.blocks.values():
        for line in block.find_insts(ir.SetAttr):
            if isinstance(kinds[line.target.name], types.BaseTuple):
                raise TypingError("Cannot resolve setattr", line.loc)
        for line in block.find_insts((ir.SetItem, ir.StaticSetItem)):
            holder, item = kinds[line.target.name], kinds[line.value.name]
            held = getattr(holder, "value_type", getattr(holder, "dtype", None))
            is_whole = isinstance(held, types.Integer | types.Boolean)
            if isinstance(holder, POINTERS) and is_whole and isinstance(item, types.Float):
                raise TypingError("Cannot keep a fraction among whole numbers", line.loc)
        own = set()  # the variables that this block sets, and that are read once
        for line in block.find_insts(ir.Assign):
            kind, value = kinds.get(line.target.name), line.value
            if isinstance(value, ir.Global | ir.FreeVar) and kind == GENERATOR:
                raise TypingError("Cannot use a constant Generator", line.loc)
            if isinstance(kind, types.RecursiveCall):
                raise TypingError("a function calls itself", line.loc)
            sources = value.incoming_values if is_a(value, "phi") else ()
            if isinstance(kind, POINTERS) and any(source is ir.UNDEFINED for source in sources):
                name = line.target.unversioned_name
                raise TypingError(f"{name} may be used before it has a value", line.loc)
            most = 3 if isinstance(value, ir.Arg) else 2  # `generators` adds one for an argument
            is_twin = isinstance(kind, types.Generator) and mentions[line.target.name] > most
            if is_twin and code.generator_info and not line.target.is_temp:
                raise TypingError(COPIED, line.loc)
            if isinstance(kind, CONTAINERS) and _holds_iterator(kind):
                raise TypingError(COPIED, line.loc)
            if is_a(value, "call") and isinstance(kind, types.IteratorType):
                is_library = isinstance(kinds[value.func.name], types.Function)
                for variable in (
                    ()
                    if is_library and not isinstance(kind, types.Generator)
                    else value.list_vars()
                ):
                    given = kinds[variable.name]
                    is_shared = isinstance(given, types.IteratorType) and variable.name not in own
                    if is_shared or _holds_iterator(given):
                        raise TypingError(COPIED, line.loc)
            is_new = not isinstance(value, ir.Var) or value.name in own
            if is_new and not is_a(value, "phi") and mentions[line.target.name] == 2:
                own.add(line.target.name)
