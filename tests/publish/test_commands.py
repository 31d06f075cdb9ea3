"""`init`, the set-up that `lab` does, and what the command loads."""

import errno
import subprocess
import sys
from importlib import metadata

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


@pytest.mark.parametrize("arguments", ["lab", "slides", "site", "bundle a.zip", "update"])
def test_commands_say_when_they_are_outside_a_course(tmp_path, arguments):
    result = command(tmp_path, *arguments.split())
    assert result.exit_code == 1
    assert "not in a course folder" in result.output


def test_git_would_add_no_work_or_mark_of_a_student(tmp_path):
    (tmp_path / ".gitignore").write_text("/mine.txt", encoding="utf-8")
    command(tmp_path, "init", ".")
    private = ["gradebook.db", "grades.csv", "download.zip", "mine.txt", ".rlcourse/figures/a.json"]
    private += [f"{top}/s1/hw/a.html" for top in ("submitted", "autograded", "feedback", "reports")]
    for name in private:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    subprocess.run("git init -q && git add -A", shell=True, cwd=tmp_path, check=True)
    staged = subprocess.check_output(["git", "ls-files"], cwd=tmp_path, text=True).splitlines()
    assert set(staged) == set(contents(tmp_path)) - {*private, *filter(in_git, contents(tmp_path))}
    assert ".rlcourse/received.json" in staged


def in_git(name):
    return name.startswith(".git/")


def test_version(tmp_path):
    assert (
        command(tmp_path, "--version").output
        == f"rlcourse, version {metadata.version('rlcourse')}\n"
    )


def test_a_full_disk_is_one_line(course, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device", "a.ipynb")

    monkeypatch.setattr("nbformat.write", fail)
    result = command(course, "bundle", "rl.zip", "--no-assignments")
    assert (result.exit_code, result.output) == (1, "Error: No space left on device: a.ipynb\n")


def test_working_copies_hold_no_answers_and_are_never_replaced(small_course):
    copy, before = small_course / "assignments/hw2_td/hw2_td.ipynb", contents(small_course)
    assert list(add_working_copies(small_course)) == []
    del before[".rlcourse/received.json"]
    assert before.items() <= contents(small_course).items()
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
