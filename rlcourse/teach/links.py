"""Links between a course's notebooks, and how they follow a lecture or assignment that is renamed.

The number that starts a name, as in `04_q_learning` or `hw3_q_learning`, gives the order. The rest
says which one it is.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from nbformat import NotebookNode

# Code and maths come first, so that `features[0](s)` in either is not taken for a link.
LINK = re.compile(
    r"(?P<fence>`+|\$\$?).+?(?P=fence)"
    r"|(?<!!)\[(?P<text>[^\[\]]+)\]\((?P<file>[^\s:#()]+)(?P<anchor>#(?:[^\s()]|\(\S*?\))*)?\)",
    re.DOTALL,
)
_NUMBER = re.compile(r"[a-z]{0,8}?(\d+)[_ -]", re.IGNORECASE)
_HEADING = re.compile(r"(?m)^(# +(?:Lecture|Assignment) +)(\d+)")
_FENCED = re.compile(r"(?ms)^(```+|~~~+).*?^\1")


def number_of(name: str) -> int | None:
    found = _NUMBER.match(name)
    return int(found[1]) if found else None


def in_order(names: Iterable[str]) -> list[str]:
    """By number, so that hw10 follows hw9. Names without one come last."""
    return sorted(names, key=lambda name: (number_of(name) is None, number_of(name), name))


def markdown_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "markdown"]


def headings(source: str) -> list[re.Match[str]]:
    """Each has the groups `level` and `text`, at their places in the source."""
    masked = _FENCED.sub(lambda code: " " * len(code[0]), source)
    return list(re.finditer(r"(?m)^(?P<level>#{1,6}) +(?P<text>.*?) *$", masked))


def title_of(notebook: NotebookNode) -> str | None:
    found = (h for cell in markdown_cells(notebook) for h in headings(cell.source))
    return next((heading["text"] for heading in found), None)


def links_in(source: str) -> list[re.Match[str]]:
    return [link for link in LINK.finditer(source) if not link["fence"]]


def relink(notebook: NotebookNode, target: Callable[[str], str | None]) -> bool:
    """Point each link to a local file at `target(file)`, or keep only its text if that is None.

    A number or a name in the link's text follows the file's. Returns whether anything changed.
    """

    def replace(link: re.Match[str]) -> str:
        if link["fence"]:
            return link[0]
        file, text = unquote(link["file"]), link["text"]
        if (new := target(file)) is None:
            return text
        if new == file:
            return link[0]
        was, now = Path(file).stem, Path(new).stem
        if was in text:
            text = text.replace(was, now)
        elif number_of(was) is not None and number_of(now) is not None:
            number = rf"(?i)(^|(?:lecture|assignment)s?\s+|hw){number_of(was)}\b(?!-)"
            text = re.sub(number, rf"\g<1>{number_of(now)}", text)
        return f"[{text}]({quote(new, safe='/:%')}{link['anchor'] or ''})"

    cells = markdown_cells(notebook)
    before = [cell.source for cell in cells]
    for cell in cells:
        cell.source = LINK.sub(replace, cell.source)
    return before != [cell.source for cell in cells]


def renumber(notebook: NotebookNode, name: str) -> int | None:
    """Give "# Lecture 5" or "# Assignment 5" the number of `name`. Return the one that it had."""
    for cell in markdown_cells(notebook):
        if (heading := _HEADING.search(cell.source)) and number_of(name) is not None:
            cell.source = _HEADING.sub(rf"\g<1>{number_of(name)}", cell.source, count=1)
            return int(heading[2])
    return None


class PageNames:
    """A course's lectures and assignments, by the paths that they have in a student's folder."""

    def __init__(self, root: Path, solutions: Path) -> None:
        self.lectures = in_order(path.name for path in root.glob("lectures/[!.]*.ipynb"))
        self.sources = {f"lectures/{name}": root / "lectures" / name for name in self.lectures}
        for path in sorted(solutions.glob("[!.]*/[!.]*.ipynb")):
            self.sources[f"assignments/{path.parent.name}/{path.name}"] = path

    def find(self, path: str) -> str | None:
        """Where a page is now. Any other file is taken to be where it was."""
        if path in self.sources or not re.match(r"(lectures|assignments)/.*\.ipynb$", path):
            return path
        alike = [page for page in self.sources if _unnumbered(page) == _unnumbered(path)]
        return alike[0] if len(alike) == 1 else None

    def follow(self, folder: str, file: str) -> str | None:
        """What a link to `file`, from a notebook in `folder`, should be now."""
        path = posixpath.normpath(posixpath.join(folder, file))
        if (found := self.find(path)) == path:
            return file
        return found and posixpath.relpath(found, folder or ".")


def _unnumbered(path: str) -> list[str]:
    return [_NUMBER.sub("", part, count=1) for part in path.split("/")]
