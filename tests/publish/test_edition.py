"""The bundle holds no answer, and its links lead somewhere."""

import shutil
import zipfile

import pytest

from rlcourse.teach.course import Course
from rlcourse.teach.publish.init import PACKAGE, init
from tests.publish.courses import MARKER, command, contents, plant_markers
from tests.publish.links import dead_links, links_and_anchors, markdown_of


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    root = tmp_path_factory.mktemp("marked")
    init(root)
    plant_markers(root)
    return root


def unzipped(root, folder, *assignments):
    result = command(root, "bundle", folder / "rl.zip", *assignments)
    assert result.exit_code == 0, result.output
    shutil.unpack_archive(folder / "rl.zip", folder)
    return folder / "rl"


@pytest.fixture(scope="module")
def edition(marked, tmp_path_factory):
    return unzipped(marked, tmp_path_factory.mktemp("edition"))


def test_bundle_holds_the_course_and_nothing_private(marked, edition):
    files = contents(edition)
    assert [name for name, data in files.items() if MARKER.encode() in data] == []
    tops = {"README.md", "assignments", "lectures", "pyproject.toml", "rlcourse", "start.ipynb"}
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


def test_bundle_replaces_only_a_bundle(small_course):
    with zipfile.ZipFile(small_course / "submissions.zip", "w") as archive:
        archive.writestr("work.ipynb", "{}")
    assert "not an earlier bundle" in command(small_course, "bundle", "submissions.zip").output
    assert [command(small_course, "bundle", "rl.zip").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"), [("hw2_td", "must end in .zip"), ("rl.zip hw9", "no assignment 'hw9'")]
)
def test_bundle_names_a_wrong_argument(marked, arguments, cause):
    result = command(marked, "bundle", *arguments.split())
    assert result.exit_code == 1
    assert cause in result.output
