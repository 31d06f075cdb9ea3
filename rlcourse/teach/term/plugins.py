"""The classes that `hooks.configure_term` names."""

import csv
import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import DictLoader
from nbconvert.exporters import Exporter
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from nbgrader.api import Gradebook, Student
from nbgrader.plugins import ExportPlugin
from traitlets import default

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.results import Result, load_results
from rlcourse.teach.grading.rebuild import is_students
from rlcourse.teach.term import markup
from rlcourse.teach.term.export import as_cell
from rlcourse.teach.term.feedback import Pages
from rlcourse.teach.term.lateness import Deadlines

PLAIN_OUTPUTS = ("text/plain", "image/png")
# The formgrader's maths is MathML already, but its script waits for MathJax to say it has finished.
NO_MATHJAX = DictLoader(
    {
        "mathjax.html.j2": """{% macro mathjax() %}<script>
        MathJax = {Hub: {Startup: {signal: {Interest: tell => setTimeout(tell, 0, "End")}}}};
        </script>{% endmacro %}"""
    }
)


class FeedbackExporter(Exporter):
    """Writes the page of `rlcourse feedback` in place of nbgrader's, which shows hidden tests."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._load = cache(self._read)

    @default("file_extension")
    def _html(self) -> str:
        return ".html"

    def _read(self, assignment: str) -> tuple[Pages, dict[str, Result]]:
        course = Course.find(self.parent.coursedir.root)  # type: ignore[union-attr]
        results = load_results(course, assignment)
        return Pages(course, assignment), {result.student_id: result for result in results}

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        pages, results = self._load(resources["nbgrader"]["assignment"])
        student = resources["nbgrader"]["student"]
        page = pages.render(results[student]).encode("utf-8", "replace").decode()
        return page, {**resources, "output_extension": self.file_extension}


class JudgedGrades(ExportPlugin):
    """`nbgrader export` with its usual columns and a status, but no 0 for unjudged work."""

    HEADER = (
        "assignment,duedate,timestamp,student_id,last_name,first_name,email,"
        "raw_score,late_submission_penalty,score,max_score,status\r\n"
    )

    def export(self, gradebook: Gradebook) -> None:
        out = io.StringIO()
        out.write(self.HEADER)
        try:
            course = Course.find(self.parent.coursedir.root)
            released = [a.name for a in gradebook.assignments if a.name in course.assignments]
            emails = dict(gradebook.db.query(Student.id, Student.email).all())
            for name in [course.assignment(str(a)) for a in self.assignment] or released:
                csv.writer(out).writerows(self._rows(course, name, emails))
            write_whole(Path(self.to or "grades.csv"), out.getvalue())
        except CourseError as error:
            self.parent.fail("%s", error)

    def _rows(self, course: Course, name: str, emails: dict[str, str]) -> Iterator[list[str]]:
        deadlines, wanted = Deadlines(course, name), set(map(str, self.student))
        for r in load_results(course, name):
            if wanted and r.student_id not in wanted:
                continue
            penalty = deadlines.lateness(r, r.submitted_at).penalty
            scores = [None] * 3 if r.score is None else [r.score, penalty, r.score - penalty]
            times = [str(time or "") for time in (deadlines.due, r.submitted_at)]
            who = r.student_id, r.last_name, r.first_name, emails.get(r.student_id)
            yield [as_cell(value) for value in (name, *times, *who, *scores, r.max_score, r.status)]


class ShowAsText(Preprocessor):
    """The formgrader runs with the instructor's login, so nothing of a student's may run in it."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" not in resources:  # Some other export to HTML.
            return nb, resources
        exporter: Any = self.parent
        loaders = exporter.environment.loader.loaders  # nbconvert has no setting for them.
        if NO_MATHJAX not in loaders:
            loaders.insert(0, NO_MATHJAX)
        nb.metadata.pop("widgets", None)
        for cell in nb.cells:
            if cell.cell_type != "code":
                render = markup.markdown if is_students(cell) else markup.course_markdown
                page = str(render(cell.source, cell.pop("attachments", None)))
                # A block of HTML on one line passes through nbconvert's Markdown untouched.
                line = page.replace("\n", "&#10;")
                cell.source = f'<div class="tex2jax_ignore">{line}</div>'
                cell.cell_type = "markdown"
            for output in cell.get("outputs", []):
                if "data" in output:
                    output.data = {k: v for k, v in output.data.items() if k in PLAIN_OUTPUTS}
                    output.metadata = {}
        return nb, resources
