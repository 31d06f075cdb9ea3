"""What is known of an attempt that has been collected, and which of two is provably newer."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from rlcourse.teach.files import digest, write_whole
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE, read_timestamp
from rlcourse.teach.lms import PLAIN
from rlcourse.teach.lms.base import LmsAttempt
from rlcourse.teach.lms.download import is_zipped

RECEIPT = Path(".attempt", "receipt.json")
ZONES_APART = 26 * 3600  # the most by which two clocks' zones can differ, in seconds


@dataclass(frozen=True)
class Receipt:
    """Where an attempt came from. The fields that it shares with `LmsAttempt` mean the same.

    The defaults are what a receipt of version 0.1.1 means.
    """

    digest: str
    layout: str
    key: str
    prefix: str
    order: float | None
    late: bool
    modified: float
    has_notebook: bool
    upload: str = ""
    zipped: bool = False  # `modified` is a zip's own date. On disk it may be the day of unpacking.
    source: str = ""  # the plain folder that it was in
    settled: bool = True  # the instructor has chosen between it and the others
    mends: str = ""  # the digest of the attempt that it stands in for
    clock: str = ""  # its time as the LMS's sheet shows it, whatever the course's zone is set to
    date_given: bool = False  # its time is the instructor's word, which no LMS's sheet overrules

    @classmethod
    def of(cls, attempt: LmsAttempt, download: Path) -> "Receipt":
        """Reads every file, so a damaged download is found before anything is written."""
        files = sorted((str(f), hashlib.sha256(f.read()).hexdigest()) for f in attempt.files)
        person, zipped = attempt.person, is_zipped(download)
        return cls(
            digest(files, attempt.order)[:12],
            person.layout,
            person.key,
            attempt.prefix,
            attempt.order,
            attempt.late,
            modified=max(file.modified for file in attempt.files),
            has_notebook=any(file.is_notebook for file in attempt.files),
            upload=attempt.upload,
            zipped=zipped,
            source=str(download.resolve()) if person.layout == PLAIN.name and not zipped else "",
            settled=False,
        )

    @property
    def rank(self) -> tuple[bool, float, float]:
        return self.has_notebook, self.order or 0, self.modified

    def seen_again(self, news: "Receipt") -> "Receipt":
        """The same files have come again. The LMS may have granted an extension since."""
        if news.layout != self.layout or not (news.prefix or news.key == self.key):
            return self
        dated = news if news.lead_over(self) > 0 or news.zipped > self.zipped else self
        return replace(
            self,
            prefix=news.prefix,
            upload=news.upload,
            late=self.late and news.late,
            modified=dated.modified,
            zipped=dated.zipped,
            source=dated.source,
        )

    def lead_over(self, other: "Receipt") -> float:
        """Above 0 if one clock shows this to be newer, below 0 if older, and otherwise 0."""
        if self.layout != other.layout:
            return 0
        if self.order and other.order and self.order != other.order:
            return self.order - other.order
        same_clock = (self.zipped and other.zipped) or (self.source and self.source == other.source)
        return self.modified - other.modified if same_clock else 0


@dataclass(eq=False)
class Kept:
    """An attempt's folder."""

    folder: Path
    receipt: Receipt

    @classmethod
    def load(cls, folder: Path) -> "Kept | None":
        try:
            return cls(folder, Receipt(**json.loads((folder / RECEIPT).read_bytes())))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None

    @classmethod
    def found(cls, folder: Path) -> "Kept":
        """Work that has no receipt."""
        modified, has_notebook = folder.stat().st_mtime, any(folder.rglob("*.ipynb"))
        return cls(
            folder, Receipt("found", PLAIN.name, "", "", None, False, modified, has_notebook)
        )

    @property
    def handed_in(self) -> datetime | None:
        with suppress(ValueError):  # The results point it out.
            return read_timestamp(self.folder)
        return None

    def update(self, receipt: Receipt) -> None:
        if receipt != self.receipt or not (self.folder / RECEIPT).exists():
            write_whole(self.folder / RECEIPT, json.dumps(asdict(receipt)))
        self.receipt = receipt

    def date(self, utc: datetime, **origin: Any) -> None:
        """Sets the time of the hand-in. `origin` has the receipt's `clock` or `date_given`."""
        if utc != self.handed_in:
            write_whole(self.folder / TIMESTAMP_FILE, f"{utc} UTC\n")
        if origin and (self.folder / RECEIPT).exists():
            self.update(replace(self.receipt, **origin))

    def stand_in_for(self, original: "Kept") -> None:
        own, theirs = self.receipt, original.receipt
        if original.handed_in and not own.date_given:
            self.date(original.handed_in)
        self.update(
            replace(
                theirs,
                digest=own.digest,
                key=theirs.key or own.key,
                has_notebook=own.has_notebook,
                mends=theirs.mends or theirs.digest,
                clock=theirs.clock or own.clock,
                date_given=own.date_given or theirs.date_given,
            )
        )

    def is_newer_than(self, other: "Kept") -> bool:
        """False also if nothing shows which is newer."""
        if lead := self.receipt.lead_over(other.receipt):
            return lead > 0
        if self.handed_in and other.handed_in and self.handed_in != other.handed_in:
            return self.handed_in > other.handed_in
        # Unpacking can only make a date later, so the other is no newer than its files say.
        return self.receipt.zipped and self.receipt.modified - other.receipt.modified > ZONES_APART

    def beats(self, other: "Kept") -> bool:
        """Whether it is the better one to grade: it alone has a notebook, or else it is newer."""
        if self.receipt.has_notebook != other.receipt.has_notebook:
            return self.receipt.has_notebook
        return self.is_newer_than(other)
