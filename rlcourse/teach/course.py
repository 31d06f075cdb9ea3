"""A course folder: its nbgrader configuration, its working folders and its gradebook."""

import glob
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from nbgrader import api
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from tqdm import tqdm
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from rlcourse.errors import CourseError

CONFIG_FILE = "nbgrader_config.py"
CHECKS_FOLDER = "checks"

# nbgrader logs a traceback before it raises a database error, which `gradebook` puts in one line.
logging.getLogger("tornado.application").addFilter(
    lambda entry: not str(entry.msg).startswith("Rolling back session")
)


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

    @classmethod
    def of(cls, app: Any) -> "Course":
        """The course of an nbgrader application, cut loose so that it can be sent to a worker."""
        return cls(app.config, CourseDirectory(**app.coursedir.trait_values(config=True)))

    @property
    def root(self) -> Path:
        return Path(self.coursedir.root)

    @property
    def solutions(self) -> Path:
        """nbgrader's source directory. All of it is private."""
        return self.root / self.coursedir.source_directory

    @property
    def assignments(self) -> list[str]:
        """The names of the source folders that hold a notebook."""
        notebooks = self.solutions.glob("[!.]*/[!.]*.ipynb")
        return sorted({path.parent.name for path in notebooks} - {CHECKS_FOLDER})

    def assignment(self, name: str) -> str:
        """Return the assignment that `name` means (`hw2` will do for `hw2_td`), or raise."""
        known = self.assignments
        typed = Path(name).stem.casefold()
        matches = [a for a in known if a == name] or [
            a for a in known if typed in (a.casefold(), a.casefold().partition("_")[0])
        ]
        if len(matches) != 1:
            raise CourseError(
                f"There is no assignment {name!r} in {self.solutions}. "
                f"The assignments are: {', '.join(known) or 'none'}."
            )
        return matches[0]

    def notebooks(self, assignment: str) -> list[str]:
        """The names of an assignment's notebooks, without their endings."""
        return sorted(path.stem for path in (self.solutions / assignment).glob("[!.]*.ipynb"))

    def source(self, assignment: str, notebook: str = "") -> Path:
        """The instructor's notebook; by default, the one named after the assignment."""
        return self.solutions / assignment / f"{notebook or assignment}.ipynb"

    def released(self, assignment: str, notebook: str = "") -> Path:
        """The students' notebook; by default, the one named after the assignment."""
        folder = self._folder(self.coursedir.release_directory, ".", assignment)
        return folder / f"{notebook or assignment}.ipynb"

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
        """The folder of a student's earlier rebuilt notebooks, and of the grader's error log."""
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

    @contextmanager
    def gradebook(self) -> Iterator[api.Gradebook]:
        """Open nbgrader's gradebook, creating it if need be."""
        try:
            with api.Gradebook(self.coursedir.db_url, self.coursedir.course_id) as book:
                yield book
        except (DatabaseError, api.InvalidEntry) as error:
            cause = getattr(error, "orig", error)
            raise CourseError(f"The gradebook cannot be used: {cause}") from error

    def _folder(self, step: str, student: str, assignment: str) -> Path:
        return Path(self.coursedir.format_path(step, student, assignment))


@contextmanager
def exclusive(course: Course) -> Iterator[None]:
    """Hold the course's lock, and say so if that means waiting. A killed holder frees it."""
    lock = FileLock(course.root / "gradebook.db.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        tqdm.write("Waiting for another command that is working on this course.")
        lock.acquire()
    except OSError as error:
        raise CourseError(f"Cannot write to {course.root}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def read_cells(path: Path) -> list[dict[str, Any]]:
    """The cells of one of the course's own notebooks, as plain data with their text joined."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return [cell | {"source": "".join(cell["source"])} for cell in cells]
    except (ValueError, KeyError, TypeError) as error:
        raise CourseError(f"{path} is not a readable notebook: {error}") from error
