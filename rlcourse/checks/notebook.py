"""Run a saved notebook's visible checks from the top, in a fresh kernel."""

import contextlib
import importlib.util
import json
import re
import subprocess
import textwrap
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from rlcourse.checks import visible
from rlcourse.checks.report import say
from rlcourse.errors import CourseError

CELL_SECONDS = 120
_CHECK = re.compile(r"""^check\(\s*["'](\w+)["']""", re.MULTILINE)
_DEFINITION = re.compile(r"^def (\w+)\(", re.MULTILINE)
_KERNEL_FILE = re.compile(r"\(\d+\.py, ")  # the name under which the kernel ran a cell
_SUMMARY = """\
import json as _json
from {module} import {function} as _summarise
get_ipython().display_pub.publish(
    {{"text/plain": _json.dumps(_summarise(get_ipython().user_ns, {names!r}, details=True))}}
)"""


def check_notebook(path: Path) -> bool:
    """Print how each exercise fares, and return whether all pass. The file is not changed.

    In a course that has its solutions at hand, the hidden checks give their diagnosis too.
    """
    cells = _code_cells(path)
    text = "\n".join(cell.source for cell in cells)
    with contextlib.chdir(path.parent):
        names = _CHECK.findall(text) or [
            name for name in _DEFINITION.findall(text) if visible.assignment_with(name)
        ]
    if not names and not any(map(_is_test, cells)):
        raise CourseError(f"{path} has no exercises to check. Is it an assignment?")
    closing = nbformat.v4.new_code_cell(_SUMMARY.format(names=names, **_reporter(path)))
    client = NotebookClient(
        nbformat.v4.new_notebook(cells=[*cells, closing]),
        kernel_name="python3",
        allow_errors=True,
        timeout=CELL_SECONDS,
        interrupt_on_timeout=True,
        shutdown_kernel="immediate",
        resources={"metadata": {"path": str(path.parent)}},
    )
    try:
        *cells, closing = client.execute(stderr=subprocess.DEVNULL).cells
    except DeadKernelError:
        say("✗ Python died while running the notebook. Look for exit() or a huge array.")
        return False
    passed = _report_errors(cells)
    if not names:
        say("✓ Every test cell passes." if passed else "✗ A test cell fails.")
        return passed
    shown = [output for output in closing.outputs if output.output_type == "display_data"]
    if not shown:
        say("✗ The checks could not finish after the notebook's cells had run.")
        return False
    all_pass, report = json.loads(shown[-1].data["text/plain"])
    say(report)
    return passed and all_pass


def _reporter(path: Path) -> dict[str, str]:
    """The function that the kernel reports with."""
    solved = any((root / "solutions" / "checks").is_dir() for root in path.resolve().parents)
    if solved and importlib.util.find_spec("rlcourse.teach"):
        return {"module": "rlcourse.teach.hidden", "function": "diagnose"}
    return {"module": "rlcourse.checks.report", "function": "summarise"}


def _code_cells(path: Path) -> list[nbformat.NotebookNode]:
    """Fresh copies of the cells that a grader would run."""
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        return [
            nbformat.v4.new_code_cell(cell.source, metadata={"test": _is_graded(cell)})
            for cell in notebook.cells
            if cell.cell_type == "code" and "experiment" not in cell.metadata.get("tags", [])
        ]
    except (OSError, ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} cannot be read as a notebook: {error!s:.200}") from error


def _is_graded(cell: nbformat.NotebookNode) -> bool:
    grading = cell.metadata.get("nbgrader", {})
    return bool(grading.get("grade") and not grading.get("solution"))


def _is_test(cell: nbformat.NotebookNode) -> bool:
    return cell.metadata["test"]


def _report_errors(cells: list[nbformat.NotebookNode]) -> bool:
    """Name each cell that raised, and return whether every test cell ran cleanly."""
    passed = True
    for cell in cells:
        for output in cell.outputs:
            if output.output_type == "error":
                start = cell.source.strip().splitlines()[0]
                start = textwrap.shorten(start, 60, placeholder=" ...")
                words = _KERNEL_FILE.sub("(", output.evalue)
                say(f"! The cell `{start}` raised {output.ename}: {words:.200}")
                passed = passed and not _is_test(cell)
    return passed
