"""Follow docs/exercises.md in a copy of the course."""

import re
import shutil

import nbformat
from click.testing import CliRunner

from rlcourse.teach.judging.__main__ import main
from tests.assignments.course import ROOT


def test_the_page_adds_a_working_exercise(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "exercises.md").read_text(encoding="utf-8")
    answer, test, checks, samples = re.findall(r"```python\n(.*?)```", page, re.S)
    solutions = shutil.copytree(ROOT / "solutions", tmp_path / "solutions")
    path = solutions / "hw2_td" / "hw2_td.ipynb"
    notebook = nbformat.read(path, as_version=4)
    grading = {"grade_id": "reward_average", "solution": True}
    notebook.cells.append(nbformat.v4.new_code_cell(answer, metadata={"nbgrader": grading}))
    nbformat.write(notebook, path)
    for module, text in ("checks/hw2_td.py", checks), ("checks/answers/hw2_td.py", samples):
        with (solutions / module).open("a", encoding="utf-8") as file:
            file.write(text)
    monkeypatch.chdir(path.parent)

    result = CliRunner().invoke(main, ["reward_average"])
    assert result.exit_code == 0, result.output
    assert re.search(r"reward_average .* 2/2 .* 1/1 .* diagnosed +1", result.output)

    namespace = {}
    exec(answer + test, namespace)
    assert capsys.readouterr().out == "✓ reward_average passes its example.\n"
    assert eval('marks("reward_average")', namespace) == 3
