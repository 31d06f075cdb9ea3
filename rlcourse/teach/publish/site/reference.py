"""A Sphinx extension that writes the API reference: an entry for each name that `rl` has.

An entry is the docstring, the shapes of the arguments from `shapes.toml`, and an example from
`examples.txt`. Those two are kept apart from the docstrings, which lectures show in listings.
"""

import inspect
import re
import sys
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

import rlcourse as rl
from rlcourse.teach.publish.pages import TEMPLATES

SHAPES = tomllib.loads(Path(__file__).with_name("shapes.toml").read_text(encoding="utf-8"))
_SECTIONS = re.split(r"(?m)^# (.*)\n", Path(__file__).with_name("examples.txt").read_text("utf-8"))
EXAMPLES = {
    name: example.strip()
    for names, example in zip(_SECTIONS[1::2], _SECTIONS[2::2], strict=True)
    for name in names.split()
}


def public_names() -> dict[str, Any]:
    """The functions and classes, by their names after `rl.`."""
    found = {name: getattr(rl, name) for name in dir(rl)}
    found |= {f"plot.{name}": value for name, value in vars(rl.plot).items() if name[0] != "_"}
    return {name: inspect.unwrap(value) for name, value in found.items() if callable(value)}


def shapes_of(name: str, value: Any) -> dict[str, str]:
    """An argument means the same everywhere, unless the name has a table of its own."""
    known = SHAPES["arguments"] | SHAPES.get(name, {})
    try:
        parameters = [*inspect.signature(value).parameters]
    except ValueError:  # An exception has no signature.
        parameters = []
    return {each: known[each] for each in (*parameters, "returns") if each in known}


def write_pages(app: Any) -> None:
    """A page for each module or subpackage."""
    groups = defaultdict(list)
    for name, value in public_names().items():
        # An algorithm is an object around a function. Autodoc lists it only as the function.
        setattr(sys.modules[value.__module__], value.__name__, value)
        entry = {"name": name, "value": value, "is_class": inspect.isclass(value)}
        entry |= {"shapes": shapes_of(name, value), "example": EXAMPLES.get(name)}
        groups[value.__module__.split(".")[1]].append(entry)
    Path(app.srcdir, "api").mkdir(exist_ok=True)
    for page, entries in {"api": [], **{f"api/{g}": each for g, each in groups.items()}}.items():
        text = TEMPLATES.get_template("api.rst.j2").render(part=Path(page).name, entries=entries)
        Path(app.srcdir, f"{page}.rst").write_text(text, encoding="utf-8")


def plain_text(app: Any, kind: str, name: str, obj: Any, options: Any, lines: list[str]) -> None:
    """Docstrings are plain text with `code`. A paragraph with indented lines keeps its layout."""
    paragraphs = "\n".join(lines).strip("\n").split("\n\n")
    lines.clear()
    for paragraph in filter(None, paragraphs):
        if re.search(r"^ ", paragraph, re.MULTILINE):
            lines += ["::", "", *(f"    {line}" for line in paragraph.splitlines()), ""]
        else:
            escaped = re.sub(r"(`[^`]+`)|([*|_\\])", lambda m: m[1] or "\\" + m[2], paragraph)
            lines += [*re.sub(r"(`[^`]+`)(?=\w)", r"\1\\ ", escaped).splitlines(), ""]


def skip_fields(app: Any, kind: str, name: str, obj: Any, skip: bool, options: Any) -> bool | None:
    """A named tuple's fields are in its signature, and have no docstrings of their own."""
    return True if (obj.__doc__ or "").startswith("Alias for field number") else None


def setup(app: Any) -> None:
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", plain_text)
    app.connect("autodoc-skip-member", skip_fields)
