"""Has a generator free what Numba's would not: its arguments, and each value that it yields."""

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
