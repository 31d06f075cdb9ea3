"""A whole notebook in a real kernel: stock nbgrader's executor, and `rlcourse check`."""

import shutil

import nbformat
import pytest
from nbgrader.preprocessors import ClearHiddenTests, Execute
from nbgrader.utils import determine_grade, is_grade

from rlcourse.checks.notebook import check_notebook
from rlcourse.errors import CourseError
from rlcourse.teach.judging.judge import exercise_of
from rlcourse.teach.judging.starter import ClearSolutionsKeepStarter
from tests.assignments.course import ROOT

FOLDER = ROOT / "solutions" / "hw2_td"


def solved():
    return nbformat.read(FOLDER / "hw2_td.ipynb", as_version=4)


def untouched():
    return ClearSolutionsKeepStarter().preprocess(solved(), {})[0]


def test_stock_nbgrader_gives_an_untouched_notebook_0_and_a_solved_one_all():
    # One kernel serves both. Solved experiments are slow, and nbval runs them.
    blank = untouched()
    answered = [
        cell for cell in solved().cells if "experiment" not in cell.metadata.get("tags", [])
    ]
    for cell in answered:
        cell.id += "-solved"
    notebook = nbformat.v4.new_notebook(cells=blank.cells + answered, metadata=blank.metadata)
    Execute(timeout=300).preprocess(notebook, {"metadata": {"path": str(FOLDER)}})

    grades = [determine_grade(c) for c in notebook.cells if is_grade(c) and exercise_of(c.source)]
    half = len(grades) // 2
    assert [earned for earned, _ in grades] == [0] * half + [most for _, most in grades[half:]]
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    text = "".join(output.get("text", "") for output in outputs)
    assert "First finish: first_visit_mc, td0" in text and "0 of 6 exercises pass" in text


def save(notebook, tmp_path):
    path = tmp_path / "mine.ipynb"
    for file in FOLDER.glob("examples.*"):
        shutil.copy(file, tmp_path)
    nbformat.write(ClearHiddenTests().preprocess(notebook, {})[0], path)
    return path


def test_check_passes_a_solved_notebook(tmp_path, capsys):
    assert check_notebook(save(solved(), tmp_path))
    assert "6 of 6 exercises pass" in capsys.readouterr().out


def test_check_fails_an_untouched_notebook_even_without_its_test_cells(tmp_path, capfd):
    notebook = untouched()
    notebook.cells = [cell for cell in notebook.cells if not is_grade(cell)]
    notebook.cells.append(nbformat.v4.new_code_cell("1 / 0"))
    notebook.cells.append(nbformat.v4.new_code_cell("if True"))
    assert not check_notebook(save(notebook, tmp_path))
    out, noise = capfd.readouterr()
    assert not noise
    assert "`if True` raised SyntaxError: expected ':' (line 1)" in out
    assert "○ td0 is not answered yet." in out
    assert "✗ td_variance fails example 1 of " in out and "expected 3." in out
    assert "`1 / 0` raised ZeroDivisionError" in out


def test_check_gives_the_full_diagnosis_where_the_solutions_are_at_hand(tmp_path, capsys):
    shutil.copytree(ROOT / "solutions", tmp_path / "solutions")
    (folder := tmp_path / "assignments" / "hw2_td").mkdir(parents=True)
    notebook = solved()
    [cell] = [cell for cell in notebook.cells if cell.source.startswith("def td0")]
    cell.source = cell.source.replace("if terminated else", "if terminated or truncated else")
    assert not check_notebook(save(notebook, folder))
    out = capsys.readouterr().out
    assert "td0: 2.5 of 3 points" in out and "batch_td: 5 of 5 points" in out
    assert "treating a time limit as the end of the task" in out
    assert "Your line `v[s] += alpha * (r + gamma * v_next - v[s])` wrote" in out


@pytest.mark.parametrize("text", ["", "<html>", "[]", '{"nbformat": 4}'])
def test_check_refuses_what_is_not_a_notebook(text, tmp_path):
    path = tmp_path / "mine.ipynb"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(CourseError, match="cannot be read as a notebook"):
        check_notebook(path)
