"""Sphinx's settings for the site. This file is copied into the project as conf.py."""

import importlib
import inspect
import re
import sys
from operator import methodcaller
from typing import Any

project = html_title = "Reinforcement Learning"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.viewcode", "sphinx-mathjax-offline"]
exclude_patterns = ["README.md", "assignments/*/*.md"]

nb_execution_mode = "off"
nb_merge_streams = True
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 6
# The anchor that JupyterLab gives a heading, so that one link works in both.
myst_heading_slug_func = methodcaller("replace", " ", "-")

default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
suppress_warnings = ["config.cache", "myst.header"]

html_theme = "sphinx_book_theme"
html_static_path = html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
html_theme_options = {
    "use_download_button": False,
    "footer_content_items": [],
    "navbar_persistent": [],
}
html_show_search_summary = False  # Summaries need a web server; the site also opens from disk.


def plain_text(app: Any, kind: str, name: str, obj: Any, options: Any, lines: list[str]) -> None:
    """Docstrings are plain text with `code`. A paragraph with indented lines keeps its layout."""
    paragraphs = "\n".join(lines).strip("\n").split("\n\n")
    lines.clear()
    for paragraph in filter(None, paragraphs):
        if re.search(r"^ ", paragraph, re.MULTILINE):
            lines += ["::", "", *(f"    {line}" for line in paragraph.splitlines()), ""]
        else:
            escaped = re.sub(r"(`[^`]+`)|([*|_\\])", lambda m: m[1] or "\\" + m[2], paragraph)
            lines += [*re.sub(r"(`[^`]+`)(?=\w)", r"\1\\ ", escaped).splitlines(), ""]


def skip_fields(app: Any, kind: str, name: str, obj: Any, skip: bool, options: Any) -> bool | None:
    """A named tuple's fields are in its signature, and have no docstrings of their own."""
    return True if (obj.__doc__ or "").startswith("Alias for field number") else None


def unwrap_algorithms() -> None:
    """An algorithm is an object around a function. Autodoc lists it only as the function."""
    importlib.import_module("rlcourse.api")
    for module in [m for name, m in sys.modules.items() if name.startswith("rlcourse.algorithms.")]:
        for name, value in list(vars(module).items()):
            setattr(module, name, inspect.unwrap(value))


def setup(app: Any) -> None:
    unwrap_algorithms()
    app.connect("autodoc-process-docstring", plain_text)
    app.connect("autodoc-skip-member", skip_fields)
