"""The mark scheme in a source notebook: what a question's marks are given for."""

import re
from dataclasses import dataclass
from typing import Any

from nbgrader.preprocessors import ClearMarkScheme

from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.gradebook.record import cell_key

# `- (1) Says that ...`, and the lines that continue it.
_ITEM = re.compile(
    r"(?im)^ {0,3}(?:[-*+]|\d+[.)]) +[*_]*[(\[] *([-+−]?(?:\d*[.,])?\d+) *(?:marks?|points?|pts?)?"
    r"[)\]][*_]*:? +(\S.*(?:\n(?! {0,3}(?:[-*+]|\d+[.)]) ) *\S.*)*)"
)


@dataclass(frozen=True)
class MarkScheme:
    items: dict[str, float]  # the Markdown of each, and its points
    advice: str  # the rest of the scheme

    @classmethod
    def parse(cls, text: str) -> "MarkScheme":
        items: dict[str, float] = {}
        for points, words in _ITEM.findall(text):
            words = " ".join(words.split())
            while words in items:  # such as "A reason", twice
                words += " (another)"
            items[words] = float(points.replace(",", ".").replace("−", "-"))
        return cls(items, _ITEM.sub("", text).strip())


def read_source(course: Course, assignment: str, notebook: str) -> list[dict[str, Any]]:
    """The cells of a source notebook, each with its scheme moved from "source" to "scheme"."""
    settings = ClearMarkScheme(config=course.config)
    begin = re.escape(settings.begin_mark_scheme_delimeter)
    end = re.escape(settings.end_mark_scheme_delimeter)
    region = re.compile(rf"(?m)^.*{begin}.*\n((?s:.*?))^.*{end}.*\n?")
    cells = read_cells(course.source(assignment, notebook))
    for cell in cells:
        text = cell["source"].replace("\r\n", "\n")
        scheme = "\n".join(region.findall(text))
        cell["scheme"] = (
            re.sub(r"(?m)^ *#+ ?", "", scheme) if cell["cell_type"] == "code" else scheme
        )
        cell["source"] = region.sub("", text)
    return cells


def read_schemes(course: Course, assignment: str) -> dict[str, MarkScheme]:
    """The scheme of each cell that a person marks: all that stands in it, or leads up to it."""
    schemes = {}
    for notebook in course.notebooks(assignment):
        text = ""
        for cell in read_source(course, assignment, notebook):
            text += f"{cell['scheme']}\n"
            role = cell["metadata"].get("nbgrader", {})
            if role.get("task") or (role.get("grade") and role.get("solution")):
                schemes[cell_key(notebook, role.get("grade_id", ""))] = MarkScheme.parse(text)
            if role.get("task") or role.get("grade"):
                text = ""
    return schemes
