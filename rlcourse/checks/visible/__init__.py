"""The worked examples behind `check`: a module for each assignment, holding `EXAMPLES`."""

import functools
import importlib
import pkgutil

from rlcourse.checks.examples import Example


@functools.cache
def assignments() -> dict[str, dict[str, list[Example]]]:
    """The examples of each exercise of each assignment."""
    return {
        module.name: importlib.import_module(f"{__name__}.{module.name}").EXAMPLES
        for module in pkgutil.iter_modules(__path__)
        if not module.name.startswith("_")
    }


def assignment_with(exercise: str) -> dict[str, list[Example]]:
    """The examples of the assignment that has this exercise; empty if none has."""
    return next((found for found in assignments().values() if exercise in found), {})
