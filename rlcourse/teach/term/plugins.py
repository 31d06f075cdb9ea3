"""nbgrader's commands for feedback and export, doing what ours do."""

import fnmatch
import glob
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.converters import GenerateFeedback
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.plugins import ExportPlugin
from nbgrader.utils import temp_attrs

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.digests import SECRET_FILE
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.grading.patches import as_nbgrader_error, assignments_handed_in
from rlcourse.teach.term.feedback import feedback
from rlcourse.teach.term.table import NBGRADER_COLUMNS, as_csv, rows_of


class SafeFeedback(GenerateFeedback):
    """Writes the page of `rlcourse feedback` in place of nbgrader's, which shows hidden tests."""

    def start(self) -> None:
        course, wanted = Course.of(self), self.coursedir.student_id
        with as_nbgrader_error(self):
            for assignment in assignments_handed_in(self):
                everyone = [result.student_id for result in load_results(course, assignment)]
                students = [wanted] if wanted in everyone else fnmatch.filter(everyone, wanted)
                self.run_pre_convert_hook()
                for student, status in feedback(course, assignment, only=students).items():
                    self.set_permissions(assignment, student)
                    self.log.info("Wrote feedback on %s for %s (%s).", assignment, student, status)
                self.run_post_convert_hook()


class ReturnFeedback(ExchangeReleaseFeedback):
    """nbgrader's, but work that came by another way does not stop the rest."""

    def copy_files(self) -> None:
        folders = sorted(map(Path, glob.glob(self.src_path)))
        if not folders:
            self.fail("There is no feedback to release. Generate it first.")
        others = [folder for folder in folders if not (folder / SECRET_FILE).is_file()]
        for folder in folders:
            if folder not in others:
                with temp_attrs(self, src_path=glob.escape(str(folder))):
                    super().copy_files()
        if others:
            say = self.fail if others == folders else self.log.warning
            say(
                f"The exchange returns feedback only on work that came through it, and "
                f"{len(others)} did not. For the LMS, use `rlcourse feedback --zip`."
            )


class JudgedGrades(ExportPlugin):
    """`nbgrader export` with its usual columns and a status, but no 0 for unjudged work."""

    def export(self, gradebook: Gradebook) -> None:
        course, students = Course.of(self.parent), [*map(str, self.student)] or None
        try:
            released = [a.name for a in gradebook.assignments if a.name in course.assignments]
            names = [course.assignment(str(name)) for name in self.assignment] or released
            rows = [row for name in names for row in rows_of(course, name, students)]
            write_whole(Path(self.to or "grades.csv"), as_csv(NBGRADER_COLUMNS, rows))
        except CourseError as error:
            self.parent.fail("%s", error)
