"""What the examples of the control loops share."""

from typing import Any

import numpy as np

from rlcourse.checks.examples import Example, example
from rlcourse.checks.props import Lookup, Rng, Tape

STEP = Tape([([0, 1], [7], "truncated")], 3, 2)
WALK = Tape([([0, 1, 2], [7, 4], "terminated")], 3, 2)
CUT = Tape([*STEP.episodes, ([1, 2], [4], "terminated")], 3, 2)
CUT_STORY = (
    "The two steps of example 1, but each in an episode of its own, the first cut off by a time "
    "limit. That should change nothing."
)
EXPLORES = (
    "For 400 steps the two actions are worth -3 and -1. With epsilon = 0.5 each gets 25% from "
    "exploring, and the better one gets the other 50% as well."
)
TABLE = Lookup(np.eye(6).reshape(3, 2, 6))
TABLE_STORY = "The features are one-hot, so w lists q(0, 0), q(0, 1), q(1, 0) and so on. "


def control(story: str, /, *args: Any, **kwargs: Any) -> Example:
    """An example of a loop that takes `rng` and may call the package's ε-greedy."""
    return example(story, *args, **kwargs, rng=Rng()).allowing("epsilon_greedy")


def explores_with_features(end: str, **kwargs: Any) -> Example:
    """An example of how a loop with linear action values should explore."""
    env = Tape([([0] * 400 + [1], [0] * 400, end)], 3, 2)
    given = {"n_actions": 2, "alpha": 1e-6, "epsilon": 0.5, **kwargs}
    return control(EXPLORES, env, TABLE, np.tile([-3.0, -1], 3), **given).chooses([0.25, 0.75])
