"""What we write for an LMS, read by the rules of that LMS's importer."""

import csv
import html
import io
import re
import zipfile
from datetime import datetime, timedelta

import nbformat
import pytest

from rlcourse.teach.term.collect import collect
from tests.term.small_course import (
    HW,
    REPOSITORY,
    download,
    filled_in,
    graded_now,
    moodle,
    run,
    sheet,
    totals,
    work,
    zipped,
)

POINTS = "HW1 Points Grade <Numeric MaxPoints:20 Weight:5>"
BRIGHTSPACE = f"OrgDefinedId,Username,Last Name,First Name,{POINTS},End-of-Line Indicator"
NO_NAMES = f"OrgDefinedId,Username,{POINTS},End-of-Line Indicator"


def from_brightspace(course, *names):
    files = {
        f"{n}-9 - {name} - Feb 1, 2027 905 AM/x.ipynb": work(course, points)
        for n, name, points in zip((5, 6, 7), names, (8, 6, 2), strict=False)
    }
    return download(course, files)


def test_brightspaces_sheet_is_filled_by_the_id_in_a_files_name(course):
    name = "11-46 - {}_First_Last_Feb 1, 2027 1035 PM_hw.ipynb"
    files = {name.format("20067930"): work(course, 8), name.format("A01"): work(course, 6)}
    collect(course, HW, download(course, files))
    graded_now(course)
    template = sheet(course, NO_NAMES, "#A01,#other,,#", "#20067930,#sample,8.5,#", "#11,#x,,#")
    assert filled_in(course, template, POINTS)[0] == ["12", "16", ""]


def test_brightspaces_sheet_is_filled_by_a_name_that_only_one_student_has(course):
    collect(course, HW, from_brightspace(course, "Student A", "Student B", "Student B"))
    graded_now(course)
    rows = ["#1,#b1,B,Student,,#", "#2,#b2,B,Student,,#", "#3,#a,A,Student,,#"]
    grades, output = filled_in(course, sheet(course, BRIGHTSPACE, *rows), POINTS)
    assert grades == ["", "", "16"] and "student_b_6; student_b_7: handed in work" in output

    with course.gradebook() as book:  # As the message says.
        book.find_student("student_b_6").email = "b2@example.org"
        book.db.commit()
    rows = [f"{row},{row.split(',')[1][1:]}@example.org" for row in rows]
    template = sheet(course, f"{BRIGHTSPACE},Email", *rows)
    assert filled_in(course, template, POINTS)[0] == ["", "12", "16"]


def test_brightspaces_sheet_needs_names_only_once(course):
    path = from_brightspace(course, "Student A")
    collect(course, "hw2", path)
    graded_now(course, "hw2")
    template = sheet(course, NO_NAMES.replace("HW1", "HW2"), "#3,#a,,#")
    arguments = "export", "hw2", "--to", "up.csv", "--template", template
    assert "Last Name, First Name" in run(course.root, *arguments, fails=True)
    collect(course, HW, path, roster=sheet(course, BRIGHTSPACE, "#3,#a,A,Student,,#"))
    graded_now(course)
    assert filled_in(course, sheet(course, NO_NAMES, "#3,#a,,#"), POINTS)[0] == ["16"]


@pytest.mark.parametrize(
    "name, delimiter, encoding", [("gc.csv", ",", "utf-8-sig"), ("gc.xls", "\t", "utf-16")]
)
def test_blackboards_sheet_is_filled_and_keeps_its_form(course, name, delimiter, encoding):
    def saved(first, second):
        titles = ["Total [Total Pts: up to 30 Score] |1", "Quiz 3 [Total Pts: 10] |664617"]
        rows = [
            ["Last Name", "First Name", "Username", *titles, "HW 1 [Total Pts: 20 Score] |664618"],
            ["Ünal", "Student", "s_02", "", "7.00", first],
            ["Ünal", "Student", "s_01", "", "", second],
        ]
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
        return out.getvalue().encode(encoding)

    (course.root / name).write_bytes(saved("Needs Grading", ""))
    file = "HW 1_s_0{}_attempt_2027-02-01-15-00-00_x.ipynb"
    path = download(course, {file.format(1): work(course, 8), file.format(2): work(course, 6)})
    collect(course, HW, path, roster=course.root / name)
    graded_now(course)
    assert "is now" not in run(course.root, "export", HW, "--to", f"up_{name}", "--template", name)
    assert (course.root / f"up_{name}").read_bytes() == saved("12", "16")
    assert totals(course) == {"s_01": 8, "s_02": 6}


