"""Grading an assignment: the converter behind `rlcourse grade`, `nbgrader autograde` and the
formgrader's button."""

import contextlib
import copy
import difflib
import fnmatch

from nbgrader import api
from nbgrader.converters import Autograde
from tqdm import tqdm

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.files import digest, write_whole
from rlcourse.teach.gradebook.arrangements import shared_work
from rlcourse.teach.gradebook.cells import register
from rlcourse.teach.gradebook.changes import regraded
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.record import GRADER_ERROR
from rlcourse.teach.gradebook.results import Status, load_results, out_of_date
from rlcourse.teach.gradebook.rows import read_grades, read_records
from rlcourse.teach.gradebook.rubrics import follow_source
from rlcourse.teach.gradebook.store import Store
from rlcourse.teach.gradebook.timestamps import TIMESTAMP_FILE, read_timestamp
from rlcourse.teach.grading.job import ERROR_LOG, GradingJob, Outcome
from rlcourse.teach.grading.patches import as_nbgrader_error, assignments_handed_in
from rlcourse.teach.grading.settings import Grader
from rlcourse.teach.grading.summary import Summary, summarise
from rlcourse.teach.grading.template import load_templates
from rlcourse.teach.grading.worker import grade_in_parallel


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
    """nbgrader's Autograde, but it goes by students' folders, in parallel, and resumes.

    nbgrader's own gives up on a renamed or damaged file before any preprocessor sees it.
    """

    def start(self) -> None:
        student = None if self.coursedir.student_id == "*" else self.coursedir.student_id
        with as_nbgrader_error(self):
            if self.config.Execute.get("enabled") is False:
                raise CourseError("--no-execute would give marks for tests that did not run.")
            failures = 0
            for assignment in assignments_handed_in(self):
                summary = self.grade(assignment, student)
                self.log.info("%s", summary)
                failures += summary.statuses[Status.ERROR]
                if summary.statuses.total() == summary.statuses[Status.UNREADABLE] == 1:
                    failures += bool(student)  # the formgrader's button must not say "Success"
            if failures:
                raise CourseError(f"{failures} of the submissions got no marks.")

    def grade(self, assignment: str, student: str | None) -> Summary:
        course = Course.of(self)
        settings = Grader.of(course)
        with exclusive(course):
            with open_store(course) as book:
                shared = shared_work(book, assignment)
            students = self._students(course, assignment, student, shared)
            templates = load_templates(course, assignment)
            job = GradingJob(course, templates, settings.sandbox(course, templates))
            with open_store(course) as book:
                before = read_grades(book, assignment)
                register(book, assignment, {each.name: each.full for each in templates})
                follow_source(course, book, assignment)
                due, store = self._due(book, job, students), Store(book, assignment)
                self._grade(store, job, due, min(settings.workers, len(due)))
                results = load_results(course, assignment, students if student else None)
                store.note_lateness(results)
            # Unreadable work keeps its old marks, so it would be listed in every run.
            changes = regraded(before, [r for r in results if r.exercises or r.work_of in due])
            return summarise(assignment, len(due), results, changes)

    def _students(
        self, course: Course, assignment: str, wanted: str | None, shared: dict[str, str]
    ) -> list[str]:
        """The ids whose folders are to be graded. A group has just one."""
        submitters = set(course.submitters(assignment))
        shared = {student: work for student, work in shared.items() if work in submitters}
        students = everyone = sorted({*submitters, *shared})
        if wanted:
            students = [wanted] if wanted in students else fnmatch.filter(students, wanted)
        if not students:
            folder = course.submitted(wanted or "<student>", assignment)
            near = " or ".join(difflib.get_close_matches((wanted or "").lower(), everyone))
            hint = f"Did you mean {near}?" if near else "Has it been collected?"
            raise CourseError(f"There is nothing to grade in {folder}. {hint}")
        excluded = self.coursedir.student_id_exclude.split(",")
        return sorted({shared.get(s, s) for s in students if s not in excluded})

    def _due(self, book: api.Gradebook, job: GradingJob, students: list[str]) -> list[str]:
        """Those whose marks are not from the present files, tests and limits."""
        if not self.create_student:
            known = {student for (student,) in book.db.query(api.Student.id)}
            if strangers := [student for student in students if student not in known]:
                raise CourseError(f"These are not in the gradebook: {', '.join(strangers)}.")
        due, grades = set(students), read_grades(book, job.assignment)
        for student, record in () if self.force else read_records(book, job.assignment):
            rebuilt = job.course.autograded(student, job.assignment)
            folder = job.course.submitted(student, job.assignment)
            if (
                student in due
                and record.failure != GRADER_ERROR
                and record.grader == job.grader
                and (
                    record.failure
                    or all((rebuilt / f"{t.name}.ipynb").exists() for t in job.templates)
                )
                and not out_of_date(record, folder, job.tests, grades[student])
            ):
                due.remove(student)
        return sorted(due)

    def _grade(self, store: Store, job: GradingJob, due: list[str], workers: int) -> None:
        if not due:
            return
        self.run_pre_convert_hook()
        with contextlib.closing(grade_in_parallel(job, due, workers)) as outcomes:
            for outcome in _Bar(outcomes, job.assignment, len(due), unit=" students", disable=None):
                _save(store, job, outcome)
                if self.coursedir.groupshared:
                    self.set_permissions(job.assignment, outcome.student)
        self.run_post_convert_hook()


def _save(store: Store, job: GradingJob, outcome: Outcome) -> None:
    """The notebooks first. The commit that follows is what says that the student is done."""
    course, student, record = job.course, outcome.student, outcome.record
    folder, notes = (
        place(student, job.assignment) for place in (course.autograded, course.records)
    )
    old = store.record_of(student)
    rewritten = old is not None and bool(outcome.notebooks) and old.answers != record.answers
    if old and outcome.notebooks and old.files != record.files:
        store.withdraw(old)
    for name, text in outcome.notebooks.items():
        path = folder / f"{name}.ipynb"
        if old and rewritten and path.exists():
            earlier = notes / f"earlier-{digest(old.answers)[:8]}-{name}.ipynb"
            if not earlier.exists():  # if it does, a killed run has replaced the notebook
                write_whole(earlier, path.read_bytes())
        write_whole(path, text)
    timestamp = None
    with contextlib.suppress(ValueError):  # the results flag it
        timestamp = read_timestamp(course.submitted(student, job.assignment))
    if timestamp and outcome.notebooks:
        write_whole(folder / TIMESTAMP_FILE, f"{timestamp} UTC")
    if outcome.traceback:
        write_whole(notes / ERROR_LOG, outcome.traceback)
    else:
        (notes / ERROR_LOG).unlink(missing_ok=True)
    store.save(student, record, timestamp)


class _Bar(tqdm):
    monitor_interval = 0  # no thread, as the workers are about to be forked
