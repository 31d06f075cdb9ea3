"""Hidden checks for hw1_planning: computing values from a known model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Slips, Wrong, numbers

from .bellman import (
    BACKUP,
    IN_PLACE,
    MAXIMUM,
    best,
    lookahead,
    model,
    settled,
    start,
    sweep,
    terminal_parts,
)
from .common import between

LECTURE = "02_optimality.ipynb#"


def policy_rule(P: Any, R: Any, terminal: Any, policy: Any, *, gamma: float, slip: Slips) -> Any:
    if "transposed" in slip:
        P = np.einsum("sa,sat->ts", policy, P)[:, None]
    if "mean_reward" in slip:
        R = R.mean(axis=1, keepdims=True)

    def backup(v: np.ndarray) -> np.ndarray:
        q = lookahead((P, R, terminal), v, gamma, slip)
        return best(q, slip) if slip & {"max", "mean"} else (policy * q).sum(axis=1)

    return settled(backup, terminal, slip)


STOPPING = {
    "one_sweep": "stopping after the first sweep",
    "aliased": "stopping after one sweep in place, as when the old values are not a copy",
    "terminal_late": "setting terminal states to 0 only after the other values are found",
    "early": "stopping before the values have settled to the accuracy asked for",
}


def solving_parts(exercise: Exercise, extra: Callable[[Generator], list[np.ndarray]]) -> None:
    """The parts of a solver that takes a model and then the arguments that `extra` draws."""

    def replay(answer: Answer, rng: Generator, poisoned: bool) -> None:
        answer.replay(*model(rng, poisoned), *extra(rng), gamma=between(rng, 0.6, 0.85))

    terminal_parts(exercise, 1.5, replay)

    @exercise.part("accuracy", 0.5, needs="values")
    def _(answer: Answer, rng: Generator) -> None:
        # Small values that fall slowly: a loose stopping rule is many times its threshold out.
        P, R = rng.dirichlet(np.ones(6), (6, 3)), rng.uniform(-0.04, -0.01, (6, 3))
        args = P, R, np.zeros(6, bool), *extra(rng)
        assert exercise.rule
        expected = exercise.rule(*args, gamma=0.95, slip=frozenset())
        got = numbers(answer.call(*args, gamma=0.95), "v", expected.shape)
        if (error := np.abs(got - expected).max()) > 2e-4:
            raise Wrong(
                f"With gamma = 0.95 your values are up to {error:.2g} out; 0.0001 is allowed.",
                "early" if np.all((expected < got) & (got < 0)) else None,
            )


policy_values = Exercise(
    "policy_values",
    "01_review.ipynb#Value-Function",
    returns=["v"],
    rule=policy_rule,
    mistakes=BACKUP
    | STOPPING
    | {
        "max": "taking the best action instead of following the policy",
        "mean": "weighting all actions equally instead of by the policy",
        "mean_reward": "leaving the policy out of the rewards",
        "transposed": "multiplying by the transition matrix on the wrong side",
    },
    tolerance=1e-3,
    textbook=True,
)
solving_parts(policy_values, lambda rng: [rng.dirichlet(np.ones(3), 6)])

optimal_values = Exercise(
    "optimal_values",
    LECTURE + "Value-Iteration",
    returns=["v"],
    rule=lambda *mdp, gamma, slip: settled(
        lambda v: best(lookahead(mdp, v, gamma, slip), slip), mdp[2], slip
    ),
    mistakes=BACKUP | MAXIMUM | STOPPING,
    tolerance=1e-3,
    textbook=True,
)
solving_parts(optimal_values, lambda rng: [])


def modified_rule(
    P: Any, R: Any, terminal: Any, v: Any, *, gamma: float, rounds: int, sweeps: int, slip: Slips
) -> np.ndarray:
    v = v * ("no_start" not in slip)
    mdp, first = (P, R, terminal), v
    for _ in range(rounds):
        policy = lookahead(mdp, first if "old_policy" in slip else v, gamma, slip).argmax(axis=1)

        def backup(v: np.ndarray, policy: np.ndarray = policy) -> np.ndarray:
            q = lookahead(mdp, v, gamma, slip)
            return q.max(axis=1) if "max" in slip else q[np.arange(len(v)), policy]

        v = v * ("cold" not in slip)
        for _ in range(sweeps + ("extra_sweep" in slip)):
            v = sweep(backup, v, slip)
    return v


modified_policy_iteration = Exercise(
    "modified_policy_iteration",
    LECTURE + "Policy-Iteration",
    returns=["v"],
    rule=modified_rule,
    mistakes=BACKUP
    | IN_PLACE
    | {
        "max": "choosing the best action again in every sweep",
        "old_policy": "never improving on the first policy",
        "no_start": "starting from zeros instead of from the values given",
        "cold": "starting each evaluation from zero",
        "extra_sweep": "counting the improvement as a sweep of its own",
    },
)


def modified_replay(
    answer: Answer, rng: Generator, poisoned: bool, rounds: int = 1, sweeps: int = 3
) -> None:
    # Wild starting values make the first greedy policy a poor one, so later rounds matter.
    v, gamma = 5 * start(rng, poisoned), between(rng, 0.85, 0.95)
    answer.replay(*model(rng, poisoned), v, gamma=gamma, rounds=rounds, sweeps=sweeps)


terminal_parts(modified_policy_iteration, 2, modified_replay)


@modified_policy_iteration.part("several rounds", 2)
def _(answer: Answer, rng: Generator) -> None:
    for rounds, sweeps in (3, 2), (4, 1), (2, 5):
        modified_replay(answer, rng, False, rounds, sweeps)


def horizon_rule(
    P: Any, R: Any, terminal: Any, final: Any, *, gamma: float, horizon: int, slip: Slips
) -> np.ndarray:
    rows = [
        final * (~terminal | bool(slip & {"terminal", "terminal_given"})) * ("no_final" not in slip)
    ]
    for _ in range(horizon):
        row = sweep(
            lambda v: best(lookahead((P, R, terminal), v, gamma, slip), slip), rows[-1], slip
        )
        rows.append(row)
    if "terminal_final" in slip:
        rows[0] = final
    if "short" in slip:
        rows[-1] = 0 * final
    return np.array(rows[::-1] if "by_time" in slip else rows)


finite_horizon = Exercise(
    "finite_horizon",
    LECTURE + "Solving-the-Bellman-Optimality-Equation",
    returns=["values"],
    rule=horizon_rule,
    mistakes=BACKUP
    | MAXIMUM
    | IN_PLACE
    | {
        "short": "stopping one row short of the horizon",
        "terminal_final": "leaving a terminal state's final payment in row 0",
        "no_final": "leaving out the final payment",
        "by_time": "ordering the rows by time passed instead of by steps left",
    },
)


@finite_horizon.part("values", 2.5)
def _(answer: Answer, rng: Generator) -> None:
    for horizon, gamma in (5, between(rng, 0.6, 0.9)), (3, 1.0):
        answer.replay(*model(rng, False), np.zeros(6), gamma=gamma, horizon=horizon)


@finite_horizon.part("final payment", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for horizon in 3, 0:
        answer.replay(*model(rng, False), start(rng, False), gamma=0.9, horizon=horizon)


@finite_horizon.part("terminal states", 1)
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(*model(rng, True), start(rng, True), gamma=0.8, horizon=3)


def actions_rule(
    P: Any, R: Any, terminal: Any, v: Any, *, gamma: float, tolerance: float, slip: Slips
) -> np.ndarray:
    q = lookahead((P, R, terminal), v * ("myopic" not in slip), gamma, slip)
    top = q.max() if "max_all" in slip else q.max(axis=1, keepdims=True)
    flags = q >= top - (1e-9 if "exact" in slip else tolerance)
    if "strict" in slip:
        flags = q > top - tolerance
    if "relative" in slip:
        flags = np.isclose(q, top, atol=tolerance)
    if "first_only" in slip:
        flags = np.eye(q.shape[1], dtype=bool)[q.argmax(axis=1)]
    return flags & (~terminal | ("terminal" in slip))[:, None]


optimal_actions = Exercise(
    "optimal_actions",
    LECTURE + "Optimal-Policy",
    returns=["flags"],
    rule=actions_rule,
    mistakes={
        "no_gamma": BACKUP["no_gamma"],
        "terminal": BACKUP["terminal"],
        "terminal_given": BACKUP["terminal_given"],
        "strict": "leaving out an action that is exactly the tolerance from the best",
        "relative": "allowing a relative tolerance as well, as np.isclose does by default",
        "myopic": "comparing the immediate rewards alone",
        "max_all": "comparing with the best entry of the whole table",
        "exact": "accepting only exact ties, whatever the tolerance",
        "first_only": "flagging just one best action in each state",
    },
)


def actions_replay(answer: Answer, rng: Generator, gaps: list[float], ends: bool = False) -> None:
    """In each state, the actions fall short of the best by these gaps, in a random order."""
    P, _, terminal = model(rng, poisoned=True)
    terminal &= ends
    v, gamma = 3 * start(rng, poisoned=True), between(rng, 0.5, 0.7)
    q = v[:, None] - rng.permuted(np.tile(gaps, (6, 1)), axis=1)
    R = q - gamma * P @ (v * ~terminal)
    answer.replay(P, R, terminal, v, gamma=gamma, tolerance=0.05)


@optimal_actions.part("clear winners", 1)
def _(answer: Answer, rng: Generator) -> None:
    actions_replay(answer, rng, [0, 0.2, 0.5])


@optimal_actions.part("ties", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for gaps in [0, 0, 0.03], [0, 0, 0.3], [0, 0.04, 0.06]:
        actions_replay(answer, rng, gaps)


@optimal_actions.part("no tolerance", 0.5, needs="clear winners")
def _(answer: Answer, rng: Generator) -> None:
    # Sure moves and whole numbers, so that no way of summing rounds anything.
    for level in 0.0, 2.0**18:
        P, v = np.eye(6)[rng.integers(6, size=(6, 3))], level + rng.integers(-9, 9, 6)
        R = v[:, None] - rng.permuted(np.tile([0, 0, 1], (6, 1)), axis=1) - 0.5 * P @ v
        answer.replay(P, R, np.zeros(6, bool), v, gamma=0.5, tolerance=0.0)


@optimal_actions.part("terminal states", 1)
def _(answer: Answer, rng: Generator) -> None:
    actions_replay(answer, rng, [0, 0.2, 0.5], ends=True)
