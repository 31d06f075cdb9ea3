"""Update a student's folder from a newer student edition."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE, is_instructors
from rlcourse.update.folder import Update, is_material, read_files
from rlcourse.update.record import RECORD_FILE, Received

MOST_BYTES = 2**30


def take_edition(root: Path, edition: Path) -> str:
    """Merge a zip, or the folder that it unpacks to, into `root`. Return what changed."""
    if is_instructors(root):
        raise CourseError(
            f"{root} is an instructor's course, and {edition.name} is for students. "
            "To take the installed version's material, run `rlcourse update` with no file."
        )
    files = _unpacked(edition) if edition.is_dir() else _unzipped(edition)
    if START_PAGE not in files or any(name.startswith("solutions/") for name in files):
        raise CourseError(f"{edition} is not a student edition of the course. Nothing was changed.")
    made = Received.parse(files.pop(RECORD_FILE)).made if RECORD_FILE in files else ""
    record = Received.read(root) if (root / START_PAGE).exists() else Received()
    if made < record.made:
        raise CourseError(
            f"{edition.name} is older than the edition that you have, which was made on "
            f"{record.made[:10]}. Nothing was changed."
        )
    record.made = made
    update = Update(root, record)
    update.take_as_student(files)
    return update.apply()


def _unpacked(folder: Path) -> dict[str, bytes]:
    files = read_files(folder) if (folder / START_PAGE).is_file() else {}
    if (folder / RECORD_FILE).is_file():
        files[RECORD_FILE] = (folder / RECORD_FILE).read_bytes()
    return files


def _unzipped(file: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(file) as archive:
            entries = {PurePosixPath(e.filename): e for e in archive.infolist() if not e.is_dir()}
            if sum(entry.file_size for entry in entries.values()) > MOST_BYTES:
                raise CourseError(f"{file.name} unpacks to more than 1 GB, which no edition does.")
            starts = (p.parent for p in entries if p.name == START_PAGE and is_material(p.parts))
            top = min(starts, key=lambda folder: len(folder.parts), default=None)
            names = {p.relative_to(top): e for p, e in entries.items() if top in p.parents}  # type: ignore[arg-type]
            return {
                str(name): archive.read(entry)
                for name, entry in names.items()
                if str(name) == RECORD_FILE or _is_plain(name)
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise CourseError(
            f"{file.name} cannot be read as a zip file ({error}). Download it again."
        ) from error


def _is_plain(name: PurePosixPath) -> bool:
    """Whether it stays inside the folder on every system, and is not hidden."""
    return is_material(name.parts) and not name.is_absolute() and not {*"\\:"} & {*str(name)}
