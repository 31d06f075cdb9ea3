"""A feedback page as a notebook, for an LMS that insists on calling it `.ipynb`."""

import json

from bs4 import BeautifulSoup


def as_notebook(page: str) -> bytes:
    """One Markdown cell for each section of the page. It needs no kernel and no trust."""
    soup = BeautifulSoup(page, "html.parser")
    body = soup.main or soup.body or soup
    for text in body.find_all(string=lambda text: "$" in text):
        text.replace_with(text.replace("$", "\0"))
    for formula in body.find_all("math", alttext=True):  # Jupyter drops MathML and sets LaTeX.
        fence = "$$" if formula.get("display") == "block" else "$"
        formula.replace_with(f"{fence}{' '.join(str(formula['alttext']).split())}{fence}")
    sources = []
    for block in body.find_all(recursive=False):
        # HTML on one line passes through Markdown untouched. A lone `$` in a span starts no maths.
        line = str(block).replace("\n", "&#10;").replace("\0", "<span>&#36;</span>")
        sources.append(f"<div>{line}</div>")
    cells = [
        {"cell_type": "markdown", "id": f"feedback-{n}", "metadata": {}, "source": source}
        for n, source in enumerate(sources)
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()
