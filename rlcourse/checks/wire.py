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


def pack(request: Any) -> str:
    """Encode a request, or a piece of one."""
    return _ENCODER.encode(_with_tuples_tagged(request))


def unpack(request: bytes | str) -> Any:
    """Decode a request. Never call this on a reply: it imports the props that it names."""
    return json.loads(request, object_hook=_untagged)


def _with_tuples_tagged(value: Any) -> Any:
    """JSON would make them lists. Those inside a prop do become lists, which is much quicker."""
    if isinstance(value, dict):
        return {key: _with_tuples_tagged(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [*map(_with_tuples_tagged, value)]
        return items if isinstance(value, list) else {"$tuple": items}
    return value


def _tagged(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"$array": [value.ravel().tolist(), value.dtype.name, value.shape]}
    if isinstance(value, Prop):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"$prop": [type(value).__module__, type(value).__name__, fields]}
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"An answer cannot be given a value of type {type(value).__name__}.")


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_tagged)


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
