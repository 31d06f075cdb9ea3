"""Ids as instructors type them, early extensions, and namesakes whom a worksheet tells apart."""

import zipfile

import pytest
from nbgrader.apps import NbGraderAPI

from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.term.collect import collect
from tests.term.small_course import (
    HW,
    configure,
    download,
    in_place,
    moodle,
    run,
    table,
    work,
    worksheet,
    zipped,
)

ONE, TWO = ("Student A", "one@example.org"), ("Student A", "two@example.org")


def hand_in(course, assignment, participant, notebook):
    collect(course, assignment, download(course, {moodle("Student A", participant): notebook}))
    grade(course, assignment, jobs=1, trusted=True)


def upload(course, assignment, *rows):
    sheet = worksheet(course, *rows)
    run(course.root, "export", assignment, "--to", "up.csv", "--template", sheet)
    lines = (course.root / "up.csv").read_text(encoding="utf-8").splitlines()
    return [line.split(",")[3] for line in lines[1:]]


@pytest.mark.parametrize("export_between", [False, True])
def test_namesakes_who_each_hand_in_one_assignment_end_with_two_ids(course, export_between):
    hand_in(course, HW, 7, work(course))
    if export_between:
        upload(course, HW, (7, *ONE), (8, *TWO))
    tenfold = work(course, assignment="hw2_more", tenfold="def tenfold(x): return 10 * x")
    hand_in(course, "hw2_more", 21, tenfold)
    with course.gradebook() as book:
        (holder,) = course.submitters("hw2_more")
        book.find_grade("test_tenfold", "hw2_more", "hw2_more", holder).extra_credit = 0.5
        book.db.commit()
    for _ in range(2):
        assert upload(course, HW, (7, *ONE), (8, *TWO)) == ["8", ""]
        assert upload(course, "hw2", (20, *ONE), (21, *TWO)) == ["", "15"]
    scores = {a: [(r.student_id, r.score) for r in load_results(course, a)] for a in (HW, "hw2")}
    assert scores == {
        HW: [("student_a", 8), ("student_a_8", None)],
        "hw2": [("student_a", None), ("student_a_8", 1.5)],
    }


def test_another_assignments_worksheet_is_refused_although_a_name_matches(course):
    hand_in(course, HW, 7, work(course))
    (course.root / "mail.ipynb").write_bytes(work(course))
    run(course.root, "collect", HW, "mail.ipynb", "--student", "Other B")
    sheet = worksheet(course, (20, *ONE), (21, "Other B", "b@example.org"))
    output = run(course.root, "export", HW, "--to", "up.csv", "--template", sheet, fails=True)
    assert "one assignment only" in output


def test_an_extension_is_granted_before_the_work_arrives(course):
    course = configure(course, "c.Term.late_penalty = 50")
    sheet = course.root / "canvas.csv"
    sheet.write_bytes('Student;ID\n"Øne, Student";11\n"Two, Student";12\n'.encode("cp1252"))
    run(course.root, "due", HW, "2027-02-01", "12:00")
    extend = "due", HW, "2027-02-05", "--student", "Student Two"
    assert "--roster" in run(course.root, *extend, fails=True)
    assert "for twostudent_12" in run(course.root, *extend, "--roster", sheet)
    assert [r.status for r in load_results(course, HW)] == ["missing", "missing"]
    formgrader = NbGraderAPI(course.coursedir, config=course.config)
    assert formgrader.get_submissions(HW) == []
    assert not formgrader.get_student_submissions("twostudent_12")[0]["autograded"]

    run(course.root, "release", HW)
    sheet.write_text(sheet.read_text(encoding="cp1252"), encoding="utf-8")
    files = {f"x_LATE_{n}_9{n}_x.ipynb": work(course) for n in (11, 12)}
    collect(course, HW, download(course, files), roster=sheet)
    grade(course, HW, jobs=1, trusted=True)
    run(course.root, "export", HW, "--to", "grades.csv")
    rows = table(course.root / "grades.csv").values()
    assert [(row["last_name"], row["score"]) for row in rows] == [("Øne", "3"), ("Two", "8")]


@pytest.mark.parametrize("typed", ["twostudent_21", "twostud", "twostudnet_12"])
def test_a_mistyped_id_makes_no_new_student(graded, typed):
    (graded.root / "mail.ipynb").write_bytes(b"{}")
    before = in_place(graded)
    output = run(graded.root, "collect", HW, "mail.ipynb", "--student", typed, fails=True)
    assert "twostudent_12" in output and in_place(graded) == before


def test_a_whole_class_is_not_filed_under_one_student(graded):
    output = run(graded.root, "collect", HW, "download.zip", "--student", "12", fails=True)
    assert "whole class" in output


def test_feedback_on_emailed_work_keeps_the_name_that_the_lms_needs(graded):
    (graded.root / "mail.ipynb").write_bytes(b"{}")
    run(graded.root, "collect", HW, "mail.ipynb", "--student", "12")
    run(graded.root, "grade", HW)
    run(graded.root, "feedback", HW, "--zip", "pages.zip")
    with zipfile.ZipFile(graded.root / "pages.zip") as pages:
        assert f"twostudent_LATE_12_902_{HW}_feedback.html" in pages.namelist()


def test_a_module_in_a_students_zip_can_be_imported(course):
    own = {
        "hw/x.ipynb": work(course, double="from mine import double"),
        "hw/mine.py": "def double(x): return 2 * x",
        "venv/lib.py": "",
    }
    collect(course, HW, download(course, {"a_1_9_own.zip": zipped(own)}))
    grade(course, HW, jobs=1, trusted=True)
    assert set(in_place(course)["a_1"]) == {"own.zip", "own/hw/x.ipynb", "own/hw/mine.py"}
    assert load_results(course, HW)[0].auto_score == 8


def test_a_mistyped_id_for_the_grader_is_answered_with_the_right_one(graded):
    output = run(graded.root, "grade", HW, "--student", "twostudent_21", fails=True)
    assert "mean twostudent_12" in output


def test_an_earlier_attempt_is_offered_when_the_last_is_unreadable(course):
    files = {
        "5-9 - A - Feb 1, 2027 905 AM/x.ipynb": work(course),
        "5-9 - A - Feb 2, 2027 905 AM/x.ipynb": work(course, assignment="hw2_more"),
    }
    collect(course, HW, download(course, files))
    assert "other attempts" in run(course.root, "grade", HW, "--trusted")
    (earlier,) = course.earlier("a_5", HW).iterdir()
    collect(course, HW, earlier, student="a_5")
    grade(course, HW, jobs=1, trusted=True)
    (result,) = load_results(course, HW)
    assert (result.score, result.submitted_at.day) == (8, 1)
