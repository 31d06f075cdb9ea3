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
    filled_in,
    graded_now,
    in_place,
    moodle,
    run,
    sheet,
    table,
    totals,
    work,
    worksheet,
    zipped,
)

ONE, TWO = ("Student A", "one@example.org"), ("Student A", "two@example.org")


def hand_in(course, assignment, participant, notebook):
    collect(course, assignment, download(course, {moodle("Student A", participant): notebook}))
    grade(course, assignment, jobs=1, trusted=True)


def on_disk(course):
    paths = [p for p in course.root.rglob("*") if p.is_file() and p.name != "up.csv"]
    return {path: path.read_bytes() for path in paths}


@pytest.mark.parametrize("sheet_between", [False, True])
def test_namesakes_who_each_hand_in_one_assignment_end_with_two_ids(course, sheet_between):
    sheets = {HW: [(7, *ONE), (8, *TWO)], "hw2": [(20, *ONE), (21, *TWO)]}
    hand_in(course, HW, 7, work(course))
    if sheet_between:
        collect(course, HW, roster=worksheet(course, *sheets[HW]))
    tenfold = work(course, assignment="hw2_more", tenfold="def tenfold(x): return 10 * x")
    hand_in(course, "hw2_more", 21, tenfold)
    with course.gradebook() as book:
        (holder,) = course.submitters("hw2_more")
        book.find_grade("test_tenfold", "hw2_more", "hw2_more", holder).extra_credit = 0.5
        book.db.commit()
    for _ in range(2):
        for assignment, grades in (HW, ["8", ""]), ("hw2", ["", "15"]):
            template = worksheet(course, *sheets[assignment])
            before = on_disk(course)
            assert filled_in(course, template, assignment=assignment)[0] == grades
            assert on_disk(course) == before  # An export changes nothing.
            collect(course, assignment, roster=template)
    assert totals(course) == {"student_a": 8, "student_a_8": None}
    assert totals(course, "hw2") == {"student_a": None, "student_a_8": 1.5}


def test_ids_that_differ_only_in_case_stay_apart_all_term(course):
    collect(
        course, HW, download(course, {"Ab12/x.ipynb": work(course, 8), "ab12/x.ipynb": "lower"})
    )
    collect(course, "hw2", download(course, {"ab12/x.ipynb": "lower"}))
    assert course.submitters("hw2_more") == ["ab12_2"]
    collect(course, "hw2", download(course, {"Ab12/x.ipynb": "upper", "ab12/x.ipynb": "lower"}))
    assert in_place(course, "hw2_more") == {
        "Ab12": {"x.ipynb": b"upper"},
        "ab12_2": {"x.ipynb": b"lower"},
    }
    graded_now(course)
    template = sheet(course, "Username,HW1 [Total Pts: 10] |5", "ab12,", "Ab12,")
    assert filled_in(course, template, "HW1 [Total Pts: 10] |5")[0] == ["", "8"]


def test_an_id_typed_in_another_case_is_one_student_until_both_appear(course):
    collect(course, HW, download(course, {"Ab12/x.ipynb": "upper"}))
    collect(course, "hw2", download(course, {"ab12/x.ipynb": "lower"}))
    assert course.submitters("hw2_more") == ["Ab12"]
    collect(course, HW, download(course, {"Ab12/x.ipynb": "upper", "ab12/x.ipynb": "lower"}))
    assert course.submitters(HW) == ["Ab12", "ab12_2"]
    assert course.submitters("hw2_more") == ["ab12_2"]


@pytest.mark.parametrize("sheet_first", [True, False])
def test_plain_folders_and_a_roster_meet_by_login_or_name(course, sheet_first):
    rows = ["Points Possible,,,10", '"One, Student",11,s1,', '"Two, Student",12,s2,']
    roster = sheet(course, "Student,ID,SIS Login ID,HW1 (5)", *rows)
    files = {"S1/x.ipynb": work(course, 8), "Two, Student/x.ipynb": work(course, 6)}
    collect(course, HW, download(course, files), roster=roster if sheet_first else None)
    collect(course, HW, roster=roster)
    graded_now(course)
    assert {r.lms_user_id: r.total for r in load_results(course, HW)} == {"11": 8, "12": 6}
    assert filled_in(course, roster, "HW1 (5)")[0] == ["10", "8", "6"]


