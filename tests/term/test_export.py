"""From each LMS's zip to grades, and what lateness costs."""

import subprocess
import sys

import pytest

from rlcourse.teach.term.collect import collect
from tests.term.small_course import HW, configure, download, run, table, work

CANVAS = (
    "\ufeffStudent,ID,SIS Login ID,Section,Quiz (70),Homework 1 (71),Current Score\r\n"
    "    Points Possible,,,,5.00,50.00,(read only)\r\n"
    '"Student, One",11,s1,"A",1.00,{},20\r\n'
    '"Student, Two",12,s2,"A",,{},\r\n'
    '"Student, Three",13,s3,"A",,17.00,\r\n'
    '"Student, Four",14,s4,"A",,,\r\n'
    '"Student, Five",15,s5,"A",,,'
)
MOODLE = (
    "Identifier;Full name;Status;Grade;Maximum Grade;Last modified (submission)\n"
    "Participant 8;Student A;Submitted;{};25,00;Tuesday, 2 February 2027, 9:00 AM\n"
    "Participant 7;Student A;Submitted;{};25,00;Monday, 1 February 2027, 11:59 PM\n"
    "Participant 9;Student B;No submission;;25,00;-\n"
)
NAMES = {
    "Canvas": ("a_11_901_x (1).ipynb", "a_12_902_x.ipynb"),
    "Moodle": tuple(f"Student A_{n}_assignsubmission_file_/x.ipynb" for n in (7, 8)),
    "Blackboard": tuple(f"HW 1_s{n}_attempt_2027-02-0{n}-23-59-30_x.ipynb" for n in (1, 2)),
    "Brightspace": tuple(f"{n}-9 - Student A - Feb {n}, 2027 1159 PM/x.ipynb" for n in (1, 2)),
    "plain": ("=1+1/x.ipynb", "One, Student.ipynb"),
}


def exported(course):
    run(course.root, "export", HW, "--to", "grades.csv")
    return table(course.root / "grades.csv")


def filled(course, sheet):
    (course.root / "lms.csv").write_bytes(sheet.encode())
    output = run(course.root, "export", HW, "--to", "upload.csv", "--template", "lms.csv")
    return (course.root / "upload.csv").read_bytes().decode(), output


@pytest.mark.parametrize("lms", NAMES)
def test_from_zip_to_grades(course, lms):
    first, second = NAMES[lms]
    path = download(course, {first: work(course, 8), second: work(course, 6)})
    assert f"{lms} download: 2 new" in run(course.root, "collect", HW, path)
    run(course.root, "grade", HW, "--trusted", "--jobs", 1)
    rows = exported(course)
    assert [(row["double"], row["triple"], row["score"]) for row in rows.values()] == [
        ("6", "2", "8"),
        ("6", "0", "6"),
    ]
    configure(course, "c.Term.late_penalty = 10")
    run(course.root, "due", HW, "2027-02-01")
    scores = [row["score"] for row in exported(course).values()]
    assert scores == (["8", "5"] if lms in ("Blackboard", "Brightspace") else ["8", "6"])
    if lms == "Canvas":
        assert filled(course, CANVAS.format("", ""))[0] == CANVAS.format(40, 30)
    if lms == "Moodle":
        assert filled(course, MOODLE.format("", ""))[0] == MOODLE.format("12,5", 20)
    if lms == "plain":
        assert list(rows) == ["'=1+1", "One, Student"]
        sheet = CANVAS.replace("s1", "=1+1").replace("Student, Two", "One, Student")
        assert filled(course, sheet.format("", ""))[0] == sheet.format(40, 30)


def test_unjudged_work_is_empty_and_listed(graded):
    with graded.gradebook() as book:
        book.add_student("absent", first_name="@SUM(A1)")
    output = run(graded.root, "export", HW, "--to", "grades.csv")
    rows = table(graded.root / "grades.csv")
    assert {s: (row["status"], row["auto_score"], row["score"]) for s, row in rows.items()} == {
        "absent": ("missing", "", ""),
        "fourstudent_14": ("awaiting manual marks", "6", ""),
        "onestudent_11": ("graded", "8", "8"),
        "threestudent_13": ("unreadable", "", ""),
        "twostudent_12": ("graded", "6", "6"),
    }
    assert rows["absent"]["first_name"] == "'@SUM(A1)"
    assert all(student in output for student in ("absent", "fourstudent_14", "threestudent_13"))


