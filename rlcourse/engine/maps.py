"""What the engine asks of a feature map, in plain Python.

A map is a function that returns x(s), or else it is sparse, and lists the nonzero entries.
"""

import functools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from rlcourse import validate
from rlcourse.engine.primitives import as_state

BAD_INDEX = "the feature map gave an index outside 0 to size - 1"


def is_sparse(features: Any) -> bool:
    """Whether a map lists its nonzero entries. Anything that is no map at all is refused."""
    if not hasattr(features, "active"):
        if callable(features):
            return False
        raise TypeError(
            "features must be a feature map such as one_hot(n), or a function that returns x(s), "
            f"not {features!r}"
        )
    for name in ("size", "n_active"):
        if not hasattr(features, name):
            raise TypeError(f"{type(features).__name__} has `active`, so it needs `{name}` too")
    validate.whole("the size of a feature map", features.size)
    return True


def domain(features: Any) -> Any:
    """What a sparse map's states are like, as `as_state` takes it."""
    n_states, dimensions = (int(getattr(features, name, 0)) for name in ("n_states", "dimensions"))
    if max(n_states, dimensions) < 1:
        raise TypeError(
            f"{type(features).__name__} must say what states it takes: give it `n_states` for "
            "numbered states, or `dimensions` for continuous ones"
        )
    return n_states if n_states > 0 else (0.0,) * dimensions


def check_fit(features: Any, space: gymnasium.Space) -> None:
    """Refuse a feature map that was made for other states than these."""
    if not is_sparse(features):
        return
    if isinstance(like := domain(features), int):
        made_for = f"{like} numbered states"
        fits = isinstance(space, gymnasium.spaces.Discrete) and like >= space.n and not space.start
    else:
        made_for, fits = f"states of {len(like)} numbers", space.shape == (len(like),)
    if not fits:
        raise ValueError(f"the features are for {made_for}, but the environment has {space}")


def vector(features: Any, s: Any) -> np.ndarray:
    """x(s), as an array."""
    state, x = as_state(s, domain(features)), np.zeros(features.size)
    for k in range(features.n_active()):
        i, value = features.active(state, k)
        if not 0 <= i < len(x):
            raise IndexError(f"{BAD_INDEX}: {i}, with size {len(x)}")
        x[i] += value
    return x


def as_function(features: Any, size: int | None = None) -> Callable[[Any], np.ndarray]:
    """Any map as a function that returns x(s), checked to have this size."""
    if is_sparse(features):
        return functools.partial(vector, features)

    def checked(s: Any) -> np.ndarray:
        x = np.asarray(features(s), float)
        if x.ndim != 1 or size not in (None, len(x)):
            raise ValueError(
                "features(s) must return a vector with one entry for each row of the weights, "
                f"not one of shape {x.shape}"
            )
        return x

    return checked
