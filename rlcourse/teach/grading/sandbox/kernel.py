"""The student's process: it confines itself, then runs cells and calls answers on request."""

import contextlib
import importlib
import io
import json
import os
import sys
import tempfile
from typing import IO

from rlcourse.checks.call import serve
from rlcourse.checks.props import Stop
from rlcourse.teach.grading.sandbox import endless, isolation
from rlcourse.teach.grading.sandbox.messages import Kind, receive, send
from rlcourse.teach.grading.sandbox.shell import Order, Shell, exit_if_memory_is_full


def prepare(modules: list[str]) -> Shell:
    """Do the slow part of starting, which is the same for every student."""
    shell = Shell.start()  # first, as libraries look for IPython when they are imported
    for name in ("numpy.random", *modules):
        with contextlib.suppress(Exception):  # the cell that imports it will report this
            importlib.import_module(name)
    isolation.why_unavailable()
    return shell


def answer_requests(shell: Shell, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Serve the grader until it hangs up."""
    _, token, body = receive(requests)
    try:
        _move_in(**json.loads(body))
    except Exception as error:
        send(replies, Kind.REPLY, token, repr(error).encode())
        return
    send(replies, Kind.REPLY, token, b"%d" % os.getpid())

    dumps, loads = json.dumps, json.loads
    warned = False

    def announce(place: str, code: str) -> None:
        send(replies, Kind.STATEMENT, token, dumps([place, code]).encode())

    def stop(loop: str) -> None:
        """An answer is first given the chance to fail in the usual way, which keeps the process."""
        nonlocal warned
        if kind == Kind.CALL and not warned:
            warned = True
            raise Stop("loop", f"is in the loop {loop}, which has no way to end.")
        reason = f"Your code was stopped in the loop {loop}, which has no way to end."
        send(replies, Kind.STOPPED, token, reason.encode())
        os._exit(1)

    endless.watch(stop)
    while True:
        (kind, token, body), warned = receive(requests), False
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), shell.output, shell.output
        if kind == Kind.CALL:
            reply = serve(shell.user_ns, body)
            exit_if_memory_is_full()
        else:
            reply = dumps(shell.carry_out(Order(announce=announce, **loads(body)))).encode()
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
