"""Recognises a download's layout, and sorts its files into attempts by who handed them in."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from rlcourse.teach.grading.reading import RECEIPT_FILE
from rlcourse.teach.term.download import File
from rlcourse.teach.term.times import written_date

CANVAS = re.compile(
    r"(?P<name>\w*?)_?(?P<late>(?<![^_])(?:LATE|late)_)?"
    r"(?<![^_])(?P<key>anon_[A-Za-z0-9]+|[1-9]\d*)_"
    r"(?:(?P<stamp>[1-9]\d*)_(?P<file>.+)|(?P<entry>text|link)\.html)"
)
MOODLE = re.compile(r"(?P<name>.+?)_(?P<key>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
BLACKBOARD = re.compile(
    r"(?P<key>.+?_.+?)_(?:attempt|[^\W\d_]+)_(?P<stamp>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
BRIGHTSPACE = re.compile(
    r"(?P<key>\d+)-\d+ - (?P<name>.+?) ?- "
    r"(?P<stamp>(?P<day>(?:(?! - ).)*?\d{4}(?:-\d\d-\d\d)?),? "
    r"(?P<hour>\d\d?)[:_h]?(?P<minute>\d\d)(?:\s?(?P<half>[APap])\.?[Mm]\.?)?)(?: - (?P<file>.+))?"
)
PATTERNS = {
    "Moodle": MOODLE,
    "Blackboard": BLACKBOARD,
    "Brightspace": BRIGHTSPACE,
    "Canvas": CANVAS,
}
PLAIN = "plain"
# What tells one student's files apart, as in `ann (1).ipynb` and `ann_hw2_final.ipynb`.
VERSION = re.compile(r"(?i)(?: ?\(\d+\)|[ _-](?:copy ?\d*|final|v\d+|resubmission|updated)){1,5}$")
Hit = tuple[File, int, re.Match[str]]  # a file, and the part of its path that an LMS named


@dataclass
class Attempt:
    """What one person handed in at one time.

    `key` tells people apart within this assignment, and `user_id` across the course where the
    LMS gives one. `order` ranks a person's attempts, and `clock` is the time on the LMS's clock.
    """

    layout: str
    key: str
    name: str
    user_id: str | None = None
    order: float | None = None
    clock: datetime | None = None
    late: bool = False
    prefix: str = ""  # what the LMS put before a file's name
    files: list[File] = field(default_factory=list)


@dataclass
class Sorted:
    layout: str
    attempts: list[Attempt]
    unplaced: list[File]


def sort_files(files: list[File], assignment: str, download_name: str) -> Sorted:
    """Sorts by the layout of the LMS that names most of the files, or else as a plain folder."""
    return sort_lms(files) or _sort_plain(files, assignment, download_name)


def sort_lms(files: list[File]) -> Sorted | None:
    layout, hits = _recognise(files)
    if not hits:
        return None
    attempts: dict[tuple[str, str], Attempt] = {}
    for file, depth, match in hits:
        stamp = "" if layout == "Canvas" else match.groupdict().get("stamp", "")
        attempt = attempts.setdefault((match["key"], stamp), Attempt(layout, match["key"], ""))
        READERS[layout](attempt, match)
        inner = [part for part in (match["file"], *file.parts[depth + 1 :]) if part]
        if match["file"]:
            attempt.prefix = match[0][: match.start("file")]
        elif inner and (not attempt.prefix or file.is_notebook):
            attempt.prefix = f"{match[0]}/"
        elif not inner and layout == "Blackboard":
            _read_receipt(attempt, file)
            inner = [RECEIPT_FILE]
        attempt.files.append(file.at(*inner or file.parts[-1:]))
    if layout == "Blackboard":
        _fill_usernames(list(attempts.values()))
    placed = {id(file) for file, _, _ in hits}
    index = "index.html" if layout == "Brightspace" else None
    rest = [file for file in files if id(file) not in placed and file.parts[-1] != index]
    return Sorted(layout, list(attempts.values()), rest)


def _recognise(files: list[File]) -> tuple[str, list[Hit]]:
    """Goes by the majority, since a student's own file may be named like any LMS's."""
    work = sum(file.is_notebook or file.is_zip for file in files)
    candidates: list[tuple[str, list[Hit]]] = [(PLAIN, [])]
    for layout, pattern in PATTERNS.items():
        hits = [(file, *hit) for file in files if (hit := _find(pattern, file))]
        if 2 * len(hits) >= work and (layout != "Canvas" or _is_canvas(hits)):
            candidates.append((layout, hits))
    return max(candidates, key=lambda c: (len(c[1]), -sum(depth for _, depth, _ in c[1])))


def _find(pattern: re.Pattern[str], file: File) -> tuple[int, re.Match[str]] | None:
    """The outermost part of the path that the LMS named."""
    for depth, part in enumerate(file.parts):
        if part.startswith("."):
            break
        if len(part) < 1000 and (match := pattern.fullmatch(part)):
            return depth, match
    return None


def _is_canvas(hits: list[Hit]) -> bool:
    """Canvas's names are loose enough to occur by chance, as in `ann_2027_1_hw.ipynb`."""
    one_folder = len({file.parts[:depth] for file, depth, _ in hits}) == 1
    people = {(match["key"], match["name"]) for _, _, match in hits}
    one_name_an_id = len(people) == len({key for key, _ in people})
    return one_folder and one_name_an_id


