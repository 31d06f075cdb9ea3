"""When work came in, and which attempt is the latest, are read or left open, and never guessed."""

import json
import os
import zipfile
from datetime import datetime

import pytest
import sqlalchemy

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.gradebook.timestamps import parse_time, read_timestamp
from rlcourse.teach.term.collect import collect
from tests.term.small_course import (
    HW,
    computer_in,
    configure,
    download,
    filled_in,
    graded_now,
    in_place,
    kept,
    moodle,
    run,
    sheet,
    totals,
    work,
)

HEADER = "Identifier,Full name,Status,Due date,Grade,Maximum grade,Last modified (submission)"
NOON, EVENING, NEXT_WEEK = (2020, 2, 1, 12, 0, 0), (2020, 2, 1, 18, 0, 0), (2020, 2, 8, 9, 0, 0)


@pytest.fixture
def strict(course):
    """Due on 1 February at 23:59, with 1 of the 10 marks lost for each day."""
    course = configure(course, "c.Term.late_penalty = 10")
    run(course.root, "due", HW, "2027-02-01")
    return course


def day(n, time="9:00 AM"):
    return f"{datetime(2027, 2, n):%A}, {n} February 2027, {time}"


def row(n, handed_in, status="Submitted for grading", due=""):
    return f'Participant {n},Student {n},"{status}","{due}",,10,"{handed_in}"'


def from_moodle(course, content, date):
    return download(course, {moodle("Student 7", 7): content}, date=date)


def unpacked(path, name):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(path.parent / name)
    return path.parent / name


def graded_file(course):
    (files,) = in_place(course).values()
    return next(content for name, content in files.items() if name.endswith(".ipynb"))


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-01 20:00:00 -0800",
        "2027-02-01 20:00:00 PST",
        "2027-02-01 20:00:00.000000 America/Los_Angeles",
        "2027-02-01T20:00-08:00",
        "2027-02-02 07:00:00 UTC+3",
        "\ufeff2027-02-02 04:00:00 UTC\r\n",
        "2027-02-02 04:00:00",
    ],
)
def test_a_timestamp_means_the_same_to_collect_and_to_the_grader(course, text):
    path = download(course, {"a/x.ipynb": "1", "a/timestamp.txt": text})
    collect(course, HW, path)
    assert load_results(course, HW)[0].submitted_at == datetime(2027, 2, 2, 4)
    assert read_timestamp(unpacked(path, "class") / "a") == datetime(2027, 2, 2, 4)


@pytest.mark.parametrize("zone", ["XYZ", "CST", "Mars/Olympus"])
def test_an_unknown_zone_is_an_error(course, zone):
    path = download(course, {"a/x.ipynb": "1", "a/timestamp.txt": f"2027-02-01 20:00:00 {zone}"})
    with pytest.raises(CourseError, match=f"a's timestamp.txt.* unknown time zone '{zone}'"):
        collect(course, HW, path)
    with pytest.raises(ValueError, match="unknown time zone"):
        read_timestamp(unpacked(path, "class") / "a")


@pytest.mark.parametrize("text", ["13/02/2027 21:00", "2/13/2027 9:00 PM", "Feb 13, 2027 at 9pm"])
def test_a_date_with_one_reading_is_read(text):
    assert parse_time(text) == datetime(2027, 2, 13, 21)


@pytest.mark.parametrize("text", ["01/02/2027 9:00", "13 February 9:00", "2027-02-13", "46431.5"])
def test_a_date_with_a_part_in_doubt_is_not(text):
    with pytest.raises(ValueError, match="2027-02-01 23:59"):
        parse_time(text)


@pytest.mark.parametrize("order", [1, -1])
def test_the_computers_zone_does_not_reorder_moodle_zips(course, order):
    downloads = [("new", EVENING, "Pacific/Auckland"), ("old", NOON, "America/Los_Angeles")]
    for content, date, zone in downloads[::order]:
        with computer_in(zone):
            collect(course, HW, from_moodle(course, content, date))
    assert graded_file(course) == b"new"


@pytest.mark.parametrize("name", [moodle("A", 7), "a/x.ipynb"])
@pytest.mark.parametrize("first_is_zipped", [True, False])
def test_a_download_unpacked_without_its_dates_displaces_nothing(course, name, first_is_zipped):
    new = download(course, {name: work(course)}, date=EVENING)
    collect(course, HW, new if first_is_zipped else unpacked(new, "first"))
    old = unpacked(download(course, {name: "old"}, date=NOON), "second")
    assert "nothing shows which attempt is newer" in run(course.root, "collect", HW, old)
    assert graded_file(course) == work(course) and b"old" in kept(course)
    assert "may be newer" in run(course.root, "export", HW, "--to", "grades.csv")
    collect(course, HW, old, force=True)
    assert graded_file(course) == b"old"
    assert "may be newer" not in run(course.root, "export", HW, "--to", "grades.csv")


