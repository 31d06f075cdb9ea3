"""Steps that are spelt one way in Python and another when compiled. `layout` has the other."""

from typing import Any

import gymnasium
import numpy as np
from numpy.random import Generator

from rlcourse.engine.threads import answer

BAD_NUMBER = "a state must be a whole number from 0 to one less than the number of states"
BAD_POINT = "a state must have one number for each dimension of its space"
UNSEEDED = 2**64  # Gymnasium's own seeds have 128 bits, and nobody types one so long


def unsigned(i: Any) -> Any:
    """The index itself. Compiled, it tells Numba to skip its test for negative indices."""
    return i


def ask_python(request: int) -> None:
    """Have Python serve a request: see `threads.answer`."""
    answer(request)


def as_state(s: Any, like: Any) -> Any:
    """A checked copy of a state. `like` is the number of states, or else a point of their space."""
    if isinstance(like, int):
        if not (isinstance(s, int | np.integer) and 0 <= s < like):
            raise IndexError(f"{BAD_NUMBER}, here {like}, not {s!r}")
        return int(s)
    point = np.array(s, float)
    if point.shape != (len(like),):
        raise ValueError(f"{BAD_POINT}, here {len(like)}, not {s!r}")
    return point


def illegal_in(env: Any) -> np.ndarray | None:
    """Flags [s, a] for the actions that the task of an `Env` forbids, if there are any."""
    return getattr(getattr(getattr(env, "unwrapped", env), "sampler", None), "illegal", None)


def if_legal(env: Any, s: Any, q: np.ndarray) -> np.ndarray:
    """The action values q of state s, with -inf for any action that the task forbids there."""
    illegal = illegal_in(env)
    return q if illegal is None else np.where(illegal[s], -np.inf, q)


def seed_from(env: Any, rng: Generator) -> None:
    """Let `rng` decide the chances of a Gymnasium environment that was given no seed.

    This draws nothing from `rng`. The seed is a long one, so the next call replaces it.
    """
    if isinstance(env, gymnasium.Env) and env.unwrapped.np_random_seed >= UNSEEDED:
        twin = type(rng.bit_generator)(0)
        twin.state = rng.bit_generator.state
        gymnasium.Env.reset(env.unwrapped, seed=UNSEEDED + int(twin.random_raw()))
