"""Links in notebooks, and the folders that slides and the site are written to."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rlcourse.errors import CourseError
from rlcourse.teach import links
from rlcourse.teach.publish import files, pages
from tests.publish.courses import command, contents


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("See [TD](a.ipynb#TD(λ)-again).", "See [TD](a.html#TD(λ)-again)."),
        ("([`f`](a.ipynb#Top))", "([`f`](a.html#Top))"),
        ("[gone](b.ipynb#Top) and $x$", "gone and $x$"),
        ("[web](https://example.org/b) [here](#Top) ![picture](b.png)", None),
        ("`f[0](s)`, $E[G](s)$ and\n```python\nf[1](s)\n```", None),
    ],
)
def test_relink(source, expected):
    notebook = new_notebook(cells=[new_markdown_cell(source)])
    assert links.relink(notebook, {"a.ipynb": "a.html"}.get) == (expected is not None)
    assert notebook.cells[0].source == (expected or source)


def test_a_widget_leaves_only_its_still_picture():
    view = {"application/vnd.jupyter.widget-view+json": {"model_id": "1"}, "text/plain": "Box()"}
    outputs = [new_output("display_data", data) for data in (view, view | {"image/png": "AAAA"})]
    notebook = new_notebook(cells=[new_code_cell(outputs=outputs)])
    pages.drop_live_outputs(notebook)
    assert [set(o.data) for o in notebook.cells[0].outputs] == [{"image/png", "text/plain"}]


def test_publishing_again_removes_the_last_build_and_nothing_else(tmp_path):
    folder = tmp_path / "slides"
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.html").touch()
        files.require_replaceable(folder, "slides")
        files.publish(tmp_path / name, folder)
        (folder / "CNAME").touch()
    assert set(contents(folder)) == {"new.html", "CNAME", files.STAMP}


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "index.html").touch()
    with pytest.raises(CourseError, match="did not write"):
        files.require_replaceable(tmp_path, "site")


@pytest.mark.parametrize(("there", "asked"), [("search.html", "slides"), ("01_first.html", "site")])
def test_the_site_and_the_slides_do_not_replace_each_other(course, tmp_path, there, asked):
    (tmp_path / "built").mkdir()
    (tmp_path / "built" / there).touch()
    files.publish(tmp_path / "built", course / "www")
    result = command(course, asked, "--to", "www")
    assert result.exit_code == 1 and f"which the {asked} would replace" in result.output
    assert set(contents(course / "www")) == {there, files.STAMP}


def test_others_can_read_a_build(tmp_path):
    (tmp_path / "built").mkdir(mode=0o700)
    (tmp_path / "built/a.html").touch(mode=0o600)
    (tmp_path / "usual").mkdir()
    (tmp_path / "usual/a.html").touch()
    files.publish(tmp_path / "built", tmp_path / "www")
    for name in (".", "a.html"):
        assert (tmp_path / "www" / name).stat().st_mode == (
            tmp_path / "usual" / name
        ).stat().st_mode
