"""Collect, feedback, export and report together, against grading the same class."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from rlcourse.teach.course import Course
from rlcourse.teach.generated import submissions
from rlcourse.teach.grading.release import release
from rlcourse.teach.publish.init import init
from rlcourse.teach.term.demo import ASSIGNMENT, DOWNLOAD, SHEET, UPLOAD, write_canvas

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
            seconds = {name: _time(course, name) for name in COMMANDS}
            pages = len(list(course.root.glob("feedback/*/*/*.html")))
        if pages != size:
            raise RuntimeError(f"{size} students got {pages} feedback pages.")
        figures |= {f"{name}_seconds_{size}": value for name, value in seconds.items()}
        grading = seconds.pop("grade")
        figures[f"share_of_grading_{size}"] = sum(seconds.values()) / grading
    return figures


def _time(course: Course, name: str) -> float:
    command = [sys.executable, "-m", "rlcourse", name, ASSIGNMENT, *COMMANDS[name]]
    start = time.perf_counter()
    subprocess.run(command, cwd=course.root, check=True, capture_output=True)
    return time.perf_counter() - start
