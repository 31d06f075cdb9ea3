"""The slides and the site, in a browser that has no network."""

import pytest
from playwright.sync_api import expect

from rlcourse.teach.publish.init import PACKAGE, init
from rlcourse.teach.publish.slides import write_slides
from tests.publish.courses import MARKER, command, contents, plant_markers
from tests.publish.links import dead_links

# Presses Right through a deck, and lists what is wrong with each slide.
REVIEW = """() => steps.flatMap((step, number) => {
  const slide = document.querySelector("section.current");
  const prose = [...slide.querySelectorAll(".markdown p")].map((p) => p.textContent).join();
  const boxes = [...slide.querySelectorAll("p, pre, img, table, mjx-container > svg")];
  const faults = {
    "out of order": slide !== step.slide,
    "off the screen": boxes.map((e) => e.getBoundingClientRect()).some(
      (box) => box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight),
    "too small to read": parseFloat(slide.style.fontSize) < 12,
    "raw LaTeX": /\\$|\\\\[a-z]{2}/.test(prose),
    "bad LaTeX": slide.querySelector("[data-mjx-error], [data-mml-node=mtext][fill=red]"),
  };
  dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
  return Object.keys(faults).filter((name) => faults[name]).map((name) => `#${number + 1} ${name}`);
})"""


@pytest.fixture
def offline(page):
    """A page on which any request to a server, missing file or script error fails the test."""
    problems = []
    page.route("http*://**", lambda route: route.abort())
    page.on("requestfailed", lambda request: problems.append(f"{request.failure} {request.url}"))
    page.on("pageerror", problems.append)
    yield page
    # Leaving a page cancels what it was still loading. Blocked and missing files fail otherwise.
    assert [p for p in problems if not str(p).startswith("net::ERR_ABORTED")] == []


def test_every_slide_fits_the_screen_with_its_maths_typeset(offline, tmp_path):
    faults = []
    for deck in write_slides(PACKAGE.parent / "lectures", tmp_path):
        offline.goto(deck.as_uri())
        expect(offline.locator("#count")).to_contain_text("1 /")
        assert offline.locator("section").count() > 5
        assert offline.locator("mjx-container").count() > 0
        faults += [f"{deck.name}{fault}" for fault in offline.evaluate(REVIEW)]
    assert faults == []

    offline.goto((tmp_path / "01_review.html").as_uri() + "#Value-Function")
    expect(offline.get_by_role("heading", name="Value Function", exact=True)).to_be_visible()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("marked")
    init(root)
    plant_markers(root)
    result = command(root, "site")
    assert result.output == f"Wrote the site. Open {root / 'site/index.html'}\n"
    return root / "site"


def test_the_site_holds_nothing_private(site):
    marker = MARKER.lower().encode()  # The search index is in lower case.
    assert [name for name, data in contents(site).items() if marker in data.lower()] == []


def test_the_site_has_every_notebook_and_no_dead_link(site):
    pages = [*site.glob("lectures/*.html"), *site.glob("assignments/*/*.html")]
    notebooks = [*site.parent.glob("lectures/*.ipynb"), *site.parent.glob("solutions/*/*.ipynb")]
    assert {page.stem for page in pages} == {notebook.stem for notebook in notebooks}
    assert dead_links([site / "index.html", site / "api.html", *pages]) == []


def test_the_reference_lists_algorithms_and_no_filler(site):
    page = (site / "api/algorithms.html").read_text(encoding="utf-8")
    assert "q_learning" in page and "Alias for field" not in page


def test_the_site_has_maths_navigation_and_search(site, offline):
    offline.goto((site / "index.html").as_uri())
    expect(offline.locator("td mjx-container").first).to_be_visible()
    offline.locator("nav.bd-links a[href*='01_review']").click()
    expect(offline.locator("article img").first).to_be_visible()
    offline.wait_for_load_state("networkidle")
    cut_off = "all => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.innerText)"
    assert offline.locator("article pre").evaluate_all(cut_off) == []
    offline.goto((site / "search.html").as_uri() + "?q=q_learning")
    expect(offline.locator("ul.search a[href$='.q_learning']").first).to_be_visible()