def test_nbgraders_own_export_writes_no_silent_zero(graded):
    configure(graded, "c.Term.late_penalty = 10")
    command = [sys.executable, "-m", "nbgrader", "export", "--to=all.csv", f"--assignment={HW}"]
    subprocess.run(command, cwd=graded.root, check=True, capture_output=True)
    rows = table(graded.root / "all.csv").values()
    assert [(row["status"], row["raw_score"], row["score"]) for row in rows] == [
        ("awaiting manual marks", "", ""),
        ("graded", "8", "8"),
        ("unreadable", "", ""),
        ("graded", "6", "5"),
    ]


def test_a_resubmission_has_no_grade_until_it_is_graded(graded):
    collect(graded, HW, download(graded, {"onestudent_11_999_x.ipynb": work(graded, 0)}))
    row = exported(graded)["onestudent_11"]
    assert (row["status"], row["score"]) == ("not graded", "")


def test_a_template_keeps_excused_and_unjudged_cells_and_reports_changes(graded):
    sheet, output = filled(graded, CANVAS.format("EX", "12.00"))
    assert sheet == CANVAS.format("EX", 30)
    assert "excused" in output and "12.00 is now 30" in output and "Student, Five" in output


def test_a_student_with_no_row_is_listed_and_a_strange_sheet_refused(graded):
    output = filled(graded, CANVAS.replace(",12,", ",99,").format("", ""))[1]
    assert "twostudent_12: handed in work, but has no row" in output
    (graded.root / "other.csv").write_text(MOODLE.format("", ""), encoding="utf-8")
    arguments = "export", HW, "--to", "x.csv", "--template", "other.csv"
    assert "Nobody who handed in" in run(graded.root, *arguments, fails=True)
    assert not (graded.root / "x.csv").exists()


def test_canvas_late_flag_costs_one_day_unless_extended(graded):
    assert exported(graded)["twostudent_12"]["score"] == "6"
    configure(graded, "c.Term.late_penalty = 25")
    assert exported(graded)["twostudent_12"]["score"] == "3.5"
    run(graded.root, "due", HW, "2027-02-01 12:00")
    run(graded.root, "due", HW, "2027-02-05", "--student", "twostudent_12")
    assert exported(graded)["twostudent_12"]["score"] == "6"


def test_penalties_follow_the_due_date_extension_and_time_zone_without_regrading(graded):
    stamp = graded.submitted("onestudent_11", HW) / "timestamp.txt"
    stamp.write_text("2027-07-03 22:30:00 UTC", encoding="utf-8")  # 00:30 on the 4th in Berlin
    run(graded.root, "grade", HW, "--trusted", "--student", "onestudent_11")
    configure(graded, "c.Term.late_penalty = 30")
    for arguments, days, score in [
        (["2027-07-03T23:00+00:00"], "0", "8"),
        (["2027-07-03 23:00"], "1", "5"),
        (["2027-07-01"], "3", "0"),
        (["2027-07-02", "--student", "onestudent_11"], "2", "2"),
    ]:
        run(graded.root, "due", HW, *arguments)
        row = exported(graded)["onestudent_11"]
        assert (row["days_late"], row["score"]) == (days, score)
    assert row["submitted_at"] == "2027-07-04 00:30:00+02:00"


@pytest.mark.parametrize(
    "setting, arguments, cause",
    [
        ("", ["due", HW, "01/02/2027"], "2027-02-01 23:59"),
        ("", ["due", HW, "2027-02-01", "--student", "x"], "no due date"),
        ("", ["export", HW, "--to", "gradebook.db"], ".csv"),
        ("c.Term.timezone = 'Mars'", ["due", HW, "2027-02-01"], "not a time zone"),
        ("c.Term.late_penalty = '10%'", ["export", HW, "--to", "x.csv"], "late_penalty"),
        ("c.Term.penalty = 10", ["export", HW, "--to", "x.csv"], "late_penalty"),
    ],
)
def test_bad_input_is_named(course, setting, arguments, cause):
    configure(course, setting)
    assert cause in run(course.root, *arguments, fails=True)


def test_forgetting_the_template_does_not_overwrite_the_lms_sheet(graded):
    sheet, text = graded.root / "canvas.csv", 'Student,ID\n"One, Student",11\n'
    sheet.write_text(text, encoding="utf-8")
    assert "--template" in run(graded.root, "export", HW, "--to", sheet, fails=True)
    assert sheet.read_text(encoding="utf-8") == text


def test_a_manual_mark_above_the_points_is_pointed_out(graded):
    with graded.gradebook() as book:
        mark = book.find_grade("why", HW, HW, "fourstudent_14")
        mark.manual_score, mark.needs_manual_grade = 15, False
        book.db.commit()
    assert "not between 0 and 2" in run(graded.root, "export", HW, "--to", "grades.csv")
