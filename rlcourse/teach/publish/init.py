"""Write a new course folder from the installed package."""

from importlib import metadata
from pathlib import Path

import rlcourse
from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE
from rlcourse.update.folder import Update, read_files
from rlcourse.update.record import Received

CONTENTS = (START_PAGE, "nbgrader_config.py", "lectures", "solutions")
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
    if taken := [n for n in CONTENTS if (directory / n).exists() or (directory / n).is_symlink()]:
        raise CourseError(
            f"{directory} already has {', '.join(taken)}. Nothing was written: name a new folder."
        )
    update = Update(directory, Received())
    update.take_as_instructor(material(), CONTENTS)
    try:
        ignore_working_files(directory)
        update.apply()
    except OSError as error:
        raise CourseError(f"Cannot write a course to {directory}: {error}") from error


def material() -> dict[str, bytes]:
    """The files of a new course."""
    master, files = master_copy(), dict[str, bytes]()
    for name in CONTENTS:
        if (master / name).is_dir():
            files |= {f"{name}/{path}": data for path, data in read_files(master / name).items()}
        else:
            files[name] = (master / name).read_bytes()
    return files


def ignore_working_files(directory: Path) -> None:
    """Keep students' work and marks out of git. Lines that .gitignore has already stay."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".gitignore", "a+b") as file:
        file.seek(0)
        wanted = (Path(__file__).with_name("templates") / "gitignore").read_bytes()
        if wanted.splitlines()[0] not in (present := file.read()):
            file.write(b"\n" * bool(present) + wanted)