def test_names_that_differ_only_in_a_vowel_sign_are_two_students(course):
    collect(course, HW, download(course, {moodle("कमल शर्मा", 7): "1"}))
    collect(course, "hw2", download(course, {moodle("कमला शर्मा", 20): "2"}))
    assert list(totals(course)) == ["कमल_शर्मा", "कमला_शर्मा"]


@pytest.mark.parametrize(
    "header, row",
    [
        ("Identifier,Status,Grade,Maximum grade", "Participant {},Submitted for grading,,10"),
        ("Kennung,Stand,Grade,Bestwertung", "Teilnehmer/in{},Zur Bewertung abgegeben,,10"),
    ],
)
def test_blind_marking_gives_no_names_until_they_are_shown(course, header, row):
    word = "Participant" if "Identifier" in header else "Teilnehmerin"
    blind = sheet(course, header, row.format(7), row.format(8))
    files = {moodle(word, 7): work(course, 8), moodle(word, 8): work(course, 6)}
    collect(course, HW, download(course, files), roster=blind)
    graded_now(course)
    assert {(r.first_name, r.last_name) for r in load_results(course, HW)} == {(None, None)}
    assert filled_in(course, blind)[0] == ["8", "6"]
    with course.gradebook() as book:
        book.add_student("known", email="two@example.org")
    collect(course, HW, roster=worksheet(course, (7, *ONE), (8, "Student B", TWO[1])))
    assert totals(course) == {"known": 6, "participant_7": 8}


def test_a_lone_hidden_name_links_no_assignments(course):
    collect(course, HW, download(course, {moodle("Participant", 7): "1"}))
    collect(course, "hw2", download(course, {moodle("Participant", 20): "2"}))
    assert list(totals(course)) == ["participant_20", "participant_7"]


def test_brightspace_attempts_with_an_id_in_their_name_are_one_students(course):
    name = "11-46 - A00123456_First_Last_Feb {}, 2027 1035 PM_hw.ipynb"
    collect(course, HW, download(course, {name.format(2): "new", name.format(1): "old"}))
    (result,) = load_results(course, HW)
    assert (result.first_name, result.last_name, result.submitted_at.day) == ("First", "Last", 2)
    assert in_place(course)[result.student_id]["hw.ipynb"] == b"new"


def test_another_assignments_worksheet_is_refused_although_a_name_matches(course):
    hand_in(course, HW, 7, work(course))
    (course.root / "mail.ipynb").write_bytes(work(course))
    run(course.root, "collect", HW, "mail.ipynb", "--student", "Other B")
    other = worksheet(course, (20, *ONE), (21, "Other B", "b@example.org"))
    output = run(course.root, "export", HW, "--to", "up.csv", "--template", other, fails=True)
    assert "one assignment only" in output


def test_an_extension_is_granted_before_the_work_arrives(course):
    course = configure(course, "c.Term.late_penalty = 50")
    roster = course.root / "canvas.csv"
    roster.write_bytes('Student;ID\n"Øne, Student";11\n"Two, Student";12\n'.encode("cp1252"))
    run(course.root, "due", HW, "2027-02-01", "12:00")
    extend = "due", HW, "2027-02-05", "--student", "Student Two"
    assert "--roster" in run(course.root, *extend, fails=True)
    assert "for twostudent_12" in run(course.root, *extend, "--roster", roster)
    assert [r.status for r in load_results(course, HW)] == ["missing", "missing"]
    formgrader = NbGraderAPI(course.coursedir, config=course.config)
    assert formgrader.get_submissions(HW) == []
    assert not formgrader.get_student_submissions("twostudent_12")[0]["autograded"]

    run(course.root, "release", HW)
    roster.write_text(roster.read_text(encoding="cp1252"), encoding="utf-8")
    files = {f"x_LATE_{n}_9{n}_x.ipynb": work(course) for n in (11, 12)}
    collect(course, HW, download(course, files), roster=roster)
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
    graded_now(graded)
    run(graded.root, "feedback", HW, "--zip", "pages.zip")
    with zipfile.ZipFile(graded.root / "pages.zip") as pages:
        assert f"twostudent_LATE_12_902_{HW}_feedback.ipynb" in pages.namelist()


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
