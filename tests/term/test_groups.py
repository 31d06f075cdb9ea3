"""A group's work is graded and marked once, and every member gets the mark and the feedback."""

import zipfile

import pytest

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.term.collect import collect
from rlcourse.teach.term.feedback import page_path
from rlcourse.teach.term.formgrader import Formgrader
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
    totals,
    work,
)

HEADER = "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade"
TEAMS = [
    "Participant 1,Student P,p@example.org,Submitted,Team B,,100",
    "Participant 2,Student Q,q@example.org,Submitted,Team A,,100",
    "Participant 3,Student R,r@example.org,Submitted,Team A,,100",
    "Participant 4,Student S,s@example.org,Submitted,Team B,,100",
    "Participant 5,Student T,t@example.org,No submission,Default group,,100",
]
SHARED = {"student_p": 2, "student_q": 8, "student_r": 8, "student_s": 2, "student_t": None}


def teams(course, **cells):
    files = {"Team A_1": work(course, 8, **cells), "Team B_2": work(course, 2)}
    return download(
        course, {f"{team}_assignsubmission_file/x.ipynb": files[team] for team in files}
    )


def zipped_feedback(course):
    output = run(course.root, "feedback", HW, "--zip", "pages.zip")
    with zipfile.ZipFile(course.root / "pages.zip") as archive:
        return sorted(archive.namelist()), output


@pytest.mark.parametrize("header", [HEADER, "ID,Name,E-Mail,Status,Gruppe,Grade,Bestwertung"])
@pytest.mark.parametrize("sheet_comes", ["with the download", "before and with", "after grading"])
def test_a_moodle_groups_number_is_no_participants(course, header, sheet_comes):
    worksheet = sheet(course, header, *TEAMS)
    if sheet_comes == "before and with":
        collect(course, HW, roster=worksheet)
    late = sheet_comes == "after grading"
    collect(course, HW, teams(course), roster=None if late else worksheet)
    assert graded_now(course) == 2
    grades, output = filled_in(course, worksheet)
    assert grades == ["20", "80", "80", "20", ""]
    assert ("--roster" in output) == late
    collect(course, HW, roster=worksheet)
    assert graded_now(course) == 0 and totals(course) == SHARED
    assert list(totals(course, "hw2")) == list(SHARED)


def test_a_student_who_has_left_a_moodle_group_loses_its_mark(course):
    collect(course, HW, teams(course), roster=sheet(course, HEADER, *TEAMS))
    graded_now(course)
    later = sheet(course, HEADER, TEAMS[0].replace("Team B", "Team C"), *TEAMS[1:])
    assert filled_in(course, later)[0] == ["", "80", "80", "20", ""]
    collect(course, HW, roster=later)
    assert totals(course) == SHARED | {"student_p": None}


def test_a_worksheet_without_its_group_column_fills_nothing(course):
    collect(course, HW, teams(course))
    graded_now(course)
    rows = ["Participant 1,Student A,,100", "Participant 2,Student B,,100"]
    template = sheet(course, "Identifier,Full name,Grade,Maximum grade", *rows)
    output = run(course.root, "export", HW, "--to", "up.csv", "--template", template, fails=True)
    assert "Group column" in output


def test_groups_with_like_names_are_told_apart_or_not_placed(course):
    names = {1: "R&D", 2: "Team A+", 3: "Team A", 4: "x_y", 5: "x y", 6: "Café"}
    folders = {1: "RD", 2: "Team A+", 3: "Team A", 4: "x y", 5: "x y", 6: "Café"}
    files = {moodle(name, 7 - n): work(course, 8 if n % 2 else 6) for n, name in folders.items()}
    collect(course, HW, download(course, files))
    graded_now(course)
    rows = [f"Participant {n},Student {n},,,{name},,10" for n, name in names.items()]
    template = sheet(course, HEADER, *rows)
    template.write_bytes(template.read_text(encoding="utf-8").encode("cp1252"))
    run(course.root, "export", HW, "--to", template, "--template", template)
    lines = template.read_text(encoding="cp1252").splitlines()
    assert [line.split(",")[5] for line in lines[1:]] == ["8", "6", "8", "", "", "6"]


