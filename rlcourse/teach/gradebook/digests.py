"""Digests of what can decide a mark, and of nothing else. When one changes, work is regraded."""

import ast
import functools
import re
import warnings
from pathlib import Path
from typing import Any

import rlcourse
from rlcourse.teach.course import CHECKS_FOLDER, Course, read_cells
from rlcourse.teach.files import digest, files_digest, files_in
from rlcourse.teach.gradebook.seed import term_seed
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE

SECRET_FILE = "submission_secret.txt"  # by which nbgrader's exchange returns feedback
_VISIBLE_EXAMPLES = "examples.py", "examples.json"  # `check` reads them; the grader does not
_PICTURES = {".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp"}
_SOLUTION = re.compile(r"(?ms)^([ \t]*)[^\n]*BEGIN SOLUTION.*?END SOLUTION[^\n]*")
_NOT_GRADING = "lms", "publish", "term"  # folders of rlcourse/teach


def work_in(folder: Path) -> list[Path]:
    """What a student handed in, less the files that nbgrader keeps beside it."""
    beside = folder / TIMESTAMP_FILE, folder / SECRET_FILE
    return [path for path in files_in(folder) if path not in beside]


def work_digest(folder: Path) -> str:
    return files_digest(folder, work_in(folder))


def tests_digest(course: Course, assignment: str) -> str:
    """The code, points, data, hidden checks and seed. Prose, comments and layout are left out."""
    checks = _checks_used(course.solutions / CHECKS_FOLDER, assignment)
    frame = course.config.get("IncludeHeaderFooter", {})
    paths = [course.source(assignment, name) for name in course.notebooks(assignment)]
    paths += [course.root / frame[end] for end in ("header", "footer") if frame.get(end)]
    notebooks = {path.stem: read_cells(path) for path in paths}
    cells = {name: _deciding(cells, bool(checks)) for name, cells in notebooks.items()}
    everything = [cell for cells in notebooks.values() for cell in cells]
    folder = course.solutions / assignment
    data = [p for p in files_in(folder) if p not in paths and not _is_only_shown(p, everything)]
    data = [path for path in data if not (checks and path.name in _VISIBLE_EXAMPLES)]
    files = {path.relative_to(folder).as_posix(): _content(path) for path in data}
    autotests = [*map(_content, course.root.glob("autotests.yml"))]
    seed = [term_seed(course)] if _has_contest(checks) else []
    return digest(cells, files, checks, autotests, *seed)


def seed_for(course: Course, assignment: str) -> int | None:
    """The term's seed, if this assignment's marks depend on it."""
    checks = _checks_used(course.solutions / CHECKS_FOLDER, assignment)
    return term_seed(course) if _has_contest(checks) else None


def grader_digest(limits: object) -> str:
    """The limits and the package's code. Until the next run has regraded, the marks stand."""
    package = Path(rlcourse.__file__).parent
    others = [package / "teach" / folder for folder in _NOT_GRADING]
    code = [path for path in files_in(package) if not any(map(path.is_relative_to, others))]
    return digest(repr(limits), files_digest(package, code))


def _deciding(cells: list[dict[str, Any]], with_reference: bool) -> list[object]:
    """Hidden checks may use the reference answers. Ordinary tests never see them."""
    kept: list[object] = []
    last_exercise = 0
    for cell in cells:
        labels = cell["metadata"].get("nbgrader", {})
        roles = [role for role in ("grade", "solution", "task") if labels.get(role)]
        is_code, tags = cell["cell_type"] == "code", cell["metadata"].get("tags", [])
        text = cell["source"] if is_code else ""
        if "solution" in roles and not with_reference:
            text = _SOLUTION.sub(r"\1pass", text) if "BEGIN SOLUTION" in text else ""
        code = _meaning(text, docstrings="solution" not in roles)
        if roles:
            points = float(labels.get("points") or 0) if roles != ["solution"] else 0
            kept.append([labels.get("grade_id"), roles, is_code, points, code])
            last_exercise = len(kept)
        elif code and "experiment" not in tags:
            kept.append([bool(labels.get("locked")), code])
    return kept[:last_exercise]


@functools.lru_cache(maxsize=256)
def _meaning(code: str, docstrings: bool = True) -> list[str]:
    """Code without its comments and layout. nbgrader makes tests from AUTOTEST comments."""
    lines = [line.rstrip() for line in code.splitlines()]
    autotests = [line for line in lines if "AUTOTEST" in line]
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError):  # as with magics
        return [line for line in lines if line.lstrip()[:1] not in ("", "#")] + autotests
    for node in () if docstrings else ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return [*map(ast.unparse, tree.body), *autotests]


def _content(path: Path) -> object:
    if path.suffix == ".py":
        return _meaning(path.read_text(encoding="utf-8-sig", errors="replace"), docstrings=False)
    return files_digest(path.parent, [path])


def _checks_used(folder: Path, assignment: str) -> dict[str, object]:
    """The assignment's module and witnesses, and each file that those name, and so on."""
    unused = {p for p in files_in(folder) if not p.is_relative_to(folder / "answers")}
    own = {folder / f"{assignment}.py", folder / "witnesses" / f"{assignment}.py"}
    pending, used = unused & own, dict[str, object]()
    while pending:
        unused -= pending
        found = {path.relative_to(folder).as_posix(): _content(path) for path in pending}
        words = set(re.findall(r"\w+", str(found)))
        used |= found
        pending = {
            path
            for path in unused
            if path.suffix != ".py" or path.relative_to(folder).with_suffix("").parts[0] in words
        }
    return used


def _has_contest(checks: dict[str, object]) -> bool:
    return bool(re.search(r"\bContest\b", str(checks)))


def _is_only_shown(path: Path, cells: list[dict[str, Any]]) -> bool:
    """Whether it is a picture that the text names and no code does."""
    kinds = {cell["cell_type"] for cell in cells if path.stem in cell["source"]}
    return path.suffix.lower() in _PICTURES and kinds == {"markdown"}
