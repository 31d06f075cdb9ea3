"""Build a static website with Sphinx, from the student edition and the lectures' figures."""

import base64
import glob
import hashlib
import html
import posixpath
import re
import subprocess
import sys
from pathlib import Path

import nbformat

from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE
from rlcourse.teach import links
from rlcourse.teach.grading.handout import BUNDLE_ON_SITE, Publish, is_colab_cell
from rlcourse.teach.publish import files, pages
from rlcourse.teach.publish.edition import Say, student_edition, zipped
from rlcourse.teach.publish.figures.lectures import Figures, Outputs, put_outputs
from rlcourse.teach.publish.outline import Outline


def write_site(outline: Outline, folder: Path, say: Say) -> None:
    for module in ("myst_nb", "sphinx_book_theme", "sphinx-mathjax-offline"):
        pages.site_extra(module)
    files.require_replaceable(folder, "site")
    with student_edition(outline, say, prove=False) as edition:
        source, built = edition.parent / "source", edition.parent / "html"
        material = [
            p for top in ("lectures", "assignments") for p in files.visible_files(edition / top)
        ]
        files.copy_files(material, edition, built)  # To download.
        files.copy_files(material, edition, source)
        (built / BUNDLE_ON_SITE).parent.mkdir(exist_ok=True)
        (built / BUNDLE_ON_SITE).write_bytes(zipped(edition, Path(BUNDLE_ON_SITE).stem))
        _write_pages(outline, edition, source, built, say)
        command = [sys.executable, "-X", "utf8", "-m", "sphinx", "--quiet", "--no-color"]
        command += ["--doctree-dir", "doctrees", "source", "html"]
        run = subprocess.run(command, cwd=edition.parent, capture_output=True, encoding="utf-8")
        if run.returncode:
            raise CourseError(f"Sphinx could not build the site:\n{run.stderr}")
        files.publish(built, folder)
    for warning in run.stderr.replace(f"{source}/", "").splitlines():
        say(warning)


def _write_pages(outline: Outline, edition: Path, source: Path, built: Path, say: Say) -> None:
    """Make `source` a Sphinx project, with the start page as its front page."""
    root, site = outline.course.root, Publish(outline.course.config).site
    lectures = outline.lectures
    outputs = dict(zip(lectures, Figures(root, say).of([root / p for p in lectures]), strict=True))
    work = [
        p for a in outline.assignments for p in outline.sources if p.startswith(f"assignments/{a}/")
    ]
    contents = {"Lectures": lectures, "Assignments": work, "Reference": ["api"]}
    source.mkdir(exist_ok=True)
    for page in (START_PAGE, *lectures, *work):
        notebook = _page(edition, page, outputs.get(page), built)
        if site and page in work:  # The site may also be read from a disk.
            for cell in links.markdown_cells(notebook):
                cell.source = cell.source.replace(f"]({site}lectures/", "](../../lectures/")
        links.relink(notebook, _source_of)
        if page == START_PAGE:
            tree = pages.TEMPLATES.get_template("contents.md.j2").render(contents=contents)
            notebook.cells.append(nbformat.v4.new_markdown_cell(tree))
        nbformat.write(notebook, source / _source_of(page))
    documents = ["index.ipynb", *map(glob.escape, [*lectures, *work]), "api.rst", "api/*.rst"]
    settings = [
        f"from {__package__}.settings import *",
        f"project = html_title = {outline.title!r}",
        f"html_theme_options['logo'] = {{'text': {html.escape(outline.title)!r}}}",
        f"include_patterns = {documents!r}",
    ]
    (source / "conf.py").write_text("\n".join(settings), encoding="utf-8")


def _source_of(file: str) -> str:
    """The name under which Sphinx knows the page that a link leads to."""
    notebook = re.sub(r"^(\.\./\.\./lectures/.*)\.html$", r"\1.ipynb", file)
    return re.sub(rf"(^|/){re.escape(START_PAGE)}$", r"\1index.ipynb", notebook)


def _page(edition: Path, page: str, outputs: Outputs | None, built: Path) -> nbformat.NotebookNode:
    """A notebook with each figure as HTML, whose pictures are written to the site."""

    def address(png: str) -> str:
        name = f"_images/{hashlib.sha256(png.encode()).hexdigest()[:16]}.png"
        (built / name).parent.mkdir(exist_ok=True)
        (built / name).write_bytes(base64.b64decode(png))
        return posixpath.relpath(name, posixpath.dirname(page) or ".")

    notebook = pages.read_notebook(edition / page)
    notebook.cells = [cell for cell in notebook.cells if not is_colab_cell(cell)]
    notebook.metadata.setdefault("language_info", {"name": "python"})
    if outputs is not None:
        put_outputs(notebook, outputs)
    pages.drop_live_outputs(notebook)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if figure := pages.figure_html(cell, output.get("data", {}), address, hall=False):
                output.data, output.metadata = {"text/html": figure}, {}
    return notebook
