"""Hidden checks for hw4_approximation: prediction with linear values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    Log,
    Lookup,
    Rng,
    Slips,
    Tape,
    add_grown_values,
    drawn_inputs,
    working,
)
from rlcourse.teach.judging.unusual import LARGE_NUMBERS

from . import common, recipes, scenes
from .common import ACTING, ENDINGS, UPDATES, ahead, climb, step_size, td_error
from .following import following_part
from .monte_carlo import RETURNS, returns_rule
from .radial import radial_basis  # noqa: F401
from .scenes import Scene, between, tape

PREDICTION = "07_incremental_prediction.ipynb#"


def msve_rule(X: Any, w: Any, v: Any, d: Any, slip: Slips) -> float:
    errors = v - X @ w
    sizes = np.abs(errors) if "absolute" in slip else errors**2
    total = sizes.mean() if "unweighted" in slip else (d**2 if "d_squared" in slip else d) @ sizes
    working("errors = {} - {} = {}", v, X @ w, errors)
    working("error = {} · {} = {}", d, sizes, total)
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


@msve.part("one state", 0.75)
def _(answer: Answer, rng: Generator) -> None:
    for k in 3, 1:
        X, w, v = (rng.normal(size=shape).round(2) for shape in [(1, k), (k,), (1,)])
        answer.replay(X, w, v + 3, np.ones(1))


@msve.part("weighting the states", 0.75)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():  # each error is 0 or 1, whether or not it is squared
        return answer.replay(np.eye(2), np.zeros(2), np.array([1.0, 0]), np.array([0.25, 0.75]))
    for n, k in (6, 3), (4, 4):
        X, w, v = (rng.normal(size=shape).round(2) for shape in [(n, k), (k,), (n,)])
        answer.replay(X, w, v, rng.multinomial(20, rng.dirichlet(np.ones(n))) / 20)


def replay(answer: Answer, scene: Scene, **given: Any) -> None:
    arrays = scene.policy(), scene.features(3), scene.weights(3)
    answer.replay(scene.env, *arrays, **given, **scene.settings())


def add_following(exercise: Exercise, *weights: np.ndarray, **given: Any) -> None:
    def call(env: Tape, policy: np.ndarray, rng: Rng) -> Call:
        args = env, policy, Lookup(np.ones((env.n_states, 1))), *weights
        return Call(args, {**given, "episodes": len(env.episodes), "gamma": 0.9, "rng": rng})

    following_part(exercise, 0.5, call)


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
            working("error = {} - {} = {}", g, g - error, error)
            climb(
                "w", w, step_size(alpha, slip), error, 1 if "no_gradient" in slip else features(s)
            )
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


@gradient_mc.part("one-step episodes", 1)
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, Scene(rng, tape(rng, ["terminated"] * 3, [1]), poisoned=True, gamma=1.0))


@gradient_mc.part("longer episodes", 1)
def _(answer: Answer, rng: Generator) -> None:
    for count, gamma in (4, None), (2, 1.0), (1, 0.0):
        replay(answer, Scene(rng, tape(rng, ["terminated"] * count), poisoned=True, gamma=gamma))


common.add_loop_mistakes(gradient_mc, "shifted", "uncleared")
add_following(gradient_mc, np.zeros(1), alpha=0.1)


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
) -> np.ndarray:
    for step in env.steps:
        x, x_next = features(step.s), ahead(step, features(step.s2), slip) * np.ones(len(w))
        error = td_error(step.r, gamma, x_next @ w, x @ w, slip)
        x = features(step.s2) if "next_gradient" in slip else x
        climb("w", w, step_size(alpha, slip), error, x - gamma * x_next * ("full_gradient" in slip))
    return w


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
scenes.update_part(semi_gradient_td, 1.5, replay)
scenes.ending_parts(semi_gradient_td, (0.5, 0.5), replay)
add_following(semi_gradient_td, np.zeros(1), alpha=0.1)


def lstd_rule(
    env: Log, policy: Any, features: Any, *, gamma: float, ridge: float, slip: Slips, **_: Any
) -> np.ndarray:
    steps = env.episodes[-1] if "last_episode" in slip else env.steps
    k = len(features(0))
    X = np.reshape([features(step.s) for step in steps], (-1, k))
    X_next = np.reshape(
        [ahead(step, features(step.s2), slip) * np.ones(k) for step in steps], (-1, k)
    )
    A = X.T @ (X - (1 if "no_gamma" in slip else gamma) * X_next)
    for x, x_next in zip(X, X_next, strict=True):
        working("A gains the outer product of {} and {} - {} × {}", x, x, gamma, x_next)
    ridge *= 0 if "no_ridge" in slip else len(steps) if "averaged" in slip else 1
    A = (A.T if "transposed" in slip else A) + ridge * (1 if "ridge_all" in slip else np.eye(k))
    b = X.T @ [step.r for step in steps]
    working("with the ridge, A = {} and b = {}", A, b)
    if np.linalg.cond(A) > 1e8:
        raise ValueError("A is singular")
    return np.linalg.solve(A, b)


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


def lstd_replay(answer: Answer, scene: Scene) -> None:
    features = scene.features(3)
    given = {"n_features": features.table.shape[-1], **scene.settings(alpha=False)}
    ridge = 1.0 if scene.plain else between(scene.rng, 1.2, 2)
    answer.replay(scene.env, scene.policy(), features, **given, ridge=ridge)


common.add_loop_mistakes(lstd, "stuck", "skips_last")
scenes.update_part(lstd, 3, lstd_replay)
scenes.ending_parts(lstd, (0.75, 0.75), lstd_replay)
add_following(lstd, n_features=1, ridge=1.0)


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
) -> np.ndarray:
    z, old = np.zeros(len(w)), 0.0
    decay = lam * (1 if "decay_by_lambda" in slip else gamma)
    for step in env.steps:
        x = features(step.s)
        v, v_next = x @ w, ahead(step, features(step.s2) @ w, slip)
        dutch = 0 if slip & {"accumulating", "ordinary"} else alpha * decay * (z @ x)
        z, before = decay * z + (1 - dutch * (decay if "decayed_first" in slip else 1)) * x, z
        working("z = {} × {} + (1 - {}) × {} = {}", decay, before, dutch, x, z)
        drift = 0 if slip & {"no_correction", "ordinary"} else v - old
        climb("w", w, alpha, td_error(step.r, gamma, v_next, v, slip), z)
        working("V - V_old = {} - {} = {}", v, old, drift)
        climb("w", w, alpha, drift, z - x)
        old = v if "old_is_v" in slip else v_next
        if (step.terminated or step.truncated) and "kept" not in slip:
            z, old = z * ("trace_kept" in slip), 0.0
    return w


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
        "kept": "carrying both the trace and V_old over into the next episode",
        "trace_kept": "carrying the trace over into the next episode",
    },
)


def trace_replay(answer: Answer, scene: Scene) -> None:
    replay(answer, scene, lam=scene.lam())


@true_online_td.part("no trace", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, Scene(rng, scenes.ordinary(rng, [6])), lam=0.0)


scenes.update_part(true_online_td, 3.5, trace_replay, lengths=[8])


@true_online_td.part("several episodes", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    # In an episode of one step, a trace that starts at 0 is just the features.
    lengths = [5, 3, 4] if answer.passed() else [1]
    env = tape(rng, ["terminated"] * 3, lengths)
    trace_replay(answer, Scene(rng, scenes.ordinary(rng, lengths) if answer.passed() else env))


common.add_loop_mistakes(true_online_td, "stuck")
scenes.ending_parts(true_online_td, (0.25, 0.25), trace_replay)
add_following(true_online_td, np.zeros(1), alpha=0.1, lam=0.5)
common.add_edge_cases(msve, fixed=["X"], without=[LARGE_NUMBERS])
common.add_edge_cases(gradient_mc, semi_gradient_td, true_online_td)
add_grown_values(gradient_mc, semi_gradient_td, true_online_td, w=recipes.GROWN)
common.add_edge_cases(lstd, ridge=[0.01, 100])


def lstd_on(answer: Answer, episodes: Any, features: Any, gamma: float, ridge: float) -> None:
    """Replay these episodes with one action, given a row of features for each state."""
    table = np.array(features, float)
    n, k = table.shape
    given: dict[str, Any] = {"n_features": k, "episodes": len(episodes), "gamma": gamma}
    env = Tape(episodes, n, 1)
    answer.replay(env, np.ones((n, 1)), Lookup(table), **given, ridge=ridge, rng=Rng())


@lstd.edge_case("features of very different sizes")
def _(answer: Answer, rng: Generator) -> None:
    episodes = [([0, 2], [2000.0], "terminated"), ([1, 2], [2.0], "terminated")]
    lstd_on(answer, episodes, [[1000, 0], [0, 0.1], [0, 0]], gamma=0.5, ridge=0.01)


@lstd.edge_case("large features of opposite signs")
def _(answer: Answer, rng: Generator) -> None:
    lstd_on(answer, [([0, 1], [4000.0], "truncated")], [[1000], [-1000]], gamma=1.0, ridge=1.0)


@lstd.edge_case("a system that begins with a 0")
def _(answer: Answer, rng: Generator) -> None:
    lstd_on(answer, [([0, 1], [2.0], "truncated")], [[1, 1], [2, -1]], gamma=1.0, ridge=1.0)


@lstd.edge_case("tiny sums and a small ridge")
def _(answer: Answer, rng: Generator) -> None:
    lstd_on(answer, [([0, 1], [0.005], "terminated")], [[0.001]] * 2, gamma=0.5, ridge=0.01)


@msve.edge_case("very large estimates")
def _(answer: Answer, rng: Generator) -> None:
    for weight in 20_000.0, -20_000.0:
        answer.replay(np.array([[1000.0]]), np.array([weight]), np.zeros(1), np.ones(1))
    answer.replay(np.array([[1000.0], [0]]), np.array([20_000.0]), np.ones(2), np.array([0.0, 1]))


@msve.edge_case("small errors in large values")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.ones((1, 1)), np.array([50_000.0]), np.array([49_999.625]), np.ones(1))


@true_online_td.edge_case("a TD error of 0 after a step that moved the weights")
def _(answer: Answer, rng: Generator) -> None:
    env, features = Tape([([0, 0, 1], [4.0, 2.0], "terminated")], 2, 1), Lookup(np.ones((2, 1)))
    given: dict[str, Any] = {"lam": 0.5, "episodes": 1, "alpha": 0.5, "gamma": 1.0}
    answer.replay(env, np.ones((2, 1)), features, np.zeros(1), **given, rng=Rng())


@true_online_td.edge_case("a very large trace")
def _(answer: Answer, rng: Generator) -> None:
    env, features = Tape([([0, 0, 1], [0.125, 4.0], "terminated")], 2, 1), np.full((2, 1), 40.0)
    given: dict[str, Any] = {"lam": 1.0, "episodes": 1, "alpha": 1.0, "gamma": 1.0}
    answer.replay(env, np.ones((2, 1)), Lookup(features), np.zeros(1), **given, rng=Rng())


@true_online_td.edge_case("a trace that is all but lost, or all but kept")
def _(answer: Answer, rng: Generator) -> None:
    # On the second step z · x is 0.004 or 0.996, and the reward is large enough to show it.
    env = Tape([([0, 1, 2], [0.0, 1000.0], "terminated")], 3, 1)
    given: dict[str, Any] = {"lam": 1.0, "episodes": 1, "alpha": 1.0, "gamma": 1.0}
    for shared in 0.004, 0.996:
        features = Lookup(np.array([[1.0, 0], [shared, 1], [0, 0]]))
        answer.replay(env, np.ones((3, 1)), features, np.zeros(2), **given, rng=Rng())


@drawn_inputs(msve)
def _(draw: Draw) -> Call:
    n, k = draw.size(recipes.MOST_STEPS), draw.size(recipes.MOST_FEATURES)
    X = draw.vectors(n, k)
    return Call([X, recipes.weights(draw, X), draw.amounts(n), draw.chances(n)], {})


def drawn_call(draw: Draw, ends: Sequence[str], *rates: str) -> Call:
    env = draw.tape(ends)
    arrays = recipes.policy(draw, env), *recipes.linear(draw, env)
    return Call([env, *arrays], recipes.settings(draw, env, *rates))


drawn_inputs(gradient_mc)(lambda draw: drawn_call(draw, ["terminated"], "gamma"))
drawn_inputs(semi_gradient_td, one_step=True)(
    lambda draw: drawn_call(draw, recipes.ANY_END, "gamma")
)
drawn_inputs(true_online_td)(lambda draw: drawn_call(draw, recipes.ANY_END, "gamma", "lam"))


@drawn_inputs(lstd)
def _(draw: Draw) -> Call:
    env, k = draw.tape(recipes.ANY_END), draw.size(recipes.MOST_FEATURES)
    given = {"n_features": k, "ridge": draw.pick(0.01, 0.3, 0.3, 100.0)}
    given |= recipes.settings(draw, env, "gamma", sizes=())
    return Call([env, recipes.policy(draw, env), draw.features(env.n_states, k)], given)


@lstd.edge_case("one feature, which grows from state to state")
def _(answer: Answer, rng: Generator) -> None:
    env, features = Tape([([0, 1], [1.0], "truncated")], 3, 1), Lookup(np.array([[1.0], [4], [0]]))
    given: dict[str, Any] = {"n_features": 1, "episodes": 1, "gamma": 1.0, "ridge": 1.0}
    answer.replay(env, np.ones((3, 1)), features, **given, rng=Rng())
