"""What a folder last received, as fingerprints of its files and cells."""

import codecs
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rlcourse.errors import CourseError
from rlcourse.home import RECORDS

RECORD_FILE = f"{RECORDS}/received.json"
FIRST_RELEASE = Path(__file__).with_name("0.1.1.json")  # That version's folders have no record.
Cell = dict[str, Any]


class CellPrint(NamedTuple):
    grade_id: str
    id: str
    source: str
    settings: str  # its tags, slide type, alt text and nbgrader's flags
    points: float | None


class FilePrint(NamedTuple):
    content: str
    cells: list[CellPrint]


def fingerprint(content: bytes) -> str:
    """The same however an editor or git ends the lines."""
    plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(plain).hexdigest()[:12]


def parse_notebook(content: bytes) -> dict[str, Any] | None:
    """None unless it is a notebook. It is read as it stands: nbformat would make up missing ids."""
    try:
        notebook = json.loads(content)
        for cell in notebook["cells"]:
            cell_print(cell)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return notebook


def cell_print(cell: Cell) -> CellPrint:
    metadata = cell["metadata"]
    grading = metadata.get("nbgrader", {})
    settings = [
        [name for name in ("grade", "solution", "locked", "task") if grading.get(name)],
        metadata.get("tags") or [],
        metadata.get("slideshow", {}).get("slide_type") or "-",
        metadata.get("alt"),
        metadata.get("editable", True),
    ]
    source = [cell["cell_type"], "".join(cell["source"]).strip(), cell.get("attachments") or None]
    return CellPrint(
        grading.get("grade_id", ""),
        cell.get("id") or metadata.get("id", ""),  # Colab moves it there.
        fingerprint(json.dumps(source, sort_keys=True).encode()),
        fingerprint(json.dumps(settings).encode())[:6],
        grading.get("points"),
    )


def file_print(name: str, content: bytes) -> FilePrint:
    notebook = parse_notebook(content) if name.endswith(".ipynb") else None
    return FilePrint(
        fingerprint(content), [*map(cell_print, notebook["cells"] if notebook else [])]
    )


@dataclass
class Received:
    files: dict[str, FilePrint] = field(default_factory=dict)
    made: str = ""  # when the edition was, in ISO form and UTC

    @classmethod
    def of(cls, files: Mapping[str, bytes], made: str = "") -> "Received":
        return cls({name: file_print(name, content) for name, content in files.items()}, made)

    @classmethod
    def read(cls, folder: Path) -> "Received":
        path = folder / RECORD_FILE
        try:
            return cls.parse((path if path.exists() else FIRST_RELEASE).read_bytes())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CourseError(
                f"{path} is damaged. Restore it, or delete it: the update may then take some "
                "cells of the course for edits of yours."
            ) from error

    @classmethod
    def parse(cls, content: bytes) -> "Received":
        data = json.loads(content)
        files = {
            name: FilePrint(whole, [CellPrint(*cell) for cell in cells])
            for name, (whole, cells) in data["files"].items()
        }
        return cls(files, data["made"])

    def dump(self) -> bytes:
        """A line for each file, which suits version control."""
        lines = ",\n".join(
            f"{json.dumps(n)}: {json.dumps(p)}" for n, p in sorted(self.files.items())
        )
        return f'{{"made": {json.dumps(self.made)}, "files": {{\n{lines}\n}}}}\n'.encode()
