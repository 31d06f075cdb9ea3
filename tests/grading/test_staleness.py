"""Only what can decide a mark makes one stale."""

import shutil
from pathlib import Path

import pytest
from nbformat.v4 import new_markdown_cell

import rlcourse
from rlcourse.errors import CourseError
from rlcourse.teach.gradebook import digests
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from rlcourse.teach.term.feedback import feedback, page_path
from tests.grading.classroom import (
    Work,
    answer,
    asserts,
    copy_course,
    edit_source,
    mark,
    results,
    scores,
)


@pytest.fixture(scope="module")
def marked_once(released, tmp_path_factory):
    course = copy_course(released, tmp_path_factory.mktemp("stale"), jobs=1)
    edit_source(course, lambda cells: cells.insert(10, new_markdown_cell("Teh end ![](q.png)")))
    for name in "toy/q.png", "toy/data.csv", "checks/unused.py":
        (course.solutions / name).write_bytes(b"1")
    release(course, "toy", prove=False)
    Work(course).write("why", "Because.").hand_in("a")
    Work(course, "plain").hand_in("a")
    grade(course, "toy"), grade(course, "plain")
    mark(course, "a", "why", 1)
    return course


@pytest.fixture
def marked(marked_once, tmp_path):
    return copy_course(marked_once, tmp_path)


# The file, text in it, and what replaces that.
HARMLESS = [
    ("toy/toy.ipynb", '"points": 2', '"points": 2.0'),
    ("toy/toy.ipynb", "Why?", "Why not?"),
    ("toy/toy.ipynb", "PRIVATE-ESSAY", "A better model answer"),
    ("toy/toy.ipynb", "import numpy as np", "import numpy as np  # arrays"),
    ("toy/toy.ipynb", "def total(xs):", r"def total(xs):\n    'Add up.'"),
    ("toy/toy.ipynb", "while True: pass", "print(1)"),
    (
        "toy/toy.ipynb",
        '"metadata": {\n    "nbgrader"',
        '"metadata": {"editable": true, "tags": [], "nbgrader"',
    ),
    ("plain/plain.ipynb", "np.sum(xs)", "sum(xs)"),
    ("toy/q.png", "1", "2"),
    ("checks/toy.py", "PRIVATE-CHECK", "another comment"),
    ("checks/unused.py", "1", "2"),
]
DECIDING = [
    ("toy/toy.ipynb", '"points": 2', '"points": 3'),
    ("toy/toy.ipynb", "import numpy as np", "import math as np"),
    ("plain/plain.ipynb", "== 7", "== 8"),
    ("toy/data.csv", "1", "2"),
    ("checks/toy.py", "30, 90", "30, 91"),
]


@pytest.mark.parametrize("edit", HARMLESS + DECIDING, ids=lambda edit: f"{edit[0]} {edit[2]}")
def test_an_edit_makes_marks_stale_only_if_it_can_decide_one(marked, edit):
    path, old, new = marked.solutions / edit[0], *edit[1:]
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
    status = results(marked, "plain" if "plain" in edit[0] else "toy")["a"].status
    assert status == ("graded" if edit in HARMLESS else "not graded")


def test_a_new_date_or_secret_is_no_new_work(marked):
    for name in "timestamp.txt", "submission_secret.txt":
        (marked.submitted("a", "toy") / name).write_bytes(b"2027-02-01 10:00:00 UTC")
    assert (results(marked)["a"].total, results(marked)["a"].submitted_at.day) == (7, 1)


def test_feedback_is_not_overwritten_while_marks_are_stale(marked):
    feedback(marked, "toy")
    page = page_path(marked, "a", "toy").read_bytes()
    (marked.solutions / "toy" / "data.csv").write_bytes(b"2")
    with pytest.raises(CourseError, match="rlcourse grade toy"):
        feedback(marked, "toy")
    assert page_path(marked, "a", "toy").read_bytes() == page


def test_manual_marks_stand_when_the_rebuilt_notebooks_are_deleted(marked):
    shutil.rmtree(marked.root / "autograded")
    assert grade(marked, "toy").graded_now == 1
    assert (results(marked)["a"].total, results(marked)["a"].flags) == (7, [])


@pytest.mark.parametrize("module", ["hidden.py", "judging/judge.py", "grading/examine.py"])
def test_a_change_to_the_scoring_code_regrades(tmp_path, monkeypatch, module):
    package = shutil.copytree(Path(rlcourse.__file__).parent, tmp_path / "rlcourse")
    monkeypatch.setattr(rlcourse, "__file__", str(package / "__init__.py"))
    before = digests.grader_digest(None)
    with (package / "teach" / module).open("a", encoding="utf-8") as file:
        file.write("points = 0\n")
    assert digests.grader_digest(None) != before


def test_a_later_release_does_not_make_earlier_work_look_damaged(marked):
    def rework(cells):
        cells[10].source = "The end"
        cells[10:10] = [answer("more", "more = 1"), asserts("test_more", "assert more == 1")]

    edit_source(marked, rework)
    grade(marked, "toy")
    result = results(marked)["a"]
    assert (result.status, scores(result), result.total) == ("graded", [2, 2, 2, 0], 7)
    assert result.flags == ["This is an earlier release, which lacks more."]


def test_extra_credit_goes_stale_as_a_manual_mark_does(marked):
    with marked.gradebook() as book:
        book.find_grade("test_total", "plain", "plain", "a").extra_credit = 1
        book.db.commit()
    grade(marked, "plain", force=True)
    assert results(marked, "plain")["a"].total == 5
    Work(marked, "plain", solved=False).hand_in("a")
    grade(marked, "plain"), grade(marked, "plain", force=True)
    result = results(marked, "plain")["a"]
    assert result.total is None and "extra credit for test_total is stale" in result.flags[-1]
