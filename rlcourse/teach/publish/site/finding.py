"""A Sphinx extension: a search index of sections, and each page's link to its download."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from docutils import nodes

from rlcourse.teach.grading.handout import BUNDLE_ON_SITE


def setup(app: Any) -> None:
    sections: list[dict[str, str]] = []

    def index(app: Any, tree: nodes.document, page: str) -> None:
        title = app.env.titles[page].astext()
        for section in tree.findall(nodes.section):
            url = f"{quote(page)}.html#{quote(section['ids'][0])}"
            heading, text = section[0].astext(), _own_text(section)
            sections.append({"url": url, "page": title, "title": heading, "text": text})

    def write(app: Any, error: Exception | None) -> None:
        if not error:
            script = f"const SECTIONS = {json.dumps(sections)};\n"
            Path(app.outdir, "_static", "sections.js").write_text(script, encoding="utf-8")

    app.connect("doctree-resolved", index)
    app.connect("build-finished", write)
    app.connect("html-page-context", offer_download)


def _own_text(section: nodes.section) -> str:
    """Its prose and then its code, without its subsections."""
    parts = [part for part in section[1:] if not isinstance(part, nodes.section)]
    kinds = (nodes.paragraph, nodes.literal_block)
    text = " ".join(
        node.astext() for kind in kinds for part in parts for node in part.findall(kind)
    )
    return " ".join(re.sub(r"<[a-z/][^>]*>|[\\{}]", "", text).split())


def offer_download(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if page == "index":
        file, words = BUNDLE_ON_SITE, "Download the course"
    elif page.startswith(("lectures/", "assignments/")):
        file, words = f"{quote(Path(page).name)}.ipynb", "Download this notebook"
    else:
        return
    context["body"] = f'<a class="download" href="{file}" download>{words}</a>{context["body"]}'
