"""Links in notebooks, and the folders that slides and the site are written to."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rlcourse.errors import CourseError
from rlcourse.teach.publish import files, pages
from rlcourse.teach.publish.slides import write_slides
from tests.publish.courses import contents


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("See [TD](a.ipynb#TD(λ)-again).", "See [TD](<a.html#TD(λ)-again>)."),
        ("([`f`](a.ipynb#Top))", "([`f`](<a.html#Top>))"),
        ("[gone](b.ipynb#Top) and $x$", "gone and $x$"),
        ("[web](https://example.org/b) [here](#Top) ![picture](b.png)", None),
        ("`f[0](s)`, $E[G](s)$ and\n```python\nf[1](s)\n```", None),
    ],
)
def test_relink(source, expected):
    notebook = new_notebook(cells=[new_markdown_cell(source)])
    assert pages.relink(notebook, {"a.ipynb": "a.html"}.get) == (expected is not None)
    assert notebook.cells[0].source == (expected or source)


def test_a_widget_leaves_only_its_still_picture():
    view = {"application/vnd.jupyter.widget-view+json": {"model_id": "1"}, "text/plain": "Box()"}
    outputs = [new_output("display_data", data) for data in (view, view | {"image/png": "AAAA"})]
    notebook = new_notebook(cells=[new_code_cell(outputs=outputs)])
    pages.drop_live_outputs(notebook)
    assert [set(o.data) for o in notebook.cells[0].outputs] == [{"image/png", "text/plain"}]


def test_slides_keep_answers_folded_and_hold_their_pictures(tmp_path):
    (tmp_path / "a.png").write_bytes(b"PNG")
    source = '<details><summary>Answer</summary>\n\n![](a.png) <img src="a.png">\n\n</details>'
    nbformat.write(new_notebook(cells=[new_markdown_cell(source)]), tmp_path / "deck.ipynb")
    (deck,) = write_slides(tmp_path, tmp_path / "slides")
    folded = BeautifulSoup(deck.read_text(encoding="utf-8"), "html.parser").select("details img")
    assert [picture["src"] for picture in folded] == 2 * ["data:image/png;base64,UE5H"]


def test_publishing_again_removes_the_last_build_and_nothing_else(tmp_path):
    folder = tmp_path / "site"
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.html").touch()
        files.require_replaceable(folder)
        files.publish(tmp_path / name, folder)
        (folder / "CNAME").touch()
    assert set(contents(folder)) == {"new.html", "CNAME", files.STAMP}


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "index.html").touch()
    with pytest.raises(CourseError, match="did not write"):
        files.require_replaceable(tmp_path)
