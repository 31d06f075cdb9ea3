"""Figures are redrawn for a hall, and lectures run only when their code changes."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_notebook, new_output

import rlcourse as rl
from rlcourse.teach.publish.figures import hall, studio
from rlcourse.teach.publish.figures.lectures import Figures
from rlcourse.teach.publish.slides import render, without_chores
from tests.publish.courses import code, edit, text, write


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("columns", [1, 3])
def test_the_stated_size_of_text_is_what_the_picture_has(columns):
    ax = np.ravel(rl.plot.panels(columns))[0]
    ax.text(0.5, 0.5, "H", color="red", fontsize=4)
    pixels = np.asarray(hall.redraw(ax.figure)).astype(int)
    rows = (pixels[..., 0] - pixels[..., 1]).max(axis=1).sum() / 255  # Edge rows count in part.
    capital = 0.729  # of the font's size, in DejaVu Sans
    assert rows / capital / hall.SHARPNESS == pytest.approx(18, abs=1)
    assert hall.smallest_text(ax.figure) == 18
    assert pixels.shape[1] == pytest.approx(hall.WIDTH * hall.SHARPNESS, abs=1)


def test_crowded_panels_are_laid_out_again():
    for ax in rl.plot.panels(3):
        for n in range(6):
            ax.plot([1, 2], [n, n], label=f"a learner that looks {n} steps ahead")
        ax.set(title="A title that is far too long for its panel", xticks=np.linspace(1, 2, 11))
        ax.legend(fontsize="x-small")
    hall.redraw(ax.figure)
    assert hall.collisions(ax.figure) == [] and len(ax.figure.legends) == 1
    ax.text(1.5, 2, "one", ha="center")
    ax.text(1.5, 2, "two", ha="center")
    assert hall.collisions(ax.figure) == ["'one' covers 'two'"]


def test_alt_text_is_made_of_the_figures_words():
    ax = rl.plot.panels(subplot_kw={"title": "The $Q^*$ error", "xlabel": "step", "ylabel": "RMS"})
    ax.plot([1], label="TD")
    ax.legend()
    assert studio.describe(ax.figure) == "The Q^* error. RMS against step. Shown: TD."


def test_a_lecture_runs_again_only_if_its_code_or_data_change(tmp_path):
    lecture, data, said = tmp_path / "lectures/01_a.ipynb", tmp_path / "lectures/n.txt", []
    write(lecture, text("a", "Words"), code("b", "print(open('n.txt').read())"))

    def printed():
        return Figures(tmp_path, said.append).of([lecture])[0][0][0]["text"], len(said)

    data.write_text("1", encoding="utf-8")
    assert printed() == ("1\n", 1)
    edit(lecture, "Words", "Other words")
    assert printed() == ("1\n", 1)
    data.write_text("2", encoding="utf-8")
    assert printed() == ("2\n", 2)


def test_a_lecture_that_fails_keeps_its_saved_outputs_and_says_so(tmp_path):
    cell, said = code("a", "import a_missing_library"), []
    cell.outputs = [new_output("stream", text="saved")]
    write(tmp_path / "lectures/01_a.ipynb", cell)
    assert Figures(tmp_path, said.append).of([tmp_path / "lectures/01_a.ipynb"]) == [[cell.outputs]]
    assert "01_a.ipynb does not run to its end (ModuleNotFoundError" in said[-1]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("%matplotlib inline\nimport numpy as np\n# Set-up", ""),
        ("x = 1\nassert (\n    x == 1\n)\nprint(f'{x} is x')\nprint(x)", "x = 1\nprint(x)"),
        ("for x in y:\n    assert x\nfor x in y:\n    assert x\n    f(x)", "for x in y:\n    f(x)"),
        ("x = f(); assert x", "x = f(); assert x"),
    ],
)
def test_slides_leave_out_chores(source, shown):
    assert without_chores(source) == shown


def test_a_deck_holds_its_pictures_and_shows_printed_text_as_text(tmp_path):
    (tmp_path / "a.png").write_bytes(b"PNG")
    answer = '<details><summary>Answer</summary>\n\n![](a.png) <img src="a.png">\n\n</details>'
    printing = code("b", "f()")
    printing.outputs = [new_output("stream", text="<b>bold</b>")]
    deck = render(new_notebook(cells=[text("a", answer), printing]), "", tmp_path)
    page = BeautifulSoup(deck, "html.parser")
    assert [img["src"] for img in page.select("details img")] == 2 * ["data:image/png;base64,UE5H"]
    assert page.select_one(".printed").text == "<b>bold</b>"


def test_a_slider_must_start_at_one_of_its_settings():
    with pytest.raises(ValueError, match=r"k starts at 5, which is not one of \[1, 2\]"):
        rl.explore(lambda k=5: None, k=[1, 2])
