"""The gradebook's list of an assignment's notebooks, cells and points."""

import json
from typing import Any

from nbformat import NotebookNode
from nbgrader import api, utils

from rlcourse.errors import CourseError


def register(book: api.Gradebook, assignment: str, notebooks: dict[str, NotebookNode]) -> None:
    """Bring the list into line with the source, wholly or not at all.

    Unlike nbgrader's SaveCells, it lets cells and notebooks come and go once there are marks.
    """
    entry = book.update_or_create_assignment(assignment)
    known = {notebook.name: notebook for notebook in entry.notebooks}
    for name, source in notebooks.items():
        notebook = known.pop(name, None) or api.Notebook(name=name, assignment_id=entry.id)
        notebook.kernelspec = json.dumps(source.metadata.get("kernelspec", {}))
        book.db.add(notebook)
        _update(book, assignment, notebook, source.cells)
    for notebook in known.values():
        _update(book, assignment, notebook, [])
        for row in (*notebook.submissions, notebook):
            book.db.delete(row)
    book.db.commit()


def _update(
    book: api.Gradebook, assignment: str, notebook: api.Notebook, cells: list[NotebookNode]
) -> None:
    def points(cell: NotebookNode) -> dict[str, Any]:
        return {"max_score": float(cell.metadata.nbgrader.points), "cell_type": cell.cell_type}

    def text(cell: NotebookNode) -> dict[str, Any]:
        guards = {
            "locked": utils.is_locked(cell),
            "checksum": cell.metadata.nbgrader.get("checksum"),
        }
        return {"cell_type": cell.cell_type, "source": cell.source, **guards}

    def is_labelled(cell: NotebookNode) -> bool:
        return bool(utils.is_solution(cell) or utils.is_locked(cell) or utils.is_task(cell))

    for table, rows, belongs, fields in (
        (api.GradeCell, notebook.grade_cells, utils.is_grade, points),
        (api.TaskCell, notebook.task_cells, utils.is_task, points),
        (api.SolutionCell, notebook.solution_cells, utils.is_solution, lambda cell: {}),
        (api.SourceCell, notebook.source_cells, is_labelled, text),
    ):
        old = {row.name: row for row in rows}
        for cell in filter(belongs, cells):
            name = cell.metadata.nbgrader.grade_id
            row = old.pop(name, None) or table(name=name, notebook=notebook)
            for column, value in fields(cell).items():
                setattr(row, column, value)
            book.db.add(row)
        for row in old.values():
            _remove(book, assignment, row)


def _remove(book: api.Gradebook, assignment: str, cell: Any) -> None:
    grades, comments = (getattr(cell, rows, None) or [] for rows in ("grades", "comments"))
    marked = any(grade.manual_score is not None or grade.extra_credit for grade in grades)
    if marked or any(comment.manual_comment for comment in comments):
        raise CourseError(
            f"The cell {cell.name} is gone from {assignment}, but it has manual marks "
            "or comments. Put it back (it may have 0 points), or clear them in the formgrader."
        )
    for row in (*grades, *comments, cell):
        book.db.delete(row)
