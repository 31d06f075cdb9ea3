"""IPython as the student's process runs it: a cell goes on past a line that fails."""

import ast
import builtins
import contextlib
import numbers
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NoReturn

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from rlcourse.teach.grading.sandbox.outputs import KINDS, CappedOutput, LastValue, Publisher

_HEADROOM = 48 * 2**20
_TIMING_MAGICS = "time", "timeit", "prun"
_DEFINITIONS = ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom


@dataclass
class Order:
    """A cell to run. A statement is known by its line, and those of the magics around it."""

    source: str
    role: str  # "given", "student" or "test"
    announce: Callable[[str, str], None]  # is told each statement's place and code beforehand
    skip: list[str] = field(default_factory=list)
    definitions_only: bool = False
    protect: bool = False  # undo the rebinding of standard names
    answers: list[str] = field(default_factory=list)  # names that the student is meant to bind


class Shell(InteractiveShell):
    """One notebook's namespace. Shell commands, and so `%pip`, do nothing."""

    @classmethod
    def start(cls) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        config.DisplayFormatter.active_types = KINDS
        return cls.instance(config=config, displayhook_class=LastValue, display_pub_class=Publisher)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.db = {}  # `%cd` keeps its history here, as IPython's own folder is out of reach
        self.output = CappedOutput()
        self.ending: tuple[object, bool] = None, False  # a value, and whether `;` hides it
        self._errors: list[str] = []
        self._lines: list[int] = []
        self.user_ns.update(exit=sys.exit, quit=sys.exit, open=open)  # not IPython's versions
        for name in _TIMING_MAGICS:
            self.register_magic_function(self._run_once, "cell", name)
        builtins.input = _no_input
        self._builtins = dict(vars(builtins))
        # The functions and modules that Python and the instructor's cells provide.
        provided = self._builtins | self.user_ns
        self._standard = {n: v for n, v in provided.items() if callable(v) and n[0] != "_"}
        self._order = Order("", "given", lambda place, code: None)
        self.run_cell("None")  # whatever IPython loads for its first cell, it loads now

    def carry_out(self, order: Order) -> dict[str, Any]:
        """Run a cell and report on it. A test stops at its first error.

        Other cells go on, so that one bad line does not cost the definitions below it.
        """
        self._order, self._errors, self.ending = order, [], (None, False)
        for name in order.answers:
            self._standard.pop(name, None)
        self.output.take()
        with self._scope():
            self.run_cell(order.source, store_history=True)
        return self.output.take() | {
            "errors": self._errors[:5],
            "credit": _credit(*self.ending) if order.role == "test" else None,
            "rebound": sorted(self._rebound()),
        }

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: Any = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> bool:
        """Hand IPython one statement at a time."""
        order, outer = self._order, self._lines
        for node in nodelist:
            self._lines = [*outer, node.lineno]
            place, defines = ".".join(map(str, self._lines)), _is_definition(node)
            if place in order.skip or (order.definitions_only and not defines):
                continue
            order.announce(place, "" if defines else ast.unparse(node))
            shown = "last_expr" if node is nodelist[-1] else "none"
            failed = await super().run_ast_nodes([node], cell_name, shown, compiler)
            if failed and not self._errors:  # as on leaving the debugger, which shows no error
                self._errors.append(f"line {node.lineno}: it did not run to its end")
            builtins.__dict__.update(self._builtins)
            exit_if_memory_is_full()
            if self._errors and order.role == "test":
                break
            if order.protect and order.role == "student":
                self.user_ns.update(self._rebound())
        self._lines = outer
        return bool(self._errors)

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        line = sum(self._lines) or getattr(error, "lineno", 1)
        message = error.msg if isinstance(error, SyntaxError) else _as_text(error)
        self._errors.append(f"line {line}: {type(error).__name__}: {message:.300}".rstrip(": "))

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        print(f"[not run during grading: !{cmd.replace(sys.executable, 'python')}]")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> list[str]:
        self.system(cmd)
        return []

    def reset(self, *_: Any, **__: Any) -> None:
        """A `%reset` at the top of a notebook would come after the set-up cell, and undo it."""
        print("[not run during grading: %reset]")

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def enable_gui(self, gui: str | None = None) -> None:
        """There are no windows."""

    def _tee(self, channel: str) -> Any:
        """IPython would keep a second copy of all that is printed, with no limit."""
        return contextlib.nullcontext()

    def _run_once(self, line: str, cell: str) -> None:
        self.run_cell(cell)

    def _rebound(self) -> dict[str, Any]:
        """The standard values of the standard names that now mean something else."""
        return {n: v for n, v in self._standard.items() if self.user_ns.get(n, v) is not v}

    @contextlib.contextmanager
    def _scope(self) -> Iterator[None]:
        """A test sees the standard names as they should be, and the student's code as it left them.

        The functions and modules that an instructor's cell binds become standard.
        """
        role, home = self._order.role, (self.user_module, self.user_ns)
        if role == "test" and (rebound := self._rebound()):
            self.user_module, self.user_ns = self.prepare_user_module(None, self.user_ns | rebound)
        before = dict(self.user_ns)
        yield
        bound = {n: v for n, v in self.user_ns.items() if n not in before or before[n] is not v}
        self.user_module, self.user_ns = home
        if role != "student":
            self.user_ns.update(bound)
            for name, value in bound.items():
                self._standard.pop(name, None)
                is_tool = callable(value) or isinstance(value, ModuleType)
                if is_tool and name[0] != "_" and name not in self._order.answers:
                    self._standard[name] = value


def exit_if_memory_is_full() -> None:
    """Code that fills the memory and holds on to it would make all that follows fail."""
    try:
        bytes(_HEADROOM)  # reserved, never touched
    except MemoryError:
        os._exit(1)


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody can answer input() while a notebook is being graded")


def _is_definition(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, _DEFINITIONS)


def _as_text(error: object) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def _credit(value: object, hidden: bool) -> bool | float:
    """What a test's last expression says: passed, failed, or a number of points."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return bool(value.all())
    if isinstance(value, bool):
        return value
    return float(value) if isinstance(value, numbers.Real) and not hidden else True
