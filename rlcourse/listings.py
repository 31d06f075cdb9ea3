"""Showing the package's source in a notebook."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable
from typing import Any

from rlcourse.engine.sources import is_ours, text_of


def listing(function: Callable[..., Any]) -> str:
    """A function's source, less its annotations, and ready to paste where `np` and `rl` are known.

    The package's names get `rl.` before them.
    """
    function = inspect.unwrap(function)
    code = function.__code__
    lines = text_of(code.co_filename).splitlines(True)[code.co_firstlineno - 1 :]
    source = textwrap.dedent("".join(inspect.getblock(lines) or inspect.getsourcelines(code)[0]))
    node = ast.parse(source).body[0]
    assert isinstance(node, ast.FunctionDef)
    for argument in (*node.args.args, *node.args.kwonlyargs):
        argument.annotation = None
    rows = source.encode().splitlines()  # a tree counts its columns in bytes
    names = [name for line in node.body for name in ast.walk(line) if isinstance(name, ast.Name)]
    for name in sorted(names, key=lambda name: -name.col_offset):
        if is_ours(function) and _is_exported(name.id, function):
            row, at = rows[name.lineno - 1], name.col_offset
            rows[name.lineno - 1] = row[:at] + b"rl." + row[at:]
    body = [row.decode() for row in rows[node.body[0].lineno - 1 :]]
    return "\n".join([f"def {node.name}({ast.unparse(node.args)}):", *body])


def _is_exported(name: str, function: Any) -> bool:
    code = function.__code__
    is_global = name in function.__globals__ and name not in (*code.co_varnames, *code.co_cellvars)
    return is_global and name in dir(sys.modules["rlcourse"])


def show(*functions: Callable[..., Any]) -> None:
    """Display the very code that runs. Paste it, change it, and pass it to `compiled`."""
    from IPython.display import display

    code = "\n\n\n".join(map(listing, functions))
    display({"text/markdown": f"```python\n{code}\n```", "text/plain": code}, raw=True)
