"""The worked examples that `check` tries. Keep this file beside the notebook."""

import numpy as np

from rlcourse.checks import example

STORY = (
    "In state 0, action 0 stays and pays 1, and action 1 moves to state 1 and pays 0. In state 1, "
    "action 0 goes back and pays 0, and action 1 pays 8 and ends in the terminal state 2, whose "
    "rows hold rubbish. With gamma = 0.5: "
)
MODEL = (
    np.eye(3)[[[0, 1], [0, 2], [0, 0]]],
    np.array([[1.0, 0], [0, 8], [50, 50]]),
    np.array([False, False, True]),
)

EXAMPLES = {
    "policy_values": [
        example(
            STORY + "the policy takes action 1 in state 1, so v[1] = 8. In state 0 it tosses a "
            "coin, so v[0] is the average of 1 + 0.5 × v[0] and 0.5 × 8, which holds at 10/3.",
            *MODEL,
            np.array([[0.5, 0.5], [0, 1], [0.5, 0.5]]),
            gamma=0.5,
        ).gives(v=[10 / 3, 8, 0], tolerance=1e-3),
    ],
    "optimal_values": [
        example(
            STORY + "v[1] = 8. In state 0, moving on is worth 0.5 × 8 = 4, and staying for ever 2.",
            *MODEL,
            gamma=0.5,
        ).gives(v=[4, 8, 0], tolerance=1e-3),
        example(
            "One state with two actions that both stay, paying -3 and -1. With gamma = 0.9 the "
            "best value is -1 / (1 - 0.9) = -10.",
            np.ones((1, 2, 1)),
            np.array([[-3.0, -1]]),
            np.array([False]),
            gamma=0.9,
        ).gives(v=[-10], tolerance=1e-3),
    ],
    "modified_policy_iteration": [
        example(
            STORY + "from v = 0 the greedy policy stays in state 0 and leaves from state 1. Two "
            "sweeps of that policy give [1, 8, 0] and then [1.5, 8, 0].",
            *MODEL,
            np.zeros(3),
            gamma=0.5,
            rounds=1,
            sweeps=2,
        ).gives(v=[1.5, 8, 0]),
        example(
            "A second round after example 1 finds that moving on, worth 4, now beats staying.",
            *MODEL,
            np.zeros(3),
            gamma=0.5,
            rounds=2,
            sweeps=2,
        ).gives(v=[4, 8, 0]),
        example(
            "One sweep from v = [20, 0, 100], where the terminal state counts as 0. State 0 stays: "
            "1 + 0.5 × 20 = 11. State 1 goes back, and sees the old 20, not the new 11: 0.5 × 20.",
            *MODEL,
            np.array([20.0, 0, 100]),
            gamma=0.5,
            rounds=1,
            sweeps=1,
        ).gives(v=[11, 10, 0]),
    ],
    "finite_horizon": [
        example(
            STORY + "the final payments are [4, 0, 9], but state 2 is terminal. With one step "
            "left, staying in state 0 is best: 1 + 0.5 × 4 = 3. With two, moving on is: 0.5 × 8.",
            *MODEL,
            np.array([4.0, 0, 9]),
            gamma=0.5,
            horizon=2,
        ).gives(values=[[4, 0, 0], [3, 8, 0], [4, 8, 0]]),
    ],
    "optimal_actions": [
        example(
            STORY + "the optimal values are [4, 8, 0], so the actions are worth [3, 4] in state 0 "
            "and [2, 8] in state 1. The tolerance is 0.01; a flag shows as 1 or 0.",
            *MODEL,
            np.array([4.0, 8, 0]),
            gamma=0.5,
            tolerance=0.01,
        ).gives(flags=[[0, 1], [0, 1], [0, 0]]),
        example(
            "With a tolerance of 1.5 in example 1, both actions of state 0 are near enough.",
            *MODEL,
            np.array([4.0, 8, 0]),
            gamma=0.5,
            tolerance=1.5,
        ).gives(flags=[[1, 1], [0, 1], [0, 0]]),
    ],
}