def test_a_teams_work_that_was_filed_under_a_student_is_taken_from_them(course):
    collect(course, HW, teams(course))
    with course.gradebook() as book:  # As version 0.1.1 did, given the worksheet.
        book.find_student("team_a").email = "p@example.org"
        book.db.commit()
    graded_now(course)
    collect(course, HW, roster=sheet(course, HEADER, *TEAMS))
    assert {r.email[0]: r.total for r in load_results(course, HW)} == {
        name[-1]: total for name, total in SHARED.items()
    }


def test_an_older_moodles_copies_for_each_member_are_graded_once(course):
    names = {1: "Team B-Student P", 2: "Team A-Student Q", 3: "Team A-Student R"}
    files = {moodle(name, n): work(course, 2 if n == 1 else 8) for n, name in names.items()}
    collect(course, HW, download(course, files), roster=sheet(course, HEADER, *TEAMS[:3]))
    assert graded_now(course) == 2
    assert totals(course) == {"student_p": 2, "student_q": 8, "student_r": 8}


def test_one_manual_mark_and_comment_reach_every_member_by_every_route(course):
    collect(course, HW, teams(course, why="Because."), roster=sheet(course, HEADER, *TEAMS))
    graded_now(course)
    formgrader = Formgrader(course.coursedir, config=course.config)
    assert [row["student"] for row in formgrader.get_notebook_submissions(HW, HW)] in (
        ["team_a", "team_b"],
        ["team_b", "team_a"],
    )
    with course.gradebook() as book:
        mark = book.find_grade("why", HW, HW, "team_a")
        mark.manual_score, mark.needs_manual_grade = 1.5, False
        book.find_comment("why", HW, HW, "team_a").manual_comment = "Well argued."
        book.db.commit()
    expected = SHARED | {"student_q": 9.5, "student_r": 9.5}
    assert totals(course) == expected
    shown = {row["student"]: row["score"] for row in formgrader.get_submissions(HW)}
    assert shown | {"student_t": None} == expected
    assert zipped_feedback(course)[0] == [
        f"Team {team}_assignsubmission_file/{HW}_feedback.html" for team in ("A_1", "B_2")
    ]
    for member in "student_q", "student_r":
        page = page_path(course, member, HW).read_text(encoding="utf-8")
        assert all(text in page for text in ("Team A", "Because.", "Well argued.", "9.5 / 10"))


def test_canvas_groups_share_the_one_members_file(course):
    files = {
        "group_1_106_9004_hw.ipynb": work(course, 8),
        "group_2_1_9005_hw.ipynb": work(course, 2),
    }
    done = collect(course, HW, download(course, files))
    assert done.new == ["106", "1"] and "--groups" in str(done.notes)
    groups = sheet(
        course,
        "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id",
        '"P, Student",106,,p,A,Group_1,71,',
        '"Q, Student",107,,q,A,Group_1,71,',
        '"R, Student",1,,r,A,Group_2,72,',
        '"S, Student",108,,s,A,,,',
    )
    assert "2 group(s)" in run(course.root, "collect", HW, "--groups", groups)
    assert graded_now(course) == 2
    rows = ["Points Possible,,10", "P,106,", "Q,107,", "R,1,", "S,108,"]
    template = sheet(course, "Student,ID,HW1 (5)", *rows)
    assert filled_in(course, template, "HW1 (5)")[0] == ["10", "8", "8", "2", ""]


@pytest.mark.parametrize(
    "name",
    [
        "Team A/x.ipynb",
        "HW 1_Team A_attempt_2027-02-01-15-00-00_x.ipynb",
        "71-9 - Team A - Student P - Feb 1, 2027 905 AM/x.ipynb",
    ],
)
def test_a_folder_named_after_a_group_is_the_groups(course, name):
    groups = sheet(course, "Username;Team", "p;Team A", "q;team a", "r;Team B")
    collect(course, HW, download(course, {name: work(course)}), groups=groups)
    graded_now(course)
    assert totals(course) == {"p": 8, "q": 8, "r": None}
    template = sheet(course, "Username,HW1 [Total Pts: 10] |5", "p,", "q,", "r,")
    assert filled_in(course, template, "HW1 [Total Pts: 10] |5")[0] == ["8", "8", ""]


