"""Hidden checks for hw2_td: estimating the value of a policy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Rng, Slips, Tape

from . import common
from .common import (
    ACTING,
    ENDINGS,
    UPDATES,
    ahead,
    between,
    table,
    tape,
    td_error,
    without_terminal,
)
from .monte_carlo import LECTURE, discounted_returns, first_visit_mc, random_policy, returns_rule  # noqa: F401


def td0_rule(
    env: Log, policy: Any, v: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> Iterator[np.ndarray]:
    v = v.astype(int if "integers" in slip else float)
    for step in env.steps:
        error = td_error(step.r, gamma, ahead(step, v[step.s2], slip), v[step.s], slip)
        v[step.s] = common.moved(v[step.s], common.step_size(alpha, slip) * error, slip)
        yield v


td0 = Exercise(
    "td0",
    LECTURE + "Temporal-Difference-Learning",
    returns=["v"],
    rule=td0_rule,
    mistakes=UPDATES
    | ENDINGS
    | ACTING
    | common.ASSIGNED
    | {"integers": "storing the values in an array of integers"},
    view=without_terminal,
    textbook=True,
)


def rates(rng: Generator, env: Tape) -> dict[str, Any]:
    alpha, gamma = between(rng, 0.15, 0.45), between(rng, 0.6, 0.95)
    return {"episodes": len(env.episodes), "alpha": alpha, "gamma": gamma, "rng": Rng()}


def td0_replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    answer.replay(env, random_policy(rng, env), table(rng, (5,), poisoned), **rates(rng, env))


def td0_play(answer: Answer, env: Tape, policy: np.ndarray, v: np.ndarray, rng: Rng) -> Log:
    return answer.play(env, policy, v, episodes=4, alpha=0.2, gamma=0.9, rng=rng)[1]


common.add_loop_mistakes(td0, "stuck", "skips_last")
common.ending_parts(td0, (1.5, 0.5, 0.5), td0_replay)
common.acting_part(td0, 0.5, td0_play, needs="update")


def batch_rule(episodes: list[Any], v: np.ndarray, *, gamma: float, slip: Slips) -> np.ndarray:
    """Solve for the values at which each visited state's TD errors sum to zero."""
    n = len(v)
    visits, moves, paid = np.zeros(n), np.zeros((n, n)), np.zeros(n)
    for states, rewards, terminated in episodes:
        returns = returns_rule(rewards, gamma, frozenset())
        for t, reward in enumerate(rewards):
            last = t == len(rewards) - 1
            if last and "skips_last" in slip:
                continue
            visits[states[t]] += 1
            paid[states[t]] += returns[t] if "monte_carlo" in slip else reward
            ends = last and ("terminal" not in slip if terminated else "cut_is_end" in slip)
            ends |= terminated and "all_end" in slip
            if not ends and "monte_carlo" not in slip:
                moves[states[t], states[t + 1]] += 1 if "no_gamma" in slip else gamma
    unseen = visits == 0
    visits[unseen], paid[unseen] = 1, 0 if "unvisited" in slip else v[unseen]
    return np.linalg.lstsq(np.diag(visits) - moves, paid)[0]


batch_td = Exercise(
    "batch_td",
    LECTURE + "TD-from-Stored-Transitions",
    returns=["v"],
    rule=batch_rule,
    mistakes={
        "no_gamma": UPDATES["no_gamma"],
        "terminal": ENDINGS["terminal"],
        "cut_is_end": ENDINGS["cut_is_end"],
        "skips_last": "leaving out each episode's last transition",
        "all_end": "treating every step of a terminated episode as its last",
        "monte_carlo": "averaging Monte-Carlo returns instead of bootstrapping",
        "unvisited": "losing the starting value of a state that is never left",
    },
    view=without_terminal,
    tolerance=2e-3,
)


def batch_replay(
    answer: Answer, rng: Generator, ends: list[str], poisoned: bool, spare: bool = False
) -> None:
    """Episodes over states 0 to 3. With `spare`, state 4 is reached but never left, 5 not seen."""
    episodes = [
        ([*rng.permutation(4).tolist(), *states], [1.5, -2.0, 0.25, -0.5, *rewards], end)
        for states, rewards, end in tape(rng, ends, [3, 1, 4]).episodes
    ]
    n = 7 if spare else 5
    for states, _, end in episodes:
        states[-1] = n - 1 if end == "terminated" else 4 if spare else states[-1]
    logged = [(states, rewards, end == "terminated") for states, rewards, end in episodes]
    answer.replay(logged, table(rng, (n,), poisoned), gamma=between(rng, 0.6, 0.8))


@batch_td.part("fixed point", 2)
def _(answer: Answer, rng: Generator) -> None:
    for count in 3, 2:
        batch_replay(answer, rng, ["terminated"] * count, poisoned=False)


