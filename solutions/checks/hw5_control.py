"""Hidden checks for hw5_control: control with linear action values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Lookup, Rng, Slips, Tape

from . import acting, common
from .acting import EXPECTING, EXPLORING
from .common import ENDINGS, ahead, between, tape
from .tiling import tile_indices  # noqa: F401

LECTURE = "08_control.ipynb#"
LOOP: dict[str, Any] = {"returns": ["w"], "may_call": acting.MAY_CALL}


def replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool = False, **given: Any) -> None:
    """Replay from random dense features. The terminal state's are 0 unless poisoned."""
    features = rng.normal(0, 0.5, (5, 3, 4))
    features[-1] *= 3 * poisoned
    rates = {"alpha": between(rng, 0.15, 0.3), "gamma": between(rng, 0.6, 0.9), "epsilon": 0.6}
    given = {**rates, "n_actions": 3, "episodes": len(env.episodes), "rng": Rng(), **given}
    answer.replay(env, Lookup(features), rng.uniform(-2, 2, 4), **given)


def add_exploration(exercise: Exercise, needs: str | None, **extra: float) -> None:
    def play(answer: Answer, env: Tape, q: np.ndarray, given: dict[str, Any]) -> Log:
        given = given | extra | {"n_actions": 3, "episodes": len(env.episodes), "gamma": 0.5}
        return answer.play(env, *acting.one_hot(q), **given)[1]

    acting.exploring_part(exercise, 0.5, play, needs=needs, tabular=False)


def n_step_rule(
    env: Log,
    features: Any,
    w: np.ndarray,
    *,
    n: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    slip: Slips,
    expected: bool = False,
    **_: Any,
) -> Iterator[np.ndarray]:
    n += "n_plus_1" in slip
    expected = "max" in slip or (expected and "sampled" not in slip)
    tau = 0  # the oldest step not yet learned from
    for t, step in enumerate(env.steps):
        over = step.terminated or step.truncated
        unseen = expected or not ahead(step, 1, slip)
        a_next = 0 if unseen else env.next_action(t)
        options = np.array([features(step.s2, a) for a in range(env.tape.n_actions)])
        flush = step.terminated if "no_flush_at_cut" in slip else over and "no_flush" not in slip
        before, newest = w.copy(), t + 1 - (1 if flush else n)
        newest = min(newest, tau) if "one_flush" in slip else newest
        while tau <= newest:
            window, q = env.steps[tau : t + 1], options @ (before if "stale" in slip else w)
            value = acting.expectation(q, epsilon, slip) if expected else q[a_next]
            power = 1 if "no_power" in slip else n if "always_n" in slip else len(window)
            weights = (1 if "flat_rewards" in slip else gamma) ** np.arange(len(window))
            weights = weights[:: -1 if "reversed" in slip else 1]
            g = weights @ [each.r for each in window] + gamma**power * ahead(step, value, slip)
            first = step if "newest" in slip else window[0]
            x = features(first.s, first.a)
            w += common.step_size(alpha, slip) * (g - x @ w) * x
            tau += 1
        tau = t + 1 if over else tau
        yield w


N_STEP = ENDINGS | EXPLORING
N_STEP |= {
    "fixed_alpha": common.UPDATES["fixed_alpha"],
    "max": EXPECTING["max"],
    "n_plus_1": "looking one step further ahead than n",
    "no_power": "discounting the bootstrapped value by gamma only once",
    "always_n": "discounting by gamma to the n even when fewer than n steps remain",
    "flat_rewards": "not discounting the rewards inside the window",
    "reversed": "discounting the oldest reward most instead of least",
    "no_flush": "dropping the updates still waiting when an episode ends",
    "no_flush_at_cut": "dropping the updates still waiting at a time limit",
    "one_flush": "making only one of the updates still waiting when an episode ends",
    "stale": "valuing the last state once for all of an episode's closing updates",
    "newest": "updating the newest state and action instead of the oldest",
}
n_step_sarsa = Exercise(
    "n_step_sarsa",
    LECTURE + "Single-Step-vs-Multi-Step",
    rule=n_step_rule,
    mistakes=N_STEP,
    textbook=True,
    **LOOP,
)
n_step_expected_sarsa = Exercise(
    "n_step_expected_sarsa",
    LECTURE + "Single-Step-vs-Multi-Step",
    rule=lambda *args, **kwargs: n_step_rule(*args, **kwargs, expected=True),
    mistakes=N_STEP | EXPECTING | {"sampled": "bootstrapping from one sampled action"},
    **LOOP,
)


def n_step_replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    for n in 3, 1:
        replay(answer, rng, env, poisoned, n=n)


common.ending_parts(n_step_sarsa, (2, 0.5, 1), n_step_replay, lengths=[7, 2, 5, 1])
add_exploration(n_step_sarsa, None, n=2)
common.ending_parts(n_step_expected_sarsa, (3, 1, 1.5), n_step_replay, lengths=[7, 2, 5, 1])
add_exploration(n_step_expected_sarsa, "update", n=2)


