"""The grader's end of a student's process: requests, and a watchdog that enforces the limits."""

import contextlib
import json
import os
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from rlcourse.teach.grading.sandbox.launcher import Kernel, Launcher
from rlcourse.teach.grading.sandbox.messages import TOKEN_BYTES, Kind, receive, send
from rlcourse.teach.judging.judge import Lost

PATIENCE_SECONDS = 2.0  # for a statement that no mark depends on
MAX_THREADS = 64
MAX_SCRATCH_FILES = 2000
WALL_FACTOR = 20  # the last resort, where a sleeping process cannot be told from a waiting one
_POLL_SECONDS = 0.05
_CRASHED = "Python stopped, through a crash, a call to exit or a lack of memory."


@dataclass(frozen=True)
class Limits:
    """What one student's process may use."""

    seconds: float
    memory_mb: int
    disk_mb: int
    total_seconds: float


class Budget:
    """Seconds of computing or sleeping. Time spent waiting for a busy processor is free."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.spent = 0.0

    @property
    def left(self) -> float:
        return self.seconds - self.spent


@dataclass(frozen=True)
class Statement:
    place: str
    code: str  # empty for a definition
    started: float  # how much of the budget had been spent by then


@dataclass(frozen=True)
class Sandbox:
    """Opens sessions. With `readable` None, they have limits but no isolation."""

    launcher: Launcher
    limits: Limits
    readable: list[str] | None

    @contextlib.contextmanager
    def session(self, files: dict[str, Path]) -> Iterator["Session"]:
        """A fresh process in a fresh scratch folder that holds copies of `files`."""
        with contextlib.ExitStack() as stack:
            cleanup = stack.enter_context(contextlib.ExitStack())  # runs once the kernel is dead
            kernel = stack.enter_context(self.launcher.kernel())
            cleanup.enter_context(contextlib.suppress(RecursionError))  # folders nested absurdly
            folder = tempfile.TemporaryDirectory(dir=self.launcher.home, ignore_cleanup_errors=True)
            scratch = Path(cleanup.enter_context(folder))
            for name, path in files.items():
                with contextlib.suppress(FileExistsError, NotADirectoryError):
                    (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, scratch / name)
            session = Session(kernel, self._confine(kernel, scratch), scratch, self.limits)
            stack.callback(session.close)
            yield session

    def _confine(self, kernel: Kernel, scratch: Path) -> int:
        """Return the kernel's process id, which on Windows is not that of the started program."""
        confinement = self.readable and {
            "readable": self.readable,
            "memory_bytes": self.limits.memory_mb * 2**20,
            "file_bytes": self.limits.disk_mb * 2**20 // 4,
        }
        body = json.dumps({"scratch": str(scratch), "confinement": confinement})
        send(kernel.requests, Kind.START, b"", body.encode())
        reply = receive(kernel.replies)[2].decode()
        if not reply.isdigit():
            raise RuntimeError(f"The student's process could not be set up: {reply}")
        return int(reply)


class Session:
    """One live student's process. After a request has raised Lost, it is of no more use."""

    def __init__(self, kernel: Kernel, pid: int, scratch: Path, limits: Limits) -> None:
        self.statement: Statement | None = None  # the last that the kernel said it was starting
        self._is_needed: Callable[[str], bool] | None = None
        self._kernel, self._scratch, self._limits = kernel, scratch, limits
        self._room = limits.disk_mb * 2**20 + sum(f.stat().st_size for f in scratch.rglob("*"))
        self._process = psutil.Process(pid)
        self._most_memory = self._process.memory_info().rss + (limits.memory_mb + 64) * 2**20
        self._budget: Budget | None = None  # of the request in progress
        self._cpu = sum(self._process.cpu_times()[:2])
        self._clock = self._deadline = 0.0
        self._killed_for = ""
        self._accounts = threading.Lock()
        self._closed = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    def request(
        self,
        kind: Kind,
        body: bytes,
        budget: Budget,
        is_needed: Callable[[str], bool] | None = None,
    ) -> bytes:
        """Send a request and return the reply, which is whatever the student made it.

        `is_needed` is asked about the code of a slow statement, which is stopped if it is not.
        """
        token = secrets.token_bytes(TOKEN_BYTES)
        self.statement, self._is_needed = None, is_needed
        with self._accounts:
            self._budget, self._clock = budget, time.monotonic()
            self._deadline = self._clock + WALL_FACTOR * budget.seconds
        try:
            send(self._kernel.requests, kind, token, body)
            while True:
                kind, echo, body = receive(self._kernel.replies)
                if echo != token:
                    raise ValueError("the reply is not to this request")
                if kind == Kind.REPLY:
                    return body
                if kind == Kind.STOPPED:
                    raise Lost(body[:300].decode())
                place, code = json.loads(body)
                self.statement = Statement(f"{place:.100}", f"{code:.100000}", budget.spent)
        except (EOFError, OSError):
            raise Lost(self._killed_for or _CRASHED) from None
        except (ValueError, TypeError, RecursionError):
            raise Lost("Your code sent the grader a reply too large or too odd to read.") from None
        finally:
            with self._accounts:
                self._budget = None

    def trouble(self) -> str:
        """Why the process cannot go on, without waiting for the watchdog to notice."""
        try:
            return self._killed_for or self._broken_limit()
        except psutil.Error:
            return _CRASHED

    def close(self) -> None:
        self._closed.set()
        self._watchdog.join()

    def _settle(self, asleep: bool) -> None:
        """Charge the time since the last look to the request in progress, if there is one."""
        cpu, clock = sum(self._process.cpu_times()[:2]), time.monotonic()
        if self._budget:
            self._budget.spent += max(cpu - self._cpu, clock - self._clock if asleep else 0)
        self._cpu, self._clock = cpu, clock

    def _watch(self) -> None:
        with contextlib.suppress(psutil.Error):
            while not self._closed.wait(_POLL_SECONDS):
                if reason := self._broken_limit():
                    self._killed_for = reason
                    for process in (*self._process.children(recursive=True), self._process):
                        with contextlib.suppress(psutil.Error):
                            process.kill()
                    return

    def _broken_limit(self) -> str:
        limits, process = self._limits, self._process
        if (status := process.status()) == psutil.STATUS_ZOMBIE:
            return _CRASHED
        if process.memory_info().rss > self._most_memory:
            return f"Your code was stopped for using over {limits.memory_mb} MB of memory."
        if process.num_threads() > MAX_THREADS:
            return f"Your code was stopped for starting over {MAX_THREADS} threads."
        if _overfull(self._scratch, self._room):
            return (
                f"Your code was stopped for writing over {limits.disk_mb} MB "
                f"or {MAX_SCRATCH_FILES} files."
            )
        with self._accounts:
            self._settle(asleep=status in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED))
            budget, statement = self._budget, self.statement
            if budget and (budget.left < 0 or self._clock > self._deadline):
                return (
                    f"Your code was stopped at the time limit of {budget.seconds:g} seconds. "
                    "Look for a loop that never ends."
                )
        slow = budget and statement and budget.spent - statement.started > PATIENCE_SECONDS
        if slow and statement and self._is_needed and not self._is_needed(statement.code):
            return (
                f"A statement that no test depends on was stopped after {PATIENCE_SECONDS:g} "
                f"seconds: `{statement.code.splitlines()[0]:.80}`."
            )
        return ""


def _overfull(scratch: Path, most_bytes: int) -> bool:
    folders, count, size = [str(scratch)], 0, 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    count += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if count > MAX_SCRATCH_FILES or size > most_bytes:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # a folder that cannot be measured could hold anything
            return True
    return False
