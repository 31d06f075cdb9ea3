"""Time per submission and the grader's memory, for a class and for one ten times its size."""

import contextlib
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks._grading import finish, make_class, start_grading


def measure(peers: bool, sizes: tuple[int, ...] = (200, 2000)) -> dict[str, Any]:
    """Memory is the peak resident size of the main process, and of the largest of the others."""
    result: dict[str, Any] = {}
    for students in sizes:
        with tempfile.TemporaryDirectory() as folder:
            course = make_class(Path(folder), students)
            main = other = 0
            start = time.perf_counter()
            process = start_grading(course)
            grader = psutil.Process(process.pid)
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    main = max(main, grader.memory_info().rss)
                    for child in grader.children(recursive=True):
                        other = max(other, child.memory_info().rss)
                time.sleep(0.1)
            finish(process)
            result |= {
                f"ms_per_submission_at_{students}": 1000 * (time.perf_counter() - start) / students,
                f"main_process_mb_at_{students}": main / 2**20,
                f"largest_worker_mb_at_{students}": other / 2**20,
            }
    return result
