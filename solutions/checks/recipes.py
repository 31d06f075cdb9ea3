"""Pieces of the recipes from which edge cases are drawn. Each keeps to the statements' limits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlcourse.teach.judging import Draw, Tape

FALLEN_VALUES = "values that have fallen very far"
MOST_STEPS, MOST_ACTIONS, MOST_FEATURES = 250, 20, 40
LARGEST = 50_000
GROWN = 8e7  # where values may start in a loop, with some room to grow
ANY_END = "terminated", "truncated", "truncated", "both"


def settings(
    draw: Draw, env: Tape, *rates: str, sizes: Sequence[str] = ("alpha",)
) -> dict[str, Any]:
    """The keywords of a loop on this tape, with these rates and step sizes."""
    endless = env.episodes[0][2] == "never"
    given: dict[str, Any] = {"steps": env.length} if endless else {"episodes": len(env.episodes)}
    given |= {name: draw.step_size() for name in sizes}
    given |= {name: draw.rate() for name in rates}
    if given.get("epsilon") == 0.25:  # so that any action may be taken
        given["epsilon"] = 0.8
    return given | {"rng": draw.luck()}


def policy(draw: Draw, env: Tape, least: float = 0.0) -> np.ndarray:
    return draw.chances(env.n_states, env.n_actions, least=least)


def table(draw: Draw, env: Tape) -> np.ndarray:
    return draw.amounts(env.n_states, env.n_actions)


def linear(
    draw: Draw, env: Tape, *actions: int, longest: float = 1000, largest: float = np.inf
) -> list[Any]:
    """Features for each state, or each state and action, and weights to go with them."""
    k = draw.size(MOST_FEATURES)
    longest = longest if env.length == 1 else min(longest, 2)  # or a learner would diverge
    features = draw.features(env.n_states, *actions, k, largest=longest)
    return [features, weights(draw, features.table, largest)]


def weights(draw: Draw, features: np.ndarray, largest: float = np.inf) -> np.ndarray:
    """Weights that give no value beyond the limit."""
    w = draw.amounts(features.shape[-1], largest=largest)
    while np.abs(features @ w).max() > LARGEST:
        w /= 10
    return w


def buffer(draw: Draw) -> list[np.ndarray]:
    """`rewards`, `terminated` and `truncated`."""
    n = draw.size(MOST_STEPS)
    return [draw.amounts(n), draw.flags(n), draw.flags(n)]


def ratios(draw: Draw, *shape: int) -> np.ndarray:
    special = [1.0], [0.0, 1.0, 2.0], [0.001, 1000.0], [0.001], [1000.0], [0.5], [0.999, 1.001]
    return draw.filled(draw.usually([[0.5, 2.0, 3.0, 0.25]], special), *shape)
