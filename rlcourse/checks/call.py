"""The narrow call: the one way in which any check reaches a student's function."""

import contextlib
import functools
import json
import traceback
import warnings
from typing import Any

from rlcourse.checks import agents, guard, wire
from rlcourse.checks.props import Stop, TapeEnv, built
from rlcourse.checks.watch import line_that_writes


def serve(namespace: dict[str, Any], request: bytes) -> bytes:
    """Make the calls that `request` lists and describe what happened. Bad answers are fine.

    The list of replies ends early after an endless loop, or once it is large.
    """
    if request.startswith((agents.START, agents.STEP, agents.FINISH)):
        return agents.serve_agents(namespace, request)
    asked = wire.unpack(request)
    replies: list[str] = []
    printed = guard.Printed()
    called: set[str] = set()
    tidied = False
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(printed))
        stack.enter_context(contextlib.redirect_stderr(printed))
        stack.enter_context(warnings.catch_warnings(action="default"))
        warnings.showwarning = lambda message, *_: print("Warning:", message)
        if asked["helpers"] is not None:
            tidied = stack.enter_context(guard.tidied(namespace, asked["helpers"]))
        limit = stack.enter_context(guard.TimeLimit(asked["brief"] or asked["seconds"], namespace))
        keep_noting = stack.enter_context(guard.noting_package_calls(called))
        room = wire.MAX_REPLY_BYTES // 4
        for call in asked["calls"]:
            try:
                keep_noting()
                replies.append(limit.call(_call, namespace, asked, call))
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                fault = _describe(error, namespace, asked)
                replies.append(json.dumps({"fault": fault}))
                if fault[0] in ("loop", "slow"):
                    break
            if (room := room - len(replies[-1])) < 0:
                break
    notes = json.dumps({"called": sorted(called), "printed": printed.beginning(), "tidied": tidied})
    return f'{notes[:-1]}, "replies": [{",".join(replies)}]}}'.encode()


def _call(namespace: dict[str, Any], asked: dict[str, Any], call: dict[str, Any]) -> str:
    function = namespace.get(asked["function"])
    if not callable(function):
        raise Stop("missing", "is not defined. Its cell must run, and keep the function's name.")
    function = getattr(function, "py_func", function)  # a compiled answer is judged as written
    args = [*map(built, call["args"])]
    kwargs = {name: built(value) for name, value in call["kwargs"].items()}
    run = functools.partial(function, *args, **kwargs)
    reply = {}
    if asked["watch"]:
        value, reply["line"] = line_that_writes(run, namespace, *asked["watch"])
    elif call["times"] is not None:
        value = [run() for _ in range(call["times"])]
    else:
        value = run()
    envs = [env for env in (*args, *kwargs.values()) if isinstance(env, TapeEnv)]
    # An integer too long to print fails here, as the answer's own error.
    return json.dumps(reply | {"value": wire.plain(value), "actions": envs and envs[0].actions})


def _describe(error: BaseException, namespace: dict[str, Any], asked: dict[str, Any]) -> list[str]:
    """The kind of fault, and words that complete "Your function ..."."""
    if isinstance(error, Stop):
        return [error.kind, str(error)]
    if isinstance(error, wire.NotPlain):
        return ["not_numbers", f"returned {error}."]
    if isinstance(error, guard.Overtime):
        if asked["brief"]:
            return ["slow", "took far too long on this case."]
        limit = f"{asked['seconds']:g} s"
        return ["loop", f"was still running after {limit} on a small input. Does every loop end?"]
    name, line = guard.own_line(error, namespace)
    if isinstance(error, NotImplementedError) and name:
        if name == asked["function"]:
            return ["unanswered", "is not answered yet."]
        return ["unanswered", f"calls {name}, which is not answered yet."]
    where = f" at `{line:.120}`" if line else ""
    what = traceback.format_exception_only(error)[-1].strip()
    return ["raised", f"raised an error{where}: {what:.300}"]
