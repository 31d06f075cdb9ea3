"""nbgrader's commands and the formgrader say what our commands say."""

import csv
import ctypes
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from landlock import FSAccess, Ruleset
from nbgrader.apps import NbGraderAPI

from rlcourse.cli import main
from rlcourse.teach.course import Course
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from rlcourse.teach.term.feedback import feedback, page_path
from tests.grading.classroom import (
    REPOSITORY,
    Work,
    command,
    configure,
    copy_course,
    hand_in,
    results,
)

OWN_PLUGIN = """
from nbgrader.plugins import BasePlugin
class PerWeek(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late // (7 * 86400)
c.AssignLatePenalties.plugin_class = PerWeek
"""


def formgrader(course):
    return NbGraderAPI(course.coursedir, config=course.config)


def exported(course, *arguments):
    command(course.root, *arguments, "--to", "grades.csv")
    with (course.root / "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student_id"]: (row["status"], row["score"]) for row in csv.DictReader(file)}


def test_validate_reports_each_failing_check_and_run_all_goes_on(tmp_path):
    shutil.copytree(REPOSITORY / "solutions", tmp_path / "solutions")
    shutil.copy(REPOSITORY / "nbgrader_config.py", tmp_path)
    course, name = Course.find(tmp_path), "hw3_q_learning"
    release(course, name, prove=False)
    path = course.released(name)
    path.write_bytes(path.read_bytes().replace(b"YOUR ANSWER HERE", b"x"))
    said = command(path.parent, "nbgrader", "validate", path.name)
    assert "FAILED ON 6 CELL(S)" in said and "double_q_learning is not answered" in said
    command(path.parent, "nbconvert", "--execute", "--to", "notebook", path.name)


def test_the_formgrader_shows_the_status_and_total_of_the_export(course):
    for student in "again", "damaged", "fine":
        Work(course).hand_in(student)
    Work(course).write("why", "So.").hand_in("written")
    grade(course, "toy")
    hand_in(course, "damaged", {"toy.ipynb": b"{"})
    button = formgrader(course).autograde("toy", "damaged")
    assert not button["success"] and "cut short" in button["log"] and "error" not in button
    Work(course).body("total", "return 0").hand_in("again")

    api = formgrader(course)
    rows = api.get_submissions("toy")
    assert rows == [api.get_submission("toy", row["student"]) for row in rows]
    shown = {row["student"]: (row["status"], row["shown_score"][:1]) for row in rows}
    assert shown == exported(course, "rlcourse", "export", "toy")
    assert shown == exported(course, "nbgrader", "export", "--assignment=toy")
    assert [status for status, _ in shown.values()] == [
        *("not graded", "unreadable", "graded", "awaiting manual marks")
    ]
    assert {row["id"]: row["score"] for row in api.get_students()}["again"] == 0
    assert {row["student"] for row in api.get_notebook_submissions("toy", "toy")} == {
        "fine",
        "written",
    }
    assert api.generate_feedback("toy", "damaged")["success"]


@pytest.fixture(scope="module")
def a_month_late(released, tmp_path_factory):
    course = copy_course(released, tmp_path_factory.mktemp("late"), jobs=1)
    stamp = b"2027-03-01 12:00:00 UTC"
    hand_in(course, "a", {"toy.ipynb": Work(course).bytes(), "timestamp.txt": stamp})
    grade(course, "toy")
    with course.gradebook() as book:
        book.update_or_create_assignment("toy", duedate="2027-02-01 12:00:00 UTC")
    return course


@pytest.mark.parametrize(
    "setting, total",
    [
        ("c.LateSubmissionPlugin.penalty_method = 'zero'", 0),
        (OWN_PLUGIN, 2),
        ("c.Term.late_penalty = 1", 4.04),
    ],
)
def test_a_late_penalty_is_the_same_in_every_place(a_month_late, tmp_path, setting, total):
    course = configure(copy_course(a_month_late, tmp_path), setting)
    assert results(course)["a"].total == total
    assert exported(course, "nbgrader", "export", "--assignment=toy")["a"][1] == f"{total:g}"
    assert formgrader(course).get_submission("toy", "a")["score"] == total
    feedback(course, "toy")
    assert f'"total">{total:g} / 7' in page_path(course, "a", "toy").read_text(encoding="utf-8")
    assert grade(course, "toy").graded_now == 0
    with course.gradebook() as book:
        submission = book.find_submission("toy", "a")
        assert submission.score - submission.late_submission_penalty == pytest.approx(total)


