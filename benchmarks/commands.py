"""The commands that `term` and `publishing` leave out, on the course and on ten copies of it."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import nbformat

from benchmarks._grading import ASSIGNMENT
from benchmarks._timing import timed

SOURCE = f"solutions/{ASSIGNMENT}/{ASSIGNMENT}.ipynb"
SOLVED = f"solved/{ASSIGNMENT}.ipynb"
COMMANDS = {
    "release": [],
    "bundle": ["course.zip"],
    "gradescope": [ASSIGNMENT, "autograder.zip"],
    "due": [ASSIGNMENT, "2030-01-01 12:00"],
    "update": [],
    "check": [SOLVED],
}


def seconds(root: Path, *arguments: str) -> float:
    """Wall seconds of a command as it is typed, start-up included."""
    command = [sys.executable, "-m", "rlcourse", *arguments]
    return timed(
        lambda: subprocess.run(command, cwd=root, check=True, capture_output=True),
        time.perf_counter,
    )[1]


def _multiply(root: Path, copies: int) -> None:
    """Copy each lecture and assignment, and write a solved notebook that is as many times long."""
    originals = [*root.glob("lectures/*.ipynb"), *root.glob("solutions/*/*.ipynb")]
    for i in range(1, copies):
        for path in originals:
            name = f"{path.stem}_{i}"
            folder = path.parent if path.parent.name == "lectures" else root / "solutions" / name
            folder.mkdir(exist_ok=True)
            if path.parent.name != "lectures":  # An assignment's examples and checks go with it.
                for checks in root.glob(f"solutions/checks/**/{path.stem}.py"):
                    shutil.copy(checks, checks.with_stem(name))
                others = shutil.ignore_patterns("*.ipynb")
                shutil.copytree(path.parent, folder, ignore=others, dirs_exist_ok=True)
            shutil.copy(path, folder / f"{name}.ipynb")
    shutil.copytree((root / SOURCE).parent, (root / SOLVED).parent)
    solved = nbformat.read(root / SOURCE, 4)
    solved.cells = [
        nbformat.from_dict(cell | {"id": f"{cell.id}-{i}"})
        for i in range(copies)
        for cell in solved.cells
    ]
    nbformat.write(solved, root / SOLVED)


def measure(peers: bool) -> dict[str, Any]:
    figures: dict[str, float] = {}
    for size, copies in {"usual": 1, "tenfold": 10}.items():
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            figures["init.seconds"] = seconds(root, "init", ".")
            _multiply(root, copies)
            for name, arguments in COMMANDS.items():
                figures[f"{name}.{size}_seconds"] = seconds(root, name, *arguments)
    return dict(sorted(figures.items()))
