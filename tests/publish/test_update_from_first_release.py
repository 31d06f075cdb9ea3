"""`rlcourse update` on parts of a course and of a student's folder that version 0.1.1 wrote."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rlcourse.teach.publish.init import PACKAGE
from rlcourse.update.record import RECORD_FILE
from tests.publish.courses import change_cells, code, command, contents, edit, sources, unzipped

WORK, SOURCE = "assignments/hw2_td/hw2_td.ipynb", "solutions/hw2_td/hw2_td.ipynb"


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("folders_of_0_1_1.zip"), tmp_path / "old")
    return tmp_path / "old"


def test_an_instructors_course(old):
    course = old / "course"
    edit(course / "start.ipynb", "# Reinforcement Learning", "# My Course")
    change_cells(course / SOURCE, lambda cells: cells.append(code("mine", "extra = 1")))
    shutil.copytree(old / "student/assignments", course / "assignments")
    result = command(course, "update")
    assert result.exit_code == 0, result.output
    assert sources(course / "start.ipynb")["welcome"].startswith("# My Course")
    assert sources(course / SOURCE) == sources(PACKAGE.parent / SOURCE) | {"mine": "extra = 1"}
    checks = "solutions/checks/hw2_td.py"
    assert (course / checks).read_bytes() == (PACKAGE.parent / checks).read_bytes()
    files = set(contents(PACKAGE.parent / "solutions/hw2_td", skip="__pycache__"))
    assert files <= set(contents(course / "solutions/hw2_td"))
    assert files <= set(contents(course / "assignments/hw2_td"))
    assert "/gradebook.db*" in (course / ".gitignore").read_text(encoding="utf-8")


def test_a_students_folder_by_the_new_editions_own_command(old, small_course, tmp_path):
    student, new = old / "student", unzipped(small_course, tmp_path, "--through=3")
    edit(student / WORK, "    raise NotImplementedError()", "    return 'my answer'")
    answers = {name: text for name, text in sources(student / WORK).items() if "my answer" in text}
    (student / "rlcourse/compiler/__pycache__").mkdir()
    update = [sys.executable, "-m", "rlcourse", "update", ".", "--folder", student]
    subprocess.run(update, cwd=new, check=True)
    expected = {name: text.strip() for name, text in (sources(new / WORK) | answers).items()}
    assert {name: text.strip() for name, text in sources(student / WORK).items()} == expected
    assert len(answers) > 3
    fresh = contents(new, skip="__pycache__")
    assert {n for n, data in fresh.items() if (student / n).read_bytes() != data} <= {
        WORK,
        RECORD_FILE,
    }
    assert not (student / "rlcourse/compiler").exists()
