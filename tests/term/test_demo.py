"""The demo, and the report and the Gradescope autograder on the class that it grades."""

import json
import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.grading.sandbox import isolation
from rlcourse.teach.publish import demo, gradescope
from rlcourse.teach.publish.init import init
from rlcourse.teach.term.generated import submissions
from rlcourse.teach.term.sections import Sections
from tests.publish.courses import MARKER, plant_markers
from tests.term.small_course import HW, run, table, work

TD = demo.ASSIGNMENT


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The demo's course and output, with markers planted in all that is private."""

    def marked_init(directory):
        init(directory)
        plant_markers(directory)
        for name in "submitted", "release":
            shutil.rmtree(directory / name)

    def unmarked_class(*arguments, **options):
        """Generated answers are edits of the solutions, and a student may see their own."""
        for student in submissions(*arguments, **options):
            files = {
                name: data.replace(MARKER.encode(), b"") for name, data in student.files.items()
            }
            yield replace(student, files=files)

    folder = tmp_path_factory.mktemp("shown")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "init", marked_init)
        patch.setattr(demo, "submissions", unmarked_class)
        output = run(folder, "demo", "--students", 8)
    return Course.find(folder / "demo"), output


def unpacked(course, assignment, folder, *options):
    """The folders that Gradescope makes from the zip, with this Python in place of setup.sh's."""
    run(course.root, "gradescope", assignment, folder / "autograder.zip", *options)
    with zipfile.ZipFile(folder / "autograder.zip") as archive:
        archive.extractall(folder / "source")
        mode = archive.getinfo("run_autograder").external_attr >> 16
    shutil.copyfile(folder / "source" / "run_autograder", folder / "run_autograder")
    (folder / "run_autograder").chmod(mode)
    (folder / "env").symlink_to(sys.prefix)
    (folder / "submission").mkdir()
    return folder / "results" / "results.json"


def test_the_demo_writes_grades_and_says_what_to_open(shown):
    course, output = shown
    rows = table(course.root / "grades.csv").values()
    assert len(rows) == 9
    assert {"graded", "unreadable", "missing", "awaiting manual marks"} <= {
        row["status"] for row in rows
    }
    assert len({row["auto_score"] for row in rows}) > 2
    named = [word for word in output.partition("Now open")[2].split() if word.startswith("demo/")]
    assert len(named) == 4 and all((course.root.parent / name).is_file() for name in named)


def test_nothing_private_is_in_the_release_or_the_feedback(shown):
    root = shown[0].root
    files = [*root.glob("feedback/*/*/*"), *root.glob("release/*/*")]
    assert len(files) == 11  # with the two files of examples
    for path in files:
        text = path.read_text(encoding="utf-8")
        assert not any(word in text for word in (MARKER, "Traceback", "teach.hidden"))


def test_feedback_holds_each_diagnosis(shown):
    course = shown[0]
    for result in load_results(course, TD):
        path = course.feedback(result.student_id, TD) / f"{TD}.html"
        for part in (p for exercise in result.exercises for p in exercise.parts if p.mistake):
            text = BeautifulSoup(path.read_bytes(), "html.parser").text
            lines = part.message.replace("`", "").splitlines()
            assert all(line.strip() in text for line in lines)


def test_the_report_counts_students_and_links_mistakes_to_lectures(shown):
    course = shown[0]
    soup = BeautifulSoup((course.root / "reports" / f"{TD}.html").read_bytes(), "html.parser")
    results = [result for result in load_results(course, TD) if result.exercises]
    find = Sections(course.root).find
    students, links = defaultdict(set), defaultdict(set)
    for result in results:
        for part in (p for exercise in result.exercises for p in exercise.parts if p.mistake):
            students[part.mistake.lower()].add(result.student_id)
            links[part.mistake.lower()].add(find(part.section).id)
    rows = {row.td.contents[0].lower(): row for row in soup.select("tr:has(.link)")}
    assert rows and rows.keys() == students.keys()
    for label, row in rows.items():
        assert int(row.select_one(".n").contents[0]) == len(students[label])
        assert {link["popovertarget"] for link in row.select(".link")} == links[label]
        assert all(soup.select(f"#{section}[popover] p")[1:] for section in links[label])
    first = [result.exercises[0] for result in results]
    rate = sum(exercise.score == exercise.max_score for exercise in first) / len(first)
    assert soup.select_one("td:has(.bar) + td").text == f"{rate:.0%}"


def test_gradescope_gives_the_same_marks(shown, tmp_path):
    course = shown[0]
    output = unpacked(course, TD, tmp_path, "--trusted")
    judged = [result for result in load_results(course, TD) if result.exercises]
    result = min(judged, key=lambda result: result.auto_score)
    for notebook in course.submitted(result.student_id, TD).glob("*.ipynb"):
        shutil.copy(notebook, tmp_path / "submission")
    subprocess.run([tmp_path / "run_autograder"], check=True, capture_output=True)
    tests = json.loads(output.read_bytes())["tests"]
    assert [(test["name"], test["score"], test["max_score"]) for test in tests] == [
        (e.name, e.score, e.max_score) for e in result.exercises if not e.manual
    ]
    assert MARKER.encode() not in output.read_bytes()


def test_gradescope_tells_a_student_at_once_that_a_file_is_unreadable(course, tmp_path):
    output = unpacked(course, HW, tmp_path, "--trusted")
    (tmp_path / "submission" / "x.ipynb").write_bytes(work(course)[:100])
    gradescope.run(tmp_path)
    results = json.loads(output.read_bytes())
    assert results["visibility"] == "visible" and "could not be graded" in results["output"]


def test_gradescope_gives_no_mark_where_it_cannot_isolate(course, tmp_path, monkeypatch):
    output = unpacked(course, HW, tmp_path)
    (tmp_path / "submission" / "x.ipynb").write_bytes(work(course))
    monkeypatch.setattr(isolation, "why_unavailable", lambda: "no Landlock")
    with pytest.raises(CourseError, match="cannot be isolated"):
        gradescope.run(tmp_path)
    assert not output.exists()


def test_the_demo_runs_again_but_removes_only_its_own_files(shown, tmp_path):
    folder = shutil.copytree(shown[0].root, tmp_path / "demo")
    (folder / "notes.txt").write_text("mine", encoding="utf-8")
    demo.clear(folder)
    assert not (folder / "submitted").exists() and (folder / "notes.txt").exists()
    init(folder)
    (folder / "submitted" / "real" / TD).mkdir(parents=True)
    assert "not the demo's work" in run(tmp_path, "demo", fails=True)
    (folder / demo.MARKER).unlink()
    assert "not a demo's folder" in run(tmp_path, "demo", fails=True)
    assert (folder / "submitted" / "real").exists()
