"""Build a static website with Sphinx. Its only input is the student edition."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import nbformat

from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE
from rlcourse.teach.course import Course
from rlcourse.teach.publish import files, pages
from rlcourse.teach.publish.edition import student_edition


def write_site(course: Course, folder: Path, assignments: Sequence[str] = ()) -> list[str]:
    """Write the site to `folder`, and return Sphinx's warnings, such as dead links."""
    for module in ("myst_nb", "sphinx_book_theme", "sphinx-mathjax-offline"):
        pages.site_extra(module)
    files.require_replaceable(folder)
    with student_edition(course, assignments) as edition:
        add_sources(edition)
        built = edition.parent / "html"
        # In a process of its own, so that the API reference imports the edition's package.
        command = [sys.executable, "-X", "utf8", "-m", "sphinx", "--quiet", "--no-color"]
        command += ["--doctree-dir", "../doctrees", ".", str(built)]
        run = subprocess.run(command, cwd=edition, capture_output=True, encoding="utf-8")
        if run.returncode:
            raise CourseError(f"Sphinx could not build the site:\n{run.stderr}")
        files.publish(built, folder)
    return run.stderr.replace(str(edition), ".").splitlines()


def add_sources(edition: Path) -> None:
    """Make the edition a Sphinx project, with the start page as its front page."""
    shutil.copyfile(Path(__file__).with_name("sphinx_conf.py"), edition / "conf.py")
    shutil.copyfile(pages.TEMPLATE_FOLDER / "site.css", edition / "site.css")
    add_reference(edition)
    front = (edition / START_PAGE).rename(edition / "index.ipynb")
    for path in edition.rglob("*.ipynb"):
        notebook = pages.read_notebook(path)
        pages.drop_live_outputs(notebook)
        pages.relink(notebook, lambda file: file.replace(START_PAGE, front.name))
        if path == front:
            contents = pages.TEMPLATES.get_template("contents.md").render()
            notebook.cells.append(nbformat.v4.new_markdown_cell(contents))
        nbformat.write(notebook, path)


def add_reference(edition: Path) -> None:
    """A page for each module or subpackage that the lectures use."""
    (edition / "api").mkdir()
    shutil.copyfile(pages.TEMPLATE_FOLDER / "api.rst", edition / "api.rst")
    for part in (edition / "rlcourse").glob("[!_]*"):
        if part.stem not in ("api", "checks", "cli", "lab"):
            paths = [part, *sorted(part.glob("[!_]*.py"))]
            modules = [".".join(path.relative_to(edition).with_suffix("").parts) for path in paths]
            page = pages.TEMPLATES.get_template("module.rst.j2").render(modules=modules)
            (edition / "api" / f"{part.stem}.rst").write_text(page, encoding="utf-8")
