"""Hidden checks for hw1_planning: computing values from a known model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Slips

from .common import UPDATES, between

LECTURE = "02_optimality.ipynb#"
BACKUP = {
    "no_gamma": UPDATES["no_gamma"],
    "gamma_reward": UPDATES["gamma_reward"],
    "terminal": "treating a terminal state like any other",
    "own_value": "reading the value of the state itself instead of the next one",
    "last_successor": "keeping only the last next state instead of summing over them",
}
MAXIMUM = {
    "max_from_0": "starting the search for the maximum at 0",
    "mean": "averaging over the actions instead of taking the best",
}
IN_PLACE = {"in_place": "overwriting values in the middle of a sweep"}
Model = tuple[np.ndarray, np.ndarray, np.ndarray]


def model(rng: Generator, poisoned: bool) -> Model:
    """Six states, of which 2 is terminal. It absorbs and pays nothing unless `poisoned`."""
    P, R = rng.dirichlet(np.full(6, 0.7), (6, 3)), rng.uniform(-3, 3, (6, 3))
    R[::3] -= 9
    R[2] = 8.0 * poisoned
    if not poisoned:
        P[2] = np.eye(6)[2]
    return P, R, np.arange(6) == 2


def start(rng: Generator, poisoned: bool) -> np.ndarray:
    return np.where(np.arange(6) == 2, 7.0 * poisoned, rng.uniform(-9, 9, 6))


def lookahead(mdp: Model, v: np.ndarray, gamma: float, slip: Slips) -> np.ndarray:
    """Action values from state values. A terminal state's row is 0."""
    P, R, terminal = mdp
    alive = ~terminal | ("terminal" in slip)
    v = v * alive
    ahead = (
        v[:, None]
        if "own_value" in slip
        else P[..., -1] * v[-1]
        if "last_successor" in slip
        else P @ v
    )
    q = R * (gamma if "gamma_reward" in slip else 1) + (1 if "no_gamma" in slip else gamma) * ahead
    return q * alive[:, None]


def best(q: np.ndarray, slip: Slips) -> np.ndarray:
    floor = 0 if "max_from_0" in slip else -np.inf
    return q.mean(axis=1) if "mean" in slip else q.max(axis=1, initial=floor)


def sweep(backup: Callable[[np.ndarray], np.ndarray], v: np.ndarray, slip: Slips) -> np.ndarray:
    if "in_place" not in slip:
        return backup(v)
    v = v.copy()
    for s in range(len(v)):
        v[s] = backup(v)[s]
    return v


def settled(backup: Callable[[np.ndarray], np.ndarray], slip: Slips) -> np.ndarray:
    v = np.zeros(6)
    for _ in range(1 if "one_sweep" in slip else 300):
        v, old = backup(v), v
        if np.abs(v - old).max() < 1e-6:
            break
    return v


def terminal_parts(
    exercise: Exercise, points: float, replay: Callable[[Answer, Generator, bool], None]
) -> None:
    """Add the part "values", and one point for "terminal states"."""

    @exercise.part("values", points)
    def _(answer: Answer, rng: Generator) -> None:
        for _ in range(2):
            replay(answer, rng, False)

    @exercise.part("terminal states", 1)
    def _(answer: Answer, rng: Generator) -> None:
        replay(answer, rng, True)


def policy_rule(P: Any, R: Any, terminal: Any, policy: Any, *, gamma: float, slip: Slips) -> Any:
    def backup(v: np.ndarray) -> np.ndarray:
        q = lookahead((P, R, terminal), v, gamma, slip)
        return best(q, slip) if slip & {"max", "mean"} else (policy * q).sum(axis=1)

    return settled(backup, slip)


STOPPING = {"one_sweep": "stopping after the first sweep"}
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
    },
    tolerance=1e-3,
    textbook=True,
)
terminal_parts(
    policy_values,
    2,
    lambda answer, rng, poisoned: answer.replay(
        *model(rng, poisoned), rng.dirichlet(np.ones(3), 6), gamma=between(rng, 0.6, 0.85)
    ),
)

optimal_values = Exercise(
    "optimal_values",
    LECTURE + "Value-Iteration",
    returns=["v"],
    rule=lambda *mdp, gamma, slip: settled(
        lambda v: best(lookahead(mdp, v, gamma, slip), slip), slip
    ),
    mistakes=BACKUP | MAXIMUM | STOPPING,
    tolerance=1e-3,
    textbook=True,
)
terminal_parts(
    optimal_values,
    2,
    lambda answer, rng, poisoned: answer.replay(
        *model(rng, poisoned), gamma=between(rng, 0.6, 0.85)
    ),
)


def modified_rule(
    P: Any, R: Any, terminal: Any, v: Any, *, gamma: float, rounds: int, sweeps: int, slip: Slips
) -> np.ndarray:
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
    rows = [final * (~terminal | ("terminal" in slip)) * ("no_final" not in slip)]
    for _ in range(horizon):
        row = sweep(
            lambda v: best(lookahead((P, R, terminal), v, gamma, slip), slip), rows[-1], slip
        )
        rows.append(row)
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


@optimal_actions.part("ties", 2)
def _(answer: Answer, rng: Generator) -> None:
    for gaps in [0, 0, 0.03], [0, 0, 0.3], [0, 0.04, 0.06]:
        actions_replay(answer, rng, gaps)


@optimal_actions.part("terminal states", 1)
def _(answer: Answer, rng: Generator) -> None:
    actions_replay(answer, rng, [0, 0.2, 0.5], ends=True)
