"""Keeps every attempt on disk: the one to grade in its place, and the others beside it.

    submitted/<student>/<assignment>/                    the attempt to grade
    submitted/<student>/.earlier/<assignment>/<digest>/  each of the others

A folder describes itself in `.attempt/receipt.json` and `timestamp.txt`, and only ever moves
whole, so an interrupted run loses nothing.
"""

import re
import shutil
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path

from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.digests import SECRET_FILE
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE
from rlcourse.teach.lms.download import File
from rlcourse.teach.term.receipts import RECEIPT, Kept, Receipt

RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


class History:
    """One student's attempts at one assignment."""

    def __init__(self, course: Course, student: str, assignment: str) -> None:
        self.folder = course.submitted(student, assignment)
        self.shelf = course.earlier(student, assignment)
        self.current = Kept.load(self.folder)
        shelved = sorted(self.shelf.iterdir()) if self.shelf.is_dir() else ()
        self.earlier = [kept for path in shelved if (kept := Kept.load(path))]

    @property
    def attempts(self) -> list[Kept]:
        return [*([self.current] if self.current else []), *self.earlier]

    @property
    def in_place(self) -> Kept | None:
        """The work to grade, even if it came another way, such as by nbgrader's exchange."""
        return self.current or (Kept.found(self.folder) if self.folder.is_dir() else None)

    def add(self, files: list[File], receipt: Receipt) -> Kept:
        """Writes an attempt among the earlier ones. One that is there already learns the news."""
        for kept in self.attempts:
            if kept.receipt.digest == receipt.digest:
                if not kept.receipt.mends:
                    kept.update(kept.receipt.seen_again(receipt))
                return kept
        partial = self.shelf / "partial"
        if partial.exists():
            shutil.rmtree(partial)
        for file, path in zip(files, _paths(files), strict=True):
            (partial / path).parent.mkdir(parents=True, exist_ok=True)
            (partial / path).write_bytes(file.read())
        kept = Kept(partial.rename(self._free(receipt.digest)), receipt)
        kept.update(receipt)
        self.earlier.append(kept)
        return kept

    def mend(self, mended: Kept) -> None:
        """Lets an attempt stand in for the one in place, with its date and its rank."""
        if original := self.in_place:
            mended.stand_in_for(original)
            if (secret := original.folder / SECRET_FILE).is_file():  # The exchange's address.
                shutil.copy(secret, mended.folder)

    def insist(self, chosen: Kept) -> None:
        """Grades this attempt on the instructor's word. None of the present ones displaces it."""
        for kept in self.attempts:
            kept.update(replace(kept.receipt, settled=True))
        if chosen is not self.current:
            self._promote(chosen)

    def choose(self, arrived: Kept) -> None:
        """Puts the latest attempt with a notebook in place, as far as the evidence goes."""
        self.follow_original()
        placed = self.in_place
        if placed is None or not (self.current or placed.is_newer_than(arrived)):
            self._promote(arrived)
        for kept in sorted(self.earlier, key=lambda kept: kept.receipt.rank):
            if self.current and self._contends(kept) and kept.beats(self.current):
                self._promote(kept)

    @property
    def undecided(self) -> list[Kept]:
        """The attempts that may be newer than the one in place, or older."""
        return [kept for kept in self.earlier if self.current and self._contends(kept)]

    def clock_to_use(self, last: datetime, arrived: Kept | None = None) -> datetime | None:
        """The LMS's time for an attempt, given its sheet's time for the student's `last` hand-in.

        The attempt is the one that `arrived` with the sheet, or else the one in place. None means
        that its time comes from elsewhere.
        """
        kept = arrived or self.in_place
        if kept is None or (kept.handed_in and (kept.receipt.date_given or not kept.receipt.clock)):
            return None
        if not kept.receipt.clock:
            return last
        known = datetime.fromisoformat(kept.receipt.clock)
        # Without its download, a later time belongs to work that has not been collected. But a
        # known time that another attempt has too came from a sheet that was out of date.
        return max(last, known) if arrived or self.shares_its_time(kept) else known

    def shares_its_time(self, kept: Kept) -> bool:
        own = kept.receipt
        others = [k.receipt for k in self.attempts if k is not kept and not k.receipt.mends]
        return bool(own.clock) and any(
            r.clock == own.clock and r.digest != own.mends for r in others
        )

    def follow_original(self) -> None:
        """Passes on to a mended file what has been learnt of the attempt that it stands for."""
        for original in self.earlier:
            if self.current and self.current.receipt.mends == original.receipt.digest:
                self.current.stand_in_for(original)

    def _contends(self, kept: Kept) -> bool:
        return not (kept.receipt.settled or any(other.beats(kept) for other in self.attempts))

    def _promote(self, kept: Kept) -> None:
        if self.folder.exists():
            name = self.current.receipt.digest if self.current else "found"
            moved = self.folder.rename(self._free(name))
            if self.current:
                self.current.folder = moved
                self.earlier.append(self.current)
        kept.folder = kept.folder.rename(self.folder)
        self.earlier.remove(kept)
        self.current = kept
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
