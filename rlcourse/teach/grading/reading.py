"""Finding the notebooks in a submission, and reading them without trusting any of it."""

import contextlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from rlcourse.teach.gradebook.digests import work_in
from rlcourse.teach.grading import pictures
from rlcourse.teach.grading.handout import is_colab_cell
from rlcourse.teach.grading.matching import Matching
from rlcourse.teach.grading.stamp import Handout
from rlcourse.teach.grading.template import Template

RECEIPT_FILE = "receipt.txt"  # Blackboard's, which is not the student's work
MAX_FILES = 200
MAX_MEGABYTES = 100
MAX_CELLS = 1000
MAX_CHARACTERS = 1_000_000
MAX_NESTING = 100

_IMAGES = "image/png", "image/jpeg", "image/gif"
_DOCUMENTS = re.compile(r"(?i)\.(pdf|docx?|odt|rtf|pages|tex|md|txt|html|png|jpe?g|heic|zip)")
_COPY_MARK = re.compile(r"(-\d+| ?\(\d+\))+(?=\.\w+$)")


class Unreadable(Exception):
    """The submission cannot be graded. The message says why, in words fit for the student."""


class OtherNotebook(Unreadable):
    """A sound notebook, but not this assignment."""


@dataclass(frozen=True)
class Submission:
    """What was handed in for one notebook of the assignment."""

    notebook: NotebookNode
    files: dict[str, Path]  # the others, by their paths from the notebook's folder
    documents: list[str]  # the files that may hold a written answer
    repairs: list[str]
    flags: list[str]


def read_submission(folder: Path, templates: list[Template]) -> dict[str, Submission]:
    """For each notebook that came, choose by content the file that holds the most work."""
    paths = work_in(folder)
    if len(paths) > MAX_FILES:
        raise Unreadable(f"There are {len(paths)} files; the limit is {MAX_FILES}.")
    found: dict[str, dict[Path, Matching]] = {template.name: {} for template in templates}
    problems: dict[Path, str] = {}
    damaged = []
    for path in sorted(paths, key=_download_order):
        try:
            matching = _match(path, templates)
            found[matching.template.name][path] = matching
        except Unreadable as problem:
            problems[path] = _text(f"{path.relative_to(folder).as_posix()} {problem}.")
            if path.suffix.lower() == ".ipynb" and not isinstance(problem, OtherNotebook):
                damaged.append(problems[path])
    submissions = {}
    for template in templates:
        lost = [text for path, text in problems.items() if _may_hold_work(path, template)][:5]
        if versions := found[template.name]:
            submissions[template.name] = _choose(folder, template, versions, [*problems], lost)
        elif lost or not any(found.values()):
            raise Unreadable(" ".join(lost or list(problems.values())[:5]) or "No file came.")
    next(iter(submissions.values())).flags[:0] = damaged[:5]
    return submissions


def _match(path: Path, templates: list[Template]) -> Matching:
    """Which of the assignment's notebooks a file is. Its name only settles a tie."""
    notebook = read_notebook(path)
    fits = [m for template in templates if (m := Matching(template, notebook)).is_this_assignment()]
    if not fits:
        raise OtherNotebook(f"is not {templates[0].assignment}: it has none of its exercises")
    return max(fits, key=lambda m: (m.likeness(), path.stem.startswith(m.template.name)))


def _choose(
    folder: Path,
    template: Template,
    versions: dict[Path, Matching],
    others: list[Path],
    lost: list[str],
) -> Submission:
    works = {path: matching.work() for path, matching in versions.items()}
    best = max(reversed(works), key=lambda path: len(works[path]))
    work, name = works[best], _text(best.relative_to(folder).as_posix())
    if not work and lost:
        raise Unreadable(" ".join([f"{name} has no answers.", *lost]))
    repairs, flags = [], []
    if rivals := [_text(p.name) for p, other in works.items() if not other.items() <= work.items()]:
        repairs.append(f"Graded {name}. There are other answers in {', '.join(rivals[:5])}.")
        flags.append(repairs[-1])
    elif best.name != f"{template.name}.ipynb":
        repairs.append(f"Graded {name} as {template.name}.ipynb.")
    if not (work or template.has_task):
        flags.append("The notebook has no answers at all.")
    beside = [path for path in others if path.is_relative_to(best.parent)]
    files = {path.relative_to(best.parent).as_posix(): path for path in beside}
    # Canvas and browsers rename a file that comes again: `mine.py` becomes `mine-1.py`.
    files = {_COPY_MARK.sub("", name): path for name, path in files.items()} | files
    documents = [
        _text(path.name)
        for path in others
        if _DOCUMENTS.fullmatch(path.suffix) and path.name not in (RECEIPT_FILE, *template.files)
    ]
    notebook = versions[best].notebook
    notebook.cells = pictures.all_attached(notebook.cells, template.files | files)
    return Submission(notebook, files, documents, repairs, flags)


