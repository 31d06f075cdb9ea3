"""The student's process: it confines itself, then runs cells and calls answers on request."""

import contextlib
import importlib
import io
import json
import os
import sys
import tempfile
import warnings
from functools import partial
from typing import IO

from rlcourse.checks.call import serve
from rlcourse.teach.grading.sandbox import isolation
from rlcourse.teach.grading.sandbox.shell import Shell, exit_if_memory_is_full
from rlcourse.teach.grading.sandbox.wire import Kind, receive, send


def prepare(modules: list[str]) -> Shell:
    """Do the slow part of starting, which is the same for every student."""
    for name in ("numpy.random", *modules):
        with contextlib.suppress(Exception):  # the cell that imports it will report this
            importlib.import_module(name)
    isolation.why_unavailable()
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    return Shell()


def answer_requests(shell: Shell, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Serve the grader until it hangs up."""
    _, token, body = receive(requests)
    try:
        _move_in(**json.loads(body))
    except Exception as error:
        send(replies, Kind.REPLY, token, repr(error).encode())
        return
    send(replies, Kind.REPLY, token, b"%d" % os.getpid())

    def announce(token: bytes, statement: int) -> None:
        send(replies, Kind.STATEMENT, token, b"%d" % statement)

    dumps, loads = json.dumps, json.loads
    while True:
        kind, token, body = receive(requests)
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), shell.output, shell.output
        if kind == Kind.CALL:
            reply = serve(shell.namespace, body)
            exit_if_memory_is_full()
        else:
            reply = dumps(shell.run(partial(announce, token), **loads(body))).encode()
        send(replies, Kind.REPLY, token, reply)


def _move_in(scratch: str, confinement: dict | None) -> None:
    with open(os.devnull, "r+b") as nowhere:
        for descriptor in (0, 1, 2):
            os.dup2(nowhere.fileno(), descriptor)
    os.chdir(scratch)
    os.environ.update(HOME=scratch, TMPDIR=scratch)
    tempfile.tempdir = scratch
    sys.path.append(scratch)  # last, so that a handed-in module never replaces an installed one
    if confinement:
        isolation.confine(scratch, **confinement)


def main() -> None:
    """Be one kernel on stdin and stdout, for systems that cannot fork."""
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    answer_requests(prepare(sys.argv[1:]), requests, replies)
