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
    answer, test, checks, examples, samples, recipe = re.findall(r"```python\n(.*?)```", page, re.S)
    init(tmp_path)
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "solutions" / "hw_average" / "hw_average.ipynb"
    source.parent.mkdir()
    cells = [
        cell(answer, "reward_average", solution=True),
        cell(test, "test_reward_average", grade=True, locked=True, points=3),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), source)
    for path, text in {
        "checks/hw_average.py": checks + recipe,
        "hw_average/examples.py": examples,
        "checks/answers/hw_average.py": samples,
    }.items():
        (tmp_path / "solutions" / path).write_text(text, encoding="utf-8")

    output = ""
    for arguments in re.findall(r"^python -m rlcourse.teach.judging (.*)", page, re.M):
        result = CliRunner().invoke(main, arguments.split())
        assert result.exit_code == 0, result.output
        output += result.output
    assert re.search(r"reward_average +witnesses +[1-9]\d ", output)
    assert re.search(r"reward_average .* 2/2 .* 1/1 .* diagnosed +1 +with a tick 0", output)
    assert re.search(r"reward_average +mutants +[1-9]\d .* missed 0 .* tick 0", output)

    capsys.readouterr()
    exec(answer + test, {})
    assert capsys.readouterr().out.startswith("✓ reward_average passes all ")

    course = Course.find(tmp_path)
    release(course, "hw_average")
    released = course.released("hw_average")
    for student, path in ("blank", released), ("solved", source):
        folder = tmp_path / "submitted" / student / "hw_average"
        folder.mkdir(parents=True)
        shutil.copy(path, folder)
    grade(course, "hw_average", jobs=1, trusted=True)
    scores = {
        result.student_id: exercise.score
        for result in load_results(course, "hw_average")
        for exercise in result.exercises
        if exercise.name == "reward_average"
    }
    assert scores == {"blank": 0, "solved": 3}
