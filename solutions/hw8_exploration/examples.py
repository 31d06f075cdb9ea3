"""The worked examples that `check` tries. Keep this file beside the notebook."""

from typing import Any

import numpy as np

from rlcourse.checks import Rng, Tape, Wrong, example


def bandit(*rewards: float) -> Tape:
    """Two arms that pay these rewards in turn, whichever is pulled."""
    return Tape([([0] * (len(rewards) + 1), rewards, "never")], 1, 2)


def keeps_to_one_arm(value: Any, actions: list[int]) -> None:
    if len(set(actions)) > 1:
        raise Wrong("Your function pulled both arms. Draw from the latest preferences.")


GREEDY = {"alpha": 0.5, "gamma": 0.5, "epsilon": 0.0, "c": 2.0, "rng": Rng()}
Q = np.array([[2.0, 0], [-6, -2], [100, 100]])
START = "Start from q[0] = [2, 0] and q[1] = [-6, -2], with alpha = gamma = 0.5 and c = 2. "
ANY = [None, None]

EXAMPLES = {
    "ucb_choice": [
        example(
            "With Q = [2, 1] and N = [16, 4], t is 20 and ln t is 2.9957. With c = 3 the bonuses "
            "are 3 × √(2.9957 / 16) = 1.2981 and twice that, so arm 1 overtakes arm 0.",
            np.array([2.0, 1]),
            np.array([16, 4]),
            c=3.0,
        ).gives(bounds=[3.2981, 3.5962], arm=1),
        example(
            "With Q = [5, -1, 3] and N = [2, 0, 0], the first untried arm is chosen, even with "
            "c = 0. Arm 0's bound is then its mean.",
            np.array([5.0, -1, 3]),
            np.array([2, 0, 0]),
            c=0.0,
        ).gives(bounds=[5, None, None], arm=1),
    ],
    "gaussian_posterior": [
        example(
            "The prior has mean 1 and std 0.5, so its precision is 4. Arm 0 has paid 5 on average "
            "in 48 pulls with sigma = 2, which adds 48 / 4 = 12. Its std is 1 / √16, and its mean "
            "is (4 × 1 + 12 × 5) / 16 = 4. Arm 1 is untried, and keeps the prior.",
            np.array([5.0, 9]),
            np.array([48, 0]),
            prior_mean=1.0,
            prior_std=0.5,
            sigma=2.0,
        ).gives(mean=[4, 1], std=[0.25, 0.5]),
    ],
    "thompson_choice": [
        example(
            "With mean = [-3, -1, -2] and every std 0, arm 1 is surely the best.",
            np.array([-3.0, -1, -2]),
            np.zeros(3),
            Rng(),
        ).chooses([0, 1, 0], times=20),
        example(
            "An arm is an integer, so that it can serve as an index.",
            np.zeros(2),
            np.ones(2),
            Rng(),
        ).gives_an_integer(),
        example(
            "Arm 0 is known to pay 3. Arm 1 has mean 0 and std 3, so it is the best only if it "
            "lies one standard deviation above its mean, which has the chance 15.9%.",
            np.array([3.0, 0]),
            np.array([0.0, 3]),
            Rng(),
        ).chooses([0.8413, 0.1587], times=500),
    ],
    "gradient_bandit": [
        example(
            "From h = [0, 0], each arm has the chance 0.5. The first reward is 4 and the baseline "
            "is 0. With alpha = 0.5 the pulled arm gains 0.5 × 4 × (1 - 0.5) = 1, and the other "
            "loses 0.5 × 4 × 0.5 = 1.",
            bandit(4),
            np.zeros(2),
            steps=1,
            alpha=0.5,
            rng=Rng(),
        ).gives_by_action(
            {(0,): {"h": [1, -1], "baseline": 4}, (1,): {"h": [-1, 1], "baseline": 4}}
        ),
        example(
            "From h = [0, 0] with alpha = 1, a first reward of 100 moves the pulled arm to 50 and "
            "the other to -50. Further rewards of 100 equal the baseline and change nothing, so "
            "the same arm is pulled all 40 times.",
            bandit(*[100] * 40),
            np.zeros(2),
            steps=40,
            alpha=1.0,
            rng=Rng(),
        ).satisfies(keeps_to_one_arm),
    ],
    "bonus_q_learning": [
        example(
            START + "With epsilon = 0, the step 0 → 1 takes action 0 and pays 7, with a bonus of "
            "2 / √1. Its target is 9 + 0.5 × (-2) = 8, so q[0, 0] moves halfway from 2 to 8. The "
            "step 1 → 2 takes action 1, pays 4 and terminates, so its target is 4 + 2.",
            Tape([([0, 1, 2], [7, 4], "terminated")], 3, 2),
            Q,
            episodes=1,
            **GREEDY,
        )
        .gives(q=[[5, 0], [-6, 2], ANY], N=[[1, 0], [0, 1], ANY])
        .allowing("epsilon_greedy"),
        example(
            START + "Two episodes each make the step 0 → 1, are paid 7 and are cut off. The first "
            "takes q[0, 0] to 5, as in example 1. The second has a bonus of only 2 / √2, so its "
            "target is 7.4142, and q[0, 0] moves halfway there.",
            Tape([([0, 1], [7], "truncated")] * 2, 3, 2),
            Q,
            episodes=2,
            **GREEDY,
        )
        .gives(q=[[6.2071, 0], [-6, -2], ANY], N=[[2, 0], [0, 0], ANY])
        .allowing("epsilon_greedy"),
    ],
    "rmax_backup": [
        example(
            "Let m = 2, gamma = 0.5, r_max = 5 and v = [4, 8]. In state 0, action 0 has led once "
            "to each state and paid 6 in all, so it is worth 3 + 0.5 × 6. Action 1 has led four "
            "times to state 0 and paid 4 in all, so it is worth 1 + 0.5 × 4. In state 1 neither "
            "action is known, so each is worth 5 / (1 - 0.5).",
            np.array([[[1, 1], [4, 0]], [[1, 0], [0, 0]]]),
            np.array([[6.0, 4], [2, 0]]),
            np.array([4.0, 8]),
            m=2,
            gamma=0.5,
            r_max=5.0,
        ).gives(q=[[6, 3], [10, 10]]),
    ],
}