def test_a_file_replaced_in_the_same_plain_folder_is_newer(course):
    folder = unpacked(download(course, {"a/x.ipynb": "old", "b/x.ipynb": "b"}), "class")
    os.utime(folder / "a" / "x.ipynb", (0, 1e9))
    collect(course, HW, folder)
    (folder / "a" / "x.ipynb").write_text("new")
    assert collect(course, HW, folder).updated == ["a"]


def test_the_worksheets_order_unpacked_moodle_downloads(course):
    for content, n in ("second", 2), ("third", 3), ("first", 1):
        folder = unpacked(from_moodle(course, content, NOON), content)
        assert not collect(
            course, HW, folder, roster=sheet(course, HEADER, row(7, day(n)))
        ).undecided
    assert graded_file(course) == b"third"


def test_a_student_who_goes_back_to_an_earlier_file_is_graded_on_it(course):
    for content, date in ("a", NOON), ("b", EVENING), ("a", NEXT_WEEK):
        collect(course, HW, from_moodle(course, content, date))
    assert graded_file(course) == b"a"


def test_receipts_of_the_last_release_still_place_and_order_work(course):
    receipt = {"digest": "0" * 12, "layout": "Moodle", "key": "7", "order": None, "late": False}
    receipt |= {"prefix": "Student 7_7_assignsubmission_file/", "has_notebook": True}
    receipt |= {"modified": datetime(*EVENING).timestamp()}
    folder = course.submitted("first_id", HW)
    (folder / ".attempt").mkdir(parents=True)
    (folder / ".attempt" / "receipt.json").write_text(json.dumps(receipt))
    (folder / "x.ipynb").write_text("stored")
    assert collect(course, HW, from_moodle(course, "old", NOON)).unchanged == ["first_id"]
    assert collect(course, HW, from_moodle(course, "new", NEXT_WEEK)).updated == ["first_id"]
    assert {b"stored", b"old"} < kept(course) and graded_file(course) == b"new"


def test_an_extension_in_moodles_worksheet_counts_by_every_route(strict):
    worksheet = sheet(
        strict,
        HEADER,
        row(1, day(4), f"Submitted for grading - Extension granted until: {day(5, '5:00 PM')}"),
        row(2, day(4), due=day(4, "11:59 PM")),
        row(3, day(4), "Submitted for grading - 2 days 9 hours late", due=day(1, "11:59 PM")),
        row(4, day(1), "Draft (not submitted)"),
        row(5, day(1), "Submitted for grading - Submission changes not allowed"),
    )
    files = {moodle(f"Student {n}", n): work(strict) for n in range(1, 6)}
    collect(strict, HW, download(strict, files))
    graded_now(strict)
    grades, output = filled_in(strict, worksheet)
    assert grades == ["8", "8", "5", "8", "8"]
    assert "student_4: On Moodle this work is still a draft" in output
    assert "student_5: On Moodle this work is locked" in output
    assert "The gradebook lacks" in output
    run(strict.root, "collect", HW, "--roster", worksheet)
    assert graded_now(strict) == 0 and list(totals(strict).values()) == [8, 8, 5, 8, 8]
    assert "lacks" not in filled_in(strict, worksheet)[1]
    collect(strict, HW, roster=sheet(strict, HEADER, row(1, "-", "No submission")))
    assert totals(strict)["student_1"] == 8  # An older worksheet takes nothing away.
    collect(strict, HW, times=sheet(strict, "Student,Due", "Student 1,2027-02-03"))
    assert totals(strict)["student_1"] == 7


def test_a_worksheet_of_another_day_than_the_download_is_pointed_out(strict):
    early = sheet(strict, HEADER, row(7, day(1)), name="early.csv")
    late = sheet(strict, HEADER, row(7, day(3)), name="late.csv")
    collect(strict, HW, from_moodle(strict, work(strict, 6), NOON), roster=early)
    graded_now(strict)
    grades, output = filled_in(strict, late)
    assert grades == ["6"] and "shows a later hand-in" in output
    done = collect(strict, HW, from_moodle(strict, work(strict, 8), EVENING), roster=early)
    assert "out of date" in str(done.notes)
    graded_now(strict)
    assert filled_in(strict, late)[0] == ["6"]


