"""Whether a mark can depend on a top-level statement, found from the names that it uses.

It errs towards yes, which only costs time. It is asked only about statements that are slow.
"""

import ast
import re
import symtable
import warnings
from dataclasses import dataclass
from functools import cache, cached_property

from nbformat import NotebookNode

from rlcourse.teach.grading.template import Role, Slot

# Libraries in which a call leaves nothing behind that a test would look at.
_STATELESS = {"collections", "gymnasium", "itertools", "math", "numpy", "random", "rlcourse"}
_STATELESS |= {"scipy", "time", "tqdm"}
_ANY_NAME = {"In", "Out", "_", "__main__", "eval", "exec", "globals", "locals", "vars"}
_WRITES_A_FILE = re.compile(r"open|dump\w*|save(?!fig)\w*|write\w*|to_?(csv|file|json|pickle)")
_WRAPPING_MAGIC = re.compile(r"(?m)^%%(capture|prun|time|timeit)\b.*")
_FILES = "<files>"


@dataclass(frozen=True)
class _Use:
    """The global names of one statement."""

    reads: frozenset[str]
    binds: frozenset[str]
    is_inert: bool  # it makes a function, a constant or a stateless module


class Needs:
    """`cells` are those that run, each with its slot if it has one."""

    def __init__(self, cells: list[tuple[NotebookNode, Slot | None]], has_task: bool) -> None:
        self._cells, self._has_task = cells, has_task
        self.includes = cache(self._includes)

    def _includes(self, cell_id: str, statement: str) -> bool:
        """Whether this statement of this cell may matter to a test, or to a marker."""
        place = [cell.id for cell, _ in self._cells].index(cell_id)
        own = self._cells[place][1]
        if self._has_task or not statement or (own and own.points is not None):
            return True
        wanted = set[str]().union(*(_wanted_by(c, slot) for c, slot in self._cells[place:]))
        while (
            more := {n for u in self._uses if self._changed(u) & wanted for n in u.reads} - wanted
        ):
            wanted |= more
        changed = set[str]().union(*map(self._changed, _uses_in(statement)))
        return bool(changed & wanted or (wanted | changed - {"_"}) & _ANY_NAME)

    @cached_property
    def _uses(self) -> list[_Use]:
        cells = [cell for cell, slot in self._cells if not (slot and slot.role is Role.TEST)]
        return [use for cell in cells for use in _uses_in(cell.source)]

    def _changed(self, use: _Use) -> set[str]:
        """What it binds, and the data that it or a function that it calls could alter."""
        if use.is_inert:
            return set(use.binds)
        reached = set(use.reads)
        while more := {n for u in self._uses if u.binds & reached for n in u.reads} - reached:
            reached |= more
        data = {name for other in self._uses if not other.is_inert for name in other.binds}
        return set(use.binds) | reached & (data | _ANY_NAME | {_FILES})


def _wanted_by(cell: NotebookNode, slot: Slot | None) -> set[str]:
    """The names that a cell with points takes from above."""
    if slot is None or slot.points is None:
        return set()
    wanted, own = {slot.exercise} if slot.exercise else set(), set[str]()
    for use in _uses_in(slot.asserts(hidden=True) if slot.role is Role.TEST else cell.source):
        wanted |= (use.reads - own) | {_FILES}
        own |= use.binds
    return wanted


def _uses_in(source: str) -> list[_Use]:
    from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):
            code = TransformerManager().transform_cell(_WRAPPING_MAGIC.sub("", source))
            return [*map(_use, ast.parse(code).body)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        words = frozenset(re.findall(r"\w+", source))
        return [_Use(words, words, is_inert=False)]


def _use(node: ast.stmt) -> _Use:
    code = ast.unparse(node)
    top = symtable.symtable(code, "cell", "exec")
    binds = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    reads, tables, sets_a_global = set(), [top], False
    while tables:
        table = tables.pop()
        for symbol in table.get_symbols():
            is_set = table is not top and symbol.is_declared_global()
            sets_a_global |= is_set
            if symbol.is_global() and (symbol.is_referenced() or is_set):
                reads.add(symbol.get_name())
            if is_set:
                binds.add(symbol.get_name())
        tables += table.get_children()
    words = set(re.findall(r"\w+", code))
    if "get_ipython" in reads:  # a magic's code is in a string
        reads, binds = reads | words, binds | set(re.findall(r"(\w+)(?=[\w, ]*=[^=])", code))
    if any(map(_WRITES_A_FILE.fullmatch, words)):
        reads.add(_FILES)
    return _Use(frozenset(reads), frozenset(binds), _is_inert(node) and not sets_a_global)


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.Import | ast.ImportFrom):
        modules = [getattr(node, "module", None) or alias.name for alias in node.names]
        return {module.partition(".")[0] for module in modules} <= _STATELESS
    if isinstance(node, ast.Assign):
        named = all(isinstance(target, ast.Name) for target in node.targets)
        return named and isinstance(node.value, ast.Constant | ast.Lambda)
    return isinstance(node, ast.FunctionDef)
