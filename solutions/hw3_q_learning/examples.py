"""The worked examples that `check` tries. Keep this file beside the notebook."""

from typing import Any

import numpy as np

from rlcourse.checks import Rng, Tape, Wrong, example, results
from rlcourse.checks.chance import implausible
from rlcourse.checks.examples import Example

STEP = Tape([([0, 1], [7], "truncated")], 3, 2)
WALK = Tape([([0, 1, 2], [7, 4], "terminated")], 3, 2)
CUT = Tape([*STEP.episodes, ([1, 2], [4], "terminated")], 3, 2)
CUT_STORY = (
    "The two steps of example 1, but each in an episode of its own, the first cut off by a time "
    "limit. That should change nothing."
)
EXPLORES = (
    "For 240 steps the two actions are worth -3 and -1. With epsilon = 0.5 each gets 25% from "
    "exploring, and the better one gets the other 50% as well."
)


def control(story: str, /, *args: Any, **kwargs: Any) -> Example:
    """An example of a loop that takes `rng` and may call the package's ε-greedy."""
    return example(story, *args, **{"rng": Rng()} | kwargs).allowing("epsilon_greedy")


Q = np.array([[2.0, 0], [-6, -2], [100, 100]])
START = "Start from q[0] = [2, 0] and q[1] = [-6, -2], with alpha = gamma = 0.5. "
GREEDY = {"alpha": 0.5, "gamma": 0.5, "epsilon": 0.0}
LINE = Tape([(list(range(241)), [0] * 240, "terminated")], 241, 2)
ROWS = np.tile([-3.0, -1.0], (241, 1))
ROAMING = {"episodes": 1, "gamma": 0.5, "epsilon": 0.5}
ANY = [None, None]


def explores(*tables: np.ndarray) -> Example:
    return control(EXPLORES, LINE, *tables, alpha=0.5, **ROAMING).chooses([0.25, 0.75])


TOSSES = 240


def one_table_moves(value: Any, actions: list[int]) -> None:
    q1, q2 = results(value, {"q1": (TOSSES + 1, 2), "q2": (TOSSES + 1, 2)}, finite=False)
    got = np.column_stack([q1[1:, 0], q2[1:, 0]])
    heads, tails = (np.isclose(got, pair).all(axis=1) for pair in ([3, 2], [2, 1.5]))
    for k in np.flatnonzero(~heads & ~tails):
        raise Wrong(
            f"Your q1[{k + 1}, 0] and q2[{k + 1}, 0] are {got[k, 0]:g} and {got[k, 1]:g}; expected "
            "3 and 2 after heads, or 2 and 1.5 after tails."
        )
    if implausible([heads.sum(), tails.sum()], [0.5, 0.5]):
        raise Wrong(f"Your function updated q1 {heads.sum()} times in {TOSSES}; expected half.")
    if (heads[1:] != heads[:-1]).all():
        raise Wrong("Your function updated the tables in turn, which a coin would not.")


def tossing(seed: int) -> Example:
    return control(
        f"Each of {TOSSES} episodes starts in its own state s, where both tables have [2, 0]. "
        "In state 0, q1 has [-12, -2] and q2 has [8, -6]. With epsilon = 0 and alpha = gamma "
        "= 0.5, the step s → 0 takes action 0, pays 7 and is cut off. On heads q1 chooses "
        "action 1 and q2 values it at -6, so q1[s, 0] moves halfway from 2 to 4. On tails q2 "
        "chooses action 0 and q1 values it at -12, so q2[s, 0] moves halfway from 2 to 1.",
        Tape([([s + 1, 0], [7], "truncated") for s in range(TOSSES)], TOSSES + 1, 2),
        np.array([[-12.0, -2]] + [[2, 0]] * TOSSES),
        np.array([[8.0, -6]] + [[2, 0]] * TOSSES),
        episodes=TOSSES,
        **GREEDY,
        rng=Rng(seed),
    ).satisfies(one_table_moves)


def both_tables_move(value: Any, actions: list[int]) -> None:
    if not all(table.any() for table in results(value, {"q1": None, "q2": None}, finite=False)):
        raise Wrong("One of your tables was never updated.")


def coin_ignores_exploring(value: Any, actions: list[int]) -> None:
    q1, _ = results(value, {"q1": ROWS.shape, "q2": ROWS.shape}, finite=False)
    heads, explored = (q1 != ROWS).any(axis=1)[:-1], np.equal(actions, 0)
    for when, steps in ("at", explored), ("just before", np.roll(explored, -1)):
        if implausible(np.bincount(heads[steps], minlength=2), [0.5, 0.5]):
            raise Wrong(
                f"Your function took the worse action {steps.sum()} times, and updated q1 {when} "
                f"{heads[steps].sum()} of those steps; expected half."
            )


