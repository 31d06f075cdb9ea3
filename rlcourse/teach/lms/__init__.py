"""One module for each LMS, with all that we know of it. Here: which LMS a file is from."""

import re
from dataclasses import dataclass
from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.lms.base import Hit, Known, Lms, LmsAttempt, Roster
from rlcourse.teach.lms.blackboard import Blackboard
from rlcourse.teach.lms.brightspace import Brightspace
from rlcourse.teach.lms.canvas import Canvas
from rlcourse.teach.lms.download import File
from rlcourse.teach.lms.moodle import Moodle
from rlcourse.teach.lms.plain import Plain, sort_plain
from rlcourse.teach.lms.sheet import Sheet

CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE = Canvas(), Moodle(), Blackboard(), Brightspace()
PLAIN = Plain()
LAYOUTS: dict[str, Lms] = {x.name: x for x in (CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE, PLAIN)}


@dataclass
class Sorted:
    lms: Lms
    attempts: list[LmsAttempt]
    unplaced: list[File]


def sort_files(files: list[File], assignment: str, download_name: str, known: Known) -> Sorted:
    """Sorts by the layout of the LMS that names most of the files, or else as a plain folder."""
    return sort_lms(files, known) or Sorted(PLAIN, *sort_plain(files, assignment, download_name))


def sort_lms(files: list[File], known: Known) -> Sorted | None:
    """Goes by the majority, since a student's own file may be named like any LMS's."""
    work = sum(file.is_notebook or file.is_zip for file in files)
    candidates = []
    for lms in MOODLE, BLACKBOARD, BRIGHTSPACE, CANVAS:
        hits = [hit for file in files if (hit := _find(lms.pattern, file))]
        if hits and 2 * len(hits) >= work and lms.claims(hits):
            candidates.append((lms, hits))
    if not candidates:
        return None
    lms, hits = max(candidates, key=lambda c: (len(c[1]), -sum(depth for _, depth, _ in c[1])))
    attempts, used = lms.sort(hits, known)
    placed = set(map(id, used))
    rest = [file for file in files if id(file) not in placed and file.parts[-1] not in lms.clutter]
    return Sorted(lms, attempts, rest)


def _find(pattern: re.Pattern[str], file: File) -> Hit | None:
    """The outermost part of the path that the LMS named."""
    for depth, part in enumerate(file.parts):
        if part.startswith("."):
            break
        if len(part) < 1000 and (match := pattern.fullmatch(part)):
            return file, depth, match
    return None


def read_roster(path: Path) -> Roster:
    """An LMS's grade sheet. Moodle is tried last, since its header may be in any language."""
    sheet = Sheet(path)
    tables = list(sheet.tables())
    for lms in CANVAS, BRIGHTSPACE, BLACKBOARD, MOODLE:
        for header, rows in tables:
            if listed := lms.listed(header, rows):
                return Roster(lms, sheet, header, listed)
    kinds = "".join(f"\n  {lms.sheet_has}" for lms in LAYOUTS.values() if lms.sheet_has)
    raise CourseError(f"{path} lists nobody, or is none of these:{kinds}")
