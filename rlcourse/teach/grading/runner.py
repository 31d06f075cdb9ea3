"""Running a notebook's cells in the sandbox, so that a crash costs only what crashed."""

import base64
import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from rlcourse.teach.grading.sandbox.messages import Kind
from rlcourse.teach.grading.sandbox.session import PATIENCE_SECONDS, Budget, Sandbox, Session
from rlcourse.teach.judging.judge import Lost

CELL_BUDGETS = 3  # all of a student's cells together get this many times an exercise's seconds
_CRASH_SHARE = 0.1  # of an exercise's seconds, charged for each restart
_MAX_TEXT = 20_000
_MAX_IMAGE = 1_000_000


@dataclass
class CellRun:
    """A code cell to run, and what came of it."""

    source: str
    role: str  # "given", "student" or "test"
    is_needed: Callable[[str], bool] | None = None  # whether a mark may depend on a statement
    output: str = ""
    figures: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    credit: bool | float = False  # of a test that is known to have run to its end
    stops: list[str] = field(default_factory=list)  # why the process was lost, each time it was
    skip: list[str] = field(default_factory=list)  # the statements that lost it
    definitions_only: bool = False
    abandoned: bool = False
    has_run: bool = False

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(self.stops + self.errors))

    def learn_from(self, earlier: "CellRun") -> None:
        """What ran away in an earlier run of this cell is not waited for again."""
        self.stops, self.skip = [*earlier.stops], [*earlier.skip]
        self.definitions_only, self.abandoned = earlier.definitions_only, earlier.abandoned


class Allowance:
    """The time for all of one student's work. Once it is gone, each budget is a short one."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._limits, self._budgets = sandbox.limits, list[Budget]()

    def budget(self) -> Budget:
        left = self._limits.total_seconds - sum(budget.spent for budget in self._budgets)
        self._budgets.append(Budget(min(self._limits.seconds, max(left, PATIENCE_SECONDS))))
        return self._budgets[-1]


class Runner:
    """After a loss, it starts a new process and replays the cells, less the fatal statement."""

    def __init__(
        self,
        sandbox: Sandbox,
        allowance: Allowance,
        files: dict[str, Path],
        answers: list[str],
        protect: bool,
    ) -> None:
        self.rebound: set[str] = set()  # standard names that the student's cells rebound
        self._sandbox, self._allowance, self._files = sandbox, allowance, files
        self._options = {"answers": answers, "protect": protect}
        self._seconds = sandbox.limits.seconds
        self._cell_seconds = CELL_BUDGETS * self._seconds
        self._runs: list[CellRun] = []
        self._done = 0
        self._session: Session | None = None
        self._open = contextlib.ExitStack()

    def run(self, cell: CellRun) -> None:
        self._runs.append(cell)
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
            if self._done == len(self._runs):
                return self._session
            cell = self._runs[self._done]
            self._done += 1
            if cell.role == "student" and self._cell_seconds < -self._seconds:
                cell.stops.append("This cell was not run: the notebook had used up its time.")
            elif not cell.abandoned:
                self._attempt(cell, self._session)

    def _attempt(self, cell: CellRun, session: Session) -> None:
        is_students = cell.role == "student"
        budget = self._allowance.budget()
        request = {"source": cell.source, "role": cell.role, "skip": cell.skip, **self._options}
        # Definitions are what the exercises need, so they still run when the time is used up.
        reduced = is_students and (cell.definitions_only or self._cell_seconds < 0)
        request["definitions_only"] = reduced
        statement = None
        try:
            body = json.dumps(request).encode()
            self._take(cell, session.request(Kind.RUN, body, budget, cell.is_needed))
            loss = session.trouble() if is_students else ""
        except Lost as error:
            loss, statement = str(error), session.statement.place if session.statement else None
        if loss:
            cell.stops.append(loss)
            if is_students and statement is not None and statement not in cell.skip:
                cell.skip.append(statement)
            elif is_students and not reduced:
                cell.definitions_only = True
            else:
                cell.abandoned = True
            self.close()
        if is_students:
            self._cell_seconds -= max(budget.spent, _CRASH_SHARE * self._seconds * bool(loss))

    def _take(self, cell: CellRun, reply: bytes) -> None:
        """Keep the first report on a cell. It is the student's to forge, so it is checked."""
        if cell.has_run:
            return
        try:
            report = json.loads(reply)
            figures = [png for png in report["figures"][:4] if len(png) <= _MAX_IMAGE]
            cell.figures = [base64.b64encode(base64.b64decode(png)).decode() for png in figures]
            cell.output = _text(report["output"], _MAX_TEXT)
            cell.errors = [_text(error, 400) for error in report["errors"][:5]]
            self.rebound.update(_text(name, 40) for name in report["rebound"][:10])
            if not cell.errors and isinstance(report["credit"], bool | float):
                cell.credit = report["credit"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise Lost("Your code garbled the report on this cell.") from None
        cell.has_run = True


def _text(value: str, most: int) -> str:
    return str.encode(value[:most], errors="replace").decode()
