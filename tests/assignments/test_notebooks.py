"""The source notebooks have the shape that the grader and nbgrader expect."""

import json
import re
from urllib.parse import unquote

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from rlcourse.checks import visible, wire
from rlcourse.teach.course import Course
from rlcourse.teach.grading.release import release
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.export import generated_examples
from rlcourse.teach.judging.judge import exercise_of
from rlcourse.teach.judging.starter import ClearSolutionsKeepStarter
from rlcourse.teach.publish.init import init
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
    assert list(tests) == list(visible.examples_in(ROOT / "solutions" / hw))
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
    for exercise in catalogue.exercises(ROOT, hw).values():
        sources = [exercise, *exercise.parts, *exercise.mistakes.values()]
        links += filter(None, (getattr(each, "section", None) for each in sources))
    for link in set(links):
        file, anchor = unquote(link).split("#")
        lecture = json.loads((ROOT / "lectures" / file).read_bytes())
        lines = [line for cell in lecture["cells"] for line in "".join(cell["source"]).split("\n")]
        headings = [line.lstrip("# ").replace(" ", "-") for line in lines if line.startswith("##")]
        assert anchor in headings, link


def test_the_generated_examples_are_up_to_date(hw):
    path, text = generated_examples(ROOT, hw)

    def inputs(content):
        return {
            name: [sorted(entry["call"]["kwargs"].items(), key=str) for entry in entries]
            for name, entries in wire.unpack(content).items()
        }

    stored = path.read_text(encoding="utf-8")
    assert inputs(stored) == inputs(text), "run python -m rlcourse.teach.judging --write-examples"


def test_a_written_question_has_a_mark_scheme_that_adds_up(hw):
    cells = read(hw).cells
    [(question, answer)] = [
        pair
        for pair in zip(cells, cells[1:], strict=False)
        if pair[1].cell_type == "markdown" and pair[1].metadata.nbgrader.solution
    ]
    scheme = question.source.split("BEGIN MARK SCHEME")[1].split("END MARK SCHEME")[0]
    points = re.findall(r"^- \(([\d.]+)\) ", scheme, re.M)
    assert sum(map(float, points)) == answer.metadata.nbgrader.points


def test_a_release_has_examples_and_editable_experiments_but_no_mark_scheme(hw, released):
    folder = released / hw
    assert sorted(path.name for path in folder.iterdir() if path.suffix != ".ipynb") == [
        "examples.json",
        "examples.py",
    ]
    cells = nbformat.read(folder / f"{hw}.ipynb", as_version=4).cells
    text = "".join(cell.source for cell in cells)
    criteria = [line for c in read(hw).cells for line in re.findall(r"^- \(1\) .*", c.source, re.M)]
    assert criteria and not any(words in text for words in ["MARK SCHEME", *criteria])
    experiments = [cell for cell in cells if cell.source.startswith("if ready(")]
    assert experiments and all(cell.metadata.get("editable", True) for cell in experiments)
    assert all(cell.metadata.get("editable", True) for cell in read(hw).cells)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    init(root)
    release(Course.find(root), None, prove=False)
    return root / "release"
