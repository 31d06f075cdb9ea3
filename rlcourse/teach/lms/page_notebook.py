"""A feedback page as a notebook, for an LMS that insists on calling it `.ipynb`."""

import json

from bs4 import BeautifulSoup

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def as_notebook(page: str) -> bytes:
    """One Markdown cell for each part of the page. Nothing has to be run or trusted."""
    soup = BeautifulSoup(page.replace("\0", ""), "html.parser")
    body = soup.main or soup
    for text in body.find_all(string=lambda text: "$" in text):
        text.replace_with(text.replace("$", "\0"))
    for formula in body.find_all("math", alttext=True):  # Jupyter drops MathML, and sets LaTeX.
        fence = "$$" if formula.get("display") == "block" else "$"
        formula.replace_with(f"{fence}{formula['alttext']}{fence}")
    # Jupyter drops the page's styles too, which set these apart.
    for marks in body.select("h2 .n"):
        marks.insert_before(": ")
    for message in body.select(".message"):
        message["style"] = "white-space: pre-wrap; text-align: left"
    cells = [
        {"cell_type": "markdown", "id": f"part-{n}", "metadata": {}, "source": _verbatim(str(part))}
        for n, part in enumerate(body.find_all(recursive=False))
    ]
    notebook = {"cells": cells, "metadata": {"kernelspec": KERNEL}}
    return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}).encode()


def _verbatim(html: str) -> str:
    """Markdown leaves alone a block of HTML on one line. A `$` in a span starts no maths."""
    for character, entity in ("\n", "&#10;"), ("$", "&#36;"), ("\0", "<span>&#36;</span>"):
        html = html.replace(character, entity)
    return f"<div>{html}</div>"
