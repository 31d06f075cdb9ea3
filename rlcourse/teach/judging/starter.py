"""Release a find-the-bug cell as its faulty code."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions

from rlcourse.teach.judging.samples import STARTER_TAG, AnswerCell


class ClearSolutionsKeepStarter(ClearSolutions):
    """nbgrader's `ClearSolutions`, but a cell tagged "find-the-bug" gets no stub."""

    def preprocess_cell(
        self, cell: NotebookNode, resources: Any, cell_index: int
    ) -> tuple[NotebookNode, Any]:
        starter = AnswerCell(cell.source, has_starter=True).released()
        cell, resources = super().preprocess_cell(cell, resources, cell_index)
        # Markers in a spelling that only nbgrader knows keep its stub, so no solution is left in.
        if STARTER_TAG in cell.metadata.get("tags", []):
            kept = set(cell.source.splitlines())
            if kept.issuperset(starter.splitlines()):
                cell.source = starter
        return cell, resources
