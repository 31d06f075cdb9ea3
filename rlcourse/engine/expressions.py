"""Rewrites expressions that Numba lacks."""

import ast
import copy
import itertools
import math
import operator
import statistics
from typing import Any

import numpy as np
from scipy import special

from rlcourse.engine import everyday, library
from rlcourse.engine.syntax import Rewriter
from rlcourse.engine.unions import fail

PRODUCTS = {  # what np.einsum comes to, with its letters renamed in order of appearance
    **dict.fromkeys(["a,a->", "ab,b->a", "a,ab->b", "ab,bc->ac"], "dot(a, b)"),
    **{"a,ba->b": "dot(b, a)", "ab,a->b": "dot(b, a)", "a,b->ab": "outer(a, b)"},
}
DTYPES = {bool: np.bool_, int: np.int64, float: np.float64}
CONSUMERS = (
    sum,
    max,
    min,
    list,
    sorted,
    set,
    tuple,
    dict,
    np.fromiter,
    math.fsum,
    statistics.fmean,
    statistics.mean,
)
SHAPED = (np.zeros, np.ones, np.empty, np.full)
MAKERS = (np.zeros, np.ones, np.empty, np.array, np.asarray, np.zeros_like, np.ones_like)


class Expressions(Rewriter):
    """Generators, `key=`, keywords that Numba lacks, and Python's types as dtypes."""

    def visit_Call(self, node: ast.Call) -> Any:
        if self.calls(node, map, filter) and len(node.args) > 1:
            return self.visit(self._as_generator(node))
        self.generic_visit(node)
        match node.args:
            case [ast.GeneratorExp() as search] if self.calls(node, any, all):
                return self._first_to_decide(search, self.calls(node, any))
            case [ast.GeneratorExp(item, loops), *_] if self.calls(node, *CONSUMERS):
                node.args[0] = ast.copy_location(ast.ListComp(item, loops), node)
        for keyword in node.keywords:
            if keyword.arg == "dtype":
                keyword.value = self._dtype(keyword.value)
        if getattr(node.func, "attr", "") == "astype" or self.calls(
            node, *MAKERS, np.full, np.fromiter
        ):
            node.args = [*map(self._dtype, node.args)]
        match node:
            case ast.Call(_, [ast.List(sizes), *_]) if self.calls(node, *SHAPED):
                node.args[0] = ast.copy_location(ast.Tuple(sizes, ast.Load()), node)
            case ast.Call(_, [items], []) if self.calls(node, tuple):
                return self.expression("f(items)", node, f=everyday.Tuple, items=items)
            case ast.Call(_, given, [ast.keyword("key", key)]) if self.calls(node, max, min):
                items = given[0] if len(given) == 1 else ast.List(given, ast.Load())
                best = library.highest_by_key if self.calls(node, max) else library.lowest_by_key
                return self.expression("f(pairs)", node, f=best, pairs=self._keyed(items, key))
            case ast.Call(_, [items], [ast.keyword("default", value)]) if self.calls(node, max):
                parts = {"f": library.max_or, "item": self.fresh(), "x": items, "value": value}
                return self.expression("f([item for item in x], value)", node, **parts)
            case ast.Call(_, [items], [ast.keyword("key", key), *rest]) if self.calls(node, sorted):
                pairs = self._keyed(items, key)
                call = self.expression("f(pairs)", node, f=everyday.sorted_by_key, pairs=pairs)
                call.keywords = rest
                return call
            case ast.Call(_, [ast.Constant(str(spec)), a, b], []) if self.calls(node, np.einsum):
                if template := _as_product(spec):
                    return self.expression(template, node, a=a, b=b, dot=np.dot, outer=np.outer)
            case ast.Call(_, _, [ast.keyword("rcond", ast.Constant(None))]):
                node.keywords = []
            case ast.Call(_, [ast.List([])], []) if self.calls(node, np.array):
                return self.expression("zeros(0)", node, zeros=np.zeros)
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
                    both = ast.Tuple(node.args, ast.Load())
                    return self.expression("zip(*f(x))", node, f=library.of_one_length, x=both)
        return node

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(
                ast.Attribute(ast.Name() as items, "sort"), [], [ast.keyword("key"), *_] as options
            ):
                [node] = self.code("items[:] = f(items)", node, items=items.id, f=sorted)
                node.value.keywords = options
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        if ast.unparse(node.slice) == "...":
            node.slice = ast.Slice()
        items = getattr(node.slice, "elts", [node.slice])
        if self.meaning(node.value) is np.r_ and not any(
            isinstance(x, ast.Slice | ast.JoinedStr) or isinstance(getattr(x, "value", 0), str)
            for x in items
        ):
            return self.expression(
                "f(items)", node, f=np.hstack, items=ast.Tuple(items, ast.Load())
            )
        return node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        """Numba loses the value of a `:=`, unless it comes out of a branch."""
        template = "value if yes else never('')"
        node.value = self.expression(
            template, node, value=self.visit(node.value), yes=True, never=fail
        )
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        """`2 ** -n` is a fraction."""
        self.generic_visit(node)
        match node:
            case ast.BinOp(base, ast.Pow(), ast.UnaryOp(ast.USub())):
                node.left = self.expression("1.0 * base", node, base=base)
        return node

    def visit_Assign(self, node: ast.Assign) -> Any:
        """Their stand-ins give sequences, which each loop would begin anew."""
        self.generic_visit(node)
        if self.calls(node.value, reversed, itertools.count, itertools.product):
            node.value = self.expression("f(items)", node, f=iter, items=node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        """In `z[1:] += z[:-1]`, Numba would read what it has just written."""
        table = getattr(node.target, "value", node.target)
        match node.value:
            case ast.Subscript(whole, ast.Slice()) | ast.Attribute(whole, "T"):
                if ast.unparse(whole) == ast.unparse(table):
                    node.value = self.expression("f(x)", node, f=copy.copy, x=node.value)
        return self.generic_visit(node)

    def _first_to_decide(self, search: ast.GeneratorExp, wanted: bool) -> Any:
        """`any` or `all`, which look no further than they must."""
        test = search.elt if wanted else self.expression("not x", search, x=search.elt)
        search.generators[-1].ifs.append(test)
        search.elt = ast.Constant(wanted)
        return self.expression(f"f(search, {not wanted})", search, f=next, search=search)

    def _dtype(self, node: ast.expr) -> ast.expr:
        meaning = self.meaning(node)
        is_python_type = isinstance(meaning, type) and meaning in DTYPES
        return self.expression("kind", node, kind=DTYPES[meaning]) if is_python_type else node

    def _as_generator(self, call: ast.Call) -> Any:
        function, *sources = call.args
        names, f = [self.fresh() for _ in sources], function
        items = (
            sources[0] if len(names) == 1 else ast.Call(ast.Name("zip", ast.Load()), sources, [])
        )
        value, target = f"_f({', '.join(names)})", ", ".join(names)
        match function:
            case ast.Lambda(ast.arguments(args=given, defaults=[]), body) if len(given) == len(
                names
            ):
                value, target, f = "_f", ", ".join(a.arg for a in given), body
            case ast.Constant(None):
                value = target
        template = f"({value} for {target} in _items)"
        if self.calls(call, filter):
            template = f"({target} for {target} in _items if {value})"
        return self.expression(template, call, _f=f, _items=items)

    def _keyed(self, items: ast.expr, key: ast.expr) -> Any:
        """A list of each item's key, and the item."""
        item = self.fresh()
        match key:
            case ast.Lambda(ast.arguments(args=[ast.arg(name)]), value):
                item = name
            case ast.Call(_, [place]) if self.calls(key, operator.itemgetter):
                value = self.expression("item[place]", key, place=place, item=item)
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
