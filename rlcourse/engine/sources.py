"""Source code as it was when Python read it. The files may have been edited since."""

import ast
import dis
import functools
import inspect
import linecache
import sys
import threading
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

COMPILED = tuple(
    f"rlcourse.{name}" for name in ("algorithms", "engine", "exact", "features", "network", "tasks")
)
Path = tuple[str, ...]  # a global name, and the attributes that follow it
_texts: dict[str, tuple[Any, str]] = {}
_parsing = threading.RLock()


def parse(text: str) -> ast.Module:
    """`ast.parse`, one thread at a time: in Python 3.11, two at once can raise SystemError."""
    with _parsing:
        return ast.parse(text)


def package_sources() -> dict[str, str]:
    """The text of each module of ours that holds compiled code, by its file's name."""
    for name, module in list(sys.modules.items()):
        if name.startswith(COMPILED):
            spec, path = module.__spec__, inspect.getfile(module)
            if path not in _texts or _texts[path][0] is not spec:  # a reload makes a new spec
                linecache.checkcache(path)
                _texts[path] = spec, "".join(linecache.getlines(path, vars(module)))
    return {path: text for path, (_, text) in _texts.items()}


def text_of(filename: str) -> str:
    """The text of a module or a notebook's cell. It is empty for code that came from `exec`."""
    return _texts[filename][1] if filename in _texts else "".join(linecache.getlines(filename))


def is_ours(thing: Any) -> bool:
    """Whether a function or a class is the package's own."""
    return str(getattr(thing, "__module__", "")).startswith("rlcourse.")


def is_library(thing: Any) -> bool:
    """Whether a function or a class is neither ours nor the user's."""
    name = str(thing.__module__)
    installed = name != "__main__" and "-packages" in str(
        getattr(sys.modules.get(name), "__file__", "")
    )
    return not is_ours(thing) and (installed or name.partition(".")[0] in sys.stdlib_module_names)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """Some code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from codes_in(constant)


@functools.cache
def paths_in(code: CodeType) -> tuple[Path, ...]:
    """What some code reads from outside itself, such as ("np", "random", "choice")."""
    found: list[list[str]] = []
    for inner in codes_in(code):
        path: list[str] = []
        for step in dis.get_instructions(inner):
            is_free = step.opname == "LOAD_DEREF" and step.argval in code.co_freevars
            if step.opname == "LOAD_GLOBAL" or is_free:
                found.append(path := [step.argval])
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                path.append(step.argval)
            elif step.opname != "EXTENDED_ARG":
                path = []
    return tuple(sorted({*map(tuple, found)}))


def definition(code: CodeType) -> ast.FunctionDef | None:
    """The `def` that gave this code, if it can still be had."""
    text = text_of(code.co_filename)
    if code.co_filename not in _texts and code not in _compiled(text, code.co_filename):
        return None
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            lines = [node.lineno, *(decorator.lineno for decorator in node.decorator_list)]
            if code.co_firstlineno in lines:
                return node
    return None


@functools.lru_cache(8)
def _compiled(text: str, filename: str) -> list[CodeType]:
    """All the code that a text gives: whole, as in a module, or by statement, as in a cell."""
    found: list[CodeType] = []
    with warnings.catch_warnings(action="ignore"):
        try:
            body = parse(text).body
            futures = [s for s in body if getattr(s, "module", None) == "__future__"]
            for part in [body, *([*futures, statement] for statement in body)]:
                found += codes_in(compile(ast.Module(part, []), filename, "exec"))
        except SyntaxError:
            pass
    return found


def has_sampler(env: Any) -> bool:
    """Whether it is an `Env`, with `step` and `reset` as we wrote them."""
    modules = {getattr(getattr(env, name, None), "__module__", "") for name in ("step", "reset")}
    return modules == {"rlcourse.env"}
