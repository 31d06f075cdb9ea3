"""Making the students' notebooks, and recording their cells in the gradebook."""

import copy
import glob
import logging
import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import api
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor, SaveCells
from nbgrader.utils import capture_log, find_all_files

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.grading.template import Template, load_template, resources_for
from rlcourse.teach.judging.judge import exercise_of

_PRIVATE_MARKERS = b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS"
_PRIVATE_NAME = re.compile(r"(?i)solution|answer.?key")
_MISSPELT_MARKER = re.compile(r"(?im)^[ \t]*#+[ \t]*(begin|start|end)[ _-]*(hidden|solution).*")


def release(course: Course, assignment: str | None = None) -> list[Path]:
    """Write one assignment, or all, to `release/`, and return the notebooks' paths."""
    if glob.escape(str(course.root)) != str(course.root):
        raise CourseError(
            f"nbgrader cannot release from {course.root}: take [ * ? out of the path."
        )
    # A misnamed notebook is not passed over in silence: `assignment` says what is wrong with it.
    folders = {path.parent.name for path in course.solutions.glob("[!.]*/*.ipynb")} - {"checks"}
    chosen = [*map(course.assignment, [assignment] if assignment else sorted(folders))]
    if not chosen:
        raise CourseError(f"There is no assignment in {course.solutions}.")
    with exclusive(course):
        for name in chosen:
            # Whatever is wrong comes out here, before nbgrader removes the last good release.
            register(course, load_template(course, name))
            config = copy.deepcopy(course.config)
            converter = GenerateAssignment(
                coursedir=CourseDirectory(config=config, assignment_id=name),
                config=config,
                log=logging.Logger("release", logging.ERROR),
                force=True,
            )
            outcome = capture_log(converter)
            if not outcome["success"]:
                raise CourseError(f"{name} could not be released:\n{outcome.get('log', '')}")
    return [course.released(name) for name in chosen]


def register(course: Course, template: Template) -> None:
    """Bring the gradebook's list of cells and points into line with the source."""
    with course.gradebook() as book:
        book.update_or_create_assignment(template.name)
    UpdateCells().preprocess(template.full, resources_for(course, template.name))


class CheckRelease(NbGraderPreprocessor):
    """Refuses a release that would give an answer away."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        folder = Path(resources["metadata"]["path"])
        if folder.name == "checks":
            raise CourseError("the hidden checks are not an assignment")
        if len(notebooks := sorted(path.name for path in folder.glob("*.ipynb"))) > 1:
            raise CourseError(f"an assignment is one notebook, but here are {', '.join(notebooks)}")
        ignored = [*CourseDirectory(config=self.config).ignore, "*.ipynb"]
        for path in map(Path, find_all_files(str(folder), ignored)):
            by_name = _PRIVATE_NAME.search(str(path.relative_to(folder)))
            if by_name or any(map(path.read_bytes().__contains__, _PRIVATE_MARKERS)):
                raise CourseError(
                    f"{path.name} seems to hold solutions or hidden tests, and every file in the "
                    f"folder goes to the students; move it out{' or rename it' if by_name else ''}"
                )
        for cell in nb.cells:
            if cell.cell_type == "code" and (exercise := exercise_of(cell.source)):
                raise CourseError(
                    f"the marks for {exercise} are not between ### BEGIN HIDDEN TESTS and "
                    "### END HIDDEN TESTS"
                )
            if marker := _MISSPELT_MARKER.search(cell.source):
                raise CourseError(
                    f"nbgrader does not know the marker {marker[0].strip()!r}, and would release "
                    "what it encloses; write ### BEGIN HIDDEN TESTS or ### BEGIN SOLUTION"
                )
        return nb, resources


class UpdateCells(SaveCells):
    """nbgrader's SaveCells, which also lets cells be added and removed once there are marks."""

    def _create_notebook(self, nb: NotebookNode) -> None:
        try:
            notebook = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        except api.MissingEntry:
            return super()._create_notebook(nb)
        kinds = [
            (api.GradeCell, notebook.grade_cells, self.new_grade_cells),
            (api.SolutionCell, notebook.solution_cells, self.new_solution_cells),
            (api.TaskCell, notebook.task_cells, self.new_task_cells),
            (api.SourceCell, list(notebook.source_cells), self.new_source_cells),
        ]
        for table, old, new in kinds:
            kept = {cell.name: cell for cell in old if cell.name in new}
            for cell in old:
                if cell.name not in new:
                    self._remove(cell)
            for name, fields in new.items():
                cell = kept.get(name) or table(name=name, notebook=notebook)
                for key, value in fields.items():
                    setattr(cell, key, value)
                self.gradebook.db.add(cell)
        self.gradebook.db.commit()

    def _remove(self, cell: Any) -> None:
        grades, comments = (getattr(cell, rows, None) or [] for rows in ("grades", "comments"))
        if any(g.manual_score is not None for g in grades) or any(
            c.manual_comment for c in comments
        ):
            raise CourseError(
                f"The cell {cell.name} is gone from {self.assignment_id}, but it has manual marks "
                "or comments. Put it back (it may have 0 points), or clear them in the formgrader."
            )
        for row in (*grades, *comments, cell):
            self.gradebook.db.delete(row)
