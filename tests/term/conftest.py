import shutil

import pytest

from rlcourse.teach.course import Course
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.term.collect import collect
from tests.term.marking_course import make_class
from tests.term.small_course import HW, download, make_course, work

UNRULY = (
    "<script>alert(1)</script> <img src=x onerror=alert(2)> [link](javascript:alert(3)) "
    r"$\text{<script>alert(4)</script>}$ $\href{javascript:alert(5)}{x}$ $\frac{a}{b}$"
)


def copy_of(course, folder):
    return Course.find(shutil.copytree(course.root, folder / "course"))


@pytest.fixture(scope="session")
def released_master(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("small"))


@pytest.fixture(scope="session")
def graded_master(released_master, tmp_path_factory):
    course = copy_of(released_master, tmp_path_factory.mktemp("graded"))
    noisy = "def triple(x):\n    return 0  # </pre><script>alert(6)</script>"
    files = {
        "onestudent_11_901_hw1_sums.ipynb": work(course, 8),
        "twostudent_LATE_12_902_hw1_sums.ipynb": work(course, 6),
        "threestudent_13_903_hw1_sums.ipynb": work(course, 8)[:200],
        "fourstudent_14_904_hw1_sums.ipynb": work(course, 6, why=UNRULY, triple=noisy),
    }
    collect(course, HW, download(course, files))
    grade(course, HW, jobs=1, trusted=True)
    return course


@pytest.fixture
def course(released_master, tmp_path):
    """The small course, released."""
    return copy_of(released_master, tmp_path)


@pytest.fixture
def graded(graded_master, tmp_path):
    """With a class from Canvas: 11 has 8, 12 has 6 and is late, 13 is unreadable, 14 awaits."""
    return copy_of(graded_master, tmp_path)


@pytest.fixture(scope="session")
def essays_master(tmp_path_factory):
    return make_class(tmp_path_factory.mktemp("essays"), 4)


@pytest.fixture
def essays(essays_master, tmp_path):
    """s01 to s04 each have 5 automatic marks, and a written answer and a task to be marked."""
    return copy_of(essays_master, tmp_path)
