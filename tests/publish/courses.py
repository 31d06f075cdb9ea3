"""Shared by the tests of what leaves a course: running commands, and marked copies."""

import shutil
from contextlib import chdir

import nbformat
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rlcourse.cli import main
from rlcourse.teach.publish.init import PACKAGE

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


def contents(folder, skip=None):
    """Every file below `folder`, by its relative name."""
    files = (path for path in folder.rglob("*") if path.is_file() and skip not in path.parts)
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


def unzipped(root, folder, *arguments):
    """Bundle a course as `folder`/rl.zip, and return the folder that it unpacks to."""
    result = command(root, "bundle", folder / "rl.zip", *arguments)
    assert result.exit_code == 0, result.output
    shutil.unpack_archive(folder / "rl.zip", folder)
    return folder / "rl"


def text(name, source, **metadata):
    return new_markdown_cell(source, id=name, metadata=metadata)


def code(name, source, **metadata):
    return new_code_cell(source, id=name, metadata=metadata)


def graded(name, **flags):
    plain = dict.fromkeys(["grade", "solution", "locked", "task"], False)
    return {"nbgrader": {"grade_id": name, "schema_version": 3} | plain | flags}


def write(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=list(cells), metadata={"kernelspec": kernel}), path)


def sources(path):
    """The text of a valid notebook's cells, by their ids."""
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return {cell.id: cell.source for cell in notebook.cells}


def edit(path, old, new):
    notebook = nbformat.read(path, as_version=4)
    assert any(old in cell.source for cell in notebook.cells)
    for cell in notebook.cells:
        cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, path)


def change_cells(path, change):
    """Call `change` on a notebook's list of cells, and save it."""
    notebook = nbformat.read(path, as_version=4)
    change(notebook.cells)
    nbformat.write(notebook, path)


TABLE = """\
| | Lecture | The question | Assignment |
|--:|:--|:--|:--|
| 1 | [First](lectures/01_first.ipynb) | What? |  |
| 2 | [Second](lectures/02_second.ipynb) | Why? | [hw1_sums](assignments/hw1_sums/hw1_sums.ipynb) |
| 3 | [Third](lectures/03_third.ipynb) | How? | [hw2_more](assignments/hw2_more/hw2_more.ipynb) |"""


def write_course(root):
    write(root / "start.ipynb", text("title", "# Tiny Course"), text("order", TABLE))
    shutil.copy(PACKAGE.parent / "nbgrader_config.py", root)
    for number, name in enumerate(["first", "second", "third"], 1):
        write(
            root / f"lectures/0{number}_{name}.ipynb",
            text("title", f"# Lecture {number}: The {name}"),
            code("setup", "import rlcourse as rl"),
            text("idea", f"## Idea\n\nThe {name} idea."),
            code("demo", f"{name} = {number}"),
            text(
                "next", "See [lecture 2](02_second.ipynb#Idea)." if number != 2 else "That is all."
            ),
        )
    link = "[lecture 2](../../lectures/02_second.ipynb)"
    for number, name in enumerate(["sums", "more"], 1):
        question = f"## 1. Double (3 points)\n\nDo {name}, as in {link}."
        answer = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
        write(
            root / f"solutions/hw{number}_{name}/hw{number}_{name}.ipynb",
            text("title", f"# Assignment {number}: On {name}", **graded("title", locked=True)),
            code("setup", "import math\n\nimport rlcourse", **graded("setup", locked=True)),
            text("question", question, **graded("question", locked=True)),
            code("answer", answer, **graded("answer", solution=True)),
            code(
                "test",
                f"assert {name}(2) == 4",
                **graded("test", grade=True, locked=True, points=3),
            ),
        )
    return root