def test_canvas_feedback_opens_under_the_name_of_the_students_own_file(course):
    own = {
        "a_1_900_hw.ipynb": work(course, why="It costs $5, or $x^2$."),
        "a_1_901_plots.pdf": "",
        "b_2_902_hw.zip": zipped({"hw.ipynb": work(course)}),
        "c_3_903_hw.pdf": "",
    }
    collect(course, HW, download(course, own))
    graded_now(course)
    assert "c_3: Canvas would" in run(course.root, "feedback", HW, "--zip", "pages.zip")
    received = {}
    with zipfile.ZipFile(course.root / "pages.zip") as archive:
        for name in archive.namelist():  # Canvas takes the first two numbers, and renames the file.
            ids = [part for part in name.rpartition("/")[2].split("_") if part.isdigit()][:2]
            for original in own:
                if original.split("_")[1:3] == ids:
                    received[original.split("_")[3]] = archive.read(name)
    assert set(received) == {"hw.ipynb", "hw.zip"}
    notebook = nbformat.reads(received["hw.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    text = html.unescape("".join(cell.source for cell in notebook.cells))
    assert all(part in text for part in ("6 / 6", r"$\gamma = 2x$", "not marked yet"))
    with zipfile.ZipFile(io.BytesIO(received["hw.zip"])) as inner:
        assert b"6 / 6" in inner.read(f"{HW}_feedback.html")


class MoodleSite:
    """One student's grade. A row that is older than the grade's last change is skipped."""

    STAMP = "%A, %d %B %Y, %I:%M %p"

    def __init__(self):
        self.now, self.changed, self.grade = datetime(2027, 2, 2), None, ""

    def worksheet(self):
        changed = self.changed.strftime(self.STAMP) if self.changed else "-"
        header = "Identifier,Full name,Grade,Maximum grade,Last modified (grade)"
        return header, f'Participant 7,Student A,{self.grade},10,"{changed}"'

    def take_grades(self, path):
        (row,) = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
        stamp = row["Last modified (grade)"]
        seen = datetime.min if stamp == "-" else datetime.strptime(stamp, self.STAMP)
        if not self.changed or self.changed <= seen + timedelta(seconds=60):
            self.grade = row["Grade"]
            self.touch()

    def touch(self):
        self.changed = self.now = self.now + timedelta(minutes=5)


def test_the_guides_order_of_uploads_works_on_moodle_and_so_does_a_regrade(course):
    guide = (REPOSITORY / "docs" / "instructors.md").read_text(encoding="utf-8")
    steps = re.findall(r"^rlcourse (export|feedback) .*--(?:template|zip)", guide, re.M)[:2]
    site = MoodleSite()
    for day, points in (1, 6), (2, 8):
        files = {moodle("Student A", 7): work(course, points)}
        collect(course, HW, download(course, files, date=(2027, 2, day, 12, 0, 0)))
        graded_now(course)
        worksheet = sheet(course, *site.worksheet())
        for step in steps:
            if step == "export":
                assert "before the feedback zip" in filled_in(course, worksheet)[1]
                site.take_grades(course.root / "up.csv")
            else:
                site.touch()  # Uploading feedback changes the grade's date.
        assert site.grade == str(points)


def test_rows_that_moodle_will_skip_are_pointed_out(course):
    files = {moodle(f"Student {n}", n): work(course) for n in (1, 2)}
    collect(course, HW, download(course, files))
    graded_now(course)
    with course.gradebook() as book:
        book.find_grade("test_double", HW, HW, "student_1").extra_credit = 3
        book.db.commit()
    header = "Identifier,Full name,Grade,Maximum grade,Grade can be changed"
    rows = "Participant 1,Student 1,,10,Yes", "Participant 2,Student 2,,10,No"
    output = filled_in(course, sheet(course, header, *rows))[1]
    assert "student_1: Moodle skips a grade above" in output
    assert "student_2: The grade is locked" in output
