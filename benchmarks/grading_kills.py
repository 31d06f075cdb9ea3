"""Kill the grader at random moments, run it again, and compare with one clean run."""

import random
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks._grading import (
    ASSIGNMENT,
    copy_of,
    finish,
    gradebook_marks,
    make_class,
    start_grading,
)
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.results import load_results


def measure(peers: bool, kills: int = 20, students: int = 200, seed: int = 0) -> dict[str, Any]:
    """Each kill comes a random moment after a random student is done, so none hits start-up."""
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        clean = make_class(Path(folder, "clean"), students, damaged=0.2)
        killed = copy_of(clean, Path(folder, "killed"))
        finish(start_grading(clean))
        expected = load_results(clean, ASSIGNMENT)
        cut_short = 0
        for target in sorted(rng.sample(range(1, students * 3 // 4), kills)):
            target = min(max(target, _done(killed) + 1), students)
            with start_grading(killed) as grader:
                while grader.poll() is None and _done(killed) < target:
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.1))
                grader.kill()
            cut_short += _done(killed) < students
            for now, final in zip(load_results(killed, ASSIGNMENT), expected, strict=True):
                if now != final and (now.status, now.auto_score) != ("not graded", None):
                    raise AssertionError(f"A kill left a wrong result: {now}")
        finish(start_grading(killed))
        same = gradebook_marks(killed) == gradebook_marks(clean)
        if not same or load_results(killed, ASSIGNMENT) != expected:
            raise AssertionError("The killed runs and the clean run ended differently.")
    return {"students": students, "runs_cut_short": cut_short, "same_gradebook": same}


def _done(course: Course) -> int:
    return len(list(course.root.glob(f"autograded/*/{ASSIGNMENT}/*.ipynb")))
