"""Hidden checks for hw4_approximation: prediction with linear values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Lookup, Rng, Slips, Tape

from . import common
from .common import ACTING, ENDINGS, UPDATES, ahead, between, step_size, tape, td_error
from .monte_carlo import RETURNS, random_policy, returns_rule
from .radial import radial_basis  # noqa: F401

PREDICTION = "07_incremental_prediction.ipynb#"


def msve_rule(X: Any, w: Any, v: Any, d: Any, slip: Slips) -> float:
    errors = v - X @ w
    sizes = np.abs(errors) if "absolute" in slip else errors**2
    total = sizes.mean() if "unweighted" in slip else (d**2 if "d_squared" in slip else d) @ sizes
    return total**0.5 if "root" in slip else total / len(v) if "mean_too" in slip else total


msve = Exercise(
    "msve",
    "06_incremental_methods.ipynb#The-Prediction-Objective",
    returns=["error"],
    rule=msve_rule,
    mistakes={
        "absolute": "not squaring the errors",
        "unweighted": "weighting all states equally instead of by d",
        "d_squared": "squaring the weights along with the errors",
        "root": "taking the square root",
        "mean_too": "dividing by the number of states although d already sums to 1",
    },
    textbook=True,
)


@msve.part("error", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for n, k in (6, 3), (4, 4):
        X, w, v = rng.normal(size=(n, k)), rng.normal(size=k), rng.normal(size=n)
        answer.replay(X, w, v, rng.dirichlet(np.ones(n)))


def inputs(rng: Generator, env: Tape, poisoned: bool) -> tuple[Tape, np.ndarray, Lookup]:
    """A policy and dense features. The terminal state's features are 0 unless poisoned."""
    features = rng.normal(0, 0.6, (5, 3))
    features[-1] *= 3 * poisoned
    return env, random_policy(rng, env), Lookup(features)


def replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool, **given: Any) -> None:
    given |= {"alpha": between(rng, 0.15, 0.35), "gamma": between(rng, 0.6, 0.9), "rng": Rng()}
    w = rng.uniform(-2, 2, 3)
    answer.replay(*inputs(rng, env, poisoned), w, episodes=len(env.episodes), **given)


def add_acting(exercise: Exercise, needs: str, *weights: np.ndarray, **given: Any) -> None:
    def play(answer: Answer, env: Tape, policy: np.ndarray, v: np.ndarray, rng: Rng) -> Log:
        args = env, policy, Lookup(np.eye(3)), *weights
        return answer.play(*args, episodes=4, gamma=0.9, rng=rng, **given)[1]

    common.acting_part(exercise, 0.5, play, needs)


