import shutil

import pytest

from rlcourse.teach.publish.init import init
from tests.publish.courses import write_course


@pytest.fixture
def small_course(tmp_path):
    """The course with one assignment."""
    root = tmp_path / "course"
    init(root)
    for folder in root.glob("solutions/*/"):
        if folder.name not in ("checks", "hw2_td"):
            shutil.rmtree(folder)
    return root


@pytest.fixture
def course(tmp_path):
    """Three short lectures and two short assignments."""
    return write_course(tmp_path / "course")
