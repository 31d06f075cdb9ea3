"""The source notebooks have the shape that the grader and nbgrader expect."""

import json
import re
from urllib.parse import unquote

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from rlcourse.checks import visible
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.judge import exercise_of
from rlcourse.teach.judging.starter import ClearSolutionsKeepStarter
from tests.assignments.course import ASSIGNMENTS, ROOT

pytestmark = pytest.mark.parametrize("hw", ASSIGNMENTS)


def read(hw):
    return nbformat.read(ROOT / "solutions" / hw / f"{hw}.ipynb", as_version=4)


def test_notebook_and_checks_agree_on_exercises_and_points(hw):
    notebook = read(hw)
    MetadataValidator().validate_nb(notebook)
    tests = {exercise_of(cell.source): cell.metadata.nbgrader for cell in notebook.cells}
    del tests[None]
    exercises = catalogue.exercises(ROOT, hw)
    assert set(tests) == set(exercises) == set(catalogue.answer_cells(ROOT, hw))
    assert list(tests) == list(visible.assignments()[hw])
    for name, grading in tests.items():
        assert grading.grade_id == f"test_{name}"
        assert grading.points == sum(part.points for part in exercises[name].parts)
    assert not any(cell.get("outputs") for cell in notebook.cells)


def test_textbook_forms_carry_under_40_percent(hw):
    exercises = catalogue.exercises(ROOT, hw)
    worth = {name: sum(part.points for part in e.parts) for name, e in exercises.items()}
    assert sum(worth[name] for name in worth if exercises[name].textbook) < 0.4 * sum(
        worth.values()
    )
    # Stand-ins run in the student's process, so only forms that are public anyway may be one.
    assert all(exercises[name].textbook for e in exercises.values() for name in e.uses)


def test_statements_have_hints_and_a_link(hw):
    cells = read(hw).cells
    for before, cell in zip(cells, cells[1:], strict=False):
        if cell.cell_type == "code" and cell.metadata.nbgrader.solution:
            assert "<details>" in before.source
            assert re.search(r"\(\.\./\.\./lectures/\w+\.ipynb#", before.source)


def test_release_leaves_stubs_and_starter_code(hw):
    released, _ = ClearSolutionsKeepStarter().preprocess(read(hw), {})
    sources = {cell.metadata.nbgrader.grade_id: cell.source for cell in released.cells}
    for name, cell in catalogue.answer_cells(ROOT, hw).items():
        assert sources[name].strip() == cell.released().strip()
        assert ("NotImplementedError" in sources[name]) != cell.has_starter


def test_links_and_sections_lead_to_lecture_headings(hw):
    text = " ".join(cell.source for cell in read(hw).cells)
    links = re.findall(r"lectures/(\w+\.ipynb#\S+?)\)[\s.,;:]", text + " ")
    for link in {*links, *(e.section for e in catalogue.exercises(ROOT, hw).values())}:
        file, anchor = unquote(link).split("#")
        lecture = json.loads((ROOT / "lectures" / file).read_bytes())
        lines = [line for cell in lecture["cells"] for line in "".join(cell["source"]).split("\n")]
        headings = [line.lstrip("# ").replace(" ", "-") for line in lines if line.startswith("##")]
        assert anchor in headings, link
