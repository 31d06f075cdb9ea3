"""Copying files, and writing a build to a folder without losing anything else there."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from rlcourse.errors import CourseError

STAMP = ".rlcourse"  # Lists the files of the last build.


def visible_files(folder: Path) -> list[Path]:
    """The files below `folder`, leaving out dot-files, dot-folders and Python's caches."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    hidden = (".", "__pycache__")
    return [p for p in files if not any(n.startswith(hidden) for n in p.relative_to(folder).parts)]


def copy_files(files: Iterable[Path], source: Path, target: Path) -> None:
    for file in files:
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(file, copy)
        except OSError as error:
            raise CourseError(f"Cannot copy {file}: {error.strerror}") from error


def last_build(folder: Path) -> list[str]:
    stamp = folder / STAMP
    return stamp.read_text(encoding="utf-8").splitlines() if stamp.is_file() else []


def require_replaceable(folder: Path, kind: str) -> None:
    """Refuse a folder with files in it, unless it holds an earlier build of this kind."""
    if folder.exists() and any(folder.iterdir()):
        if not (folder / STAMP).is_file():
            raise CourseError(
                f"{folder} holds files that rlcourse did not write. Use --to elsewhere."
            )
        earlier = last_build(folder)
        if earlier and (there := "site" if "search.html" in earlier else "slides") != kind:
            raise CourseError(
                f"{folder} holds the {there}, which the {kind} would replace. "
                f"Use another folder, such as --to {folder / kind}."
            )


def publish(built: Path, folder: Path, keep: Iterable[str] = ()) -> None:
    """Copy a build into `folder`, and remove what else the last build wrote, but for `keep`."""
    files = [path for path in sorted(built.rglob("*")) if path.is_file()]
    names = {path.relative_to(built).as_posix() for path in files}
    try:
        earlier = set(last_build(folder))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / STAMP).write_text("\n".join(sorted(names | earlier)), encoding="utf-8")
        copy_files(files, built, folder)
        names |= earlier.intersection(keep)
        for path in list(folder.rglob("*")):
            if path.relative_to(folder).as_posix() in earlier - names:
                path.unlink()
        (folder / STAMP).write_text("\n".join(sorted(names)), encoding="utf-8")
    except OSError as error:
        raise CourseError(f"Cannot write to {folder}: {error}") from error
