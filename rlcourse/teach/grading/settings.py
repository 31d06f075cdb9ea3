"""The grader's settings, which `nbgrader_config.py` sets as `c.Grader.<name>`."""

import contextlib
import math
import os
import tempfile
from pathlib import Path

from joblib import cpu_count
from sqlalchemy import make_url
from traitlets import Bool, Float, Integer, TraitError
from traitlets.config import Configurable

from rlcourse.errors import CourseError
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.grading.sandbox import isolation
from rlcourse.teach.grading.sandbox.launcher import Launcher
from rlcourse.teach.grading.sandbox.session import Limits, Sandbox
from rlcourse.teach.grading.template import Template

CGROUP_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
_MAIN_MB = 150  # the grader's main process
_WORKER_MB = (
    200  # a worker, its fork server, and the libraries that a student's process starts with
)
_LEAST_MB = 256


class Grader(Configurable):
    seconds = Float(60, min=0.1, help="CPU seconds for one exercise.").tag(config=True)
    total_seconds = Float(math.inf, min=1, help="CPU seconds for one student.").tag(config=True)
    memory_mb = Integer(2048, min=_LEAST_MB, help="Memory for one student.").tag(config=True)
    container_mb = Float(
        math.inf, min=1, help="Memory for all of grading, if the system states no limit."
    ).tag(config=True)
    disk_mb = Integer(256, min=1, help="Size of one student's scratch folder.").tag(config=True)
    jobs = Integer(0, min=0, help="Students graded at once; 0 means one a core.").tag(config=True)
    trusted = Bool(False, help="Go on where code cannot be isolated.").tag(config=True)
    warm = Bool(hasattr(os, "fork"), help="Fork kernels from a warm server.").tag(config=True)

    @classmethod
    def of(cls, course: Course) -> "Grader":
        try:
            return cls(config=course.config)
        except TraitError as error:
            raise CourseError(f"{CONFIG_FILE}: {error}") from error

    @property
    def limits(self) -> Limits:
        """In a small container, a student gets what memory there is."""
        memory = max(_LEAST_MB, int(min(self.memory_mb, self._room_mb - _WORKER_MB)))
        return Limits(self.seconds, memory, self.disk_mb, self.total_seconds)

    @property
    def workers(self) -> int:
        """By default, no more than could all use their memory at once."""
        fit = self._room_mb / (self.limits.memory_mb + _WORKER_MB)
        return self.jobs or max(1, int(min(cpu_count(), fit)))

    @property
    def _room_mb(self) -> float:
        for path in CGROUP_LIMITS:
            with contextlib.suppress(OSError, ValueError):  # with no limit it says "max"
                if (stated := int(Path(path).read_bytes()) / 2**20) < 2**30:
                    return stated - _MAIN_MB
        return self.container_mb - _MAIN_MB

    def sandbox(self, course: Course, templates: list[Template]) -> Sandbox:
        """The sandbox for this course. Being trusted never weakens one that can be had."""
        obstacle = isolation.why_unavailable()
        if not obstacle:
            readable = isolation.readable_paths(_private_paths(course))
            obstacle = isolation.why_unusable(readable)
        if obstacle and not self.trusted:
            raise CourseError(
                f"Students' code cannot be isolated here: {obstacle}. It would run with your "
                "rights, able to read the solutions and change the gradebook. Grade on a Linux "
                "system that can isolate it or, if you trust the code, pass --trusted "
                "(c.Grader.trusted = True in nbgrader_config.py)."
            )
        modules = list(dict.fromkeys(module for each in templates for module in each.modules))
        return Sandbox(Launcher(modules, self.warm), self.limits, None if obstacle else readable)


def _private_paths(course: Course) -> list[Path]:
    """The course, the parts of it that may be kept elsewhere, and all scratch folders."""
    folders = course.coursedir
    parts = (
        folders.source_directory,
        folders.submitted_directory,
        folders.autograded_directory,
        folders.feedback_directory,
        make_url(folders.db_url).database or "",
    )
    return [course.root, Path(tempfile.gettempdir()), *(course.root / part for part in parts)]
