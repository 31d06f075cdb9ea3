"""It is the instructor's course: what is published follows their changes, or they are told."""

import shutil

import pytest
from nbformat.v4 import new_notebook

from rlcourse.teach.grading.handout import state_points
from rlcourse.teach.term.sections import Sections
from tests.publish.courses import (
    TABLE,
    change_cells,
    code,
    command,
    edit,
    graded,
    sources,
    text,
    unzipped,
    write,
)
from tests.publish.links import dead_links


@pytest.fixture
def publish(course, tmp_path):
    """Returns the edition, which has no dead link, and what the command said."""

    def publish(*arguments):
        result = command(course, "bundle", tmp_path / "rl.zip", *arguments)
        assert result.exit_code == 0, result.output
        shutil.unpack_archive(tmp_path / "rl.zip", tmp_path)
        assert dead_links(list((tmp_path / "rl").rglob("*.ipynb"))) == []
        return tmp_path / "rl", result.output.splitlines()[:-1]

    return publish


def rows(edition):
    return sources(edition / "start.ipynb")["order"].splitlines()[2:]


def test_a_new_title_reaches_the_readme(course, publish):
    edit(course / "start.ipynb", "Tiny Course", "CS 234 & Co")
    edition, said = publish()
    assert (edition / "README.md").read_text(encoding="utf-8").startswith("# CS 234 & Co\n")
    assert (rows(edition), said) == (TABLE.splitlines()[2:], [])


def test_a_dropped_lecture_leaves_the_table_and_its_links_are_reported(course, publish):
    (course / "lectures/02_second.ipynb").unlink()
    edition, said = publish()
    assert [row.split(" | ")[1] for row in rows(edition)] == [
        "[First](lectures/01_first.ipynb)",
        "[Third](lectures/03_third.ipynb)",
    ]
    assert "hw1_sums" in rows(edition)[0]
    assert sources(edition / "lectures/01_first.ipynb")["next"] == "See lecture 2."
    assert len(said) == 4 and all("links to lectures/02_second.ipynb" in line for line in said)


def test_a_dropped_assignment_leaves_the_table(course, publish):
    shutil.rmtree(course / "solutions/hw1_sums")
    assert rows(publish()[0])[1] == "| 2 | [Second](lectures/02_second.ipynb) | Why? |  |"


def test_renumbered_lectures_are_followed_and_plain_mentions_reported(course, publish):
    edit(course / "lectures/01_first.ipynb", "idea.", "idea returns in lecture 3.")
    (course / "lectures/02_second.ipynb").rename(course / "lectures/03_second.ipynb")
    (course / "lectures/03_third.ipynb").rename(course / "lectures/02_third.ipynb")
    edition, said = publish()
    assert [row.partition(" | H")[0].partition(" | W")[0] for row in rows(edition)[1:]] == [
        "| 2 | [Third](lectures/02_third.ipynb)",
        "| 3 | [Second](lectures/03_second.ipynb)",
    ]
    third = sources(edition / "lectures/02_third.ipynb")
    assert third["title"] == "# Lecture 2: The third"
    assert third["next"] == "See [lecture 3](03_second.ipynb#Idea)."
    question = sources(edition / "assignments/hw1_sums/hw1_sums.ipynb")["question"]
    assert question.endswith("[lecture 3](../../lectures/03_second.ipynb).")
    assert said == ['lectures/01_first.ipynb says "lecture 3", and what was lecture 3 is now 2.']


def test_feedback_points_to_a_renumbered_lecture(course):
    (course / "lectures/02_second.ipynb").rename(course / "lectures/07_second.ipynb")
    section = Sections(course).find("02_second.ipynb#Idea")
    assert (section.title, section.file) == ("Lecture 7, Idea", "07_second.ipynb")


