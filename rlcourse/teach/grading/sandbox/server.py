"""The fork server: a fresh interpreter that loads the libraries once and forks each kernel.

It never reads a kernel's pipes, so it holds nothing of any student or any check to pass on.
"""

import contextlib
import gc
import os
import shutil
import signal
import socket
import sys

from rlcourse.teach.grading.sandbox.kernel import answer_requests, prepare


def main() -> None:
    """Fork a kernel for each pair of pipes sent to stdin, and kill it at the next message."""
    control = socket.socket(fileno=os.dup(0))
    try:
        shell = prepare(sys.argv[1:])
    except OSError as error:  # such as a full disk
        socket.recv_fds(control, 1, 2)
        return control.sendall(str(error).encode())
    gc.freeze()  # or a kernel's collector would copy every page
    with contextlib.suppress(ConnectionError):
        while pipes := socket.recv_fds(control, 1, 2)[1]:
            pid = os.fork()
            if pid == 0:
                try:
                    control.close()
                    os.setpgid(0, 0)
                    with open(pipes[0], "rb") as requests, open(pipes[1], "wb") as replies:
                        answer_requests(shell, requests, replies)
                finally:
                    os._exit(1)
            for pipe in pipes:
                os.close(pipe)
            try:
                control.sendall(b"+")
                control.recv(1)
            finally:
                for kill in (os.killpg, os.kill):
                    with contextlib.suppress(OSError):
                        kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            control.sendall(b".")
    shutil.rmtree(os.getcwd(), ignore_errors=True)  # the grader may have been killed
    os._exit(0)
