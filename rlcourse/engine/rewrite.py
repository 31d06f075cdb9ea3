"""Rewrites everyday Python that Numba lacks as Python that it has, keeping the line numbers."""

import ast
from types import CodeType
from typing import Any

import numpy as np

from rlcourse.engine import library
from rlcourse.engine.containers import Containers, Placeholders
from rlcourse.engine.helpers import Helpers
from rlcourse.engine.lean import Appends, LazyTraces, Shortlists
from rlcourse.engine.printing import Printing
from rlcourse.engine.sources import definition
from rlcourse.engine.syntax import Rewriter, code_of, names_in

REDUCTIONS = ("max", "min", "mean", "argmax", "argmin", "std")
PRODUCTS = {  # what np.einsum comes to, with its letters renamed in order of appearance
    **dict.fromkeys(["a,a->", "ab,b->a", "a,ab->b", "ab,bc->ac"], "dot(a, b)"),
    **{"a,ba->b": "dot(b, a)", "ab,a->b": "dot(b, a)", "a,b->ab": "outer(a, b)"},
}
NEVER = 2**62
SHORT = "not enough values to unpack"
DTYPES = {bool: np.bool_, int: np.int64, float: np.float64}
CONSUMERS = (sum, max, min, any, all, list, sorted, set, np.fromiter)
MAKERS = (np.zeros, np.ones, np.empty, np.array, np.asarray, np.zeros_like, np.ones_like)


def rewritten(
    code: CodeType, scope: dict[str, Any], *, users: bool, lean: bool, lazy: bool
) -> tuple[CodeType, str | None]:
    """New code, which reads its enclosing variables from `scope`, and its lazy parameter, if any.

    Code whose source is gone stays as it is.
    """
    function = definition(code)
    if function is None:
        return code, None
    if users:
        scope["__file__"] = code.co_filename
        last = Shortlists if lean else Products
        for stage in (
            Imports,
            Pairs,
            Printing,
            Containers,
            Placeholders,
            Horizons,
            Expressions,
            Statements,
            last,
        ):
            stage(function, scope).visit(function)
        Helpers(function, scope).apply()
    Pairs(function, scope).visit(function)
    Appends(function, scope).visit(function)
    lazy_name = LazyTraces(function, scope).apply() if lazy else None
    return code_of(function, code.co_filename), lazy_name


class Imports(Rewriter):
    """Does a function's imports once, beforehand."""

    def visit_Import(self, node: ast.stmt) -> Any:
        exec(compile(ast.Module([node], []), "<import>", "exec"), {}, self.scope)
        return ast.copy_location(ast.Pass(), node)

    visit_ImportFrom = visit_Import


class Pairs(Rewriter):
    """One plain assignment for each name, so that its first value is there to be seen."""

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return self.code("a = b" if node.value else "pass", node, a=node.target, b=node.value)

    def visit_Assign(self, node: ast.Assign) -> Any:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                assigned = {name.id for name in names_in(node, ast.Store)}
                is_free = not assigned & {name.id for name in names_in(node, ast.Load)}
                if is_free and all(isinstance(target, ast.Name) for target in targets):
                    pairs = zip(targets, values, strict=True)
                    return [self.code("a = b", node, a=a, b=b)[0] for a, b in pairs]
            case ast.Assign([ast.Tuple(targets)], ast.Call(_, [ast.Starred(rows)]) as call) if (
                self.calls(call, zip) and not any(isinstance(t, ast.Starred) for t in targets)
            ):
                parts = {"table": self.fresh(), "row": self.fresh()}
                lines = self.code("table = rows", node, **parts, rows=rows)
                for i, target in enumerate(targets):
                    lines += self.code(f"a = [row[{i}] for row in table]", node, **parts, a=target)
                return lines
        return node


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
