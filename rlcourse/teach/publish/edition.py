"""The student edition. It is put together from an allow-list, so that no answer can slip in."""

import io
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import nbformat
from nbgrader.api import Base
from sqlalchemy import NullPool, create_engine

from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE
from rlcourse.teach import links
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.grading.handout import with_colab_cell
from rlcourse.teach.grading.release import release
from rlcourse.teach.grading.stamp import Stamp
from rlcourse.teach.publish.files import copy_files, visible_files
from rlcourse.teach.publish.outline import Outline
from rlcourse.teach.publish.package import copy_package
from rlcourse.teach.publish.pages import TEMPLATES, read_notebook
from rlcourse.update.folder import Update, read_files
from rlcourse.update.record import RECORD_FILE, Received

Say = Callable[[str], None]
BUNDLE_COMMENT = b"rlcourse student edition"
ANSWER_DELIMITERS = (b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS", b"BEGIN MARK SCHEME")
CODE_OR_DATA = re.compile(r"(?i)\.(py|csv|tsv|json|np[yz]|gif|jpe?g|png|svg)")
PRIVATE_NAME = re.compile(r"(?i)exam(?!ple)|quiz|midterm|solution|answer|grade|marks|roster")


def bundle(outline: Outline, file: Path, say: Say) -> None:
    """Zip the student edition, as one folder named after `file`."""
    if file.suffix.lower() != ".zip":
        raise CourseError(f"The bundle's name must end in .zip, and {file.name} does not.")
    if file.exists() and not is_bundle(file):
        raise CourseError(f"{file} exists and is not an earlier bundle. Choose another name.")
    with student_edition(outline, say, prove=True) as edition:
        write_whole(file, zipped(edition, file.stem))


def zipped(edition: Path, name: str) -> bytes:
    """It carries the record that `rlcourse update` will start from."""
    files = read_files(edition)
    files[RECORD_FILE] = Received.of(files, made=datetime.now(UTC).isoformat()).dump()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.comment = BUNDLE_COMMENT
        for path, content in files.items():
            entry = zipfile.ZipInfo(f"{name}/{path}", datetime.now().timetuple()[:6])
            entry.external_attr = 0o100644 << 16  # An ordinary file that anyone may read.
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def is_bundle(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return archive.comment == BUNDLE_COMMENT


@contextmanager
def student_edition(outline: Outline, say: Say, prove: bool) -> Iterator[Path]:
    """A temporary folder with the edition. To `prove` an assignment is to grade its reference."""
    course = outline.course
    with tempfile.TemporaryDirectory() as scratch:
        edition = Path(scratch, "edition").resolve()
        (edition / "lectures").mkdir(parents=True)
        release_into(course, outline.assignments, edition / "assignments", say, prove)
        copy_files(supporting_files(outline, say), course.root, edition)
        for page in (START_PAGE, *outline.lectures):
            notebook = outline.notebook(page)
            if page != START_PAGE:
                notebook = with_colab_cell(notebook, course.config, "lectures")
            nbformat.write(notebook, edition / page)
        for path in visible_files(edition):
            refuse_answers(path, edition)
        for path in edition.rglob("*.ipynb"):
            unlink_absent(path)
        copy_package(edition, teach=False)
        readme = TEMPLATES.get_template("README.md.j2").render(title=outline.title)
        (edition / "README.md").write_text(readme, encoding="utf-8")
        yield edition


def supporting_files(outline: Outline, say: Say) -> list[Path]:
    """The other files in lectures/: those that a published lecture names, and code and data.

    Later lectures' files stay out. So do documents and private-looking names that none uses.
    """
    folder, texts = outline.course.root / "lectures", {True: "", False: ""}
    for page in (START_PAGE, *(f"lectures/{name}" for name in outline.pages.lectures)):
        is_published = page == START_PAGE or page in outline.lectures
        texts[is_published] += "\n".join(cell.source for cell in outline.originals[page].cells)
    taken: list[Path] = []
    left_out: list[Path] = []
    for path in visible_files(folder):
        name = path.relative_to(folder).as_posix()
        use = re.escape(path.name)
        if path.suffix == ".py":
            use += rf"|(import|from) +{re.escape(Path(name).with_suffix('').parts[0])}\b"
        named_now, named_later = (re.search(use, texts[when]) for when in (True, False))
        if name in outline.pages.lectures or (named_later and not named_now):
            continue
        is_safe = CODE_OR_DATA.fullmatch(path.suffix) and not PRIVATE_NAME.search(name)
        (taken if named_now or is_safe else left_out).append(path)
    for paths, words in ((taken, "Included"), (left_out, "Left out, as no lecture names them")):
        if names := [path.relative_to(folder).as_posix() for path in paths]:
            more = f" and {len(names) - 20} more" * (len(names) > 20)
            say(f"{words}, from lectures/: {', '.join(names[:20])}{more}.")
    return taken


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
                update = Update(root, Received.read(root))
                update.take_as_student(working_copies(course, [name]))
                update.apply()
        except CourseError as error:
            yield f"Could not write assignments/{name}: {error}"


def working_copies(course: Course, assignments: Sequence[str]) -> dict[str, bytes]:
    """The files of assignments/, as a student gets them."""
    with tempfile.TemporaryDirectory() as scratch:
        release_into(course, assignments, Path(scratch, "assignments"))
        return read_files(Path(scratch))


def release_into(
    course: Course, assignments: Sequence[str], folder: Path, say: Say = print, prove: bool = False
) -> None:
    """Release afresh from a copy of the course, whose own release/ and gradebook stay as is."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy_files([course.root / CONFIG_FILE], course.root, Path(scratch))
        copy = Course.find(scratch)
        copy.config.CourseDirectory.db_url = copy.coursedir.db_url = blank_gradebook(copy.root)
        copy_files(visible_files(course.solutions), course.solutions, copy.solutions)
        (copy.root / "lectures").mkdir()
        for lecture in course.root.glob("lectures/*.ipynb"):  # Links follow their names.
            (copy.root / "lectures" / lecture.name).touch()
        for name in map(course.assignment, assignments):
            for line in release(copy, name, prove):
                if not line.startswith("Wrote "):
                    say(line)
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
    if links.relink(notebook, lambda file: file if (path.parent / file).exists() else None):
        if path.parent.parent.name == "assignments":  # The grader must know the text as ours.
            Stamp().preprocess(notebook, {})
        nbformat.write(notebook, path)
