"""The worked examples that `check` tries. Keep this file beside the notebook."""

from typing import Any

import numpy as np

from rlcourse.checks import Lookup, Rng, Tape, Wrong, example, numbers
from rlcourse.checks.examples import Example, Test

STEP = Tape([([0, 1], [7], "truncated")], 3, 2)
WALK = Tape([([0, 1, 2], [7, 4], "terminated")], 3, 2)
CUT = Tape([*STEP.episodes, ([1, 2], [4], "terminated")], 3, 2)
CUT_STORY = (
    "The two steps of example 1, but each in an episode of its own, the first cut off by a time "
    "limit. That should change nothing."
)
TABLE = Lookup(np.eye(6).reshape(3, 2, 6))
TABLE_STORY = "The features are one-hot, so w lists q(0, 0), q(0, 1), q(1, 0) and so on. "


def control(story: str, /, *args: Any, **kwargs: Any) -> Example:
    """An example of a loop that takes `rng` and may call the package's ε-greedy."""
    return example(story, *args, **kwargs, rng=Rng()).allowing("epsilon_greedy")


W = np.array([2.0, 0, -6, -2, 8, 4])
START = TABLE_STORY + "Start from w = [2, 0, -6, -2, 8, 4], with alpha = gamma = 0.5. "
GIVEN = {"n_actions": 2, "episodes": 1, "alpha": 0.5, "gamma": 0.5, "epsilon": 0.0}
N_STEP = [
    control(
        START + "With n = 2 and epsilon = 0, the states 0 → 1 → 2 pay 7 and 4, and state 2 is "
        "terminal. The first step's return is 7 + 0.5 × 4 = 9, so w[0] moves halfway from 2 to 9. "
        "The second step has only its own reward, so w[3] moves halfway from -2 to 4.",
        WALK,
        TABLE,
        W,
        n=2,
        **GIVEN,
    ).gives(w=[5.5, 0, -6, 1, 8, 4]),
    control(
        "The steps of example 1 with n = 3, but cut off by a time limit in state 2, whose greedy "
        "action is worth 8. The returns are 7 + 0.5 × 4 + 0.25 × 8 = 11 and 4 + 0.5 × 8 = 8.",
        Tape([([0, 1, 2], [7, 4], "truncated")], 3, 2),
        TABLE,
        W,
        n=3,
        **GIVEN,
    ).gives(w=[6.5, 0, -6, 3, 8, 4]),
]


def last_choice(**extra: int) -> Example:
    """Thirty episodes are cut off in the same state. Each has a weight of its own."""

    def test(value: Any, actions: list[int]) -> None:
        if len({*numbers(value, "w", (31,))[:30].round(3)}) == 1:
            raise Wrong("Your function bootstrapped from the same action all thirty times.")

    features = np.repeat(np.eye(31)[:, None], 2, axis=1)
    features[30, 0] = 0
    return control(
        "Thirty one-step episodes are cut off in a state whose actions are worth 0 and 1. With "
        "epsilon = 1, the action chosen there is random, so both values should turn up in targets.",
        Tape([([s, 30], [0], "truncated") for s in range(30)], 31, 2),
        Lookup(features),
        np.eye(31)[30],
        **GIVEN | {"episodes": 30, "epsilon": 1.0} | extra,
    ).satisfies(test)


def sharing(size: int, *expected: int) -> Test:
    """Each state has two indices below `size`, and shares this many with the first state."""

    def test(value: Any, actions: list[int]) -> None:
        rows = numbers(value, "indices", (len(expected), 2))
        if not set(rows.flat) <= set(range(size)) or (rows[:, 0] == rows[:, 1]).any():
            raise Wrong(
                f"Your indices are {rows.tolist()}. Each state should have two different whole "
                f"numbers from 0 to {size - 1}."
            )
        shared = [len(set(row) & set(rows[0])) for row in rows]
        if shared != list(expected):
            raise Wrong(
                f"Your states share {shared} tiles with the first; expected {list(expected)}."
            )

    return test


