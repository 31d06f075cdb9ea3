"""An installable copy of the package, made from the one that is running."""

from importlib import metadata
from pathlib import Path

from rlcourse.teach.publish.files import copy_files, visible_files
from rlcourse.teach.publish.init import PACKAGE
from rlcourse.teach.publish.pages import TEMPLATES

TEACH_ONLY = (
    "alembic",
    "filelock",
    "landlock",
    "latex2mathml",
    "nbgrader",
    "pyseccomp",
    "sqlalchemy",
)


def copy_package(folder: Path, *, teach: bool) -> None:
    """Write rlcourse/ and a pyproject.toml to `folder`, with or without instructors' commands."""
    about = metadata.metadata("rlcourse")
    needs = [need for need in about.get_all("Requires-Dist", []) if "extra ==" not in need]
    files = visible_files(PACKAGE)
    if not teach:
        needs = [need for need in needs if not need.startswith(TEACH_ONLY)]
        files = [f for f in files if not f.is_relative_to(PACKAGE / "teach")]
    copy_files(files, PACKAGE.parent, folder)
    project = TEMPLATES.get_template("pyproject.toml.j2").render(about=about, needs=needs)
    (folder / "pyproject.toml").write_text(project, encoding="utf-8")
