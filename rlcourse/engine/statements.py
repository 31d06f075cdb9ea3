"""Rewrites statements that Numba lacks."""

import ast
import collections
from typing import Any

import numpy as np

from rlcourse.engine.sources import paths_in
from rlcourse.engine.syntax import Rewriter, bindings, names_in

SHORT = "not enough values to unpack"


class Imports(Rewriter):
    """Does a function's imports, and makes its classes, once and beforehand."""

    def visit_Import(self, node: ast.stmt) -> Any:
        exec(compile(ast.Module([node], []), "<import>", "exec"), {}, self.scope)
        return ast.copy_location(ast.Pass(), node)

    visit_ImportFrom = visit_Import

    def visit_Assign(self, node: ast.Assign) -> Any:
        is_class = self.calls(node.value, collections.namedtuple)
        return self.visit_ClassDef(node) if is_class else node

    def visit_ClassDef(self, node: Any) -> Any:
        name = getattr(node, "name", None) or ast.unparse(node.targets[0])
        outer = {n for n, at in bindings(self.function) if at not in [*ast.walk(node)]}
        outer |= {a.arg for a in ast.walk(self.function.args) if isinstance(a, ast.arg)}
        code = compile(ast.Module([node], []), self.scope["__file__"], "exec")
        if (
            name in outer
            or outer & {path[0] for path in paths_in(code)} - {name}
            or outer & {*code.co_names}
        ):
            self.refuse("a class uses the variables of the function around it", node)
        exec(code, self.scope)
        return ast.copy_location(ast.Pass(), node)


class Pairs(Rewriter):
    """One plain assignment for each name, so that its first value is there to be seen."""

    def _column(self, value: ast.expr) -> tuple[ast.expr, Any] | None:
        """For `zip(*rows)`, or a function mapped over it: the rows, and that function."""
        match value:
            case ast.Call(_, [ast.Starred(rows)]) if self.calls(value, zip):
                return rows, None
            case ast.Call(_, [function, inner]) if self.calls(value, map):
                found = self._column(inner)
            case ast.GeneratorExp(
                ast.Call(function, [ast.Name(a)], []), [ast.comprehension(ast.Name(b), inner, [])]
            ) if a == b:
                found = self._column(inner)
            case _:
                return None
        return (found[0], function) if found and not found[1] else None

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return self.code("a = b" if node.value else "pass", node, a=node.target, b=node.value)

    def visit_Assign(self, node: ast.Assign) -> Any:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                names = [ast.unparse(target) for target in targets]
                read = [{name.id for name in names_in(value, ast.Load)} for value in values]
                is_free = not any(read[i] & {*names[:i]} for i in range(len(values)))
                if is_free and all(isinstance(target, ast.Name) for target in targets):
                    pairs = zip(targets, values, strict=True)
                    return [self.code("a = b", node, a=a, b=b)[0] for a, b in pairs]
            case ast.Assign([ast.Tuple(targets)], value) if found := self._column(value):
                if any(isinstance(target, ast.Starred) for target in targets):
                    return node
                parts = {"table": self.fresh(), "row": self.fresh(), "f": found[1]}
                lines = self.code("table = [row for row in rows]", node, **parts, rows=found[0])
                for i, target in enumerate(targets):
                    template = f"a = {'f' if found[1] else ''}([row[{i}] for row in table])"
                    lines += self.code(template, node, **parts, a=target)
                return lines
            case ast.Assign([ast.Tuple() | ast.List()], ast.GeneratorExp(item, loops)):
                node.value = ast.copy_location(ast.ListComp(item, loops), node)
        return node


class Windows(Rewriter):
    """A tuple that begins empty and grows, as in `window += (step,)`, becomes a list."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        empty, grown, returned = set(), set(), set()
        for node in ast.walk(function):
            match node:
                case ast.Assign([ast.Name(name)], ast.Tuple([])):
                    empty.add(name)
                case ast.AugAssign(a, ast.Add(), ast.Tuple()) | ast.BinOp(
                    a, ast.Add(), ast.Tuple()
                ):
                    grown |= {name.id for name in names_in(a, ast.expr_context)}
                case ast.Return(ast.Name(name)):
                    returned.add(name)
        self.names = empty & grown - returned

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if ast.unparse(node.target) not in self.names or not isinstance(node.op, ast.Add):
            return node
        return self.visit(self.code("x = x + y", node, x=ast.unparse(node.target), y=node.value)[0])

    def visit_Assign(self, node: Any) -> Any:
        if ast.unparse(node.targets[0]) in self.names:
            places = [(n, "right") for n in ast.walk(node) if isinstance(n, ast.BinOp)]
            for owner, field in [(node, "value"), *places]:
                if isinstance(items := getattr(owner, field), ast.Tuple):
                    setattr(owner, field, ast.List(items.elts, ast.Load()))
        return node


class Statements(Rewriter):
    """Starred unpacking, and throwaway names such as `_` that take values of several types."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        self.read = {name.id for name in names_in(function, ast.Load)}
        for node in ast.walk(function):
            if isinstance(node, ast.AugAssign):
                self.read.add(getattr(node.target, "id", ""))
            self.read.update(node.names if isinstance(node, ast.Global | ast.Nonlocal) else ())

    def visit_Name(self, node: ast.Name) -> Any:
        if isinstance(node.ctx, ast.Store) and node.id not in self.read:
            node.id = self.fresh()
        return node

    def visit_With(self, node: ast.With) -> Any:
        """Compiled code gives no warnings anyway."""
        self.generic_visit(node)
        match node.items:
            case [ast.withitem(quiet, None)] if self.calls(quiet, np.errstate):
                return node if "raise" in ast.unparse(quiet) else node.body
        return node

    def visit_Try(self, node: ast.Try) -> Any:
        """Compiled code cannot tell errors apart, and its arithmetic raises none."""
        again = (n for n in ast.walk(node) if isinstance(n, ast.Raise) and not n.exc)
        if node.finalbody or any(again):
            self.refuse("Cannot pass on an error", node)
        named = [h for h in node.handlers if h.type and self.meaning(h.type) is not Exception]
        operators = (n for line in node.body for n in ast.walk(line))
        if named or any(isinstance(n, ast.Div | ast.FloorDiv | ast.Mod) for n in operators):
            self.refuse("Cannot catch that error", named[0] if named else node)
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        if isinstance(node.value, ast.YieldFrom):
            self.read.add(item := self.fresh())
            [node] = self.code("for item in x: yield item", node, item=item, x=node.value.value)
        return self.generic_visit(node)

    def visit_For(self, node: ast.For) -> Any:
        if any(isinstance(part, ast.Starred) for part in ast.walk(node.target)):
            self.read.add(item := self.fresh())
            node.body[:0] = self.code("target = item", node, target=node.target, item=item)
            node.target = ast.copy_location(ast.Name(item, ast.Store()), node)
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        self.generic_visit(node)
        targets = getattr(node.targets[0], "elts", [])
        stars = [i for i, target in enumerate(targets) if isinstance(target, ast.Starred)]
        if not stars or len(node.targets) > 1:
            return node
        whole, after = self.fresh(), len(targets) - stars[0] - 1
        template = f"whole = value\nif len(whole) < {len(targets) - 1}: raise ValueError({SHORT!r})"
        lines = self.code(template, node, whole=whole, value=node.value)
        for i, target in enumerate(targets):
            where = str(i if i < stars[0] else i - len(targets))
            if i == stars[0]:
                target, where = target.value, f"{i}:{-after or ''}"
            lines += self.code(f"target = whole[{where}]", node, target=target, whole=whole)
        return lines
