"""Keeps every attempt on disk: the one to grade in its place, and the others beside it.

    submitted/<student>/<assignment>/                    the attempt to grade
    submitted/<student>/.earlier/<assignment>/<digest>/  each of the others

A folder describes itself in `.attempt/receipt.json` and only ever moves whole, so an interrupted
run loses nothing.
"""

import hashlib
import json
import re
import shutil
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

from rlcourse.teach.course import Course
from rlcourse.teach.files import digest, write_whole
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE
from rlcourse.teach.term.download import File
from rlcourse.teach.term.layouts import Attempt

RECEIPT = Path(".attempt", "receipt.json")
CLOCK_STEP = 2  # A zip rounds its files' times to this many seconds.
RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


@dataclass
class Receipt:
    """Where an attempt came from. The fields that it shares with `Attempt` mean the same."""

    digest: str
    layout: str
    key: str
    prefix: str
    order: float | None
    late: bool
    modified: float
    has_notebook: bool

    @classmethod
    def of(cls, attempt: Attempt) -> "Receipt":
        """Reads every file, so a damaged download is found before anything is written."""
        files = sorted((str(f), hashlib.sha256(f.read()).hexdigest()) for f in attempt.files)
        return cls(
            digest(files, attempt.order)[:12],
            attempt.layout,
            attempt.key,
            attempt.prefix,
            attempt.order,
            attempt.late,
            modified=max(file.modified for file in attempt.files),
            has_notebook=any(file.is_notebook for file in attempt.files),
        )

    @classmethod
    def load(cls, folder: Path) -> "Receipt | None":
        try:
            return cls(**json.loads((folder / RECEIPT).read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None

    def save(self, folder: Path) -> None:
        write_whole(folder / RECEIPT, json.dumps(asdict(self)))

    def is_older_than(self, other: "Receipt") -> bool:
        if self.layout == other.layout and self.order and other.order:
            return self.order < other.order
        return self.modified < other.modified - CLOCK_STEP


class History:
    """One student's attempts at one assignment."""

    def __init__(self, course: Course, student: str, assignment: str) -> None:
        self.folder = course.submitted(student, assignment)
        self.shelf = course.earlier(student, assignment)
        self.current = Receipt.load(self.folder)
        shelved = self.shelf.iterdir() if self.shelf.is_dir() else ()
        self.earlier = {path: receipt for path in shelved if (receipt := Receipt.load(path))}

    @property
    def receipts(self) -> list[Receipt]:
        return [*([self.current] if self.current else []), *self.earlier.values()]

    def find(self, receipt: Receipt) -> Path | None:
        """Where this very attempt is kept, if it was collected before."""
        if self.current and self.current.digest == receipt.digest:
            return self.folder
        return next((p for p, r in self.earlier.items() if r.digest == receipt.digest), None)

    def shelve(self, attempt: Attempt, receipt: Receipt) -> Path:
        """Writes a new attempt among the earlier ones."""
        partial = self.shelf / "partial"
        if partial.exists():
            shutil.rmtree(partial)
        for file, path in zip(attempt.files, _paths(attempt.files), strict=True):
            (partial / path).parent.mkdir(parents=True, exist_ok=True)
            (partial / path).write_bytes(file.read())
        folder = partial.rename(self._free(receipt.digest))
        receipt.save(folder)
        self.earlier[folder] = receipt
        return folder

    def promote(self, folder: Path) -> None:
        """Makes an earlier attempt the one to grade, and shelves whatever was in its place."""
        if self.folder.exists():
            moved = self.folder.rename(self._free(self.current.digest if self.current else "found"))
            if self.current:
                self.earlier[moved] = self.current
        folder.rename(self.folder)
        self.current = self.earlier.pop(folder)
        if not any(self.shelf.iterdir()):
            self.shelf.rmdir()
            if not any(self.shelf.parent.iterdir()):
                self.shelf.parent.rmdir()

    def _free(self, name: str) -> Path:
        paths = (self.shelf / (f"{name}-{n}" if n else name) for n in count())
        return next(path for path in paths if not path.exists())


def safe_name(name: str) -> str:
    """A file name that every system takes, and that stays text in the formgrader's pages."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]', "_", name).strip().rstrip(". ") or "_"
    if len(encoded := name.encode()) > 120:
        name = (encoded[:90] + b"~" + encoded[-20:]).decode("utf-8", "ignore")
    return f"_{name}" if RESERVED.fullmatch(name) else name


def _paths(files: list[File]) -> list[Path]:
    """A place for each file such that none overwrites another, even where case is ignored."""
    wanted = [tuple(map(safe_name, file.parts)) for file in files]
    taken = {"/".join(parts[:n]).casefold() for parts in wanted for n in range(1, len(parts))}
    taken |= {TIMESTAMP_FILE, RECEIPT.as_posix(), RECEIPT.parent.name}
    paths = []
    for parts in wanted:
        path = first = Path(*parts)
        for n in count(2):
            if path.as_posix().casefold() not in taken:
                break
            path = first.with_name(f"{first.stem} ({n}){first.suffix}")
        taken.add(path.as_posix().casefold())
        paths.append(path)
    return paths
