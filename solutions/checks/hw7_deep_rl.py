"""Hidden checks for hw7_deep_rl: policy gradients, and the targets of a deep Q-network."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Lookup, Rng, Slips, Tape

from . import common
from .acting import one_hot
from .common import ACTING, ENDINGS, UPDATES, ahead, between, tape
from .monte_carlo import RETURNS, returns_rule

LECTURE = "10_deep_and_model_based.ipynb#"
SCORE = {
    "no_mean": "leaving the expected features out of the score",
    "plain_mean": "averaging the features without weighting them by the policy",
    "times_pi": "taking the gradient of the probability, not of its logarithm",
    "descent": "stepping down the gradient instead of up",
}


def score_rule(X: np.ndarray, theta: np.ndarray, a: int, slip: Slips) -> tuple[Any, Any]:
    pi = X @ theta
    for _ in range(1 + ("twice" in slip)):
        pi = np.exp(pi - pi.max())
        pi /= pi.sum()
    score = X[a] - (0 if "no_mean" in slip else X.mean(axis=0) if "plain_mean" in slip else pi @ X)
    return pi, score * (pi[a] if "times_pi" in slip else -1 if "descent" in slip else 1)


softmax_score = Exercise(
    "softmax_score",
    LECTURE + "Softmax-Policies",
    returns=["pi", "score"],
    rule=score_rule,
    mistakes=SCORE | {"twice": "applying the softmax twice"},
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
    for episode in env.episodes:
        returns, acted = returns_rule([step.r for step in episode], gamma, slip), theta.copy()
        for t, step in enumerate(episode):
            score = score_of(env, features, theta if "moving" in slip else acted, *step[:2], slip)
            weight = returns[0 if "whole" in slip else t] * gamma ** (t * ("no_decay" not in slip))
            theta += alpha * weight * score / (len(episode) if "mean" in slip else 1)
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


def targets_rule(
    rewards: Any,
    terminated: Any,
    truncated: Any,
    online: np.ndarray,
    target: np.ndarray,
    *,
    gamma: float,
    slip: Slips,
    double: bool = False,
) -> np.ndarray:
    chooser = online if double or "online" in slip else target
    chooser = target if slip & {"plain", "swapped"} else chooser
    valuer = online if slip & {"online", "swapped"} else target
    values = valuer[np.arange(len(rewards)), chooser.argmax(axis=1)]
    ends = terminated | (truncated & ("cut_is_end" in slip))
    ends = ~ends if "inverted" in slip else ends & ("terminal" not in slip)
    values = values.max() if "max_all" in slip else values
    return rewards + (1 if "no_gamma" in slip else gamma) * values * ~ends


TARGETS = {
    "no_gamma": UPDATES["no_gamma"],
    "terminal": ENDINGS["terminal"],
    "cut_is_end": ENDINGS["cut_is_end"],
    "inverted": "bootstrapping only where the episode terminated",
    "online": "taking the values from the online network",
    "max_all": "taking one maximum over the whole batch",
}
dqn_targets = Exercise(
    "dqn_targets",
    LECTURE + "Replay-and-the-Target-Network",
    returns=["y"],
    rule=targets_rule,
    mistakes=TARGETS,
    textbook=True,
)
double_dqn_targets = Exercise(
    "double_dqn_targets",
    LECTURE + "Deep-Q-Network",
    returns=["y"],
    rule=lambda *args, **kwargs: targets_rule(*args, **kwargs, double=True),
    mistakes=TARGETS
    | {
        "plain": "letting the target network choose as well as value",
        "swapped": "swapping the network that chooses with the one that values",
    },
)


def add_targets(exercise: Exercise, name: str, points: float, ends: bool) -> None:
    @exercise.part(name, points)
    def _(answer: Answer, rng: Generator) -> None:
        for size, m in (8, 3), (4, 4):
            k = np.arange(size) * ends
            target = rng.uniform(-6, 2, (size, m))
            online = np.roll(target, 1, axis=1) + 0.5  # it always prefers another action
            batch = rng.uniform(-2, 2, size), k % 2 == 1, k % 4 > 1, online, target
            answer.replay(*batch, gamma=between(rng, 0.6, 0.95))


add_targets(dqn_targets, "targets", 1, ends=False)
add_targets(dqn_targets, "ends of episodes", 1, ends=True)
add_targets(double_dqn_targets, "targets", 2.5, ends=False)
add_targets(double_dqn_targets, "ends of episodes", 1, ends=True)


def windows_rule(
    rewards: Any, terminated: Any, truncated: Any, *, n: int, gamma: float, slip: Slips
) -> tuple[Any, Any, Any]:
    stops = (terminated & ("runs_on" not in slip)) | (truncated & ("runs_past_cut" not in slip))
    rows = []
    for t in range(len(rewards)):
        reach = range(t, min(t + n + ("n_plus_1" in slip), len(rewards)))
        last = next((k for k in reach if stops[k]), reach[-1])
        m = last + 1 - t
        total = rewards[t : last + 1] @ (1 if "flat_rewards" in slip else gamma) ** np.arange(m)
        ended = terminated[last] or (truncated[last] and "cut_is_end" in slip)
        power = 1 if "no_power" in slip else n if "always_n" in slip else m
        rows.append((total, last, 0 if ended and "terminal" not in slip else gamma**power))
    returns, lasts, discounts = np.transpose(rows)
    return returns, lasts, discounts


n_step_replay = Exercise(
    "n_step_replay",
    LECTURE + "Replay-and-the-Target-Network",
    returns=["returns", "last", "discounts"],
    rule=windows_rule,
    mistakes={
        "terminal": ENDINGS["terminal"],
        "cut_is_end": ENDINGS["cut_is_end"],
        "runs_on": "letting a window run on past a terminal state",
        "runs_past_cut": "letting a window run on past a time limit",
        "n_plus_1": "looking one step further ahead than n",
        "flat_rewards": "not discounting the rewards inside the window",
        "no_power": "discounting the bootstrapped value by gamma only once",
        "always_n": "discounting by gamma to the n even when the window is shorter",
    },
)


def add_windows(name: str, points: float, terminated: list[int], truncated: list[int]) -> None:
    @n_step_replay.part(name, points)
    def _(answer: Answer, rng: Generator) -> None:
        flags = (np.isin(np.arange(12), steps) for steps in (terminated, truncated))
        buffer = rng.uniform(-2, 2, 12), *flags
        for n in 3, 1, 20:
            answer.replay(*buffer, n=n, gamma=between(rng, 0.6, 0.9))


add_windows("windows", 2, [], [])
add_windows("termination", 1.5, [3, 4, 9], [9])
add_windows("truncation", 1.5, [], [2, 7, 8])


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
        w += beta * delta * x
        if "late_delta" in slip:
            delta = step.r + np.sum((gamma * x_next - x) * w)
        decay = 1 if "no_decay" in slip else gamma**t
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


common.ending_parts(actor_critic, (3, 1, 1), actor_critic_replay)
common.acting_part(actor_critic, 0.5, actor_critic_play, "update")
