"""The lecture sections that diagnoses point to, such as `04_q_learning.ipynb#Updating-Q`.

A page carries each section that it names. No link to a notebook opens both from disk and in
JupyterLab, and a student's page travels alone.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markupsafe import Markup

from rlcourse.teach.course import read_cells
from rlcourse.teach.files import digest
from rlcourse.teach.links import PageNames
from rlcourse.teach.term import markup

_HEADING = re.compile(r"(?ms)^```.*?^```|^(#+) +([^\n]*?) *$")
MAX_BYTES = 400_000  # of one section; past it, the figures are left out


@dataclass(frozen=True)
class Section:
    title: str
    id: str
    file: str
    html: Markup  # its text, listings and figures; empty if the lecture does not have it


class Sections:
    """`find(address)` gives a Section, and looks each up once."""

    def __init__(self, root: Path) -> None:
        self.folder = root / "lectures"
        self.names = PageNames(root, root / "solutions")
        self.find = cache(self._find)

    def _find(self, address: str) -> Section:
        file, _, anchor = address.partition("#")
        file = Path(self.names.find(f"lectures/{file}") or file).name  # It may have a new number.
        path = self.folder / file
        heading, level, html = anchor.replace("-", " "), 0, Markup()
        for cell in read_cells(path) if path.is_file() else []:
            if cell["cell_type"] != "markdown":
                if level and len(html) < MAX_BYTES:
                    html += markup.outputs(cell, is_ours=True)
                continue
            text, start, end = cell["source"], 0, None
            for match in (match for match in _HEADING.finditer(text) if match[1]):
                if level and len(match[1]) <= level:
                    end = match.start()
                    break
                if not level and match[2].replace(" ", "-") == anchor:
                    heading, level, start = match[2], len(match[1]), match.end()
            if level:
                html += markup.course_markdown(text[start:end], cell.get("attachments"))
            if end is not None:
                break
        number = re.match(r"\d+", file)
        lecture = f"Lecture {int(number[0])}" if number else file
        return Section(f"{lecture}, {heading}", f"section-{digest(address)[:8]}", file, html)
