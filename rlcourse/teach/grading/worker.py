"""The grader's worker processes. They read and judge; only the main process writes."""

import gc
import itertools
import multiprocessing.util
import os
import signal
import sys
import threading
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from rlcourse.errors import CourseError
from rlcourse.teach.grading.job import GradingJob, Outcome

START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def grade_in_parallel(
    job: GradingJob, students: list[str], workers: int
) -> Generator[Outcome, None, None]:
    """Yield outcomes as they come, with only a few in hand at any time."""
    context = multiprocessing.get_context(START_METHOD)
    waiting = iter(students)
    with ProcessPoolExecutor(workers, context, _start_worker, (job,)) as pool:
        try:
            running = {pool.submit(_grade, s) for s in itertools.islice(waiting, 2 * workers)}
            while running:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                running |= {pool.submit(_grade, s) for s in itertools.islice(waiting, len(done))}
                yield from (future.result() for future in done)
        except BrokenProcessPool as error:
            raise CourseError("A worker was killed. Grade again to go on from here.") from error
        finally:
            pool.shutdown(cancel_futures=True)


_job: GradingJob


def _start_worker(job: GradingJob) -> None:
    global _job
    _job = job
    # Most objects here live as long as the worker, so looking for garbage among them is wasted.
    gc.freeze()
    gc.set_threshold(50_000)
    multiprocessing.util.Finalize(None, job.sandbox.launcher.close, exitpriority=0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _grade(student: str) -> Outcome:
    return _job.grade(student)
