"""Runs a function compiled: in the leanest form that it allows, or else not at all."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlcourse.engine import advice, entry
from rlcourse.engine.arguments import Arguments
from rlcourse.engine.internals import global_compiler_lock
from rlcourse.engine.sources import is_ours
from rlcourse.engine.threads import here, in_threads, shielded
from rlcourse.engine.translate import Translator

_entries: dict[Any, Callable[..., Any] | Exception] = {}


class Approach(NamedTuple):
    """One way to compile a call."""

    lean: bool  # sparse vectors, states as tuples, and ties with no array
    lazy: bool  # lazy traces


APPROACHES = [Approach(True, True), Approach(True, False), Approach(False, False)]


def call(
    function: Any,
    given: dict[str, Any],
    plain: Callable[[], Any],
    *,
    trusted: bool,
    told: set[str],
) -> Any:
    """Call a function compiled. If a user's code prevents that, say why and call `plain`.

    Only our own function, on checked arguments, is `trusted` to run without bounds checks.
    `told` collects what has been said, so that it is said once.
    """
    finish: list[Callable[[], Any]] = []  # what is left to do in the caller's own thread

    def work() -> None:
        with shielded():
            found = _find(function, given, trusted)
            if isinstance(found, str):
                _give_up(found, told)
                return finish.append(plain)
            arguments, code = found
            if arguments.remote:  # an environment may belong to a thread, as a window does
                return finish.append(lambda: arguments.run(code))
            result = arguments.run(code)
            finish.append(lambda: result)

    in_threads(work)
    return finish[0]()


def _give_up(message: str, told: set[str]) -> None:
    if here.team:
        here.team.slow = True
    with global_compiler_lock:
        if message not in told:
            print(message)
        told.add(message)


def call_briefly(function: Any, values: tuple[Any, ...], trusted: bool) -> Any:
    """Call a short loop of ours, with as little ado as can be."""
    key = function, entry.kind_of(values), *map(entry.columns_of, values)
    if key not in _entries:
        with shielded():
            found = _find(function, {f"a{i}": value for i, value in enumerate(values)}, trusted)
        if isinstance(found, str):
            raise TypeError(f"{function.__name__} takes float arrays and numbers")
        _entries[key] = found[1]
    return _entries[key](*values)  # type: ignore[operator]


def _find(function: Any, given: dict[str, Any], trusted: bool) -> Any:
    """The arguments and the machine code for a call, or else a message that says why not."""
    for lean, lazy in APPROACHES:
        translator = Translator(checked=not trusted, lean=lean)
        try:
            copy = translator.copy(function, lazy)
        except Exception as refusal:  # a user's code may hold anything
            if trusted:
                raise
            return advice.explain(function, refusal, translator.files)
        try:
            arguments = Arguments(given, translator, trusted)
        except (RecursionError, SyntaxError, ImportError, NameError) as refusal:
            return advice.explain(function, refusal, translator.files)
        if lazy and copy.lazy:
            if not arguments.may_be_lazy(copy.lazy):
                continue
            arguments.make_lazy(copy.lazy)
        code = _shared_global(translator, arguments) or _compiled(function, copy, arguments)
        if not isinstance(code, Exception):
            return arguments, code
        if trusted and not translator.met_users_code:
            raise code
        error = code
    return advice.explain(function, error, translator.files)


def _shared_global(translator: Translator, arguments: Arguments) -> Exception | None:
    """Compiled code would not see a global array change through an argument."""
    for name, array in translator.frozen.items():
        for other in arguments.leaves():
            if isinstance(other, np.ndarray) and np.may_share_memory(array, other):
                return TypeError(f"the global array {name} is also an argument")
    return None


def _compiled(function: Any, copy: Any, arguments: Arguments) -> Callable[..., Any] | Exception:
    try:
        kinds = tuple((entry.kind_of(x), entry.columns_of(x)) for x in arguments.values.values())
    except Exception as error:  # Numba has no type for an argument
        return error
    key = copy.dispatcher, kinds
    if key not in _entries:
        with global_compiler_lock:
            if key not in _entries:
                _entries[key] = _compile(function, copy, arguments, kinds)
    return _entries[key]


def _compile(function: Any, copy: Any, arguments: Arguments, kinds: Any) -> Any:
    def make(name: str = "entry") -> Any:
        return entry.build(copy.dispatcher, [*arguments.values.values()], arguments.trusted, name)

    try:
        if not is_ours(function) or arguments.translator.met_users_code:
            return entry.entry_point(make())
        what = function.__module__, function.__qualname__, arguments.trusted, kinds
        return entry.cached(repr(what), make)
    except Exception as error:  # Numba reports what it lacks in errors of many classes
        return error
