"""The lecture sections that diagnoses point to, such as `04_q_learning.ipynb#Updating-Q`."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from rlcourse.teach.links import PageNames


@dataclass(frozen=True)
class Section:
    title: str
    url: str  # from the lectures' folder
    opening: str  # the Markdown under its heading; empty if the lecture is not there


class Sections:
    """`find(address)` gives a Section, and looks each up once."""

    def __init__(self, root: Path) -> None:
        self.folder = root / "lectures"
        self.names = PageNames(root, root / "solutions")
        self.find = cache(self._find)

    def _find(self, address: str) -> Section:
        file, mark, anchor = address.partition("#")
        file = Path(self.names.find(f"lectures/{file}") or file).name  # It may have a new number.
        address = file + mark + anchor
        heading, opening = anchor.replace("-", " "), ""
        path = self.folder / file
        for cell in json.loads(path.read_bytes())["cells"] if path.is_file() else []:
            text = "".join(cell["source"]) if cell["cell_type"] == "markdown" else ""
            for match in re.finditer(r"(?m)^#+ +(.*?) *$", text):
                if match[1].replace(" ", "-") == anchor and not opening:
                    heading, opening = match[1], text[match.end() :]
        number = re.match(r"\d+", file)
        lecture = f"Lecture {int(number[0])}" if number else file
        return Section(f"{lecture}, {heading}", quote(address, safe="#/"), opening)
