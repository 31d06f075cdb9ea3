"""An instructor's own assignment, whose answers are not each one named function."""

import base64
import json
import re

import nbformat
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from rlcourse.teach.term.feedback import feedback, page_path
from tests.grading.classroom import (
    Work,
    answer,
    asserts,
    edit_source,
    hand_in,
    labelled,
    rebuilt,
    results,
    scores,
    write_source,
)

BODY = "    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION\n"
F, G = "def f():\n    return 1\n", "def g():\n    return 1\n"
STUB = "def g():\n    raise NotImplementedError()"


def test_answers_typed_at_the_end_are_found(course):
    test, answer = {"grade": True, "locked": True, "points": 1}, {"solution": True}
    cells = [
        labelled(new_code_cell, "rate", "gamma = 0.9", **answer),
        labelled(new_code_cell, "test_rate", "assert gamma == 0.9", **test),
        labelled(new_code_cell, "both", f"def f():\n{BODY}def g():\n{BODY}", **answer),
        labelled(new_code_cell, "test_both", "assert f() == g() == 1", **test),
        labelled(new_code_cell, "show", "print(gamma)", grade=True, points=1, **answer),
        labelled(new_code_cell, "end", "pass", locked=True),
    ]
    course.source("own").parent.mkdir()
    nbformat.write(new_notebook(cells=cells), course.source("own"))
    release(course, "own")
    Work(course, "own").hand_in("blank")
    Work(course, "own").add(G, "end").add(F, "end").add("gamma = 0.9", "end").hand_in("all")
    Work(course, "own").write("both", F + STUB).add(G, "end").hand_in("one")
    grade(course, "own")
    marks = {s: [e.score for e in r.exercises] for s, r in results(course, "own").items()}
    assert marks == {"blank": [0, 0, 0], "all": [1, 1, None], "one": [0, 1, None]}


def test_two_exercises_may_define_the_same_name(course):
    one, two = "def f():\n    return 1", "def f():\n    return 2"
    cells = []
    for name, value in ("first", 1), ("second", 2):
        cells += [
            answer(name, f"def f():\n{BODY.replace('1', str(value))}"),
            asserts(f"test_{name}", f"assert f() == {value}"),
        ]
    write_source(course, "own", cells)
    release(course, "own")
    Work(course, "own").write("first", one).write("second", two).hand_in("both")
    Work(course, "own").write("second", two).hand_in("second")
    Work(course, "own").add(two, "second").hand_in("second, below its stub")
    pasted = Work(course, "own")
    pasted.cells[:] = [{"cell_type": "code", "source": source} for source in (one, two)]
    pasted.hand_in("without labels")
    grade(course, "own")
    graded = results(course, "own").values()
    assert [scores(result) for result in graded] == [[1, 1], [0, 1], [0, 1], [1, 1]]
    assert not any(result.flags for result in graded)


def test_the_marker_sees_the_output_of_code_below_a_last_task(course):
    task = labelled(new_markdown_cell, "task", "Explore.", task=True, locked=True, points=3)
    write_source(course, "own", [answer("x", "x = 1"), asserts("test_x", "assert x == 1"), task])
    release(course, "own")
    Work(course, "own").write("x", "x = 1").add("print(x + 41)", "task").hand_in("a")
    grade(course, "own")
    assert json.loads(rebuilt(course, "a", "own"))["cells"][-1]["outputs"][0]["text"] == "42\n"
    assert results(course, "own")["a"].status == "awaiting manual marks"


def test_an_old_source_with_an_empty_cell_needs_no_repair(course):
    cells = [answer("x", "x = 1"), new_code_cell(""), asserts("test_x", "assert x == 1")]
    write_source(course, "own", cells)
    source = json.loads(course.source("own").read_bytes()) | {"nbformat_minor": 4}
    for cell in source["cells"]:
        del cell["id"]
    course.source("own").write_text(json.dumps(source), encoding="utf-8")
    release(course, "own")
    work = Work(course, "own")
    next(cell for cell in work.cells if "YOUR CODE" in cell["source"])["source"] = "x = 1"
    work.hand_in("with ids")
    work.each(id=None).notebook["metadata"].clear()
    work.hand_in("without")
    grade(course, "own")
    assert [(r.status, r.total) for r in results(course, "own").values()] == [("graded", 1)] * 2


def test_pictures_are_shown_in_the_formgrader_and_the_feedback(course):
    question = '![q](question.png) <img src="./question.png" width="9">'
    edit_source(course, lambda cells: cells[10].update(source=question))
    (course.solutions / "toy" / "question.png").write_bytes(b"ask")
    release(course, "toy", prove=False)
    work = Work(course).write("why", "![mine](my%20plot.png)")
    hand_in(course, "a", {"toy.ipynb": work.bytes(), "my plot.png": b"say"})
    grade(course, "toy")
    feedback(course, "toy")
    marking, _ = HTMLExporter(config=course.config).from_filename(
        str(course.autograded("a", "toy") / "toy.ipynb"), resources={"submission_id": "1"}
    )
    for page in marking, page_path(course, "a", "toy").read_text(encoding="utf-8"):
        shown = re.findall(r'src="data:image/png;base64,(\w+)"', page)
        assert [*map(base64.b64decode, shown)] == [b"ask", b"ask", b"say"]


def test_a_blank_notebook_beside_the_assignments_own_files_is_no_damage(course):
    examples = b"EXAMPLES = {'total': []}"
    (course.solutions / "toy" / "examples.py").write_bytes(examples)
    blank = Work(course, solved=False).bytes()
    hand_in(course, "a", {"toy.ipynb": blank, "examples.py": examples})
    grade(course, "toy")
    assert (results(course)["a"].status, results(course)["a"].total) == ("graded", 0)
