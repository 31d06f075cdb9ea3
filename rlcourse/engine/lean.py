"""Rewrites that only save time. If the result does not compile, the function is tried without."""

import ast
from typing import Any

import numpy as np

from rlcourse.engine import internals, ties, traces
from rlcourse.engine.syntax import Rewriter, names_in


class Shortlists(Rewriter):
    """Finds the best actions without making an array or a list of them."""

    def _positions(self, call: Any) -> Any:
        match call:
            case ast.Call(args=[ast.Compare(left, [ast.Eq()], [right])], keywords=[]):
                return self.expression("f(a, b)", call, f=ties.where_equal, a=left, b=right)
        return None

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(values, "max" | "argmax" | "mean" as name), [], []):
                return self.expression("f(values)", node, f=getattr(np, name), values=values)
            case ast.Call(_, [values], []) if self.calls(node, max):
                return self.expression("f(values)", node, f=ties.largest, values=values)
        return self.calls(node, np.flatnonzero) and self._positions(node) or node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        is_first = self.calls(node.value, np.where, np.nonzero) and ast.unparse(node.slice) == "0"
        return is_first and self._positions(node.value) or node

    def visit_Assign(self, node: ast.Assign) -> Any:
        self.generic_visit(node)
        match node:
            case ast.Assign([ast.Name(name)], ast.ListComp(ast.Name(a), [loop])) if loop.ifs:
                if not self._only_picked_from(name) or len(getattr(loop.iter, "args", ())) != 1:
                    return node
                (over,) = loop.iter.args  # type: ignore[attr-defined]
                if self.calls(loop.iter, range) and ast.unparse(loop.target) == a:
                    head = "n = over\nfound = none(n)\nfor target in range(n):"
                elif self.calls(loop.iter, enumerate) and ast.unparse(loop.target).startswith(
                    f"({a},"
                ):
                    head = "n = over\nfound = none(len(n))\nfor target in enumerate(n):"
                else:
                    return node
                private = {n.id: self.fresh() for n in names_in(loop.target, ast.Store)}
                for tree in (loop.target, *loop.ifs):
                    for used in names_in(tree, ast.expr_context):
                        used.id = private.get(used.id, used.id)
                test = loop.ifs[0] if len(loop.ifs) == 1 else ast.BoolOp(ast.And(), loop.ifs)
                return self.code(
                    head + "\n if test: found = add(found, a)\nname = found",
                    node,
                    **{"n": self.fresh(), "found": self.fresh(), "a": private[a], "name": name},
                    **{"over": over, "target": loop.target, "test": test},
                    **{"none": ties.no_ties, "add": ties.including},
                )
        return node

    def _only_picked_from(self, name: str) -> bool:
        """Whether the name is only measured, indexed or chosen from, as any sequence may be."""
        allowed = []
        for node in ast.walk(self.function):
            match node:
                case ast.Subscript(value, index, ast.Load()) if not isinstance(index, ast.Slice):
                    allowed.append(value)
                case ast.Call(ast.Name("len") | ast.Attribute(attr="choice"), [value], []):
                    allowed.append(value)
        return all(n in allowed for n in names_in(self.function, ast.Load) if n.id == name)


class Appends(Rewriter):
    """Leaves Numba's own `append` for the times when a list has to grow."""

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(name), "append"), [item]) if name in self.locals:
                template = "item = value\nif not quickly(items, item): items.append(item)"
                parts = {"item": self.fresh(), "value": item, "items": name}
                return self.code(template, node, **parts, quickly=internals.append_if_room)
        return node


class LazyTraces(Rewriter):
    """Makes w and z lazy, after `z = np.zeros_like(w)`, if they are used as in the listings."""

    def apply(self) -> str | None:
        """Returns the name of the weights, if it did."""
        arguments = self.function.args
        parameters = [a.arg for a in (*arguments.args, *arguments.kwonlyargs)]
        for i, statement in enumerate(self.function.body):
            match statement:
                case ast.Assign([ast.Name(z)], ast.Call(args=[ast.Name(w)], keywords=[]) as call):
                    if self.calls(call, np.zeros_like) and w in parameters and z not in parameters:
                        return w if self._rewrite(i, w, z) else None
        return None

    def _rewrite(self, i: int, w: str, z: str) -> bool:
        body = self.function.body
        known, returned = list(ast.walk(body[i])), []
        for node in ast.walk(self.function):
            known += _known_uses(node, w, z)
            if isinstance(node, ast.Return) and node.value:
                parts = getattr(node.value, "elts", [node.value])
                returned += [part for part in parts if getattr(part, "id", None) == w]
        uses = [n for n in names_in(self.function, ast.expr_context) if n.id in (w, z)]
        if not all(use in known or use in returned for use in uses):
            return False
        ledger, array, pending = self.fresh(), self.fresh(), self.fresh()
        for name in returned:
            name.id = array
        names = {"ledger": ledger, "array": array, "pending": pending, "w": w, "z": z}
        body[i : i + 1] = self.code("z = pending", body[i], **names)
        start = "ledger = w\narray = ledger.w\nw, pending = split(ledger)"
        body[:0] = self.code(start, body[0], **names, split=traces.weights_and_traces)
        return True


def _known_uses(node: ast.AST, w: str, z: str) -> list[Any]:
    """The names in a node that are used in a way that `traces` gives the right meaning."""
    match node:
        case ast.AugAssign(ast.Name(), ast.Add(), ast.BinOp(_, ast.Mult(), ast.Name() as last)) if (
            ast.unparse(node.target) == w and last.id == z
        ):
            return [node.target, last]
        case ast.AugAssign(target, ast.Add() | ast.Mult()) if _whole(target).id == z:
            return [_whole(target)]
        case ast.Assign([ast.Subscript(ast.Name() as name, where)], ast.Constant(0)):
            rows = where.elts[0] if isinstance(where, ast.Tuple) else where
            is_known = ast.unparse(where) == ":" or isinstance(rows, ast.Compare)
            return [name] if name.id == z and is_known else []
        case ast.BinOp(left, ast.MatMult(), right):
            return [name for name in map(_whole, (left, right)) if name.id == w]
        case ast.Call(ast.Attribute(ast.Name() as name, "copy"), []) if name.id == w:
            return [name]
    return []


def _whole(node: ast.AST) -> ast.Name:
    """The name in `name` or `name[:, a]`. For anything else, an empty one."""
    match node:
        case ast.Name():
            return node
        case ast.Subscript(ast.Name() as name, ast.Tuple([ast.Slice(None, None, None), _])):
            return name
    return ast.Name("")
