"""The worked examples that `check` tries. Keep this file beside the notebook."""

import numpy as np

from rlcourse.checks import Lookup, Rng, Tape, example

ONE_ACTION = np.ones((3, 1))
WALK = Tape([([0, 1, 2], [1, 4], "terminated")], 3, 1)
CUT = Tape([([0, 1], [1], "truncated"), ([1, 2], [4], "terminated")], 3, 1)
HALVES = {"alpha": 0.5, "gamma": 0.5, "rng": Rng()}
GIVEN = (ONE_ACTION, Lookup(np.array([[1.0, 0], [1, 1], [9, 9]])))
W = np.array([2.0, 4])
STORY = (
    "The features are x(0) = [1, 0] and x(1) = [1, 1]. The steps 0 → 1 → 2 pay 1 and 4, and state "
    "2 is terminal, so its features, [9, 9], count as zeros. "
)
START = STORY + "Start from w = [2, 4], with alpha = gamma = 0.5. "
CUT_STORY = (
    "The two steps of example 1, but each in an episode of its own, the first cut off by a time "
    "limit. "
)
SUMS = {"n_features": 2, "gamma": 0.5, "ridge": 1.0, "rng": HALVES["rng"]}

EXAMPLES = {
    "msve": [
        example(
            "The estimates are [2, 6] and the true values [3, 3], so the squared errors are 1 and "
            "9. With d = [0.75, 0.25] the MSVE is 3.",
            np.array([[1.0, 0], [1, 1]]),
            W,
            np.array([3.0, 3]),
            np.array([0.75, 0.25]),
        ).gives(error=3),
    ],
    "gradient_mc": [
        example(
            START + "The returns are 3 and 4. State 0's error is 3 - 2, which makes w = [2.5, 4]. "
            "State 1's is then 4 - 6.5, which takes 1.25 off both weights.",
            WALK,
            *GIVEN,
            W,
            episodes=1,
            **HALVES,
        ).gives(w=[1.25, 2.75]),
    ],
    "semi_gradient_td": [
        example(story, env, *GIVEN, W, episodes=len(env.episodes), **HALVES).gives(w=[1.5, 2.5])
        for story, env in [
            (
                START + "The first TD error is 1 + 0.5 × 6 - 2 = 2, which makes w = [3, 4]. The "
                "second is 4 - 7, which takes 1.5 off both weights.",
                WALK,
            ),
            (CUT_STORY + "That should change nothing.", CUT),
        ]
    ],
    "lstd": [
        example(story, env, *GIVEN, episodes=len(env.episodes), **SUMS).gives(w=[16 / 9, 10 / 9])
        for story, env in [
            (
                STORY + "With gamma = 0.5 the steps add [[0.5, -0.5], [0, 0]] and [[1, 1], [1, 1]] "
                "to A. With ridge = 1, A = [[2.5, 0.5], [1, 2]] and b = [5, 4].",
                WALK,
            ),
            (CUT_STORY + "That should change nothing.", CUT),
        ]
    ],
    "true_online_td": [
        example(
            START + "With lam = 0.5, the first step has δ = 2 and z = [1, 0], which makes "
            "w = [3, 4] and V_old = 6. The second has V = 7, δ = -3 and z = [0.25, 0] + 0.875 × "
            "[1, 1], so w changes by -1.5 × z + 0.5 × [0.125, -0.125].",
            WALK,
            *GIVEN,
            W,
            lam=0.5,
            episodes=1,
            **HALVES,
        ).gives(w=[1.375, 2.625]),
        example(
            CUT_STORY + "The trace starts afresh, so each step is a plain TD(0) update.",
            CUT,
            *GIVEN,
            W,
            lam=0.5,
            episodes=2,
            **HALVES,
        ).gives(w=[1.5, 2.5]),
    ],
    "radial_basis": [
        example(
            "Centres at 0 and 4, with width 2. The state 2 is as near to one as to the other. At "
            "the state 0 the bumps are 1 and exp(-2), and dividing by their sum gives 0.8808 and "
            "0.1192. At the state 500 both are tiny, but the second is by far the larger.",
            np.array([[2.0], [0], [500]]),
            np.array([[0.0], [4]]),
            np.array([2.0]),
        ).gives(X=[[0.5, 0.5], [0.8808, 0.1192], [0, 1]]),
    ],
}
