"""Merge a newer notebook into the one that somebody has worked in, cell by cell."""

import copy
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rlcourse.update.record import Cell, CellPrint, cell_print

Key = tuple[str, int]  # Where a cell was first seen, and its place there.


@dataclass
class Merged:
    cells: list[Cell] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)


# Decides what becomes of one cell, from its print as received, my copy and the new one.
Rule = Callable[[CellPrint | None, Cell | None, Cell | None], Merged]


def merge(received: list[CellPrint], mine: list[Cell], new: list[Cell], rule: Rule) -> Merged:
    before = {("received", place): cell for place, cell in enumerate(received)}
    theirs = dict(zip(_keys("new", new, before), new, strict=True))
    also_new = {key: cell_print(cell) for key, cell in theirs.items() if key not in before}
    ours = dict(zip(_keys("mine", mine, before | also_new), mine, strict=True))
    rearranged = [k for k in ours if k in before] != [k for k in before if k in ours]
    whole = Merged()
    for key in _weave([*ours], [*theirs]) if rearranged else _weave([*theirs], [*ours]):
        part = rule(before.get(key), ours.get(key), theirs.get(key))
        whole.cells += part.cells
        whole.clashes += part.clashes
    whole.cells = _with_distinct_ids(whole.cells)
    return whole


def _keys(side: str, cells: list[Cell], known: dict[Key, CellPrint]) -> list[Key]:
    """Recognise cells by the best evidence first. Editors drop ids, and pasting repeats labels."""
    prints, free = [*map(cell_print, cells)], dict(known)
    found: dict[int, Key] = {}
    for evidence in (("grade_id", "id"), ("grade_id",), ("id",), ("source",)):
        candidates: dict[tuple[str, ...], list[Key]] = {}
        for key, cell in free.items():
            candidates.setdefault(tuple(getattr(cell, name) for name in evidence), []).append(key)
        for place, cell in enumerate(prints):
            signs = tuple(getattr(cell, name) for name in evidence)
            if place not in found and all(signs) and candidates.get(signs):
                found[place] = candidates[signs].pop(0)
                del free[found[place]]
    return [found.get(place, (side, place)) for place in range(len(cells))]


def _weave(first: Sequence[Key], second: Sequence[Key]) -> list[Key]:
    """The first order, with each key that only the second has after the one that it followed."""
    following: dict[Key | None, list[Key]] = {key: [] for key in (None, *first)}
    last = None
    for key in second:
        if key in following:
            last = key
        else:
            following[last].append(key)
    return following[None] + [k for key in first for k in (key, *following[key])]


def _with_distinct_ids(cells: list[Cell]) -> list[Cell]:
    seen: set[str] = set()
    result = []
    for place, cell in enumerate(cells):
        name = cell_print(cell).id
        while not name or name in seen:
            name = f"{name or 'cell'}-{place}"[-64:]
        seen.add(name)
        result.append(cell | {"id": name})
    return result


def _name(cell: Cell) -> str:
    start = textwrap.shorten("".join(cell["source"]).strip("# ").partition("\n")[0], 40)
    return f"the cell '{cell_print(cell).grade_id or start}'"


def _grading(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def _is_locked(cell: Cell) -> bool:
    return cell["metadata"].get("editable") is False


def for_student(before: CellPrint | None, mine: Cell | None, new: Cell | None) -> Merged:
    """The course's text wins, and nothing that the student wrote is dropped."""
    if mine is None:
        return Merged([new] if new else [])
    text = cell_print(mine).source
    edited = before is None or text != before.source
    if new is None:
        if before is None:
            return Merged([mine])
        if not edited or _is_locked(mine):
            return Merged()
        return Merged(
            [mine | {"metadata": {}}], [f"{_name(mine)} has left the course; yours stays"]
        )
    kept = mine | {"metadata": new["metadata"]}
    if text == cell_print(new).source:
        return Merged([kept])
    if not edited:
        return Merged([new])
    mended = before is not None and before.source != cell_print(new).source
    if _grading(new).get("solution") or _grading(mine).get("solution"):
        clash = f"your answer in {_name(new)} stays, but its starting text has changed"
        return Merged([kept], [clash] * mended)
    if before and not mended and not _is_locked(new):
        return Merged([kept])
    if _is_locked(mine) and _is_locked(new):
        return Merged([new])
    clash = f"{_name(new)} is replaced by the course's, and your version is below it"
    return Merged([new, _as_note(mine)], [clash])


def _as_note(cell: Cell) -> Cell:
    """Text, so that old code does not run after the mended code."""
    source = "".join(cell["source"])
    if cell["cell_type"] == "code":
        source = f"````python\n{source}\n````"
    note = {"cell_type": "markdown", "metadata": {}, "source": f"*Your version:*\n\n{source}"}
    return note | ({"attachments": cell["attachments"]} if "attachments" in cell else {})


def for_instructor(before: CellPrint | None, mine: Cell | None, new: Cell | None) -> Merged:
    """The instructor's edits win. A cell's text, settings and points are merged separately."""
    if mine is None:
        if new is None or before is None:
            return Merged([new] if new else [])
        changed = cell_print(new).source != before.source
        return Merged([], [f"{_name(new)}, which you deleted, has changed"] * changed)
    ours = cell_print(mine)
    if new is None:
        if before is None:
            return Merged([mine])
        if (ours.source, ours.points) == (before.source, before.points):
            return Merged()
        return Merged([mine], [f"{_name(mine)}, which you edited, is gone from the new version"])
    theirs, take, clashes = cell_print(new), {}, []
    for part, word in {"source": "text", "settings": "settings", "points": "points"}.items():
        old, own, fresh = (getattr(each, part, ...) for each in (before, ours, theirs))
        take[part] = own == old != fresh
        if own != old and fresh not in (old, own):
            clashes.append(f"you and the new version both changed the {word} of {_name(mine)}")
    metadata = copy.deepcopy((new if take["settings"] else mine)["metadata"])
    points = (theirs if take["points"] else ours).points
    if points is not None and "points" in metadata.get("nbgrader", {}):
        metadata["nbgrader"]["points"] = points
    return Merged([(new if take["source"] else mine) | {"metadata": metadata}], clashes)
