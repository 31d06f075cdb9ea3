"""Following the links in notebooks, Markdown files and web pages."""

import functools
from urllib.parse import unquote, urlsplit

import nbformat
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

MARKDOWN = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)


def markdown_of(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    cells = nbformat.read(path, as_version=4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@functools.cache
def links_and_anchors(path):
    """What a page refers to, and the anchors that a browser, JupyterLab or GitHub gives it."""
    if path.suffix == ".html":
        page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        anchors = {tag["id"] for tag in page.select("[id]")}
    else:
        page = BeautifulSoup(MARKDOWN.render(markdown_of(path)), "html.parser")
        anchors = {h.text.replace(" ", "-") for h in page.select("h1, h2, h3, h4")}
        if path.suffix == ".md":
            anchors = {"".join(c for c in a.lower() if c.isalnum() or c in "-_") for a in anchors}
    return [
        tag.get("href") or tag.get("src") or "" for tag in page.select("[href], [src]")
    ], anchors


def dead_links(pages):
    assert pages
    dead = []
    for page in pages:
        for link in links_and_anchors(page)[0]:
            url = urlsplit(link)
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            if not url.netloc and not url.scheme:
                anchor = unquote(url.fragment)
                if not target.exists() or (anchor and anchor not in links_and_anchors(target)[1]):
                    dead.append(f"{page.name}: {link}")
    return dead
