"""What the control loops of hw3_q_learning share: their targets, update and inputs."""

from typing import Any

import numpy as np

from rlcourse.teach.judging import (
    Answer,
    Call,
    Log,
    Slips,
    Step,
    Tape,
)

from . import acting, common
from .common import ahead, step_size, td_error
from .scenes import Scene, without_terminal

LECTURE = "04_q_learning.ipynb#"
LOOP: dict[str, Any] = {
    "view": without_terminal,
    "uses": ["epsilon_greedy"],
    "may_call": acting.MAY_CALL,
}
TARGETS = {
    "sarsa": "bootstrapping from the action taken next, as Sarsa does",
    "argmax": "using the best action's number instead of its value",
    "max_here": "taking the maximum in the current state instead of the next",
    "max_all": "taking the maximum over the whole table",
    "max_from_0": "starting the search for the maximum at 0",
}


def pick(*keys: str) -> dict[str, str]:
    return {key: TARGETS[key] for key in keys}


def replay_on_table(answer: Answer, scene: Scene) -> None:
    answer.replay(scene.env, scene.table(scene.env.n_actions), **scene.settings(epsilon=True))


def loop_call(env: Tape, tables: list[np.ndarray], given: dict[str, Any]) -> Call:
    return Call([env, *tables], {"episodes": len(env.episodes), "gamma": 0.5, **given})


ON_TABLE = acting.Explorer(lambda env, values, given: loop_call(env, values[:1], given))


def best_next(env: Log, t: int, q: np.ndarray, slip: Slips) -> float:
    """The largest action value after step `t`, or what a mistake in `TARGETS` puts in its place."""
    step = env.steps[t]
    if "sarsa" in slip:
        return q[step.s2, env.next_action(t)]
    if "argmax" in slip:
        return float(q[step.s2].argmax())
    best = (q if "max_all" in slip else q[step.s if "max_here" in slip else step.s2]).max()
    return max(best, 0) if "max_from_0" in slip else best


def learn(
    q: np.ndarray,
    step: Step,
    value: float,
    alpha: float,
    gamma: float,
    slip: Slips,
    name: str = "q",
) -> None:
    error = td_error(step.r, gamma, ahead(step, value, slip), q[step.s, step.a], slip)
    common.learn(name, q, (step.s, step.a), step_size(alpha, slip), error, slip)
