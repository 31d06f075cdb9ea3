"""Marking a written answer in nbgrader's formgrader, under `rlcourse lab`."""

import re
import shutil

from playwright.sync_api import expect

from rlcourse.home import START_PAGE
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.term.collect import collect
from rlcourse.teach.term.feedback import page_path
from tests.term.small_course import HW, REPOSITORY, download, make_course, run, table, work

# Each of these would leave a mark on the page if it ran.
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
ANSWER = f"{MARKUP}\n\n</div>\n\nBecause $\\frac{{a}}{{b}}$ and $\\text{{{MARKUP}}}$."
CODE = f"def triple(x):\n    return 3 * x\nprint({MARKUP!r})"


def test_a_mark_given_in_the_formgrader_reaches_the_export_and_the_feedback(lab, page, tmp_path):
    course = make_course(tmp_path)
    name = f"Student <img src=x onerror=window.ran=1>_7_assignsubmission_file/{HW}.ipynb"
    collect(course, HW, download(course, {name: work(course, why=ANSWER, triple=CODE)}))
    grade(course, HW, jobs=1, trusted=True)
    (student,) = course.submitters(HW)
    outside, errors = [], []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    page.context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), refuse)
    page.on("pageerror", lambda error: errors.append(error.message))

    shutil.copy(REPOSITORY / START_PAGE, course.root)
    server = lab(course.root)
    page.request.get(server.url("lab"))  # logs in
    page.goto(f"{server.base}formgrader/gradebook/{HW}/{HW}")
    link = page.locator("a.name-hidden", has_text="Submission #1")
    with page.expect_response(lambda response: "/api/comments" in response.url):
        link.click()
    page.wait_for_load_state("networkidle")
    answer = page.locator(".nbgrader_cell", has=page.locator("#why"))
    expect(answer).to_contain_text(MARKUP)
    expect(answer.locator("mfrac")).to_be_visible()
    for field, text in ("#why", "1.5"), ("#why-comment", "Say why $b > 0$."):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(field, text)
            page.locator(field).blur()
    assert page.evaluate("window.ran") is None
    assert (outside, errors) == ([], [])

    run(course.root, "export", HW, "--to", "grades.csv")
    row = table(course.root / "grades.csv")[student]
    assert (row["status"], row["why"], row["score"]) == ("graded", "1.5", "9.5")

    run(course.root, "feedback", HW)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(page_path(course, student, HW).as_uri())
    expect(page.locator(".total")).to_have_text("9.5 / 10")
    expect(page.locator(".comment math")).to_be_visible()
    assert page.evaluate("window.ran") is None and requests == [page.url]
