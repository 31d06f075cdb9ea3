"""The course as its instructor has arranged it, and the part of it that is published so far.

The start page's heading is the title, the numbers in the file names are the order, and the start
page's table says which lecture each assignment follows.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from nbformat import NotebookNode

from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE
from rlcourse.teach import links
from rlcourse.teach.course import Course
from rlcourse.teach.publish.pages import read_notebook
from rlcourse.teach.publish.schedule import Schedule

MENTION = re.compile(r"(?i)\blectures?\s+\d+(?:(?:,|,?\s+and|\s+to|\s+or)\s+\d+)*")


class Outline:
    """`through` names the last lecture to publish. By default, an assignment is
    published with the lecture on its row.
    """

    def __init__(
        self, course: Course, through: str | None = None, assignments: Sequence[str] | None = None
    ) -> None:
        self.course, self.pages = course, links.PageNames(course.root, course.solutions)
        if not (course.root / START_PAGE).is_file():
            raise CourseError(f"{course.root} has no {START_PAGE}, which holds the course's title.")
        self.sources = {START_PAGE: course.root / START_PAGE, **self.pages.sources}
        self.originals = {page: read_notebook(path) for page, path in self.sources.items()}
        self.title = links.title_of(self.originals[START_PAGE]) or "Course"
        self.lectures = [f"lectures/{name}" for name in self.pages.lectures]
        self.assignments = links.in_order(course.assignments)
        self.schedule = Schedule(self.pages, self.originals)
        if through is not None:
            self.lectures = self.lectures[: self.lectures.index(self.lecture(through)) + 1]
            due = self.schedule.assignments_through(self.lectures)
            self.assignments = [name for name in self.assignments if name in due]
        if assignments is not None:
            self.assignments = links.in_order({*map(course.assignment, assignments)})

    def lecture(self, name: str) -> str:
        """The lecture that a number or a file's name means."""
        for page in self.lectures:
            stem, number = Path(page).stem, links.number_of(Path(page).name)
            if Path(name).stem == stem or (name.isdecimal() and int(name) == number):
                return page
        known = ", ".join(Path(page).stem for page in self.lectures)
        raise CourseError(f"There is no lecture {name}. The lectures are: {known or 'none'}.")

    def notebook(self, page: str) -> NotebookNode:
        """The start page or a lecture, with its number and its links brought up to date."""
        notebook = read_notebook(self.sources[page])
        if page == START_PAGE:
            self.schedule.write(notebook)
        links.renumber(notebook, posixpath.basename(page))
        links.relink(notebook, lambda file: self.pages.follow(posixpath.dirname(page), file))
        return notebook

    def loose_ends(self) -> Iterator[str]:
        """What could not follow the instructor's changes, in the pages that are published."""
        folders = tuple(f"assignments/{name}/" for name in self.assignments)
        numbers = self._renumbered()
        yield from self.schedule.loose_ends
        for page, notebook in self.originals.items():
            if page == START_PAGE or page in self.lectures or page.startswith(folders):
                text = "\n\n".join(cell.source for cell in links.markdown_cells(notebook))
                text = text.replace(self.schedule.text, "") if page == START_PAGE else text
                name = self.sources[page].relative_to(self.course.root).as_posix()
                found = [*self._dead_links(page, text), *_stale_mentions(text, numbers)]
                yield from (f"{name} {problem}" for problem in dict.fromkeys(found))

    def _dead_links(self, page: str, text: str) -> Iterator[str]:
        for link in links.links_in(text):
            path = posixpath.normpath(
                posixpath.join(posixpath.dirname(page), unquote(link["file"]))
            )
            if (found := self.pages.find(path)) is None:
                yield f"links to {path}, which the course does not have. The link's text is kept."
            elif link["anchor"] and found in self.originals:
                cells = links.markdown_cells(self.originals[found])
                texts = (h["text"] for cell in cells for h in links.headings(cell.source))
                anchors = {re.sub(r"[`*]", "", text).replace(" ", "-") for text in texts}
                if unquote(link["anchor"][1:]) not in anchors:
                    yield f"links to {found}{link['anchor']}, and there is no such heading."

    def _renumbered(self) -> dict[int, int | None]:
        """The lecture numbers that links or headings still use, and what has become of each."""
        numbers: dict[int | None, int | None] = {}
        for page, notebook in self.originals.items():
            for cell in links.markdown_cells(notebook):
                for link in links.links_in(cell.source):
                    path = posixpath.normpath(posixpath.join(posixpath.dirname(page), link["file"]))
                    if path.startswith("lectures/") and (now := self.pages.find(path)) != path:
                        was = links.number_of(posixpath.basename(path))
                        numbers[was] = now and links.number_of(posixpath.basename(now))  # type: ignore[assignment]
        return {was: now for was, now in numbers.items() if was is not None and was != now}


def _stale_mentions(text: str, numbers: dict[int, int | None]) -> Iterator[str]:
    prose = re.sub(r"(?m)^# .*", "", links.LINK.sub("…", text))
    for mention in MENTION.findall(prose):
        for number in map(int, re.findall(r"\d+", mention)):
            if number in numbers:
                fate = "is gone" if numbers[number] is None else f"is now {numbers[number]}"
                yield f'says "{" ".join(mention.split())}", and what was lecture {number} {fate}.'
