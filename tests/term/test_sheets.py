"""Reading an LMS's sheet however it was saved, and changing one cell of it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcourse.errors import CourseError
from rlcourse.teach.lms import read_roster
from rlcourse.teach.lms.sheet import Sheet, number

CANVAS = (
    "Student,ID,SIS Login ID,Section,Homework 1 (71),HW 12 (72),Quiz 2 (73),HW2: TD (74),Total\n"
    ",,,,Manual Posting,,,,\n"
    "    Points Possible,,,,10.00,20.00,30.00,40.00,(read only)\n"
    '"One, Student",11,s1,A,,,,,\n'
)


def roster(tmp_path, text, encoding="utf-8"):
    (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
    return read_roster(tmp_path / "sheet.csv")


def grade_column(roster, assignment="hw2_td", wanted=None):
    return roster.lms.grade_column(roster, assignment, wanted)


@pytest.mark.parametrize(
    "assignment, wanted, expected",
    [
        ("hw1_a", None, (4, 10)),
        ("hw2_td", None, (7, 40)),
        ("hw2_td", "quiz 2", (6, 30)),
        ("hw2_td", "72", (5, 20)),
    ],
)
def test_canvas_column_is_found_among_several(tmp_path, assignment, wanted, expected):
    assert grade_column(roster(tmp_path, CANVAS), assignment, wanted) == expected


@pytest.mark.parametrize(
    "text, cause",
    [
        (CANVAS.replace("Quiz 2", "Homework 2 redo").replace(": TD", ""), "--column"),
        ("Student,ID,Homework 3 (9)\nPoints Possible,,5\nA,1,", "--column"),
        (CANVAS.replace("Points Possible", ""), "Points Possible"),
        (CANVAS.replace("40.00", '"1,000"'), "Line 3 .* '1,000'"),
        (CANVAS.replace("40.00", "0"), "above 0"),
        ("Kennung,Name,Bewertung,Skala\nTeilnehmer/in1,A,,gut", "scale"),
        ("Username,HW2 Points Grade,End-of-Line Indicator\n#a,,#", "above 0"),
        ("Username,HW2 [Total Pts: 10 Percentage] |5\na,", "as Score"),
        ("Username,Last Name,Total [Total Pts: up to 10 Score] |5\na,A,", "are: none"),
        ("a,b,c\n1,2,3", "none of these"),
        ("", "none of these"),
    ],
)
def test_an_unclear_sheet_gets_a_message_and_no_guess(tmp_path, text, cause):
    with pytest.raises(CourseError, match=cause):
        grade_column(roster(tmp_path, text))


def test_a_workbook_is_named(tmp_path):
    with pytest.raises(CourseError, match="workbook"):
        roster(tmp_path, "PK\x03\x04\x14\x00\x06\x00")


@pytest.mark.parametrize("grade", ["", "20,00"])
@pytest.mark.parametrize("title", ["", "sep=;\n", "Kurs 1, Blatt 2, Stand heute;;;\n;;\n"])
def test_a_moodle_worksheet_in_another_language(tmp_path, title, grade):
    text = (
        "ID;Vollständiger Name;E-Mail;Status;Bewerter;Bewertung;Bestwertung;Änderbar\r\n"
        f"Teilnehmer/in77;Student Ä;a@example.org;Abgegeben;;{grade};20,00;Ja\r\n"
    )
    found = roster(tmp_path, title + text)
    assert [(s.person.key, s.person.name, s.person.email) for s in found.listed] == [
        ("77", "Student Ä", "a@example.org")
    ]
    assert (*grade_column(found), found.sheet.decimal_mark) == (5, 20, ",")


@pytest.mark.parametrize(
    "text, value",
    [("7", 7), ("7,5", 7.5), ("1,000.50", 1000.5), ("1.000,50", 1000.5), ("1.000", None)],
)
def test_numbers(text, value):
    assert number(text) == value


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    cells=st.lists(st.text('a,;"\n\r\té', max_size=4), min_size=4, max_size=4),
    column=st.integers(0, 3),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
)
def test_setting_a_cell_changes_no_other_byte(
    tmp_path_factory, cells, column, delimiter, quoting, encoding
):
    def saved(value):
        out = io.StringIO()
        row = [*cells[:column], value, *cells[column:]]
        csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(["vwxyz", row, [], "klmno"])
        return out.getvalue().encode(encoding)

    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    path.write_bytes(saved("1"))
    sheet = Sheet(path)
    sheet.set(sheet.rows[1], column, "7,5")
    assert sheet.to_bytes() == saved("7,5")
