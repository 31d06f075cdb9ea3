"""Picture files that a Markdown cell shows, attached to the cell so that it can travel alone."""

import base64
import mimetypes
import re
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

Cell = TypeVar("Cell", bound=dict[str, Any])

MAX_MEGABYTES = 20  # for all of one notebook's pictures
KINDS = "image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"
_ADDRESS = re.compile(r"""\]\(\s*(?:<([^<>\n]+)>|([^()\s]+))|\bsrc\s*=\s*["']([^"'\n]+)""")


def addresses(text: str) -> list[str]:
    """Where the pictures and links of some Markdown point."""
    return [unquote("".join(found)) for found in _ADDRESS.findall(text)]


def shown_in(cell: dict[str, Any], files: dict[str, Path]) -> dict[str, Path]:
    """Those of `files` that are pictures which the cell names, by the address that it uses."""
    named = addresses(cell["source"]) if cell["cell_type"] == "markdown" else []
    found = {address: files.get(address.removeprefix("./")) for address in named}
    return {address: path for address, path in found.items() if path and _kind(path) in KINDS}


def all_attached(cells: list[Cell], files: dict[str, Path]) -> list[Cell]:
    """The cells, each with its pictures among its attachments for as long as there is room."""
    room, done = MAX_MEGABYTES * 2**20, []
    for cell in cells:
        bundles = {}
        for address, path in shown_in(cell, files).items():
            if (room := room - path.stat().st_size) >= 0:
                bundles[address] = {_kind(path): base64.b64encode(path.read_bytes()).decode()}
        if bundles:
            cell = type(cell)(cell, attachments=bundles | cell.get("attachments", {}))
        done.append(cell)
    return done


def _kind(path: Path) -> str | None:
    return mimetypes.guess_type(path.name)[0]
