"""An instructor's ordinary nbgrader test cells."""

import nbformat
import pytest

from rlcourse.teach.grading.grade import grade
from tests.grading.classroom import Work, copy_course, rebuilt, results, said, scores

ECHO = """
import linecache, sys
seen = []
def total(xs):
    seen.append((xs, linecache.getlines(sys._getframe(1).f_code.co_filename)))
    if len(xs) > 1:
        print(seen)
        raise ValueError(seen)
    return 0
"""
INTERACTIVE = "get_ipython().ast_node_interactivity = 'all'"
CASES = {
    "solved": (lambda w: w, [2, 2]),
    "untouched": (lambda w: Work(w.course, "plain", solved=False), [0, 0]),
    "fails hidden": (lambda w: w.body("total", "return 0"), [0, 2]),
    "ends in False": (lambda w: w.body("largest", "return 0"), [2, 0]),
    "warns": (lambda w: w.body("total", "np.log(0)\nreturn sum(xs)"), [2, 2]),
    "shows all": (lambda w: w.add(INTERACTIVE, "setup").body("largest", "return 2"), [2, 0]),
    "abs helps": (
        lambda w: w.add("abs = lambda x: 0", "setup").body("largest", "return 0"),
        [2, 0],
    ),
    "abs harms": (lambda w: w.add("abs = np = max = None", "setup"), [2, 2]),
    "exits": (lambda w: w.body("total", "exit(0)"), [0, 2]),
    "dies": (lambda w: w.body("total", "import os\nos._exit(0)"), [0, 2]),
    "echoes": (lambda w: w.write("total", ECHO).prepend("largest", "print(seen)"), [0, 2]),
}


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    course = copy_course(released, tmp_path_factory.mktemp("asserts"), jobs=1)
    for student, (make, _) in CASES.items():
        make(Work(course, "plain")).hand_in(student)
    grade(course, "plain")
    return course, results(course, "plain")


@pytest.mark.parametrize("student", CASES)
def test_marks_need_a_test_that_ran_and_passed(graded, student):
    course, result = graded[0], graded[1][student]
    assert scores(result) == CASES[student][1], said(result)
    seen = said(result) + rebuilt(course, student, "plain")
    assert "PRIVATE" not in seen and "[3, 4]" not in seen


def with_test(course, assignment, name, edit):
    notebook = nbformat.read(course.source(assignment), 4)
    [cell] = [cell for cell in notebook.cells if cell.id == f"id-test_{name}"]
    cell.source = edit(cell.source)
    nbformat.write(notebook, course.source(assignment))


def test_the_last_expression_gives_partial_credit(course):
    with_test(course, "plain", "total", lambda _: "total([])")
    endings = {"False": 0, "np.nan": 0, "np.float64(0)": 0, "-1": 0, "np.array([True, False])": 0}
    endings |= {"np.float32(1.5)": 1.5, "1": 1, "True": 2, "None": 2, "'Well done'": 2}
    for number, ending in enumerate([*endings, "2.5"]):
        Work(course, "plain").body("total", f"return {ending}").hand_in(f"s{number:02}")
    grade(course, "plain")
    *judged, too_high = results(course, "plain").values()
    assert [scores(result)[0] for result in judged] == list(endings.values())
    assert too_high.status == "grader error" and "above its 2 points" in too_high.flags[0]


def test_an_assert_beside_hidden_checks_must_pass_too(course):
    with_test(
        course, "toy", "total", lambda s: s.replace("marks(", "assert total([]) == 0\nmarks(")
    )
    Work(course).hand_in("passes")
    Work(course).body("total", "return xs[0] + sum(xs[1:])").hand_in("fails")
    grade(course, "toy")
    assert [scores(result) for result in results(course).values()] == [[0, 2, 2], [2, 2, 2]]
