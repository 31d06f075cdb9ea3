"""What the grade sheets and the pages share: numbers, templates and zips."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rlcourse.errors import CourseError
from rlcourse.teach.files import write_whole


def figure(value: float, places: int = 2) -> str:
    """A number with no trailing zeros."""
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")


def signed(value: float) -> str:
    return ("−" if value < 0 else "+") + figure(abs(value))


@contextmanager
def new_zip(path: Path, kind: str) -> Iterator[zipfile.ZipFile]:
    """A zip to fill. It replaces only an earlier one of its kind, and never a download."""
    label = f"rlcourse {kind}".encode()
    if path.exists() and not (path.is_file() and path.read_bytes().endswith(label)):
        raise CourseError(f"{path} exists and is not an earlier {kind} zip. Choose another name.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.comment = label
        yield archive
    write_whole(path, packed.getvalue())


PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("pages")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
PAGES.filters.update(figure=figure, signed=signed)
