"""nbgrader's formgrader, with our statuses and totals, and with students' HTML kept as text."""

from collections import defaultdict
from typing import Any

from jinja2 import DictLoader
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from nbgrader.apps.api import NbGraderAPI
from nbgrader.utils import as_timezone

from rlcourse.teach.course import CHECKS_FOLDER, Course
from rlcourse.teach.gradebook.results import Status, StudentResult, load_results
from rlcourse.teach.grading.rebuild import is_students
from rlcourse.teach.term import markup
from rlcourse.teach.term.output import figure

Row = dict[str, Any]
_SUBTOTALS = [
    f"{most}{kind}_score" for kind in ("code", "written", "task") for most in ("", "max_")
]
_EXPLAINED = "NbGraderException", "ExchangeError"  # the log says why, in a line
PLAIN_OUTPUTS = ("text/plain", "image/png")
# The formgrader's maths is MathML already, but its script waits for MathJax to say it has finished.
NO_MATHJAX = DictLoader(
    {
        "mathjax.html.j2": """{% macro mathjax(url=None) %}<script>
        MathJax = {Hub: {Startup: {signal: {Interest: tell => setTimeout(tell, 0, "End")}}}};
        </script>{% endmacro %}"""
    }
)


class Formgrader(NbGraderAPI):
    """What the formgrader's pages ask. Each status and total comes from `load_results`."""

    def get_source_assignments(self) -> set[str]:
        return set(super().get_source_assignments()) - {CHECKS_FOLDER}

    def get_autograded_students(self, assignment_id: str) -> set[str]:
        return {r.student_id for r in self._results(assignment_id) if r.auto_score is not None}

    def get_submissions(self, assignment_id: str) -> list[Row]:
        with self.gradebook as book:
            stock = {row["student"]: row for row in book.submission_dicts(assignment_id)}
        results = [r for r in self._results(assignment_id) if r.status != Status.MISSING]
        return [self._row(assignment_id, r, stock.get(r.work_of, {})) for r in results]

    def get_submission(self, assignment_id: str, student_id: str, **_: Any) -> Row:
        [result] = self._results(assignment_id, [student_id]) or [StudentResult(student_id, 0)]
        with self.gradebook as book:
            own = book.student_submissions(result.work_of or student_id)
            found = [submission for submission in own if submission.name == assignment_id]
            return self._row(assignment_id, result, found[0].to_dict() if found else {})

    def get_students(self) -> list[Row]:
        totals = self._totals(None)
        return [row | {"score": totals[row["id"]]} for row in super().get_students()]

    def get_student(self, student_id: str, submitted: Any = None) -> Row | None:
        row = super().get_student(student_id, submitted)
        return row and row | {"score": self._totals([student_id])[student_id]}

    def _filter_existing_notebooks(self, assignment_id: str, notebooks: list[Any]) -> list[Any]:
        """Nobody is led to mark work that has since been replaced."""
        current = {r.work_of for r in self._results(assignment_id) if r.auto_score is not None}
        existing = super()._filter_existing_notebooks(assignment_id, notebooks)
        return [notebook for notebook in existing if notebook.student.id in current]

    def generate_assignment(self, *args: Any, **kwargs: Any) -> Row:
        return _without_traceback(super().generate_assignment(*args, **kwargs))

    def release_assignment(self, *args: Any, **kwargs: Any) -> Row:
        return _without_traceback(super().release_assignment(*args, **kwargs))

    def collect(self, *args: Any, **kwargs: Any) -> Row:
        return _without_traceback(super().collect(*args, **kwargs))

    def autograde(self, *args: Any, **kwargs: Any) -> Row:
        return _without_traceback(super().autograde(*args, **kwargs))

    def generate_feedback(self, *args: Any, **kwargs: Any) -> Row:
        return _without_traceback(super().generate_feedback(*args, **kwargs))

    def release_feedback(self, *args: Any, **kwargs: Any) -> Row:
        return _without_traceback(super().release_feedback(*args, **kwargs))

    def _results(self, assignment: str, only: list[str] | None = None) -> list[StudentResult]:
        course = Course.of(self)
        return load_results(course, assignment, only) if course.notebooks(assignment) else []

    def _totals(self, only: list[str] | None) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        for assignment in Course.of(self).assignments:
            for result in self._results(assignment, only):
                totals[result.student_id] += result.total or 0.0
        return totals

    def _row(self, assignment: str, result: StudentResult, stock: Row) -> Row:
        judged, when = result.auto_score is not None, result.submitted_at
        shown = (
            "" if result.total is None else f"{figure(result.total)} / {figure(result.max_score)}"
        )
        if result.lateness.penalty:
            shown += f" ({figure(result.lateness.penalty)} off for lateness)"
        return {
            **{key: stock.get(key, 0.0) if judged else 0.0 for key in _SUBTOTALS},
            "id": stock.get("id") if judged else None,
            "name": assignment,
            "student": result.student_id,
            "first_name": result.first_name,
            "last_name": result.last_name,
            "timestamp": when and when.isoformat(),
            "display_timestamp": when
            and as_timezone(when, self.timezone).strftime(self.timestamp_format),
            "submitted": result.status != Status.MISSING,
            "autograded": judged,
            "needs_manual_grade": result.status == Status.AWAITING,
            "score": result.total,
            "max_score": result.max_score,
            "status": str(result.status),
            "reason": result.reason,
            "shown_score": shown,
        }


def _without_traceback(outcome: Row) -> Row:
    last = outcome.get("error", "").rpartition("\nnbgrader.")[2].partition(":")[0]
    return (
        {k: v for k, v in outcome.items() if k != "error"} if last.endswith(_EXPLAINED) else outcome
    )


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
