"""Shared by the tests of what leaves a course: running commands, and marked copies."""

from contextlib import chdir

import nbformat
from click.testing import CliRunner

from rlcourse.cli import main

MARKER = "PRIVATE_7f3a9c"


def command(folder, *arguments):
    """Run `rlcourse ARGUMENTS` in `folder`."""
    with chdir(folder):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)


def plant_markers(root):
    """Put MARKER in every solution, hidden test and private check, and in files left about."""
    for path in root.glob("solutions/*/*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        for cell in notebook.cells:
            for start in ("BEGIN SOLUTION", "BEGIN HIDDEN TESTS"):
                cell.source = cell.source.replace(f"{start}\n", f"{start}\n# {MARKER}\n")
            if cell.cell_type == "code":
                cell.outputs = [nbformat.v4.new_output("stream", text=MARKER)]
        assert f"# {MARKER}" in "".join(cell.source for cell in notebook.cells)
        nbformat.write(notebook, path)
    for path in root.glob("solutions/checks/**/*.py"):
        with path.open("a", encoding="utf-8") as file:
            file.write(f"# {MARKER}\n")
    for name in (
        "answers.py",
        "assignments/hw2_td/hw2_td.ipynb",
        "lectures/.ipynb_checkpoints/draft.ipynb",
        "lectures/exam.txt",
        "release/hw2_td/stale.py",
        "solutions/hw2_td/.ipynb_checkpoints/hw2_td-checkpoint.ipynb",
        "submitted/s001/hw2_td/hw2_td.ipynb",
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(MARKER, encoding="utf-8")


def contents(folder):
    """Every file below `folder`, by its relative name."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def solve(notebook, source):
    """Copy the reference answers into a released notebook."""

    def grade_id(cell):
        return cell.metadata.get("nbgrader", {}).get("grade_id")

    answers = {grade_id(cell): cell.source for cell in nbformat.read(source, as_version=4).cells}
    work = nbformat.read(notebook, as_version=4)
    for cell in work.cells:
        if cell.metadata.get("nbgrader", {}).get("solution"):
            cell.source = answers[grade_id(cell)]
    nbformat.write(work, notebook)
