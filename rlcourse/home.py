"""Finding the course folder, a student's or an instructor's, that a command runs in."""

from pathlib import Path

from rlcourse.errors import CourseError

START_PAGE = "start.ipynb"
RECORDS = ".rlcourse"  # The folder of what updates and builds remember.


def course_folder() -> Path:
    """The nearest folder, from the working directory up, that has the start page."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / START_PAGE).is_file():
            return folder
    raise CourseError(f"{Path.cwd()} is not in a course folder: there is no {START_PAGE}.")


def is_instructors(folder: Path) -> bool:
    """Whether a course folder holds the assignments' sources."""
    return (folder / "solutions").is_dir()
