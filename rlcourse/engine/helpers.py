"""Lifts inner functions out of the function that defines them."""

import ast
import inspect
from typing import Any

from rlcourse.engine.syntax import Rewriter, code_of, names_in


class Helpers(Rewriter):
    """Turns an inner function into an outer one that is handed the variables that it reads.

    Numba would paste it in at each call, which fails for defaults, keywords and comprehensions.
    """

    def apply(self) -> None:
        """Lift each inner function that is defined once and only ever called."""
        while any(map(self._lift, list(ast.walk(self.function)))):
            pass

    def _lift(self, node: ast.AST) -> bool:
        match node:
            case ast.FunctionDef(name, decorator_list=[]) if node is not self.function:
                inner = node
            case ast.Assign([ast.Name(name)], ast.Lambda(parameters, value)):
                inner = self.code("def f(): return value", node, value=value)[0]
                inner.name, inner.args = name, parameters
            case _:
                return False
        everything = list(ast.walk(self.function))
        calls = [n for n in everything if isinstance(n, ast.Call) and ast.unparse(n.func) == name]
        mentions = [n for n in everything if name in (getattr(n, "id", 0), getattr(n, "name", 0))]
        defaults = [*inner.args.defaults, *filter(None, inner.args.kw_defaults)]
        if len(mentions) != len(calls) + 1 or not all(
            isinstance(d, ast.Constant) for d in defaults
        ):
            return False
        if any(isinstance(n, ast.Nonlocal) or n in calls for n in ast.walk(inner)):
            return False
        shared = self._shared(inner)
        if shared is None or self._shadowed(calls, shared):
            return False
        inner.args.args[:0] = map(ast.arg, shared)
        name_outside = self.fresh()
        for call in calls:
            call.func = ast.copy_location(ast.Name(name_outside, ast.Load()), call)
            call.args[:0] = [ast.Name(variable, ast.Load()) for variable in shared]
        module = ast.fix_missing_locations(ast.Module([inner], []))
        made: dict[str, Any] = {}
        exec(compile(module, self.scope["__file__"], "exec"), self.scope, made)
        self.scope[name_outside] = made[name]
        for parent in everything:
            for field in ("body", "orelse"):
                if isinstance(lines := getattr(parent, field, None), list) and node in lines:
                    lines[lines.index(node)] = ast.copy_location(ast.Pass(), node)
        return True

    def _shared(self, inner: ast.FunctionDef) -> list[str] | None:
        """The outer variables that it reads. None if one is another inner function."""
        for node in ast.walk(inner):
            if isinstance(node, ast.arg):
                node.annotation = None
        inner.returns = None
        outer = self.code(f"def f({', '.join(self.locals)}): pass", inner)[0]
        outer.body = [inner]
        (code,) = filter(inspect.iscode, code_of(outer, "").co_consts)
        functions = {
            node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0])
            for node in ast.walk(self.function)
            if isinstance(node, ast.FunctionDef)
            or isinstance(node, ast.Assign)
            and isinstance(node.value, ast.Lambda)
        }
        return None if functions & {*code.co_freevars} else list(code.co_freevars)

    def _shadowed(self, calls: list[ast.Call], shared: list[str]) -> bool:
        """Whether one of these names means something else at one of these calls."""
        for node in ast.walk(self.function):
            if isinstance(node, ast.FunctionDef | ast.Lambda) and node is not self.function:
                own = {a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)}
                own |= {name.id for name in names_in(node, ast.Store)}
            elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
                own = {n.id for loop in node.generators for n in names_in(loop.target, ast.Store)}
            else:
                continue
            if own & {*shared} and any(n in calls for n in ast.walk(node)):
                return True
        return False
