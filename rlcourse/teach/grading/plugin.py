"""What `nbgrader_config.py` calls, so that nbgrader's commands grade as ours do."""

import fnmatch

from nbgrader.apps import NbGraderAPI
from nbgrader.converters import Autograde, GenerateAssignment, NbGraderException
from nbgrader.converters.base import BaseConverter
from nbgrader.preprocessors import ClearSolutions, SaveCells
from traitlets.config import Config

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.results import Status
from rlcourse.teach.grading.grade import EXAMINE, SafeAutograde
from rlcourse.teach.grading.release import CheckRelease, UpdateCells
from rlcourse.teach.judging.starter import ClearSolutionsKeepStarter

_source_folders = NbGraderAPI.get_source_assignments


def configure_grading(c: Config) -> None:
    """Install the preprocessors that release, rebuild and examine a notebook."""
    ours = {SaveCells: UpdateCells, ClearSolutions: ClearSolutionsKeepStarter}
    stock = GenerateAssignment.preprocessors.default()
    c.GenerateAssignment.preprocessors = [*(ours.get(step, step) for step in stock), CheckRelease]
    c.Autograde.sanitize_preprocessors = ["rlcourse.teach.grading.rebuild.Rebuild"]
    c.Autograde.autograde_preprocessors = [EXAMINE]
    # nbgrader has no setting for the converter, and its own gives up on a renamed or damaged file
    # before any preprocessor sees it. Courses configured otherwise keep nbgrader's behaviour.
    Autograde.start = _start
    NbGraderAPI.get_source_assignments = _assignments


def _assignments(api: NbGraderAPI) -> set[str]:
    """The formgrader's list, without the folder of hidden checks."""
    return set(_source_folders(api)) - {"checks"}


def _start(stock: Autograde) -> None:
    if EXAMINE not in stock.autograde_preprocessors:
        return BaseConverter.start(stock)
    converter = SafeAutograde(
        coursedir=stock.coursedir,
        config=stock.config,
        log=stock.log,
        force=stock.force,
        create_student=stock.create_student,
    )
    course, wanted = converter.course, stock.coursedir
    student = None if wanted.student_id == "*" else wanted.student_id
    try:
        if stock.config.Execute.get("enabled") is False:
            raise CourseError("--no-execute would give marks for tests that did not run.")
        matches = fnmatch.filter(course.assignments, wanted.assignment_id)
        collected = [name for name in matches if course.submitters(name)]
        errors = 0
        for assignment in collected or [course.assignment(wanted.assignment_id)]:
            summary = converter.grade(assignment, student)
            stock.log.info("%s", summary)
            errors += summary.statuses[Status.ERROR]
        if errors:
            raise CourseError(f"The grader failed on {errors} of the submissions.")
    except CourseError as error:
        stock.log.error("%s", error)
        raise NbGraderException(str(error)) from error
