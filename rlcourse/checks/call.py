"""The narrow call: the one way in which any check reaches a student's function."""

import contextlib
import json
import linecache
import traceback
import warnings
from typing import Any

from rlcourse.checks import guard, wire
from rlcourse.checks.props import Prop, Stop, TapeEnv


def serve(namespace: dict[str, Any], request: bytes) -> bytes:
    """Call the function that `request` names and describe what happened. Bad answers are fine."""
    asked = wire.unpack(request)
    reply: dict[str, Any] = {}
    printed = guard.Printed()
    called: set[str] = set()
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(printed))
        stack.enter_context(contextlib.redirect_stderr(printed))
        stack.enter_context(warnings.catch_warnings(action="default"))
        warnings.showwarning = lambda message, *_: print("Warning:", message)
        if asked["helpers"] is not None:
            reply["tidied"] = stack.enter_context(guard.tidied(namespace, asked["helpers"]))
        stack.enter_context(guard.noting_package_calls(called))
        try:
            reply |= guard.within(asked["seconds"], lambda: _call(namespace, asked))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reply["fault"] = _describe(error, namespace, asked)
    return json.dumps(reply | {"called": sorted(called), "printed": printed.getvalue()}).encode()


def _call(namespace: dict[str, Any], asked: dict[str, Any]) -> dict[str, Any]:
    function = namespace.get(asked["function"])
    if not callable(function):
        raise Stop("missing", "is not defined. Its cell must run, and keep the function's name.")
    function = getattr(function, "py_func", function)  # a compiled answer is judged as written

    def build(value: Any) -> Any:
        return value.build() if isinstance(value, Prop) else value

    args = [build(value) for value in asked["args"]]
    kwargs = {name: build(value) for name, value in asked["kwargs"].items()}
    if asked["times"] is None:
        value = wire.plain(function(*args, **kwargs))
    else:
        value = wire.plain([function(*args, **kwargs) for _ in range(asked["times"])])
    json.dumps(value)  # an integer too long to print fails here, as the answer's own error
    envs = [env for env in (*args, *kwargs.values()) if isinstance(env, TapeEnv)]
    return {"value": value, "actions": envs[0].actions if envs else []}


def _describe(error: BaseException, namespace: dict[str, Any], asked: dict[str, Any]) -> list[str]:
    """The kind of fault, and words that complete "Your function ..."."""
    if isinstance(error, Stop):
        return [error.kind, str(error)]
    if isinstance(error, wire.NotPlain):
        return ["not_numbers", f"returned {error}."]
    if isinstance(error, guard.Overtime):
        limit = f"{asked['seconds']:g} s"
        return ["loop", f"was still running after {limit} on a small input. Does every loop end?"]
    own = [
        (frame.f_code, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is namespace
    ]
    if isinstance(error, NotImplementedError) and own:
        name = own[-1][0].co_name
        if name == asked["function"]:
            return ["unanswered", "is not answered yet."]
        return ["unanswered", f"calls {name}, which is not answered yet."]
    line = linecache.getline(own[-1][0].co_filename, own[-1][1]).strip() if own else ""
    where = f" at `{line:.120}`" if line else ""
    what = traceback.format_exception_only(error)[-1].strip()
    return ["raised", f"raised an error{where}: {what:.300}"]