def mc_rule(
    env: Log,
    policy: Any,
    features: Any,
    w: Any,
    *,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> np.ndarray:
    for episode in env.episodes:
        returns = returns_rule([step.r for step in episode], gamma, slip)
        visits, before = list(zip((step.s for step in episode), returns, strict=True)), w.copy()
        for s, g in visits[::-1] if "backwards" in slip else visits:
            error = g - features(s) @ (before if "stale" in slip else w)
            w += step_size(alpha, slip) * error * (1 if "no_gradient" in slip else features(s))
    return w


gradient_mc = Exercise(
    "gradient_mc",
    PREDICTION + "Monte-Carlo-with-Value-Function-Approximation",
    returns=["w"],
    rule=mc_rule,
    mistakes=RETURNS
    | ACTING
    | {
        "fixed_alpha": UPDATES["fixed_alpha"],
        "backwards": "updating from the last step to the first",
        "stale": "using the weights from the start of the episode in every update",
        "no_gradient": "moving every weight alike instead of along the features",
    },
    textbook=True,
)


@gradient_mc.part("update", 2)
def _(answer: Answer, rng: Generator) -> None:
    for count in 4, 3:
        replay(answer, rng, tape(rng, ["terminated"] * count), poisoned=True)


common.add_loop_mistakes(gradient_mc, "shifted", "uncleared")
add_acting(gradient_mc, "update", np.zeros(3), alpha=0.1)


def td_rule(
    env: Log,
    policy: Any,
    features: Any,
    w: Any,
    *,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[np.ndarray]:
    for step in env.steps:
        x, x_next = features(step.s), ahead(step, features(step.s2), slip) * np.ones(len(w))
        error = td_error(step.r, gamma, x_next @ w, x @ w, slip)
        x = features(step.s2) if "next_gradient" in slip else x
        w += step_size(alpha, slip) * error * (x - gamma * x_next * ("full_gradient" in slip))
        yield w


semi_gradient_td = Exercise(
    "semi_gradient_td",
    PREDICTION + "TD-Learning-with-Value-Function-Approximation",
    returns=["w"],
    rule=td_rule,
    mistakes=UPDATES
    | ENDINGS
    | ACTING
    | {
        "next_gradient": "taking the gradient at the next state",
        "full_gradient": "letting the gradient flow through the target",
    },
    textbook=True,
)
common.add_loop_mistakes(semi_gradient_td, "stuck", "skips_last")
common.ending_parts(semi_gradient_td, (1.5, 0.5, 0.5), replay)
add_acting(semi_gradient_td, "update", np.zeros(3), alpha=0.1)


def lstd_rule(
    env: Log, policy: Any, features: Any, *, gamma: float, ridge: float, slip: Slips, **_: Any
) -> np.ndarray:
    steps = env.episodes[-1] if "last_episode" in slip else env.steps
    X = np.array([features(step.s) for step in steps])
    X_next = np.array([ahead(step, features(step.s2), slip) * np.ones(3) for step in steps])
    A = X.T @ (X - (1 if "no_gamma" in slip else gamma) * X_next)
    ridge *= 0 if "no_ridge" in slip else len(steps) if "averaged" in slip else 1
    A = (A.T if "transposed" in slip else A) + ridge * (1 if "ridge_all" in slip else np.eye(3))
    return np.linalg.solve(A, X.T @ [step.r for step in steps])


lstd = Exercise(
    "lstd",
    PREDICTION + "The-TD-Fixed-Point",
    returns=["w"],
    rule=lstd_rule,
    mistakes=ENDINGS
    | ACTING
    | {
        "no_gamma": UPDATES["no_gamma"],
        "transposed": "taking the outer product the wrong way round",
        "no_ridge": "leaving out the ridge",
        "ridge_all": "adding the ridge to every entry, not just the diagonal",
        "averaged": "averaging over the steps instead of summing",
        "last_episode": "starting the sums afresh in each episode",
    },
)


def lstd_replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    given: dict[str, Any] = {"gamma": between(rng, 0.5, 0.8), "ridge": between(rng, 1.2, 2)}
    args = inputs(rng, env, poisoned)
    answer.replay(*args, n_features=3, episodes=len(env.episodes), **given, rng=Rng())


common.add_loop_mistakes(lstd, "stuck", "skips_last")
common.ending_parts(lstd, (2.5, 1, 1), lstd_replay)
add_acting(lstd, "update", n_features=3, ridge=1.0)


def true_online_rule(
    env: Log,
    policy: Any,
    features: Any,
    w: np.ndarray,
    *,
    lam: float,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[np.ndarray]:
    z, old = np.zeros(len(w)), 0.0
    decay = lam * (1 if "decay_by_lambda" in slip else gamma)
    for step in env.steps:
        x = features(step.s)
        v, v_next = x @ w, ahead(step, features(step.s2) @ w, slip)
        dutch = 0 if slip & {"accumulating", "ordinary"} else alpha * decay * (z @ x)
        z = decay * z + (1 - dutch * (decay if "decayed_first" in slip else 1)) * x
        drift = 0 if slip & {"no_correction", "ordinary"} else v - old
        w += alpha * (step.r + gamma * v_next - v) * z + alpha * drift * (z - x)
        old = v if "old_is_v" in slip else v_next
        if (step.terminated or step.truncated) and "kept" not in slip:
            z, old = 0 * z, 0.0
        yield w


true_online_td = Exercise(
    "true_online_td",
    PREDICTION + "The-backward-view",
    returns=["w"],
    rule=true_online_rule,
    mistakes=ENDINGS
    | ACTING
    | {
        "ordinary": "ordinary TD(λ), with neither the Dutch trace nor the correction",
        "accumulating": "using an accumulating trace instead of the Dutch one",
        "no_correction": "leaving out the correction, or undoing it with a V_old from the new w",
        "decayed_first": "taking z · x from a trace that has already decayed",
        "old_is_v": "remembering this state's value instead of the next one's",
        "decay_by_lambda": "decaying the trace by lambda alone, without gamma",
        "kept": "carrying the trace over into the next episode",
    },
)


def add_true_online(name: str, points: float, ends: list[str], poisoned: bool = False) -> None:
    @true_online_td.part(name, points)
    def _(answer: Answer, rng: Generator) -> None:
        replay(answer, rng, tape(rng, ends, [9, 6]), poisoned, lam=between(rng, 0.6, 0.9))


common.add_loop_mistakes(true_online_td, "stuck")
add_true_online("update", 2.5, ["terminated"])
add_true_online("several episodes", 1, ["terminated"] * 3)
add_true_online("ends of episodes", 1.5, ["truncated", "terminated", "both"], poisoned=True)
add_acting(true_online_td, "update", np.zeros(3), alpha=0.1, lam=0.5)
