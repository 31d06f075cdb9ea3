"""Ordinary nbgrader assignments get the same marks from nbgrader as it comes, and from us."""

import json
import shutil
from pathlib import Path

import nbgrader
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.gradebook.rows import read_grades
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from tests.grading.classroom import (
    REPOSITORY,
    answer,
    asserts,
    command,
    configure,
    given,
    hand_in,
    labelled,
    results,
    said,
    write_source,
)

EXAMPLE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"
HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS".format
ANSWERS = {
    "greet": ("def greet():\n    print('hello')", "def greet():\n    print('bye')"),
    "mean": ("mean = np.loadtxt('data/x.csv').mean()", "mean = np.loadtxt('data/x.csv')[0]"),
    "timed": ("%%time\nsquares = [n * n for n in range(4)]", "%%time\nsquares = []"),
    "module": ("%%writefile made.py\nTWO = 2", "%%writefile made.py\nTWO = 3"),
    "last": ("6 * 7", "6 * 9"),
    "wait": ("import asyncio\nw = await asyncio.sleep(0, 5)", "w = 0"),
    "plot": ("fig, ax = plt.subplots()\nax.plot([1, 2]);", "fig, ax = plt.subplots()"),
    "credit": ("def credit():\n    return 10", "def credit():\n    return 0.82"),
    "f": ("def f():\n    return 1", None),
    "f_again": ("def f():\n    return 2", "def f():\n    return 2"),
    "point": (
        "from dataclasses import dataclass\n@dataclass\nclass Point:\n    x: int = 0",
        "class Point:\n    x = 1",
    ),
}


def exercise(name, *tests, points=1):
    source = ANSWERS[name][0]
    return [answer(name, source), *tests[:-1], asserts(f"test_{name}", tests[-1], points)]


def varied(course):
    magics = "%matplotlib inline\n%load_ext autoreload\n%env MODE=exam\n%precision 3\n%cd -q .\n"
    setup = given("setup", f"{magics}import numpy as np, os\nimport matplotlib.pyplot as plt")
    first = [
        setup,
        *exercise(
            "greet", given("catch", "%%capture out\ngreet()"), "assert out.stdout == 'hello\\n'"
        ),
        *exercise("mean", "assert os.environ['MODE'] == 'exam'\n" + HIDDEN("assert mean == 2")),
        *exercise("timed", "assert 'for n in' in In[-2]\nt = %timeit -o -q -n1 -r1 1\nassert t"),
        *exercise("module", "%run made.py\nassert TWO == 2\nlen('hidden');"),
        *exercise("last", "assert _ == 42 == Out[len(In) - 2]"),
        *exercise("wait", "%%time\nassert w == 5"),
        *exercise("plot", "assert len(ax.lines) == 1\ndisplay(fig)"),
    ]
    second = [
        setup,
        new_code_cell("unlocked = 1"),
        *exercise("credit", HIDDEN("credit() * unlocked"), points=10),
        *exercise("f", "assert f() == 1"),
        *exercise("f_again", "assert f() == 2"),
        *exercise("point", "import pickle\nassert pickle.loads(pickle.dumps(Point())).x == 0"),
        labelled(new_markdown_cell, "essay", "Model", grade=True, solution=True, points=2),
        labelled(new_markdown_cell, "task", "Explore.", task=True, locked=True, points=3),
    ]
    write_source(course, "varied", first, "one")
    write_source(course, "varied", second, "two")
    (course.solutions / "varied" / "data").mkdir()
    (course.solutions / "varied" / "data" / "x.csv").write_text("1\n2\n3\n", encoding="utf-8")
    release(course, "varied")

    def notebooks(version):
        for name in "one", "two":
            notebook = json.loads(course.released("varied", name).read_bytes())
            for cell in notebook["cells"]:
                texts = ANSWERS.get(cell["id"].removeprefix("id-"), (None, None))
                cell["source"] = texts[version] or cell["source"]
                if cell["id"] == "id-essay" and version == 0:
                    cell["source"] = "Mine."
            yield f"{name}.ipynb", json.dumps(notebook).encode()

    hand_in(course, "right", dict(notebooks(0)), "varied")
    hand_in(course, "wrong", dict(notebooks(1)), "varied")
    hand_in(course, "half", dict([next(notebooks(0))]), "varied")


def nbgraders_example(course):
    shutil.copytree(EXAMPLE / "source" / "ps1", course.solutions / "ps1")
    shutil.copy(EXAMPLE / "source" / "header.ipynb", course.solutions)
    shutil.copytree(EXAMPLE / "submitted", course.root / "submitted", dirs_exist_ok=True)
    course = configure(course, "c.IncludeHeaderFooter.header = 'solutions/header.ipynb'")
    release(course, "ps1")


def marks(course, assignment):
    with course.gradebook() as book:
        grades = read_grades(book, assignment)
    return {
        (student, cell): (row.auto_score, row.needs_manual_grade)
        for student, rows in grades.items()
        for cell, row in rows.items()
    }


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("ours")
    shutil.copy(REPOSITORY / CONFIG_FILE, root)
    (root / "solutions").mkdir()
    varied(Course.find(root))
    nbgraders_example(Course.find(root))
    return Course.find(root)


@pytest.mark.parametrize("assignment", ["varied", "ps1"])
def test_the_marks_are_those_of_stock_nbgrader(course, tmp_path, assignment):
    for folder in "solutions", "submitted":
        shutil.copytree(course.root / folder, tmp_path / folder)
    lines = (course.root / CONFIG_FILE).read_text(encoding="utf-8").splitlines()
    stock = [line for line in lines if "configure_" not in line]
    (tmp_path / CONFIG_FILE).write_text("\n".join(stock), encoding="utf-8")
    with Course.find(tmp_path).gradebook():  # made here, as nbgrader needs `alembic` on PATH
        for step in "generate_assignment", "autograde":
            command(tmp_path, "nbgrader", step, assignment)
    grade(course, assignment)
    ours = marks(course, assignment)
    assert ours == marks(Course.find(tmp_path), assignment)
    assert len({score for score, _ in ours.values()}) > 2


def test_what_the_varied_assignment_tells_people(course):
    grade(course, "varied")
    half, right, wrong = map(results(course, "varied").get, ("half", "right", "wrong"))
    assert (right.auto_score, right.repairs, right.flags) == (20, [], [])
    assert [e.score for e in wrong.exercises if e.cell.startswith("test_f")] == [0, 1]
    assert not wrong.flags and "The test gave part of the marks." in said(wrong)
    assert (half.total, half.flags) == (7, ["two.ipynb: This notebook was not handed in."])


def test_renamed_and_swapped_notebooks_are_told_apart_and_a_damaged_one_is_no_zero(
    course, tmp_path
):
    course = Course.find(shutil.copytree(course.root, tmp_path / "copy"))
    one, two = (p.read_bytes() for p in sorted(course.submitted("right", "varied").iterdir()))
    shutil.rmtree(course.root / "submitted")
    hand_in(course, "swapped", {"two.ipynb": one, "mine (1).ipynb": two}, "varied")
    hand_in(course, "cut", {"one.ipynb": one, "two.ipynb": two[:99]}, "varied")
    grade(course, "varied")
    found = results(course, "varied")
    assert (found["swapped"].auto_score, found["cut"].status) == (20, "unreadable")
