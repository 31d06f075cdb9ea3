"""Checks that a loop draws its actions from a given policy, which a replay cannot see."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Exercise,
    Rng,
    Tape,
)

from .scenes import luck

POLICY = np.array([[0.7, 0.05, 0.25], [0.05, 0.3, 0.65], [0.4, 0.6, 0.0], [0.25, 0.25, 0.5]])
ROUNDS = 40
LONG = 250

# Given a tape, a policy and a generator, the call that should follow that policy.
Follow = Callable[[Tape, np.ndarray, Rng], Call]


def require_policy(
    answer: Answer,
    rng: Generator,
    follow: Follow,
    endless: bool = False,
    positive: bool = False,
    *,
    source: str = "the row of probabilities is",
) -> None:
    """Go round four states many times. With `positive`, no action has probability 0."""
    policy = POLICY.copy()
    if positive:
        policy[2] = 0.4, 0.55, 0.05
    n, m = policy.shape
    lap = [*range(n)]
    episodes = [([*lap, n], [0.0] * n, "terminated")] * ROUNDS
    if endless:
        episodes = [([*lap * ROUNDS, n], [0.0] * n * ROUNDS, "never")]
    call = follow(Tape(episodes, n + 1, m), np.vstack([policy, [0.5, 0.25, 0.25]]), luck(rng))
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

    if not options.get("endless"):
        add_long_episode(exercise, follow)


def add_long_episode(exercise: Exercise, follow: Follow) -> None:
    """Add an edge case for a loop that gives up on an episode before the statements allow."""

    @exercise.edge_case("a long episode")
    def _(answer: Answer, rng: Generator) -> None:
        env, policy = Tape([([0] * LONG + [1], [0.0] * LONG, "terminated")], 2, 2), [0.5, 0.5]
        answer.chooses([policy], follow(env, np.array([policy] * 2), luck(rng)), ["In state 0"])
