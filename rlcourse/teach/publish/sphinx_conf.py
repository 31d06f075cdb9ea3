"""Sphinx's settings for the site. This file is copied into the project as conf.py."""

project = html_title = "Reinforcement Learning"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.viewcode", "sphinx-mathjax-offline"]
exclude_patterns = ["README.md", "assignments/*/*.md"]

nb_execution_mode = "off"
nb_merge_streams = True
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 6


def myst_heading_slug_func(heading: str) -> str:
    """The anchor that JupyterLab gives a heading, so that one link works in both."""
    return heading.replace(" ", "-")


default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
suppress_warnings = ["config.cache", "myst.header"]

html_theme = "sphinx_book_theme"
html_copy_source = False
html_show_copyright = False
html_theme_options = {"use_download_button": False, "footer_content_items": []}
