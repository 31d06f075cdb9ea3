"""No LMS: a folder, a notebook or a zip for each student, named after them."""

import os
import re

from rlcourse.teach.lms.base import Lms, LmsAttempt
from rlcourse.teach.lms.download import File
from rlcourse.teach.lms.people import Person

# What tells one student's files apart, as in `ann (1).ipynb` and `ann_hw2_final.ipynb`.
VERSION = re.compile(r"(?i)(?: ?\(\d+\)|[ _-](?:copy ?\d*|final|v\d+|resubmission|updated)){1,5}$")


class Plain(Lms):
    name = "plain"

    def student_id(self, person: Person, alone: bool) -> str:
        return person.key


def sort_plain(
    files: list[File], assignment: str, download_name: str
) -> tuple[list[LmsAttempt], list[File]]:
    """The attempts, and the files whose owner cannot be told."""
    depth = 0
    while _is_wrapper(files, depth, assignment, download_name):
        depth += 1
    owners = [_owner(file.parts[depth:], assignment) for file in files]
    known = {
        owner
        for owner, file in zip(owners, files, strict=True)
        if owner and (len(file.parts) > depth + 1 or file.is_notebook or file.is_zip)
    }
    attempts: dict[str, LmsAttempt] = {}
    unplaced = []
    for owner, file in zip(owners, files, strict=True):
        if owner not in known:
            unplaced.append(file)
            continue
        inner = file.parts[depth + 1 :] or file.parts[-1:]
        if len(inner) > 1 and inner[0] == assignment:  # nbgrader's own layout
            inner = inner[1:]
        attempts.setdefault(owner, LmsAttempt(Person(Plain.name, owner))).files.append(
            file.at(*inner)
        )
    return list(attempts.values()), unplaced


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
