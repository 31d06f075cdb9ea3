"""Releasing, and the three ways to start the grader."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from nbgrader.apps import NbGraderAPI

from rlcourse.cli import main
from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from tests.grading.classroom import Work, copy_course, hand_in, results


@pytest.fixture
def run(course, monkeypatch):
    monkeypatch.chdir(course.solutions)
    return lambda *arguments: CliRunner().invoke(main, arguments)


def test_all_three_ways_give_the_same_grades(course, run, tmp_path):
    Work(course).body("total", "return 8").copy("largest").hand_in("a[1]")
    Work(course, solved=False).hand_in("a1")
    hand_in(course, "cut", {"toy.ipynb": b"{"})
    hand_in(course, "renamed", {"mine.json": Work(course).write("why", "So.").bytes()})
    by_command, by_button = (copy_course(course, tmp_path / name) for name in "ab")

    done = run("grade", "toy", "--jobs", "2")
    assert done.exit_code == 0 and "cut: unreadable. toy.ipynb is a notebook that" in done.output
    command = [sys.executable, "-m", "nbgrader", "autograde", "toy"]
    subprocess.run(command, cwd=by_command.root, check=True)
    formgrader = NbGraderAPI(by_button.coursedir, config=by_button.config)
    for student in by_button.submitters("toy"):
        assert formgrader.autograde("toy", student)["success"] == (student != "cut")

    assert [result.auto_score for result in results(course).values()] == [0, 5, None, 6]
    assert results(course) == results(by_command) == results(by_button)
    assert formgrader.get_autograded_students("toy") == {"a1", "a[1]", "renamed"}


def test_a_release_holds_nothing_private(course, run):
    ours = course.released("toy").read_bytes()
    formgrader = NbGraderAPI(course.coursedir, config=course.config)
    assert formgrader.get_source_assignments() == {"plain", "toy"}
    assert not formgrader.generate_assignment("checks")["success"]
    assert formgrader.generate_assignment("*")["success"]
    assert json.loads(course.released("toy").read_bytes()) == json.loads(ours)
    assert run("release").exit_code == 0
    files = sorted(path for path in (course.root / "release").rglob("*") if path.is_file())
    assert files == [course.released("plain"), course.released("toy")]
    for path in files:
        assert not any(word in path.read_bytes() for word in (b"PRIVATE", b"HIDDEN", b"marks("))


@pytest.mark.parametrize("name", ["toy.py", "toy.ipynb~", "toy-Copy1.ipynb"])
def test_a_stray_copy_of_the_solutions_stops_a_release(course, name):
    course.source("toy").with_name(name).write_bytes(course.source("toy").read_bytes())
    with pytest.raises(CourseError, match=name):
        release(course, "toy")
    assert list(course.released("toy").parent.iterdir()) == [course.released("toy")]


def test_a_file_named_as_the_solutions_stops_a_release(course):
    course.source("toy").with_name("Solutions.pdf").write_bytes(b"%PDF")
    with pytest.raises(CourseError, match="Solutions.pdf"):
        release(course, "toy")


def test_a_notebook_need_not_be_named_after_its_folder(course, run):
    course.source("plain").rename(course.source("plain", "problem1"))
    assert "plain/problem1.ipynb" in run("release").output
    assert [path.name for path in course.released("plain").parent.iterdir()] == ["problem1.ipynb"]


def test_a_check_on_several_lines_costs_no_marks(course):
    text = course.source("toy").read_bytes()
    assert b'check(\\"total\\")' in text
    course.source("toy").write_bytes(text.replace(b'(\\"total\\")', b'(\\n  \\"total\\"\\n)'))
    Work(course).hand_in("a")
    grade(course, "toy")
    assert results(course)["a"].auto_score == 6


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"HIDDEN TESTS", b"hidden tests", "marks for total are not between"),
        (b"Why?", b"Why?\\n## Begin hidden test", "does not know the marker"),
        (b"END SOLUTION", b"", "no end solution statement"),
        (b'"grade_id": "largest"', b'"grade_id": "total"', "Duplicate grade id: total"),
        (b"{", b"", "cannot be used"),
    ],
)
def test_a_faulty_source_is_named(course, old, new, words):
    course.source("toy").write_bytes(course.source("toy").read_bytes().replace(old, new))
    with pytest.raises(CourseError, match=words):
        release(course, "toy")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["grade", "hw9"], "The assignments are: plain, toy."),
        (["release", "checks"], "no assignment 'checks'"),
        (["grade", "toy"], "nothing to grade"),
        (["grade", "toy", "--student", "zoe"], "submitted/zoe/toy"),
    ],
)
def test_a_wrong_argument_gets_a_plain_message(run, arguments, words):
    done = run(*arguments)
    assert done.exit_code == 1 and words in done.output


def test_a_wrong_folder_or_setting_gets_a_plain_message(course, run, tmp_path):
    with pytest.raises(CourseError, match="not in a course folder"):
        Course.find(tmp_path)
    Work(course).hand_in("a")
    (course.root / "gradebook.db").write_bytes(b"not a database, " * 100)
    assert "The gradebook cannot be used" in run("grade", "toy").output
    copy_course(course, tmp_path / "odd", seconds="long")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path / "odd")
        assert "'seconds'" in run("grade", "toy").output
