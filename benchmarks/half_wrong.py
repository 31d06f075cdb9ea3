"""Grade a class in which half the answers are wrong, beside stock nbgrader."""

import random
from pathlib import Path
from typing import Any

import nbformat

from benchmarks._grading import ASSIGNMENT, make_class
from benchmarks.grading import compare
from rlcourse.teach.course import Course
from rlcourse.teach.judging.judge import sample_answers


def make(root: Path, students: int) -> Course:
    """Each student gets every other exercise wrong, with any of its sample mistakes."""
    course = make_class(root, students)
    samples, rng = sample_answers(root, ASSIGNMENT), random.Random(0)
    for number, student in enumerate(course.submitters(ASSIGNMENT)):
        [path] = course.submitted(student, ASSIGNMENT).glob("*.ipynb")
        notebook = nbformat.read(path, as_version=4)
        cells = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in notebook.cells}
        for turn, name in enumerate(samples, number):
            pool = [sample for sample in samples[name] if sample.correct == (turn % 2 == 0)]
            cells[name].source = f"# {student}\n{rng.choice(pool).source}"
        nbformat.write(notebook, path)
    return course


def measure(peers: bool, students: int = 200) -> dict[str, Any]:
    return compare(lambda root: make(root, students), peers)
