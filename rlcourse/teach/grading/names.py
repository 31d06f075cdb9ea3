"""Which names a cell defines and needs, found without running it."""

import builtins
import re
import symtable
import warnings

_FUNCTION = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^(\w[\w, ]{0,200})(?::[^=\n]{1,200})?=(?!=)", re.MULTILINE)
_IMPORT = re.compile(r"^(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([^#;\n]+)", re.MULTILINE)


def functions(source: str) -> list[str]:
    """The top-level functions and classes. It works on a cell with magics or a syntax error."""
    return _FUNCTION.findall(source)


def defined(source: str) -> set[str]:
    """The names that a cell defines, assigns or imports at its top level."""
    lists = _ASSIGNMENT.findall(source) + [names for _, names in _IMPORT.findall(source)]
    items = (item.strip("() ").split() for names in lists for item in names.split(","))
    return {*functions(source), *(words[-1].partition(".")[0] for words in items if words)}


def stubs(source: str) -> set[str]:
    """The top-level functions that are still as released: they raise, and never return."""
    pieces = re.split(r"(?m)^(?=def )", source)
    return {name for piece in pieces if is_stub(piece) for name in functions(piece)[:1]}


def is_stub(source: str) -> bool:
    """Whether code raises NotImplementedError and returns nothing."""
    code = "\n".join(code_lines(source))
    return "raise NotImplementedError" in code and not re.search(r"(?m)^\s+return\b", code)


def code_lines(source: str) -> list[str]:
    """The lines that are neither blank nor a comment."""
    return [line.rstrip() for line in source.splitlines() if line.strip()[:1] not in ("", "#")]


def imported(source: str) -> list[str]:
    """The modules that a cell imports."""
    return [
        package or item.split()[0]
        for package, names in _IMPORT.findall(source)
        for item in names.split(",")
        if item.strip()
    ]


def needed(source: str) -> set[str]:
    """The global names that a cell reads and does not define."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [symtable.symtable(re.sub(r"(?m)^[%!]", "#", source), "cell", "exec")]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    read = set()
    while tables:
        table = tables.pop()
        read |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return read - defined(source) - set(vars(builtins))
