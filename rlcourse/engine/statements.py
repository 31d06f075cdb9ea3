"""Rewrites statements that Numba lacks."""

import ast
from typing import Any

import numpy as np

from rlcourse.engine.syntax import Rewriter, names_in

NEVER = 2**62
SHORT = "not enough values to unpack"


class Imports(Rewriter):
    """Does a function's imports once, beforehand."""

    def visit_Import(self, node: ast.stmt) -> Any:
        exec(compile(ast.Module([node], []), "<import>", "exec"), {}, self.scope)
        return ast.copy_location(ast.Pass(), node)

    visit_ImportFrom = visit_Import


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

    def visit_If(self, node: ast.If) -> Any:
        """Numba loses the value of a `:=` that is used at once, so it goes on a line before."""
        self.generic_visit(node)
        match node.test:
            case ast.Compare(ast.NamedExpr(ast.Name(name), value)) as test:
                test.left = ast.copy_location(ast.Name(name, ast.Load()), node)
                return [*self.code("a = b", node, a=name, b=value), node]
        return node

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
                lines = self.code("table = rows", node, **parts, rows=found[0])
                for i, target in enumerate(targets):
                    template = f"a = {'f' if found[1] else ''}([row[{i}] for row in table])"
                    lines += self.code(template, node, **parts, a=target)
                return lines
        return node


class Horizons(Rewriter):
    """The textbook's T = ∞, for a time step that is not known yet, becomes a vast whole number."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        self.times = set()
        for node in ast.walk(function):
            match node:
                case ast.Assign(
                    [ast.Name(name)],
                    ast.BinOp(ast.Name(), ast.Add(), ast.Constant(int(1)))
                    | ast.Call(ast.Name("len")),
                ):
                    self.times.add(name)
        for node in ast.walk(function):
            if isinstance(node, ast.Return):
                self.times -= {name.id for name in names_in(node, ast.Load)}

    def _is_infinity(self, node: ast.AST) -> bool:
        meaning = self.meaning(node)
        is_named = isinstance(meaning, float) and meaning == np.inf
        return is_named or ast.unparse(node).lower() in ("float('inf')", "float('infinity')")

    def visit_Assign(self, node: ast.Assign) -> Any:
        if self._is_infinity(node.value) and ast.unparse(node.targets[0]) in self.times:
            node.value = ast.copy_location(ast.Constant(NEVER), node)
        return node

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        if ast.unparse(node.left) in self.times and self._is_infinity(node.comparators[0]):
            node.comparators[0] = ast.copy_location(ast.Constant(NEVER), node)
        return node


class Keywords(Rewriter):
    """Spells out `f(**settings)`, where `settings = dict(a=...)` serves no other purpose."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        self.spelt: dict[str, dict[Any, str]] = {}

    def visit_Assign(self, node: ast.Assign) -> Any:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(_, [], given)) if self.calls(
                node.value, dict
            ):
                everything = list(ast.walk(self.function))
                spread = [n.value for n in everything if isinstance(n, ast.keyword) and not n.arg]
                uses = [n for n in everything if getattr(n, "id", None) == name]
                if sum(use not in spread for use in uses) == 1 and all(k.arg for k in given):
                    self.spelt[name] = names = {k.arg: self.fresh() for k in given}
                    return [self.code("a = b", node, a=names[k.arg], b=k.value)[0] for k in given]
        return self.generic_visit(node)

    def visit_keyword(self, node: ast.keyword) -> Any:
        names = self.spelt.get(getattr(node.value, "id", ""))
        if names is None:
            return self.generic_visit(node)
        return [ast.keyword(key, ast.Name(name, ast.Load())) for key, name in names.items()]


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
