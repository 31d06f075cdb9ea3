"""Lifts inner functions, lambdas and generator expressions out of the function that has them."""

import ast
import functools
from collections.abc import Callable, Iterator
from typing import Any

from rlcourse.engine import closures, records
from rlcourse.engine.syntax import Rewriter, bindings, module_of, names_in, own_nodes

SCOPES = (ast.FunctionDef, ast.Lambda)
CELL = records.Blueprint(type("Cell", (), {"unset": NameError}))


class Comprehensions(Rewriter):
    """Gives the variables of each comprehension names of their own, and makes generators `def`s."""

    def _renamed(self, node: Any) -> Any:
        self.generic_visit(node)
        first, node.generators[0].iter = node.generators[0].iter, ast.Constant(None)
        targets = [name for loop in node.generators for name in names_in(loop.target, ast.Store)]
        for old in {name.id for name in targets}:
            new = f"{old}{self.fresh()}"
            for name in _mentions(node, old):
                name.id = new
        node.generators[0].iter = first
        return node

    visit_ListComp = _renamed

    def visit_Call(self, node: ast.Call) -> Any:
        """`next` of a generator expression is a search, which leaves no generator unfinished."""
        if not self.calls(node, next) or not isinstance(node.args[0], ast.GeneratorExp):
            return self.generic_visit(node)
        call = self.visit_GeneratorExp(node.args[0], found=ast.Return)
        call.args += map(self.visit, node.args[1:])
        call.func.args.args += [ast.arg(default := self.fresh())] * (len(node.args) - 1)
        ending = "return default" if node.args[1:] else "raise error"
        call.func.body += self.code(ending, node, default=default, error=StopIteration)
        return call

    def visit_GeneratorExp(self, node: ast.GeneratorExp, found: Any = None) -> Any:
        """The `def` stands where an expression should, until `Helpers` lifts it."""
        self._renamed(node)
        [function] = self.code("def generator(items): pass", node)
        first, node.generators[0].iter = node.generators[0].iter, ast.Name(self.fresh(), ast.Load())
        function.args.args[0].arg, function.is_expression = node.generators[0].iter.id, True
        body: Any = found(node.elt) if found else ast.Expr(ast.Yield(node.elt))
        for loop in reversed(node.generators):
            for test in reversed(loop.ifs):
                body = ast.If(test, [body], [])
            body = ast.For(loop.target, loop.iter, [body], [])
        function.body = [ast.copy_location(body, node)]
        return ast.copy_location(ast.Call(function, [first], []), node)


def _parameters(function: Any) -> set[str]:
    return {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}


def _locals(function: Any) -> set[str]:
    outer = [n for n in own_nodes(function) if isinstance(n, ast.Nonlocal | ast.Global)]
    own = {name for name, _ in bindings(function)} - {name for n in outer for name in n.names}
    return own | _parameters(function)


def _mentions(tree: Any, name: str) -> Iterator[ast.Name]:
    """The uses of a variable in a tree, but not of an inner function's own of that name."""
    if isinstance(tree, ast.Name) and tree.id == name:
        yield tree
    is_hidden = isinstance(tree, SCOPES) and name in _locals(tree)
    for child in [tree.args] if is_hidden else ast.iter_child_nodes(tree):
        yield from _mentions(child, name)


def _uses(function: Any, name: str) -> list[ast.Name]:
    """An inner function's uses of an outer variable."""
    body = function.body if isinstance(function.body, list) else [function.body]
    return [] if name in _locals(function) else [*_mentions(ast.Module(body, []), name)]


def _blocks(function: ast.FunctionDef) -> list[list[Any]]:
    """The lists of a function's own lines."""
    owners = [function, *(node for node in own_nodes(function) if not isinstance(node, SCOPES))]
    found = [getattr(owner, field, None) for owner in owners for field in ("body", "orelse")]
    return [lines for lines in found if isinstance(lines, list)]


class _InCell(ast.NodeTransformer):
    def __init__(self, mentions: list[ast.Name], cell: str) -> None:
        self.mentions, self.cell = mentions, cell

    def visit_Name(self, node: ast.Name) -> Any:
        field = ast.Attribute(ast.Name(self.cell, ast.Load()), node.id, node.ctx)
        return ast.copy_location(field, node) if node in self.mentions else node


