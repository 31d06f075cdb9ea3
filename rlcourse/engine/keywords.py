"""Rewrites `**` in a call, and the calls of a function that has a `**` parameter."""

import ast
import functools
import inspect
from typing import Any

from rlcourse.engine import closures, records
from rlcourse.engine.sources import is_library, is_ours
from rlcourse.engine.syntax import Rewriter


class Keywords(Rewriter):
    """Gathers a call's keywords for a `**` parameter into a record, and spreads one for `**`."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        everything = list(ast.walk(function))
        spread = [n.value for n in everything if isinstance(n, ast.keyword) and not n.arg]
        uses = [n.id for n in everything if isinstance(n, ast.Name) and n not in spread]
        self.keys: dict[str, list[Any]] = {}  # of each dict that is made once, and only spread
        for node in everything:
            match node:
                case ast.Assign([ast.Name(name)], ast.Call(ast.Name("dict"), [], keywords)):
                    keys: list[Any] = [keyword.arg for keyword in keywords]
                case ast.Assign([ast.Name(name)], ast.Dict(written)):
                    keys = [getattr(key, "value", None) for key in written]
                case _:
                    continue
            if uses.count(name) == 1 and all(isinstance(key, str) for key in keys):
                self.keys[name] = keys

    def visit_Call(self, node: Any) -> Any:
        self.generic_visit(node)
        function = self.meaning(node.func)
        if function is dict or function is functools.partial or not node.keywords and not function:
            return node
        node.keywords = [new for keyword in node.keywords for new in self._spelt_out(keyword)]
        spread = [keyword.value for keyword in node.keywords if not keyword.arg]
        named: Any = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
        if rest := _rest_of(function):
            known = inspect.signature(function).parameters
            extra = [ast.keyword(name, named.pop(name)) for name in [*named] if name not in known]
            if spread:
                self.refuse("CALL_FUNCTION_EX", node)
            values = ast.Tuple([keyword.value for keyword in extra], ast.Load())
            new = records.maker(records.KEYED, tuple(keyword.arg for keyword in extra))
            named[rest] = self.expression("new(values)", node, new=new, values=values)
        for options in spread:
            template = "spread(f, options)"
            node.func = self.expression(
                template, node, spread=records.spread, f=node.func, options=options
            )
        node.keywords = [ast.keyword(name, value) for name, value in named.items()]
        if named and any(isinstance(argument, ast.Starred) for argument in node.args):
            values, bind = ast.Tuple([*named.values()], ast.Load()), closures.binder((*named,))
            node.func = self.expression(
                "bind(f, values)", node, bind=bind, f=node.func, values=values
            )
            node.keywords = []
        return node

    def _spelt_out(self, keyword: ast.keyword) -> list[ast.keyword]:
        """`**options` as keywords, as a library function needs it, if the keys are in sight."""
        name = ast.unparse(keyword.value)
        if keyword.arg or name not in self.keys:
            return [keyword]
        return [
            ast.keyword(k, self.expression(f"d[{k!r}]", keyword, d=name)) for k in self.keys[name]
        ]


def _rest_of(function: Any) -> str | None:
    """The name of the `**` parameter of a user's function or class."""
    if not (inspect.isfunction(function) or inspect.isclass(function)):
        return None
    if is_ours(function) or is_library(function):
        return None
    parameters = inspect.signature(function).parameters.values()
    return next((p.name for p in parameters if p.kind == p.VAR_KEYWORD), None)
