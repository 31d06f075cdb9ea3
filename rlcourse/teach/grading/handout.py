"""What happens to every notebook that goes to students, by whichever route it is released."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import nbformat
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Unicode
from traitlets.config import Config, Configurable

from rlcourse.errors import CourseError
from rlcourse.teach import links

BUNDLE_ON_SITE = "course.zip"
_COLAB_CELL = Path(__file__).with_name("colab_cell.py").read_text(encoding="utf-8")
_FETCHER = _COLAB_CELL.rstrip().rpartition("\n")[0]  # All but the call, which varies.
_POINTS = re.compile(r"(?<=\()\d+(?:\.\d+)? (point|mark)s?\b")


class Publish(Configurable):
    """Where students find the course. `nbgrader_config.py` sets `c.Publish.<name>`."""

    site = Unicode("", help="The web address of what `rlcourse site` builds.").tag(config=True)
    bundle = Unicode("", help="That of the zip; by default, the site's.").tag(config=True)

    def __init__(self, config: Config) -> None:
        super().__init__(config=config)
        for name in ("site", "bundle"):
            if (url := getattr(self, name)) and urlsplit(url).scheme not in ("http", "https"):
                raise CourseError(f"c.Publish.{name} must start with https://, and is {url!r}.")
        self.site = self.site and self.site.removesuffix("index.html").rstrip("/") + "/"
        self.bundle = self.bundle or (self.site and self.site + BUNDLE_ON_SITE)


class FollowCourse(NbGraderPreprocessor):
    """Makes an assignment's number, its links and the points in its headings true."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        source, site = Path(resources["metadata"]["path"]).absolute(), Publish(self.config).site
        pages = links.PageNames(source.parent.parent, source.parent)

        def target(file: str) -> str | None:
            found = pages.follow(f"assignments/{source.name}", file)
            if (
                site
                and found
                and (lecture := re.fullmatch(r"\.\./\.\./(lectures/.*)\.ipynb", found))
            ):
                return f"{site}{lecture[1]}.html"  # It works wherever the notebook is opened.
            return found

        links.renumber(nb, source.name)
        links.relink(nb, target)
        state_points(nb)
        return nb, resources


def state_points(notebook: NotebookNode) -> None:
    """Set "(3 points)" in each heading to the sum of the graded cells of its section."""
    worth = dict.fromkeys(range(1, 7), 0.0)  # of the section that is open at each level
    for cell in reversed(notebook.cells):
        if utils.is_grade(cell) or utils.is_task(cell):
            points = float(cell.metadata.nbgrader.get("points") or 0)
            worth = {level: total + points for level, total in worth.items()}
        for heading in reversed(
            links.headings(cell.source) if cell.cell_type == "markdown" else []
        ):
            depth = len(heading["level"])
            if total := worth[depth]:
                text = _POINTS.sub(rf"{total:g} \1{'s' * (total != 1)}", heading[0], count=1)
                cell.source = cell.source[: heading.start()] + text + cell.source[heading.end() :]
            worth |= dict.fromkeys(range(depth, 7), 0.0)


def with_colab_cell(notebook: NotebookNode, config: Config, folder: str) -> NotebookNode:
    """A copy that starts with it, if the notebook uses the package. `folder` is its own in the zip.

    The cell is no part of an assignment, and the grader never sees it.
    """
    cells = [cell for cell in notebook.cells if not is_colab_cell(cell)]
    if any(cell.cell_type == "code" and "rlcourse" in cell.source for cell in cells):
        call = f"_fetch_course(address={Publish(config).bundle!r}, folder={folder!r})"
        folded = {"cellView": "form", "jupyter": {"source_hidden": True}}
        metadata = {"editable": False, "slideshow": {"slide_type": "skip"}, **folded}
        cells.insert(
            0, nbformat.v4.new_code_cell(f"{_FETCHER}\n{call}", id="colab", metadata=metadata)
        )
        if notebook.nbformat_minor < 5:
            del cells[0]["id"]
    return NotebookNode(notebook, cells=cells)


def is_colab_cell(cell: NotebookNode) -> bool:
    """Whether it is that cell, with any address, and with nothing of a student's added."""
    start, _, call = cell.source.rstrip().rpartition("\n")
    return start == _FETCHER and call.startswith("_fetch_course(")