class Helpers(Rewriter):
    """Turns each inner function into an outer one, with a closure in its place.

    A closure is handed the outer variables that it uses. One that may change afterwards is first
    put in a cell that both functions share.
    """

    def apply(self, finish: Callable[[ast.FunctionDef], None]) -> None:
        """Lift them all. `finish` rewrites each before it is compiled."""
        self.finish = finish
        for lines in _blocks(self.function):
            lines[:] = map(self._as_assignment, lines)
        inner = [node for node in own_nodes(self.function) if isinstance(node, SCOPES)]
        for name in sorted(_locals(self.function)):
            users = [function for function in inner if _uses(function, name)]
            if users and not self._is_settled(name, users):
                self._put_in_cell(name)
        self.generic_visit(self.function)

    def _as_assignment(self, line: Any) -> Any:
        if type(line) is not ast.FunctionDef:
            return line
        if _uses(line, line.name):
            raise RecursionError(f"a function calls itself: {line.name}")
        value: Any = line
        value.is_expression = True
        while line.decorator_list:
            decorator = line.decorator_list.pop()
            if self.calls(decorator, functools.lru_cache) and "None" in ast.unparse(decorator):
                decorator = self.expression("f", line, f=functools.cache)
            value = ast.copy_location(ast.Call(decorator, [value], []), line)
        return ast.copy_location(ast.Assign([ast.Name(line.name, ast.Store())], value), line)

    def _is_settled(self, name: str, users: list[Any]) -> bool:
        """Whether a variable has its last value before any of the functions that use it is made."""
        if any(isinstance(use.ctx, ast.Store) for user in users for use in _uses(user, name)):
            return False
        nodes, body = [*own_nodes(self.function)], self.function.body
        if any(isinstance(n, ast.comprehension) and any(_mentions(n.target, name)) for n in nodes):
            called = [n.func for n in nodes if isinstance(n, ast.Call)]
            if not all(user in called for user in users):
                self.refuse("a lambda uses the variable of a comprehension", users[0])
            return True
        stores = [node for other, node in bindings(self.function) if other == name]
        first = next(i for i, line in enumerate(body) if any(n in users for n in ast.walk(line)))
        sure = [t for line in body[:first] if isinstance(line, ast.Assign) for t in line.targets]
        is_set = name in _parameters(self.function) or any(
            node in stores for target in sure for node in ast.walk(target)
        )
        return is_set and not any(n in stores for line in body[first:] for n in ast.walk(line))

    def _put_in_cell(self, name: str) -> None:
        function, cell = self.function, f"{name}{self.fresh()}"
        mentions = [*_mentions(ast.Module(function.body, []), name)]
        for node in ast.walk(function):
            if isinstance(node, ast.NamedExpr) and node.target in mentions:
                self.refuse("a lambda uses a name that := assigns", node)
        _InCell(mentions, cell).visit(function)
        fields = (name,) if name in _parameters(function) else ()
        template = "cell = new((name,))" if fields else "cell = new(())"
        new = records.maker(CELL, fields)
        function.body[:0] = self.code(template, function, cell=cell, new=new, name=name)

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        [function] = self.code("def inner(): pass", node)
        function.args, function.body = node.args, [ast.copy_location(ast.Return(node.body), node)]
        return self.visit_FunctionDef(function)

    def visit_FunctionDef(self, inner: Any) -> Any:
        outer, arguments, keywords = _locals(self.function), inner.args, []
        shared = [name for name in sorted(outer) if _uses(inner, name)]
        values: list[ast.expr] = [ast.Name(name, ast.Load()) for name in shared]
        for i in range(-len(arguments.defaults), 0):  # as in `lambda a, s=s: ...`
            if any(name.id in outer for name in names_in(arguments.defaults[i], ast.Load)):
                keywords.append(arguments.args[i].arg)
                values.append(arguments.defaults[i])
                arguments.defaults[i] = ast.Constant(None)
        (arguments.posonlyargs or arguments.args)[:0] = map(ast.arg, shared)
        for lines in _blocks(inner):
            lines[:] = [ast.Pass() if isinstance(line, ast.Nonlocal) else line for line in lines]
        self.finish(inner)
        made: dict[str, Any] = {}
        exec(module_of(inner, self.scope["__file__"]), self.scope, made)
        parts = {"bind": closures.binder((*keywords,)), "f": made[inner.name]}
        return self.expression(
            "bind(f, values)", inner, values=ast.Tuple(values, ast.Load()), **parts
        )
