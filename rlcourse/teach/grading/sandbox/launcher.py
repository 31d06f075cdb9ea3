"""Starting students' processes: forked from a warm server where possible, else from cold."""

import contextlib
import os
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import rlcourse
from rlcourse.errors import CourseError

_INHERITED = "PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "SYSTEMROOT"
_FIXED = {
    "MALLOC_ARENA_MAX": "2",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    "NUMBA_NUM_THREADS": "2",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}


@dataclass(frozen=True)
class Kernel:
    """The pipes to a running student's process."""

    requests: IO[bytes]
    replies: IO[bytes]


class Launcher:
    """Starts one kernel at a time, with `modules` already imported."""

    def __init__(self, modules: list[str], warm: bool) -> None:
        self.modules = modules
        self.warm = warm
        self.home = Path(tempfile.gettempdir())
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    @contextlib.contextmanager
    def kernel(self) -> Iterator[Kernel]:
        """A new process, which is dead when the block ends."""
        with self._forked() if self.warm else self._cold() as kernel:
            try:
                yield kernel
            finally:
                with contextlib.suppress(OSError):  # a request may be stuck in the buffer
                    kernel.requests.close()
                kernel.replies.close()

    def close(self) -> None:
        """Stop the fork server. The next kernel starts another."""
        if self._server:
            (process, control), self._server = self._server, None
            control.close()
            process.wait()
            self.home = Path(tempfile.gettempdir())

    @contextlib.contextmanager
    def _forked(self) -> Iterator[Kernel]:
        if self._server is None:
            self.home = Path(tempfile.mkdtemp(prefix="rlcourse-"))
            ours, theirs = socket.socketpair()
            with theirs:
                self._server = self._python("server", self.home, stdin=theirs), ours
        control = self._server[1]
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        started = b""
        with contextlib.suppress(ConnectionError):
            socket.send_fds(control, [b"+"], [their_requests, their_replies])
            started = control.recv(1000)
        os.close(their_requests)
        os.close(their_replies)
        with open(requests, "wb") as request_pipe, open(replies, "rb") as reply_pipe:
            if started != b"+":
                self.close()
                raise CourseError(f"The fork server stopped. {started.decode(errors='replace')}")
            try:
                yield Kernel(request_pipe, reply_pipe)
            finally:
                control.sendall(b"-")
                control.recv(1)

    @contextlib.contextmanager
    def _cold(self) -> Iterator[Kernel]:
        with tempfile.TemporaryDirectory(prefix="rlcourse-", ignore_cleanup_errors=True) as home:
            pipe = subprocess.PIPE
            process = self._python("kernel", Path(home), stdin=pipe, stdout=pipe)
            try:
                assert process.stdin and process.stdout
                yield Kernel(process.stdin, process.stdout)
            finally:
                process.kill()
                process.wait()

    def _python(self, module: str, home: Path, **pipes: Any) -> subprocess.Popen[bytes]:
        """Run a module's main() with none of the grader's environment, files or memory."""
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= _FIXED | {"PYTHONUSERBASE": site.getuserbase()}
        environment |= dict.fromkeys(("HOME", "USERPROFILE", "TEMP", "TMPDIR"), str(home))
        program = (
            f"import sys; sys.path.append({str(Path(rlcourse.__file__).parents[1])!r}); "
            f"from {__package__}.{module} import main; main()"
        )
        return subprocess.Popen(
            [sys.executable, "-P", "-c", program, *self.modules],
            cwd=home,
            env=environment,
            start_new_session=True,
            **{"stdout": subprocess.DEVNULL, **pipes},
        )
