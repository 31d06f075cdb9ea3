"""Checks on how a control loop chooses its actions, which a replay cannot see."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Exercise,
    Log,
    Lookup,
    Rng,
    Slips,
    Tape,
    Wrong,
    implausible,
)

from .common import require_shares

EXPLORING = {
    "uniform": "choosing every action at random",
    "greedy": "never exploring",
    "inverted": "exploring with probability 1 - epsilon",
    "excludes_best": "exploring only among the actions that are not greedy",
    "fixed_epsilon": "using a fixed exploration rate instead of epsilon",
    "short_range": "never exploring the last action",
    "normal_coin": "tossing the coin with a normal draw instead of a uniform one",
}
# What only a whole loop can get wrong. `exploring_part` adds these to its exercise.
CARRYING = {
    "same_action": "choosing an action once and then keeping it",
    "old_state": "choosing each action from the previous state's values",
    "decaying": "lowering epsilon from one episode to the next",
    "first_action": "not choosing the first action ε-greedily",
}
MASKING = {
    "explores_illegal": "exploring among illegal actions too",
    "greedy_illegal": "choosing the greedy action from illegal actions too",
}
# Mistakes about the value of acting ε-greedily, made by `expectation`.
EXPECTING = {
    "max": "bootstrapping from the greedy action, as Q-learning does",
    "mean": "weighting all actions equally in the expectation",
    "sum": "giving each action the weight epsilon, not its share of it",
    "short_sum": "giving the greedy action 1 - epsilon, without its share of the exploration",
    "every_tie": "giving each of several best actions the whole 1 - epsilon",
    "others": "spreading epsilon over only the other actions in the expectation",
}
MAY_CALL = ["epsilon_greedy"]

Play = Callable[[Answer, Tape, np.ndarray, dict[str, Any]], Log]


def expectation(q: np.ndarray, epsilon: float, slip: Slips) -> float:
    """The mean of one state's action values under the ε-greedy policy."""
    epsilon = 0 if "max" in slip else 1 if "mean" in slip else epsilon
    total = q.sum() - (q.max() if slip & {"short_sum", "others"} else 0)
    count = 1 if "sum" in slip else len(q) - ("others" in slip)
    ties = np.count_nonzero(q == q.max()) if "every_tie" in slip else 1
    return (1 - epsilon) * q.max() * ties + epsilon * total / count


def shares(best: np.ndarray, allowed: np.ndarray, epsilons: list[float]) -> np.ndarray:
    """For each ε, the chance of each action, given flags for the greedy and the explored ones."""
    return np.array([(1 - e) * best / best.sum() + e * allowed / allowed.sum() for e in epsilons])


def rivals(best: np.ndarray, allowed: np.ndarray, epsilons: list[float]) -> dict[str, np.ndarray]:
    """What `shares` would be under each mistake in `EXPLORING`."""
    return {
        "uniform": shares(best, allowed, [1.0] * len(epsilons)),
        "greedy": shares(best, allowed, [0.0] * len(epsilons)),
        "inverted": shares(best, allowed, [1 - e for e in epsilons]),
        "excludes_best": shares(best, allowed & ~best, epsilons),
        "fixed_epsilon": shares(best, allowed, [0.1] * len(epsilons)),
        "short_range": shares(best, allowed & (allowed.cumsum() < allowed.sum()), epsilons),
        "normal_coin": shares(best, allowed, [(1 + math.erf(e / 2**0.5)) / 2 for e in epsilons]),
    }


def one_hot(q: np.ndarray) -> tuple[Lookup, np.ndarray]:
    """The features and weights that make a linear function equal to the table `q`."""
    return Lookup(np.eye(q.size).reshape(*q.shape, -1)), q.ravel()


