"""Find a course's hidden checks by file: `solutions/checks/<assignment>.py` for each assignment."""

import ast
import contextlib
import functools
import importlib
import importlib.machinery
import importlib.util
import json
import linecache
import os
import sys
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from rlcourse.errors import CourseError
from rlcourse.teach.judging.contest import Contest
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.samples import STARTER_TAG, AnswerCell


def root_above(folder: Path) -> Path:
    """The course that this folder is in."""
    for root in (folder, *folder.parents):
        if (root / "solutions" / "checks").is_dir():
            return root
    raise CourseError(f"No folder at or above {folder} holds solutions/checks.")


def assignments(root: Path) -> list[str]:
    """The assignments that have hidden checks."""
    modules = sorted((root / "solutions" / "checks").glob("*.py"))
    return [path.stem for path in modules if (root / "solutions" / path.stem).is_dir()]


def exercises(root: Path, assignment: str) -> dict[str, Exercise]:
    """An assignment's exercises: every `Exercise` at the top level of its module."""
    values = vars(load(root, assignment)).values()
    found = {value.name: value for value in values if isinstance(value, Exercise)}
    if witness_file(root, assignment).is_file():
        seeds = load(root, f"witnesses.{assignment}").SEEDS
        for name, exercise in found.items():
            exercise.witnesses = seeds.get(name, ())
    return found


def witness_file(root: Path, assignment: str) -> Path:
    return root / "solutions" / "checks" / "witnesses" / f"{assignment}.py"


def contests(root: Path, assignment: str) -> dict[str, Contest]:
    """Likewise, every `Contest`."""
    found = vars(load(root, assignment)).values()
    return {value.name: value for value in found if isinstance(value, Contest)}


def find(root: Path, name: str) -> tuple[str, Exercise | Contest]:
    """The exercise or contest of this name, and its assignment."""
    return _find(root, name, _version(root))


@functools.lru_cache(maxsize=256)
def _find(root: Path, name: str, version: int) -> tuple[str, Exercise | Contest]:
    folder = root / "solutions" / "checks"
    for assignment in assignments(root):
        # Load only modules that mention the name, so that an error in one spares the others.
        mentioned = name in (folder / f"{assignment}.py").read_text(encoding="utf-8-sig")
        for kind in (exercises, contests) if mentioned else ():
            if found := kind(root, assignment).get(name):
                return assignment, found
    raise CourseError(f"No assignment's module in {folder} defines the exercise {name!r}.")


def load(root: Path, module: str) -> ModuleType:
    """Import a module of `solutions/checks`, afresh if any file there has changed."""
    folder = (root / "solutions" / "checks").resolve()
    package = f"_checks_{_version(root)}"
    if package not in sys.modules:
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
        importlib.invalidate_caches()
    return importlib.import_module(f"{package}.{module}")


def _version(root: Path) -> int:
    """A number that changes whenever a file of the checks does. Every verdict asks for it."""
    folder = os.path.abspath(os.path.join(root, "solutions", "checks"))
    stamps = set()
    places = folder, os.path.join(folder, "answers"), os.path.join(folder, "witnesses")
    for place in filter(os.path.isdir, places):
        for file in os.scandir(place):
            if file.name.endswith(".py"):
                status = file.stat()
                stamps.add((file.path, status.st_mtime_ns, status.st_size))
    return abs(hash(frozenset(stamps)))


def run_cell(source: str, namespace: dict[str, Any]) -> None:
    """Run a cell so that, as in a kernel, its lines can be quoted afterwards."""
    exec(_compiled(source), namespace)


@functools.lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    return compile(source, name, "exec")


def references(root: Path, assignment: str) -> dict[str, Any]:
    """The functions that the source notebook's answer cells define. Nothing else in them is run."""
    return _references(*answer_cells(root, assignment).values())


@functools.lru_cache(maxsize=32)
def _references(*cells: AnswerCell) -> dict[str, Any]:
    namespace = {"np": np}
    for cell in cells:
        with contextlib.suppress(SyntaxError, ImportError, NameError, IndexError):
            for node in ast.parse(cell.solved()).body:
                if isinstance(node, ast.FunctionDef | ast.Import | ast.ImportFrom):
                    run_cell(ast.unparse(node), namespace)
    return namespace


def answer_cells(root: Path, assignment: str) -> dict[str, AnswerCell]:
    """The code answer cells of an assignment's source notebook, by grade id."""
    return _answer_cells(*_stamp(root / "solutions" / assignment / f"{assignment}.ipynb"))


@functools.lru_cache(maxsize=32)
def _answer_cells(path: Path, *stamp: int) -> dict[str, AnswerCell]:
    return {
        cell["metadata"]["nbgrader"]["grade_id"]: AnswerCell(
            "".join(cell["source"]), STARTER_TAG in cell["metadata"].get("tags", [])
        )
        for cell in json.loads(path.read_bytes())["cells"]
        if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution")
    }


def _stamp(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_mtime_ns, status.st_size