def watkins_rule(
    env: Log,
    features: Any,
    w: np.ndarray,
    *,
    lam: float,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[np.ndarray]:
    def values(s: int) -> np.ndarray:
        return np.array([features(s, a) @ w for a in range(env.tape.n_actions)])

    z = np.zeros(len(w))
    for t, step in enumerate(env.steps):
        q, q_next = values(step.s), values(step.s2)
        cut = step.a != q.argmax() if "tie_cut" in slip else q[step.a] < q.max()
        cut &= "never_cut" not in slip
        decay = lam * (1 if "decay_by_lambda" in slip else gamma) * ("no_trace" not in slip)
        x = features(step.s, step.a) * (decay if "decay_after" in slip else 1)
        z = z * (0 if cut and "late_cut" not in slip else decay) + x
        z *= not (cut and "cut_after" in slip)
        best = q_next[env.next_action(t)] if "sarsa" in slip else q_next.max()
        w += alpha * common.td_error(step.r, gamma, ahead(step, best, slip), q[step.a], slip) * z
        ended = step.terminated or (step.truncated and "kept_at_cut" not in slip)
        if (ended and "kept" not in slip) or (cut and "late_cut" in slip):
            z = 0 * z
        yield w


watkins_q_lambda = Exercise(
    "watkins_q_lambda",
    LECTURE + "Incremental-Control-Algorithms",
    rule=watkins_rule,
    mistakes=ENDINGS
    | EXPLORING
    | {
        "no_gamma": common.UPDATES["no_gamma"],
        "sarsa": "bootstrapping from the action taken next, as Sarsa does",
        "decay_by_lambda": "decaying the trace by lambda alone, without gamma",
        "no_trace": "updating only the latest state and action",
        "never_cut": "keeping the trace after an action that is not greedy",
        "tie_cut": "cutting the trace after an action that ties for best",
        "decay_after": "decaying the trace after adding the features instead of before",
        "cut_after": "cutting the trace after adding the features instead of before",
        "late_cut": "cutting the trace one step too late",
        "kept": "carrying the trace over into the next episode",
        "kept_at_cut": "clearing the trace on termination but not at a time limit",
    },
    **LOOP,
)


@watkins_q_lambda.part("one-step update", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, rng, tape(rng, ["terminated"] * 3), lam=0.0)


@watkins_q_lambda.part("traces", 1.5, needs="one-step update")
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, rng, tape(rng, ["terminated"], [12]), lam=between(rng, 0.6, 0.9), epsilon=0.0)


@watkins_q_lambda.part("cutting", 1)
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, rng, tape(rng, ["terminated"], [40]), lam=between(rng, 0.6, 0.9))


@watkins_q_lambda.part("ties", 0.5, needs="cutting")
def _(answer: Answer, rng: Generator) -> None:
    # No state comes twice and its actions all tie, so nothing that the answer picks may cut.
    n = 24
    env = Tape([(list(range(n + 1)), rng.uniform(-2, 2, n).tolist(), "terminated")], n + 1, 3)
    given: dict[str, Any] = {"lam": 0.9, "episodes": 1, "alpha": 0.5, "gamma": 0.9, "epsilon": 1.0}
    answer.replay(env, *acting.one_hot(np.ones((n + 1, 3))), n_actions=3, **given, rng=Rng())


@watkins_q_lambda.part("ends of episodes", 1, needs="traces")
def _(answer: Answer, rng: Generator) -> None:
    env = tape(rng, ["truncated", "terminated", "both", "truncated"])
    replay(answer, rng, env, poisoned=True, lam=between(rng, 0.6, 0.9), epsilon=0.0)


add_exploration(watkins_q_lambda, "one-step update", lam=0.5)


def normalised_rule(
    env: Log, features: Any, w: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> Iterator[np.ndarray]:
    for t, step in enumerate(env.steps):
        x = features(step.s, step.a)
        a_next = env.next_action(t) if ahead(step, 1, slip) else 0
        x_next = features(step.s2, step.a if "old_action" in slip else a_next)
        delta = step.r + gamma * ahead(step, x_next @ w, slip) - x @ w
        size = x.sum() if "by_sum" in slip else (x @ x) ** (0.5 if "length" in slip else 1)
        w += alpha * delta * x / size
        yield w


BUGS = [
    {"old_action": "valuing the next state with the old action"},
    {key: ENDINGS[key] for key in ("terminal", "cut_is_end")},
    {
        "length": "dividing by the length of the features, not by its square",
        "by_sum": "dividing by the sum of the features, not of their squares",
    },
]
normalised_sarsa = Exercise(
    "normalised_sarsa",
    LECTURE + "Effect-of-Learning-Rate",
    rule=normalised_rule,
    mistakes=ENDINGS,
    **LOOP,
)


def normalised_replay(answer: Answer, rng: Generator, forgive: list[str]) -> None:
    env = tape(rng, ["truncated", "terminated", "both"], [9, 5])
    replay(answer, rng, env, poisoned=True, forgive=forgive)


common.bug_parts(normalised_sarsa, BUGS, 1, normalised_replay)
