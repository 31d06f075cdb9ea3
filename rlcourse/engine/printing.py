"""Hands a compiled function's prints to Python, and drops its progress bars.

`run` shows a bar of its own, and a hundred more would only flicker.
"""

import ast
import warnings
from collections.abc import Callable
from typing import Any

import numba

from rlcourse.engine.internals import Compiler
from rlcourse.engine.layout import Struct, by_type
from rlcourse.engine.syntax import Rewriter, names_in

_prints: list[Callable[..., None]] = []


def _print(which: int, values: tuple[Any, ...]) -> None:
    _prints[which](*values)


@by_type(pipeline_class=Compiler)
def _in_python(which: Any, values: Any) -> Any:
    def call(which: Any, values: Any) -> None:
        with numba.objmode():
            _print(which, values)

    return None if any(isinstance(kind, Struct) for kind in values) else call


class Printing(Rewriter):
    """Leaves compiled code to work out only the values that are printed."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        self.bars: set[str] = set()

    def _from_tqdm(self, node: ast.AST) -> str:
        """The name of the part of tqdm that it calls, if it does."""
        called = self.meaning(node.func) if isinstance(node, ast.Call) else None
        is_tqdm = str(getattr(called, "__module__", "")).startswith("tqdm")
        return getattr(called, "__name__", "") if is_tqdm else ""

    def visit_Assign(self, node: ast.Assign) -> Any:
        if self._from_tqdm(node.value):
            self.bars.add(ast.unparse(node.targets[0]))
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> Any:
        match node.items:
            case [ast.withitem(bar, ast.Name(name))] if self._from_tqdm(bar):
                lines = [*self.code("name = bar", node, name=name, bar=bar), *node.body]
                return self.generic_visit(ast.Module(lines, [])).body  # type: ignore[attr-defined]
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        if self._from_tqdm(node) in ("trange", "tnrange"):
            steps = self.expression("steps", node, steps=range)
            return ast.copy_location(ast.Call(steps, node.args, []), node)
        if self._from_tqdm(node):
            return node.args[0] if node.args else self.expression("None", node)
        return node

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(name), method)) if name in self.bars:
                if method != "write":
                    return ast.copy_location(ast.Pass(), node)
            case call if not (self.calls(call, print) or self._from_tqdm(call) == "write"):
                if isinstance(call, ast.Call) and self._reports(self.meaning(call.func)):
                    return self._handed_over(call)
                is_flush = ast.unparse(call) == "sys.stdout.flush()"
                return ast.copy_location(ast.Pass(), node) if is_flush else self.generic_visit(node)
        printed: Any = node.value
        printed.func = ast.Name("print", ast.Load())
        return self._handed_over(printed)

    def _reports(self, function: Any) -> bool:
        return function is warnings.warn or getattr(function, "__module__", "") == "logging"

    def visit_Assert(self, node: ast.Assert) -> Any:
        if isinstance(node.msg, ast.Constant | None):
            return node
        template = "if not test: raise error(message)"
        return self.visit(
            self.code(template, node, test=node.test, error=AssertionError, message=node.msg)[0]
        )

    def visit_Raise(self, node: ast.Raise) -> Any:
        """Python words the message too."""
        if not isinstance(node.exc, ast.Call) or all(
            isinstance(a, ast.Constant) for a in node.exc.args
        ):
            return node
        return [
            *self._handed_over(node.exc, "raise "),
            *self.code("raise error", node, error=AssertionError),
        ]

    def _handed_over(self, call: Any, verb: str = "") -> Any:
        values: list[ast.expr] = []

        def template(node: Any) -> Any:
            """The same text, with a parameter for each value that depends on the function."""
            match node:
                case ast.JoinedStr(parts):
                    node.values = [*map(template, parts)]
                case ast.FormattedValue(value, _, spec):
                    node.value, node.format_spec = template(value), spec and template(spec)
                case ast.BinOp(ast.Constant(str()) | ast.JoinedStr(), ast.Mod() | ast.Add()):
                    node.left, node.right = template(node.left), template(node.right)
                case ast.Call(ast.Attribute(ast.Constant(str()), "format") | ast.Name("str")):
                    fill(node)
                case _ if any(name.id in self.locals for name in names_in(node, ast.Load)):
                    values.append(node)
                    return ast.Name(f"_value{len(values)}", ast.Load())
            return node

        def fill(call: ast.Call) -> None:
            call.args = [*map(template, call.args)]
            for keyword in call.keywords:
                keyword.value = template(keyword.value)

        fill(call)
        parameters, scope = (
            ", ".join(f"_value{i + 1}" for i in range(len(values))),
            dict(self.scope),
        )
        exec(f"def _say({parameters}): {verb}{ast.unparse(call)}", scope)
        _prints.append(scope["_say"])
        given = ast.Tuple(values, ast.Load())
        return self.code(f"f({len(_prints) - 1}, given)", call, f=_in_python, given=given)