def read_notebook(path: Path) -> NotebookNode:
    """Read the cells' text and labels. Outputs, tags and all other metadata are left behind."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 2**20:
            raise Unreadable(f"is over the limit of {MAX_MEGABYTES} MB; clear its outputs")
        content = path.read_bytes()
        data = json.loads(content)
        _check_nesting(data)
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from None
    except RecursionError:
        raise Unreadable(f"is nested more than {MAX_NESTING} levels deep") from None
    except ValueError:
        raise Unreadable(_what_it_is(path, content)) from None
    return as_handed_in(data)


def as_handed_in(data: Any) -> NotebookNode:
    """The part of a notebook's JSON that grading uses."""
    cells = data.get("cells") if isinstance(data, dict) else None
    if not isinstance(cells, list):
        raise Unreadable("is not a Jupyter notebook: it has no list of cells")
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"has {len(cells)} cells; the limit is {MAX_CELLS}")
    cells = [_cell(cell) for cell in cells if isinstance(cell, dict)]
    for cell in filter(is_colab_cell, cells):
        cell.source = ""  # It is nobody's work, but it counts when cells are numbered.
    if sum(len(cell.source) for cell in cells) > MAX_CHARACTERS:
        raise Unreadable(f"has over {MAX_CHARACTERS:,} characters in its cells, which is the limit")
    return NotebookNode(cells=cells, metadata=Handout.kept_from(_mapping(data.get("metadata"))))


def _may_hold_work(path: Path, template: Template) -> bool:
    """Whether a file that cannot be graded is a notebook, or an export of this one."""
    if path.name in {file.name for file in template.files.values()}:  # it came with the assignment
        return False
    if path.suffix.lower() not in (".py", ".html", ".htm"):
        return path.suffix.lower() == ".ipynb"
    with contextlib.suppress(OSError), path.open("rb") as file:
        text = file.read(MAX_MEGABYTES * 2**20)
        return any(slot.function.encode() in text for slot in template.slots if slot.function)
    return True


def _check_nesting(data: Any) -> None:
    level = [data]
    for _ in range(MAX_NESTING):
        inside = (node.values() if isinstance(node, dict) else node for node in level)
        level = [
            child
            for children in inside
            if not isinstance(children, str | int | float | None)
            for child in children
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise RecursionError


def _what_it_is(path: Path, content: bytes) -> str:
    start = content[:1000].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start:
        return "is empty"
    if start.startswith(b"{"):
        return "is a notebook that was cut short or damaged"
    if start.startswith(b"<"):
        return "is a web page, not a notebook"
    if path.suffix.lower() == ".py" or re.search(rb"(?m)^(def|import|from) ", start):
        return "is a Python script, not a notebook"
    return "is not a notebook"


def _cell(cell: dict[str, Any]) -> NotebookNode:
    metadata = _mapping(cell.get("metadata"))
    labels = _mapping(metadata.get("nbgrader"))
    attachments = {_text(k): _images(v) for k, v in _mapping(cell.get("attachments")).items()}
    return NotebookNode(
        cell_type="code" if cell.get("cell_type") == "code" else "markdown",
        id=_text(cell.get("id")),
        source=re.sub(r"\r\n?", "\n", _text(cell.get("source"))),
        grade_id=_text(labels.get("grade_id")),
        checksum=_text(labels.get("checksum")),
        is_answer=labels.get("solution") is True,
        attachments={name: bundle for name, bundle in attachments.items() if bundle},
    )


def _images(bundle: Any) -> dict[str, str]:
    images = {kind: _text(_mapping(bundle).get(kind)) for kind in _IMAGES}
    return {kind: data for kind, data in images.items() if re.fullmatch(r"[\w+/=\n]+", data)}


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    pieces = value if isinstance(value, list) else [value]
    return "".join(p for p in pieces if isinstance(p, str)).encode(errors="replace").decode()


def _download_order(path: Path) -> tuple[bool, list[int], str]:
    """Sorts `hw.ipynb` before `hw (2).ipynb` before `hw (10).ipynb`."""
    numbers = [int(number) for number in re.findall(r"\d+", path.stem)]
    return path.suffix.lower() == ".ipynb", numbers, str(path)
