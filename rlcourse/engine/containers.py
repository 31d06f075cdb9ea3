"""Rewrites the displays that Numba lacks, and what names a class's attributes."""

import ast
import functools
import inspect
import types
from typing import Any

from rlcourse.engine import classes, closures, everyday, records
from rlcourse.engine.syntax import Rewriter

NAMESPACE = records.Blueprint(types.SimpleNamespace)


class Containers(Rewriter):
    """A dict with written keys becomes a record, and any other an `everyday.Dict`."""

    def _record(self, blueprint: Any, at: ast.AST, fields: dict[Any, ast.expr]) -> Any:
        new, values = (
            records.maker(blueprint, (*fields,)),
            ast.Tuple([*fields.values()], ast.Load()),
        )
        return self.expression("new(values)", at, new=new, values=values)

    def _is_a_table(self, node: ast.AST) -> bool:
        """Whether a dict is given a name that is used with more than written keys."""
        everything = list(ast.walk(self.function))
        names = [
            ast.unparse(n.targets[0])
            for n in everything
            if isinstance(n, ast.Assign) and n.value is node
        ]
        for other in everything if names else ():
            match other:
                case ast.Attribute(
                    owner, "keys" | "values" | "items" | "update" | "setdefault" | "pop"
                ):
                    pass
                case ast.Subscript(owner, key, ast.Store()) if not isinstance(key, ast.Constant):
                    pass
                case (
                    ast.For(iter=owner)
                    | ast.comprehension(iter=owner)
                    | ast.Compare(comparators=[owner])
                ):
                    pass
                case _:
                    continue
            if ast.unparse(owner) in names:
                return True
        return False

    def visit_Dict(self, node: Any) -> Any:
        keys = [
            getattr(key, "value", None) if isinstance(key, ast.Constant) else None
            for key in node.keys
        ]
        is_record = (
            keys and all(isinstance(key, str) for key in keys) and not self._is_a_table(node)
        )
        self.generic_visit(node)
        if None in node.keys:
            self.refuse("CALL_FUNCTION_EX", node)
        if is_record:
            return self._record(records.KEYED, node, dict(zip(keys, node.values, strict=True)))
        pairs: Any = [
            ast.Tuple([*pair], ast.Load()) for pair in zip(node.keys, node.values, strict=True)
        ]
        template = "f(pairs)" if pairs else "f()"
        return self.expression(template, node, f=dict, pairs=ast.List(pairs, ast.Load()))

    def visit_DictComp(self, node: ast.DictComp) -> Any:
        self.generic_visit(node)
        pairs = ast.ListComp(ast.Tuple([node.key, node.value], ast.Load()), node.generators)
        return self.expression("f(pairs)", node, f=dict, pairs=pairs)

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        self.generic_visit(node)
        return self.expression("f(x)", node, f=set, x=ast.ListComp(node.elt, node.generators))

    def visit_List(self, node: ast.List) -> Any:
        """`[a, *b]` is a sum of lists."""
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store) or not any(
            isinstance(x, ast.Starred) for x in node.elts
        ):
            return node
        pieces = [
            self.expression("[item for item in x]", node, x=x.value, item=self.fresh())
            if isinstance(x, ast.Starred)
            else ast.List([x], ast.Load())
            for x in node.elts
        ]
        return functools.reduce(lambda a, b: self.expression("a + b", node, a=a, b=b), pieces)

    def visit_Call(self, node: ast.Call) -> Any:
        is_table = self.calls(node, dict) and self._is_a_table(node)
        self.generic_visit(node)
        named: Any = {keyword.arg: keyword.value for keyword in node.keywords}
        if named and None not in named and not node.args:
            if is_table:
                pairs: Any = [ast.Tuple([ast.Constant(k), v], ast.Load()) for k, v in named.items()]
                return self.expression("f(pairs)", node, f=dict, pairs=ast.List(pairs, ast.Load()))
            if self.calls(node, dict, types.SimpleNamespace):
                return self._record(
                    records.KEYED if self.calls(node, dict) else NAMESPACE, node, named
                )
        if self.calls(node, functools.partial) and node.args and None not in named:
            values = ast.Tuple([*node.args[1:], *named.values()], ast.Load())
            bind = closures.binder((*named,))
            return self.expression(
                "bind(f, values)", node, bind=bind, f=node.args[0], values=values
            )
        return node


class Classes(Rewriter):
    """Looks up `super().method` and `Class.attribute` beforehand."""

    def visit_Call(self, node: ast.Call) -> Any:
        match node.func:
            case ast.Attribute(ast.Call(ast.Name("super")), name) if "__class__" in self.scope:
                cls = self.scope["__class__"]
                if len(cls.__bases__) == 1 and inspect.isfunction(
                    old := getattr(cls.__base__, name, None)
                ):
                    node.func = self.expression("f", node, f=old)
                    node.args.insert(0, ast.Name(self.function.args.args[0].arg, ast.Load()))
                elif cls.__base__.__init__ is object.__init__ and name == "__init__":
                    return self.expression("None", node)
        return self.generic_visit(node)

    def visit_Return(self, node: Any) -> Any:
        """Numba cannot return an iterator, and takes what `__iter__` would have made it of."""
        if self.function.name == "__iter__" and self.calls(node.value, iter):
            node.value = node.value.args[0]
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        owner, value = self.meaning(node.value), self.meaning(node)
        if owner is dict and node.attr == "fromkeys":
            return self.expression("f", node, f=everyday.fromkeys)
        is_followed = isinstance(owner, type) and classes.can_follow(owner)
        if not is_followed or not isinstance(node.ctx, ast.Load) or value is None:
            return self.generic_visit(node)
        if inspect.ismethod(value):
            parts = {"bind": closures.binder(), "f": value.__func__, "cls": owner}
            return self.expression("bind(f, (cls,))", node, **parts)
        self.scope[name := self.fresh()] = value
        return ast.copy_location(ast.Name(name, ast.Load()), node)
