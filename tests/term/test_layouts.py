"""Whose file is whose, from names alone."""

from datetime import datetime

import pytest

from rlcourse.teach.lms import sort_files
from rlcourse.teach.lms.base import Known
from rlcourse.teach.lms.download import File


def sort(*names, **known):
    files = [File(tuple(name.split("/")), 0, 0, bytes) for name in names]
    return sort_files(files, "hw2_td", "download", Known(**known))


@pytest.mark.parametrize("wrapper", ["", "Unzipped here/"])
@pytest.mark.parametrize(
    "name, layout, key, file",
    [
        ("student7_123_9001_hw2_td.ipynb", "Canvas", "123", "hw2_td.ipynb"),
        ("étudiant_LATE_123_9001_a_1_2_b.ipynb", "Canvas", "123", "a_1_2_b.ipynb"),
        ("LATE_anon_Ab3xZ_9001_x.ipynb", "Canvas", "anon_Ab3xZ", "x.ipynb"),
        ("anon_12345_9001_x.ipynb", "Canvas", "anon_12345", "x.ipynb"),
        ("शर्माप्रिया_123_9001_x.ipynb", "Canvas", "123", "x.ipynb"),
        ("สมศักดิ์_LATE_123_9001_x.ipynb", "Canvas", "123", "x.ipynb"),
        ("group_1_106_9004_hw.ipynb", "Canvas", "106", "hw.ipynb"),
        ("rockets_1_LATE_106_9004_hw.ipynb", "Canvas", "106", "hw.ipynb"),
        ("1_106_9004_hw.ipynb", "Canvas", "106", "hw.ipynb"),
        ("ann_106_9004_20067930_hw.ipynb", "Canvas", "106", "20067930_hw.ipynb"),
        ("ann_6_9004_2_hw.ipynb", "Canvas", "6", "2_hw.ipynb"),
        ("student_123_text.html", "Canvas", "123", "student_123_text.html"),
        ("Student A_77_assignsubmission_file_/x.ipynb", "Moodle", "77", "x.ipynb"),
        ("Student A_77_assignsubmission_file/a/x.ipynb", "Moodle", "77", "a/x.ipynb"),
        ("Student A_77_assignsubmission_file_x_1.ipynb", "Moodle", "77", "x_1.ipynb"),
        ("HW 2_s7_attempt_2027-01-30-15-00-00_x.ipynb", "Blackboard", "HW 2_s7", "x.ipynb"),
        ("HW 2_s7_poging_2027-01-30-15-00-00_x.ipynb", "Blackboard", "HW 2_s7", "x.ipynb"),
        ("55-9 - Student A - Sep 20, 2024 1035 PM/x.ipynb", "Brightspace", "55", "x.ipynb"),
        ("55-9 - A-B C- Sep 2, 2024 905 AM - x - y.ipynb", "Brightspace", "55", "x - y.ipynb"),
        ("55-9 - N01 - A B- Sep 2, 2024 905 AM - x.ipynb", "Brightspace", "55", "x.ipynb"),
        ("11-46 - A01_First_Last_Feb 1, 2027 1035 PM_a_1.ipynb", "Brightspace", "A01", "a_1.ipynb"),
    ],
)
def test_lms_names(wrapper, name, layout, key, file):
    found = sort(wrapper + name)
    (attempt,) = found.attempts
    assert (found.lms.name, attempt.person.key, *map(str, attempt.files)) == (layout, key, file)
    assert attempt.late == ("LATE" in name)


@pytest.mark.parametrize(
    "odd", ["A_7_assignsubmission_file_x.ipynb", "HW_s_attempt_2027-01-30-15-00-00_x.ipynb"]
)
@pytest.mark.parametrize("prefix", ["student_{}_900_", "{}/", "{}-9 - A - Feb 1, 2027 905 PM/"])
def test_one_file_named_like_another_lms_does_not_change_the_layout(prefix, odd):
    found = sort(*(prefix.format(n) + name for n, name in enumerate([odd, "x.ipynb", "y.zip"], 1)))
    assert [attempt.person.key for attempt in found.attempts] == ["1", "2", "3"]


