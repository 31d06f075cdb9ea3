"""Running a notebook's cells in the sandbox, so that a crash costs only what crashed."""

import base64
import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from rlcourse.teach.grading.sandbox.session import Budget, Sandbox, Session
from rlcourse.teach.grading.sandbox.wire import Kind
from rlcourse.teach.judging.judge import Lost

CELL_BUDGETS = 3  # all of a student's cells together get this many times an exercise's seconds
_CRASH_SHARE = 0.1  # of an exercise's seconds, charged for each restart
_MAX_TEXT = 20_000
_MAX_IMAGE = 1_000_000


@dataclass
class Step:
    """A code cell to run, and what came of it."""

    source: str
    role: str  # "given", "student" or "test"
    output: str = ""
    figures: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    credit: bool | float = False  # of a test that is known to have run to its end
    stops: list[str] = field(default_factory=list)  # why the process was lost, each time it was
    skip: list[int] = field(default_factory=list)  # the statements that lost it
    definitions_only: bool = False
    abandoned: bool = False
    has_run: bool = False

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(self.stops + self.errors))


class Runner:
    """After a loss, it starts a new process and replays the cells, less the fatal statement."""

    def __init__(
        self, sandbox: Sandbox, files: dict[str, Path], answers: list[str], protect: bool
    ) -> None:
        self.rebound: set[str] = set()  # standard names that the student's cells rebound
        self._sandbox, self._files = sandbox, files
        self._options = {"answers": answers, "protect": protect}
        self._seconds = sandbox.limits.seconds
        self._cell_seconds = CELL_BUDGETS * self._seconds
        self._steps: list[Step] = []
        self._done = 0
        self._session: Session | None = None
        self._open = contextlib.ExitStack()

    def run(self, step: Step) -> None:
        self._steps.append(step)
        self._catch_up()

    def call(self, request: bytes, budget: Budget) -> bytes:
        """Pass a request to the student's function. Raises Lost."""
        session = self._catch_up()
        try:
            return session.request(Kind.CALL, request, budget)
        except Lost:
            self.close()
            raise

    def end_exercise(self) -> None:
        """Drop a process that an answer left over a limit, before the next one is blamed."""
        if self._session and self._session.trouble():
            self.close()

    def close(self) -> None:
        self._session, self._done = None, 0
        self._open.close()

    def _catch_up(self) -> Session:
        while True:
            if self._session is None:
                self._session = self._open.enter_context(self._sandbox.session(self._files))
            if self._done == len(self._steps):
                return self._session
            step = self._steps[self._done]
            self._done += 1
            if step.role == "student" and self._cell_seconds < -self._seconds:
                step.stops.append("This cell was not run: the notebook had used up its time.")
            elif not step.abandoned:
                self._attempt(step, self._session)

    def _attempt(self, step: Step, session: Session) -> None:
        is_students = step.role == "student"
        budget = Budget(self._seconds)
        request = {"source": step.source, "role": step.role, "skip": step.skip, **self._options}
        # Definitions are what the exercises need, so they still run when the time is used up.
        reduced = is_students and (step.definitions_only or self._cell_seconds < 0)
        request["definitions_only"] = reduced
        statement = None
        try:
            self._take(step, session.request(Kind.RUN, json.dumps(request).encode(), budget))
            loss = session.trouble() if is_students else ""
        except Lost as error:
            loss, statement = str(error), session.statement
        if loss:
            step.stops.append(loss)
            if is_students and statement is not None and statement not in step.skip:
                step.skip.append(statement)
            elif is_students and not reduced:
                step.definitions_only = True
            else:
                step.abandoned = True
            budget.spent = max(budget.spent, _CRASH_SHARE * self._seconds)
            self.close()
        if is_students:
            self._cell_seconds -= budget.spent

    def _take(self, step: Step, reply: bytes) -> None:
        """Keep the first report on a step. It is the student's to forge, so it is checked."""
        if step.has_run:
            return
        try:
            report = json.loads(reply)
            figures = [png for png in report["figures"][:4] if len(png) <= _MAX_IMAGE]
            step.figures = [base64.b64encode(base64.b64decode(png)).decode() for png in figures]
            step.output = _text(report["output"], _MAX_TEXT)
            step.errors = [_text(error, 400) for error in report["errors"][:5]]
            self.rebound.update(_text(name, 40) for name in report["rebound"][:10])
            if not step.errors and isinstance(report["credit"], bool | float):
                step.credit = report["credit"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise Lost("Your code garbled the report on this cell.") from None
        step.has_run = True


def _text(value: str, most: int) -> str:
    return str.encode(value[:most], errors="replace").decode()