EXAMPLES = {
    "epsilon_greedy": [
        example(
            "With q = [-3, -1, -2] and epsilon = 0, the choice is always action 1.",
            np.array([-3.0, -1, -2]),
            0.0,
            Rng(),
        ).chooses([0, 1, 0], times=50),
        example(
            "An action is an integer, so that it can serve as an index.",
            np.array([-3.0, -1, -2]),
            0.5,
            Rng(),
        ).gives_an_integer(),
        example(
            "With the same q and epsilon = 0.6, each action gets 0.6 / 3 = 20% from exploring, and "
            "action 1 gets the other 40% as well.",
            np.array([-3.0, -1, -2]),
            0.6,
            Rng(),
        ).chooses([0.2, 0.6, 0.2], times=1000),
        example(
            "With q = [5, 0, 5] and epsilon = 0, actions 0 and 2 are equally likely.",
            np.array([5.0, 0, 5]),
            0.0,
            Rng(),
        ).chooses([0.5, 0, 0.5], times=200),
    ],
    "q_learning": [
        control(
            START + "With epsilon = 0, the step 0 → 1 takes action 0 and pays 7: its target is "
            "7 + 0.5 × (-2) = 6, so q[0, 0] moves halfway from 2 to 6. The step 1 → 2 takes "
            "action 1 and pays 4. State 2 is terminal, so its row, [100, 100], counts as 0, and "
            "q[1, 1] moves halfway from -2 to 4.",
            WALK,
            Q,
            episodes=1,
            **GREEDY,
        ).gives(q=[[4, 0], [-6, 1], ANY]),
        control(CUT_STORY, CUT, Q, episodes=2, **GREEDY).gives(q=[[4, 0], [-6, 1], ANY]),
        explores(ROWS),
    ],
    "masked_q_learning": [
        control(
            "Action 1 is illegal in states 0 and 1, where q[0] = [2, 50] and q[1] = [-6, 50]. Two "
            "episodes each make the step 0 → 1 and are cut off, with rewards 7 and 1 and "
            "gamma = 0.5. The first target is 7 + 0.5 × (-6) = 4, with step size 1. The second "
            "is -2, with step size 1/2, which leaves q[0, 0] = 1.",
            Tape([([0, 1], [7], "truncated"), ([0, 1], [1], "truncated")], 3, 2),
            np.array([[2.0, 50], [-6, 50], [0, 0]]),
            np.array([[True, False], [True, False], [True, True]]),
            episodes=2,
            gamma=0.5,
            epsilon=0.0,
        ).gives_by_action({(0, 0): {"q": [[1, None], [-6, None], ANY]}}),
        control(
            "In each of 240 states the actions are worth [9, -3, -1], but action 0 is illegal. "
            "With epsilon = 0.5, each legal action gets 25% from exploring.",
            Tape(LINE.episodes, 241, 3),
            np.tile([9.0, -3, -1], (241, 1)),
            np.tile([False, True, True], (241, 1)),
            **ROAMING,
        ).chooses([0, 0.25, 0.75]),
        control(
            "In state 0 both actions are legal, and q[0] = [2, 0]. In state 1 only action 1 is, "
            "and q[1] = [50, -2]. Two episodes make the step 0 → 1 and are cut off, with "
            "epsilon = 0 and gamma = 0.5. Action 0 pays -3, so its target is -4. Action 1 is then "
            "best, and pays 7 for a target of 6. Each is taken for the first time: step size 1.",
            Tape([([0, 1], [-3], "truncated"), ([0, 1], [7], "truncated")], 3, 2),
            np.array([[2.0, 0], [50, -2], [0, 0]]),
            np.array([[True, True], [False, True], [True, True]]),
            episodes=2,
            gamma=0.5,
            epsilon=0.0,
        ).gives(q=[[-4, 6], [None, -2], ANY]),
    ],
    "expected_sarsa": [
        control(
            START + "The step 0 → 1 pays 7 and is cut off by a time limit. With epsilon = 0.5 the "
            "policy in state 1 is [0.25, 0.75], so that state is worth -3 and the target is 5.5. "
            "The entry of the action taken moves halfway there.",
            STEP,
            Q,
            episodes=1,
            **GREEDY | {"epsilon": 0.5},
        ).gives_by_action(
            {(0,): {"q": [[3.75, 0], [-6, -2], ANY]}, (1,): {"q": [[2, 2.75], [-6, -2], ANY]}}
        ),
        control(
            START + "With epsilon = 0 this is Q-learning. The steps 0 → 1 → 2 pay 7 and 4, and "
            "state 2 is terminal, so the targets are 6 and 4.",
            WALK,
            Q,
            episodes=1,
            **GREEDY,
        ).gives(q=[[4, 0], [-6, 1], ANY]),
        explores(ROWS),
    ],
    "double_q_learning": [
        *map(tossing, range(24)),  # it takes this many to show a coin that is a little unfair
        control(
            "One episode passes through 60 states, where both tables start at 0, and every step "
            "pays 1. The coin is tossed at every step, so both tables should change.",
            Tape([(list(range(61)), [1] * 60, "terminated")], 61, 2),
            *np.zeros((2, 61, 2)),
            episodes=1,
            **GREEDY,
        ).satisfies(both_tables_move),
        explores(ROWS + [5, 0], ROWS - [5, 0]),
        control(
            "For 240 steps both tables value the two actions at -3 and -1, and epsilon = 0.5. "
            "The coin is tossed on its own, so it should be fair on the steps that explore too.",
            LINE,
            ROWS,
            ROWS,
            alpha=0.5,
            **ROAMING,
        ).satisfies(coin_ignores_exploring),
    ],
    "shaped_q_learning": [
        control(
            START + "The potentials are [1, 4, 100], and epsilon = 0. The step 0 → 1 pays 7 with "
            "a bonus of 0.5 × 4 - 1 = 1, so its target is 8 + 0.5 × (-2) = 7. The step 1 → 2 "
            "pays 4 and terminates; its bonus is 0 - 4, so its target is 0.",
            WALK,
            Q,
            np.array([1.0, 4, 100]),
            episodes=1,
            **GREEDY,
        ).gives(q=[[4.5, 0], [-6, -1], ANY]),
        control(CUT_STORY, CUT, Q, np.array([1.0, 4, 100]), episodes=2, **GREEDY).gives(
            q=[[4.5, 0], [-6, -1], ANY]
        ),
    ],
}
