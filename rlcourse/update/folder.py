"""Merge newer material into a folder. All is planned before anything is written."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath

from rlcourse.errors import CourseError
from rlcourse.home import RECORDS
from rlcourse.update import cells
from rlcourse.update.record import (
    RECORD_FILE,
    CellPrint,
    Received,
    file_print,
    fingerprint,
    parse_notebook,
)

UPDATES = "updates"  # Each update leaves a folder here, with the files as they were.
PACKAGE_FILES = ("rlcourse/", "pyproject.toml")
_LECTURE_NUMBER = re.compile(r"^lectures/\d+(?=[_ -].*\.ipynb$)")
UP_TO_DATE = "Everything is up to date."


def read_files(folder: Path) -> dict[str, bytes]:
    """The files below a folder by their relative names, less dot-files and caches."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {n.as_posix(): (folder / n).read_bytes() for n in names if is_material(n.parts)}


def is_material(parts: tuple[str, ...]) -> bool:
    return not any(part.startswith((".", "__pycache__", "__MACOSX")) for part in parts)


@dataclass
class Update:
    """What is to change in `root`. Fill it with `take_as_...`, and then `apply` it."""

    root: Path
    record: Received
    writes: dict[str, bytes] = field(default_factory=dict)
    removals: list[str] = field(default_factory=list)
    clashes: dict[str, list[str]] = field(default_factory=dict)
    unused: dict[str, bytes] = field(default_factory=dict)  # the new version of each clash

    def take_as_student(self, new: Mapping[str, bytes]) -> None:
        """What is missing comes back. What the edition leaves out stays, but for the package."""
        left_out = [name for name in self.record.files if name not in new]
        left_out = [name for name in left_out if (self.root / name).is_file()]
        renumbered = {_LECTURE_NUMBER.sub("", n): n for n in left_out if _LECTURE_NUMBER.match(n)}
        for name, content in new.items():
            was, mine = name, self._read(name)
            if _LECTURE_NUMBER.match(name) and name not in self.record.files:
                was = renumbered.pop(_LECTURE_NUMBER.sub("", name), name)
            if was != name:
                self.removals.append(was)
                mine = mine or self._read(was)  # A killed update may have moved it already.
            self._take(was, name, mine, content, cells.for_student)
        if any(name.startswith("rlcourse/") for name in new):
            self.removals += [name for name in left_out if name.startswith("rlcourse/")]
        self._remember(new)

    def take_as_instructor(self, new: Mapping[str, bytes], owned: tuple[str, ...]) -> None:
        """What was dropped stays out, and what was renamed is followed. Names start as `owned`."""
        received = {n: p for n, p in self.record.files.items() if n.startswith(owned)}
        places = self._renamed({n: p.cells for n, p in received.items()}, owned)
        folders = {PurePosixPath(name).parent for name in received}
        for name, content in new.items():
            place = places.get(name, name)
            if (parent := PurePosixPath(name).parent.as_posix()) in places and place == name:
                place = places[parent] + name.removeprefix(parent)
            mine = self._read(place)
            homes = (home for home in PurePosixPath(place).parents if home in folders)
            if mine is None and not all((self.root / home).is_dir() for home in homes):
                continue
            if mine is not None or name not in received:
                self._take(name, place, mine, content, cells.for_instructor)
            elif fingerprint(content) != received[name].content:
                self._clash(name, content, ["you removed it, and the new version changes it"])
        for name in received.keys() - new.keys():
            if (mine := self._read(name)) and fingerprint(mine) != received[name].content:
                self.clashes[name] = ["you edited it, and the new version no longer has it"]
            elif mine is not None:
                self.removals.append(name)
            del self.record.files[name]
        self._remember(new)

    def _renamed(
        self, received: dict[str, list[CellPrint]], owned: tuple[str, ...]
    ) -> dict[str, str]:
        """Where notebooks, and their folders, have been moved to."""
        paths = (path for top in owned for path in (self.root / top).rglob("*.ipynb"))
        names = (p.relative_to(self.root) for p in paths)
        others = [n.as_posix() for n in names if is_material(n.parts)]
        own = {n: file_print(n, self._read(n) or b"").cells for n in others if n not in received}
        places = {}
        for name, prints in received.items():
            if self._read(name) is None and (place := _same_notebook(prints, own)):
                del own[place]
                places[name] = place
                if not (self.root / (folder := name.rpartition("/")[0])).exists():
                    places[folder] = place.rpartition("/")[0]
        return places

    def _take(self, was: str, name: str, mine: bytes | None, new: bytes, rule: cells.Rule) -> None:
        """Bring a file up to date. It was received as `was`, and is to be `name`."""
        before = self.record.files.get(was)
        if mine is None or fingerprint(mine) in (before and before.content, fingerprint(new)):
            result = new
        elif name.endswith(".ipynb") and (before or rule is cells.for_student):
            result = self._merge(name, before.cells if before else [], mine, new, rule)
        elif before and before.content == fingerprint(new):
            result = mine
        elif rule is cells.for_student:
            result = new
            if before and not name.startswith(PACKAGE_FILES):
                self.clashes[name] = ["the course's version replaces the one that you edited"]
        else:
            result = mine
            self._clash(name, new, ["yours and the new version differ, and yours stays"])
        if (present := self._read(name)) is None or fingerprint(present) != fingerprint(result):
            self.writes[name] = result

    def _merge(
        self, name: str, before: list[CellPrint], mine: bytes, new: bytes, rule: cells.Rule
    ) -> bytes:
        ours, theirs = parse_notebook(mine), parse_notebook(new)
        if ours is None or theirs is None:
            whose = "Your copy of" if ours is None else "The new version of"
            raise CourseError(
                f"{whose} {name} is not a readable notebook, so nothing was changed. "
                f"{'Mend it or move it away' if ours is None else 'Get it anew'}, and try again."
            )
        merged = cells.merge(before, ours["cells"], theirs["cells"], rule)
        if merged.clashes:
            self._clash(name, new, merged.clashes)
        # The grader reads in a released notebook's metadata which version of the cells it holds.
        marks = {k: v for k, v in theirs.get("metadata", {}).items() if k.startswith("rlcourse")}
        notebook = ours | {"cells": merged.cells, "metadata": ours.get("metadata", {}) | marks}
        if notebook == ours:
            return mine
        notebook["nbformat_minor"] = 5
        text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace")

    def _clash(self, name: str, new: bytes, clashes: list[str]) -> None:
        self.clashes[name], self.unused[name] = clashes, new

    def _remember(self, new: Mapping[str, bytes]) -> None:
        for name in self.removals:
            self.record.files.pop(name, None)
        self.record.files |= Received.of(new).files

    def _read(self, name: str) -> bytes | None:
        try:
            return (self.root / name).read_bytes()
        except FileNotFoundError:
            return None

    def apply(self) -> str:
        """Make the changes, and return an account of them.

        Copies of the earlier files come first, and the record last. So after a kill each file is
        whole, either old or new, and the same command finishes the job.
        """
        replaced = [n for n in (*self.writes, *self.removals) if (self.root / n).exists()]
        kept = f"{UPDATES}/{datetime.now():%Y-%m-%d_%H%M%S}"
        while (self.root / kept).exists():
            kept += "+"
        account = self._account(replaced, kept)
        files = {f"{kept}/earlier/{name}": (self.root / name).read_bytes() for name in replaced}
        files |= {f"{kept}/new/{name}": content for name, content in self.unused.items()}
        if files or self.clashes:
            files[f"{kept}/changes.txt"] = f"{account}\n".encode()
        self._write(files | self.writes)
        for name in self.removals:
            (self.root / name).unlink(missing_ok=True)
            _prune(self.root, (self.root / name).parent)
        self._write({RECORD_FILE: self.record.dump()})
        return account

    def _write(self, files: Mapping[str, bytes]) -> None:
        """Everything is on the disk before anything is replaced, in case the disk fills up."""
        staging = self.root / RECORDS / "arriving"
        staging.mkdir(parents=True, exist_ok=True)
        try:
            for number, (name, content) in enumerate(files.items()):
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                with open(staging / str(number), "wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for number, name in enumerate(files):
                os.replace(staging / str(number), self.root / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _account(self, replaced: list[str], kept: str) -> str:
        lines = []
        for name in sorted([*self.writes, *self.removals]):
            if not name.startswith(PACKAGE_FILES):
                changed = "Updated" if name in replaced else "New"
                lines.append(f"{'Removed' if name in self.removals else changed:<8}{name}")
        if any(name.startswith(PACKAGE_FILES) for name in self.writes):
            lines.append("Updated the rlcourse package. Restart your kernels.")
        if "pyproject.toml" in replaced:
            lines.append("Its requirements have changed too. Run: pip install -e .")
        for name, clashes in self.clashes.items():
            lines += [f"Clash in {name}:", *(f"  {clash}" for clash in clashes)]
        if replaced:
            lines.append(f"The files as they were are in {kept}/earlier.")
        if self.unused:
            lines.append(f"The new version of each file with a clash is in {kept}/new.")
        return "\n".join(lines) or UP_TO_DATE


def _prune(root: Path, folder: Path) -> None:
    """Remove a folder that is left with nothing but Python's cache: it could hide a module."""
    if folder != root and folder.is_dir() and {*os.listdir(folder)} <= {"__pycache__"}:
        shutil.rmtree(folder)
        _prune(root, folder.parent)


def _same_notebook(prints: list[CellPrint], others: Mapping[str, list[CellPrint]]) -> str | None:
    """Which of the others is this notebook under another name: most of their text is the same."""

    def likeness(name: str) -> float:
        ours, theirs = ({cell.source for cell in side} for side in (prints, others[name]))
        return len(ours & theirs) / max(len(ours), len(theirs), 1)

    best = max(others, key=likeness, default=None)
    return best if best and likeness(best) > 0.5 else None
