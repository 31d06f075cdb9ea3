"""The settings of docs/hub.md, without the hub: a fetched assignment's links lead to lectures."""

import os
import re
import subprocess
import sys

from rlcourse.teach.publish.init import PACKAGE
from tests.publish.courses import command
from tests.publish.links import dead_links, links_and_anchors


def test_a_fetched_assignment_finds_the_lectures(course, tmp_path):
    page = (PACKAGE.parent / "docs/hub.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)nbgrader_config.py <<'END'\n(.*?)END\n", page)
    instructors, students = (block.replace("/srv/rl", str(tmp_path)) for block in blocks)
    home = tmp_path / "s1"
    for folder in (home, tmp_path / "exchange"):
        folder.mkdir()
    (home / "nbgrader_config.py").write_text(students, encoding="utf-8")
    with open(course / "nbgrader_config.py", "a", encoding="utf-8") as config:
        config.write(instructors)

    def nbgrader(folder, *arguments):
        env = os.environ | {"HOME": str(home), "JUPYTERHUB_USER": "s1"}
        subprocess.run(
            [sys.executable, "-m", "nbgrader", *arguments], cwd=folder, env=env, check=True
        )

    command(course, "bundle", tmp_path / "course.zip", "--through=2", "--no-assignments")
    command(home, "update", tmp_path / "course.zip", "--folder", home / "rl")
    command(course, "release", "hw1_sums")
    nbgrader(course, "release_assignment", "hw1_sums")
    (home / "rl/assignments").mkdir()
    nbgrader(home, "fetch_assignment", "hw1_sums")
    fetched = home / "rl/assignments/hw1_sums/hw1_sums.ipynb"
    assert links_and_anchors(fetched)[0] == ["../../lectures/02_second.ipynb"]
    assert dead_links([fetched]) == []
