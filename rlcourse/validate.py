"""Checks on users' input. Each returns the value in the form that the package works with."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

TOLERANCE = 1e-6  # on sums of probabilities; loose enough for float32


def fraction(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    if not (isinstance(value, float | Real) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def number(name: str, value: Any) -> float:
    """A finite number."""
    if not (isinstance(value, Real) and np.isfinite(float(value))):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    return float(value)


def size(name: str, value: Any) -> float:
    """A finite number that is not negative."""
    if number(name, value) < 0:
        raise ValueError(f"{name} must be 0 or more, not {value!r}")
    return float(value)


def whole(name: str, value: Any, least: int = 1, most: int = 10**12) -> int:
    """A whole number within limits."""
    if not (isinstance(value, int | Integral) and least <= int(value) <= most):
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)


def table(name: str, value: ArrayLike, shape: tuple[int, ...], meaning: str) -> np.ndarray:
    """A float array of a given shape: the very same array if it already is one."""
    array = np.asarray(value, dtype=np.float64, order="C")
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape} ({meaning}), not {array.shape}")
    if np.isnan(array).any():
        raise ValueError(f"{name} holds NaN at {np.argwhere(np.isnan(array))[0].tolist()}")
    return array if array.flags.behaved else array.copy()


def states(name: str, value: ArrayLike, n_states: int) -> np.ndarray:
    """State numbers, each in range."""
    array = np.asarray(value)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold state numbers, not values of type {array.dtype}")
    if array.size and (array.min() < 0 or array.max() >= n_states):
        bad = array[(array < 0) | (array >= n_states)].flat[0]
        raise ValueError(f"{name} holds state {bad}, but the states are 0 to {n_states - 1}")
    return array if array.size else array.astype(int)


def distribution(name: str, value: ArrayLike, n_states: int) -> np.ndarray:
    """A probability for each state."""
    array = table(name, value, (n_states,), "a probability for each state")
    if array.min() < 0 or abs(array.sum() - 1) > TOLERANCE:
        raise ValueError(
            f"{name} must be probabilities that sum to 1; "
            f"its sum is {array.sum():g} and its least entry {array.min():g}"
        )
    return array


def policy(value: ArrayLike, legal: np.ndarray) -> np.ndarray:
    """Probabilities policy[s, a], from those or from one action for each state.

    `legal[s, a]` says which actions exist. The row of a state that has none is ignored.
    """
    n_states, n_actions = legal.shape
    array = np.asarray(value)
    if array.shape == (n_states,) and array.dtype.kind in "iu":
        if array.min() < 0 or array.max() >= n_actions:
            raise ValueError(f"policy holds an action outside 0 to {n_actions - 1}")
        array = np.eye(n_actions)[array]
    array = table("policy", array, legal.shape, "a probability for each state and action")
    if array.min() < 0:
        raise ValueError(f"policy is negative at {np.argwhere(array < 0)[0].tolist()}")
    ones = np.ones(n_actions)
    acts = legal @ ones > 0
    for s in np.flatnonzero(acts & (np.abs(array @ ones - 1) > TOLERANCE))[:1]:
        raise ValueError(f"policy's row for state {s} sums to {array[s].sum():g}, not 1")
    for s in np.flatnonzero(acts & ((array * ~legal) @ ones > 0))[:1]:
        a = np.argmax(array[s] * ~legal[s])
        raise ValueError(f"policy takes action {a} in state {s}, where it is not legal")
    return array
