"""Helps Numba to see what containers hold, and stands lists and dicts in for other kinds."""

import ast
import collections
from typing import Any

from rlcourse.engine import internals, library
from rlcourse.engine.syntax import Rewriter, names_in

NEVER_APPEND = "if len(first) < 0: first.append(item)"


class Containers(Rewriter):
    """A deque becomes a list, and a defaultdict a dict."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        self.limits: dict[str, str] = {}  # the name of each bounded deque's `maxlen`
        self.defaults: dict[str, ast.expr] = {}
        for node in ast.walk(function):
            match node:
                case ast.Assign([ast.Name(name)], ast.Call() as call):
                    self._note(name, call)

    def _note(self, name: str, call: Any) -> None:
        if self.calls(call, collections.deque):
            limits = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
            if limits and self._stays_here(name):
                call.limit = self.limits.setdefault(name, self.fresh()), limits[0]
            call.as_list = not limits or name in self.limits
        elif self.calls(call, collections.Counter) and not call.args and self._stays_here(name):
            self.defaults[name], call.as_dict = ast.Constant(0), True
        elif self.calls(call, collections.defaultdict) and self._stays_here(name):
            match call.args:
                case [ast.Lambda(body=default)]:
                    self.defaults[name] = default
                case [ast.Name("list")]:
                    self.defaults[name] = self.expression("f()", call, f=library.no_numbers)
                case [ast.Name("int" | "float" as kind)]:
                    self.defaults[name] = ast.Constant(0 if kind == "int" else 0.0)
            call.as_dict = name in self.defaults

    def _stays_here(self, name: str) -> bool:
        """Whether nothing can add to it unseen: it gets no second name, and no `extend`."""
        escapes: list[Any] = []
        for node in ast.walk(self.function):
            match node:
                case ast.Call(called, given) if not self._only_reads(called):
                    escapes += given
                case ast.Assign(value=value) | ast.Return(value) | ast.AugAssign(value):
                    escapes += getattr(value, "elts", [value])
                case ast.Attribute(value, "extend" | "insert" | "appendleft"):
                    escapes.append(value)
        return not any(getattr(node, "id", None) == name for node in escapes)

    def _only_reads(self, called: ast.expr) -> bool:
        return str(getattr(self.meaning(called), "__module__", "")).startswith(
            ("builtins", "numpy")
        )

    def _keepable(self, node: ast.expr) -> ast.expr:
        """A new list, as the kind that Numba can keep in a dict."""
        if ast.unparse(node) == "[]":
            return self.expression("f()", node, f=library.no_numbers)
        is_list = isinstance(node, ast.List | ast.ListComp)
        return self.expression("f(x)", node, f=library.keepable, x=node) if is_list else node

    def visit_Dict(self, node: ast.Dict) -> Any:
        node.values = [*map(self._keepable, node.values)]
        return self.generic_visit(node)

    def visit_DictComp(self, node: ast.DictComp) -> Any:
        node.value = self._keepable(node.value)
        return self.generic_visit(node)

    def visit_ListComp(self, node: ast.ListComp) -> Any:
        if ast.unparse(node.elt) == "[]":
            node.elt = self._keepable(node.elt)
        return self.generic_visit(node)

    def visit_Call(self, node: Any) -> Any:
        if getattr(node.func, "attr", "") == "setdefault" and ast.unparse(node.args[-1]) == "[]":
            node.args[-1] = self.expression("f()", node, f=library.no_numbers)
        self.generic_visit(node)
        if self.calls(node, list) and not node.args:
            return self.expression("[]", node)
        if getattr(node, "as_dict", False):
            return self.expression("{}", node)
        if getattr(node, "as_list", False):
            items = node.args[0] if node.args else ast.List([], ast.Load())
            made = (
                items if isinstance(items, ast.List) else self.expression("list(x)", node, x=items)
            )
            if not hasattr(node, "limit") or ast.unparse(made) == "[]":
                return made
            return self.expression("f(x, n)", node, f=library.trimmed, x=made, n=node.limit[0])
        match node:
            case ast.Call(ast.Attribute(queue, "popleft"), []):
                return self.expression("queue.pop(0)", node, queue=queue)
        return node

    def visit_Expr(self, node: ast.Expr) -> Any:
        self.generic_visit(node)
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(name), "append")) if name in self.limits:
                template = "if len(queue) > limit: queue.pop(0)"
                return [node, *self.code(template, node, queue=name, limit=self.limits[name])]
        return node

    def visit(self, node: ast.AST) -> Any:
        """Numba learns what a dict holds only from an assignment, so add one that never runs."""
        hints = []
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Return):
            inside = list(ast.walk(node))
            if not any(isinstance(part, ast.comprehension | ast.Lambda) for part in inside):
                for part in inside:
                    if parts := self._entry(part) or self._lookup(part):
                        hints += self.code("if len(d) < 0: d[key] = default", node, **parts)
        if isinstance(node, ast.Assign) and (limit := getattr(node.value, "limit", None)):
            hints += self.code("name = value", node, name=limit[0], value=limit[1])
        new = super().visit(node)
        return [*hints, *(new if isinstance(new, list) else [new])] if hints else new

    def _lookup(self, node: ast.AST) -> dict[str, Any]:
        """The parts of `d.get(key, default)`."""
        match node:
            case ast.Call(ast.Attribute(ast.Name(d), "get" | "setdefault"), [key, default]):
                if d in self.locals and ast.unparse(default) != "None":
                    if ast.unparse(default) == "[]":
                        default = self.expression("f()", node, f=library.no_numbers)
                    return {"d": d, "key": key, "default": default}
        return {}

    def _entry(self, node: Any) -> dict[str, Any]:
        """The parts of `d[key]`, if d is a defaultdict."""
        name = getattr(getattr(node, "value", None), "id", "")
        if name not in self.defaults or not isinstance(node, ast.Subscript):
            return {}
        return {"d": name, "key": node.slice, "default": self.defaults[name]}

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and (parts := self._entry(node)):
            return self.expression("d.setdefault(key, default)", node, **parts)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if not (parts := self._entry(node.target)):
            return node
        template = "k = key\nd.setdefault(k, default)\nd[k] += 0"
        *first, then = self.code(template, node, **parts, k=self.fresh())
        then.op, then.value = node.op, node.value
        return [*first, then]


class Restarts(Rewriter):
    """Shows what an empty list will hold when its name also gets other lists, as in `ties = [a]`.

    Numba learns that from an `append`, but only if the name can stand for no other list there.
    """

    def generic_visit(self, node: ast.AST) -> Any:
        for field in ("body", "orelse"):
            if isinstance(lines := getattr(node, field, None), list):
                for line in list(lines):
                    match line:
                        case ast.Assign([ast.Name(name)], ast.List([])):
                            self._hint(name, lines, lines.index(line))
        return super().generic_visit(node)

    def _hint(self, name: str, lines: list[Any], place: int) -> None:
        """Give the empty list a name of its own, and a twin of each `append` that never runs."""
        later = [node for line in lines[place + 1 :] for node in ast.walk(line)]
        assigned = (n for n in later if isinstance(n, ast.Assign) and ast.unparse(n.value) != "[]")
        if not any(n.id == name for line in assigned for n in names_in(line, ast.Store)):
            return
        parts = {"first": self.fresh(), "items": name}
        blocks = [lines, *(getattr(n, field, None) for n in later for field in ("body", "orelse"))]
        for block in (block for block in blocks if isinstance(block, list)):
            for line in [line for line in block if line in later]:
                match line:
                    case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner), "append"), [item])):
                        if owner == name:
                            [hint] = self.code(NEVER_APPEND, line, **parts, item=item)
                            block.insert(block.index(line), hint)
        lines[place : place + 1] = self.code("first = []\nitems = first", lines[place], **parts)


class Placeholders(Rewriter):
    """Lets `[0] * n` and `[None] * n` take their type from what is put in them later."""

    def __init__(self, function: ast.FunctionDef, scope: dict[str, Any]) -> None:
        super().__init__(function, scope)
        self.lists: set[str] = set()
        self.empty: set[str] = set()
        self.tests_none = any(isinstance(node, ast.Is | ast.IsNot) for node in ast.walk(function))

    def visit_Assign(self, node: ast.Assign) -> Any:
        match node:
            case ast.Assign([ast.Tuple(targets) as left]) if any(map(self._is_entry, targets)):
                return self._one_by_one(node, left)
            case ast.Assign([ast.Name(name)], ast.List([])):
                self.empty.add(name)
            case ast.Assign(
                [ast.Name(name)], ast.BinOp(ast.List([ast.Constant(0)]), ast.Mult(), n)
            ):
                if ast.unparse(node.value).startswith("[0]"):
                    return self._blank(node, name, n, "[0]")
            case ast.Assign(
                [ast.Name(name)], ast.BinOp(ast.List([ast.Constant(None)]), ast.Mult(), n)
            ) if not self.tests_none:
                return self._blank(node, name, n, "[]")
            case ast.Assign([ast.Subscript(ast.Name(name), where)], value) if name in self.lists:
                if not isinstance(where, ast.Slice):
                    template = (
                        "item = value\nif len(items) < 0: items.append(item)\nitems[i] = item"
                    )
                    return self.code(
                        template, node, item=self.fresh(), value=value, items=name, i=where
                    )
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        match node.target, node.op, node.value:
            case ast.Name(name), ast.Add(), ast.List([item]) if name in self.empty:
                return self.code("items.append(item)", node, items=name, item=item)
            case ast.Subscript(ast.Name(name)), _, _ if name in self.lists:
                hint = self.code(
                    "if len(items) < 0: items.append(x)", node, items=name, x=node.value
                )
                return [*hint, node]
        return node

    def _is_entry(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Subscript) and ast.unparse(node.value) in self.lists

    def _one_by_one(self, node: ast.Assign, left: ast.Tuple) -> Any:
        """Unpack into new names, and then assign each target on a line of its own."""
        lines: list[Any] = [node]
        for i, target in enumerate(left.elts):
            name = ast.copy_location(ast.Name(self.fresh(), ast.Store()), node)
            if isinstance(target, ast.Starred):
                left.elts[i], target = ast.Starred(name, ast.Store()), target.value
            else:
                left.elts[i] = name
            new = self.visit(self.code("a = b", node, a=target, b=name.id)[0])
            lines += new if isinstance(new, list) else [new]
        return lines

    def _blank(self, node: ast.AST, name: str, n: ast.expr, first: str) -> Any:
        self.lists.add(name)
        template = f"size = n\nitems = {first}\nfill(items, size)"
        return self.code(
            template, node, size=self.fresh(), n=n, items=name, fill=internals.zero_fill
        )
