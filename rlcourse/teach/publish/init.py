"""Write a new course folder from the installed package."""

import shutil
from importlib import metadata
from pathlib import Path

import rlcourse
from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE

CONTENTS = (START_PAGE, "nbgrader_config.py", "lectures", "solutions")
CLUTTER = shutil.ignore_patterns(".*", "__pycache__")
PACKAGE = Path(rlcourse.__file__).parent


def master_copy() -> Path:
    """The course that came with the package: the checkout, or a wheel's share/rlcourse.

    A wheel keeps it outside site-packages, which graded code is allowed to read.
    """
    if (PACKAGE.parent / START_PAGE).is_file():
        return PACKAGE.parent
    for file in metadata.files("rlcourse") or []:
        if file.name == START_PAGE and Path(str(file.locate())).is_file():
            return Path(str(file.locate())).resolve().parent
    raise CourseError("This installation has lost its course (share/rlcourse). Install it again.")


def init(directory: Path) -> None:
    """Copy the course into `directory`. Write nothing if any part of it is there already."""
    master = master_copy()
    if taken := [n for n in CONTENTS if (directory / n).exists() or (directory / n).is_symlink()]:
        raise CourseError(
            f"{directory} already has {', '.join(taken)}. Nothing was written: name a new folder."
        )
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name in CONTENTS:
            if (master / name).is_dir():
                shutil.copytree(master / name, directory / name, ignore=CLUTTER)
            elif (master / name).is_file():
                shutil.copyfile(master / name, directory / name)
    except OSError as error:
        raise CourseError(f"Cannot write a course to {directory}: {error}") from error
