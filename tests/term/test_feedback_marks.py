"""Feedback that adds up, and feedback after a regrade."""

import zipfile

import pytest
from bs4 import BeautifulSoup

from rlcourse.teach.term import markup
from rlcourse.teach.term.feedback import page_path
from tests.term.marking_course import ESSAY, TASK, Tab, edit_source, hand_in
from tests.term.small_course import configure, run


def mark_all(course):
    for tab in Tab(course, "ann"), Tab(course, "bo", TASK):
        while tab.next():
            tab.mark(score=2) if tab.question == TASK else tab.mark(2, 3)


def page(course):
    run(course.root, "feedback", ESSAY)
    return BeautifulSoup(page_path(course, "s01", ESSAY).read_bytes(), "html.parser")


def lines(section):
    return [[td.text.strip() for td in row.select("td")] for row in section.select(".parts tr")]


def test_marks_add_up_and_every_comment_is_shown(essays):
    mark_all(essays)
    with essays.gradebook() as book:
        test = book.find_grade("test_double", "essay", ESSAY, "s01")
        test.manual_score, test.extra_credit = 1, 0.5
        book.find_grade("plot", "project", ESSAY, "s01").extra_credit = 1.5
        book.find_comment("thoughts", "essay", ESSAY, "s01").manual_comment = r"See \(\delta_t\)."
        book.find_comment("plot", "project", ESSAY, "s01").manual_comment = "A fine curve."
        book.db.commit()
    soup = page(essays)
    double, _, task = soup.select("section")
    assert lines(double)[1:] == [["Changed by your instructor", "−4"], ["Extra credit", "+0.5"]]
    assert lines(task) == [["Marked by your instructor", "+2"], ["Extra credit", "+1.5"]]
    assert "'cur' + 've'" in task.pre.text and "A fine curve." in task.text
    assert soup.select(".comment")[-1].msub.text == "δt"
    assert soup.select_one(".total").text == "6.5 / 10"
    assert not any(word in soup.text for word in ("Sarsa", "generous", "Any curve", "bootstraps"))


def test_the_rubric_is_shown_only_on_request(essays):
    mark_all(essays)
    soup = page(configure(essays, "c.Term.show_rubric = True"))
    assert [points for _, points in lines(soup.select("section")[1])] == ["+2", "−0.5"]
    assert "Names the maximum" not in soup.text


@pytest.mark.parametrize("text", [r"\(a_1\)", r"\\(a_1\\)", r"\[a_1\]", "$a_1$"])
def test_each_way_to_write_maths(text):
    soup = BeautifulSoup(markup.markdown(f"So {text} and `{text}`."), "html.parser")
    assert soup.msub.text == "a1" and soup.code.text == text


def test_a_message_keeps_its_lines():
    soup = BeautifulSoup(markup.explanation("A <b>.\nThe `x`:\n  q  = 1\n    r"), "html.parser")
    assert (soup.div.text, soup.code.text, soup.pre.text) == ("A <b>.\nThe x:", "x", "q  = 1\n  r")


def test_a_regrade_lists_who_changed_and_feedback_can_go_to_them_alone(essays):
    hand_in(essays, "s05", "Mine.", factor=3)
    assert "Scores that changed" not in run(essays.root, "grade", ESSAY, "--trusted")
    mark_all(essays)
    run(essays.root, "feedback", ESSAY, "--zip", "all.zip")
    assert "nothing was written" in run(essays.root, "feedback", ESSAY, "--changed")

    edit_source(essays, "double(3) == 6", "double(3) in (6, 9)")
    said = run(essays.root, "grade", ESSAY, "--trusted")
    assert "s05: 3.5 -> 8.5 (essay/double 0 -> 5)" in said and "s01" not in said
    assert "--changed" in said
    for options in (), ("--zip", "changed.zip"):
        said = run(essays.root, "feedback", ESSAY, "--changed", *options)
        assert "s05: 3.5 -> 8.5" in said and "Wrote 1 pages" in said
    with zipfile.ZipFile(essays.root / "changed.zip") as archive:
        assert archive.namelist() == ["s05/essay_feedback.html"]
