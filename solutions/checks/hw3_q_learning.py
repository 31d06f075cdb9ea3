"""Hidden checks for hw3_q_learning: learning to act."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Exercise,
    Log,
    Rng,
    Slips,
    Tape,
    Wrong,
    implausible,
    results,
)

from . import acting, common
from .acting import EXPECTING, EXPLORING, MASKING, exploring_part
from .choosing import epsilon_greedy  # noqa: F401
from .common import ENDINGS, UPDATES, table, tape
from .tabular import (
    LECTURE,
    LOOP,
    TARGETS,
    best_next,
    learn,
    pick,
    play_on_table,
    replay_on_table,
    settings,
)


def q_rule(
    env: Log, q: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> Iterator[np.ndarray]:
    for t, step in enumerate(env.steps):
        learn(q, step, best_next(env, t, q, slip), alpha, gamma, slip)
        yield q


q_learning = Exercise(
    "q_learning",
    LECTURE + "Updating-Q",
    returns=["q"],
    rule=q_rule,
    mistakes=UPDATES | common.ASSIGNED | ENDINGS | TARGETS | EXPLORING,
    textbook=True,
    **LOOP,
)
common.add_loop_mistakes(q_learning, "stuck", "skips_last")
common.ending_parts(q_learning, (2, 0.5, 0.5), replay_on_table)
exploring_part(q_learning, 1, play_on_table, needs=None)

LEGAL = np.array([[1, 0, 1], [0, 1, 1], [1, 1, 0], [0, 0, 1], [1, 1, 1]], bool)
MASKED_MAX = {
    "max_illegal": "taking the maximum over illegal actions too",
    "times_mask": "counting an illegal action's value as 0 in the maximum",
    "old_mask": "using the current state's legal actions for the next state",
}


def masked_rule(
    env: Log, q: np.ndarray, legal: np.ndarray, *, gamma: float, slip: Slips, **_: Any
) -> Iterator[np.ndarray]:
    visits = np.zeros(q.shape)
    for episode in env.episodes:
        visits *= "recount" not in slip
        for step in episode:
            visits[step.s, slice(None) if "per_state" in slip else step.a] += 1
            allowed = legal[step.s if "old_mask" in slip else step.s2] | ("max_illegal" in slip)
            best = np.where(allowed, q[step.s2], 0 if "times_mask" in slip else -np.inf).max()
            learn(
                q, step, best, 1 / (visits[step.s, step.a] + ("count_from_2" in slip)), gamma, slip
            )
            yield q


masked_q_learning = Exercise(
    "masked_q_learning",
    LECTURE + "Updating-Q",
    returns=["q"],
    rule=masked_rule,
    mistakes=UPDATES
    | ENDINGS
    | EXPLORING
    | MASKING
    | MASKED_MAX
    | {
        "recount": "starting the visit counts afresh in each episode",
        "per_state": "counting visits to the state, not to the state and action",
        "count_from_2": "using a step size of 1/2 on the first visit",
    },
    **LOOP,
)
common.add_loop_mistakes(masked_q_learning, "skips_last")
masked_q_learning.view = lambda q: np.where(LEGAL, q, 0)[:-1]


def masked_replay(
    answer: Answer, rng: Generator, ends: list[str], poisoned: bool, forgive: list[str]
) -> None:
    env = tape(rng, ends, [12, 9])
    q = np.where(LEGAL, table(rng, (5, 3), poisoned), rng.uniform(10, 20, (5, 3)))
    given = settings(rng, env)
    del given["alpha"]
    answer.replay(env, q, LEGAL, **given, forgive=forgive)


@masked_q_learning.part("step sizes", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    masked_replay(answer, rng, ["terminated"] * 4, False, list(MASKED_MAX))


@masked_q_learning.part("legal maximum", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    masked_replay(answer, rng, ["terminated"] * 4, False, [])


@masked_q_learning.part("ends of episodes", 1)
def _(answer: Answer, rng: Generator) -> None:
    masked_replay(answer, rng, ["truncated", "terminated", "both"], True, list(MASKED_MAX))


def masked_play(answer: Answer, env: Tape, q: np.ndarray, given: dict[str, Any]) -> Log:
    legal = np.tile([True, True, True, False], (len(q), 1))
    explore = {"epsilon": given["epsilon"], "rng": given["rng"]}
    return answer.play(env, q, legal, episodes=len(env.episodes), gamma=0.5, **explore)[1]


exploring_part(masked_q_learning, 1, masked_play, needs="step sizes", masked=True)


def expected_rule(
    env: Log, q: np.ndarray, *, alpha: float, gamma: float, epsilon: float, slip: Slips, **_: Any
) -> Iterator[np.ndarray]:
    for t, step in enumerate(env.steps):
        value = acting.expectation(q[step.s2], epsilon, slip)
        if "policy_here" in slip:
            value += (1 - epsilon) * (q[step.s2, q[step.s].argmax()] - q[step.s2].max())
        learn(q, step, best_next(env, t, q, slip) if "sarsa" in slip else value, alpha, gamma, slip)
        yield q


expected_sarsa = Exercise(
    "expected_sarsa",
    LECTURE + "Sarsa-and-Q-learning-on-the-Cliff",
    returns=["q"],
    rule=expected_rule,
    mistakes=UPDATES
    | ENDINGS
    | EXPECTING
    | EXPLORING
    | common.ASSIGNED
    | pick("sarsa")
    | {"policy_here": "weighting the next state's values by the current state's policy"},
    **LOOP,
)
common.add_loop_mistakes(expected_sarsa, "stuck", "skips_last")
common.ending_parts(expected_sarsa, (2, 0.5, 0.5), replay_on_table)
exploring_part(expected_sarsa, 0.5, play_on_table, needs="update")


@expected_sarsa.part("ties", 0.5, needs="update")
def _(answer: Answer, rng: Generator) -> None:
    env, q = tape(rng, ["terminated"] * 2), np.outer([2.0, -3.0, 1.5, 4.0, 0.0], np.ones(3))
    answer.replay(env, q, **settings(rng, env))


def double_rule(
    env: Log, q1: np.ndarray, q2: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for step in env.steps:
        mine, other = (q1, q2) if env.either(2) else (q2, q1)
        chooser = other if slip & {"other_max", "swapped"} else mine
        chooser = q1 if "q1_chooses" in slip else chooser
        valuer = mine if slip & {"own_max", "swapped"} else other
        learn(mine, step, valuer[step.s2, chooser[step.s2].argmax()], alpha, gamma, slip)
        yield q1, q2


double_q_learning = Exercise(
    "double_q_learning",
    LECTURE + "Updating-Q",
    returns=["q1", "q2"],
    rule=double_rule,
    mistakes=ENDINGS
    | EXPLORING
    | {
        "no_gamma": UPDATES["no_gamma"],
        "own_max": "letting a table value its own choice of action",
        "other_max": "taking the other table's maximum",
        "swapped": "swapping the table that chooses with the table that values",
        "alternating": "updating the tables in turn instead of tossing a coin",
        "one_table": "updating the same table at every step of an episode",
        "q1_chooses": "letting the first table choose the action in both updates",
        "acts_on_q1": "acting on the first table alone",
        "acts_on_q2": "acting on the second table alone",
    },
    **LOOP,
)


def double_replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    # The tables rank the actions in opposite orders, so it shows which one chose.
    q1, q2 = np.sort(table(rng, (5, 3), poisoned)), np.sort(table(rng, (5, 3), poisoned))[:, ::-1]
    answer.replay(env, q1, q2, **settings(rng, env))


# Two tables, neither of which has the same best action as their mean, `q`.
HALVES = {
    "acts_on_q1": lambda q: q + 3 * np.roll(q, 1, axis=1),
    "acts_on_q2": lambda q: q - 3 * np.roll(q, 1, axis=1),
}


def double_play(answer: Answer, env: Tape, q: np.ndarray, given: dict[str, Any]) -> Log:
    q1, q2 = (half(q) for half in HALVES.values())
    return answer.play(env, q1, q2, episodes=len(env.episodes), gamma=0.5, **given)[1]


common.ending_parts(double_q_learning, (2, 0.5, 0.5), double_replay, lengths=[3, 1, 1, 1])
exploring_part(double_q_learning, 1, double_play, needs="update", misread=HALVES)


@double_q_learning.part("the coin", 1, needs="update", statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    n, luck = 240, Rng(int(rng.integers(2**32)))
    env = Tape([(list(range(n + 1)), [1.0] * n, "terminated")], n + 1, 2)
    start = np.zeros((n + 1, 2))
    value = answer.call(env, start, start, episodes=1, alpha=0.5, gamma=0.5, epsilon=1.0, rng=luck)
    q1, _q2 = results(value, {"q1": start.shape, "q2": start.shape}, finite=False)
    first = np.count_nonzero(q1[:n], axis=1) > 0
    changes = int(np.count_nonzero(np.diff(first)))
    pairs = np.bincount(2 * first[::2] + first[1::2], minlength=4)
    if implausible(pairs, [0.25] * 4):
        raise Wrong(
            f"In {n} steps your function updated q1 {first.sum()} times and changed tables "
            f"{changes} times. With a fair coin at every step, both "
            f"would be near {n // 2}.",
            {0: "one_table", n - 1: "alternating"}.get(changes),
        )


def shaped_rule(
    env: Log,
    q: np.ndarray,
    potential: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[np.ndarray]:
    for t, step in enumerate(env.steps):
        after = potential[step.s2] * (not step.terminated or "terminal_potential" in slip)
        after *= not step.truncated or "cut_potential" not in slip
        bonus = (1 if "flat_potential" in slip else gamma) * after - potential[step.s]
        bonus *= not step.terminated or "no_last_bonus" not in slip
        learn(q, step._replace(r=step.r + bonus), best_next(env, t, q, slip), alpha, gamma, slip)
        yield q


BUGS = [
    pick("max_here"),
    {
        "terminal_potential": "counting a terminal state's potential",
        "cut_potential": "dropping the next state's potential at a time limit too",
        "no_last_bonus": "dropping the whole bonus on an episode's last step",
    },
    {"flat_potential": "not discounting the next state's potential"},
]
shaped_q_learning = Exercise(
    "shaped_q_learning",
    LECTURE + "Exploration-vs-Exploitation",
    returns=["q"],
    rule=shaped_rule,
    mistakes=ENDINGS,
    **LOOP,
)


def shaped_replay(answer: Answer, rng: Generator, forgive: list[str]) -> None:
    env = tape(rng, ["truncated", "terminated", "both", "terminated"])
    q, potential = table(rng, (5, 3), poisoned=True), table(rng, (5,), poisoned=True)
    answer.replay(env, q, potential, **settings(rng, env), forgive=forgive)


common.bug_parts(shaped_q_learning, BUGS, 1, shaped_replay)
