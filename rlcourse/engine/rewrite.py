"""Rewrites everyday Python that Numba lacks as Python that it has, keeping the line numbers."""

import ast
from types import CodeType
from typing import Any

from rlcourse.engine.containers import Classes, Containers
from rlcourse.engine.expressions import Expressions
from rlcourse.engine.generators import EarlyExits, Generators
from rlcourse.engine.helpers import Comprehensions, Helpers
from rlcourse.engine.keywords import Keywords
from rlcourse.engine.lean import Appends, LazyTraces, Shortlists
from rlcourse.engine.printing import Printing
from rlcourse.engine.sources import definition
from rlcourse.engine.statements import Imports, Pairs, Statements, Windows
from rlcourse.engine.syntax import code_of
from rlcourse.engine.unbound import Narrowing, Unbound

STAGES = (Imports, Classes, Pairs, Printing, Windows, Keywords, Expressions, Containers, Statements)


def rewritten(
    code: CodeType, scope: dict[str, Any], *, users: bool, lean: bool, lazy: bool
) -> tuple[CodeType, str | None]:
    """New code, which reads its enclosing variables from `scope`, and its lazy parameter, if any.

    Code whose source is gone stays as it is.
    """
    function = definition(code)
    if function is None:
        return code, None

    def finish(function: ast.FunctionDef) -> None:
        if users:
            Helpers(function, scope).apply(finish)
            EarlyExits(function, scope).visit(function)
            Narrowing(function, scope).visit(function)
            Unbound(function, scope).apply()
            Generators(function, scope).apply()
        Pairs(function, scope).visit(function)
        Appends(function, scope).visit(function)

    if users:
        scope["__file__"] = code.co_filename
        for stage in (*STAGES, *[Shortlists] * lean, Comprehensions):
            stage(function, scope).visit(function)
    finish(function)
    lazy_name = LazyTraces(function, scope).apply() if lazy else None
    return code_of(function, code.co_filename), lazy_name
