"""Grade a class with isolation on, beside nbgrader's default preprocessors on the same cores."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks._grading import (
    ASSIGNMENT,
    CORES,
    copy_of,
    finish,
    gradebook_marks,
    make_class,
    start_grading,
)
from benchmarks._timing import timed
from rlcourse.teach.course import CONFIG_FILE, Course

STOCK_CONFIG = 'get_config().CourseDirectory.source_directory = "solutions"\n'


def measure(peers: bool, students: int = 200) -> dict[str, Any]:
    return compare(lambda root: make_class(root, students), peers)


def compare(make: Callable[[Path], Course], peers: bool) -> dict[str, Any]:
    """Wall time of the whole command, start-up included, on the class that `make` writes."""
    with tempfile.TemporaryDirectory() as folder:
        ours = make(Path(folder, "ours"))
        # nbgrader grades one student at a time, and two runs on one gradebook can lock it. So it
        # gets a course for each core, each with its share of the class.
        shares = [_share(ours, Path(folder, str(core)), core) for core in range(CORES * peers)]
        _, seconds = timed(lambda: finish(start_grading(ours)), time.perf_counter)
        result = {"students": len(ours.submitters(ASSIGNMENT)), "seconds": seconds}
        if not peers:
            return result
        _, stock_seconds = timed(lambda: _run_stock(shares), time.perf_counter)
        marks = gradebook_marks(ours)
        stock_marks = {key: mark for c in shares for key, mark in gradebook_marks(c).items()}
        failed = {student for student, _ in marks} - {
            path.parts[-3] for c in shares for path in c.root.glob("autograded/*/*/*.ipynb")
        }
        compared = [key for key in sorted(marks) if key[0] not in failed]
        result |= {
            "nbgrader_seconds": stock_seconds,
            "times_faster": stock_seconds / seconds,
            "students_that_nbgrader_failed_on": len(failed),
            "scores_compared": len(compared),
        }
        differ = [
            (k, marks[k], stock_marks.get(k)) for k in compared if marks[k] != stock_marks.get(k)
        ]
        if differ or not compared:
            raise AssertionError(f"ours and nbgrader's scores differ: {differ}\n{result}")
        return result


def _share(course: Course, root: Path, core: int) -> Course:
    share = copy_of(course, root)
    (root / CONFIG_FILE).write_text(STOCK_CONFIG, encoding="utf-8")
    for number, student in enumerate(share.submitters(ASSIGNMENT)):
        if number % CORES != core:
            shutil.rmtree(share.submitted(student, ASSIGNMENT))
    return share


def _run_stock(courses: list[Course]) -> None:
    """nbgrader goes on past a student that it fails on. Its last errors are printed."""
    command = [sys.executable, "-m", "nbgrader", "autograde", ASSIGNMENT, "--quiet"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as our kernels have
    runs = {}
    for course in courses:
        with (course.root / "log").open("wb") as log:
            runs[log.name] = subprocess.Popen(command, cwd=course.root, env=environment, stderr=log)
    for name, process in runs.items():
        if process.wait():
            lines = Path(name).read_text(encoding="utf-8").splitlines()
            print(
                *[line for line in lines if "error" in line.lower()][-8:], sep="\n", file=sys.stderr
            )
