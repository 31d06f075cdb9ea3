"""The project: four agents' marks on ten term seeds, and the time to grade a class of 200."""

import functools
import itertools
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import nbformat
import numpy as np

from benchmarks._grading import CORES
from benchmarks._timing import timed
from rlcourse.checks.call import serve
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.grading.release import release
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.judge import judge

ROOT = Path(__file__).parents[1]
ASSIGNMENT, NAME = "project", "Agent"
ALL_POINTS = 50  # with the write-up


def agents() -> dict[str, str]:
    """Answer cells, from the weakest to the strongest."""
    given, hidden = (
        (ROOT / "solutions" / file).read_text(encoding="utf-8")
        for file in ("project/project_baselines.py", "checks/answers/project.py")
    )
    return {
        "random": f"{given}\n{NAME} = RandomAgent",
        "q_learning": f"{given}\n{NAME} = QLearner",
        "r_max": f"{hidden}\n{NAME} = RMax",
        "reference": catalogue.answer_cells(ROOT, ASSIGNMENT)[NAME].solved(),
    }


def measure(peers: bool, students: int = 200, seeds: int = 10) -> dict[str, Any]:
    return on_term_seeds(seeds) | grade_a_class(students)


def on_term_seeds(seeds: int) -> dict[str, Any]:
    """The seeds are new in each run, as a term's is. Luck is in per cent of all the points."""
    parts: dict[str, list[Any]] = {name: [] for name in agents()}
    for seed in [secrets.randbits(128) for _ in range(seeds)]:
        for name, source in agents().items():
            catalogue.run_cell(source, namespace := {"np": np})
            ask = functools.partial(serve, namespace)
            parts[name] += judge(ROOT, NAME, ask, term_seed=seed).parts
    points = {name: np.array([part.points for part in each]) for name, each in parts.items()}
    result: dict[str, Any] = {"term_seeds": seeds}
    for name, marks in points.items():
        scores = [part.score for part in parts[name]]
        result |= {
            f"{name}_score": f"{np.mean(scores):.3f}, from {min(scores):.3f} to {max(scores):.3f}",
            f"{name}_points": f"{marks.min():g} to {marks.max():g}",
            f"{name}_luck_at_most": float(100 * abs(marks - marks.mean()).max() / ALL_POINTS),
        }
    pairs = itertools.pairwise(points.values())
    return result | {"in_order_on_all_seeds": all(a.max() < b.min() for a, b in pairs)}


def grade_a_class(students: int) -> dict[str, Any]:
    """Wall time of `rlcourse grade`, when everyone hands in the slowest of the four agents."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "solutions", Path(folder, "solutions"))
        shutil.copy(ROOT / CONFIG_FILE, folder)
        course = Course.find(folder)
        release(course, ASSIGNMENT, prove=False)
        notebook = nbformat.read(course.released(ASSIGNMENT), as_version=4)
        [cell] = [c for c in notebook.cells if c.source.startswith(f"class {NAME}")]
        for number in range(students):
            cell.source = f"# {number}\n{agents()['reference']}"
            (work := course.submitted(f"s{number:03}", ASSIGNMENT)).mkdir(parents=True)
            nbformat.write(notebook, work / f"{ASSIGNMENT}.ipynb")
        command = [sys.executable, "-m", "rlcourse", "grade", ASSIGNMENT, "--jobs", str(CORES)]
        run = functools.partial(
            subprocess.run, command, cwd=folder, check=True, capture_output=True
        )
        _, seconds = timed(run, time.perf_counter)
        results = load_results(course, ASSIGNMENT)
        full = sum(result.exercises[0].score == result.exercises[0].max_score for result in results)
    return {"students": students, "with_every_automatic_mark": full, "seconds": seconds}
