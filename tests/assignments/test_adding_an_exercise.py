"""Follow docs/exercises.md in a fresh course, through to a grade."""

import re
import shutil

import nbformat
from click.testing import CliRunner

from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from rlcourse.teach.judging.__main__ import main
from rlcourse.teach.publish.init import init
from tests.assignments.course import ROOT


def cell(source, grade_id, **kind):
    grading = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    return nbformat.v4.new_code_cell(
        source, metadata={"nbgrader": grading | kind | {"grade_id": grade_id}}
    )


def test_the_page_adds_a_working_exercise(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "exercises.md").read_text(encoding="utf-8")
    answer, test, checks, samples = re.findall(r"```python\n(.*?)```", page, re.S)
    init(tmp_path)
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "solutions" / "hw2_td" / "hw2_td.ipynb"
    notebook = nbformat.read(source, as_version=4)
    notebook.cells += [
        cell(answer, "reward_average", solution=True),
        cell(test, "test_reward_average", grade=True, locked=True, points=3),
    ]
    nbformat.write(notebook, source)
    for module, text in ("hw2_td.py", checks), ("answers/hw2_td.py", samples):
        with (tmp_path / "solutions" / "checks" / module).open("a", encoding="utf-8") as file:
            file.write(text)

    result = CliRunner().invoke(main, ["reward_average"])
    assert result.exit_code == 0, result.output
    assert re.search(r"reward_average .* 2/2 .* 1/1 .* diagnosed +1", result.output)

    capsys.readouterr()
    exec(answer + test, {})
    assert capsys.readouterr().out == "✓ reward_average passes its example.\n"

    course = Course.find(tmp_path)
    release(course, "hw2_td")
    released = course.released("hw2_td")
    for student, path in ("blank", released), ("solved", source):
        folder = tmp_path / "submitted" / student / "hw2_td"
        folder.mkdir(parents=True)
        shutil.copy(path, folder)
    grade(course, "hw2_td", jobs=1, trusted=True)
    scores = {
        result.student_id: exercise.score
        for result in load_results(course, "hw2_td")
        for exercise in result.exercises
        if exercise.name == "reward_average"
    }
    assert scores == {"blank": 0, "solved": 3}
