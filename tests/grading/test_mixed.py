"""Kinds of damage in combination, the course's real assignments, and real kills."""

import json
import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import grading_kills
from rlcourse.teach.course import Course
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.job import GradingJob
from rlcourse.teach.grading.settings import Grader
from rlcourse.teach.grading.template import load_template
from rlcourse.teach.judging import catalogue
from rlcourse.teach.term import generated
from tests.grading.classroom import BODIES, REPOSITORY, Work, copy_course, hand_in, results, right

ANSWERS = {"right": 2, "wrong": 0, "dies": 0, "untouched": 0, "deleted": 0}
MORE_DAMAGE = {
    "deleted imports": lambda work: work.delete("setup"),
    "rebound names": lambda work: work.add("max = np = abs = 0", "question"),
    "rebound early": lambda work: work.add("max = np = abs = 0", "about_total"),
    "moved answer": lambda work: work.move("about_spread", before="about_total"),
    "notes": lambda work: work.add("My notes", "about_total", "markdown"),
}


@pytest.fixture(scope="module")
def job(released, tmp_path_factory):
    """One warm worker, in this process."""
    course = copy_course(released, tmp_path_factory.mktemp("mixed"))
    templates = [load_template(course, "toy")]
    job = GradingJob(course, templates, Grader().sandbox(course, templates))
    yield job
    job.sandbox.launcher.close()


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    answers=st.tuples(*[st.sampled_from(["right", *ANSWERS])] * 3),
    edits=st.lists(st.sampled_from(list(MORE_DAMAGE)), unique=True),
    cell_damage=st.lists(st.sampled_from(list(generated.CELL_DAMAGE)), max_size=6),
    file_damage=st.lists(st.sampled_from(list(generated.FILE_DAMAGE)), unique=True, max_size=2),
    seed=st.integers(0, 1000),
)
def test_damage_never_changes_a_mark(job, answers, edits, cell_damage, file_damage, seed):
    work = Work(job.course, solved=False)
    bodies = {"wrong": "return -1", "dies": "import os\nos._exit(1)"}
    for name, answer in zip(BODIES, answers, strict=True):
        if answer == "right":
            work.write(name, right(name))
        elif answer == "deleted":
            work.delete(name)
        elif answer in bodies:
            work.body(name, bodies[answer])
    for edit in edits:
        MORE_DAMAGE[edit](work)
    rng = random.Random(seed)
    for kind in cell_damage:
        generated.CELL_DAMAGE[kind](work.cells, rng)
    file = "toy.ipynb", work.bytes()
    for kind in file_damage:
        file = generated.FILE_DAMAGE[kind](*file)
    hand_in(job.course, "a", dict([file]))

    record = job.grade("a").record
    if "cut short" in file_damage or (record.failure and set(answers) == {"deleted"}):
        assert (record.failure, record.marks) == ("unreadable", [])
    else:
        *automatic, written = (mark["score"] for mark in record.marks)
        assert automatic == [*map(ANSWERS.get, answers)] and not written


@pytest.mark.parametrize("assignment", Course.find(REPOSITORY).assignments)
def test_solved_gets_every_mark_and_untouched_none(assignment, tmp_path):
    shutil.copytree(REPOSITORY / "solutions", tmp_path / "solutions")
    shutil.copy(REPOSITORY / "nbgrader_config.py", tmp_path)
    course = Course.find(tmp_path)
    notebook = load_template(course, assignment).released
    answers = catalogue.answer_cells(course.root, assignment)
    hand_in(course, "untouched", {"a.ipynb": json.dumps(notebook).encode()}, assignment)
    for cell in notebook.cells:
        if (name := cell.metadata.get("nbgrader", {}).get("grade_id")) in answers:
            cell.source = answers[name].solved()
    hand_in(course, "solved", {f"{assignment}.ipynb": json.dumps(notebook).encode()}, assignment)
    grade(course, assignment, jobs=1)
    solved, untouched = results(course, assignment).values()
    assert solved.auto_score == sum(e.max_score for e in solved.exercises if not e.manual) > 0
    assert (solved.status, untouched.score) == ("graded", 0)


def test_killed_runs_end_as_a_clean_run_does():
    assert grading_kills.measure(peers=False, kills=2, students=10)["same_gradebook"]
