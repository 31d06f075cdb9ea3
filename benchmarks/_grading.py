"""A course with a generated class in it, for the grading benchmarks."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat

from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.gradebook.rows import read_grades
from rlcourse.teach.grading.release import release
from rlcourse.teach.term.generated import write_class

ASSIGNMENT = "hw2_td"
CORES = 2


def make_class(root: Path, students: int, damaged: float = 0.0) -> Course:
    """A released course, without the ungraded experiment cells, and its submissions."""
    repository = Path(__file__).parents[1]
    shutil.copytree(repository / "solutions", root / "solutions")
    shutil.copy(repository / CONFIG_FILE, root)
    course = Course.find(root)
    notebook = nbformat.read(course.source(ASSIGNMENT), as_version=4)
    notebook.cells = [c for c in notebook.cells if "experiment" not in c.metadata.get("tags", [])]
    nbformat.write(notebook, course.source(ASSIGNMENT))
    release(course, ASSIGNMENT)
    write_class(course, ASSIGNMENT, students, damaged=damaged)
    return course


def copy_of(course: Course, root: Path) -> Course:
    return Course.find(shutil.copytree(course.root, root))


def start_grading(course: Course) -> subprocess.Popen[bytes]:
    """Start `rlcourse grade`, as an instructor would."""
    command = [sys.executable, "-m", "rlcourse", "grade", ASSIGNMENT, "--jobs", str(CORES)]
    return subprocess.Popen(command, cwd=course.root, stdout=subprocess.DEVNULL)


def finish(*processes: subprocess.Popen[bytes]) -> None:
    for process in processes:
        if process.wait():
            raise RuntimeError(f"{process.args!r} ended with status {process.returncode}")


def gradebook_marks(course: Course) -> dict[tuple[str, str], Any]:
    """The automatic score of each student and cell, and whether it waits for a person."""
    with course.gradebook() as book:
        return {
            (student, cell): (row.auto_score, row.needs_manual_grade)
            for student, rows in read_grades(book, ASSIGNMENT).items()
            for cell, row in rows.items()
        }
