"""Keeps generators from leaking: Numba frees neither their arguments nor what they yield."""

import ast
from typing import Any

from numba import types
from numba.extending import intrinsic

from rlcourse.engine.syntax import Rewriter, own_nodes


@intrinsic
def _keep(typing: Any, value: Any) -> Any:
    """Nothing but a use. What is not used after a `yield` is forgotten there, and never freed."""
    return types.none(value), lambda context, builder, signature, args: context.get_dummy_value()


@intrinsic
def _release(typing: Any, value: Any) -> Any:
    """Give back the reference that was taken when the generator was made."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.nrt.decref(builder, value, args[0])
        return context.get_dummy_value()

    return types.none(value), build


class Generators(Rewriter):
    """Adds those two calls."""

    def apply(self) -> None:
        """Leaves other functions as they are."""
        if not any(isinstance(node, ast.Yield) for node in own_nodes(self.function)):
            return
        self.generic_visit(self.function)
        arguments = self.function.args
        for argument in arguments.args[: len(arguments.args) - len(arguments.defaults)]:
            self.function.body[:0] = self.code("f(x)", self.function, f=_release, x=argument.arg)

    def visit_Expr(self, node: ast.Expr) -> Any:
        if not isinstance(node.value, ast.Yield) or node.value.value is None:
            return node
        template = "item = value\nyield item\nf(item)"
        return self.code(template, node, item=self.fresh(), value=node.value.value, f=_keep)


class EarlyExits(Rewriter):
    """Takes a dict's items by their keys, if the loop may leave their generator unfinished."""

    def visit_For(self, node: ast.For) -> Any:
        self.generic_visit(node)
        leaves = any(isinstance(inner, ast.Break | ast.Return) for inner in ast.walk(node))
        match node.iter:
            case ast.Call(ast.Attribute(table, "items"), [], []) if leaves:
                parts = {"held": self.fresh(), "key": self.fresh(), "target": node.target}
                template = "held = table\nfor key in held.keys(): target = key, held[key]"
                first, loop = self.code(template, node, **parts, table=table)
                loop.body, loop.orelse = loop.body + node.body, node.orelse
                return [first, loop]
        return node
