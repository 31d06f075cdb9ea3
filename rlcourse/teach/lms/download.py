"""Reads a zip or a folder as a list of files, within limits, and writes nothing."""

import calendar
import io
import lzma
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from rlcourse.errors import CourseError

MB = 1 << 20
MAX_FILES = 200_000
MAX_BYTES = 20_000 * MB
MAX_FILE_BYTES = 1_000 * MB
MAX_DEPTH = 30
# What is unpacked from one student's own zip, zips within it included.
MAX_OWN_FILES = 500
MAX_OWN_BYTES = 200 * MB
MAX_OWN_NESTING = 3

CLUTTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)


@dataclass(frozen=True)
class File:
    """One file of a download. `parts` is its path, and `read` gives its bytes.

    `modified` is in seconds. A zip's dates name no zone, so they are counted as if in UTC: they
    then compare with each other wherever they are read.
    """

    parts: tuple[str, ...]
    size: int
    modified: float
    read: Callable[[], bytes]

    def __str__(self) -> str:
        return "/".join(self.parts)

    def at(self, *parts: str) -> "File":
        return replace(self, parts=parts)

    @property
    def is_notebook(self) -> bool:
        return ".ipynb" in self.parts[-1].lower() and not self.is_zip and not self.is_hidden

    @property
    def is_zip(self) -> bool:
        return self.parts[-1].lower().endswith(".zip")

    @property
    def is_hidden(self) -> bool:
        return any(part.startswith(".") for part in self.parts[:-1])


@contextmanager
def open_download(path: Path) -> Iterator[list[File]]:
    """The files in a zip or a folder, or a lone notebook, without the systems' clutter."""
    with ExitStack() as stack:
        stack.callback(_own_zip.cache_clear)
        if path.is_dir():
            files = _folder_files(path)
        elif not path.is_file():
            raise CourseError(f"There is no file or folder {path}.")
        elif not is_zipped(path):
            files = iter([_disk_file(path, path.name)])
        else:
            files = _zip_files(stack.enter_context(_open_zip(path, str(path))), str(path))
        yield _within_limits(files, path)


def is_zipped(download: Path) -> bool:
    return download.is_file() and download.suffix.lower() != ".ipynb"


def code_within(own_zip: File) -> list[File]:
    """The notebooks and their modules in a student's own zip, under a folder named after it."""
    found, waiting, count, size = [], [(own_zip, 1)], 0, 0
    while waiting:
        outer, depth = waiting.pop()
        if depth > MAX_OWN_NESTING:
            raise CourseError(f"{own_zip} nests zips more than {MAX_OWN_NESTING} deep.")
        folder = (*outer.parts[:-1], outer.parts[-1][:-4].lstrip(".") or "zip")
        files = _own_zip(outer)
        homes = {file.parts[:-1] for file in files if file.is_notebook}
        for index, file in enumerate(files):
            is_module = file.parts[-1].endswith(".py") and file.parts[:-1] in homes
            if file.is_hidden or not (file.is_notebook or file.is_zip or is_module):
                continue
            count, size = count + 1, size + file.size
            if count > MAX_OWN_FILES or size > MAX_OWN_BYTES:
                raise CourseError(
                    f"{own_zip} holds more than {MAX_OWN_FILES} notebooks "
                    f"or {MAX_OWN_BYTES // MB} MB of them."
                )
            read = partial(_read_within, outer, index)
            inner = File(folder + file.parts, file.size, own_zip.modified, read)
            if inner.is_zip:
                waiting.append((inner, depth + 1))
            else:
                file.read()  # Damage shows now, while it can be put down to this one student.
                found.append(inner)
    return found


@lru_cache(maxsize=MAX_OWN_NESTING)
def _own_zip(outer: File) -> list[File]:
    """Only the last few stay open, so memory does not grow with the class."""
    return list(_zip_files(_open_zip(io.BytesIO(outer.read()), str(outer)), str(outer)))


def _read_within(outer: File, index: int) -> bytes:
    return _own_zip(outer)[index].read()


def _within_limits(files: Iterator[File], path: Path) -> list[File]:
    kept, total = [], 0
    for file in files:
        kept.append(file)
        total += file.size
        if file.size > MAX_FILE_BYTES:
            raise CourseError(f"{file} in {path} is over the limit of {MAX_FILE_BYTES // MB} MB.")
        if len(kept) > MAX_FILES or total > MAX_BYTES:
            raise CourseError(
                f"{path} is over the limit of {MAX_FILES} files or {MAX_BYTES // MB} MB unpacked. "
                "Download the class in parts, and collect each."
            )
    return sorted(kept, key=lambda file: file.parts)


def _parts(name: str, source: str) -> tuple[str, ...]:
    """A path's components, or none if it is clutter."""
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if ".." in parts or re.match(r"/|[A-Za-z]:/", name):
        raise CourseError(f"{source} holds an unsafe path, {name!r}, which leads outside it.")
    if len(parts) > MAX_DEPTH:
        raise CourseError(f"{source} nests folders more than {MAX_DEPTH} deep.")
    clutter = any(part.lower() in CLUTTER or part.startswith("._") for part in parts)
    return () if clutter or name.endswith("/") else parts


def _open_zip(source: Path | io.BytesIO, label: str) -> zipfile.ZipFile:
    try:
        try:  # macOS writes UTF-8 names without saying so, and Windows writes code page 437.
            return zipfile.ZipFile(source, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            return zipfile.ZipFile(source)
    except (*DAMAGE, ValueError) as error:
        raise CourseError(f"{label} is not a zip, or was cut short ({error}).") from error


def _zip_files(archive: zipfile.ZipFile, label: str) -> Iterator[File]:
    def read(entry: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(entry) as stream:
                return stream.read(entry.file_size + 1)
        except DAMAGE as error:
            cause = "it has a password" if entry.flag_bits & 1 else error
            raise CourseError(f"Cannot read {entry.filename} in {label}: {cause}.") from error

    for entry in archive.infolist():
        if parts := _parts(entry.filename, label):
            # A link is read as the small file that names its target, and is never followed.
            year, month, *rest = entry.date_time  # A zip without dates has the month 0.
            modified = calendar.timegm((year, min(max(month, 1), 12), *rest))
            yield File(parts, entry.file_size, modified, partial(read, entry))


def _folder_files(root: Path) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        raise CourseError(f"Cannot read {error.filename}: {error.strerror}.")

    for folder, folders, names in os.walk(root, onerror=refuse):
        for name in folders + names:
            path = Path(folder, name)
            mode = path.lstat().st_mode
            if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                raise CourseError(f"{path} is a link or a device, which is unsafe. Remove it.")
        for name in names:
            path = Path(folder, name)
            if parts := _parts(str(path.relative_to(root)), str(root)):
                yield _disk_file(path, *parts)


def _disk_file(path: Path, *parts: str) -> File:
    status = path.stat()
    return File(parts, status.st_size, status.st_mtime, path.read_bytes)
