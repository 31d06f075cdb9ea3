"""The start page's table of lectures and assignments, kept true to the files that there are."""

import posixpath
import re
from urllib.parse import quote, unquote

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from rlcourse.home import START_PAGE
from rlcourse.teach import links

Row = list[str]
TABLE = re.compile(r"(?m)(?:^\|.*\n?){3,}")


class Schedule:
    """It has a row for each lecture that there is, in their order."""

    def __init__(self, pages: links.PageNames, notebooks: dict[str, NotebookNode]) -> None:
        self.pages, self.notebooks, self.loose_ends = pages, notebooks, list[str]()
        cells = links.markdown_cells(notebooks[START_PAGE])
        tables = (table for cell in cells for table in TABLE.findall(cell.source))
        self.text = next((table for table in tables if "](lectures/" in table), "")
        lines = self.text.splitlines() or ["| | Lecture | Assignment |", "|--:|:--|:--|"]
        self.head, rows = lines[:2], [*map(_split, lines[2:])]
        self.width = len(_split(lines[0]))
        self.rows = [row + [""] * (self.width - len(row)) for row in rows]
        self.lecture_column = self._column("lectures/", min(1, self.width - 1))
        self.work_column = self._column("assignments/", self.width - 1)
        self._drop_what_is_gone()
        self._order_lectures()
        self._add_assignments()

    def _column(self, folder: str, otherwise: int) -> int:
        found = (i for row in self.rows for i, text in enumerate(row) if f"]({folder}" in text)
        return next(found, otherwise)

    def _pages(self, row: Row, folder: str) -> list[str | None]:
        files = (unquote(link["file"]) for link in links.links_in("|".join(row)))
        return [self.pages.find(file) for file in files if file.startswith(folder)]

    def _lecture(self, row: Row) -> str | None:
        return next(filter(None, self._pages(row, "lectures/")), None)

    def _drop_what_is_gone(self) -> None:
        def if_there(link: re.Match[str]) -> str:
            return link[0] if link["fence"] or self.pages.find(unquote(link["file"])) else ""

        kept: list[Row] = []
        for row in self.rows:
            is_gone = self._pages(row, "lectures/") and not self._lecture(row)
            row[:] = [links.LINK.sub(if_there, text).strip(" ,") for text in row]
            if not is_gone:
                kept.append(row)
            elif kept and (work := row[self.work_column]):  # It follows the lecture before.
                earlier = kept[-1][self.work_column]
                kept[-1][self.work_column] = f"{earlier}, {work}" if earlier else work
        self.rows = kept

    def _order_lectures(self) -> None:
        """Rows without a lecture, such as a week's break, keep their places."""
        order = [f"lectures/{name}" for name in self.pages.lectures]
        places = [i for i, row in enumerate(self.rows) if self._lecture(row) in order]
        rows = sorted(
            (self.rows[i] for i in places), key=lambda r: order.index(self._lecture(r) or "")
        )
        as_written = all(f"]({quote(self._lecture(row) or '')}" in "".join(row) for row in rows)
        if as_written and rows != [self.rows[i] for i in places]:
            self.loose_ends.append(
                f"{START_PAGE} lists the lectures in another order than their file names do. "
                "The names count: change their numbers to reorder the course."
            )
        for place, row in zip(places, rows, strict=True):
            self.rows[place] = row
        after = 0
        for page in order:
            if page not in (listed := [*map(self._lecture, self.rows)]):
                title = links.title_of(self.notebooks[page]) or posixpath.basename(page)
                title = re.sub(r"^Lecture \d+\W*|[\[\]|]", "", title) or title
                row = [""] * self.width
                row[self.lecture_column] = f"[{title}]({quote(page)})"
                self.rows.insert(after, row)
                listed.insert(after, page)
            after = listed.index(page) + 1
            row, number = self.rows[after - 1], links.number_of(posixpath.basename(page))
            if row[0].isdigit() or not row[0]:
                row[0] = "" if number is None else str(number)

    def _add_assignments(self) -> None:
        listed = {p.split("/")[1] for r in self.rows for p in self._pages(r, "assignments/") if p}
        firsts = {p.split("/")[1]: p for p in [*self.pages.sources][::-1] if p.count("/") == 2}
        for name in links.in_order(firsts):
            if name not in listed:
                page = firsts[name]
                self.rows.append([""] * self.width)
                self.rows[-1][self.work_column] = f"[{name}]({quote(page)})"
                self.loose_ends += [
                    f"{START_PAGE} does not list {name}, so it comes last. "
                    "Link to it in the row of the lecture that it follows."
                ] * bool(self.text)

    def assignments_through(self, lectures: list[str]) -> set[str]:
        """Those above the row of the first lecture that is not one of these."""
        due = set()
        for row in self.rows:
            if self._lecture(row) not in (None, *lectures):
                break
            due |= {page.split("/")[1] for page in self._pages(row, "assignments/") if page}
        return due

    def write(self, start: NotebookNode) -> None:
        if not self.text:  # A start page of the instructor's own design needs no table.
            text = "\n".join(cell.source for cell in links.markdown_cells(start))
            if {*self._pages([text], "")} >= self.pages.sources.keys():
                return
        if self.rows == [*map(_split, self.text.splitlines()[2:])]:
            return
        table = "\n".join([*self.head, *(f"| {' | '.join(row)} |" for row in self.rows)])
        if not self.text:
            start.cells.append(new_markdown_cell(table, id="outline"))
        for cell in links.markdown_cells(start) if self.text else []:
            cell.source = cell.source.replace(self.text.rstrip("\n"), table)


def _split(line: str) -> Row:
    return [text.strip() for text in re.split(r"(?<!\\)\|", line.strip()[1:].removesuffix("|"))]
