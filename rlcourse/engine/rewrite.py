"""Rewrites everyday Python that Numba lacks as Python that it has, keeping the line numbers."""

from types import CodeType
from typing import Any

from rlcourse.engine.containers import Containers, Placeholders, Restarts
from rlcourse.engine.expressions import Expressions, Optionals, Products
from rlcourse.engine.helpers import Helpers
from rlcourse.engine.lean import Appends, LazyTraces, Shortlists
from rlcourse.engine.printing import Printing
from rlcourse.engine.sources import definition
from rlcourse.engine.statements import Horizons, Imports, Keywords, Pairs, Statements
from rlcourse.engine.syntax import code_of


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
            Restarts,
            Horizons,
            Optionals,
            Keywords,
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
