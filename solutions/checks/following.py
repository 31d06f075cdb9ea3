"""Checks that a loop draws its actions from a given policy, which a replay cannot see."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.checks.display import plainly
from rlcourse.teach.judging import (
    Answer,
    Call,
    Exercise,
    Rng,
    Tape,
)

from .recipes import MOST_ACTIONS, MOST_STEPS
from .scenes import luck

POLICY = np.array([[0.7, 0.05, 0.25], [0.05, 0.3, 0.65], [0.4, 0.0, 0.6], [0.25, 0.25, 0.5]])
ROUNDS = 40  # with under 32, an answer that always takes the likeliest action could pass for lucky


def rotations(*row: float) -> np.ndarray:
    """A square policy whose columns sum to 1, as its rows do."""
    return np.array([np.roll(row, k) for k in range(len(row))]) / sum(row)


QUARTERS = np.array([row for row in np.ndindex(3, 4, 4, 4) if sum(row) == 4]) / 4
# Policies, and how often to go round their states. The last state is where a round ends.
FRACTIONS = [
    (rotations(1, 1, 1), 1),
    (rotations(1, 1, 1, 1, 1, 1, 0), 1),
    (rotations(0, 1, 0, 0), 4),
    (QUARTERS, 1),
]

# Given a tape, a policy and a generator, the call that should follow that policy.
Follow = Callable[[Tape, np.ndarray, Rng], Call]


def laps(n: int, m: int, rounds: int, endless: bool) -> Tape:
    """Unpaid walks through `n` states, each an episode unless the task is `endless`."""
    if endless:
        return Tape([([*range(n)] * rounds + [n], [0.0] * n * rounds, "never")], n + 1, m)
    return Tape([([*range(n), n], [0.0] * n, "terminated")] * rounds, n + 1, m)


def require_policy(
    answer: Answer,
    rng: Generator,
    follow: Follow,
    endless: bool = False,
    least: float = 0.0,
    *,
    source: str = "the row of probabilities is",
) -> None:
    """Go round four states many times. No probability is below `least`."""
    policy = POLICY.copy()
    if least:
        policy[2] = 0.4, 0.55, 0.05
    n, m = policy.shape
    lap = [*range(n)]
    call = follow(laps(n, m, ROUNDS, endless), np.vstack([policy, [0.5, 0.25, 0.25]]), luck(rng))
    rivals = {
        "likeliest": np.eye(m)[policy.argmax(axis=1)],
        "uniform": np.full((n, m), 1 / m),
        "old_row": policy[[n - 1 if endless else 0, *lap[:-1]]],
        "first_row": policy[[0] * n],
        "target": policy[:, ::-1],
    }
    known = {key: rival for key, rival in rivals.items() if key in answer.exercise.mistakes}
    answer.chooses(
        policy, call, [f"In state {s}, where {source} {policy[s].tolist()}" for s in lap], known
    )


def following_part(exercise: Exercise, points: float, follow: Follow, **options: Any) -> None:
    """Add the part "following the policy", which takes the `options` of `require_policy`."""

    @exercise.part("following the policy", points, statistical=True)
    def _(answer: Answer, rng: Generator) -> None:
        require_policy(answer, rng, follow, **options)

    add_rare_actions(exercise, follow, **options)


def add_rare_actions(
    exercise: Exercise, follow: Follow, endless: bool = False, least: float = 0.0
) -> None:
    """Add edge cases for a loop that rounds its chances, or keeps an action while it stays put."""
    rare = max(least, 0.03)
    wide = (least + (1 - MOST_ACTIONS * least) * np.eye(MOST_ACTIONS)[[-1, 0, 10]]).round(9)

    @exercise.edge_case("one likely action among many")
    def _(answer: Answer, rng: Generator) -> None:
        # As many states as actions, so that the policy's shape does not tell its axes apart.
        env = replace(
            laps(len(wide), MOST_ACTIONS, 20 if least else 2, endless), n_states=MOST_ACTIONS
        )
        call = follow(env, np.resize(wide, (MOST_ACTIONS, MOST_ACTIONS)), luck(rng))
        answer.chooses(wide, call, [f"In state {s}" for s in range(len(wide))])

    @exercise.edge_case("chances that are simple fractions, or 0")
    def _(answer: Answer, rng: Generator) -> None:
        for table, rounds in FRACTIONS:
            n, m = table.shape
            policy = least + (1 - m * least) * table
            call = follow(laps(n - 1, m, rounds, endless), policy, luck(rng))
            words = [f"In state {s}, with the chances {plainly(policy[s])}" for s in range(n - 1)]
            answer.chooses(policy[:-1], call, words)

    @exercise.edge_case("a long stay in one state, with a very unlikely action")
    def _(answer: Answer, rng: Generator) -> None:
        # Any likelier, and taking the middle action every time could pass for luck.
        row, end = [rare, 0.9, round(0.1 - rare, 9)], "never" if endless else "terminated"
        env = Tape([([0] * MOST_STEPS + [1], [0.0] * MOST_STEPS, end)], 2, len(row))
        answer.chooses([row], follow(env, np.array([row, row]), luck(rng)), ["In state 0"])
