"""Turn lectures into slides: one HTML file each, with its figures and MathJax inside."""

import tempfile
from pathlib import Path

from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer
from pygments.formatters import HtmlFormatter

from rlcourse.errors import CourseError
from rlcourse.teach.publish import files, pages


def write_slides(lectures: Path, folder: Path) -> list[Path]:
    """Write a deck to `folder` for each notebook in `lectures`, from its saved outputs."""
    notebooks = sorted(lectures.glob("[!.]*.ipynb"))
    if not notebooks:
        raise CourseError(f"There is no notebook in {lectures}.")
    files.require_replaceable(folder)
    mathjax = pages.site_extra("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"
    shared = {
        "mathjax": mathjax.read_text(encoding="utf-8"),
        "code_style": HtmlFormatter().get_style_defs(".highlight"),
    }
    exporter = HTMLExporter(
        template_name="classic",
        template_file="slides.html.j2",
        extra_loaders=[pages.TEMPLATES.loader],
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    # The exporter's own embedding closes each piece of HTML by itself, which empties a <details>.
    embedder = IPythonRenderer(escape=False, embed_images=True, path=str(lectures))
    decks = {notebook.name: f"{notebook.stem}.html" for notebook in notebooks}
    with tempfile.TemporaryDirectory() as built:
        for path in notebooks:
            notebook = pages.read_notebook(path)
            pages.drop_live_outputs(notebook)
            pages.relink(notebook, lambda file: decks.get(file.removeprefix("../lectures/")))
            resources = shared | {"metadata": {"name": path.stem}}
            html, _ = exporter.from_notebook_node(notebook, resources)
            Path(built, decks[path.name]).write_text(embedder.block_html(html), encoding="utf-8")
        files.publish(Path(built), folder)
    return [folder / deck for deck in decks.values()]
