"""The bundle holds no answer, and its links lead somewhere."""

import re
import shutil
import zipfile

import pytest

from rlcourse.teach.course import Course
from rlcourse.teach.judging import catalogue
from rlcourse.teach.publish.init import PACKAGE, init
from tests.publish.courses import MARKER, command, contents, edit, plant_markers, unzipped
from tests.publish.links import dead_links, links_and_anchors, markdown_of


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    root = tmp_path_factory.mktemp("marked")
    init(root)
    plant_markers(root)
    return root


@pytest.fixture(scope="module")
def edition(marked, tmp_path_factory):
    return unzipped(marked, tmp_path_factory.mktemp("edition"))


def test_bundle_holds_the_course_and_nothing_private(marked, edition):
    files = contents(edition)
    assert [name for name, data in files.items() if MARKER.encode() in data] == []
    tops = {"README.md", "assignments", "lectures", "pyproject.toml", "rlcourse", "start.ipynb"}
    tops.add(".rlcourse")
    assert {name.partition("/")[0] for name in files} == tops
    assert not (edition / "rlcourse/teach").exists()
    assert {f"assignments/{a}/{a}.ipynb" for a in Course.find(marked).assignments} <= set(files)


def test_no_link_in_the_bundle_is_dead(edition):
    assert dead_links(list(edition.rglob("*.ipynb"))) == []


def test_the_whole_bundle_needs_no_link_removed(marked, edition):
    """So the same links work in an instructor's course, and none of them leads to solutions/."""
    for page in [marked / "start.ipynb", *marked.glob("lectures/*.ipynb")]:
        assert markdown_of(edition / page.relative_to(marked)) == markdown_of(page)
    for page in edition.glob("assignments/*/*.ipynb"):
        source = marked / "solutions" / page.stem / page.name
        assert links_and_anchors(page)[0] == links_and_anchors(source)[0]


def test_the_start_page_lists_every_notebook(edition):
    notebooks = {name for name in contents(edition) if name.endswith(".ipynb")}
    assert set(links_and_anchors(edition / "start.ipynb")[0]) == notebooks - {"start.ipynb"}


def test_no_link_in_the_docs_is_dead():
    assert dead_links([*PACKAGE.parent.glob("*.md"), *PACKAGE.parent.glob("docs/*.md")]) == []


def test_the_docs_name_the_exercises_that_the_listings_answer():
    page = (PACKAGE.parent / "docs/publishing.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"(?m)^\| (\w+) \| (`.*) \|$", page))
    for name in catalogue.assignments(PACKAGE.parent):
        exercises = catalogue.exercises(PACKAGE.parent, name)
        warm_ups = {exercise for exercise in exercises if exercises[exercise].textbook}
        assert set(re.findall(r"\w+", listed.get(name, ""))) == warm_ups, name


def test_a_bundle_of_one_assignment_changes_nothing_in_the_course(marked, tmp_path):
    before = contents(marked)
    edition = unzipped(marked, tmp_path, "hw2")
    assert [path.name for path in edition.glob("assignments/*")] == ["hw2_td"]
    assert dead_links(list(edition.rglob("*.ipynb"))) == []
    assert contents(marked) == before


@pytest.mark.parametrize("stray", ["lectures/worked.ipynb", "solutions/hw2_td/hw2_td.bak"])
def test_a_stray_copy_of_the_solutions_stops_the_bundle(small_course, stray):
    shutil.copy(small_course / "solutions/hw2_td/hw2_td.ipynb", small_course / stray)
    result = command(small_course, "bundle", "rl.zip")
    assert result.exit_code == 1
    assert stray.rpartition("/")[2] in result.output
    assert not (small_course / "rl.zip").exists()


def test_the_lectures_modules_and_data_are_included_and_the_rest_is_named(course):
    for name in ("myenv.py", "data/arms.csv", "maze.txt", "late.csv", "exam.txt", "grades.csv"):
        (course / "lectures" / name).parent.mkdir(exist_ok=True)
        (course / "lectures" / name).write_text("1", encoding="utf-8")
    edit(course / "lectures/01_first.ipynb", "import rlcourse", "open('maze.txt')\nimport rlcourse")
    edit(course / "lectures/03_third.ipynb", "import rlcourse", "open('late.csv')\nimport rlcourse")
    said = command(course, "bundle", "rl.zip", "--through=1").output
    names = zipfile.ZipFile(course / "rl.zip").namelist()
    included = {name.removeprefix("rl/lectures/") for name in names if "/lectures/" in name}
    assert included == {"01_first.ipynb", "myenv.py", "data/arms.csv", "maze.txt"}
    assert "no lecture names them, from lectures/: exam.txt, grades.csv." in said


def test_bundle_replaces_only_a_bundle(course):
    with zipfile.ZipFile(course / "submissions.zip", "w") as archive:
        archive.writestr("work.ipynb", "{}")
    assert "not an earlier bundle" in command(course, "bundle", "submissions.zip").output
    assert [command(course, "bundle", "rl.zip").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("hw2_td", "must end in .zip"),
        ("rl.zip hw99", "no assignment 'hw99'"),
        ("rl.zip --through 99", "no lecture 99"),
    ],
)
def test_bundle_names_a_wrong_argument(marked, arguments, cause):
    result = command(marked, "bundle", *arguments.split())
    assert result.exit_code == 1
    assert cause in result.output
