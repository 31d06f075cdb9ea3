"""The autograder for Gradescope: writing its zip and, run as a module, grading inside it."""

import json
import re
import shutil
import stat
import sys
import tempfile
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from rlcourse.errors import CourseError
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.gradebook.digests import seed_for
from rlcourse.teach.gradebook.results import ExerciseMark, Status, StudentResult, load_results
from rlcourse.teach.gradebook.seed import SEED_FILE
from rlcourse.teach.gradebook.settings import Term
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.proof import prove
from rlcourse.teach.grading.template import load_templates
from rlcourse.teach.publish.files import copy_files, visible_files
from rlcourse.teach.publish.package import copy_package
from rlcourse.teach.term.collect import collect
from rlcourse.teach.term.output import figure, new_zip

SCRIPTS = Path(__file__).with_name("scripts")
STUDENT = "student"
# Added to the course's settings, which were written for the instructor's own computer.
OVERRIDES = """
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.db_url = "sqlite:///" + __file__.removesuffix("{config}") + "gradebook.db"
c.Grader.trusted = {trusted}
# Gradescope's defaults are 768 MB, and ten minutes of half a processor.
c.Grader.setdefault("container_mb", 768)
c.Grader.setdefault("total_seconds", 200)
"""


def write_autograder(course: Course, assignment: str, file: Path, *, trusted: bool = False) -> None:
    """Zips the package, one assignment and the checks, with the scripts that Gradescope runs."""
    assignment = course.assignment(assignment)
    prove(course, load_templates(course, assignment))  # Faults show here, not on Gradescope.
    Term.of(course.config)
    with tempfile.TemporaryDirectory() as scratch, new_zip(file, "autograder") as archive:
        source = Path(scratch)
        copy_package(source / "package", teach=True)
        for folder in assignment, "checks":
            files = [f for f in visible_files(course.solutions / folder) if f.suffix != ".pyc"]
            copy_files(files, course.solutions, source / "course" / "solutions")
        if seed_for(course, assignment):  # or each submission would draw tasks of its own
            copy_files([course.root / SEED_FILE], course.root, source / "course")
        for path in visible_files(source):
            archive.write(path, path.relative_to(source))
        config = (course.root / CONFIG_FILE).read_bytes()
        overrides = OVERRIDES.format(config=CONFIG_FILE, trusted=trusted)
        archive.writestr(f"course/{CONFIG_FILE}", config + overrides.encode())
        archive.writestr("python-version", "{}.{}".format(*sys.version_info))
        archive.writestr("constraints.txt", _installed_versions())
        for script in SCRIPTS.iterdir():
            entry = zipfile.ZipInfo(script.name)
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o755) << 16  # Unix
            archive.writestr(entry, script.read_text(encoding="utf-8"))


def _installed_versions() -> str:
    """Pins the libraries that the instructor grades with, so that the marks are the same."""
    pins = []
    for requirement in metadata.requires("rlcourse") or []:
        name = re.split(r"[^\w.-]", requirement)[0]
        with suppress(metadata.PackageNotFoundError):
            pins.append(f"{name}=={metadata.version(name).partition('+')[0]}\n")
    return "".join(pins)


def run(root: Path) -> None:
    """Grades `root/submission` and writes `root/results/results.json`.

    If the fault is not the student's it raises and writes nothing, which Gradescope shows as a
    failed autograder and not as a mark.
    """
    output = root / "results" / "results.json"
    output.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        course = Course.find(shutil.copytree(root / "source" / "course", Path(scratch, "course")))
        (assignment,) = course.assignments
        try:
            collect(course, assignment, root / "submission", student=STUDENT, force=True)
        except CourseError as error:
            result = StudentResult(STUDENT, 0, status=Status.UNREADABLE, reason=str(error))
        else:
            print(grade(course, assignment, jobs=1))
            (result,) = load_results(course, assignment)
        if result.auto_score is None and result.status != Status.UNREADABLE:
            for log in course.records(STUDENT, assignment).glob("*.log"):
                print(log.read_text(encoding="utf-8"))  # Only instructors see this.
            raise CourseError(f"{result.status}: {result.reason}")
    output.parent.mkdir(exist_ok=True)
    output.write_text(json.dumps(_results(result), indent=1), encoding="utf-8")


def _results(result: StudentResult) -> dict[str, Any]:
    """Marks wait until grades are published: seen at once, they could be probed by resubmitting."""
    report: dict[str, Any] = {"output_format": "text", "stdout_visibility": "hidden"}
    if result.auto_score is None:
        message = f"This submission could not be graded. {result.reason} Please submit again."
        return report | {"score": 0, "output": message, "visibility": "visible"}
    message = "Your notebook was graded. The marks appear when your instructor publishes them."
    return report | {
        "output": "\n".join([message, *result.repairs]),
        "tests": [_test(exercise) for exercise in result.exercises if not exercise.manual],
    }


def _test(exercise: ExerciseMark) -> dict[str, Any]:
    lines = [
        f"{part.name}: {figure(part.points)} of {figure(part.max_points)}. {part.message}"
        for part in exercise.parts
    ]
    again = {part.section for part in exercise.parts if part.section}
    lines += [f"To read again: lectures/{section}" for section in sorted(again)]
    return {
        "name": exercise.name,
        "score": exercise.score,
        "max_score": exercise.max_score,
        "output": "\n".join(lines),
        "output_format": "text",
        "visibility": "after_published",
    }


if __name__ == "__main__":
    try:
        run(Path.cwd())
    except CourseError as problem:
        sys.exit(f"No mark was given. {problem}")
