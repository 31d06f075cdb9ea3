"""The feedback that Canvas hands back under a notebook's name reads well in JupyterLab."""

import shutil
import zipfile

from playwright.sync_api import expect

from rlcourse.teach.term.collect import collect
from tests.term.small_course import HW, REPOSITORY, download, graded_now, make_course, run, work

ANSWER = r"It costs \$5 or \$6, and $x^2 < y_1$. <script>alert(1)</script>"


def test_the_page_opens_as_a_notebook_with_its_marks_and_maths(lab, page, tmp_path):
    course = make_course(tmp_path / "course")
    shutil.copy(REPOSITORY / "start.ipynb", course.root)
    collect(course, HW, download(course, {"a_1_900_hw.ipynb": work(course, 6, why=ANSWER)}))
    graded_now(course)
    run(course.root, "feedback", HW, "--zip", "pages.zip")
    with zipfile.ZipFile(course.root / "pages.zip") as pages:
        (course.root / "hw.ipynb").write_bytes(pages.read(pages.namelist()[0]))
    page.set_viewport_size({"width": 1100, "height": 1500})
    page.goto(lab(course.root).url("lab/tree/hw.ipynb"))
    answer = page.locator(".jp-RenderedMarkdown .written")
    expect(answer.locator("mjx-container")).to_have_count(1)
    expect(answer).to_contain_text("It costs $5 or $6")
    expect(answer).to_contain_text("<script>alert(1)</script>")
    expect(page.get_by_role("heading", name="double: 6 / 6")).to_be_visible()
    assert not page.locator("mjx-merror, .jp-Dialog").count()
