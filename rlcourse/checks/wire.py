"""What crosses between a check and an answer: JSON, never pickle.

A request comes from a check and may describe arrays, tuples and props. A reply comes from the
student's process, so it is read as bare JSON of bounded size and nothing in it is believed.
"""

import dataclasses
import functools
import importlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from rlcourse.checks.props import Prop

MAX_REPLY_BYTES = 2_000_000
MAX_REPLY_NUMBERS = 50_000
_SCALARS = {bool, int, float, str, type(None)}


def pack(request: Any) -> str:
    """Encode a request, or a piece of one."""
    return json.dumps(_tagged(request), separators=(",", ":"))


def unpack(request: bytes | str) -> Any:
    """Decode a request. Never call this on a reply: it imports the props that it names."""
    return json.loads(request, object_hook=_untagged)


def _tagged(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"$array": [value.ravel().tolist(), value.dtype.name, value.shape]}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Prop):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"$prop": [type(value).__module__, type(value).__name__, _tagged(fields)]}
    if isinstance(value, dict):
        return {key: _tagged(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [item if type(item) in _SCALARS else _tagged(item) for item in value]
        return items if isinstance(value, list) else {"$tuple": items}
    return value


def _untagged(value: dict[str, Any]) -> Any:
    if "$tuple" in value:
        return tuple(value["$tuple"])
    if "$array" in value:
        items, dtype, shape = value["$array"]
        return np.array(items, dtype).reshape(shape)
    if "$prop" in value:
        module, name, fields = value["$prop"]
        return _prop_type(module, name)(**fields)
    return value


@functools.cache
def _prop_type(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


class NotPlain(Exception):
    """An answer returned something that is not numbers. The message says what."""


def plain(value: Any) -> Any:
    """Turn what an answer returned into numbers in nested lists."""
    room = MAX_REPLY_NUMBERS

    def spend(count: int, depth: int) -> None:
        nonlocal room
        room -= count
        if room < 0 or depth > 10:
            raise NotPlain("far more data than the exercise asks for")

    def convert(item: Any, depth: int) -> Any:
        if isinstance(item, np.integer):
            return int(item)
        if isinstance(item, np.ndarray | np.generic):
            spend(item.size, depth)
            if item.dtype.kind in "biuf":
                return np.asarray(item, float if item.dtype.kind == "f" else None).tolist()
            item = item.tolist()
        if item is None or isinstance(item, bool | int | float):
            return item
        if isinstance(item, list | tuple | range):
            spend(len(item), depth)
            return [convert(entry, depth + 1) for entry in item]
        kind = "dict" if isinstance(item, Mapping) else type(item).__name__
        raise NotPlain(f"a value of type {kind}, where the exercise asks for numbers")

    return convert(value, 0)
