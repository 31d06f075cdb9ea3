"""Hidden checks for hw7_deep_rl: policy gradients, and the targets of a deep Q-network."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Lookup, Rng, Slips, Tape

from . import common
from .acting import one_hot
from .common import ACTING, ENDINGS, ahead, between, tape
from .monte_carlo import RETURNS, returns_rule
from .replay_targets import LECTURE, double_dqn_targets, dqn_targets, n_step_replay  # noqa: F401

SCORE = {
    "no_mean": "leaving the expected features out of the score",
    "plain_mean": "averaging the features without weighting them by the policy",
    "own_term": "subtracting only the chosen action's share of the expected features",
    "times_pi": "taking the gradient of the probability, not of its logarithm",
    "descent": "stepping down the gradient instead of up",
}


def score_rule(X: np.ndarray, theta: np.ndarray, a: int, slip: Slips) -> tuple[Any, Any]:
    pi = np.clip(X @ theta, -500, 500) if "clipped" in slip else X @ theta
    for _ in range(1 + ("twice" in slip)):
        pi = np.exp(pi - pi.max())
        pi /= pi.sum()
    score = X[a] - (0 if "no_mean" in slip else X.mean(axis=0) if "plain_mean" in slip else pi @ X)
    if "own_term" in slip:
        score = (1 - pi[a]) * X[a]
    return pi, score * (pi[a] if "times_pi" in slip else -1 if "descent" in slip else 1)


softmax_score = Exercise(
    "softmax_score",
    LECTURE + "Softmax-Policies",
    returns=["pi", "score"],
    rule=score_rule,
    mistakes=SCORE
    | {
        "twice": "applying the softmax twice",
        "clipped": "clipping large preferences, which makes them all equal",
    },
    textbook=True,
)


@softmax_score.part("probabilities and score", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for m, k, a in (3, 4, 2), (4, 4, 0):
        answer.replay(rng.normal(size=(m, k)), rng.normal(size=k), a)


@softmax_score.part("large preferences", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    for level in 1000.0, -1000.0:
        answer.replay(np.array([[1, 0.5], [1, -0.25], [1, 1.0]]), np.array([level, 1.0]), 1)


def score_of(env: Log, features: Any, theta: Any, s: int, a: int, slip: Slips) -> np.ndarray:
    X = np.array([features(s, b) for b in range(env.tape.n_actions)])
    return score_rule(X, theta, a, slip)[1]


def reinforce_rule(
    env: Log, features: Any, theta: Any, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> np.ndarray:
    change = 0 * theta
    for episode in env.episodes:
        returns, acted = returns_rule([step.r for step in episode], gamma, slip), theta.copy()
        for t, step in enumerate(episode):
            score = score_of(env, features, theta if "moving" in slip else acted, *step[:2], slip)
            power = len(episode) - 1 - t if "from_end" in slip else t * ("no_decay" not in slip)
            weight = returns[0 if "whole" in slip else t] * gamma**power
            theta += alpha * weight * score / (len(episode) if "mean" in slip else 1)
        theta += change * ("uncleared" in slip)
        change = theta - acted
    return theta


NO_DECAY = {"no_decay": "leaving out the factor gamma to the t"}
reinforce = Exercise(
    "reinforce",
    LECTURE + "REINFORCE",
    returns=["theta"],
    rule=reinforce_rule,
    mistakes=RETURNS
    | SCORE
    | ACTING
    | NO_DECAY
    | {
        "from_end": "counting the t of gamma to the t from the episode's end",
        "uncleared": "carrying one episode's sum of scores over into the next",
        "whole": "weighting every step by the whole episode's return",
        "moving": "changing theta before all of the episode's scores are taken",
        "mean": "averaging over the episode's steps instead of summing",
    },
    textbook=True,
    uses=["softmax_score"],
)


def policy_inputs(rng: Generator) -> tuple[Lookup, np.ndarray]:
    return Lookup(rng.normal(0, 0.7, (5, 3, 4))), rng.uniform(-1, 1, 4)


def settings(rng: Generator, env: Tape) -> dict[str, Any]:
    rates = {"alpha": between(rng, 0.15, 0.3), "gamma": between(rng, 0.7, 0.9)}
    return {"n_actions": 3, "episodes": len(env.episodes), **rates, "rng": Rng()}


def add_reinforce(name: str, points: float, ends: list[str]) -> None:
    @reinforce.part(name, points)
    def _(answer: Answer, rng: Generator) -> None:
        env = tape(rng, ends)
        answer.replay(env, *policy_inputs(rng), **settings(rng, env))


def reinforce_play(answer: Answer, env: Tape, policy: np.ndarray, v: np.ndarray, rng: Rng) -> Log:
    args = env, *one_hot(np.log(policy))
    return answer.play(*args, n_actions=3, episodes=4, alpha=1e-9, gamma=0.9, rng=rng)[1]


add_reinforce("update", 2, ["terminated"] * 3)
add_reinforce("truncation", 0.5, ["truncated", "both", "truncated"])
common.acting_part(reinforce, 0.5, reinforce_play, "update")


def actor_critic_rule(
    env: Log,
    features: Any,
    theta: np.ndarray,
    state_features: Any,
    w: np.ndarray,
    *,
    alpha: float,
    beta: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if "swapped" in slip:
        alpha, beta = beta, alpha
    t = 0
    for step in env.steps:
        x, x_next = state_features(step.s), ahead(step, state_features(step.s2), slip)
        delta = step.r + np.sum((gamma * x_next - x) * w)
        w += beta * delta * x * gamma ** (t * ("critic_decay" in slip))
        if "late_delta" in slip:
            delta = step.r + np.sum((gamma * x_next - x) * w)
        decay = 1 if "no_decay" in slip else gamma ** (t + ("from_1" in slip))
        theta += alpha * decay * delta * score_of(env, features, theta, step.s, step.a, slip)
        t = 0 if (step.terminated or step.truncated) and "kept" not in slip else t + 1
        yield theta, w


actor_critic = Exercise(
    "actor_critic",
    LECTURE + "REINFORCE-with-a-Baseline",
    returns=["theta", "w"],
    rule=actor_critic_rule,
    mistakes=ENDINGS
    | SCORE
    | ACTING
    | NO_DECAY
    | {
        "swapped": "swapping alpha and beta",
        "late_delta": "measuring the TD error after the critic has already moved",
        "from_1": "counting t from 1 instead of from 0",
        "critic_decay": "applying the factor gamma to the t to the critic too",
        "kept": "not restarting t in each episode",
    },
    uses=["softmax_score"],
)


def actor_critic_replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    states = rng.normal(0, 0.6, (5, 2))
    states[-1] *= 3 * poisoned
    critic = Lookup(states), rng.uniform(-2, 2, 2)
    beta = between(rng, 0.35, 0.5)
    answer.replay(env, *policy_inputs(rng), *critic, beta=beta, **settings(rng, env))


def actor_critic_play(answer: Answer, env: Tape, policy: Any, v: np.ndarray, rng: Rng) -> Log:
    args = env, *one_hot(np.log(policy)), Lookup(np.eye(3)), v
    return answer.play(*args, n_actions=3, episodes=4, alpha=1e-9, beta=0.1, gamma=0.9, rng=rng)[1]


common.add_loop_mistakes(actor_critic, "stuck")
common.ending_parts(actor_critic, (3, 1, 1), actor_critic_replay)
common.acting_part(actor_critic, 0.5, actor_critic_play, "update")
