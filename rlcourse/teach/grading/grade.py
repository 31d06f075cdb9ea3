"""Grading an assignment: the converter behind `rlcourse grade`, `nbgrader autograde` and the
formgrader's button."""

import copy
import difflib
import fnmatch
from contextlib import closing

from joblib import cpu_count
from nbgrader import api
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from tqdm import tqdm
from traitlets import TraitError

from rlcourse.errors import CourseError
from rlcourse.teach.course import CONFIG_FILE, Course, exclusive
from rlcourse.teach.gradebook.record import GRADER_ERROR, Record, grader_digest, tests_digest
from rlcourse.teach.gradebook.results import out_of_date, read_grades
from rlcourse.teach.grading.release import register
from rlcourse.teach.grading.settings import Grader
from rlcourse.teach.grading.store import Store
from rlcourse.teach.grading.summary import Summary, summarise
from rlcourse.teach.grading.template import instantiate, load_template
from rlcourse.teach.grading.worker import Job, grade_in_parallel

EXAMINE = "rlcourse.teach.grading.examine.Examine"


def grade(
    course: Course,
    assignment: str,
    jobs: int | None = None,
    student: str | None = None,
    force: bool = False,
    trusted: bool = False,
) -> Summary:
    """Grade what is new or changed in `submitted/`. Print the summary to see what needs doing."""
    config = copy.deepcopy(course.config)
    if jobs:
        config.Grader.jobs = jobs
    if trusted:
        config.Grader.trusted = True
    converter = SafeAutograde(coursedir=course.coursedir, config=config, force=force)
    return converter.grade(course.assignment(assignment), student)


class SafeAutograde(Autograde):
    """nbgrader's Autograde, but it goes by students' folders, in parallel, and resumes."""

    @property
    def course(self) -> Course:
        """The course, cut loose from the nbgrader application so that a worker can be sent it."""
        folders = self.coursedir.trait_values(config=True)
        return Course(self.config, CourseDirectory(**folders))

    def grade(self, assignment: str, student: str | None) -> Summary:
        course = self.course
        try:
            settings = Grader(config=self.config)
        except TraitError as error:
            raise CourseError(f"{CONFIG_FILE}: {error}") from error
        try:
            with exclusive(course):
                students = self._students(assignment, student)
                job = self.job(assignment, settings)
                register(course, job.template)
                with course.gradebook() as book:
                    due = self._due(book, job, students)
                    self._grade(book, job, due, settings.jobs or cpu_count())
                return summarise(course, assignment, len(due), students if student else None)
        except DatabaseError as error:
            raise CourseError(f"The gradebook cannot be used: {error.orig}") from error

    def _students(self, assignment: str, wanted: str | None) -> list[str]:
        students = everyone = self.course.submitters(assignment)
        if wanted:
            students = [wanted] if wanted in students else fnmatch.filter(students, wanted)
        if not students:
            folder = self.course.submitted(wanted or "<student>", assignment)
            near = " or ".join(difflib.get_close_matches((wanted or "").lower(), everyone))
            hint = f"Did you mean {near}?" if near else "Has it been collected?"
            raise CourseError(f"There is nothing to grade in {folder}. {hint}")
        excluded = self.coursedir.student_id_exclude.split(",")
        return [student for student in students if student not in excluded]

    def job(self, assignment: str, settings: Grader) -> Job:
        """What a worker needs in order to grade any student."""
        course = self.course
        tests = tests_digest(course, assignment)
        template = load_template(course, assignment)
        steps = [*self.sanitize_preprocessors, *self.autograde_preprocessors]
        if EXAMINE not in steps:
            raise CourseError(f"{CONFIG_FILE} must call configure_grading(c).")
        sandbox = settings.sandbox(course, template.modules)
        return Job(
            course,
            template,
            tests,
            grader_digest(sandbox.limits),
            sandbox,
            instantiate(steps, self.config),
            self.exclude_overwriting.get(assignment, []),
        )

    def _due(self, book: api.Gradebook, job: Job, students: list[str]) -> list[str]:
        """Those whose marks are not from the present files, tests and limits."""
        if not self.create_student:
            known = {student for (student,) in book.db.query(api.Student.id)}
            if strangers := [student for student in students if student not in known]:
                raise CourseError(f"These are not in the gradebook: {', '.join(strangers)}.")
        assignment = job.template.name
        grades = read_grades(book, assignment)

        def is_due(student: str) -> bool:
            record = Record.load(job.course.records(student, assignment))
            rebuilt = job.course.autograded(student, assignment) / f"{assignment}.ipynb"
            folder = job.course.submitted(student, assignment)
            return (
                record is None
                or record.failure == GRADER_ERROR
                or not (record.failure or rebuilt.exists())
                or record.grader != job.grader
                or bool(out_of_date(record, folder, job.tests, grades[student]))
            )

        return students if self.force else list(filter(is_due, students))

    def _grade(self, book: api.Gradebook, job: Job, due: list[str], workers: int) -> None:
        if not due:
            return
        assignment = job.template.name
        store = Store(job.course, book, assignment)
        self.run_pre_convert_hook()
        with closing(grade_in_parallel(job, due, min(workers, len(due)))) as outcomes:
            for outcome in _Bar(outcomes, assignment, len(due), unit=" students", disable=None):
                store.save(outcome)
                if self.coursedir.groupshared:
                    self.set_permissions(assignment, outcome.student)
        self.run_post_convert_hook()


class _Bar(tqdm):
    monitor_interval = 0  # no thread, as the workers are about to be forked
