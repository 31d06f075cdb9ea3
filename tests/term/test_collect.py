"""Collecting loses nothing, and gives nobody another's work."""

import tracemalloc
import unicodedata

import pytest

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.lms import download as limits
from rlcourse.teach.term.collect import collect
from tests.term.small_course import (
    HW,
    download,
    in_place,
    kept,
    moodle,
    run,
    work,
    worksheet,
    zipped,
)

EARLY, LATER = (2027, 2, 1, 12, 0, 0), (2027, 2, 3, 12, 0, 0)
BLACKBOARD = "HW_1_s_01_attempt_2027-02-0{}-15-00-00"


def notebooks(course, assignment=HW):
    return {student: files["x.ipynb"] for student, files in in_place(course, assignment).items()}


@pytest.mark.parametrize(
    "old, new",
    [
        ("a_1_900_x.ipynb", "a_LATE_1_950_x.ipynb"),
        (moodle("A", 7), moodle("A", 7)),
        (BLACKBOARD.format(1) + "_x.ipynb", BLACKBOARD.format(2) + "_x.ipynb"),
        ("5-9 - A - Jan 31, 2027 905 PM/x.ipynb", "5-9 - A - Feb 1, 2027 1005 AM/x.ipynb"),
        ("a/x.ipynb", "a/x.ipynb"),
    ],
)
@pytest.mark.parametrize("order", ["old new old", "new old", "old old new new"])
def test_the_newest_work_is_graded_in_whatever_order_downloads_come(course, old, new, order):
    for which in order.split():
        name, date = (old, EARLY) if which == "old" else (new, LATER)
        collect(course, HW, download(course, {name: which}, date=date))
    assert list(notebooks(course).values()) == [b"new"]
    assert b"old" in kept(course)
    assert len(list(course.root.glob("submitted/**/x.ipynb"))) == 2


def test_force_grades_an_older_download(course):
    collect(course, HW, download(course, {"a_1_950_x.ipynb": "new"}))
    old = download(course, {"a_1_900_x.ipynb": "old"})
    assert "--force" in collect(course, HW, old).notes[0][1]
    assert collect(course, HW, old, force=True).updated == ["a_1"]
    assert notebooks(course) == {"a_1": b"old"} and b"new" in kept(course)


def test_the_last_attempt_with_a_notebook_is_graded_and_dated_in_utc(course):
    files = {
        BLACKBOARD.format(1) + "_x.ipynb": "first",
        BLACKBOARD.format(2) + "_x.ipynb": "second",
        BLACKBOARD.format(2) + "_timestamp.txt": "2020-01-01",
        BLACKBOARD.format(2) + ".txt": "Name: Student One (s_01)\r\nAssignment: HW_1",
        BLACKBOARD.format(3) + "_plots.pdf": "third",
    }
    done = collect(course, HW, download(course, files))
    (result,) = load_results(course, HW)
    assert (result.student_id, result.first_name, result.last_name) == ("s_01", "Student", "One")
    assert str(result.submitted_at) == "2027-02-02 14:00:00"
    assert notebooks(course) == {"s_01": b"second"}
    assert {content.encode() for content in files.values()} <= kept(course)
    assert "no notebook" in str(done.notes)


def test_work_placed_by_hand_is_kept_and_a_deleted_folder_is_restored(course):
    folder = course.submitted("a", HW)
    folder.mkdir(parents=True)
    (folder / "x.ipynb").write_bytes(b"by hand")
    path = download(course, {"a/x.ipynb": "collected"})
    collect(course, HW, path)
    assert b"by hand" in kept(course)
    folder.rename(course.root / "elsewhere")
    collect(course, HW, path)
    assert notebooks(course) == {"a": b"collected"}


