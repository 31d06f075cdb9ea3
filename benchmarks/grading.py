"""Grade a class with isolation on, beside nbgrader's default preprocessors on the same cores."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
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
    """Wall time of the whole command, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        ours = make_class(Path(folder, "ours"), students)
        # nbgrader grades one student at a time, and two runs on one gradebook can lock it. So it
        # gets a course for each core, each with its share of the class.
        shares = [_share(ours, Path(folder, str(core)), core) for core in range(CORES * peers)]
        _, seconds = timed(lambda: finish(start_grading(ours)), time.perf_counter)
        result = {"students": students, "seconds": seconds}
        if not peers:
            return result
        _, stock_seconds = timed(lambda: finish(*map(_start_stock, shares)), time.perf_counter)
        marks = gradebook_marks(ours)
        stock_marks = {key: mark for c in shares for key, mark in gradebook_marks(c).items()}
        for key in sorted(marks | stock_marks):
            if (ours_gave := marks.get(key)) != (theirs := stock_marks.get(key)):
                raise AssertionError(f"{key}: we gave {ours_gave}, nbgrader {theirs}")
        return result | {
            "nbgrader_seconds": stock_seconds,
            "times_faster": stock_seconds / seconds,
            "equal_scores": len(marks),
        }


def _share(course: Course, root: Path, core: int) -> Course:
    share = copy_of(course, root)
    (root / CONFIG_FILE).write_text(STOCK_CONFIG, encoding="utf-8")
    for number, student in enumerate(share.submitters(ASSIGNMENT)):
        if number % CORES != core:
            shutil.rmtree(share.submitted(student, ASSIGNMENT))
    return share


def _start_stock(course: Course) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "nbgrader", "autograde", ASSIGNMENT, "--quiet"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as our kernels have
    return subprocess.Popen(command, cwd=course.root, env=environment, stderr=subprocess.DEVNULL)
