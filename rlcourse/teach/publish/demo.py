"""The whole cycle, on a generated class, in a course folder of its own."""

import csv
import os
import re
import shlex
import shutil
import sys
import zipfile
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path

import click
from nbgrader import api

from rlcourse.errors import CourseError
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.publish.init import CONTENTS, init
from rlcourse.teach.term.feedback import page_path
from rlcourse.teach.term.generated import Generated, submissions

ASSIGNMENT = "hw2_td"
MARKER = ".rlcourse-demo"
DOWNLOAD, SHEET = "canvas_download.zip", "canvas_gradebook.csv"
GRADES, UPLOAD = "grades.csv", "canvas_upload.csv"
FOLDERS = ("release", "submitted", "autograded", "feedback", "reports", "exchange", "fetched")
OURS = (*CONTENTS, *FOLDERS, "gradebook.db", DOWNLOAD, SHEET, GRADES, UPLOAD)
FIRST_USER_ID = 5001
# With an exchange of its own, so that every button of the formgrader can be tried.
SETTINGS = """c.Term.late_penalty = 10
c.CourseDirectory.course_id = "demo"
c.Exchange.root = __file__.removesuffix("nbgrader_config.py") + "exchange"
c.Exchange.cache = c.Exchange.root + "/cache"
c.Exchange.assignment_dir = "fetched"
"""


def demo(directory: Path, students: int) -> None:
    """Runs the commands that an instructor would, and shows each."""
    clear(directory)
    init(directory)
    with chdir(directory):
        with open(CONFIG_FILE, "a", encoding="utf-8") as config:
            config.write(SETTINGS)
        Path("exchange").mkdir()
        Path("fetched").mkdir()
        course = Course.find()
        _run("release", ASSIGNMENT)
        click.echo(f"\nGenerating {students} students, some with damaged notebooks, as {DOWNLOAD}.")
        write_canvas(course.root, submissions(course, ASSIGNMENT, students, damaged=0.25))
        _run("collect", ASSIGNMENT, DOWNLOAD, "--roster", SHEET)
        _run("due", ASSIGNMENT, "2027-02-01 23:59")
        _run("grade", ASSIGNMENT, "--trusted")
        left = _mark_written_answers(course)
        click.echo(f"\nGave the written answers generated marks, and left {left} for you to mark.")
        _run("feedback", ASSIGNMENT)
        _run("export", ASSIGNMENT, "--to", GRADES)
        _run("export", ASSIGNMENT, "--to", UPLOAD, "--template", SHEET)
        _run("report", ASSIGNMENT)
        page = page_path(course, _most_instructive(course), ASSIGNMENT).relative_to(course.root)
    click.secho("\nNow open:", bold=True)
    for path, what in (
        (Path("reports", f"{ASSIGNMENT}.html"), "how the class did, and what to teach again"),
        (page, "one student's feedback"),
        (Path(GRADES), "every status and mark"),
        (Path(UPLOAD), "the sheet to upload to Canvas"),
    ):
        click.echo(f"  {directory / path}\n      {what}")
    click.echo("To mark the written answers that are left:")
    click.echo(f"  cd {shlex.quote(str(directory))} && {_program()} mark {ASSIGNMENT}")


def _program() -> str:
    """How to type our command. `make demo` runs it from an environment that is not active."""
    found = shutil.which("rlcourse")
    is_ours = found and Path(found).parent == Path(sys.executable).parent
    return "rlcourse" if is_ours else f"{shlex.quote(sys.executable)} -m rlcourse"


def write_canvas(folder: Path, generated: Iterable[Generated]) -> None:
    """The two files that Canvas would give: every 12th student is late, and one more is absent."""
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 2 (902)"],
        ["    Points Possible", "", "", "", "", "100.00"],
    ]
    user = FIRST_USER_ID
    with zipfile.ZipFile(folder / DOWNLOAD, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in generated:
            name = f"{student.first_name} {student.last_name}"
            rows.append([name, str(user), "", student.student_id, "Demo", ""])
            late = "_LATE" if user % 12 == 0 else ""
            for n, (file, content) in enumerate(student.files.items()):
                prefix = f"{student.student_id}{late}_{user}_{10 * user + n}"
                archive.writestr(f"{prefix}_{file}", content)
            user += 1
    rows.append(["Student Absent", str(user), "", "absent", "Demo", ""])
    with open(folder / SHEET, "w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows(rows)


def clear(directory: Path) -> None:
    """Removes what an earlier demo wrote, unless real work has been collected there since."""
    occupied = any(directory.iterdir()) if directory.is_dir() else directory.exists()
    if occupied and not (directory / MARKER).is_file():
        raise CourseError(f"{directory} exists and is not a demo's folder. Name a new one.")
    for folder in directory.glob("submitted/*/*"):
        if not re.fullmatch(r"student\d+_\d+", folder.parent.name):
            raise CourseError(f"{folder} is not the demo's work. Name a new folder for the demo.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        note = "`rlcourse demo` made this course, and replaces it when it is run again.\n"
        (directory / MARKER).write_text(note, encoding="utf-8")
        for path in (directory / name for name in OURS):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            elif os.path.lexists(path):
                path.unlink()
    except OSError as error:
        raise CourseError(f"Cannot prepare {directory}: {error}") from error


def _run(*arguments: str) -> None:
    main = click.get_current_context().find_root().command
    click.secho(f"\n$ rlcourse {shlex.join(arguments)}", bold=True)
    main(arguments, standalone_mode=False)


def _mark_written_answers(course: Course) -> int:
    """Stands in for an evening of marking. Returns how many it left."""
    with course.gradebook() as book:
        waiting = book.db.query(api.Grade).filter(api.Grade.needs_manual_grade).all()
        waiting.sort(key=lambda grade: grade.student.id)
        marked = waiting[: len(waiting) - min(2, len(waiting) // 2)]
        for n, grade in enumerate(marked):
            grade.manual_score = grade.max_score * (0.5 if n % 3 == 0 else 1.0)
            grade.needs_manual_grade = False
            comment = book.find_comment(grade.name, ASSIGNMENT, ASSIGNMENT, grade.student.id)
            comment.manual_comment = (
                "A generated comment. Yours can hold maths, "
                r"such as $\delta = R + \gamma V(S') - V(S)$."
            )
        book.db.commit()
    return len(waiting) - len(marked)


def _most_instructive(course: Course) -> str:
    """The student whose page shows most of what a page can."""
    return max(
        load_results(course, ASSIGNMENT),
        key=lambda result: (
            result.score is not None,
            any(part.mistake for exercise in result.exercises for part in exercise.parts),
            bool(result.repairs),
            bool(result.exercises),
            result.score or 0,
        ),
    ).student_id
