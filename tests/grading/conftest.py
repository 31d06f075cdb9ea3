import pytest

from rlcourse.teach.grading.release import release
from tests.grading.classroom import copy_course, make_course


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The small course, released. Tests work on copies."""
    course = make_course(tmp_path_factory.mktemp("released"))
    release(course)
    return course


@pytest.fixture
def course(released, tmp_path):
    return copy_course(released, tmp_path / "course", jobs=1)