def shares_more_with_the_nearer(value: Any, actions: list[int]) -> None:
    corner, near, far = rows = numbers(value, "indices", (3, 2)).tolist()
    if len({*corner} & {*near}) != len({*corner} & {*far}) + 1:
        raise Wrong(
            f"Your indices are {rows}; 4 should share one tile more with 3.5 than with 2.5."
        )


def covering(low: list[float], high: list[float], tilings: int, tiles: int, count: int) -> Example:
    """A state in every little cell that the grids cut the box into, then the highest corner."""
    fine, d = tilings * tiles, len(low)
    shares = np.vstack([(np.indices([fine] * d).reshape(d, -1).T + 0.5) / fine, np.ones(d)])
    states = (low + shares * np.subtract(high, low)).round(6)

    def test(value: Any, actions: list[int]) -> None:
        rows = numbers(value, "indices", (len(states), tilings))
        if not set(rows.flat) <= set(range(size := tilings * (tiles + 1) ** d)):
            raise Wrong(f"Every index should be a whole number from 0 to {size - 1}.")
        if (found := len(set(rows[:-1].flat))) != count:
            raise Wrong(f"Your function gave {found} different indices; expected {count}.")
        if len({frozenset(row) for row in rows[:-1]}) < tilings * tiles**d:
            raise Wrong("Your grids tell too few of these states apart.")
        if len(set(rows[0]) & set(rows[1])) != tilings - 1:
            raise Wrong("The first two states are neighbours, so they differ in just one tile.")

    story = (
        f"These states cover the box from {low} to {high}. The first of the {tilings} grids has "
        f"{tiles**d} tiles in it, and each shifted one {(tiles + 1) ** d}, which makes {count}."
    )
    box = np.array(low), np.array(high)
    return example(story, states, *box, tilings=tilings, tiles=tiles).satisfies(test)


