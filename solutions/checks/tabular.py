"""What the control loops of hw3_q_learning share: their targets, update and inputs."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Log, Rng, Slips, Step, Tape

from . import acting, common
from .common import ahead, between, step_size, table, td_error

LECTURE = "04_q_learning.ipynb#"
LOOP: dict[str, Any] = {
    "view": common.without_terminal,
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


def settings(rng: Generator, env: Tape) -> dict[str, Any]:
    rates = {"alpha": between(rng, 0.15, 0.6), "gamma": between(rng, 0.6, 0.95)}
    return rates | {"episodes": len(env.episodes), "epsilon": between(rng, 0.55, 0.8), "rng": Rng()}


def replay_on_table(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    answer.replay(env, table(rng, (5, 3), poisoned), **settings(rng, env))


def play_on_table(answer: Answer, env: Tape, q: np.ndarray, given: dict[str, Any]) -> Log:
    return answer.play(env, q, episodes=len(env.episodes), gamma=0.5, **given)[1]


def best_next(env: Log, t: int, q: np.ndarray, slip: Slips) -> float:
    """The largest action value after step `t`, or what a mistake in `TARGETS` puts in its place."""
    step = env.steps[t]
    if "sarsa" in slip:
        return q[step.s2, env.next_action(t)]
    if "argmax" in slip:
        return float(q[step.s2].argmax())
    best = (q if "max_all" in slip else q[step.s if "max_here" in slip else step.s2]).max()
    return max(best, 0) if "max_from_0" in slip else best


def learn(q: np.ndarray, step: Step, value: float, alpha: float, gamma: float, slip: Slips) -> None:
    error = td_error(step.r, gamma, ahead(step, value, slip), q[step.s, step.a], slip)
    q[step.s, step.a] = common.moved(q[step.s, step.a], step_size(alpha, slip) * error, slip)
