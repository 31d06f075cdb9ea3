"""Hidden checks for the first exercise of hw3_q_learning: one ε-greedy choice."""

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Rng, Wrong, numbers

from . import acting, common
from .acting import EXPLORING

epsilon_greedy = Exercise(
    "epsilon_greedy",
    "04_q_learning.ipynb#A-Random-Action-Now-and-Then",
    mistakes=EXPLORING
    | {
        "first_tie": "always taking the first of several best actions",
        "last_tie": "always taking the last of several best actions",
    },
    textbook=True,
)


def require_choices(
    answer: Answer, rng: Generator, q: list[float], draws: dict[float, int]
) -> None:
    """For each ε, call the answer that many times and test its choices."""
    actions, epsilons, counts = np.arange(len(q)), list(draws), []
    for epsilon, times in draws.items():
        chosen = answer.repeat(times, np.array(q), epsilon, Rng(int(rng.integers(2**32))))
        counts.append(
            (numbers(chosen, "list of actions", (times,))[:, None] == actions).sum(axis=0)
        )
        if counts[-1].sum() < times:
            raise Wrong(f"Your function should return a whole number from 0 to {len(q) - 1}.")
    best, every = np.array(q) == max(q), actions >= 0
    rivals = acting.rivals(best, every, epsilons)
    rivals["first_tie"] = acting.shares(actions == actions[best][0], every, epsilons)
    rivals["last_tie"] = acting.shares(actions == actions[best][-1], every, epsilons)
    where = [f"With q = {q} and epsilon = {epsilon:g}" for epsilon in epsilons]
    common.require_shares(np.array(counts), acting.shares(best, every, epsilons), rivals, where)


@epsilon_greedy.part("exploration", 2, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    require_choices(answer, rng, [-4.0, -2.5, -1.5, -3.0], {0.0: 200, 0.25: 300, 0.8: 800})


@epsilon_greedy.part("ties", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    require_choices(answer, rng, [0.5, 2.0, -1.0, 2.0, 2.0], {0.0: 900})
