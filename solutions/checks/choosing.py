"""Hidden checks for the first exercise of hw3_q_learning: one ε-greedy choice."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Exercise,
    Rng,
)

from . import acting
from .acting import EXPLORING
from .common import add_integer_check
from .scenes import luck

epsilon_greedy = Exercise(
    "epsilon_greedy",
    acting.LESSON,
    mistakes=EXPLORING
    | {
        "first_tie": "always taking the first of several best actions",
        "last_tie": "always taking the last of several best actions",
    },
    textbook=True,
)


def require_choices(
    answer: Answer, rng: Generator, row: Any, epsilon: float, times: int, about: str = ""
) -> None:
    q = np.array([row], float)
    best, every = acting.greedy(q), np.ones(q.shape, bool)
    rank = best.cumsum(axis=1) * best
    rivals = acting.rivals(q, every, epsilon)
    rivals["first_tie"] = acting.chances(rank == 1, every, epsilon)
    rivals["last_tie"] = acting.chances(rank == rank.max(), every, epsilon)
    answer.chooses(
        acting.chances(best, every, epsilon),
        Call([q[0], epsilon, luck(rng)], {}, times),
        acting.situations(q, every, epsilon),
        rivals,
        when=f"epsilon = {epsilon:g}"
        + (about or (" and tied values" if best.sum() > 1 else " and one clear best action")),
    )


@epsilon_greedy.part("greedy choice", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    for k, row in enumerate([*acting.THREE, *acting.FIVE, [7]]):
        require_choices(answer, rng, row, 0.0, 12 if k else 100)


@epsilon_greedy.part("exploration", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    require_choices(answer, rng, acting.FIVE[0], 1.0, 200)
    if answer.passed():
        for epsilon, table, times in acting.TESTS[1:]:
            for row in table[:2]:
                require_choices(answer, rng, row, epsilon, times)


@epsilon_greedy.part("ties", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    # With epsilon = 0.5, it does not matter which way round the coin is read.
    epsilon = 0.0 if answer.passed("greedy choice") else 0.5
    for row in [0.5, 2, -1, 2, 2], [-3, -3, -5], [0, 0, 0, 0]:
        require_choices(answer, rng, row, epsilon, 150)
    if answer.passed():
        require_choices(answer, rng, [4, 4, 0, 4], 0.5, 500)
        for row in [1000, 1000.001], [1e-9, 0, -1]:
            require_choices(answer, rng, row, 0.0, 30, " and values that are close but not equal")


@epsilon_greedy.edge_case("very large numbers")
def _(answer: Answer, rng: Generator) -> None:
    for row in [-50_000, -48_000, -49_000], [49_000, 50_000]:
        require_choices(answer, rng, row, 0.0, 12)
    require_choices(answer, rng, [50_000, 0, 50_000], 0.0, 60)


@epsilon_greedy.edge_case("values that are 0 or cancel")
def _(answer: Answer, rng: Generator) -> None:
    for row in acting.CANCELLING:
        require_choices(answer, rng, row, 0.0, 20, " and values that are 0 or cancel")


@epsilon_greedy.edge_case("values that are almost equal")
def _(answer: Answer, rng: Generator) -> None:
    for row in [0, 1e-30], [1e-30, 0]:
        require_choices(answer, rng, row, 0.0, 40, " and values that are close but not equal")


@epsilon_greedy.edge_case("many actions, and an epsilon near 0 or 1")
def _(answer: Answer, rng: Generator) -> None:
    for row in [*acting.WIDE, 1 - acting.WIDE[0], acting.WIDE.sum(axis=0)]:
        require_choices(answer, rng, row, 0.0, 200, " and many actions")
    require_choices(answer, rng, acting.WIDE[0], 1.0, 250, " and many actions")
    for epsilon in 0.0, 0.02:
        require_choices(answer, rng, acting.FIVE[0], epsilon, 750)
    require_choices(answer, rng, [7], 1.0, 12, " and one action")
    require_choices(answer, rng, [3, 3], 0.999, 60)


add_integer_check(epsilon_greedy, np.array([1.0, 2.0]), 0.5, Rng())
