"""Sphinx's settings. The conf.py that `build` writes imports them."""

from operator import methodcaller

from rlcourse.teach.publish.pages import TEMPLATE_FOLDER

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.viewcode",
    "sphinx-mathjax-offline",
    "rlcourse.teach.publish.site.reference",
    "rlcourse.teach.publish.site.finding",
]

nb_execution_mode = "off"
nb_merge_streams = True
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 6
# The anchor that JupyterLab gives a heading, so that one link works in both.
myst_heading_slug_func = methodcaller("replace", " ", "-")

default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # Each entry has a table of shapes instead.
toc_object_entries = False
suppress_warnings = ["config.cache", "myst.header"]

html_theme = "sphinx_book_theme"
templates_path = [str(TEMPLATE_FOLDER)]
html_css_files = ["figure.css", "site.css"]
html_js_files = ["figure.js", "site.js"]
html_static_path = [
    str(TEMPLATE_FOLDER / name) for name in (*html_css_files, *html_js_files, "search.js")
]
html_copy_source = False
html_show_copyright = False
html_theme_options = {
    "use_download_button": False,
    "footer_content_items": [],
    "navbar_persistent": [],
}
