"""A course of two tiny assignments, work to hand in, and each LMS's way of naming it."""

import csv
import io
import json
import time
import zipfile
from contextlib import chdir, contextmanager
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rlcourse.cli import main
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release

REPOSITORY = Path(__file__).parents[2]
HW = "hw1_sums"
SECRET = "PRIVATE_51c2e8"


def cell(make, name, source, points=None, solution=False):
    role = {"grade_id": name, "grade": points is not None, "solution": solution}
    role |= {"locked": not solution, "schema_version": 3, "task": False}
    role |= {} if points is None else {"points": points}
    return make(source, id=name, metadata={"nbgrader": role})


def exercise(name, factor, points):
    answer = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {factor} * x  # {SECRET}\n"
    hidden = f"### BEGIN HIDDEN TESTS\nassert {name}(3) == {3 * factor}, '{SECRET}'\n"
    return [
        cell(new_markdown_cell, f"about_{name}", rf"Compute $\gamma = {factor}x$."),
        cell(new_code_cell, name, answer + "    ### END SOLUTION", solution=True),
        cell(new_code_cell, f"test_{name}", hidden + "### END HIDDEN TESTS", points),
    ]


def make_course(root):
    """hw1_sums has `double` (6 points), `triple` (2) and a written answer (2)."""
    written = cell(new_markdown_cell, "why", SECRET, points=2, solution=True)
    sources = {
        HW: [*exercise("double", 2, 6), *exercise("triple", 3, 2), written],
        "hw2_more": exercise("tenfold", 10, 1),
    }
    for name, cells in sources.items():
        (root / "solutions" / name).mkdir(parents=True)
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, root / "solutions" / name / f"{name}.ipynb")
    config = (REPOSITORY / CONFIG_FILE).read_text(encoding="utf-8")
    (root / CONFIG_FILE).write_text(f'{config}c.Term.timezone = "Europe/Berlin"\n', "utf-8")
    course = Course.find(root)
    release(course)
    return course


def configure(course, line):
    with open(course.root / CONFIG_FILE, "a", encoding="utf-8") as config:
        config.write(f"{line}\n")
    return Course.find(course.root)


def work(course, points=8, assignment=HW, **cells):
    """A notebook that earns 8, 6, 2 or 0. Unless `why` is given, nothing awaits a person."""
    notebook = json.loads(course.released(assignment).read_bytes())
    answers = {
        "double": f"def double(x):\n    return {2 if points >= 6 else 0} * x",
        "triple": f"def triple(x):\n    return {3 if points in (2, 8) else 0} * x",
    } | cells
    for entry in notebook["cells"]:
        entry["source"] = answers.get(entry["id"], entry["source"])
    return json.dumps(notebook).encode()


def zipped(files, date=(2027, 2, 1, 12, 0, 0)):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, date), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def download(course, files, **options):
    path = course.root / "download.zip"
    path.write_bytes(zipped(files, **options))
    return path


def in_place(course, assignment=HW):
    """What is to be graded: student -> file -> bytes."""
    return {
        student: {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file() and ".attempt" not in path.parts
        }
        for student in course.submitters(assignment)
        for folder in [course.submitted(student, assignment)]
    }


def kept(course):
    """The contents of every file under submitted/."""
    return {p.read_bytes() for p in (course.root / "submitted").rglob("*") if p.is_file()}


def run(root, *arguments, fails=False):
    """The output of `rlcourse ARGUMENTS`."""
    with chdir(root):
        outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(outcome.exit_code) == fails, outcome.output
    return outcome.output


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return {row["student_id"]: row for row in csv.DictReader(file)}


def moodle(name, participant):
    return f"{name}_{participant}_assignsubmission_file/x.ipynb"


def worksheet(course, *rows):
    path = course.root / "worksheet.csv"
    lines = [f"Participant {n},{name},{email},,10" for n, name, email in rows]
    header = "Identifier,Full name,Email address,Grade,Maximum Grade"
    path.write_text("\n".join([header, *lines]), encoding="utf-8")
    return path


def sheet(course, *lines, name="sheet.csv"):
    path = course.root / name
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def filled_in(course, template, title="Grade", assignment=HW):
    """The column that `export --template` fills, and what the command says."""
    output = run(course.root, "export", assignment, "--to", "up.csv", "--template", template)
    with open(course.root / "up.csv", encoding="utf-8", newline="") as file:
        return [row[title] for row in csv.DictReader(file)], output


def totals(course, assignment=HW):
    return {result.student_id: result.total for result in load_results(course, assignment)}


def graded_now(course, assignment=HW):
    return grade(course, assignment, jobs=1, trusted=True).graded_now


@contextmanager
def computer_in(zone):
    """Sets this computer's time zone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        try:
            yield
        finally:
            patch.undo()
            time.tzset()
