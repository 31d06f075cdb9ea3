"""A course that version 0.1.1 (commit f6b53fc) graded and marked, with what it then exported."""

import csv
import shutil
from pathlib import Path

import pytest
from sqlalchemy import update

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.record import Format
from rlcourse.teach.grading.grade import grade
from tests.grading.classroom import Work, command, results


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("course_of_format_1.zip"), tmp_path)
    return Course.find(tmp_path)


def exported(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = {row.pop("student_id"): row for row in csv.DictReader(file)}
    columns = [name for name in rows["marked"] if name != "notes"]
    return {student: [row[name] for name in columns] for student, row in rows.items()}


def test_every_status_mark_and_diagnosis_is_there_without_a_regrade(old):
    before = results(old)
    for path in old.root.glob("autograded/*/.*/result.json"):
        path.unlink()
    command(old.root, "rlcourse", "export", "toy", "--to", "now.csv")
    assert exported(old.root / "now.csv") == exported(old.root / "exported.csv")
    assert results(old) == before and results(old, "plain")["marked"].total == 4
    assert before["repaired"].exercises[0].parts[1].message == "That is not it."
    assert [*before["marked"].comments.values()] == ["Nearly."]
    assert "comment on why is stale" in before["restated"].flags[1]
    assert "earlier grading gave 6" in before["corrupted"].flags[0]


def test_manual_marks_stand_through_the_first_regrade(old):
    before = results(old)
    Work(old).write("why", "Because.").hand_in("corrupted")
    assert grade(old, "toy").graded_now == 9
    after = results(old)
    assert (after.pop("corrupted").total, after.pop("changed").total) == (6.5, 4.5)
    assert {s: (r.status, r.total) for s, r in after.items()} == {
        s: (before[s].status, before[s].total) for s in after
    }


def test_a_record_that_was_out_of_date_stays_so(old):
    checks = old.solutions / "checks" / "toy.py"
    checks.write_bytes(checks.read_bytes().replace(b'"largest", max', b'"largest", min'))
    assert results(old)["marked"].status == "not graded"


def test_a_later_format_is_refused(old):
    results(old)
    with old.gradebook() as book:
        book.db.execute(update(Format).values(version=99))
        book.db.commit()
    with pytest.raises(CourseError, match="newer rlcourse"):
        results(old)
