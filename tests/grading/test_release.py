"""A release is proven first, holds no answer, and never costs the last good one."""

import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.apps import NbGraderAPI

from rlcourse.errors import CourseError
from rlcourse.teach.grading.release import release
from rlcourse.teach.grading.sandbox import isolation
from tests.grading.classroom import (
    REPOSITORY,
    answer,
    asserts,
    command,
    edit_source,
    write_source,
)

STARTS_A_PROCESS = r"import subprocess\nsubprocess.run(['true'])\nassert total([0])"
FAULTS = {
    "a wrong reference": ("plain", "np.sum(xs)", "0", "test_total: 0 of 2. line 3: AssertionError"),
    "no such check": ("toy", r"marks(\"total\")", r"marks(\"x\")", "exercise 'x'"),
    "a misspelt marker": ("toy", "Why?", r"## Begin hidden test", "does not know the marker"),
    "a misspelt scheme": ("toy", "Why?", r"Begin marking scheme", "does not know the marker"),
    "a broken set-up": ("toy", "import numpy", "import nump", "set-up cell failed"),
}
if not isolation.why_unavailable():
    FAULTS["a process"] = "plain", "assert total([0])", STARTS_A_PROCESS, "PermissionError"


@pytest.mark.parametrize("fault", FAULTS)
def test_every_route_refuses_and_keeps_the_last_release(course, fault):
    name, old, new, words = FAULTS[fault]
    last, text = course.released(name).read_bytes(), course.source(name).read_text("utf-8")
    assert old in text
    course.source(name).write_text(text.replace(old, new), "utf-8")
    with pytest.raises(CourseError, match=words):
        release(course, name)
    button = NbGraderAPI(course.coursedir, config=course.config).generate_assignment(name)
    assert not button["success"] and words in button["log"] and "error" not in button
    assert course.released(name).read_bytes() == last


def test_an_assignment_renamed_without_its_checks_is_refused(course):
    (course.solutions / "toy").rename(course.solutions / "game")
    said = command(course.root, "nbgrader", "generate_assignment", "game", fails=True)
    assert "defines the exercise 'total'" in said and "Traceback" not in said


def test_marks_for_a_blank_notebook_are_pointed_out(course, monkeypatch):
    monkeypatch.setattr(isolation, "why_unavailable", lambda: "isolation needs Linux")
    write_source(course, "own", [answer("x", "x = 1"), asserts("test_x", "assert True", 3)])
    assert release(course, "own")[-1] == "own: a notebook with no answers earns 3 of 3 for test_x."


def test_pictures_of_a_model_answer_stay_behind(course):
    def illustrate(cells):
        question, model = cells[10:12]
        question.source += (
            "![](attachment:q.png) ![](q%202.png)\nBEGIN MARK SCHEME\nPRIVATE\nEND MARK SCHEME"
        )
        question.attachments = {
            "q.png": {"image/png": "SHOWN"},
            "old.png": {"image/png": "PRIVATE"},
        }
        model.source += "![](attachment:a.png) ![](curve.png)"
        model.attachments = {"a.png": {"image/png": "PRIVATE"}}

    edit_source(course, illustrate)
    for name in "q 2.png", "curve.png":
        (course.solutions / "toy" / name).write_bytes(b"picture")
    release(course, "toy", prove=False)
    text = course.released("toy").read_text("utf-8")
    assert "SHOWN" in text and "PRIVATE" not in text
    assert {path.name for path in course.released("toy").parent.iterdir()} == {
        "toy.ipynb",
        "q 2.png",
    }


def test_a_draft_beside_the_notebook_is_refused_and_a_handout_is_not(course):
    write_source(course, "toy", [new_markdown_cell("Background")], "notes")
    assert len(release(course, "toy", prove=False)) == 2
    write_source(course, "toy", [new_code_cell("def total(xs):\n    return sum(xs)")], "notes")
    with pytest.raises(CourseError, match="notes.ipynb seems to be a copy or a draft"):
        release(course, "toy")


def test_only_the_release_is_locked(released):
    for path in REPOSITORY.glob("solutions/*/*.ipynb"):
        assert all(cell.metadata.get("editable", True) for cell in nbformat.read(path, 4).cells)
    cells = {
        c["id"]: c["metadata"] for c in json.loads(released.released("toy").read_bytes())["cells"]
    }
    assert cells["id-test_total"]["editable"] is False and "editable" not in cells["id-total"]
