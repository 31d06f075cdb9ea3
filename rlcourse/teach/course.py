"""A course folder: its nbgrader configuration, its working folders and its gradebook."""

import functools
import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from alembic.script import ScriptDirectory
from filelock import FileLock, Timeout
from nbgrader import api
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from tqdm import tqdm
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from rlcourse.errors import CourseError

CONFIG_FILE = "nbgrader_config.py"


@dataclass(frozen=True)
class Course:
    """The folder that holds `nbgrader_config.py`, seen as nbgrader sees it."""

    config: Config
    coursedir: CourseDirectory

    @classmethod
    def find(cls, path: Path | str = ".") -> "Course":
        """Return the course that `path` is in."""
        start = Path(path).resolve()
        root = next((p for p in (start, *start.parents) if (p / CONFIG_FILE).is_file()), None)
        if root is None:
            raise CourseError(
                f"{start} is not in a course folder: there is no {CONFIG_FILE} in it or above it. "
                "Change to your course, or make one with `rlcourse init DIR`."
            )
        try:
            config = PyFileConfigLoader(CONFIG_FILE, path=str(root)).load_config()
        except Exception as error:
            raise CourseError(f"{root / CONFIG_FILE} has an error: {error!r}") from error
        config.CourseDirectory.root = str(root)
        return cls(config, CourseDirectory(config=config))

    @property
    def root(self) -> Path:
        return Path(self.coursedir.root)

    @property
    def solutions(self) -> Path:
        """nbgrader's source directory. All of it is private."""
        return self.root / self.coursedir.source_directory

    @property
    def assignments(self) -> list[str]:
        """The names of the source folders that hold a notebook of the same name."""
        notebooks = self.solutions.glob("*/*.ipynb")
        return sorted(path.stem for path in notebooks if path.stem == path.parent.name)

    def assignment(self, name: str) -> str:
        """Return the assignment that `name` means (`hw2` will do for `hw2_td`), or raise."""
        known = self.assignments
        typed = Path(name).stem.casefold()
        matches = [a for a in known if a == name] or [
            a for a in known if typed in (a.casefold(), a.casefold().partition("_")[0])
        ]
        if not matches and (misnamed := sorted((self.solutions / name).glob("*.ipynb"))):
            raise CourseError(
                f"{misnamed[0]} is not an assignment. That is one notebook named after its "
                f"folder, such as {misnamed[0].parent.name}.ipynb: rename it, or move it away."
            )
        if len(matches) != 1:
            raise CourseError(
                f"There is no assignment {name!r} in {self.solutions}. "
                f"The assignments are: {', '.join(known) or 'none'}."
            )
        return matches[0]

    def source(self, assignment: str) -> Path:
        """The instructor's notebook."""
        return self.solutions / assignment / f"{assignment}.ipynb"

    def released(self, assignment: str) -> Path:
        """The students' notebook."""
        folder = self._folder(self.coursedir.release_directory, ".", assignment)
        return folder / f"{assignment}.ipynb"

    def submitted(self, student: str, assignment: str) -> Path:
        """The folder of what a student handed in."""
        return self._folder(self.coursedir.submitted_directory, student, assignment)

    def earlier(self, student: str, assignment: str) -> Path:
        """The folder of a student's other attempts, each in a folder of its own."""
        folder = self.submitted(student, assignment)
        return folder.parent / ".earlier" / folder.name

    def autograded(self, student: str, assignment: str) -> Path:
        """The folder of a student's rebuilt notebook."""
        return self._folder(self.coursedir.autograded_directory, student, assignment)

    def records(self, student: str, assignment: str) -> Path:
        """The folder of the grader's notes. nbgrader would copy them into feedback from above."""
        return self._folder(self.coursedir.autograded_directory, student, f".{assignment}")

    def feedback(self, student: str, assignment: str) -> Path:
        """The folder of a student's feedback page."""
        return self._folder(self.coursedir.feedback_directory, student, assignment)

    def submitters(self, assignment: str) -> list[str]:
        """The ids of the students who have a folder for this assignment."""
        parts = self.submitted("\0", assignment).parts
        place = parts.index("\0")
        pattern = Path(*("*" if part == "\0" else glob.escape(part) for part in parts))
        return sorted(Path(path).parts[place] for path in glob.glob(f"{pattern}{os.sep}"))

    def gradebook(self) -> api.Gradebook:
        """Open nbgrader's gradebook, creating it if need be. Use it in a `with` block."""
        return api.Gradebook(self.coursedir.db_url, self.coursedir.course_id)

    def lock(self) -> FileLock:
        """The lock that a command holds while it changes grades. A killed holder frees it."""
        return FileLock(self.root / "gradebook.db.lock")

    def _folder(self, step: str, student: str, assignment: str) -> Path:
        return Path(self.coursedir.format_path(step, student, assignment))


@contextmanager
def exclusive(course: Course) -> Iterator[None]:
    """Hold the course's lock, and say so if that means waiting."""
    lock = course.lock()
    try:
        lock.acquire(blocking=False)
    except Timeout:
        tqdm.write("Waiting for another command that is working on this course.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@functools.cache
def _schema_version() -> str | None:
    return ScriptDirectory(ALEMBIC_DIR).get_current_head()


# To make a gradebook, nbgrader asks the `alembic` program for this. That takes seconds, and fails
# when the virtual environment is not active.
api.get_alembic_version = _schema_version
