"""Rewrites expressions that Numba lacks."""

import ast
import re
from typing import Any

import numpy as np
from scipy import special

from rlcourse.engine import library
from rlcourse.engine.syntax import Rewriter, names_in

REDUCTIONS = ("max", "min", "mean", "argmax", "argmin", "std")
PRODUCTS = {  # what np.einsum comes to, with its letters renamed in order of appearance
    **dict.fromkeys(["a,a->", "ab,b->a", "a,ab->b", "ab,bc->ac"], "dot(a, b)"),
    **{"a,ba->b": "dot(b, a)", "ab,a->b": "dot(b, a)", "a,b->ab": "outer(a, b)"},
}
DTYPES = {bool: np.bool_, int: np.int64, float: np.float64}
CONSUMERS = (sum, max, min, any, all, list, sorted, set, np.fromiter)
SHAPED = (np.zeros, np.ones, np.empty, np.full)
MAKERS = (np.zeros, np.ones, np.empty, np.array, np.asarray, np.zeros_like, np.ones_like)


class Expressions(Rewriter):
    """Generators, `key=`, keywords that Numba lacks, and Python's types as dtypes."""

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        match node.args:
            case [ast.GeneratorExp(item, loops), *_] if self.calls(node, *CONSUMERS):
                node.args[0] = ast.copy_location(ast.ListComp(item, loops), node)
        for keyword in node.keywords:
            if keyword.arg == "dtype":
                keyword.value = self._dtype(keyword.value)
        if getattr(node.func, "attr", "") == "astype" or self.calls(node, *MAKERS, np.full):
            node.args = [*map(self._dtype, node.args)]
        match node:
            case ast.Call(_, [ast.List(sizes), *_]) if self.calls(node, *SHAPED):
                node.args[0] = ast.copy_location(ast.Tuple(sizes, ast.Load()), node)
            case ast.Call(_, [x], []) if self.calls(node, float) and type(x) is not ast.Constant:
                node.args = [self.expression("x * 1", node, x=x)]  # a flag becomes a number
            case ast.Call(_, [items], [ast.keyword("key", key)]) if self.calls(node, max, min):
                best = library.highest_by_key if self.calls(node, max) else library.lowest_by_key
                return self.expression("f(pairs)", node, f=best, pairs=self._keyed(items, key))
            case ast.Call(_, [items], [ast.keyword("default", value)]) if self.calls(node, max):
                return self.expression("f(x, value)", node, f=library.max_or, x=items, value=value)
            case ast.Call(_, [items], [ast.keyword("key", key), *rest]) if self.calls(node, sorted):
                pairs = self._keyed(items, key)
                call = self.expression("f(pairs)", node, f=library.sorted_by_key, pairs=pairs)
                call.keywords = rest
                return call
            case ast.Call(_, [ast.Constant(str(spec)), a, b], []) if self.calls(node, np.einsum):
                if template := _as_product(spec):
                    return self.expression(template, node, a=a, b=b, dot=np.dot, outer=np.outer)
            case ast.Call(_, _, [ast.keyword("rcond", ast.Constant(None))]):
                node.keywords = []
            case ast.Call(_, [ast.List([])], []) if self.calls(node, np.array):
                return self.expression("zeros(0)", node, zeros=np.zeros)
            case ast.Call(_, [ast.Lambda() as f, items], []) if self.calls(node, map):
                pairs = self._keyed(items, f)
                pairs.elt = pairs.elt.elts[0]
                return pairs
            case ast.Call(ast.Attribute(f, "reduce"), [x], []) if self.meaning(f) is np.logaddexp:
                return self.expression("f(x)", node, f=special.logsumexp, x=x)
            case ast.Call(ast.Attribute(a, "dot"), [b], []):
                return self.expression("dot(a, b)", node, dot=np.dot, a=a, b=b)
            case ast.Call(_, [values], [ast.keyword(), ast.keyword()]) if self.calls(node, np.max):
                options = {str(keyword.arg): keyword.value for keyword in node.keywords}
                if options.keys() == {"where", "initial"}:
                    template = "max(pick(where, values, initial).max(), initial)"
                    return self.expression(template, node, pick=np.where, values=values, **options)
            case ast.Call(ast.Attribute(array, "tolist"), [], []):
                return self.expression("f(array)", node, f=library.to_list, array=array)
            case ast.Call(_, [items], [ast.keyword("start", start)]) if self.calls(node, enumerate):
                node.args, node.keywords = [items, start], []
            case ast.Call(_, _, [ast.keyword("strict", ast.Constant(strict))]) if self.calls(
                node, zip
            ):
                node.keywords = []
                if strict:
                    given = ast.Tuple(node.args, ast.Load())
                    return self.expression("zip(*f(x))", node, f=library.of_one_length, x=given)
            case ast.Call(ast.Attribute(array, name), [], [_, *_]) if name in REDUCTIONS:
                node.func = self.expression("f", node, f=getattr(np, name))
                node.args = [array]
        return node

    def _dtype(self, node: ast.expr) -> ast.expr:
        meaning = self.meaning(node)
        is_python_type = isinstance(meaning, type) and meaning in DTYPES
        return self.expression("kind", node, kind=DTYPES[meaning]) if is_python_type else node

    def _keyed(self, items: ast.expr, key: ast.expr) -> Any:
        """A list of each item's key, and the item."""
        item = self.fresh()
        match key:
            case ast.Lambda(ast.arguments(args=[ast.arg(name)]), value):
                item = name
            case ast.Attribute(table, "__getitem__" | "get"):
                value = self.expression("table[item]", key, table=table, item=item)
            case _:
                value = self.expression("key(item)", key, key=key, item=item)
        template = "[(value, item) for item in items]"
        return self.expression(template, key, value=value, item=item, items=items)


def _as_product(spec: str) -> str | None:
    letters = "".join(dict.fromkeys(filter(str.isalpha, spec)))
    return PRODUCTS.get(
        spec.translate(str.maketrans(letters, "abc".ljust(len(letters))[: len(letters)], " "))
    )


class Products(Rewriter):
    """`@` as `np.dot`, whose stand-in also takes lists, whole numbers and flags."""

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        if not isinstance(node.op, ast.MatMult):
            return node
        return self.expression("dot(a, b)", node, dot=np.dot, a=node.left, b=node.right)


class Optionals(Rewriter):
    """Lets a variable that is sometimes None serve as an index."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        self.names: set[str] = set()
        for node in ast.walk(function):
            if isinstance(node, ast.Assign) and re.search(r"\bNone\b", ast.unparse(node.value)):
                self.names |= {name.id for name in names_in(node, ast.Store)}

    def _present(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Tuple):
            node.elts = [*map(self._present, node.elts)]
        elif isinstance(node, ast.Name) and node.id in self.names:
            return self.expression("f(x)", node, f=library.present, x=node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        node.slice = self._present(node.slice)
        return node
