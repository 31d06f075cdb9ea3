"""The worked examples that `check` tries. Keep this file beside the notebook."""

import numpy as np

from rlcourse.checks import example

NEITHER, FIRST = np.array([False, False]), np.array([True, False])
REWARDS = np.array([1.0, 2])
TREE = np.array([1, 0]), np.array([[0.25, 0.75], [0.5, 0.5]]), np.array([[8.0, 0], [2, 6]])
CRITIC = np.array([3.0, 4]), np.array([4.0, 12])
HALVES = np.full((2, 2), 0.5)

EXAMPLES = {
    "importance_estimates": [
        example(
            "With gamma = 0.5, the rewards [1, 2] give the return 2, and [4, 6] give 7. The "
            "ratios [2, 2] give the weight 4, and [2, 0.5] give 1. The weighted returns add up "
            "to 15, which is divided by 2 episodes, or by a total weight of 5.",
            np.array([[1.0, 2], [4, 6]]),
            np.array([[2.0, 2], [2, 0.5]]),
            gamma=0.5,
        ).gives(ordinary=7.5, weighted=3),
        example(
            "The only episode has a ratio of 0, so both estimates are 0.",
            np.array([[1.0, 2]]),
            np.array([[2.0, 0]]),
            gamma=0.5,
        ).gives(ordinary=0, weighted=0),
    ],
    "per_decision_returns": [
        example(
            "The rewards are [1, 2] and the ratios [2, 3], with gamma = 0.5. The last step gives "
            "3 × 2 = 6, and the first 2 × (1 + 0.5 × 6) = 8.",
            REWARDS,
            np.array([2.0, 3]),
            gamma=0.5,
        ).gives(G=[8, 6]),
    ],
    "doubly_robust_returns": [
        example(
            "In both steps b = [0.5, 0.5], π = [0.25, 0.75] and the guesses are [8, 4], so V = 5. "
            "The last step takes action 0 and pays 2: it gives 5 + 0.5 × (2 - 8) = 2. The first "
            "takes action 1 and pays 1. With gamma = 0.5, it gives 5 + 1.5 × (1 + 0.5 × 2 - 4).",
            np.array([1, 0]),
            np.array([1.0, 2]),
            HALVES,
            np.array([[0.25, 0.75]] * 2),
            np.array([[8.0, 4]] * 2),
            gamma=0.5,
        ).gives(G=[2, 2]),
    ],
    "tree_backup_targets": [
        example(
            "Two steps pay 1 and 2, with n = 2 and gamma = 0.5. The second ends the buffer where "
            "π = [0.5, 0.5] and Q = [2, 6], so its target is 2 + 0.5 × 4 = 4. The first leads to "
            "π = [0.25, 0.75] and Q = [8, 0], and action 1 follows. So that 4 stands in for the "
            "0, and the target is 1 + 0.5 × (0.25 × 8 + 0.75 × 4).",
            *(REWARDS, NEITHER, NEITHER, *TREE),
            n=2,
            gamma=0.5,
        ).gives(targets=[3.5, 4]),
        example(
            "As example 1, but a time limit cuts off the first step. Its target is then "
            "1 + 0.5 × (0.25 × 8 + 0.75 × 0).",
            *(REWARDS, NEITHER, FIRST, *TREE),
            n=2,
            gamma=0.5,
        ).gives(targets=[2, 4]),
        example(
            "As example 1, but the first step terminates, so its target is its reward.",
            *(REWARDS, FIRST, NEITHER, *TREE),
            n=2,
            gamma=0.5,
        ).gives(targets=[1, 4]),
    ],
    "buffer_advantages": [
        example(
            "Two steps pay 1 and 2, and pass through states worth 3, 4 and 12. With gamma = 0.5 "
            "the TD errors are 1 + 2 - 3 = 0 and 2 + 6 - 4 = 4. With lam = 0.25 the first "
            "advantage is 0 + 0.5 × 0.25 × 4.",
            *(REWARDS, NEITHER, NEITHER, *CRITIC),
            gamma=0.5,
            lam=0.25,
        ).gives(advantages=[0.5, 4]),
        example(
            "As example 1, but a time limit cuts off the first step. Its TD error is still 0, "
            "and nothing is added to it.",
            *(REWARDS, NEITHER, FIRST, *CRITIC),
            gamma=0.5,
            lam=0.25,
        ).gives(advantages=[0, 4]),
        example(
            "As example 1, but the first step terminates, so its TD error is 1 + 0 - 3.",
            *(REWARDS, FIRST, NEITHER, *CRITIC),
            gamma=0.5,
            lam=0.25,
        ).gives(advantages=[-2, 4]),
    ],
    "clipped_gradient": [
        example(
            "Twice, action 0 has gone from the chance 0.5 to 0.75, a ratio of 1.5, with "
            "clip = 0.2. For the advantage 4, the smaller term is the clipped one, 1.2 × 4, which "
            "is flat. For the advantage -4 it is 1.5 × (-4) = -6, whose gradient is "
            "-6 × [0.25, -0.25]. Both results are then divided by the 2 steps.",
            np.array([0, 0]),
            np.array([4.0, -4]),
            HALVES,
            np.array([[0.75, 0.25]] * 2),
            clip=0.2,
        ).gives(objective=-0.6, gradient=[[0, 0], [-0.75, 0.75]]),
    ],
}
