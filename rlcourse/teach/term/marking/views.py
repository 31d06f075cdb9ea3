"""What a marker reads: a question with its model answer, and a student's answer."""

import re
from dataclasses import dataclass

from markupsafe import Markup
from nbgrader import api

from rlcourse.teach.gradebook.schemes import read_schemes, read_source
from rlcourse.teach.term import markup
from rlcourse.teach.term.marking.desk import Desk, Script
from rlcourse.teach.term.questions import Cell, own_cells, questions_in

_DELIMITER = re.compile(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?")


@dataclass(frozen=True)
class Briefing:
    """All that is the same for every answer to one question."""

    cell: str
    name: str
    out_of: float
    statement: Markup
    model: Markup
    advice: Markup


def briefings(desk: Desk) -> list[Briefing]:
    """The questions that are marked by hand, in the order of the source."""
    course, assignment = desk.course, desk.assignment
    schemes, notebooks = read_schemes(course, assignment), course.notebooks(assignment)
    found = []
    for notebook in notebooks:
        cells = read_source(course, assignment, notebook)
        for key, question in questions_in(notebook, cells, course.solutions / assignment).items():
            if key in desk.rubrics and key in schemes:
                model = question.answers.get(key)
                solved = model and model | {"source": _DELIMITER.sub("", model["source"])}
                found.append(
                    Briefing(
                        cell=key,
                        name=key if len(notebooks) > 1 else key.partition("/")[2],
                        out_of=desk.rubrics[key].out_of,
                        statement=question.statement,
                        model=markup.course_cell(solved) if solved else Markup(),
                        advice=markup.course_markdown(schemes[key].advice),
                    )
                )
    return found


def cells_of(script: Script) -> tuple[list[Cell], list[Cell]]:
    """The cells that hold an answer, and the rest of the student's own in that notebook.

    A task has no answer cell. Its answer is what follows it or, failing that, everything.
    """
    key, desk = script.rubric.cell, script.desk
    own = own_cells(desk.course, desk.assignment, script.work, key.partition("/")[0])
    if not isinstance(script.grade.cell, api.TaskCell):
        answer = [each for each in own if each.key == key]
    else:
        answer = [each for each in own if each.follows == key and not each.key] or own
    return [each.cell for each in answer], [each.cell for each in own if each not in answer]


def shown(cells: list[Cell]) -> Markup:
    return Markup().join(markup.student_cell(cell) + markup.outputs(cell) for cell in cells)