def test_ids_last_through_new_names_and_new_participant_ids(course):
    collect(course, HW, download(course, {"old_5_900_x.ipynb": "1"}))
    collect(course, "hw2", download(course, {"new_5_950_x.ipynb": "2"}))
    collect(course, HW, download(course, {moodle("Étudiant Ü", 7): "3"}))
    decomposed = unicodedata.normalize("NFD", "Étudiant Ü")
    collect(course, "hw2", download(course, {moodle(decomposed, 8): "4", moodle("B", 7): "5"}))
    assert notebooks(course) == {"old_5": b"1", "etudiant_u": b"3"}
    assert notebooks(course, "hw2_more") == {"old_5": b"2", "etudiant_u": b"4", "b": b"5"}


def test_a_namesake_in_a_later_download_gets_an_id_of_their_own(course):
    collect(course, HW, download(course, {moodle("Student A", 8): "eight"}))
    done = collect(course, HW, download(course, {moodle("Student A", 7): "seven"}, date=LATER))
    assert notebooks(course) == {"student_a": b"eight", "student_a_7": b"seven"}
    assert "--roster" in dict(done.notes)["student_a_7"]
    collect(course, "hw2", download(course, {moodle("Student A", 20): "whose?"}))
    assert notebooks(course, "hw2_more") == {"student_a_20": b"whose?"}


def test_a_roster_tells_namesakes_apart_across_assignments_and_names_the_missing(course):
    one, two = ("Student A", "one@example.org"), ("Student A", "two@example.org")
    roster = worksheet(course, (7, *one), (8, *two))
    collect(course, HW, download(course, {moodle("Student A", 8): "two"}), roster=roster)
    assert [(r.student_id, r.status) for r in load_results(course, HW)] == [
        ("student_a_7", "missing"),
        ("student_a_8", "not graded"),
    ]
    files = {moodle("Student A", 20): "two", moodle("Student A", 21): "one"}
    with pytest.raises(CourseError, match="lists nobody"):
        collect(course, "hw2", download(course, files), roster=roster)
    collect(
        course, "hw2", download(course, files), roster=worksheet(course, (20, *two), (21, *one))
    )
    assert notebooks(course, "hw2_more") == {"student_a_7": b"one", "student_a_8": b"two"}


def test_students_already_in_the_gradebook_keep_their_ids(course):
    with course.gradebook() as book:
        book.add_student("s1", lms_user_id="5", first_name="Student", last_name="One")
        book.add_student("6")
    collect(course, HW, download(course, {"a_5_900_x.ipynb": "1", "b_6_901_x.ipynb": "2"}))
    assert notebooks(course) == {"s1": b"1", "6": b"2"}


def test_odd_ids_and_clashing_names_lose_nothing(course):
    students = ["=1+1", "a[1]", "One, Student", "Sam", "sam", "<b>", "con", "é" * 200]
    files = {f"{student}/x.ipynb": student for student in students}
    files |= {"Sam/X.ipynb": "upper", "Sam/d": "file", "Sam/d/e": "below"}
    files |= {"Sam/.attempt/receipt.json": "{}"}
    path = download(course, files)
    assert len(collect(course, HW, path).new) == len(students)
    assert len(collect(course, HW, path).unchanged) == len(students)
    assert {content.encode() for content in files.values()} <= kept(course)
    assert {"=1+1", "a[1]", "One, Student", "Sam", "sam_2", "_b_"} < set(in_place(course))


def test_own_zips_are_kept_and_their_notebooks_unpacked(course):
    inner = zipped({"deep/x.ipynb": "work", "__MACOSX/._x.ipynb": "clutter", "big.csv": "data"})
    own = zipped({"inner.zip": inner})
    files = {"a_1_900_mine.zip": own, ".DS_Store": "clutter", "stray.ipynb": "whose?"}
    done = collect(course, HW, download(course, files))
    assert in_place(course) == {"a_1": {"mine.zip": own, "mine/inner/deep/x.ipynb": b"work"}}
    assert done.unplaced == ["stray.ipynb"]


