"""Random models, and Bellman backups with their usual mistakes, for hw1_planning."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Exercise,
    Slips,
    working,
)

from .common import UPDATES
from .scenes import between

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


def model(rng: Generator, n: int, m: int, terminal: int | None = None) -> Model:
    """A random model. The rows of its terminal state, if it has one, hold rubbish."""
    P = rng.multinomial(20, rng.dirichlet(np.full(n, 0.7), (n, m))) / 20
    R = rng.uniform(-9, 9, (n, m)).round(1)
    R[::3] -= 20
    ends = np.arange(n) == terminal
    R[ends] = 25
    return P, R, ends


def one_state(*rewards: float) -> Model:
    """A state that no action leaves, with a reward for each action."""
    return np.ones((1, len(rewards), 1)), np.array([rewards], float), np.zeros(1, bool)


def corridor(n: int, m: int, backwards: bool, reward: float) -> Model:
    """Sure moves towards a state at one end that absorbs, pays nothing and so settles at once."""
    following = np.minimum(np.arange(n) + 1, n - 1)
    P, R = np.eye(n)[np.tile(following[:, None], m)], np.full((n, m), reward) - np.arange(m)
    P[0, 0], R[0, 0], R[-1] = np.eye(n)[0], 2 * reward, 0
    return (
        (P[::-1, :, ::-1], R[::-1], np.zeros(n, bool)) if backwards else (P, R, np.zeros(n, bool))
    )


def start(rng: Generator, n: int) -> np.ndarray:
    return rng.uniform(-40, 40, n).round(1)


def show(mdp: Model, v: np.ndarray, gamma: float, q: np.ndarray) -> None:
    """The arithmetic of one lookahead."""
    P, R, terminal = mdp
    for s, a in np.ndindex(q.shape):
        if not terminal[s]:
            text = "Q({}, {}) = {} + {} × {} · {} = {}"
            working(text, s, a, R[s, a], gamma, P[s, a], v * ~terminal, q[s, a])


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
    v = np.zeros(len(terminal))
    if "aliased" in slip:
        return sweep(backup, v, slip | {"in_place"})
    for _ in range(1 if "one_sweep" in slip else 600):
        v, old = backup(v), v
        if np.abs(v - old).max() < 1e-9:
            break
    return (v * ~terminal if "terminal_late" in slip else v).round(7)


# Given a model and gamma, replay the answer. With False, its other inputs are the plainest.
Replay = Callable[[Answer, Generator, Model, float, bool], None]


def model_parts(exercise: Exercise, points: tuple[float, float, float], replay: Replay) -> None:
    """Add parts on the lookahead, the choice among actions, and terminal states."""

    @exercise.part("one action", points[0])
    def _(answer: Answer, rng: Generator) -> None:
        for n in 5, 2:
            replay(answer, rng, model(rng, n, 1), between(rng, 0.3, 0.5), True)
        for backwards, reward in (False, 40.0), (True, -40.0):
            replay(answer, rng, corridor(3, 1, backwards, reward), 0.5, True)

    @exercise.part("several actions", points[1])
    def _(answer: Answer, rng: Generator) -> None:
        if answer.passed():
            for n, m in (6, 3), (4, 4), (2, 5):
                replay(answer, rng, model(rng, n, m), between(rng, 0.55, 0.8), True)
            replay(answer, rng, corridor(4, 2, False, 40.0), 0.75, True)
        replay(answer, rng, model(rng, 4, 3), 0.0, answer.passed())

    @exercise.part("terminal states", points[2])
    def _(answer: Answer, rng: Generator) -> None:
        m = 3 if answer.passed("several actions") else 1
        if not answer.passed("one action"):
            return replay(answer, rng, model(rng, 2, 1, terminal=1), 0.0, False)
        for terminal in 2, 4, 0:
            replay(answer, rng, model(rng, 5, m, terminal), between(rng, 0.4, 0.6), True)
