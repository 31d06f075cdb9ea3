"""What the grade sheets and the pages share: numbers, templates and writing a file."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rlcourse.errors import CourseError


def figure(value: float, places: int = 2) -> str:
    """A number with no trailing zeros."""
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")


def section_title(section: str) -> str:
    """`04_q_learning.ipynb#Updating-Q` as `Lecture 4, Updating Q`."""
    file, _, anchor = section.partition("#")
    number = re.match(r"\d+", file)
    lecture = f"Lecture {int(number[0])}" if number else file
    return f"{lecture}, {anchor.replace('-', ' ')}" if anchor else lecture


def write_file(path: Path, content: bytes) -> None:
    """Writes all of a file or none of it."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        try:
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from error


PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("pages")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
PAGES.filters.update(figure=figure, section_title=section_title)
