"""The worked examples that `check` tries. Keep this file beside the notebook."""

import numpy as np

from rlcourse.checks import Rng, Tape, example

ONE_ACTION = np.ones((3, 1))
WALK = Tape([([0, 1, 2], [1, 4], "terminated")], 3, 1)
CUT = Tape([([0, 1], [1], "truncated"), ([1, 2], [4], "terminated")], 3, 1)
LONG = Tape([([0] * 250 + [1], [0] * 250, "terminated")], 2, 2)
LOPSIDED = np.array([[0.2, 0.8], [0.5, 0.5]])
FOLLOWS = (
    "For 250 steps the agent is in state 0, where {} takes the actions 20% and 80% of the time."
)
HALVES = {"alpha": 0.5, "gamma": 0.5, "rng": Rng()}

EXAMPLES = {
    "discounted_returns": [
        example(
            "With rewards [1, 2, 8] and gamma = 0.5, the last return is 8, the one before it is "
            "2 + 0.5 × 8 = 6, and the first is 1 + 0.5 × 6 = 4.",
            [1.0, 2.0, 8.0],
            0.5,
        ).gives(returns=[4, 6, 8]),
        example(
            "Whole-number rewards can have fractional returns: [0, 0, 1] with gamma = 0.9 gives "
            "[0.81, 0.9, 1].",
            [0, 0, 1],
            0.9,
        ).gives(returns=[0.81, 0.9, 1]),
    ],
    "first_visit_mc": [
        example(
            "Two episodes, with gamma = 0.5: states 0 → 1 → end with rewards 1, 4; then 1 → end "
            "with reward 2. State 0 has the one return 1 + 0.5 × 4 = 3. State 1 has the returns 4 "
            "and 2, which average 3. The starting values, all 9, play no part.",
            Tape([*WALK.episodes, ([1, 2], [2], "terminated")], 3, 1),
            ONE_ACTION,
            np.full(3, 9.0),
            episodes=2,
            gamma=0.5,
            rng=Rng(),
        ).gives(v=[3, 3, None]),
        example(
            "One episode, 0 → 0 → end with rewards 1, 8 and gamma = 0.5. Only the first visit "
            "counts: 1 + 0.5 × 8 = 5. State 1 is never visited, so it keeps its starting value, 9.",
            Tape([([0, 0, 2], [1, 8], "terminated")], 3, 1),
            ONE_ACTION,
            np.full(3, 9.0),
            episodes=1,
            gamma=0.5,
            rng=Rng(),
        ).gives(v=[5, 9, None]),
        example(
            FOLLOWS.format("the policy"),
            LONG,
            LOPSIDED,
            np.zeros(2),
            episodes=1,
            gamma=0.5,
            rng=Rng(),
        ).chooses([0.2, 0.8]),
    ],
    "td0": [
        example(
            "Start from v = [2, 6, 0] with alpha = gamma = 0.5. The step 0 → 1 pays 1: its target "
            "is 1 + 0.5 × 6 = 4, so v[0] moves halfway from 2 to 4. The step 1 → end pays 4: its "
            "target is 4, so v[1] moves halfway from 6 to 4.",
            WALK,
            ONE_ACTION,
            np.array([2.0, 6, 0]),
            episodes=1,
            **HALVES,
        ).gives(v=[3, 5, None]),
        example(
            "Start from v = [2, 6, 100] with alpha = gamma = 0.5. Episode 1 is cut off by a time "
            "limit after 0 → 1 with reward 1; state 1 still has a future, so the target is 4. "
            "Episode 2 is 1 → 2 with reward 4; state 2 is terminal, so it counts as 0, not 100.",
            CUT,
            ONE_ACTION,
            np.array([2.0, 6, 100]),
            episodes=2,
            **HALVES,
        ).gives(v=[3, 5, None]),
        example(
            FOLLOWS.format("the policy"), LONG, LOPSIDED, np.zeros(2), episodes=1, **HALVES
        ).chooses([0.2, 0.8]),
    ],
    "batch_td": [
        example(
            "Two episodes, with gamma = 0.5: 0 → 1 → end with rewards 0, 0; then 1 → end with "
            "reward 8. State 1's targets are 0 and 8, so v[1] = 4. State 0's one target is "
            "0 + 0.5 × v[1] = 2, although the only return ever seen from it was 0.",
            [([0, 1, 2], [0.0, 0.0], True), ([1, 2], [8.0], True)],
            np.zeros(3),
            gamma=0.5,
        ).gives(v=[2, 4, None], tolerance=2e-3),
        example(
            "One episode, cut off by a time limit: 0 → 0 → 1 with rewards 1, 2 and gamma = 0.5. "
            "State 1 is never left, so it keeps its starting value, 6. Then v[0] is the average "
            "of 1 + 0.5 × v[0] and 2 + 0.5 × 6, which holds when v[0] = 4.",
            [([0, 0, 1], [1.0, 2.0], False)],
            np.array([0.0, 6, 0]),
            gamma=0.5,
        ).gives(v=[4, 6, None], tolerance=2e-3),
    ],
    "off_policy_td": [
        example(
            "The behaviour policy tosses a coin between two actions, and the target policy takes "
            "them with probabilities 0.75 and 0.25, so the ratio is 1.5 or 0.5. Start from "
            "v = [2, 6, 0] with alpha = gamma = 0.5. The step 0 → 1 pays 1 and is cut off by a "
            "time limit; its TD error is 1 + 0.5 × 6 − 2 = 2. So v[0] becomes 2 + 0.5 × 1.5 × 2 "
            "= 3.5 after action 0, and 2.5 after action 1.",
            Tape([([0, 1], [1], "truncated")], 3, 2),
            np.tile([0.75, 0.25], (3, 1)),
            np.full((3, 2), 0.5),
            np.array([2.0, 6, 0]),
            episodes=1,
            **HALVES,
        ).gives_by_action({(0,): {"v": [3.5, 6, None]}, (1,): {"v": [2.5, 6, None]}}),
        example(
            FOLLOWS.format("the behaviour policy"),
            LONG,
            LOPSIDED[::-1],
            LOPSIDED,
            np.zeros(2),
            episodes=1,
            **HALVES,
        ).chooses([0.2, 0.8]),
        example(
            "As in example 1, but a second step, 1 → end, pays 4 and has a TD error of −2. In "
            "state 1 the target policy is [0.25, 0.75]. Each update uses its own step's ratio, so "
            "v[1] becomes 5.5 after action 0, and 4.5 after action 1.",
            Tape(WALK.episodes, 3, 2),
            np.array([[0.75, 0.25], [0.25, 0.75], [0.5, 0.5]]),
            np.full((3, 2), 0.5),
            np.array([2.0, 6, 100]),
            episodes=1,
            **HALVES,
        ).gives_by_action(
            {(a, b): {"v": [3.5 - a, 5.5 - b, None]} for a in (0, 1) for b in (0, 1)}
        ),
    ],
    "td_variance": [
        example(
            "Start from v = [2, 6, 0] and u = [0, 8, 0] with alpha = gamma = 0.5. The step 0 → 1 "
            "pays 1, so δ = 2 and u[0] moves halfway from 0 to 2² + 0.25 × 8 = 6. The step "
            "1 → end pays 4, so δ = −2 and u[1] moves halfway from 8 to 4.",
            WALK,
            ONE_ACTION,
            np.array([2.0, 6, 0]),
            np.array([0.0, 8, 0]),
            episodes=1,
            **HALVES,
        ).gives(v=[3, 5, None], u=[3, 6, None]),
        example(
            "The same two steps, but each in an episode of its own, the first cut off by a time "
            "limit. That should change nothing.",
            CUT,
            ONE_ACTION,
            np.array([2.0, 6, 0]),
            np.array([0.0, 8, 0]),
            episodes=2,
            **HALVES,
        ).gives(v=[3, 5, None], u=[3, 6, None]),
        example(
            "One last step pays 0 from a state whose value is 3e7. So δ = −3e7, and with alpha = "
            "0.5, u[0] moves halfway from 0 to 9e14.",
            Tape([([0, 2], [0], "terminated")], 3, 1),
            ONE_ACTION,
            np.array([3e7, 0, 0]),
            np.zeros(3),
            episodes=1,
            **HALVES,
        ).gives(v=[1.5e7, 0, None], u=[4.5e14, 0, None]),
    ],
}
