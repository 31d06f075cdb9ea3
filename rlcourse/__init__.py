"""A reinforcement-learning course: models, environments, algorithms, a runner and plots.

The names listed in `rlcourse.api` load at first use, so that commands and checks start quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rlcourse.api import *  # noqa: F403

_MODULES = {"api", "checks", "plot", "teach", "validate"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"rlcourse.{name}")
    if not name.startswith("_") and name in (names := vars(__getattr__("api"))):
        return globals().setdefault(name, names[name])
    raise AttributeError(f"module 'rlcourse' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [name for name in vars(__getattr__("api")) if not name.startswith("_")]
