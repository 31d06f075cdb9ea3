"""Small tools for reading and writing Python's syntax trees."""

import ast
import builtins
import copy
import inspect
import itertools
from collections.abc import Iterator
from types import CodeType
from typing import Any, NoReturn

from rlcourse.engine.sources import parse

_numbers = itertools.count()


class Rewriter(ast.NodeTransformer):
    """Rewrites one function. `scope` holds its global values, and gains those that are added."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        self.function, self.scope = function, scope
        self.locals = {n.id for n in names_in(function, ast.Store)}
        self.locals |= {n.arg for n in ast.walk(function) if isinstance(n, ast.arg)}
        self.locals |= {n.name for n in ast.walk(function) if isinstance(n, ast.FunctionDef)}

    def meaning(self, node: ast.AST) -> Any:
        """The global value that a dotted name stands for, or None."""
        if isinstance(node, ast.Attribute):
            return getattr(self.meaning(node.value), node.attr, None)
        if isinstance(node, ast.Name) and node.id not in self.locals:
            return self.scope.get(node.id, vars(builtins).get(node.id))
        return None

    def calls(self, node: ast.AST, *functions: Any) -> bool:
        """Whether it is a call of one of these functions."""
        return isinstance(node, ast.Call) and any(self.meaning(node.func) is f for f in functions)

    def fresh(self) -> str:
        """A name that nothing else has."""
        return f"_{type(self).__name__}_{next(_numbers)}"

    def refuse(self, reason: str, at: Any) -> NoReturn:
        """Give up on the function, because of this node."""
        raise SyntaxError(reason, (self.scope["__file__"], at.lineno, 0, ""))

    def code(self, template: str, at: ast.AST, **parts: Any) -> list[Any]:
        """The statements of a template, on the line of `at`.

        A part replaces the name that it is given under. It is a tree, a new name, or else a value.
        """

        def part(node: ast.Name) -> Any:
            given = parts[node.id]
            if isinstance(given, ast.AST):
                return copy.deepcopy(given)
            if not isinstance(given, str):
                self.scope[name := self.fresh()] = given
                given = name
            return ast.copy_location(ast.Name(given, node.ctx), at)

        class Fill(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> Any:
                return part(node) if node.id in parts else node

        tree = parse(template)
        for node in ast.walk(tree):
            ast.copy_location(node, at)
        return Fill().visit(tree).body

    def expression(self, template: str, at: ast.AST, **parts: Any) -> Any:
        """The same, for a template that is one expression."""
        return self.code(template, at, **parts)[0].value


def names_in(tree: ast.AST, use: type) -> list[ast.Name]:
    """The names that are read (`ast.Load`) or assigned (`ast.Store`) in a tree."""
    return [n for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, use)]


def own_nodes(function: Any) -> Iterator[Any]:
    """The nodes in a function's body, with its inner functions but not their insides."""
    waiting = [*function.body] if isinstance(function.body, list) else [function.body]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            waiting += ast.iter_child_nodes(node)


def bindings(function: Any) -> Iterator[tuple[str, Any]]:
    """Each name that a function's own lines assign, with the node that does."""
    for node in own_nodes(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id, node
        elif isinstance(node, ast.FunctionDef) and not hasattr(node, "is_expression"):
            yield node.name, node


def module_of(function: ast.FunctionDef, filename: str) -> CodeType:
    """The code of a module that is one `def`, without its annotations and decorators."""
    for node in ast.walk(function):
        for field in ("annotation", "returns"):
            if isinstance(node, ast.arg | ast.FunctionDef) and hasattr(node, field):
                setattr(node, field, None)
    function.decorator_list = []
    module = ast.fix_missing_locations(ast.Module([function], []))
    for part in ast.walk(module):
        if isinstance(part, ast.expr | ast.stmt):  # made of pieces, it may end before it begins
            part.end_lineno, part.end_col_offset = part.lineno, part.col_offset
    return compile(module, filename, "exec")


def code_of(function: ast.FunctionDef, filename: str) -> CodeType:
    """The code of the `def` itself."""
    return [code for code in module_of(function, filename).co_consts if inspect.iscode(code)][-1]
