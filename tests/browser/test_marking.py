"""The marking page, used by keyboard."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from rlcourse.home import START_PAGE
from rlcourse.teach.course import Course
from rlcourse.teach.term.feedback import page_path
from tests.term.marking_course import ESSAY, MODEL, make_class
from tests.term.small_course import REPOSITORY, run, table

SIZE = 30
PAGE = f"rlcourse/mark/{ESSAY}"


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    course = make_class(tmp_path_factory.mktemp("class"), SIZE)
    shutil.copy(REPOSITORY / START_PAGE, course.root)
    return course


@pytest.fixture
def course(master, tmp_path):
    return Course.find(shutil.copytree(master.root, tmp_path / "course"))


def shown(page):
    """The number of the answer on the page, which is also its student's."""
    expect(page.locator("#script")).to_be_visible()
    return int(page.locator("#number").inner_text().split()[-1])


def move_on(pages, key="n"):
    """All press the key before any is waited for."""
    places = [page.locator("#script").get_attribute("data-answer") for page in pages]
    for page in pages:
        page.keyboard.press(key)
    for page, place in zip(pages, places, strict=True):
        expect(page.locator("#script")).not_to_have_attribute("data-answer", place)


def test_two_markers_mark_a_class_and_every_total_agrees(lab, browser, page, course):
    server, errors = lab(course.root), []
    assert page.request.post(f"{server.base}{PAGE}/start").status == 403
    assert "/login" in page.request.get(server.base + PAGE).url
    with browser.new_context() as context:
        ann, bo = pages = page, context.new_page()
        for each in pages:
            each.on("pageerror", lambda error: errors.append(error.message))
            each.goto(server.url(PAGE))
        expect(ann.locator("#model")).to_have_text(MODEL)
        expected = {}
        for turn in range(SIZE // 2):
            for each in pages:
                number = shown(each)
                assert number not in expected
                keys, expected[number] = [("12", 2.5), ("2", 2), ("0", 0), ("1321", 1.5)][
                    number % 4
                ]
                each.keyboard.type(f"{keys}cNote {number}")
                if turn == 7:  # in the middle of a comment, with no wait for the save
                    each.reload()
                    assert shown(each) == number
                    expect(each.locator("#comment")).to_have_value(f"Note {number}")
                each.keyboard.press("Escape")
            move_on(pages)
        ann.click("#edit")
        ann.locator("#editable input").first.fill("0.5")
        ann.keyboard.press("Tab")
        expect(ann.locator("#edited")).to_have_text("Saved. 7 marks changed.")
        ann.click("#close")
        bo.keyboard.press("n")
        expect(bo.locator("#advice")).to_contain_text("Any curve")
        for _ in range(SIZE):
            shown(bo)
            bo.keyboard.type("1.5")
            move_on([bo], "Enter")
        expect(bo.locator("#done")).to_contain_text("Every answer")
    assert errors == [] and page.evaluate("window.ran") is None

    run(course.root, "export", ESSAY, "--to", "grades.csv")
    run(course.root, "feedback", ESSAY)
    rows = table(course.root / "grades.csv")
    formgrader = page.request.get(server.url(f"formgrader/api/submissions/{ESSAY}")).json()
    totals = {f"s{n:02}": 6.5 + mark for n, mark in expected.items()}
    assert {row["student"]: row["score"] for row in formgrader} == totals
    assert {student: float(row["score"]) for student, row in rows.items()} == totals
    for student, total in totals.items():
        text = page_path(course, student, ESSAY).read_text(encoding="utf-8")
        assert f'"total">{total:g} / 10<' in text and f"Note {int(student[1:])}<" in text


def test_a_failed_save_is_shown_and_outlives_a_reload(lab, page, course):
    server = lab(course.root)
    command = [sys.executable, "-m", "rlcourse", "mark", ESSAY, "--no-browser"]
    said = subprocess.check_output(command, cwd=course.root, env=os.environ | server.env, text=True)
    assert said.split()[-1].startswith(server.base)
    page.goto(said.split()[-1])
    assert shown(page) == 1
    page.route("**/save?*", lambda route: route.abort())
    page.keyboard.type("2cKept")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#trouble")).to_contain_text("Not saved")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert shown(page) == 1
    expect(page.locator("#trouble")).to_contain_text("Not saved")
    page.unroute("**/save?*")
    expect(page.locator("#saved")).to_have_text("Saved")
    with course.gradebook() as book:
        assert book.find_grade("why", "essay", ESSAY, "s01").score == 2
        assert book.find_comment("why", "essay", ESSAY, "s01").comment == "Kept"
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_lecture_section_opens_from_disk_and_in_jupyterlab_and_pages_fit_a_phone(
    lab, page, tmp_path
):
    run(tmp_path, "demo", "--students", 4)
    root = tmp_path / "demo"
    report = root / "reports" / "hw2_td.html"
    pages = [p for p in root.glob("feedback/*/*/*.html") if b"popovertarget" in p.read_bytes()]
    page.goto(lab(root).url("lab/tree/reports/hw2_td.html"))
    viewer = page.frame_locator(".jp-HTMLViewer iframe")
    viewer.locator("td .link").first.click()
    expect(viewer.locator(".lecture:visible")).to_contain_text("Lecture")
    page.set_viewport_size({"width": 390, "height": 800})
    for path in report, pages[0]:
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.locator("td .link").first.click()
        expect(page.locator(".lecture:visible")).to_contain_text("Lecture")
