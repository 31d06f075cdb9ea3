"""A student's first hour in JupyterLab: the start page, a lecture's slider, an exercise."""

import re

import nbformat
from playwright.sync_api import expect

from rlcourse.teach.publish.init import init
from tests.publish.courses import code, write


def follow(page, link, notebook):
    """Click a link on the start page, and return the notebook's panel once its kernel is idle."""
    page.get_by_role("tab", name="start.ipynb").click()
    page.get_by_role("link", name=link, exact=True).click()
    panel = page.get_by_role("tabpanel", name=notebook)
    expect(panel.locator(".jp-Toolbar-kernelName")).to_contain_text("Python 3")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
    return panel


def run_cell(page, cell):
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\d"))


def test_a_student_moves_a_slider_and_solves_an_exercise(lab, page, tmp_path):
    init(tmp_path)
    page.goto(lab(tmp_path).url())

    lecture = follow(page, "Review", "01_review.ipynb")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    expect(lecture.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text(re.compile(r"\d"))
    control = lecture.locator(".jp-OutputArea", has=page.locator(".noUi-handle")).first
    figure = control.locator("img")
    before, address = figure.screenshot(), figure.get_attribute("src")
    handle = control.locator(".noUi-handle").first
    handle.press("ArrowLeft" if float(handle.get_attribute("aria-valuenow")) else "ArrowRight")
    expect(figure).not_to_have_attribute("src", address)
    figure.evaluate("image => image.decode()")
    assert figure.screenshot() != before
    expect(lecture.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)

    assignment = follow(page, "hw2_td", "hw2_td.ipynb")
    source = nbformat.read(tmp_path / "solutions/hw2_td/hw2_td.ipynb", as_version=4).cells
    names = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in source]
    answer, check = (  # The cell for Colab comes first.
        assignment.locator(".jp-Cell").nth(1 + names.index(n)) for n in ("td0", "test_td0")
    )
    run_cell(page, assignment.locator(".jp-CodeCell").nth(1))
    run_cell(page, answer)
    run_cell(page, check)
    expect(check.locator(".jp-OutputArea")).to_contain_text("○ td0")
    answer.locator(".cm-content").fill(source[names.index("td0")].source)
    run_cell(page, answer)
    run_cell(page, check)
    expect(check.locator(".jp-OutputArea")).to_contain_text("✓ td0 passes")


def test_a_saved_slider_reopens_as_its_still_figure(lab, page, tmp_path):
    draw = "import rlcourse as rl\nrl.explore(lambda k: rl.plot.panels().plot([0, k]), k=[1, 2, 3])"
    write(tmp_path / "start.ipynb", code("slider", draw))
    page.goto(lab(tmp_path).url())
    expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
    run_cell(page, page.locator(".jp-CodeCell"))
    expect(page.locator(".noUi-handle")).to_be_visible()
    with page.expect_response(
        lambda response: response.request.method == "PUT" and "api/contents" in response.url
    ):
        page.keyboard.press("Control+s")
    assert '"image/png"' in (tmp_path / "start.ipynb").read_text(encoding="utf-8")

    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    page.get_by_text("Restart Kernel…", exact=True).click()
    with page.expect_response(lambda response: "/restart" in response.url):
        page.locator(".jp-Dialog .jp-mod-accept").click()
    page.reload()
    complaint = page.get_by_text("model not found")
    expect(complaint).to_be_attached()
    expect(complaint).to_be_hidden()
    expect(page.locator(".jp-OutputArea img")).to_be_visible()
