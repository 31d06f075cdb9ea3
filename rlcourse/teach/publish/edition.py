"""The student edition. It is put together from an allow-list, so that no answer can slip in."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbgrader.api import Base
from sqlalchemy import NullPool, create_engine

from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.grading.release import release
from rlcourse.teach.publish.files import copy_files, visible_files
from rlcourse.teach.publish.package import copy_package
from rlcourse.teach.publish.pages import TEMPLATE_FOLDER, read_notebook, relink

PICTURES = {".gif", ".jpeg", ".jpg", ".png", ".svg"}
BUNDLE_COMMENT = b"rlcourse student edition"
ANSWER_DELIMITERS = (b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS", b"BEGIN MARK SCHEME")


def bundle(course: Course, file: Path, assignments: Sequence[str] = ()) -> list[str]:
    """Zip the student edition, as one folder named after `file`. Return its assignments."""
    if file.suffix.lower() != ".zip":
        raise CourseError(f"The bundle's name must end in .zip, and {file.name} does not.")
    if file.exists() and not is_bundle(file):
        raise CourseError(f"{file} exists and is not an earlier bundle. Choose another name.")
    with student_edition(course, assignments) as edition:
        packed = edition.parent / "edition.zip"
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = BUNDLE_COMMENT
            for path in visible_files(edition):
                archive.write(path, file.stem / path.relative_to(edition))
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(packed, file)
        except OSError as error:
            raise CourseError(f"Cannot write {file}: {error}") from error
        return sorted(path.name for path in edition.glob("assignments/*"))


def is_bundle(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return archive.comment == BUNDLE_COMMENT


@contextmanager
def student_edition(course: Course, assignments: Sequence[str] = ()) -> Iterator[Path]:
    """A temporary folder with the edition: `assignments`, or all of them if none is named."""
    with tempfile.TemporaryDirectory() as scratch:
        edition = Path(scratch, "edition").resolve()
        release_into(course, assignments or course.assignments, edition / "assignments")
        pages = [course.root / START_PAGE, *(course.root / "lectures").glob("[!.]*.ipynb")]
        pictures = [p for p in visible_files(course.root / "lectures") if p.suffix in PICTURES]
        copy_files([*pages, *pictures], course.root, edition)
        for path in visible_files(edition):
            refuse_answers(path, edition)
        for path in edition.rglob("*.ipynb"):
            unlink_absent(path)
        copy_package(edition, teach=False)
        shutil.copyfile(TEMPLATE_FOLDER / "README.md", edition / "README.md")
        yield edition


def add_working_copies(root: Path) -> Iterator[str]:
    """Give an instructor's course the assignments/ that the start page links to.

    A copy that is there already is left alone. Yields a message for each that cannot be made.
    """
    try:
        course = Course.find(root)
    except CourseError as error:
        yield str(error)
        return
    for name in course.assignments:
        try:
            if not (root / "assignments" / name).exists():
                release_into(course, [name], root / "assignments")
        except CourseError as error:
            yield f"Could not write assignments/{name}: {error}"


def release_into(course: Course, assignments: Sequence[str], folder: Path) -> None:
    """Release afresh from a copy of the course, whose own release/ and gradebook stay as is."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy_files([course.root / CONFIG_FILE], course.root, Path(scratch))
        copy = Course.find(scratch)
        copy.config.CourseDirectory.db_url = copy.coursedir.db_url = blank_gradebook(copy.root)
        copy_files(visible_files(course.solutions), course.solutions, copy.solutions)
        for name in map(course.assignment, assignments):
            release(copy, name)
            released = copy.released(name).parent
            copy_files(visible_files(released), released, folder / name)


def blank_gradebook(folder: Path) -> str:
    """The URL of a gradebook to throw away. Left to make one, nbgrader starts a slow migrator."""
    url = f"sqlite:///{folder / 'gradebook.db'}"
    Base.metadata.create_all(create_engine(url, poolclass=NullPool))
    return url


def refuse_answers(path: Path, edition: Path) -> None:
    """Catch a copy of a source notebook left among the lectures or an assignment's files."""
    content = path.read_bytes()
    for delimiter in ANSWER_DELIMITERS:
        if delimiter in content:
            raise CourseError(
                f"{path.relative_to(edition).as_posix()} would give answers away: it contains "
                f"'{delimiter.decode()}'. Move that file out of the folder that it comes from."
            )


def unlink_absent(path: Path) -> None:
    """Turn a notebook's links to files that the edition leaves out into plain text."""
    notebook = read_notebook(path)
    if relink(notebook, lambda file: file if (path.parent / file).exists() else None):
        nbformat.write(notebook, path)
