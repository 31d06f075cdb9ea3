"""Random models, and Bellman backups with their usual mistakes, for hw1_planning."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Slips

from .common import UPDATES

BACKUP = {
    "no_gamma": UPDATES["no_gamma"],
    "gamma_reward": UPDATES["gamma_reward"],
    "terminal": "treating a terminal state like any other",
    "terminal_given": "counting the value that was passed in for a terminal state",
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
    alive = ~terminal | bool(slip & {"terminal", "terminal_late"})
    v = v * (alive | ("terminal_given" in slip))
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


def settled(backup: Callable[[np.ndarray], np.ndarray], terminal: Any, slip: Slips) -> np.ndarray:
    v = np.zeros(6)
    if "aliased" in slip:
        return sweep(backup, v, slip | {"in_place"})
    for _ in range(1 if "one_sweep" in slip else 400):
        v, old = backup(v), v
        if np.abs(v - old).max() < 1e-7:
            break
    return v * ~terminal if "terminal_late" in slip else v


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
