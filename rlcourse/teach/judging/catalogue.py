"""Find a course's hidden checks by file: `solutions/checks/<assignment>.py` for each assignment."""

import functools
import importlib
import importlib.machinery
import importlib.util
import json
import sys
from pathlib import Path
from types import ModuleType

from rlcourse.errors import CourseError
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
    found = vars(load(root, assignment)).values()
    return {value.name: value for value in found if isinstance(value, Exercise)}


def find(root: Path, name: str) -> tuple[str, Exercise]:
    """The exercise of this name, and its assignment."""
    folder = root / "solutions" / "checks"
    for assignment in assignments(root):
        # Load only modules that mention the name, so that an error in one spares the others.
        mentioned = name in (folder / f"{assignment}.py").read_text(encoding="utf-8-sig")
        if mentioned and (exercise := exercises(root, assignment).get(name)):
            return assignment, exercise
    raise CourseError(f"No assignment's module in {folder} defines the exercise {name!r}.")


def load(root: Path, module: str) -> ModuleType:
    """Import a module of `solutions/checks`, afresh if any file there has changed."""
    folder = (root / "solutions" / "checks").resolve()
    files = [*folder.glob("*.py"), *folder.glob("answers/*.py")]
    package = f"_checks_{abs(hash(frozenset(map(_stamp, files))))}"
    if package not in sys.modules:
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
        importlib.invalidate_caches()
    return importlib.import_module(f"{package}.{module}")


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
