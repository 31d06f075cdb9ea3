"""What grading found out that nbgrader's gradebook has no column for.

Marks and comments live in the gradebook. A record, kept under `autograded/`, says which
files and tests those marks came from. It is written last, so it also proves that grading finished.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import rlcourse
from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import digest, files_digest, files_in, write_whole

RECORD_FILE = "result.json"
UNREADABLE = "unreadable"
GRADER_ERROR = "grader error"


@dataclass
class Mark:
    """The outcome of one cell that carries points."""

    cell: str
    max_score: float
    manual: bool
    score: float | None  # None: it waits for a person
    answers: list[str] = field(default_factory=list)  # the answer cells that it is about
    parts: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Record:
    """One submission's grading. After a failure, `marks` and `answers` are the last good ones."""

    files: str  # digest of what was handed in
    tests: str  # digest of the source notebook and the checks
    grader: str  # digest of the limits and the judging code
    failure: str = ""  # UNREADABLE, GRADER_ERROR or nothing
    reason: str = ""
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)  # answer cell -> digest of its text
    stale_comments: dict[str, str] = field(default_factory=dict)  # answer cell -> the comment

    @classmethod
    def load(cls, folder: Path) -> "Record | None":
        """Return the record in `folder`, or None if there is no whole one."""
        try:
            fields = json.loads((folder / RECORD_FILE).read_bytes())
            return cls(**{**fields, "marks": [Mark(**mark) for mark in fields["marks"]]})
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return None

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD_FILE, json.dumps(asdict(self)))

    def agrees_with(self, auto_scores: dict[str, float | None]) -> bool:
        """Whether the gradebook, given as cell -> automatic score, still holds these marks."""
        return auto_scores == {mark.cell: mark.score for mark in self.marks}


def tests_digest(course: Course, assignment: str) -> str:
    """A hash of all that decides an assignment's marks. Running the source does not change it."""
    source = course.source(assignment)
    cells = [
        (cell["cell_type"], "".join(cell["source"]), cell["metadata"].get("nbgrader"))
        + tuple(cell["metadata"].get("tags", ()))
        for cell in source_cells(course, assignment)
    ]
    checks = course.solutions / "checks"
    own = checks / f"{assignment}.py"
    others = {"answers"}
    if own.is_file():  # another assignment's checks matter only if this one's name them
        others |= {a for a in course.assignments if a.encode() not in own.read_bytes()}
        others.discard(assignment)
    own_checks = [
        path
        for path in files_in(checks)
        if others.isdisjoint(path.relative_to(checks).with_suffix("").parts)
    ]
    return digest(
        cells,
        files_digest(source.parent, (path for path in files_in(source.parent) if path != source)),
        files_digest(checks, own_checks),
    )


def grader_digest(limits: object) -> str:
    """A hash of the limits and of the package's judging code.

    When it changes, the next run regrades; until then the marks stand.
    """
    package = Path(rlcourse.__file__).parent
    code = [files_digest(package / folder) for folder in ("checks", "teach/judging")]
    return digest(repr(limits), code)


def source_cells(course: Course, assignment: str) -> list[dict[str, Any]]:
    """The cells of the instructor's notebook, as plain data."""
    path = course.source(assignment)
    try:
        return list(json.loads(path.read_bytes())["cells"])
    except (ValueError, KeyError, TypeError) as error:
        raise CourseError(f"{path} is not a readable notebook: {error}") from error