def test_the_latest_members_work_counts_and_new_groups_undo_it(course):
    files = {"p_1_900_x.ipynb": work(course, 2), "q_2_950_x.ipynb": work(course, 8)}
    together = sheet(course, "Student,Group", "1,A", "2,A")
    collect(course, HW, download(course, files), groups=together)
    assert graded_now(course) == 1 and totals(course) == {"p_1": 8, "q_2": 8}
    assert "0 graded" in run(course.root, "grade", HW, "--trusted", "--student", "p_1")
    collect(course, HW, groups=sheet(course, "Student,Group", "1,A", "2,B"))
    assert graded_now(course) == 1 and totals(course) == {"p_1": 2, "q_2": 8}


def test_members_work_of_unknown_order_is_not_shared_until_one_is_chosen(course):
    files = {"p/x.ipynb": work(course, 2), "q/x.ipynb": work(course, 8)}
    groups = sheet(course, "Student,Group", "p,A", "q,A", "r,A")
    done = collect(course, HW, download(course, files), groups=groups)
    assert "nothing shows which is later" in str(done.notes)
    graded_now(course)
    assert totals(course) == {"p": 2, "q": 8, "r": None}
    collect(course, HW, course.submitted("q", HW), student="q")
    assert totals(course) == {"p": 8, "q": 8, "r": 8}


def test_a_group_is_late_as_one_and_any_members_extension_counts(course):
    course = configure(course, "c.Term.late_penalty = 10")
    run(course.root, "due", HW, "2027-02-01")
    name = "HW_{}_attempt_2027-02-0{}-15-00-00_x.ipynb"
    files = {name.format("p", 3): work(course), name.format("q", 5): work(course)}
    groups = sheet(course, "Student,Group", "p,A", "q,A", "r,A")
    collect(course, HW, download(course, files), groups=groups)
    graded_now(course)
    assert totals(course) == dict.fromkeys("pqr", 6)  # The same file was there on the 3rd.
    run(course.root, "due", HW, "2027-02-02", "--student", "r")
    assert totals(course) == dict.fromkeys("pqr", 7)


def test_a_members_mended_file_replaces_the_groups(course):
    collect(course, HW, teams(course), roster=sheet(course, HEADER, *TEAMS))
    (course.root / "mail.ipynb").write_bytes(work(course, 6))
    collect(course, HW, course.root / "mail.ipynb", student="p@example.org")
    graded_now(course)
    assert totals(course) == SHARED | {"student_p": 6, "student_s": 6}
    assert list(in_place(course)) == ["team_a", "team_b"]


def test_members_who_uploaded_nothing_get_their_page_on_moodle(course):
    rows = [row.replace(",Team A", "") for row in TEAMS[1:3]]
    worksheet = sheet(course, HEADER.replace(",Group", ""), *rows, name="worksheet.csv")
    groups = sheet(course, "Email,Group", "Q@example.org,7", "r@example.org,7.0")
    path = download(course, {moodle("Student Q", 2): work(course)})
    collect(course, HW, path, roster=worksheet, groups=groups)
    graded_now(course)
    assert filled_in(course, worksheet)[0] == ["80", "80"]
    assert [name.split("_")[1] for name in zipped_feedback(course)[0]] == ["2", "3"]


@pytest.mark.parametrize(
    "lines, cause",
    [
        (["Student,Group", "a_1,A", "1,B"], "Line 3 .* a_1 in B, but they are in A"),
        (["Name,Group", "a,A"], "Line 2 .* a_1 or a_2"),
        (["Student,Group", "1.2E+11,A"], "rounded the id"),
        (["Student,Section", "a_1,A"], "one of these: Group"),
    ],
)
def test_an_unclear_groups_sheet_is_refused(course, lines, cause):
    collect(course, HW, download(course, {"a_1_8_x.ipynb": "1", "a_2_9_x.ipynb": "2"}))
    with pytest.raises(CourseError, match=cause):
        collect(course, HW, groups=sheet(course, *lines))
    assert not any(result.group for result in load_results(course, HW))
