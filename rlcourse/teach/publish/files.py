"""Copying files, and writing a build to a folder without losing anything else there."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from rlcourse.errors import CourseError

STAMP = ".rlcourse"  # Lists the files of the last build.


def visible_files(folder: Path) -> list[Path]:
    """The files below `folder`, leaving out dot-files and dot-folders."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [p for p in files if not any(n.startswith(".") for n in p.relative_to(folder).parts)]


def copy_files(files: Iterable[Path], source: Path, target: Path) -> None:
    for file in files:
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(file, copy)
        except OSError as error:
            raise CourseError(f"Cannot copy {file}: {error.strerror}") from error


def require_replaceable(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / STAMP).exists():
        raise CourseError(f"{folder} holds files that rlcourse did not write. Use --to elsewhere.")


def publish(built: Path, folder: Path) -> None:
    """Move a build into `folder`. Of the files there, only those of the last build are removed."""
    stamp = folder / STAMP
    files = [p.relative_to(built).as_posix() for p in sorted(built.rglob("*")) if p.is_file()]
    try:
        earlier = set(stamp.read_text(encoding="utf-8").splitlines()) if stamp.exists() else set()
        for path in list(folder.rglob("*")):
            if path.relative_to(folder).as_posix() in earlier:
                path.unlink()
        folder.mkdir(parents=True, exist_ok=True)
        stamp.write_text("\n".join(files), encoding="utf-8")
        shutil.copytree(built, folder, dirs_exist_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot write to {folder}: {error}") from error
