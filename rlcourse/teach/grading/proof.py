"""Proving an assignment before it goes out: the grader is run on the reference, and on a blank."""

import contextlib

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.record import Mark, Record, split_key
from rlcourse.teach.grading.job import INSTRUCTOR, GradingJob
from rlcourse.teach.grading.reading import Submission, as_handed_in, read_notebook
from rlcourse.teach.grading.settings import Grader
from rlcourse.teach.grading.template import Template


def prove(course: Course, templates: list[Template]) -> list[str]:
    """Raise unless the reference gets every automatic mark. Return notes for the instructor."""
    assignment = templates[0].assignment
    settings = Grader.of(course)
    settings.trusted = True  # the code is the instructor's; it is still isolated where it can be
    job = GradingJob(course, templates, settings.sandbox(course, templates))
    with contextlib.closing(job.sandbox.launcher):
        lost = [m for m in _marks(job, solved=True) if m["score"] != m["max_score"]]
        if lost:
            raise CourseError(
                f"{assignment} was not released, because its own answers lose marks:\n"
                + "\n".join(map(_explained, lost))
            )
        free = [mark for mark in _marks(job, solved=False) if mark["score"]]
    return [
        f"{assignment}: a notebook with no answers earns {mark['score']:g} of "
        f"{mark['max_score']:g} for {_name(mark)}."
        for mark in free
    ]


def _marks(job: GradingJob, solved: bool) -> list[Mark]:
    """The automatic marks of the source notebooks, or of the released ones."""
    record = Record("", "", "")
    try:
        submissions = {}
        for template in job.templates:
            source = job.course.source(job.assignment, template.name)
            notebook = read_notebook(source) if solved else as_handed_in(template.released)
            submissions[template.name] = Submission(notebook, {}, [], [], [])
        job.examine(INSTRUCTOR, submissions, record)
    except Exception as error:  # whatever would be a grader error for the class
        cause = str(error) if isinstance(error, CourseError) else f"{error!r}."
        raise CourseError(
            f"{job.assignment} was not released: it cannot be graded. {cause}"
        ) from error
    return [mark for mark in record.marks if not mark["manual"]]


def _name(mark: Mark) -> str:
    return split_key(mark["cell"])[1]


def _explained(mark: Mark) -> str:
    why = next(part["message"] for part in mark["parts"] if part["points"] < part["max_points"])
    return f"  {_name(mark)}: {mark['score']:g} of {mark['max_score']:g}. {why}"
