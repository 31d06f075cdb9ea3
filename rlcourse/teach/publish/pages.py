"""What the edition, the slides and the site share: notebooks, links and templates."""

import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import jinja2
import nbformat

from rlcourse.errors import CourseError

TEMPLATE_FOLDER = Path(__file__).with_name("templates")
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATE_FOLDER), keep_trailing_newline=True
)
# Code and maths come first, so that `features[0](s)` in either is not taken for a link.
LINK = re.compile(
    r"(?P<fence>`+|\$\$?).+?(?P=fence)"
    r"|(?<!!)\[(?P<text>[^\[\]]+)\]\((?P<file>[^\s:#()]+)(?P<anchor>#(?:[^\s()]|\(\S*?\))*)?\)",
    re.DOTALL,
)


def read_notebook(path: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path.name} is not a readable notebook: {error}") from error


def relink(notebook: nbformat.NotebookNode, target: Callable[[str], str | None]) -> bool:
    """Point each link to a local file at `target(file)`, or keep only its text if that is None.

    Returns whether anything changed.
    """

    def replace(link: re.Match[str]) -> str:
        if link["fence"]:
            return link[0]
        file = unquote(link["file"])
        if (new := target(file)) is None:
            return link["text"]
        return link[0] if new == file else f"[{link['text']}](<{new}{link['anchor'] or ''}>)"

    cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    before = [cell.source for cell in cells]
    for cell in cells:
        cell.source = LINK.sub(replace, cell.source)
    return before != [cell.source for cell in cells]


def drop_live_outputs(notebook: nbformat.NotebookNode) -> None:
    """Remove widgets, which need a kernel, and warnings. A slider's still picture stays."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        kept = []
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            was_widget = data.pop("application/vnd.jupyter.widget-view+json", None)
            if output.get("name") != "stderr" and not (was_widget and set(data) <= {"text/plain"}):
                kept.append(output)
        if cell.cell_type == "code":
            cell.outputs = kept


def site_extra(module: str) -> Path:
    """The folder of a package from the `site` extra."""
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise CourseError(
            "This command needs more packages. Install them with:\n"
            "  pip install myst-nb sphinx-book-theme sphinx-mathjax-offline"
        )
    return Path(spec.origin).parent
