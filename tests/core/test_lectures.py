"""What every lecture owes its reader. nbval runs the lectures, and so tests their claims."""

import ast
import re
from pathlib import Path

import nbformat
import pytest

LECTURES = sorted((Path(__file__).parents[2] / "lectures").glob("*.ipynb"))
FOLDED = re.compile(r".+\n\n<details><summary>Answer</summary>\n\n(.+)\n\n</details>", re.S)
pytestmark = pytest.mark.parametrize("path", LECTURES, ids=lambda path: path.stem)


def cells(path, kind=None):
    return [cell for cell in nbformat.read(path, 4).cells if kind in (None, cell.cell_type)]


def nodes(cell, kind):
    return [node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, kind)]


def calls(cell):
    return {ast.unparse(call.func) for call in nodes(cell, ast.Call)}


def test_five_questions_have_worked_answers_that_are_folded_away(path):
    questions = [cell for cell in cells(path, "markdown") if "**Question." in cell.source]
    assert len(questions) >= 5
    for cell in questions:
        answer = FOLDED.fullmatch(cell.source.strip())
        assert answer and len(answer[1].split()) >= 15, cell.id
    assert not [cell.id for cell in cells(path, "markdown") if "**Try it" in cell.source]


def test_a_section_that_runs_an_experiment_asserts_what_it_found(path):
    heading, experiments, tested = None, set(), set()
    for cell in cells(path):
        if cell.cell_type == "markdown":
            heading = [heading, *re.findall(r"^## (.+)", cell.source, re.M)][-1]
            continue
        if "rl.run" in calls(cell) and "rl.explore" not in calls(cell):
            experiments.add(heading)
        if nodes(cell, ast.Assert):
            tested.add(heading)
    assert tested and experiments <= tested


def test_every_figure_is_described_for_those_who_cannot_see_it(path):
    figures = [
        cell
        for cell in cells(path, "code")
        if any("image/png" in output.get("data", {}) for output in cell.outputs)
    ]
    assert figures and not [cell.id for cell in figures if not cell.metadata.get("alt")]


def test_the_outputs_come_from_one_clean_run(path):
    code = cells(path, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [cell.id for cell in code for out in cell.outputs if out.output_type == "error"]


def test_it_has_a_slider_and_stays_small(path):
    assert any("rl.explore" in calls(cell) for cell in cells(path, "code"))
    assert path.stat().st_size < 2 * 2**20
