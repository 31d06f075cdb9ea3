"""Dealing answers to markers' sheets, and merging them back."""

import csv

import pytest

from rlcourse.teach.gradebook.results import load_results
from tests.term.marking_course import ESSAY, MODEL, WHY, Tab, hand_in
from tests.term.small_course import run
from tests.term.test_marking import marks


@pytest.fixture
def ann(essays):
    """Ann's sheet, which has the four written answers. Bo has the tasks."""
    run(essays.root, "mark", ESSAY, "--sheets", "ann, bo")
    return essays.root / "reports" / "essay_sheets" / "ann.csv"


def fill(path, *rows, to=None, encoding="utf-8-sig", **dialect):
    with open(path, encoding="utf-8-sig", newline="") as file:
        header, *blank = csv.reader(file)
    filled = [[*old[:3], *new] for old, new in zip(blank, rows, strict=False)]
    with open(to or path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([["Marks"], header, *reversed(filled)])
    return to or path


def merge(course, *arguments, fails=False):
    return run(course.root, "mark", ESSAY, "--merge", *arguments, fails=fails)


@pytest.mark.parametrize("delimiter", ",;")
def test_sheets_go_out_and_come_back(essays, ann, delimiter):
    page = ann.with_suffix(".html").read_text(encoding="utf-8")
    assert MODEL in page and "Names the maximum" in page and "Text 4" in page
    assert "<script" not in page and "s01" not in page
    assert Tab(essays, "cy").next() is None
    rows = ("a, B", "", "x² is\n$fine$"), ("", "1,5", ""), ("none", "", ""), ("", "", "")
    fill(ann, *rows, delimiter=delimiter)
    assert "Saved 3 answer(s); 0 unchanged, 5 left blank" in merge(essays, ann.parent)
    assert marks(essays) == [3, 1.5, 0, None]
    assert load_results(essays, ESSAY)[0].comments == {WHY: "x² is\n$fine$"}
    assert "Saved 0 answer(s); 3 unchanged" in merge(essays, ann)
    assert "--force" in run(essays.root, "mark", ESSAY, "--sheets", "ann", fails=True)
    assert "ann 2.csv: 5" in run(essays.root, "mark", ESSAY, "--sheets", "ann", "--force")


def test_conflicts_are_reported_and_the_rest_is_saved(essays, ann):
    tab = Tab(essays, "cy")
    tab.ask("open", answer=tab.ask("stay")["answers"][0]["id"], take=True)
    tab.mark(1)
    hand_in(essays, "s02", "A new text.")
    other = fill(ann, *[("", "", "")] * 2, ("A", "", ""), to=essays.root / "copy.csv")
    fill(ann, *[("B", "", "")] * 4)
    said = merge(essays, ann, other, fails=True)
    assert "the sheet gives 2, and it has 1 from cy" in said
    assert "handed in again" in said and "these rows differ" in said
    assert marks(essays) == [1, None, 2]
    assert "handed in again" in merge(essays, ann, "--force", fails=True)
    assert marks(essays) == [2, 2, 2]


def test_a_row_that_is_not_understood_changes_nothing(essays, ann):
    copy = essays.root / "copy.csv"
    fill(ann, ("Z", "", "No."), ("", "4", "No."), ("", "1/2", ""), ("1", "", ""), to=copy)
    said = merge(essays, copy, fails=True)
    assert said.count("copy.csv, line") == 4 and "from 0 to 3" in said
    fill(ann, ("A", "", "Très bien"), to=copy, encoding="cp1252")
    assert "CSV UTF-8" in merge(essays, copy, fails=True)
    assert marks(essays) == [None] * 4
    assert not any(result.comments for result in load_results(essays, ESSAY))
