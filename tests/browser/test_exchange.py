"""One assignment goes through nbgrader's exchange, by JupyterLab's buttons alone."""

import re
import shutil

from playwright.sync_api import expect

from rlcourse.home import START_PAGE
from tests.grading.classroom import REPOSITORY, configure, make_course, results, right


def open_from_menu(page, item):
    expect(page.locator(".jp-Notebook h1")).to_be_visible()  # or it would open on top
    page.get_by_role("menuitem", name="Nbgrader", exact=True).click()
    page.get_by_role("menuitem", name=item).click()


def press(frame, control):
    """Press one of the formgrader's buttons, and close its message of success."""
    frame.locator(
        "#main-table tr", has=frame.locator("td", has_text=re.compile("^plain$"))
    ).locator(f".{control} a").click()
    dismiss(frame)


def dismiss(frame):
    expect(frame.locator(".modal.in .modal-title")).to_have_text("Success")
    frame.locator(".modal.in .modal-footer button").click()
    expect(frame.locator(".modal-backdrop")).to_have_count(0)


def test_from_release_to_fetched_feedback(lab, page, tmp_path):
    exchange, home = tmp_path / "exchange", tmp_path / "student"
    settings = [
        "c.CourseDirectory.course_id = 'rl'",
        f"c.Exchange.root = {str(exchange)!r}",
        "c.Grader.trusted = True",
    ]
    course = configure(make_course(tmp_path / "course"), *settings)
    exchange.mkdir(), home.mkdir()
    (home / "nbgrader_config.py").write_text("\n".join(settings), encoding="utf-8")
    for folder in course.root, home:
        shutil.copy(REPOSITORY / START_PAGE, folder)

    page.goto(lab(course.root).url())
    open_from_menu(page, "Formgrader")
    formgrader = page.frame_locator("iframe")
    press(formgrader, "assign")
    press(formgrader, "release")

    student = page.context.browser.new_page()
    student.set_default_timeout(180_000)
    student.goto(lab(home).url())
    open_from_menu(student, "Assignment List")
    student.get_by_role("button", name="Fetch", exact=True).click()
    student.locator("#fetched_assignments_list a", has_text="plain").first.click()
    student.locator("#fetched_assignments_list .nested_list_item a").click()
    notebook = student.get_by_role("tabpanel", name="plain.ipynb")
    notebook.locator(".cm-content", has_text="def total").fill(right("total"))
    with student.expect_response(lambda r: r.request.method == "PUT" and "plain.ipynb" in r.url):
        notebook.locator("[data-command='docmanager:save']").click()
    student.get_by_role("tab", name="Assignments").click()
    student.locator("#fetched_assignments_list").get_by_role("button", name="Validate").click()
    expect(student.locator(".jp-Dialog")).to_contain_text("largest([0])")
    expect(student.locator(".jp-Dialog")).not_to_contain_text("total([0])")
    student.locator(".jp-Dialog").get_by_role("button", name="OK").click()
    student.get_by_role("button", name="Submit").click()
    expect(student.locator("#submitted_assignments_list")).to_contain_text("UTC")

    press(formgrader, "collect")
    formgrader.locator("#main-table .num-submissions a").click()
    expect(formgrader.locator("#main-table .status")).to_have_text("not graded")
    formgrader.locator("#main-table .autograde a").click()
    dismiss(formgrader)
    expect(formgrader.locator("#main-table .score")).to_have_text("2 / 4")
    for control in "generate-feedback", "release-feedback":
        formgrader.locator(f"#main-table .{control} a").click()
        dismiss(formgrader)

    student.get_by_role("button", name="Fetch Feedback").click()
    student.get_by_text("view feedback").click()
    student.locator(".jp-DirListing-item", has_text="plain.html").dblclick()
    expect(student.frame_locator(".jp-HTMLViewer iframe").locator(".total")).to_have_text("2 / 4")
    student.close()
    assert [result.total for result in results(course, "plain").values()] == [2]