def test_the_exchange_returns_feedback_beside_work_from_an_lms(course, tmp_path):
    home = tmp_path / "home"
    for folder in home, tmp_path / "exchange":
        folder.mkdir()
    lines = [
        "c.CourseDirectory.course_id = 'rl'",
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}",
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}",
    ]
    course = configure(course, *lines)
    (home / "nbgrader_config.py").write_text("\n".join(lines), encoding="utf-8")
    api = formgrader(course)
    Work(course).hand_in("from_the_lms")
    assert api.release_assignment("toy")["success"] and api.autograde("toy", "*")["success"]
    assert api.generate_feedback("toy")["success"]
    refused = api.release_feedback("toy")
    assert "feedback --zip" in refused["log"] and not refused["success"] and "error" not in refused

    command(home, "nbgrader", "fetch_assignment", "toy")
    (home / "toy" / "toy.ipynb").unlink()
    (home / "toy" / "mine.ipynb").write_bytes(Work(course).body("total", "return 8").bytes())
    command(home, "nbgrader", "submit", "toy", "--student=a")
    assert api.collect("toy")["success"] and api.autograde("toy", "a")["success"]
    assert results(course)["a"].total == 5
    assert api.generate_feedback("toy")["success"] and api.release_feedback("toy")["success"]
    command(home, "nbgrader", "fetch_feedback", "toy", "--student=a")
    [page] = home.glob("toy/feedback/*/mine.html")
    assert page.read_bytes() == page_path(course, "a", "toy").read_bytes()


COMMANDS = {
    "collect": ["collect", "toy", "mine.ipynb", "--student", "zz"],
    "export": ["export", "toy", "--to", "grades.csv"],
    "feedback": ["feedback", "toy"],
    "due": ["due", "toy", "2027-02-02"],
    "grade": ["grade", "toy", "--force"],
}


@pytest.fixture
def troubled(a_month_late, tmp_path, monkeypatch):
    course = copy_course(a_month_late, tmp_path)
    (tmp_path / "mine.ipynb").write_bytes(Work(course).bytes())
    monkeypatch.chdir(tmp_path)
    return course


def assert_one_line(name, cause):
    done = CliRunner().invoke(main, COMMANDS[name], catch_exceptions=False)
    assert done.exit_code == 1 and len(done.output.splitlines()) == 1, done.output
    assert any(words in done.output for words in cause), done.output


@pytest.mark.parametrize("name", COMMANDS)
def test_a_locked_gradebook_is_named(troubled, name):
    configure(troubled, "c.CourseDirectory.db_url = 'sqlite:///gradebook.db?timeout=0'")
    with closing(sqlite3.connect("gradebook.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert_one_line(name, ["database is locked"])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_disk_that_takes_nothing_is_named(troubled, name):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    said = command(troubled.root, "rlcourse", *COMMANDS[name], fails=True, preexec_fn=no_room)
    assert len(said.splitlines()) == 1 and ("too large" in said or "disk" in said), said
    assert results(troubled)["a"].auto_score == 6


@pytest.mark.parametrize("name", COMMANDS)
def test_a_read_only_course_is_named(troubled, name):
    def read_only():
        """Unlike a folder's mode, this binds root too."""
        ctypes.set_errno(0)
        rules = Ruleset()
        rules.allow("/", rules=FSAccess.READ_FILE | FSAccess.READ_DIR | FSAccess.EXECUTE)
        rules.allow("/dev")
        rules.apply()

    said = command(troubled.root, "rlcourse", *COMMANDS[name], fails=True, preexec_fn=read_only)
    assert len(said.splitlines()) == 1 and ("denied" in said or "readonly" in said), said
