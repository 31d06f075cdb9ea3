"""Grading one student: read what came, rebuild each notebook, and examine it."""

import json
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.converters import Autograde
from nbgrader.utils import is_task

from rlcourse.errors import CourseError
from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.files import digest
from rlcourse.teach.gradebook.digests import grader_digest, seed_for, tests_digest, work_digest
from rlcourse.teach.gradebook.parts import Part
from rlcourse.teach.gradebook.record import GRADER_ERROR, UNREADABLE, Record, cell_key
from rlcourse.teach.grading.examine import Examine, marks_of
from rlcourse.teach.grading.reading import Submission, Unreadable, read_submission
from rlcourse.teach.grading.rebuild import is_students
from rlcourse.teach.grading.runner import Allowance
from rlcourse.teach.grading.sandbox.session import Sandbox
from rlcourse.teach.grading.template import Template, instantiate, resources_for

ERROR_LOG = "error.log"
INSTRUCTOR = ""  # in place of a student's id, when a release is proven


@dataclass(frozen=True)
class Outcome:
    student: str
    record: Record
    notebooks: dict[str, str] = field(default_factory=dict)  # rebuilt, as the text of their files
    traceback: str = ""


class GradingJob:
    """All that is the same for every student."""

    def __init__(self, course: Course, templates: list[Template], sandbox: Sandbox) -> None:
        self.course, self.sandbox, self.assignment = course, sandbox, templates[0].assignment
        # A notebook that is only there to be read need not be handed in.
        self.templates = [t for t in templates if t.has_work] or templates
        self.tests, self.grader = (
            tests_digest(course, self.assignment),
            grader_digest(sandbox.limits),
        )
        self.term_seed = seed_for(course, self.assignment)
        # nbgrader's settings for its own grader hold for ours.
        settings = Autograde(coursedir=course.coursedir, config=course.config)
        steps = [*settings.sanitize_preprocessors, *settings.autograde_preprocessors]
        self.preprocessors = instantiate(steps, course.config)
        if not any(isinstance(step, Examine) for step in self.preprocessors):
            raise CourseError(f"{CONFIG_FILE} must call configure_grading(c).")
        # The released files of which the student's version counts.
        self.students_own = settings.exclude_overwriting.get(self.assignment, [])

    def grade(self, student: str) -> Outcome:
        folder = self.course.submitted(student, self.assignment)
        record = Record(work_digest(folder), self.tests, self.grader)
        try:
            submissions = read_submission(folder, self.templates)
            return Outcome(student, record, self.examine(student, submissions, record))
        except Unreadable as problem:
            record.failure, record.reason = UNREADABLE, str(problem)
            return Outcome(student, record)
        except Exception as error:
            self.sandbox.launcher.close()
            log = self.course.records("<student>", self.assignment) / ERROR_LOG
            cause = str(error) if isinstance(error, CourseError) else f"{error!r}."
            failed = Record(record.files, self.tests, self.grader, failure=GRADER_ERROR)
            failed.reason = "The grader failed on this submission, so it has no marks yet."
            failed.flags = [f"{cause} See {log}"]
            return Outcome(student, failed, traceback=traceback.format_exc())

    def examine(
        self, student: str, submissions: dict[str, Submission], record: Record
    ) -> dict[str, str]:
        """Put the marks in `record`, and return the rebuilt notebooks."""
        allowance, notebooks = Allowance(self.sandbox), {}
        for template in self.templates:
            if submission := submissions.get(template.name):
                notebook, found = self._convert(student, template, submission, allowance)
            else:
                notebook, found = template.released, _not_handed_in(template)
            where = f"{template.name}.ipynb: " if len(self.templates) > 1 else ""
            record.repairs += [where + repair for repair in found["repairs"]]
            record.flags += [where + flag for flag in found["flags"]]
            record.marks += found["marks"]
            record.answers |= _answer_digests(template.name, notebook)
            notebooks[template.name] = json.dumps(notebook)
        return notebooks

    def _convert(
        self, student: str, template: Template, submission: Submission, allowance: Allowance
    ) -> tuple[NotebookNode, dict[str, Any]]:
        resources = resources_for(self.course, self.assignment, template.name, student) | {
            "template": template,
            "sandbox": self.sandbox,
            "allowance": allowance,
            "term_seed": self.term_seed,
            "is_proof": student == INSTRUCTOR,
            "files": template.files | self._own_files(template, submission),
            "documents": submission.documents,
            "repairs": submission.repairs,
            "flags": submission.flags,
        }
        notebook = submission.notebook
        for preprocessor in self.preprocessors:
            notebook, resources = preprocessor(notebook, resources)
        return notebook, resources

    def _own_files(self, template: Template, submission: Submission) -> dict[str, Path]:
        """If they would crowd the scratch folder, only the small ones are taken."""
        own = {
            name: path
            for name, path in submission.files.items()
            if name not in template.files or name in self.students_own
        }
        if sum(path.stat().st_size for path in own.values()) > self.sandbox.limits.disk_mb * 2**18:
            return {name: path for name, path in own.items() if path.stat().st_size < 2**17}
        return own


def _not_handed_in(template: Template) -> dict[str, Any]:
    """As in nbgrader, one notebook of several that did not come earns nothing."""
    why = "This notebook was not handed in."
    verdicts = {s.cell.id: [Part("tests", 0.0, s.points or 0.0, why)] for s in template.slots}
    marks = [mark | {"score": 0.0} for mark in marks_of(template.released, template, verdicts)]
    return {"marks": marks, "repairs": [why], "flags": [why]}


def _answer_digests(name: str, notebook: NotebookNode) -> dict[str, str]:
    """What a manual mark or comment on each cell is about. A task is about everything."""
    work = {
        c.id: (c.source.strip(), c.get("attachments")) for c in notebook.cells if is_students(c)
    }
    return {
        cell_key(name, cell.metadata.nbgrader.grade_id): digest(
            list(work.values()) if is_task(cell) else work.get(cell.id)
        )
        for cell in notebook.cells
        if is_task(cell) or cell.metadata.get("nbgrader", {}).get("solution")
    }
