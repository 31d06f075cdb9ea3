"""An instructor's own assignment, whose answers are not each one named function."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from tests.grading.classroom import Work, labelled, results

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
