"""Keeping answers out of a release."""

import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import find_all_files

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.grading import names, pictures
from rlcourse.teach.grading.template import Template
from rlcourse.teach.judging.judge import exercise_of

_PRIVATE_MARKERS = b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS", b"BEGIN MARK SCHEME"
_PRIVATE_NAME = re.compile(r"(?i)solution|answer.?key")
_STRAY_NAME = re.compile(r"^Untitled\d*$|-Copy\d+$")  # as Jupyter makes them
_MISSPELT_MARKER = re.compile(
    r"(?im)^[ \t]*(#+[ \t]*(begin|start|end)[ _-]*(hidden|solution)"
    r"|[#= \t]*(begin|start)[ _-]*mark(ing)?[ _-]*scheme).*"
)


class StopLeaks(NbGraderPreprocessor):
    """Drops what nbgrader leaves of a model answer, and refuses a marker that it would miss."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        nb.metadata.pop("widgets", None)  # saved outputs
        for cell in nb.cells:
            shown = {a.removeprefix("attachment:") for a in pictures.addresses(cell.source)}
            for name in [*cell.get("attachments", {})]:
                if name not in shown and f"attachment:{name}" not in cell.source:
                    del cell.attachments[name]
            if cell.cell_type == "code" and (exercise := exercise_of(cell.source)):
                raise CourseError(
                    f"the marks for {exercise} are not between ### BEGIN HIDDEN TESTS and "
                    "### END HIDDEN TESTS"
                )
            if marker := _MISSPELT_MARKER.search(cell.source):
                raise CourseError(
                    f"nbgrader does not know the marker {marker[0].strip()!r}, and would release "
                    "what it encloses; write ### BEGIN HIDDEN TESTS, ### BEGIN SOLUTION or "
                    "BEGIN MARK SCHEME"
                )
        return nb, resources


def refuse_private_files(course: Course, templates: list[Template]) -> None:
    """Every file in an assignment's folder goes to the students, and every notebook is graded."""
    folder = course.solutions / templates[0].assignment
    for path in map(Path, find_all_files(str(folder), [*course.coursedir.ignore, "*.ipynb"])):
        by_name = _PRIVATE_NAME.search(str(path.relative_to(folder)))
        if by_name or any(map(path.read_bytes().__contains__, _PRIVATE_MARKERS)):
            raise CourseError(
                f"{path} seems to hold solutions or hidden tests, and every file in the "
                f"folder goes to the students. Move it out{' or rename it' if by_name else ''}."
            )
    longest_first = sorted(templates, key=lambda each: -len(each.name))  # a copy's name is longer
    for template in longest_first if len(templates) > 1 else ():
        if _is_stray(template, [other for other in templates if other is not template]):
            raise CourseError(
                f"{folder / template.name}.ipynb seems to be a copy or a draft, and every notebook "
                "in the folder goes to the students. Move it out."
            )


def answer_pictures(course: Course, templates: list[Template]) -> set[str]:
    """The picture files that only model answers and mark schemes show."""
    files = templates[0].files
    released = "\n".join(
        slot.full if slot.is_code else slot.cell.source for t in templates for slot in t.slots
    )
    sources = [cell for t in templates for cell in read_cells(course.source(t.assignment, t.name))]
    code = "\n".join(cell["source"] for cell in sources if cell["cell_type"] == "code")
    shown = {path for cell in sources for path in pictures.shown_in(cell, files).values()}
    named = "\n".join([released, code, *pictures.addresses(released)])
    return {name for name, path in files.items() if path in shown and path.name not in named}


def _is_stray(template: Template, others: list[Template]) -> bool:
    if _STRAY_NAME.search(template.name) or _PRIVATE_NAME.search(template.name):
        return True
    if template.has_work:
        texts = [slot.cell.source for slot in template.slots]
        return any(texts == [slot.cell.source for slot in other.slots] for other in others)
    defined = {name for slot in template.slots for name in names.functions(slot.cell.source)}
    return any(slot.function in defined for other in others for slot in other.slots)
