"""The grader's worker processes. They read and judge; only the main process writes."""

import itertools
import json
import multiprocessing.util
import os
import signal
import sys
import threading
import traceback
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_task

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import digest, files_digest
from rlcourse.teach.gradebook.record import GRADER_ERROR, UNREADABLE, Record
from rlcourse.teach.grading.reading import Unreadable, read_submission
from rlcourse.teach.grading.rebuild import is_students
from rlcourse.teach.grading.sandbox.session import Sandbox
from rlcourse.teach.grading.template import Template, resources_for

ERROR_LOG = "error.log"
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


@dataclass(frozen=True)
class Outcome:
    student: str
    record: Record
    notebook: str = ""  # the rebuilt one, as the text of its file
    traceback: str = ""


@dataclass(frozen=True)
class Job:
    """All that is the same for every student."""

    course: Course
    template: Template
    tests: str  # digests, as in a Record
    grader: str
    sandbox: Sandbox
    preprocessors: list[Any]
    students_own: list[str]  # released files of which the student's version counts

    def grade(self, student: str) -> Outcome:
        folder = self.course.submitted(student, self.template.name)
        record = Record(files_digest(folder), self.tests, self.grader)
        try:
            return Outcome(student, record, self._convert(student, record))
        except Unreadable as problem:
            record.failure, record.reason = UNREADABLE, str(problem)
            return Outcome(student, record)
        except Exception as error:
            self.sandbox.launcher.close()
            log = self.course.records("<student>", self.template.name) / ERROR_LOG
            cause = str(error) if isinstance(error, CourseError) else f"{error!r}."
            record.failure, record.flags = GRADER_ERROR, [f"{cause} See {log}"]
            record.reason = "The grader failed on this submission, so it has no marks yet."
            return Outcome(student, record, traceback=traceback.format_exc())

    def _convert(self, student: str, record: Record) -> str:
        template = self.template
        submission = read_submission(self.course.submitted(student, template.name), template)
        limits = self.sandbox.limits
        own = {
            name: path
            for name, path in submission.files.items()
            if name not in template.files or name in self.students_own
        }
        if sum(path.stat().st_size for path in own.values()) > limits.disk_mb * 2**20 / 4:
            own = {name: path for name, path in own.items() if path.stat().st_size < 2**17}
        resources: dict[str, Any] = resources_for(self.course, template.name, student) | {
            "template": template,
            "sandbox": self.sandbox,
            "files": template.files | own,
            "documents": submission.documents,
            "repairs": submission.repairs,
            "flags": submission.flags,
        }
        notebook = submission.notebook
        for preprocessor in self.preprocessors:
            notebook, resources = preprocessor(notebook, resources)
        record.repairs, record.flags = resources["repairs"], resources["flags"]
        record.marks, record.answers = resources["marks"], _answer_digests(notebook)
        return json.dumps(notebook)


def _answer_digests(notebook: NotebookNode) -> dict[str, str]:
    """What a manual mark or comment on each cell is about. A task is about everything."""
    work = {
        c.id: (c.source.strip(), c.get("attachments")) for c in notebook.cells if is_students(c)
    }
    return {
        cell.metadata.nbgrader.grade_id: digest(
            list(work.values()) if is_task(cell) else work.get(cell.id)
        )
        for cell in notebook.cells
        if is_task(cell) or cell.metadata.get("nbgrader", {}).get("solution")
    }


def grade_in_parallel(
    job: Job, students: list[str], workers: int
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


_job: Job


def _start_worker(job: Job) -> None:
    global _job
    _job = job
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
