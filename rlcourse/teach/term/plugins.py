"""The nbconvert classes that `hooks.configure_pages` names."""

from functools import cache
from typing import Any

from nbconvert.exporters import Exporter
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from traitlets import default

from rlcourse.teach.course import Course
from rlcourse.teach.grading.rebuild import is_students
from rlcourse.teach.results import Result, load_results
from rlcourse.teach.term import markup
from rlcourse.teach.term.feedback import Pages

PLAIN_OUTPUTS = ("text/plain", "image/png")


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


class ShowAsText(Preprocessor):
    """The formgrader runs with the instructor's login, so nothing of a student's may run in it."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" not in resources:  # Some other export to HTML.
            return nb, resources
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
