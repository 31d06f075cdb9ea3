"""The worked examples that `check` tries. Keep this file beside the notebook."""

from typing import Any

import numpy as np

from rlcourse.checks import Lookup, Rng, Tape, Wrong, example

WALK = Tape([([0, 1, 2], [7, 4], "terminated")], 3, 2)
TABLE = Lookup(np.eye(6).reshape(3, 2, 6))
GIVEN = {"n_actions": 2, "episodes": 1, "gamma": 0.5, "rng": Rng()}
POLICY = (
    "The features are one-hot and theta = 0, so in its state's two entries an action's score is "
    "+0.5 for itself and -0.5 for the other. The steps 0 → 1 → 2 pay 7 and 4, state 2 is terminal, "
    "and alpha = gamma = 0.5. "
)
SIGNS = {(0, 0): (1, 1), (0, 1): (1, -1), (1, 0): (-1, 1), (1, 1): (-1, -1)}
BATCH = (
    np.array([1.0, 1, 1]),
    np.array([False, True, False]),
    np.array([False, False, True]),
    np.tile([9.0, 0], (3, 1)),
    np.tile([-6.0, -2], (3, 1)),
)
BATCH_STORY = (
    "Three transitions each pay 1, with gamma = 0.5. The second terminated and the third was "
    "truncated. In each next state the online network says [9, 0] and the target network [-6, -2]. "
)
MIXED = example(
    "Three transitions each pay 1, with gamma = 0.5. Both networks say [2, 0] in the first next "
    "state, [0, 6] in the second and [8, 4] in the third. The third step terminated just as time "
    "ran out, so its next state counts as 0.",
    np.ones(3),
    np.arange(3) == 2,
    np.arange(3) == 2,
    *np.array([[[2.0, 0], [0, 6], [8, 4]]] * 2),
    gamma=0.5,
).gives(y=[2, 4, 1])

SETTLES = (
    "Two actions start level, with features 1 and -1, and every step pays 1. With alpha = 100, the "
    "first update makes the first action all but certain."
)
SIDES = Lookup(np.array([[[1.0], [-1]], [[0], [0]]]))


def keeps_to_it(value: Any, actions: list[int]) -> None:
    if len(set(actions)) > 1:
        raise Wrong(f"Your function took the actions {actions}; expected the same one throughout.")


def long_episode(story: str, rewards: list[float], alpha: float) -> Any:
    """Only in the first state do the actions differ, so theta moves once, up or down."""
    size = alpha * sum(rewards)
    made = example(
        f"An episode has 250 steps, and gamma = 1. {story} The first step's score is 1 for action "
        f"0 and -1 for action 1, and all later scores are 0. So with alpha = {alpha:g}, theta goes "
        f"from 0 to ±{size:g}.",
        Tape([([0] + [1] * 249 + [2], rewards, "terminated")], 3, 2),
        Lookup(np.array([[[1.0], [-1]], [[0], [0]], [[0], [0]]])),
        np.zeros(1),
        alpha=alpha,
        **GIVEN | {"gamma": 1.0},
    )
    by_first_action = made.gives(theta=[size]), made.gives(theta=[-size])
    return made.satisfies(lambda value, actions: by_first_action[actions[0]].test(value, actions))


EXAMPLES = {
    "softmax_score": [
        example(
            "The actions' features are [1, 0] and [0, 2], and their preferences differ by ln 3, "
            "so pi = [0.75, 0.25]. The expected features are [0.75, 0.5], and action 1's score is "
            f"[0, 2] minus that. Here the preferences are near {level}.",
            np.array([[1.0, 0], [0, 2]]),
            np.array([level + np.log(3), level / 2]),
            1,
        ).gives(pi=[0.75, 0.25], score=[-0.75, 1.5])
        for level in (0, 1000)
    ],
    "reinforce": [
        example(
            POLICY + "The returns are 9 and 4, so the two scores are weighted by 0.5 × 9 = 4.5 and "
            "0.5 × 0.5 × 4 = 1.",
            WALK,
            TABLE,
            np.zeros(6),
            alpha=0.5,
            **GIVEN,
        ).gives_by_action(
            {
                actions: {"theta": [2.25 * i, -2.25 * i, 0.5 * j, -0.5 * j, 0, 0]}
                for actions, (i, j) in SIGNS.items()
            }
        ),
        long_episode("Only the last step pays, 4.", [0.0] * 249 + [4.0], alpha=0.5),
        long_episode("Each step pays 50,000.", [50_000.0] * 250, alpha=1e-5),
        example(
            "For 250 steps the agent is in a state where the policy is [0.2, 0.8].",
            Tape([([0] * 250 + [2], [0] * 250, "terminated")], 3, 2),
            TABLE,
            np.log(np.tile([0.2, 0.8], 3)),
            alpha=0.5,
            **GIVEN,
        ).chooses([0.2, 0.8]),
        example(
            SETTLES,
            Tape([([0, 1], [1], "terminated")] * 30, 2, 2),
            SIDES,
            np.zeros(1),
            alpha=100.0,
            **GIVEN | {"episodes": 30},
        ).satisfies(keeps_to_it),
    ],
    "dqn_targets": [
        example(BATCH_STORY + "The best target value is -2.", *BATCH, gamma=0.5).gives(y=[0, 1, 0]),
        MIXED,
    ],
    "double_dqn_targets": [
        example(
            BATCH_STORY + "The online network chooses action 0, which the other values at -6.",
            *BATCH,
            gamma=0.5,
        ).gives(y=[-2, 1, -2]),
        MIXED,
    ],
    "n_step_replay": [
        example(
            "Five steps pay 2, 4, 8, 6 and 10. Step 2 terminated and step 3 was truncated. With "
            "n = 2 and gamma = 0.5, the windows are steps 0-1, 1-2, 2, 3 and 4. The two that end "
            "at step 2 have nothing to bootstrap from.",
            np.array([2.0, 4, 8, 6, 10]),
            np.arange(5) == 2,
            np.arange(5) == 3,
            n=2,
            gamma=0.5,
        ).gives(returns=[4, 8, 8, 6, 10], last=[1, 2, 2, 3, 4], discounts=[0.25, 0, 0, 0.5, 0.5]),
    ],
    "actor_critic": [
        example(
            POLICY + "The critic is a table, w = [2, -4, 100], with beta = 0.25. The TD errors are "
            "7 + 0.5 × (-4) - 2 = 3 and 4 - (-4) = 8, so the two scores are weighted by 0.5 × 3 "
            "= 1.5 and 0.5 × 0.5 × 8 = 2.",
            WALK,
            TABLE,
            np.zeros(6),
            Lookup(np.eye(3)),
            np.array([2.0, -4, 100]),
            alpha=0.5,
            beta=0.25,
            **GIVEN,
        ).gives_by_action(
            {
                actions: {"theta": [0.75 * i, -0.75 * i, j, -j, 0, 0], "w": [2.75, -2, 100]}
                for actions, (i, j) in SIGNS.items()
            }
        ),
        example(
            SETTLES,
            Tape([([0] * 30 + [1], [1] * 30, "terminated")], 2, 2),
            SIDES,
            np.zeros(1),
            Lookup(np.zeros((2, 1))),
            np.zeros(1),
            alpha=100.0,
            beta=0.5,
            **GIVEN,
        ).satisfies(keeps_to_it),
    ],
}
