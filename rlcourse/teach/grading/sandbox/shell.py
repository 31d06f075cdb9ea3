"""Running notebook cells in the student's process, one statement at a time."""

import ast
import base64
import builtins
import contextlib
import io
import numbers
import os
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

MAX_OUTPUT = 10_000  # characters kept from one cell
MAX_FIGURES = 4

_HEADROOM = 48 * 2**20
_WRAPPING_MAGIC = re.compile(r"^%%(timeit|time|capture|prun)\b.*$", re.MULTILINE)
_WORKING_MAGICS = {"time", "run", "cd", "pwd", "env", "who", "whos"}
_DEFINITIONS = ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom


class CappedOutput(io.TextIOBase):
    """Stands in for stdout and stderr, and forgets all but the start of what is written."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> int:
        if len(self.text) <= MAX_OUTPUT:
            self.text += text[: MAX_OUTPUT + 1]
        return len(text)

    def close(self) -> None:
        """Stay open for the cells that follow."""

    def take(self) -> str:
        text, self.text = self.text, ""
        return text if len(text) <= MAX_OUTPUT else text[:MAX_OUTPUT] + "\n[output cut off]\n"


class QuietIPython(InteractiveShell):
    """IPython in which shell commands and most magics, `%pip` among them, do nothing."""

    def system(self, cmd: str) -> None:
        print(f"[not run during grading: !{cmd}]")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> list[str]:
        self.system(cmd)
        return []

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in _WORKING_MAGICS:
            return super().run_line_magic(magic_name, line, _stack_depth + 1)
        print(f"[not run during grading: %{magic_name} {line}]")
        return None


def exit_if_memory_is_full() -> None:
    """Code that fills the memory and holds on to it would make all that follows fail."""
    try:
        bytes(_HEADROOM)  # reserved, never touched
    except MemoryError:
        os._exit(1)


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody can answer input() while a notebook is being graded")


class Shell:
    """One notebook's namespace."""

    def __init__(self) -> None:
        self.ipython = QuietIPython.instance(config=Config(HistoryManager={"enabled": False}))
        self.namespace: dict[str, Any] = self.ipython.user_ns
        for name in ("exit", "quit", "open"):  # IPython's versions of these built-ins
            self.namespace.pop(name, None)
        builtins.input = _no_input
        self.builtins = dict(vars(builtins))
        self.output = CappedOutput()
        # The functions and modules that Python and the instructor's cells provide.
        self.standard = {n: v for n, v in self.builtins.items() if callable(v) and n[0] != "_"}

    def run(
        self,
        announce: Callable[[int], None],
        source: str,
        role: str,
        skip: list[int],
        definitions_only: bool,
        protect: bool,
        answers: list[str],
    ) -> dict[str, Any]:
        """Run a cell whose role is "given", "student" or "test", and report on it.

        A test stops at its first error. Other cells go on, so that one bad line does not cost the
        definitions below it. `protect` undoes the rebinding of standard names, `answers` apart.
        """
        for name in answers:
            self.standard.pop(name, None)
        self.output.take()
        scope = self.namespace
        if role == "test" and (rebound := self._rebound()):
            scope = scope | rebound
        before = dict(scope)
        errors, value = [], None
        try:
            filename, statements = self._parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            errors, statements = [_describe(error, getattr(error, "lineno", 1))], []
        for index, statement in enumerate(statements):
            if index in skip or (definitions_only and not _is_definition(statement)):
                continue
            announce(index)
            try:
                value = self._execute(statement, filename, scope)
            except BaseException as error:
                value = None
                errors.append(_describe(error, statement.lineno))
            exit_if_memory_is_full()
            if errors and role == "test":
                break
            if protect and role == "student":
                self.namespace.update(self._rebound())
        if role != "student":
            self._adopt({n: v for n, v in scope.items() if n not in before or before[n] is not v})
        if value is not None and not source.rstrip().endswith(";"):
            self.output.write(_show(value))
        return {
            "output": self.output.take(),
            "figures": _take_figures(),
            "errors": errors[:5],
            "credit": _credit(value) if role == "test" else None,
            "rebound": sorted(set(self._rebound()) - set(answers)),
        }

    def _parse(self, source: str) -> tuple[str, list[ast.stmt]]:
        code = self.ipython.transform_cell(_WRAPPING_MAGIC.sub("#", source))
        filename = self.ipython.compile.cache(code)
        return filename, ast.parse(code, filename).body

    def _execute(self, statement: ast.stmt, filename: str, scope: dict[str, Any]) -> Any:
        compiler: Any = self.ipython.compile
        try:
            if isinstance(statement, ast.Expr):
                return eval(compiler(ast.Expression(statement.value), filename, "eval"), scope)
            return exec(compiler(ast.Module([statement], []), filename, "exec"), scope)
        finally:
            builtins.__dict__.update(self.builtins)

    def _rebound(self) -> dict[str, Any]:
        """The standard values of the standard names that now mean something else."""
        return {n: v for n, v in self.standard.items() if self.namespace.get(n, v) is not v}

    def _adopt(self, bound: dict[str, Any]) -> None:
        """Keep what an instructor's cell bound; its functions and modules become standard."""
        self.namespace.update(bound)
        for name, value in bound.items():
            self.standard.pop(name, None)
            if name[0] != "_" and (callable(value) or isinstance(value, ModuleType)):
                self.standard[name] = value


def _is_definition(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, _DEFINITIONS)


def _describe(error: BaseException, line: int) -> str:
    message = error.msg if isinstance(error, SyntaxError) else _show(error, str)
    return f"line {line}: {type(error).__name__}: {message[:300]}".removesuffix(": ")


def _show(value: object, form: Callable[[object], str] = repr) -> str:
    try:
        return form(value)
    except Exception:
        return f"<{type(value).__name__}>"


def _credit(value: object) -> bool | float:
    """What a test's last expression says: passed, failed, or a number of points."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return bool(value.all())
    if isinstance(value, bool):
        return value
    return float(value) if isinstance(value, numbers.Real) else True


def _take_figures() -> list[str]:
    """Close the open figures, and return the first few as base64 PNGs."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return []
    figures = []
    for number in pyplot.get_fignums()[:MAX_FIGURES]:
        with contextlib.suppress(Exception), io.BytesIO() as png:
            pyplot.figure(number).savefig(png, format="png", dpi=72)
            figures.append(base64.b64encode(png.getvalue()).decode())
    pyplot.close("all")
    return figures