@batch_td.part("termination", 1)
def _(answer: Answer, rng: Generator) -> None:
    batch_replay(answer, rng, ["terminated"] * 3, poisoned=True)


@batch_td.part("truncation", 1)
def _(answer: Answer, rng: Generator) -> None:
    batch_replay(answer, rng, ["truncated", "terminated", "truncated"], poisoned=False)


@batch_td.part("states never left", 1)
def _(answer: Answer, rng: Generator) -> None:
    batch_replay(answer, rng, ["terminated", "truncated"], poisoned=False, spare=True)


def off_policy_rule(
    env: Log,
    target: np.ndarray,
    behaviour: np.ndarray,
    v: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[np.ndarray]:
    for episode in env.episodes:
        rho = 1.0
        for step in episode:
            ratio = (target / behaviour)[step.s2 if "next_ratio" in slip else step.s, step.a]
            if "no_division" in slip:
                ratio = target[step.s, step.a]
            rho = ratio * (rho if "product" in slip else 1)
            rho = 1 if "no_ratio" in slip else 1 / rho if "inverted" in slip else rho
            error = td_error(step.r, gamma, ahead(step, v[step.s2], slip), v[step.s], slip)
            error = rho * (error + v[step.s]) - v[step.s] if "target_only" in slip else rho * error
            v[step.s] = common.moved(v[step.s], common.step_size(alpha, slip) * error, slip)
            yield v


off_policy_td = Exercise(
    "off_policy_td",
    LECTURE + "Temporal-Difference-Learning",
    returns=["v"],
    rule=off_policy_rule,
    mistakes=UPDATES
    | ENDINGS
    | ACTING
    | common.ASSIGNED
    | {
        "no_ratio": "leaving out the importance ratio",
        "inverted": "turning the importance ratio upside down",
        "next_ratio": "taking the importance ratio in the next state",
        "no_division": "weighting by the target policy's probability alone",
        "product": "multiplying up the ratios of the whole episode",
        "target_only": "weighting the target by the ratio, but not the old estimate",
        "target": "acting by the target policy instead of the behaviour policy",
    },
    view=without_terminal,
)


def off_policy_replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    behaviour = (random_policy(rng, env) + 1 / 3) / 2
    v = table(rng, (5,), poisoned)
    answer.replay(env, random_policy(rng, env), behaviour, v, **rates(rng, env))


def off_policy_play(answer: Answer, env: Tape, policy: np.ndarray, v: np.ndarray, rng: Rng) -> Log:
    target = policy[:, ::-1]
    return answer.play(env, target, policy, v, episodes=4, alpha=0.01, gamma=0.9, rng=rng)[1]


common.add_loop_mistakes(off_policy_td, "stuck", "skips_last")
common.ending_parts(off_policy_td, (2, 1, 1), off_policy_replay)
common.acting_part(off_policy_td, 1, off_policy_play, needs="update")


def variance_rule(
    env: Log,
    policy: Any,
    v: np.ndarray,
    u: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for step in env.steps:
        s, cut = step.s, step.truncated
        v_next = ahead(step, v[step.s2], slip) * (not cut or "cut_v" not in slip)
        u_next = ahead(step, u[step.s2], slip) * (not cut or "cut_u" not in slip)
        delta = step.r + gamma * v_next - v[s]
        v[s] += alpha * delta
        if "late_delta" in slip:
            delta = step.r + gamma * v_next - v[s]
        discount = gamma if "gamma_once" in slip else gamma**2
        u[s] += alpha * (delta**2 + discount * u_next - u[s])
        yield v, u


BUGS = [
    {
        "cut_is_end": ENDINGS["cut_is_end"],
        "cut_v": "treating a time limit as the end of the task for v, though not for u",
        "cut_u": "treating a time limit as the end of the task for u, though not for v",
    },
    {"late_delta": "measuring the TD error after v has already moved"},
    {"gamma_once": "discounting the variance by gamma, not by its square"},
]
td_variance = Exercise(
    "td_variance",
    LECTURE + "Bias/Variance-Trade-Off",
    returns=["v", "u"],
    rule=variance_rule,
    mistakes=ENDINGS,
    view=without_terminal,
)


def variance_replay(answer: Answer, rng: Generator, forgive: list[str]) -> None:
    env = tape(rng, ["truncated", "terminated", "both", "truncated"])
    v, u = table(rng, (5,), poisoned=True), np.abs(table(rng, (5,), poisoned=True))
    answer.replay(env, random_policy(rng, env), v, u, **rates(rng, env), forgive=forgive)


common.bug_parts(td_variance, BUGS, 1.5, variance_replay)
