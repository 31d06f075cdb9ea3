"""Follows a function's branches to where a variable may be unset, or cannot be None."""

import ast
from typing import Any

from rlcourse.engine import unions
from rlcourse.engine.syntax import Rewriter, names_in, own_nodes


class Narrowing(Rewriter):
    """After a test for None, a variable's type says so too."""

    def visit_If(self, node: ast.If | ast.While) -> Any:
        self.generic_visit(node)
        match node.test:
            case ast.Compare(
                ast.Name(name) | ast.NamedExpr(ast.Name(name)),
                [ast.Is() | ast.IsNot() as test],
                [ast.Constant(None)],
            ) if name in self.locals:
                lines = node.orelse if isinstance(test, ast.Is) else node.body
                lines[:0] = self.code("x = f(x)", node, x=name, f=unions.present)
        return node

    visit_While = visit_If


class Unbound(Rewriter):
    """A variable that may be read unset begins as `unions.unbound()`, and is checked there."""

    def apply(self) -> None:
        """Follow the lines, keeping the set of the variables that may have no value yet."""
        function = self.function
        private = [n.target for n in own_nodes(function) if isinstance(n, ast.comprehension)]
        unset = {name.id for name in names_in(function, ast.Store)}
        unset -= {name.id for target in private for name in names_in(target, ast.Store)}
        unset -= {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        unset -= {
            name for n in own_nodes(function) if isinstance(n, ast.Global) for name in n.names
        }
        self.unsure: list[ast.Name] = []
        self.breaks: list[set[str]] = []
        self._follow(function.body, unset)
        self.generic_visit(function)
        for name in sorted({name.id for name in self.unsure}):
            function.body[:0] = self.code("name = f()", function, name=name, f=unions.unbound)

    def _follow(self, lines: list[Any], unset: set[str]) -> set[str]:
        """What may be unset after some lines. Nothing is, at a place that cannot be reached."""
        for line in lines:
            match line:
                case ast.If(test, body, orelse):
                    unset = self._evaluate(test, unset)
                    unset = self._follow(body, unset) | self._follow(orelse, unset)
                case ast.For() | ast.While():
                    unset = self._loop(line, unset)
                case ast.Try(body, handlers, orelse, last):
                    after = self._follow([*body, *orelse], unset)
                    unset = self._follow(
                        last, after.union(*(self._follow(h.body, unset) for h in handlers))
                    )
                case ast.Assign(targets, value):
                    for part in (value, *targets):
                        unset = self._evaluate(part, unset)
                case ast.Break():
                    self.breaks[-1] |= unset
                    return set()
                case ast.Return() | ast.Raise() | ast.Continue():
                    self._evaluate(line, unset)
                    return set()
                case ast.Match(subject, cases):
                    unset = self._evaluate(subject, unset)
                    unset = unset.union(*(self._follow(case.body, unset) for case in cases))
                case ast.AugAssign(ast.Name(name) as target) if name in unset:
                    self.unsure.append(target)
                    unset = self._evaluate(line.value, unset) - {name}
                case _:
                    unset = self._evaluate(line, unset)
        return unset

    def _loop(self, loop: Any, unset: set[str]) -> set[str]:
        is_for = isinstance(loop, ast.For)
        unset = self._evaluate(loop.iter if is_for else loop.test, unset)
        self.breaks.append(set())
        self._follow(loop.body, self._evaluate(loop.target, unset) if is_for else unset)
        is_endless = not is_for and isinstance(loop.test, ast.Constant) and loop.test.value
        return self.breaks.pop() | (set() if is_endless else self._follow(loop.orelse, unset))

    def _evaluate(self, node: ast.AST, unset: set[str]) -> set[str]:
        if isinstance(node, ast.Name):
            if node.id in unset and isinstance(node.ctx, ast.Load):
                self.unsure.append(node)
            return unset - {node.id} if isinstance(node.ctx, ast.Store) else unset
        parts, after = [*ast.iter_child_nodes(node)], unset
        for part in parts[::-1] if isinstance(node, ast.NamedExpr) else parts:
            after = self._evaluate(part, after)
        return unset if isinstance(node, ast.IfExp | ast.BoolOp | ast.ListComp) else after

    def _checked(self, name: ast.Name) -> Any:
        return self.expression(f"f(x, {name.id!r})", name, f=unions.bound, x=name.id)

    def visit_Name(self, node: ast.Name) -> Any:
        return (
            self._checked(node) if node in self.unsure and isinstance(node.ctx, ast.Load) else node
        )

    def visit_AugAssign(self, node: Any) -> Any:
        self.generic_visit(node)
        if node.target not in self.unsure:
            return node
        return [
            *self.code("x = value", node, x=node.target.id, value=self._checked(node.target)),
            node,
        ]
