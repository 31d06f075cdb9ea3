"""The slides and the site, in a browser that has no network."""

import subprocess
import sys
import zipfile

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from rlcourse.teach.publish.init import PACKAGE
from rlcourse.teach.publish.review import faults
from rlcourse.teach.publish.slides import render
from tests.publish.courses import (
    MARKER,
    code,
    command,
    contents,
    edit,
    plant_markers,
    text,
    write,
    write_course,
)
from tests.publish.links import dead_links

SLIDER = """\
def draw(alpha=0.5, steps=10):
    if alpha > 1:
        raise ValueError("too large a step")
    rl.plot.panels().plot([alpha**t for t in range(steps)], label=f"{alpha} for {steps}")
    plt.legend()

rl.explore(draw, alpha=[0.1, 0.5, 2], steps=[10, 20])"""
PANELS = """\
for ax in rl.plot.panels(3):
    ax.plot([1, 10, 1000], label="learned")
    ax.set(xlabel="episode", ylabel="return", yscale="log", title="A title too long for a panel")
    ax.legend(fontsize="xx-small")"""
LISTING = "\n".join(f"value_{n} = {n}  # {'a long remark ' * 6}" for n in range(40))
WIDE = r"$$" + r" \qquad ".join([r"Q(S, A) \leftarrow \max_{a'} Q_{t_k}(S', a')"] * 3) + "$$"
SUBSLIDE = {"slideshow": {"slide_type": "subslide"}}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Its first lecture has a cell of each kind, and no saved output."""
    root = write_course(tmp_path_factory.mktemp("marked"))
    write(
        root / "lectures/01_first.ipynb",
        text("title", "# Lecture 1: The first"),
        code("setup", "import matplotlib.pyplot as plt\n\nimport rlcourse as rl", **SUBSLIDE),
        text("q", f"## Q-learning\n\nThis is how Q-learning goes.\n\n{WIDE}"),
        text(
            "table",
            "| " + "WideColumnName | " * 4 + "\n" + "|--" * 4 + "|\n" + "| $x_t$ " * 4 + "|",
        ),
        text("sliders", "## Sliders"),
        code("slider", SLIDER),
        text("panels", "## Panels"),
        code("figure", PANELS, tags=["hide-input"], alt="Returns climb."),
        text("long", "## Long\n\n" + "A sentence that takes its room on the slide.\n\n" * 30),
        code("listing", f"{LISTING}\nassert value_1 == 1\nprint(value_2)"),
        code("check", "for n in range(3):\n    assert n < 3", **SUBSLIDE),
        text(
            "ask", "## Ask\n\nWhy?\n\n<details><summary>Answer</summary>\n\nBecause.\n\n</details>"
        ),
    )
    edit(root / "start.ipynb", "Tiny Course", "CS <234> & Co")
    with open(root / "nbgrader_config.py", "a", encoding="utf-8") as config:
        config.write('c.Publish.site = "https://example.org/rl"\n')
    plant_markers(root)
    return root


@pytest.fixture(scope="module")
def deck(course):
    assert command(course, "slides").exit_code == 0
    return course / "slides/01_first.html"


@pytest.fixture(scope="module")
def site(course, deck):
    result = command(course, "site")
    assert result.output.splitlines() == [  # So no lecture ran again, and Sphinx had no complaint.
        "Left out, as no lecture names them, from lectures/: exam.txt.",
        f"Wrote the site. Open {course / 'site/index.html'}",
    ]
    return course / "site"


@pytest.fixture
def offline(page):
    """A page on which any request to a server, missing file or script error fails the test."""
    problems = []
    page.route("http*://**", lambda route: route.abort())
    page.on("requestfailed", lambda request: problems.append(f"{request.failure} {request.url}"))
    page.on("pageerror", lambda error: problems.append(error))
    yield page
    # Leaving a page cancels what it was still loading. Blocked and missing files fail otherwise.
    assert [p for p in problems if not str(p).startswith("net::ERR_ABORTED")] == []


def test_a_hall_can_read_every_slide(offline, deck):
    assert faults(offline, deck) == []
    assert offline.locator("[data-smallest-text]").count() == 2
    shown = "".join(offline.locator("section").all_text_contents())
    assert shown.count("A sentence") == 30 and "value_39" in shown
    assert not any(word in shown for word in ("import", "assert", "range(3)", "xx-small"))
    assert offline.title() == "Lecture 1: The first - CS <234> & Co"


def test_the_measure_notices_small_text_maths_and_figures(offline, deck, tmp_path):
    shrunk = "<style>p { font-size: 15px } .picture img { max-width: 500px }</style></head>"
    page = deck.read_text(encoding="utf-8").replace("</head>", shrunk, 1)
    (tmp_path / "small.html").write_text(page, encoding="utf-8")
    found = " ".join(faults(offline, tmp_path / "small.html"))
    assert all(f"has {kind} of" in found for kind in ("text", "maths", "a figure's text"))


def test_the_lectures_text_and_listings_suit_a_hall(offline, tmp_path):
    """From their saved outputs: `rlcourse slides --review` measures the redrawn figures too."""
    found = []
    for path in sorted(PACKAGE.parent.glob("lectures/*.ipynb")):
        deck = tmp_path / f"{path.stem}.html"
        deck.write_text(render(nbformat.read(path, 4), "", path.parent), encoding="utf-8")
        found += [f"{path.stem}{fault}" for fault in faults(offline, deck)]
        assert offline.locator("section").count() > 5
    assert found == []


@pytest.mark.parametrize("where", ["deck", "site"])
def test_a_slider_moves(offline, request, where):
    built = request.getfixturevalue(where)
    offline.goto(
        (built / "lectures/01_first.html" if where == "site" else built).as_uri() + "#Sliders"
    )
    figure = offline.locator(".drawn", has=offline.get_by_role("slider"))
    picture, alpha = figure.locator("img"), figure.get_by_role("slider", name="α")
    expect(picture).to_have_attribute("alt", "Shown: 0.5 for 10.")
    before = picture.screenshot()
    alpha.press("ArrowLeft")
    steps = figure.get_by_role("slider", name="steps")
    steps.click(position={"x": steps.bounding_box()["width"] - 3, "y": 10})
    expect(picture).to_have_attribute("alt", "Shown: 0.1 for 20.")
    expect(figure.locator("output")).to_have_text(["0.1", "20"])
    picture.evaluate("image => image.decode()")
    assert picture.screenshot() != before
    alpha.fill("2")
    expect(figure.get_by_text("too large a step", exact=True)).to_be_visible()


def test_keys_work_as_capitals_and_an_answer_waits_for_one(offline, deck):
    offline.goto(f"{deck.as_uri()}#Panels")
    expect(offline.get_by_role("img", name="Returns climb.")).to_be_visible()
    offline.keyboard.press("Shift+C")
    expect(offline.get_by_text("xx-small")).to_be_visible()
    offline.keyboard.press("c")
    expect(offline.get_by_role("img", name="Returns climb.")).to_be_visible()
    for key, state in (("Shift+F", "!!"), ("f", "!")):
        offline.keyboard.press(key)
        offline.wait_for_function(f"{state}document.fullscreenElement")
    offline.goto(f"{deck.as_uri()}#Ask")
    expect(offline.get_by_text("Why?")).to_be_visible()
    expect(offline.get_by_text("Because.")).to_be_hidden()
    offline.keyboard.press("Space")
    expect(offline.get_by_text("Because.")).to_be_visible()


def test_an_author_reviews_one_deck(course, deck, tmp_path):
    command = [sys.executable, "-m", "rlcourse", "slides", "1", "--still", "--review", tmp_path]
    said = subprocess.check_output(command, cwd=course, encoding="utf-8")
    assert "(Long) continues a full slide" in said
    assert Image.open(tmp_path / "01_first_1.png").width > 2000
    assert len(list(deck.parent.glob("*.html"))) == 3


def test_the_site_holds_nothing_private(site):
    files = contents(site)
    with zipfile.ZipFile(site / "course.zip") as archive:
        files |= {name: archive.read(name) for name in archive.namelist()}
    marker = MARKER.lower().encode()  # Sphinx's index is in lower case.
    assert [name for name, data in files.items() if marker in data.lower()] == []
    assert [name for name in files if "/teach/" in name] == []


def test_the_site_offers_every_notebook_and_has_no_dead_link(site, offline):
    pages = [*site.glob("lectures/*.html"), *site.glob("assignments/*/*.html")]
    assert len(pages) == 5
    for page in pages:
        assert f'href="{page.stem}.ipynb" download' in page.read_text(encoding="utf-8")
        assert nbformat.read(page.with_suffix(".ipynb"), 4).cells[0].id == "colab"
    assert dead_links([site / "index.html", site / "api.html", *pages]) == []
    assert 'href="../../lectures/02_second.html"' in pages[-1].read_text(encoding="utf-8")
    offline.goto(pages[0].as_uri())
    assert offline.title().endswith("CS <234> & Co")
    assert "<234>" not in pages[0].read_text(encoding="utf-8")


def test_search_finds_the_lectures_section_first_and_the_entry_is_useful(site, offline):
    offline.goto((site / "search.html").as_uri() + "?q=Q-learning")
    first = offline.locator("#results li").first
    expect(first).to_contain_text("Lecture 1: The first › Q-learningThis is how Q-learning goes.")
    offline.get_by_role("searchbox").last.fill("rl.q_learning")
    first.get_by_role("link").click()
    entry = offline.locator("section:target")
    expect(entry).to_contain_text("(n_states, n_actions)")
    expect(entry).to_contain_text(">>> q = rl.q_learning(")
    assert "Alias for field" not in offline.content()


def test_the_site_on_a_phone(site, offline):
    offline.set_viewport_size({"width": 390, "height": 844})
    offline.goto((site / "lectures/01_first.html").as_uri())
    for wide in ("div.math", ".pst-scrollable-table-container"):
        expect(offline.locator(f"{wide}.too-wide")).to_be_visible()
    assert offline.evaluate("document.documentElement.scrollWidth") == 390
    expect(offline.get_by_text("xx-small")).to_be_hidden()
    figure = offline.get_by_role(
        "img", name="Returns climb. A title too long for a panel. return against"
    )
    figure.click()
    assert figure.bounding_box()["width"] > 700
    offline.locator("button.secondary-toggle:visible").click()
    offline.locator("dialog[open]").get_by_role("link", name="Ask").click()
    expect(offline.locator("dialog[open]")).to_have_count(0)