@pytest.mark.parametrize(
    "known, user",
    [
        ({}, None),
        ({"users": {"106": "Two, Student"}}, "106"),
        ({"users": {"7": "Two, Student"}}, "7"),
        ({"users": {"7": "Ets, Rock", "106": "Two, Student"}}, None),
        ({"users": {"7": "Rock, Ets", "106": "Two, Student"}}, "7"),
        ({"users": {"7": "Two, Student"}, "groups": {"rockets7"}}, "106"),
    ],
)
def test_a_canvas_name_with_two_readings_is_settled_by_the_class_or_not_placed(known, user):
    found = sort("rockets_7_106_9004_hw.ipynb", **known)
    assert [attempt.person.key for attempt in found.attempts] == ([user] if user else [])
    assert len(found.unplaced) == (user is None)


def test_moodles_folder_for_those_without_a_group_is_nobodys():
    shared = "Default group_assignsubmission_file/x.ipynb"
    assert list(map(str, sort(shared, "A_1_assignsubmission_file/x.ipynb").unplaced)) == [shared]


def test_blackboard_usernames_that_begin_alike_are_found_in_the_class():
    names = [f"HW_1_s_0{n}_attempt_2027-01-30-15-00-00_x.ipynb" for n in (1, 2)]
    found = sort(*names, users={"s_01": ""})
    assert [attempt.person.user_id for attempt in found.attempts] == ["s_01", "s_02"]


@pytest.mark.parametrize(
    "stamp, clock",
    [
        ("Sep 20, 2024 1035 PM", datetime(2024, 9, 20, 22, 35)),
        ("Sep 20, 2024 1205 AM", datetime(2024, 9, 20, 0, 5)),
        ("Sep 2, 2024 905\u202fAM", datetime(2024, 9, 2, 9, 5)),
        ("20 September 2024 2235", datetime(2024, 9, 20, 22, 35)),
        ("20 août 2024 2235", None),
        ("01-02-2024 2235", None),
        ("0001-01-01 0000", None),
    ],
)
def test_brightspace_dates_are_read_or_left_unknown(stamp, clock):
    assert sort(f"55-9 - Student A - {stamp}/x.ipynb").attempts[0].clock == clock


@pytest.mark.parametrize(
    "names, owners, unplaced",
    [
        (["a/x.ipynb", "b/y.ipynb"], ["a", "b"], []),
        (["class/a/x.ipynb", "class/b/x.ipynb", "notes.txt"], ["a", "b"], ["notes.txt"]),
        (["class/a.ipynb", "class/b.zip", "class/b.pdf"], ["a", "b"], []),
        (["a_hw2_td.ipynb", "HW2 - b.ipynb"], ["a", "b"], []),
        (["a.ipynb", "hw2_td (1).ipynb"], ["a"], ["hw2_td (1).ipynb"]),
        (["a.ipynb", "Untitled3.ipynb"], ["a"], ["Untitled3.ipynb"]),
        (["a.ipynb", "a (1).ipynb", "a_hw2_final_v2.ipynb", "b-Copy1.ipynb"], ["a", "b"], []),
        (["a/hw2_td.ipynb"], ["a"], []),
        (["a/hw2_td.ipynb", "a/scratch.ipynb"], ["a"], []),
        (["a/hw2_td/hw2_td.ipynb"], ["a"], []),
        (["a/start.ipynb", "a/lectures/01.ipynb", "a/assignments/hw2_td/hw2_td.ipynb"], ["a"], []),
        (["submissions/a/hw2_td.ipynb"], ["a"], []),
        (["a_2027_1_hw.ipynb", "b_2027_1_hw.ipynb"], ["a_2027_1_hw", "b_2027_1_hw"], []),
        (["a/hw_1_2_x.ipynb", "b/hw_1_2_x.ipynb"], ["a", "b"], []),
    ],
)
def test_plain_folders(names, owners, unplaced):
    found = sort(*names)
    assert found.lms.name == "plain"
    assert [attempt.person.key for attempt in found.attempts] == owners
    assert list(map(str, found.unplaced)) == unplaced
