"""The whole term in one sheet."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcourse.teach.grading.grade import grade
from rlcourse.teach.term.term_sheet import Counted, best_reckoning
from tests.term.conftest import copy_of
from tests.term.small_course import HW, configure, run, table, work

MORE = "hw2_more"


@pytest.fixture(scope="module")
def term_master(released_master, tmp_path_factory):
    course = copy_of(released_master, tmp_path_factory.mktemp("term"))
    right = work(course, assignment=MORE, tenfold="def tenfold(x):\n    return 10 * x")
    for student, assignment, notebook, day in [
        ("ada", HW, work(course, 8), 3),
        ("ada", MORE, right, 2),
        ("ben", HW, work(course, 6), 1),
        ("cy", HW, work(course, 8, why="To be marked."), 1),
        ("cy", MORE, right, 1),
    ]:
        folder = course.submitted(student, assignment)
        folder.mkdir(parents=True)
        (folder / f"{assignment}.ipynb").write_bytes(notebook)
        (folder / "timestamp.txt").write_text(f"2020-02-0{day} 12:00:00 UTC", encoding="utf-8")
    for assignment in HW, MORE:
        run(course.root, "due", assignment, "2020-02-01 23:59")
        grade(course, assignment, jobs=1, trusted=True)
    return configure(course, "c.Term.late_penalty = 10")


def sheet(master, folder, setting, fails=False):
    course = configure(copy_of(master, folder), setting)
    said = run(course.root, "export", "--to", "term.csv", fails=fails)
    return said if fails else table(course.root / "term.csv")


@pytest.mark.parametrize(
    ("setting", "ada", "slips", "ben"),
    [
        ("", "75", "", "30"),
        ("c.Term.weights = {'hw1': 1, 'hw2': 3}", "82.5", "", "15"),
        ("c.Term.weights = {'hw1': 1, 'hw2': 3}; c.Term.slip_days = 1", "90", f"{MORE}: 1", "15"),
        ("c.Term.slip_days = 9", "90", f"{HW}: 2; {MORE}: 1", "30"),
        ("c.Term.slip_days = 2; c.Term.drop_lowest = 1", "100", f"{MORE}: 1", "60"),
        ("c.Term.drop_lowest = 5", "90", "", "60"),
        ("c.Term.excused = {'ben': ['hw2']}", "75", "", "60"),
        (
            "c.LateSubmissionPlugin.penalty_method = 'zero'; c.Term.slip_days = 1",
            "50",
            f"{MORE}: 1",
            "30",
        ),
    ],
)
def test_totals(term_master, tmp_path, setting, ada, slips, ben):
    rows = sheet(term_master, tmp_path, setting)
    assert (rows["ada"]["total"], rows["ada"]["slip_days_used"]) == (ada, slips)
    assert rows["ben"]["total"] == ben and MORE in rows["ben"]["notes"]
    assert (rows["cy"]["total"], rows["cy"][f"{MORE} (%)"]) == ("", "100")
    assert "awaiting" in rows["cy"]["notes"]


def test_work_that_is_not_due_yet_is_no_zero(term_master, tmp_path):
    course = copy_of(term_master, tmp_path)
    run(course.root, "due", MORE, "2199-01-01", "--student", "ben")
    for _ in range(2):
        assert "not due yet" in run(course.root, "export", "--to", "term.csv")
    assert table(course.root / "term.csv")["ben"]["total"] == ""


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("c.Term.weights = {'hw1': 1}", f"lacks {MORE}"),
        ("c.Term.weights = {'hw1': 1, 'hw9': 1}", "no assignment 'hw9'"),
        ("c.Term.weights = {'hw1': 1, 'hw2': -1}", "from 0 up"),
        ("c.Term.slip_days = -1", "slip_days"),
        ("c.Term.excused = {'bem': ['hw2']}", "'bem'"),
    ],
)
def test_a_wrong_setting_is_named(term_master, tmp_path, setting, cause):
    assert cause in sheet(term_master, tmp_path, setting, fails=True)


PERCENTS = st.lists(st.integers(0, 100), min_size=1, max_size=3).map(sorted)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(1, 9), PERCENTS), min_size=1, max_size=5),
    st.integers(0, 4),
    st.integers(0, 3),
)
def test_no_other_use_of_slip_days_and_drops_gives_more(pairs, slip_days, drops):
    grades = [Counted(str(n), *pair) for n, pair in enumerate(pairs)]
    totals = [
        sum(g.weight * g.percents[d] for g, d in zip(kept, days, strict=True))
        / sum(g.weight for g in kept)
        for kept in itertools.combinations(grades, max(1, len(grades) - drops))
        for days in itertools.product(*(range(len(g.percents)) for g in kept))
        if sum(days) <= slip_days
    ]
    assert best_reckoning(grades, slip_days, drops).total == pytest.approx(max(totals))