def _read_canvas(attempt: Attempt, match: re.Match[str]) -> None:
    attempt.name = match["name"]
    attempt.user_id = match["key"]
    attempt.late = bool(match["late"])
    if match["stamp"]:  # Attachment ids grow with time.
        attempt.order = max(attempt.order or 0, int(match["stamp"]))


def _read_moodle(attempt: Attempt, match: re.Match[str]) -> None:
    attempt.name = match["name"]


def _read_blackboard(attempt: Attempt, match: re.Match[str]) -> None:
    day, time = match["stamp"][:10], match["stamp"][11:].replace("-", ":")
    _set_clock(attempt, f"{day} {time}")


def _read_brightspace(attempt: Attempt, match: re.Match[str]) -> None:
    attempt.name = match["name"]
    attempt.user_id = match["key"]
    half = f"{match['half']}M" if match["half"] else ""
    _set_clock(attempt, f"{match['day']} {match['hour']}:{match['minute']} {half}")


def _set_clock(attempt: Attempt, text: str) -> None:
    attempt.clock = written_date(text)
    if attempt.clock:
        attempt.order = (attempt.clock - datetime(1970, 1, 1)).total_seconds()


READERS: dict[str, Callable[[Attempt, re.Match[str]], None]] = {
    "Canvas": _read_canvas,
    "Moodle": _read_moodle,
    "Blackboard": _read_blackboard,
    "Brightspace": _read_brightspace,
}


def _read_receipt(attempt: Attempt, receipt: File) -> None:
    """Blackboard's key is `{title}_{username}`. Both may hold underscores; this settles it."""
    line = receipt.read()[:300].decode("utf-8-sig", "replace").partition("\n")[0]
    match = re.fullmatch(r"[^:]+: (.*) \((.+)\)\s*", line)
    if match and attempt.key.endswith(f"_{match[2]}"):
        attempt.name, attempt.user_id = match[1], match[2]


def _fill_usernames(attempts: list[Attempt]) -> None:
    """For those with no receipt, the title is what another's gives, or what all keys share."""
    shared = os.path.commonprefix([attempt.key for attempt in attempts]).rpartition("_")[0]
    title = next((a.key.removesuffix(a.user_id) for a in attempts if a.user_id), f"{shared}_")
    for attempt in attempts:
        attempt.user_id = attempt.user_id or attempt.key.removeprefix(title)


def _sort_plain(files: list[File], assignment: str, download_name: str) -> Sorted:
    depth = 0
    while _is_wrapper(files, depth, assignment, download_name):
        depth += 1
    owners = [_owner(file.parts[depth:], assignment) for file in files]
    known = {
        owner
        for owner, file in zip(owners, files, strict=True)
        if owner and (len(file.parts) > depth + 1 or file.is_notebook or file.is_zip)
    }
    attempts: dict[str, Attempt] = {}
    unplaced = []
    for owner, file in zip(owners, files, strict=True):
        if owner not in known:
            unplaced.append(file)
            continue
        inner = file.parts[depth + 1 :] or file.parts[-1:]
        if len(inner) > 1 and inner[0] == assignment:  # nbgrader's own layout
            inner = inner[1:]
        attempts.setdefault(owner, Attempt(PLAIN, owner, "")).files.append(file.at(*inner))
    return Sorted(PLAIN, list(attempts.values()), unplaced)


def _owner(parts: tuple[str, ...], assignment: str) -> str:
    """Whose a file is: the name of its folder or its own, less the assignment's. May be empty."""
    if not parts or parts[0].startswith("."):
        return ""
    name = parts[0] if len(parts) > 1 else VERSION.sub("", os.path.splitext(parts[0])[0])
    titles = "|".join([re.escape(assignment), re.escape(assignment.partition("_")[0])])
    rest = re.sub(rf"(?i)[ _.-]*(?<![^\W_])(?:{titles})(?![^\W_])[ _.-]*", " ", name).strip()
    filler = r"(?i)(?:copy of|copy|final|untitled|solutions?|submissions?|submitted|notebook)\d*"
    return rest if re.sub(rf"{filler}|\(\d+\)|[ _.-]", "", rest) else ""


def _is_wrapper(files: list[File], depth: int, assignment: str, download_name: str) -> bool:
    """Whether the one folder at this depth holds the class, and not one student's work."""
    folders = {file.parts[depth] for file in files if len(file.parts) > depth + 1}
    work = [file for file in files if file.is_notebook or file.is_zip]
    if len(folders) != 1 or any(len(file.parts) <= depth + 1 for file in work):
        return False
    (folder,) = folders
    inside = [_owner(file.parts[depth + 1 :], assignment) for file in work]
    if "assignments" in inside:  # the whole student edition, handed back
        return False
    named = len(set(inside) - {""})
    if not _owner((folder, ""), assignment) or folder == download_name:
        return named > 0
    return named > max(1, inside.count(""))