def test_a_renumbered_assignment_is_followed(course, publish):
    folder = (course / "solutions/hw1_sums").rename(course / "solutions/hw10_sums")
    (folder / "hw1_sums.ipynb").rename(folder / "hw10_sums.ipynb")
    edition, said = publish()
    assert rows(edition)[1].endswith("[hw10_sums](assignments/hw10_sums/hw10_sums.ipynb) |")
    title = sources(edition / "assignments/hw10_sums/hw10_sums.ipynb")["title"]
    assert (title, said) == ("# Assignment 10: On sums", [])


def test_what_is_added_gets_a_row(course, publish):
    write(course / "lectures/02_x guest.ipynb", text("title", "# Lecture 2: A Guest"))
    shutil.copytree(course / "solutions/hw1_sums", course / "solutions/lab")
    edition, said = publish()
    assert rows(edition)[2] == "| 2 | [A Guest](lectures/02_x%20guest.ipynb) |  |  |"
    assert rows(edition)[-1] == "|  |  |  | [lab](assignments/lab/hw1_sums.ipynb) |"
    assert len(said) == 1 and "does not list lab" in said[0]


def test_reordered_rows_and_a_renamed_heading_are_reported(course, publish):
    first, second = TABLE.splitlines()[2:4]
    edit(course / "start.ipynb", f"{first}\n{second}", f"{second}\n{first}")
    edit(course / "lectures/02_second.ipynb", "## Idea", "## Thought")
    said = command(course, "bundle", "rl.zip", "--through=1").output
    assert "in another order than their file names" in said
    assert "01_first.ipynb links to lectures/02_second.ipynb#Idea, and there is no such" in said


@pytest.mark.parametrize(
    ("arguments", "published"),
    [
        ("--through 1", "01_first"),
        ("--through 2", "01_first 02_second hw1_sums"),
        ("--through 02_second --no-assignments", "01_first 02_second"),
        ("--through 1 hw2", "01_first hw2_more"),
    ],
)
def test_week_by_week(publish, arguments, published):
    edition, said = publish(*arguments.split())
    assert {path.stem for path in edition.glob("*/**/*.ipynb")} == set(published.split())
    assert rows(edition)[2].startswith("| 3 | Third | How? |") and said == []


def test_changed_points_reach_the_heading_by_every_route(course, tmp_path):
    source = course / "solutions/hw1_sums/hw1_sums.ipynb"
    change_cells(source, lambda cells: cells[-1].metadata.nbgrader.update(points=4.5))
    assert command(course, "release", "hw1").exit_code == 0
    for folder in (course / "release", unzipped(course, tmp_path, "hw1") / "assignments"):
        question = sources(folder / "hw1_sums/hw1_sums.ipynb")["question"]
        assert question.startswith("## 1. Double (4.5 points)\n")


def test_a_headings_points_are_those_of_its_section():
    cells = [
        text("a", "## Part (9 points)\n### One (9 points, marked by hand)\n```\n# (9 points)\n```"),
        code("b", "", **graded("b", grade=True, points=1)),
        text("c", "### Two (1 point)\n#### Hint"),
        *(code(name, "", **graded(name, grade=True, points=2.0)) for name in "de"),
        text("f", "## Ungraded (7 points)"),
    ]
    state_points(notebook := new_notebook(cells=cells))
    assert [cell.source for cell in notebook.cells if cell.source] == [
        "## Part (5 points)\n### One (1 point, marked by hand)\n```\n# (9 points)\n```",
        "### Two (4 points)\n#### Hint",
        "## Ungraded (7 points)",
    ]


def test_with_a_site_an_assignments_links_work_from_anywhere(course):
    with open(course / "nbgrader_config.py", "a", encoding="utf-8") as config:
        config.write('c.Publish.site = "https://example.org/rl"\n')
    assert command(course, "release", "hw1").exit_code == 0
    released = sources(course / "release/hw1_sums/hw1_sums.ipynb")
    assert "[lecture 2](https://example.org/rl/lectures/02_second.html)" in released["question"]
    assert "address='https://example.org/rl/course.zip'" in released["colab"]
