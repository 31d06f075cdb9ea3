"""What the edition, the slides and the site share: notebooks, figures and templates."""

import base64
import io
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import nbformat
from PIL import Image

from rlcourse.errors import CourseError
from rlcourse.teach.publish.figures import DRAWN

TEMPLATE_FOLDER = Path(__file__).with_name("templates")
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATE_FOLDER),
    keep_trailing_newline=True,
    autoescape=jinja2.select_autoescape(["html.j2"]),
)


def read_notebook(path: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise CourseError(f"{path.name} is not a readable notebook: {error}") from error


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


def figure_html(
    cell: nbformat.NotebookNode, data: dict[str, Any], address: Callable[[str], str], hall: bool
) -> str | None:
    """An output's figure, with its sliders; None if it is no figure.

    `address` turns a PNG in base 64 into a URL. Unless it is for a `hall`, a figure is shown as
    the notebook drew it, where there is such a picture.
    """
    if not (drawn := data.get(DRAWN)) and "image/png" not in data:
        return None
    if "image/png" in data and not (drawn and hall):
        width, height = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).size
        frame = {"png": data["image/png"], "text": drawn["frames"][0]["text"] if drawn else ""}
        drawn = {"frames": [frame], "start": 0, "width": width, "height": height}
    assert drawn
    alt = cell.metadata.get("alt", "")
    frames = [
        {"src": address(frame["png"]), "text": f"{alt} {frame['text']}".strip() or "A figure."}
        if frame["png"]
        else {"src": "", "text": frame["text"]}
        for frame in drawn["frames"]
    ]
    return TEMPLATES.get_template("figure.html.j2").render({**drawn, "frames": frames})