def test_a_worksheets_times_follow_a_zone_that_is_set_later(strict):
    worksheet = sheet(strict, HEADER, row(7, day(1, "11:30 PM")))
    wrong = configure(strict, "c.Term.timezone = 'America/Chicago'")
    collect(wrong, HW, from_moodle(strict, work(strict), NOON), roster=worksheet)
    graded_now(strict)
    assert filled_in(configure(strict, "c.Term.timezone = 'Europe/Berlin'"), worksheet)[0] == ["8"]


def test_a_date_that_a_spreadsheet_has_made_ambiguous_is_refused(strict):
    with pytest.raises(CourseError, match="Line 2 .*'02/03/2027 09:00' leaves the day unclear"):
        collect(strict, HW, roster=sheet(strict, HEADER, row(7, "02/03/2027 09:00")))


@pytest.mark.parametrize(
    "name, total",
    [
        ("HW_a_attempt_2027-02-03-15-00-00_x.ipynb", 6),
        ("a_LATE_1_900_x.ipynb", 7),
        (moodle("Student 7", 7), 6),
    ],
)
def test_a_mended_file_keeps_its_date_unless_it_is_given_one(strict, name, total):
    path, mail = download(strict, {name: "damaged"}), strict.root / "mail.ipynb"
    (student,) = collect(strict, HW, path).new
    roster = sheet(strict, HEADER, row(7, day(3))) if "Student" in name else None
    for points in 2, 8:
        mail.write_bytes(work(strict, points))
        collect(strict, HW, mail, student=student)
    collect(strict, HW, path, roster=roster)
    graded_now(strict)
    assert totals(strict) == {student: total}
    run(strict.root, "collect", HW, "--student", student, "--date", "2027-02-01 20:00")
    collect(strict, HW, path, roster=roster)
    assert graded_now(strict) == 0 and totals(strict) == {student: 8}
    mail.write_bytes(work(strict, 6))
    collect(strict, HW, mail, student=student, date="2027-02-05 08:00")
    graded_now(strict)
    assert totals(strict) == {student: 2}


def test_canvass_flag_in_a_course_of_the_last_release_still_counts(graded):
    with graded.gradebook() as book:
        for table in "rlcourse_arrangement", "rlcourse_format":
            book.db.execute(sqlalchemy.text(f"DROP TABLE {table}"))
        book.db.commit()
    assert totals(configure(graded, "c.Term.late_penalty = 10"))["twostudent_12"] == 5


def test_a_later_upload_displaces_a_mended_file(course):
    collect(course, HW, download(course, {"a_1_900_x.ipynb": "damaged"}))
    (course.root / "mail.ipynb").write_text("mended")
    collect(course, HW, course.root / "mail.ipynb", student="1")
    collect(course, HW, download(course, {"a_1_850_x.ipynb": "earlier"}))
    assert graded_file(course) == b"mended"
    collect(course, HW, download(course, {"a_1_950_x.ipynb": "later"}))
    assert graded_file(course) == b"later"


def test_a_times_sheet_replaces_canvass_flag_and_stays_with_its_attempt(strict):
    files = {f"s_LATE_{n}_90{n}_x.ipynb": work(strict) for n in (1, 2, 3)}
    collect(strict, HW, download(strict, files))
    graded_now(strict)
    rows = ["1,2027-02-06T09:00:00Z,", "2,2027-02-06 09:00,2027-02-05", "9,2027-02-01 09:00,"]
    output = run(strict.root, "collect", HW, "--times", sheet(strict, "ID,Submitted,Due", *rows))
    assert "9: In the times sheet, but not in the gradebook" in output
    assert graded_now(strict) == 0 and totals(strict) == {"s_1": 3, "s_2": 7, "s_3": 7}
    collect(strict, HW, download(strict, {"s_LATE_1_950_x.ipynb": work(strict)}))
    assert load_results(strict, HW)[0].submitted_at is None


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "Name a download"),
        (["x.zip", "--date", "2027-02-01 20:00"], "--times"),
        (["--student", "a", "--date", "1/2/2027 20:00"], "day unclear"),
        (["--student", "a", "--date", "2027-02-01 20:00"], "handed in nothing"),
    ],
)
def test_a_date_that_cannot_be_used_is_named(course, arguments, cause):
    assert cause in run(course.root, "collect", HW, *arguments, fails=True)
