"""A released notebook lists its own cells, so that a later change to the source is no damage."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from rlcourse.teach.files import digest

_KEY = "rlcourse_released"


class Stamp(NbGraderPreprocessor):
    """Writes a short digest of each cell's text and grade id into the notebook's metadata."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        texts = [text for cell in nb.cells for text in (cell.source, _identity(cell))]
        nb.metadata[_KEY] = " ".join(sorted(set(map(_short, texts))))
        return nb, resources


class Handout:
    """What a student's notebook says that it held when it was released."""

    def __init__(self, notebook: NotebookNode) -> None:
        self._digests = set(notebook.metadata.get(_KEY, "").split())

    @staticmethod
    def kept_from(metadata: dict[str, Any]) -> NotebookNode:
        """The stamp alone, out of a submitted notebook's metadata."""
        stamp = metadata.get(_KEY)
        return NotebookNode({_KEY: stamp} if isinstance(stamp, str) else {})

    def had_text(self, text: str) -> bool:
        return _short(text) in self._digests

    def had(self, cell: NotebookNode) -> bool:
        """Whether this cell of today's source was there. With no stamp, we suppose so."""
        return not self._digests or self.had_text(_identity(cell))


def _identity(cell: NotebookNode) -> str:
    grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
    return f"grade id {grade_id}" if grade_id else str(cell.source)


def _short(text: str) -> str:
    return digest(text.strip())[:12]
