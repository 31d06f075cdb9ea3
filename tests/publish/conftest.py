import shutil

import pytest

from rlcourse.teach.publish.init import init


@pytest.fixture
def small_course(tmp_path):
    """The course with one assignment."""
    root = tmp_path / "course"
    init(root)
    for folder in root.glob("solutions/hw*"):
        if folder.name != "hw2_td":
            shutil.rmtree(folder)
    return root
