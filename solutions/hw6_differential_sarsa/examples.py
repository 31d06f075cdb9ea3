"""The worked examples that `check` tries. Keep this file beside the notebook."""

from typing import Any

import numpy as np

from rlcourse.checks import Lookup, Rng, Tape, example
from rlcourse.checks.examples import Example

TABLE = Lookup(np.eye(6).reshape(3, 2, 6))
TABLE_STORY = "The features are one-hot, so w lists q(0, 0), q(0, 1), q(1, 0) and so on. "


def control(story: str, /, *args: Any, **kwargs: Any) -> Example:
    """An example of a loop that takes `rng` and may call the package's ε-greedy."""
    return example(story, *args, **kwargs, rng=Rng()).allowing("epsilon_greedy")


W = np.array([2.0, 0, -6, -2, 4, 0])
START = TABLE_STORY + "Start from w = [2, 0, -6, -2, 4, 0], with alpha = 0.5 and beta = 0.25. "
GIVEN = {"n_actions": 2, "alpha": 0.5, "beta": 0.25, "epsilon": 0.0}
TWO_STEPS = Tape([([0, 1, 2], [8, 3], "never")], 3, 2)
GREEDY_RUN = control(
    START + "With epsilon = 0, the step 0 → 1 takes action 0 and pays 8, so δ = 8 - 0 + (-2) - 2 "
    "= 4: w[0] becomes 4 and the average 1. The step 1 → 2 takes action 1 and pays 3, so "
    "δ = 3 - 1 + 4 - (-2) = 8: w[3] becomes 2 and the average 3.",
    TWO_STEPS,
    TABLE,
    W,
    steps=2,
    **GIVEN,
).gives(w=[4, 0, -6, 2, 4, 0], average_reward=3)

EXAMPLES = {
    "long_run": [
        example(
            "In state 0, action 0 stays and pays 0, while action 1 moves to state 1 and pays 4; "
            "the policy takes action 1 a quarter of the time. State 1 always pays 6 and leads "
            "back. So state 0 is visited four times as often: d = [0.8, 0.2], and the rate is "
            "0.8 × 1 + 0.2 × 6 = 2.",
            np.array([[[1.0, 0], [0, 1]], [[1, 0], [1, 0]]]),
            np.array([[0.0, 4], [6, 6]]),
            np.array([[0.75, 0.25], [0.5, 0.5]]),
        ).gives(d=[0.8, 0.2], rate=2, tolerance=5e-4),
        example(
            "A periodic chain with one action: state 0 leads to 1 or 2, each half the time, and "
            "both lead back. Every other step is in state 0, so d = [0.5, 0.25, 0.25]. With "
            "rewards [0, 4, 8] the rate is 3.",
            np.array([[[0, 0.5, 0.5]], [[1, 0, 0]], [[1, 0, 0]]]),
            np.array([[0.0], [4], [8]]),
            np.ones((3, 1)),
        ).gives(d=[0.5, 0.25, 0.25], rate=3, tolerance=5e-4),
    ],
    "differential_sarsa": [
        GREEDY_RUN,
        control(
            START + "With epsilon = 0 the agent stays in state 0 and is paid -8, then 2. The "
            "second action is chosen before the first update, so it is 0 again: δ = -8, and both "
            "w[0] and the average become -2. Then action 1 is best: δ = 2 - (-2) + 0 - (-2) = 6.",
            Tape([([0, 0, 0], [-8, 2], "never")], 3, 2),
            TABLE,
            W,
            steps=2,
            **GIVEN,
        ).gives_by_action({(0, 0): {"w": [1, 0, -6, -2, 4, 0], "average_reward": -0.5}}),
    ],
    "n_step_differential_sarsa": [
        control(
            START + "With n = 2 and epsilon = 0, the states 0 → 1 → 2 → 2 pay 3, 3 and 5. After "
            "two steps δ = 3 + 3 - 2 × 0 + 4 - 2 = 8: w[0] becomes 6 and the average 2. After the "
            "third, δ = 3 + 5 - 2 × 2 + 4 - (-2) = 10: w[3] becomes 3 and the average 4.5.",
            Tape([([0, 1, 2, 2], [3, 3, 5], "never")], 3, 2),
            TABLE,
            W,
            n=2,
            steps=3,
            **GIVEN,
        ).gives(w=[6, 0, -6, 3, 4, 0], average_reward=4.5),
    ],
    "differential_q_learning": [
        GREEDY_RUN,
        control(
            START + "With epsilon = 1, the step 0 → 1 pays 8. Whatever action would come next, "
            "state 1 counts as its best value, -2. So δ is 4 after action 0 and 6 after action 1.",
            Tape([([0, 1], [8], "never")], 3, 2),
            TABLE,
            W,
            steps=1,
            **GIVEN | {"epsilon": 1.0},
        ).gives_by_action(
            {
                (0,): {"w": [4, 0, -6, -2, 4, 0], "average_reward": 1},
                (1,): {"w": [2, 3, -6, -2, 4, 0], "average_reward": 1.5},
            }
        ),
        control(
            START + "With epsilon = 0 the agent stays in state 0 and is paid 8, then 4. First "
            "δ = 8: w[0] becomes 6 and the average 2. Then, with those new values, "
            "δ = 4 - 2 + 6 - 6 = 2.",
            Tape([([0, 0, 0], [8, 4], "never")], 3, 2),
            TABLE,
            W,
            steps=2,
            **GIVEN,
        ).gives(w=[7, 0, -6, -2, 4, 0], average_reward=2.5),
    ],
    "unbiased_differential_td": [
        example(
            "Start from v = [0, 0, 0], with alpha = 0.25 and beta = 0.5. The step 0 → 1 pays 8, so "
            "δ = 8. The trace becomes 0.5 and the step size 1: the average is 8, and v[0] is 2. "
            "The step 1 → 2 pays 2, so δ = -6. The trace becomes 0.75 and the step size 2/3: the "
            "average is 4, and v[1] is -1.5.",
            Tape([([0, 1, 2], [8, 2], "never")], 3, 1),
            np.ones((3, 1)),
            np.zeros(3),
            steps=2,
            alpha=0.25,
            beta=0.5,
            rng=Rng(),
        ).gives(v=[2, -1.5, 0], average_reward=4),
    ],
}
