"""Showing the package's source in a notebook."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from rlcourse.compiler import SOURCES


def show(*functions: Callable[..., Any]) -> None:
    """Display the package's own source for some functions, less their type annotations."""
    from IPython.display import display

    listings = []
    for function in functions:
        function = inspect.unwrap(function)
        if imported := SOURCES.get(function.__module__):  # the file may have been edited since
            lines = inspect.getblock(
                imported.splitlines(True)[function.__code__.co_firstlineno - 1 :]
            )
        else:
            lines = inspect.getsourcelines(function)[0]
        source = textwrap.dedent("".join(lines))
        node = ast.parse(source).body[0]
        assert isinstance(node, ast.FunctionDef)
        for argument in (*node.args.args, *node.args.kwonlyargs):
            argument.annotation = None
        body = source.splitlines()[node.body[0].lineno - 1 :]
        listings.append("\n".join([f"def {node.name}({ast.unparse(node.args)}):", *body]))
    code = "\n\n\n".join(listings)
    display({"text/markdown": f"```python\n{code}\n```", "text/plain": code}, raw=True)
