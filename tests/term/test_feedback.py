"""What a feedback page shows, and what it must not."""

import json
import re
import subprocess
import sys
import zipfile

import pytest
from bs4 import BeautifulSoup

from rlcourse.teach.term import markup
from rlcourse.teach.term.feedback import feedback, page_path
from tests.term.small_course import HW, REPOSITORY, SECRET, run


def page(course, student):
    return BeautifulSoup(page_path(course, student, HW).read_bytes(), "html.parser")


def assert_inert(soup):
    assert not soup.select("script, iframe, img, link, object, [onerror], [style*=url]")
    assert all(tag["href"].startswith("#") for tag in soup.select("[href]"))


def test_a_page_has_answers_marks_maths_and_comments(graded):
    with graded.gradebook() as book:
        book.find_comment("triple", HW, HW, "twostudent_12").manual_comment = "Use $3x$, <b>not 0."
        book.db.commit()
    assert "4 pages" in run(graded.root, "feedback", HW)
    soup = page(graded, "twostudent_12")
    assert soup.select_one(".total").text == "6 / 10"
    assert [h.text for h in soup.select("section h2 .n")] == ["6 / 6", "0 / 2", "0 / 2"]
    triple = soup.select("section")[1]
    assert "return 0 * x" in triple.pre.text and "hidden test failed" in triple.text
    assert triple.details.math.text == "γ=3x"
    assert "Use 3x, <b>not 0." in triple.select_one(".comment").text


def test_unjudged_work_gets_a_reason_and_no_total(graded):
    feedback(graded, HW)
    unreadable, awaiting = page(graded, "threestudent_13"), page(graded, "fourstudent_14")
    assert "unreadable" in unreadable.text and unreadable.select_one(".message").text
    assert "not marked yet" in awaiting.text
    assert not unreadable.select(".total") and not awaiting.select(".total")


def test_students_html_stays_text(graded):
    feedback(graded, HW)
    soup = page(graded, "fourstudent_14")
    assert_inert(soup)
    assert all(f"<script>alert({n})</script>" in soup.text for n in (1, 4, 6))
    assert soup.select(".written mfrac")


def test_nbgraders_command_writes_the_same_page_and_nothing_private(graded):
    log = graded.records("twostudent_12", HW) / "error.log"
    log.parent.mkdir()
    log.write_text(f"Traceback {SECRET}", encoding="utf-8")
    command = [sys.executable, "-m", "nbgrader", "generate_feedback", HW]
    subprocess.run(command, cwd=graded.root, check=True, capture_output=True)
    theirs = {p: p.read_bytes() for p in graded.root.glob("feedback/**/*") if p.is_file()}
    feedback(graded, HW)
    assert [path.suffix for path in theirs] == [".html"] * 4
    assert theirs == {path: path.read_bytes() for path in theirs}
    for path in *graded.root.glob("feedback/*/*/*"), *graded.root.glob("release/*/*"):
        assert SECRET.encode() not in path.read_bytes()


def test_the_zip_names_pages_as_the_lms_named_the_work(graded):
    for _ in range(2):
        run(graded.root, "feedback", HW, "--zip", "pages.zip")
    with zipfile.ZipFile(graded.root / "pages.zip") as archive:
        assert "twostudent_LATE_12_902_hw1_sums_feedback.ipynb" in archive.namelist()
    assert "Choose another" in run(graded.root, "feedback", HW, "--zip", "download.zip", fails=True)


@pytest.mark.parametrize(
    "text",
    [
        r"$\frac{$ and $\left($ and $x^$",
        "$" + "{" * 900 + "x" + "}" * 900 + "$",
        r"$\style{background:url(x)}{y}$ $\text{&lt;img src=x&gt;}$",
        "![remote](https://example.org/x.png) <iframe src=x>",
        "<script>" * markup.MAX_MARKDOWN,
    ],
    ids=range(5),
)
def test_awkward_markdown_is_shown_and_harmless(text):
    soup = BeautifulSoup(markup.markdown(text), "html.parser")
    assert_inert(soup)
    assert soup.text.strip()


@pytest.mark.parametrize(
    "path", sorted(REPOSITORY.glob("solutions/*/*.ipynb")), ids=lambda p: p.stem
)
def test_every_formula_in_the_assignments_becomes_mathml(path):
    cells = json.loads(path.read_bytes())["cells"]
    text = "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    soup = BeautifulSoup(markup.course_markdown(text), "html.parser")
    assert soup.select("math") and not soup.select(".math code")
    assert not re.findall(r".{0,30}(?:\$|\\[A-Za-z]).{0,30}", soup.text)


def test_a_pasted_picture_is_shown():
    shown = markup.markdown("![](attachment:a%20b.png)", {"a b.png": {"image/png": "AAAA"}})
    assert 'src="data:image/png;base64,AAAA"' in shown
