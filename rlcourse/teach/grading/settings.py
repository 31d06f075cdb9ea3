"""The grader's settings, which `nbgrader_config.py` sets as `c.Grader.<name>`."""

import os
import tempfile
from pathlib import Path

from sqlalchemy import make_url
from traitlets import Bool, Float, Integer
from traitlets.config import Configurable

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.grading.sandbox import isolation
from rlcourse.teach.grading.sandbox.launcher import Launcher
from rlcourse.teach.grading.sandbox.session import Limits, Sandbox


class Grader(Configurable):
    seconds = Float(60, min=0.1, help="CPU seconds for one exercise.").tag(config=True)
    memory_mb = Integer(2048, min=256, help="Memory for one student.").tag(config=True)
    disk_mb = Integer(256, min=1, help="Size of one student's scratch folder.").tag(config=True)
    jobs = Integer(0, min=0, help="Students graded at once; 0 means one a core.").tag(config=True)
    trusted = Bool(False, help="Go on where code cannot be isolated.").tag(config=True)
    warm = Bool(hasattr(os, "fork"), help="Fork kernels from a warm server.").tag(config=True)

    def sandbox(self, course: Course, modules: list[str]) -> Sandbox:
        """The sandbox for this course. Being trusted never weakens one that can be had."""
        obstacle = isolation.why_unavailable()
        if obstacle and not self.trusted:
            raise CourseError(
                f"Students' code cannot be isolated here: {obstacle}. It would run with your "
                "rights, able to read the solutions and change the gradebook. Grade on a Linux "
                "system that can isolate it or, if you trust the code, pass --trusted "
                "(c.Grader.trusted = True in nbgrader_config.py)."
            )
        readable = None if obstacle else isolation.readable_paths(_private_paths(course))
        limits = Limits(self.seconds, self.memory_mb, self.disk_mb)
        return Sandbox(Launcher(modules, self.warm), limits, readable)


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
