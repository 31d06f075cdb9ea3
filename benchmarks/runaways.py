"""Grade a class in which every tenth student's code runs away, beside stock nbgrader."""

import json
from typing import Any

from benchmarks._grading import ASSIGNMENT, CORES, make_class
from benchmarks.grading import compare
from rlcourse.teach.course import Course

EXERCISE = "td0"
TRAINING = """
def train(steps):
    v = np.zeros(10)
    for step in range(steps):
        v[step % 10] += 0.1 * (1 - v[step % 10])
    return v
values = train(10**10)
"""
NO_WAY_OUT = """def td0(*arguments, **settings):
    episode = 0
    while episode < 10:
        change = episode / 10
"""
NEVER_SETTLES = """def td0(*arguments, **settings):
    change = 1.0
    while change > 1e-9:
        change = abs(change - 3) + 1
"""
# Each is added to the end of one answer cell.
KINDS = {
    "a training call": TRAINING,
    "a loop with no way out": NO_WAY_OUT,
    "a loop that never settles": NEVER_SETTLES,
    "the same, also called, with a built-in rebound": f"{NEVER_SETTLES}\nsum = 0\ntd0()",
}


def measure(peers: bool, students: int = 200) -> dict[str, Any]:
    return compare(lambda root: _with_runaways(make_class(root, students)), peers)


def _with_runaways(course: Course) -> Course:
    """The kinds take turns, and nbgrader's two halves of the class get the same of each."""
    students = course.submitters(ASSIGNMENT)
    unlucky = [s for number, s in enumerate(students) if number % (10 * CORES) < CORES]
    for turn, student in enumerate(unlucky):
        path = course.submitted(student, ASSIGNMENT) / f"{ASSIGNMENT}.ipynb"
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            if cell["metadata"].get("nbgrader", {}).get("grade_id") == EXERCISE:
                cell["source"] += "\n" + [*KINDS.values()][turn // CORES % len(KINDS)]
        path.write_text(json.dumps(notebook), encoding="utf-8")
    return course