def exploring_part(
    exercise: Exercise,
    points: float,
    play: Play,
    *,
    needs: str | None,
    end: str = "terminated",
    tabular: bool = True,
    masked: bool = False,
    misread: Mapping[str, Callable[[np.ndarray], np.ndarray]] = {},
) -> None:
    """Add a part that requires ε-greedy actions on the latest values.

    `play(answer, env, q, settings)` runs the answer on all of `env` from the action values `q`,
    with `settings` holding alpha, epsilon and rng. If `masked`, the last action is illegal.
    `misread` gives, for a mistake's key, the values that it acts on in place of `q`.
    """
    row = np.array([-2.0, -1.0, -3.0] + [4.0] * masked)
    actions = np.arange(len(row))
    best, legal = actions == 1, actions < 3

    exercise.mistakes = {**exercise.mistakes, **CARRYING}

    def run(answer: Answer, steps: int, cycle: int, reward: float, **settings: Any) -> list[int]:
        states = [t % cycle for t in range(steps)] + [cycle]
        env = Tape([(states, [reward] * steps, end)], cycle + 1, len(row))
        q = np.vstack([np.tile(row, (cycle, 1)), 0 * row])
        return [step.a for step in play(answer, env, q, settings).steps]

    def walk(answer: Answer, wanted: list[int], **settings: Any) -> tuple[np.ndarray, list[int]]:
        """The values of a row of states whose best actions are `wanted`, and the actions taken."""
        q = np.array([[*np.roll(row[:3], a - 1), *row[3:]] for a in wanted] + [0 * row])
        env = Tape([(list(range(len(q))), [0.0] * len(wanted), end)], len(q), len(row))
        return q, [step.a for step in play(answer, env, q, {"alpha": 1e-6, **settings}).steps]

    def greedy_walk(answer: Answer) -> Wrong | None:
        """What goes wrong, if anything, on a walk through states with different best actions."""
        wanted = [1, 0, 2, 1, 2, 0] * 3
        q, taken = walk(answer, wanted, epsilon=0.0, rng=Rng())
        patterns = {"same_action": [1] * len(wanted), "old_state": [1, *wanted[:-1]]}
        patterns["first_action"] = [taken[0], *wanted[1:]]
        patterns |= {key: read(q)[:-1].argmax(axis=1).tolist() for key, read in misread.items()}
        for t in np.flatnonzero(np.not_equal(taken, wanted)):
            return Wrong(
                f"With epsilon = 0, at step {t + 1} the action values were {q[t].tolist()}, but "
                f"your function chose action {taken[t]}.",
                next((key for key, pattern in patterns.items() if taken == pattern), None),
            )
        return None

    def require_first_action(answer: Answer, rng: Generator) -> None:
        """Require ε-greedy of the action that a loop may choose before it begins."""

        def is_greedy(k: int, epsilon: float) -> bool:
            # The best action moves, so an answer that seeds its own generator passes too.
            luck = Rng(int(rng.integers(2**32)))
            return walk(answer, [k % 3] * 4, epsilon=epsilon, rng=luck)[1][0] == k % 3

        if not all(is_greedy(k, 0.0) for k in range(6)):
            raise Wrong("With epsilon = 0, your first action was not greedy.", "first_action")
        if all(is_greedy(k, 1.0) for k in range(21)):  # by chance, once in 10**10
            raise Wrong(
                "With epsilon = 1, your first action was the greedy one in all of 21 calls.",
                "first_action",
            )

    def require_constant(answer: Answer, rng: Generator) -> None:
        """Require that the last of many short episodes explore as much as the first."""
        n, luck = 200, Rng(int(rng.integers(2**32)))
        cycle = n if tabular else 1
        env = Tape([([k % cycle, cycle], [0.0], end) for k in range(n)], cycle + 1, len(row))
        q = np.vstack([np.tile(row, (cycle, 1)), 0 * row])
        log = play(answer, env, q, {"alpha": 1e-6, "epsilon": 1.0, "rng": luck})
        early, late = np.reshape([step.a != 1 for step in log.steps], (2, -1)).sum(axis=1)
        if implausible(np.array([late, n // 2 - late]), [2 / 3, 1 / 3]):
            raise Wrong(
                f"With epsilon = 1 and {n} episodes of one step, your function left the greedy "
                f"action {early} times in the first half and {late} times in the second; "
                f"expected about {n / 3:.0f} in each.",
                "decaying" if early > late else None,
            )

    @exercise.part("exploration", points, needs=needs, statistical=True)
    def _(answer: Answer, rng: Generator) -> None:
        strayed = greedy_walk(answer)
        if strayed and strayed.kind:
            raise strayed

        # The values must stay put: either no state comes twice, or the step size is tiny.
        epsilons, counts = [0.0, 0.8], []
        for epsilon, steps in zip(epsilons, (40, 350), strict=True):
            settings = {"alpha": 1e-6, "epsilon": epsilon, "rng": Rng(int(rng.integers(2**32)))}
            taken = run(answer, steps, steps if tabular else 2, 0.0, **settings)
            counts.append(np.bincount(taken, minlength=len(row)))
        others = rivals(best, legal, epsilons)
        if masked:
            others["explores_illegal"] = shares(best, actions >= 0, epsilons)
            others["greedy_illegal"] = shares(~legal, legal, epsilons)
        where = [f"With action values {row.tolist()} and epsilon = {e:g}" for e in epsilons]
        require_shares(np.array(counts), shares(best, legal, epsilons), others, where)
        if strayed:
            raise strayed
        require_first_action(answer, rng)
        if end != "never":
            require_constant(answer, rng)

        taken = run(answer, 8, 4, -50.0, alpha=0.5, epsilon=0.0, rng=Rng())
        if any(taken[t] == taken[t + 4] for t in range(4)):
            raise Wrong(
                "With epsilon = 0 your function went back to an action that had just paid -50, "
                "although the others were valued near 0. Act on the latest values."
            )
