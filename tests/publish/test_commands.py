"""`init`, the set-up that `lab` does, and what the command loads."""

import subprocess
import sys

import pytest

from rlcourse.teach.course import Course
from rlcourse.teach.publish.edition import add_working_copies
from tests.publish.courses import command, contents


def test_init_writes_a_course_beside_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    assert command(tmp_path, "init", ".").exit_code == 0
    files = contents(tmp_path)
    assert files["notes.txt"] == b"mine"
    assert {"start.ipynb", "lectures/01_review.ipynb"} <= set(files)
    assert not [name for name in files if "__pycache__" in name or "/." in name]
    assert "hw2_td" in Course.find(tmp_path).assignments


@pytest.mark.parametrize("name", ["lectures", "solutions", "start.ipynb", "nbgrader_config.py"])
def test_init_never_overwrites(tmp_path, name):
    (tmp_path / name).write_text("mine", encoding="utf-8")
    result = command(tmp_path, "init", ".")
    assert result.exit_code == 1
    assert f"already has {name}" in result.output
    assert contents(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("arguments", ["lab", "slides", "site", "bundle a.zip"])
def test_commands_say_when_they_are_outside_a_course(tmp_path, arguments):
    result = command(tmp_path, *arguments.split())
    assert result.exit_code == 1
    assert "not in a course folder" in result.output


def test_working_copies_hold_no_answers_and_are_never_replaced(small_course):
    copy = small_course / "assignments/hw2_td/hw2_td.ipynb"
    assert list(add_working_copies(small_course)) == []
    assert "YOUR CODE HERE" in copy.read_text(encoding="utf-8")
    assert "BEGIN SOLUTION" not in copy.read_text(encoding="utf-8")
    copy.write_text("my work", encoding="utf-8")
    assert list(add_working_copies(small_course)) == []
    assert copy.read_text(encoding="utf-8") == "my work"


def test_a_broken_source_does_not_keep_lab_from_opening(small_course):
    (small_course / "solutions/hw2_td/hw2_td.ipynb").write_text("{", encoding="utf-8")
    (problem,) = add_working_copies(small_course)
    assert "assignments/hw2_td" in problem


def test_help_loads_no_library_but_click():
    script = """
import sys
before = set(sys.modules)
from rlcourse.cli import main
main(["--help"], standalone_mode=False)
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(sorted(loaded - sys.stdlib_module_names))
"""
    output = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert output.splitlines()[-1] == "['click', 'rlcourse']"