def test_memory_does_not_grow_with_the_number_of_students_who_zip_their_work(course):
    size = 2 * limits.MB
    own = zipped({"x.ipynb": b" " * size})
    collect(course, "hw2", download(course, {"a/x.ipynb": "Imports and caches do not count."}))
    path = download(course, {f"s_{n}_{900 + n}_own.zip": own for n in range(1, 31)})
    tracemalloc.start()
    try:
        assert len(collect(course, HW, path).new) == 30
        assert tracemalloc.get_traced_memory()[1] < 6 * size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "own, cause",
    [
        (b"not a zip", "not a zip"),
        (zipped({"../../x.ipynb": "out"}), "unsafe path"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "deep"),
        (zipped({f"{n}.ipynb": "" for n in range(limits.MAX_OWN_FILES + 1)}), "more than"),
    ],
    ids=range(4),
)
def test_one_bad_zip_does_not_stop_the_class(course, own, cause):
    done = collect(course, HW, download(course, {"a_1_9_a.zip": own, "b_2_8_x.ipynb": "fine"}))
    assert in_place(course) == {"a_1": {"a.zip": own}, "b_2": {"x.ipynb": b"fine"}}
    assert cause in done.notes[0][1]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_in_zips_that_do_not_declare_an_encoding(course, encoding):
    name = "Zoë".encode(encoding)
    path = download(course, {f"{'Z' * len(name)}/x.ipynb": "1"})
    path.write_bytes(path.read_bytes().replace(b"Z" * len(name), name))
    assert collect(course, HW, path).new == ["Zoë"]


@pytest.mark.parametrize("name", ["../x.ipynb", "/x.ipynb", "b\\..\\..\\x.ipynb", "C:/x.ipynb"])
def test_an_unsafe_path_is_refused_before_anything_is_written(course, name):
    with pytest.raises(CourseError, match="unsafe path"):
        collect(course, HW, download(course, {"a/x.ipynb": "1", name: "2"}))
    assert not (course.root / "submitted").exists()


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES", "MAX_FILE_BYTES"])
def test_an_oversize_download_is_refused(course, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(CourseError, match="over the limit"):
        collect(course, HW, download(course, {"a/x.ipynb": "1", "b/x.ipynb": "22"}))
    assert not (course.root / "submitted").exists()


def test_damaged_downloads_and_links_are_refused(course, tmp_path):
    path = download(course, {"a/x.ipynb": "1", "b/x.ipynb": work(course)})
    whole = path.read_bytes()
    for damaged, cause in (whole[:-30], "cut short"), (whole[:150] + b"?" + whole[151:], "b/x"):
        path.write_bytes(damaged)
        with pytest.raises(CourseError, match=cause):
            collect(course, HW, path)
    (tmp_path / "class" / "a").mkdir(parents=True)
    (tmp_path / "class" / "a" / "x.ipynb").symlink_to(course.source(HW))
    with pytest.raises(CourseError, match="link"):
        collect(course, HW, tmp_path / "class")
    assert not (course.root / "submitted").exists()


def test_another_assignments_download_is_refused(course):
    other = work(course, assignment="hw2_more")
    with pytest.raises(CourseError, match="are hw2_more, not hw1_sums"):
        collect(course, HW, download(course, {"a_1_8_x.ipynb": other, "b_2_9_x.ipynb": other}))


def test_one_emailed_notebook_replaces_a_students_work(course):
    path = download(course, {"a_1_900_x.ipynb": "uploaded"})
    collect(course, HW, path)
    (course.root / "hw1_sums.ipynb").write_bytes(b"emailed")
    assert "--student" in run(course.root, "collect", HW, "hw1_sums.ipynb", fails=True)
    assert "1 updated" in run(course.root, "collect", HW, "hw1_sums.ipynb", "--student", "a_1")
    collect(course, HW, path)
    assert in_place(course) == {"a_1": {"hw1_sums.ipynb": b"emailed"}}
