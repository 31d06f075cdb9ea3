"""Every command of a term at 200 and at 2,000 students, with the grader's memory."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks._grading import finish
from rlcourse.teach.course import Course
from rlcourse.teach.grading.release import release
from rlcourse.teach.publish.demo import ASSIGNMENT, DOWNLOAD, SHEET, UPLOAD, write_canvas
from rlcourse.teach.publish.init import init
from rlcourse.teach.term.generated import submissions

COMMANDS = {
    "collect": [DOWNLOAD],
    "grade": [],
    "feedback": [],
    "export": ["--to", UPLOAD, "--template", SHEET],
    "report": [],
}


def measure(peers: bool, sizes: tuple[int, ...] = (200, 2000)) -> dict[str, Any]:
    """Wall seconds of each command as it is typed, start-up included."""
    figures: dict[str, Any] = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            init(Path(folder))
            course = Course.find(folder)
            release(course, ASSIGNMENT)
            write_canvas(course.root, submissions(course, ASSIGNMENT, size, damaged=0.1))
            costs = {name: _cost(course, name) for name in COMMANDS}
            pages = len(list(course.root.glob("feedback/*/*/*.html")))
        if pages != size:
            raise RuntimeError(f"{size} students got {pages} feedback pages.")
        seconds = {name: cost[0] for name, cost in costs.items()}
        figures |= {f"{name}_seconds_{size}": value for name, value in seconds.items()}
        grading = seconds.pop("grade")
        figures[f"share_of_grading_{size}"] = sum(seconds.values()) / grading
        figures[f"grade_ms_per_submission_{size}"] = 1000 * grading / size
        figures[f"grade_largest_process_mb_{size}"] = costs["grade"][1]
    return figures


def _cost(course: Course, name: str) -> tuple[float, float]:
    """Wall seconds, and the peak resident size of any of the command's processes."""
    command = [sys.executable, "-m", "rlcourse", name, ASSIGNMENT, *COMMANDS[name]]
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(command, cwd=course.root, stdout=subprocess.DEVNULL)
    main = psutil.Process(process.pid)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in [main, *main.children(recursive=True)]))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
    finish(process)
    return time.perf_counter() - start, peak / 2**20