EXAMPLES = {
    "tile_indices": [
        example(
            "Two tilings of two tiles cover -2 to 2. One has edges at -2, 0 and 2, the other at "
            "-3, -1, 1 and 3. The state -0.8 shares both its tiles with -0.2, one with -1.5, one "
            "with 0.5, and none with 1.5.",
            np.array([[-0.8], [-0.2], [-1.5], [0.5], [1.5]]),
            np.array([-2.0]),
            np.array([2.0]),
            tilings=2,
            tiles=2,
        ).satisfies(sharing(6, 2, 2, 1, 1, 0)),
        example(
            "The same tilings in two dimensions. The state (-1.5, 1.5) shares one tile with "
            "(-1.5, 0.5), and none with (1.5, -1.5) or with (-0.5, -1.5).",
            np.array([[-1.5, 1.5], [-1.5, 0.5], [1.5, -1.5], [-0.5, -1.5]]),
            np.full(2, -2.0),
            np.full(2, 2.0),
            tilings=2,
            tiles=2,
        ).satisfies(sharing(18, 2, 1, 0, 0)),
        covering([-1.0], [9.0], tilings=4, tiles=5, count=23),
        example(
            "Two tilings of 30 by 30 by 30 tiles need indices up to 59,581. These two states are "
            "in the same tiles.",
            np.array([[29.2] * 3, [29.3] * 3]),
            np.zeros(3),
            np.full(3, 30.0),
            tilings=2,
            tiles=30,
        ).satisfies(sharing(59_582, 2, 2)),
        *(
            example(
                f"Two tilings of 100 tiles cover 0 to {side:g}. The first two states lie just past "
                "the same edge of the second tiling. The third lies just before that edge.",
                np.array([[0.9951], [0.9999], [0.9949]]) * side,
                np.zeros(1),
                np.array([side]),
                tilings=2,
                tiles=100,
            ).satisfies(sharing(202, 2, 2, 1))
            for side in (0.001, 50_000.0)
        ),
        example(
            "One state has one row of indices.",
            *(np.array([[0.5]]), np.zeros(1), np.array([4.0])),
            tilings=2,
            tiles=2,
        ).satisfies(sharing(6, 2)),
        example(
            "Two tilings of two tiles cover 0 to 4. The second has edges at -1, 1, 3 and 5, so the "
            "state 4, on the boundary, shares its tile there with 3.5, and not with 2.5.",
            *(np.array([[4.0], [3.5], [2.5]]), np.zeros(1), np.array([4.0])),
            tilings=2,
            tiles=2,
        ).satisfies(shares_more_with_the_nearer),
        *(
            example(
                f"Two tilings of two tiles cover 0 to 4 in {d} dimensions. The first state is 0.5 "
                "in each. The others differ from it in the last alone, where they are 3.5, so they "
                "share no tile with it.",
                np.array([[0.5] * d, *[[0.5] * (d - 1) + [3.5]] * (d - 1)]),
                np.zeros(d),
                np.full(d, 4.0),
                tilings=2,
                tiles=2,
            ).satisfies(sharing(2 * 3**d, 2, *[0] * (d - 1)))
            for d in (3, 4)
        ),
        covering([0.0], [4.0], tilings=2, tiles=1, count=3),
        covering([-1.0, 2.0], [5.0, 14.0], tilings=3, tiles=2, count=22),
        covering([2.0, -5.0, 0.0], [8.0, -2.0, 0.6], tilings=2, tiles=3, count=91),
    ],
    "n_step_sarsa": [*N_STEP, last_choice(n=2)],
    "n_step_expected_sarsa": [
        *N_STEP,
        control(
            START + "With n = 1, the step 0 → 1 pays 7 and is cut off. With epsilon = 0.5 the "
            "policy in state 1 is [0.25, 0.75], so that state is worth -3 and the return is 5.5. "
            "The weight of the action taken moves halfway there.",
            STEP,
            TABLE,
            W,
            n=1,
            **GIVEN | {"epsilon": 0.5},
        ).gives_by_action(
            {(0,): {"w": [3.75, 0, -6, -2, 8, 4]}, (1,): {"w": [2, 2.75, -6, -2, 8, 4]}}
        ),
    ],
    "watkins_q_lambda": [
        control(
            START + "With lam = 0.5 and epsilon = 0, the step 0 → 1 pays 7, so δ = 7 + 0.5 × (-2) "
            "- 2 = 4 and w[0] becomes 4. The step 1 → 2 pays 4 and terminates, so δ = 6. It adds "
            "3 to w[3], and also 0.75 to w[0], whose trace has decayed to 0.25.",
            WALK,
            TABLE,
            W,
            lam=0.5,
            **GIVEN,
        ).gives(w=[4.75, 0, -6, 1, 8, 4]),
        control(
            "The steps of example 1 with epsilon = 1. If the second action is 0, which is not "
            "greedy, the trace is cut, and the second δ does not reach the first step's weight.",
            WALK,
            TABLE,
            W,
            lam=0.5,
            **GIVEN | {"epsilon": 1.0},
        ).gives_by_action(
            {
                (0, 0): {"w": [4, 0, -1, -2, 8, 4]},
                (0, 1): {"w": [4.75, 0, -6, 1, 8, 4]},
                (1, 0): {"w": [2, 3, -1, -2, 8, 4]},
                (1, 1): {"w": [2, 3.75, -6, 1, 8, 4]},
            }
        ),
    ],
    "normalised_sarsa": [
        control(
            "Each state and action has one feature, equal to 2, so w = [1, 0, -3, -1, 4, 2] means "
            "q(0, ·) = [2, 0] and q(1, ·) = [-6, -2]. With alpha = gamma = 0.5 and epsilon = 0, "
            "the step 0 → 1 pays 7, so q(0, 0) moves halfway from 2 to 6. The step 1 → 2 pays 4 "
            "and terminates, so q(1, 1) moves halfway from -2 to 4.",
            WALK,
            Lookup(2 * TABLE.table),
            W / 2,
            **GIVEN,
        ).gives(w=[2, 0, -3, 0.5, 4, 2]),
        control(CUT_STORY, CUT, Lookup(2 * TABLE.table), W / 2, **GIVEN | {"episodes": 2}).gives(
            w=[2, 0, -3, 0.5, 4, 2]
        ),
        last_choice(),
    ],
}
