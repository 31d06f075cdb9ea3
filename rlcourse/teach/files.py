"""Listing, hashing and safely writing a course's files."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from rlcourse.errors import CourseError


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a kill leaves either the old one or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
        try:
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from error


def digest(*values: object) -> str:
    """A hash of plain data."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def files_in(folder: Path) -> list[Path]:
    """The regular files under `folder`, less links, caches and anything that starts with a dot."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f[0] != "." and f not in ("__pycache__", "__MACOSX")]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(path for path in found if path.is_file() and not path.is_symlink())


def files_digest(folder: Path, paths: Iterable[Path] | None = None) -> str:
    """A hash of the names and contents of the files in a folder."""
    entries = []
    for path in files_in(folder) if paths is None else paths:
        try:
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            content = type(error).__name__
        entries.append((path.relative_to(folder).as_posix(), content))
    return digest(entries)
