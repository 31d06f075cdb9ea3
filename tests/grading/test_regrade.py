"""Resubmissions, changed tests, manual marks, kills and failures: nothing is lost."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from nbformat.v4 import new_code_cell

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.store import Store
from rlcourse.teach.grading import grade as grading
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from tests.grading.classroom import (
    Work,
    edit_source,
    hand_in,
    labelled,
    mark,
    rebuilt,
    results,
    scores,
)


def test_only_changed_work_is_regraded(course):
    for student in "abc":
        Work(course).hand_in(student)
    assert grade(course, "toy").graded_now == 3
    assert grade(course, "toy").graded_now == 0
    Work(course).body("total", "return 0").delete("test_total", "test_largest").hand_in("b")
    changed = results(course)["b"]
    assert (changed.status, changed.auto_score, changed.score) == ("not graded", None, None)
    assert grade(course, "toy").graded_now == 1
    assert [result.score for result in results(course).values()] == [6, 4, 6]
    assert grade(course, "toy", student="c", force=True).graded_now == 1
    assert [path.name for path in course.autograded("c", "toy").iterdir()] == ["toy.ipynb"]


def test_changed_checks_points_and_cells_are_regraded(course):
    Work(course).write("why", "Because.").hand_in("a")
    grade(course, "toy")
    mark(course, "a", "why", 1)
    edit_source(course, lambda cells: cells[0].update(execution_count=7))
    assert results(course)["a"].score == 7

    checks = course.solutions / "checks" / "toy.py"
    text = checks.read_text(encoding="utf-8")
    checks.write_text(text.replace('"largest", max', '"largest", min'), encoding="utf-8")
    assert results(course)["a"].status == "not graded"

    def rework(cells):
        cells[3].metadata.nbgrader.points = 5
        extra = {"grade": True, "locked": True, "points": 3}
        cells[9] = labelled(new_code_cell, "test_more", "assert spread([1, 1]) == 0", **extra)

    edit_source(course, rework)
    grade(course, "toy")
    result = results(course)["a"]
    assert (scores(result), result.score, result.max_score) == ([5, 0, 3], 9, 11)
    with course.gradebook() as book:
        assert book.find_submission("toy", "a").score == 9

    edit_source(course, lambda cells: cells.pop(11))
    with pytest.raises(CourseError, match="why is gone.*manual marks"):
        grade(course, "toy")


def test_only_an_assignments_own_witnesses_call_for_a_regrade(course):
    Work(course).hand_in("a")
    grade(course, "toy")
    (folder := course.solutions / "checks" / "witnesses").mkdir()
    for name, regraded in ("other", 0), ("toy", 1):
        (folder / f"{name}.py").write_text("SEEDS = {}\n", encoding="utf-8")
        assert grade(course, "toy").graded_now == regraded


def test_manual_marks_survive_and_are_flagged_when_stale(course):
    work = Work(course).write("why", "First thoughts.")
    for student in ("same", "new", "corrupt", "override"):
        work.hand_in(student)
    grade(course, "toy")
    for student in results(course):
        mark(course, student, "why", 0.5, "Nearly.")
    mark(course, "override", "test_total", 1)
    hand_in(course, "corrupt", {"toy.ipynb": work.bytes()[:500]})
    work.prepend("total", "# tidied").hand_in("same")
    work.hand_in("override")
    work.write("why", "Second thoughts.").hand_in("new")
    grade(course, "toy")
    grade(course, "toy", force=True)

    corrupt, new, override, same = results(course).values()
    assert (same.score, same.flags, [*same.comments.values()]) == (6.5, [], ["Nearly."])
    assert (new.status, new.score, new.auto_score) == ("awaiting manual marks", None, 6)
    assert "mark of 0.5 for why is stale" in new.flags[0] and "comment on why" in new.flags[1]
    assert override.score is None and "test_total is stale" in override.flags[0]
    assert (corrupt.status, corrupt.score) == ("unreadable", None)
    assert "earlier grading gave 6" in corrupt.flags[0]
    assert "First thoughts." in rebuilt(course, "corrupt")
    [earlier] = course.records("new", "toy").glob("*.ipynb")
    assert "First thoughts." in earlier.read_text(encoding="utf-8")

    mark(course, "new", "why", 1, "Better.")
    Work(course).write("why", "First thoughts.").hand_in("corrupt")
    grade(course, "toy")
    corrupt, new, *_ = results(course).values()
    assert (corrupt.score, corrupt.flags, new.score, new.flags) == (6.5, [], 7, [])


def test_dates_are_kept_and_no_penalty_is_taken(course):
    for student, stamp in {"late": "2030-01-05 13:00:00 +0100", "odd": "Thursdayish"}.items():
        hand_in(
            course, student, {"toy.ipynb": Work(course).bytes(), "timestamp.txt": stamp.encode()}
        )
    grade(course, "toy")
    with course.gradebook() as book:
        book.update_or_create_assignment("toy", duedate="2030-01-01")
        book.grant_extension("toy", "late", days=1)
    release(course, "toy")
    grade(course, "toy", force=True)
    late, odd = results(course).values()
    assert (late.submitted_at, late.score) == (datetime(2030, 1, 5, 12), 6)
    assert (odd.submitted_at, odd.score) == (None, 6) and "not a date" in odd.flags[0]
    with course.gradebook() as book:
        submission = book.find_submission("toy", "late")
        assert submission.total_seconds_late == timedelta(days=3.5).total_seconds()
        assert submission.late_submission_penalty == 0


def test_a_fault_in_the_checks_is_a_grader_error_and_is_tried_again(course):
    checks = course.solutions / "checks" / "toy.py"
    text = checks.read_text(encoding="utf-8")
    checks.write_text(text.replace('raise Wrong("That is not it.")', "1 / 0"), encoding="utf-8")
    Work(course).hand_in("a")
    Work(course).body("total", "return 0").hand_in("b")
    assert "b: grader error" in str(grade(course, "toy"))
    fine, failed = results(course).values()
    assert (fine.score, failed.status, failed.auto_score) == (6, "grader error", None)
    assert "ZeroDivision" in failed.flags[0] and "ZeroDivision" not in failed.reason
    assert (course.records("b", "toy") / "error.log").exists()
    assert grade(course, "toy").graded_now == 1


def test_a_broken_set_up_cell_is_not_the_students_fault(course):
    Work(course).hand_in("a")
    edit_source(course, lambda cells: cells[0].update(source="import not_installed"))
    grade(course, "toy")
    result = results(course)["a"]
    assert (result.status, result.auto_score) == ("grader error", None)
    assert "not_installed" in result.flags[0]


def test_a_lost_gradebook_is_made_again(course):
    Work(course).hand_in("a")
    grade(course, "toy")
    (course.root / "gradebook.db").unlink()
    assert results(course)["a"].status == "not graded"
    grade(course, "toy")
    assert results(course)["a"].score == 6


@pytest.mark.parametrize("step", [(grading, "write_whole"), (Store, "save")])
def test_a_run_that_stops_between_writes_resumes(course, monkeypatch, step):
    Work(course).hand_in("a")
    grade(course, "toy")
    Work(course).body("total", "return -77").hand_in("a")

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*step, stop)
        grade(course, "toy")
    assert results(course)["a"].score is None
    Work(course).hand_in("a")  # the old marks fit these files again, but the notebook may not
    grade(course, "toy")
    assert results(course)["a"].score == 6 and "-77" not in rebuilt(course, "a")


def test_two_graders_at_once_share_the_work(course):
    for student in "abc":
        Work(course).hand_in(student)
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: grade(Course.find(course.root), "toy"), range(2)))
    assert sorted(run.graded_now for run in runs) == [0, 3]
    assert [result.score for result in results(course).values()] == [6, 6, 6]
