"""Hidden checks for hw5_control: control with linear action values."""

import itertools
from functools import partial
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
    Wrong,
    add_grown_values,
    drawn_inputs,
    implausible,
    numbers,
    working,
)

from . import acting, common, recipes, scenes
from .acting import EXPECTING, EXPLORING
from .common import ENDINGS, ahead, climb, td_error
from .scenes import Scene
from .tiling import tile_indices  # noqa: F401

LECTURE = "08_control.ipynb#"
TRIES = 36  # enough to tell a fair coin from a sure thing
LOOP: dict[str, Any] = {"returns": ["w"], "may_call": acting.MAY_CALL}


def replay(answer: Answer, scene: Scene, **given: Any) -> None:
    m = scene.env.n_actions
    given = {"n_actions": m, **scene.settings(epsilon=True), **given}
    answer.replay(scene.env, scene.features(m, 5), scene.weights(5), **given)


def explorer(**extra: float) -> acting.Explorer:
    def call(env: Tape, values: Any, given: dict[str, Any]) -> Call:
        sizes = {"n_actions": env.n_actions, "episodes": len(env.episodes)}
        return Call([env, *values], sizes | extra | {"gamma": 0.5} | given)

    return acting.Explorer(call, linear=True)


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
) -> np.ndarray:
    n += "n_plus_1" in slip
    expected = "max" in slip or (expected and "sampled" not in slip)
    tau = 0  # the oldest step not yet learned from
    for t, step in enumerate(env.steps):
        over = step.terminated or step.truncated
        options = np.array([features(step.s2, a) for a in range(env.tape.n_actions)])
        unseen = expected or not (ahead(step, 1, slip) and options.any())
        a_next = 0 if unseen else env.next_action(t)
        flush = step.terminated if "no_flush_at_cut" in slip else over and "no_flush" not in slip
        before, newest = w.copy(), t + 1 - (1 if flush else n)
        newest = min(newest, tau) if "one_flush" in slip else newest
        while tau <= newest:
            window, q = env.steps[tau : t + 1], options @ (before if "stale" in slip else w)
            value = (
                acting.expectation(q, epsilon, slip)
                if expected and ahead(step, 1, slip)
                else q[a_next]
            )
            power = 1 if "no_power" in slip else n if "always_n" in slip else len(window)
            weights = (1 if "flat_rewards" in slip else gamma) ** np.arange(len(window))
            weights = weights[:: -1 if "reversed" in slip else 1]
            g = weights @ [each.r for each in window] + gamma**power * ahead(step, value, slip)
            first = step if "newest" in slip else window[0]
            x = features(first.s, first.a)
            text = "G = {} · {} + {} × {} = {}, and the old value is {}"
            rewards, last = [each.r for each in window], ahead(step, value, slip)
            working(text, weights, rewards, gamma**power, last, g, x @ w)
            climb("w", w, common.step_size(alpha, slip), g - x @ w, x)
            tau += 1
        tau = t + 1 if over else tau
    return w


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
    rule=partial(n_step_rule, expected=True),
    mistakes=N_STEP | EXPECTING | {"sampled": "bootstrapping from one sampled action"},
    **LOOP,
)


def n_step_parts(exercise: Exercise, points: tuple[float, float, float, float]) -> None:
    @exercise.part("one step", points[0])
    def _(answer: Answer, rng: Generator) -> None:
        for scene in scenes.ordinary_scenes(rng, (5, 1, 3)):
            replay(answer, scene, n=1)

    @exercise.part("several steps", points[1])
    def _(answer: Answer, rng: Generator) -> None:
        # Each episode waits n steps before it ends, so no real update is left for its close.
        epsilon = None if answer.passed() else 0.0
        for n, lengths in (3, (7, 2)), (2, (5, 1)), (5, (8,)):
            scene = Scene(rng, scenes.ordinary(rng, lengths, wait=n), epsilon=epsilon)
            replay(answer, scene, n=n)

    def ending(answer: Answer, scene: Scene) -> None:
        for n in [1] if scene.plain else [3, 1]:
            replay(answer, scene, n=n)

    scenes.ending_parts(exercise, points[2:], ending, lengths=(6, 2, 4, 1))
    explorer(n=2).part(exercise, 0.5)


n_step_parts(n_step_sarsa, (1, 1.5, 0.5, 0.5))
n_step_parts(n_step_expected_sarsa, (4, 1, 0.25, 0.25))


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
) -> np.ndarray:
    def values(s: int) -> np.ndarray:
        return np.array([features(s, a) @ w for a in range(env.tape.n_actions)])

    z = np.zeros(len(w))
    for t, step in enumerate(env.steps):
        q, q_next = values(step.s), values(step.s2)
        cut = step.a != q.argmax() if "tie_cut" in slip else q[step.a] < q.max()
        cut &= "never_cut" not in slip
        if 0 < q.max() - q[step.a] < 1e-12 and not slip:
            raise ValueError("rounding would decide whether this action is greedy")
        decay = lam * (1 if "decay_by_lambda" in slip else gamma) * ("no_trace" not in slip)
        x = features(step.s, step.a) * (decay if "decay_after" in slip else 1)
        kept = 0 if cut and "late_cut" not in slip else decay
        text = "action {} is " + "not " * int(cut) + "greedy among {}, so z = {} × {} + {} = {}"
        working(text, step.a, q, kept, z, x, kept * z + x)
        z = kept * z + x
        z *= not (cut and "cut_after" in slip)
        best = q_next[env.next_action(t)] if "sarsa" in slip else q_next.max()
        climb("w", w, alpha, td_error(step.r, gamma, ahead(step, best, slip), q[step.a], slip), z)
        ended = step.terminated or (step.truncated and "kept_at_cut" not in slip)
        if (ended and "kept" not in slip) or (cut and "late_cut" in slip):
            z = 0 * z
    return w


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


def trace_replay(answer: Answer, scene: Scene) -> None:
    replay(answer, scene, lam=scene.lam())


@watkins_q_lambda.part("one-step update", 1)
def _(answer: Answer, rng: Generator) -> None:
    for scene in scenes.ordinary_scenes(rng, (5, 1, 3)):
        replay(answer, scene, lam=0.0)


@watkins_q_lambda.part("traces", 2.5)
def _(answer: Answer, rng: Generator) -> None:
    for gamma in [None, 1.0] if answer.passed() else [1.0]:
        trace_replay(answer, Scene(rng, scenes.ordinary(rng, [10]), gamma=gamma, epsilon=0.0))


@watkins_q_lambda.part("cutting", 1)
def _(answer: Answer, rng: Generator) -> None:
    for m in 3, 2:
        scene = Scene(rng, scenes.ordinary(rng, [24], m), gamma=None if answer.passed() else 1.0)
        trace_replay(answer, scene)


@watkins_q_lambda.part("ties", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    # Both actions of a state have the same features, so nothing that the answer picks may cut.
    scene = Scene(rng, scenes.ordinary(rng, [24], 2), gamma=1.0, epsilon=1.0)
    features = Lookup(np.repeat(scene.features(1, 3).table, 2, axis=1))
    given = scene.settings(epsilon=True)
    answer.replay(scene.env, features, scene.weights(3), n_actions=2, lam=1.0, **given)


scenes.ending_parts(watkins_q_lambda, (0.25, 0.25), trace_replay)
explorer(lam=0.5).part(watkins_q_lambda, 0.5)


def normalised_rule(
    env: Log, features: Any, w: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> np.ndarray:
    pairs = itertools.product({step.s for step in env.steps}, range(env.tape.n_actions))
    shortest = min(np.linalg.norm(features(*pair)) for pair in pairs)
    common.require(shortest >= 0.001, "the features are at least 0.001 long")
    for t, step in enumerate(env.steps):
        x = features(step.s, step.a)
        a_next = env.next_action(t) if ahead(step, 1, slip) else 0
        x_next = features(step.s2, step.a if "old_action" in slip else a_next)
        delta = td_error(step.r, gamma, ahead(step, x_next @ w, slip), x @ w, slip)
        size = x.sum() if "by_sum" in slip else (x @ x) ** (0.5 if "length" in slip else 1)
        working("the step size is {} / {}", alpha, size)
        climb("w", w, alpha / size, delta, x)
    return w


BUGS = {
    "old_action": "valuing the next state with the old action",
    "length": "dividing by the length of the features, not by its square",
    "by_sum": "dividing by the sum of the features, not of their squares",
}
normalised_sarsa = Exercise(
    "normalised_sarsa",
    LECTURE + "Effect-of-Learning-Rate",
    rule=normalised_rule,
    mistakes=ENDINGS | BUGS | EXPLORING | acting.CARRYING,
    **LOOP,
)


def normalised_replay(answer: Answer, episode: Any, features: Any) -> None:
    given: dict[str, Any] = {"alpha": 0.5, "gamma": 0.5, "epsilon": 0.0, "rng": Rng()}
    arrays = Lookup(np.array(features, float)), np.array([2.0, -4.0])
    answer.replay(Tape([episode], 3, 2), *arrays, n_actions=2, episodes=1, **given)


@normalised_sarsa.part("bug 1", 1)
def _(answer: Answer, rng: Generator) -> None:
    # The features have length 1, and the terminal state's are 0.
    features = [np.eye(2), np.eye(2)[::-1], np.zeros((2, 2))]
    normalised_replay(answer, ([0, 1, 2], [7.0, 4.0], "terminated"), features)


@normalised_sarsa.part("bug 2", 1)
def _(answer: Answer, rng: Generator) -> None:
    # Nothing follows the step, so only the step size can be wrong.
    features = [[[4, 3]] * 2, [[1, 0]] * 2, [[0, 0]] * 2]
    normalised_replay(answer, ([0, 2], [6.0], "terminated"), features)


@normalised_sarsa.part("bug 3", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    # The features have length 1, and are the same for both actions.
    for episode in ([0, 2], [6.0], "terminated"), ([0, 1], [6.0], "truncated"):
        normalised_replay(answer, episode, [[[1, 0]] * 2, [[0, 1]] * 2, [[0, 1]] * 2])
    if answer.passed():
        for scene in scenes.every_scene(rng):
            m = scene.env.n_actions
            features = Lookup(rng.normal(0, 0.6, (scenes.STATES, m, 5)).round(3))
            given = scene.settings(epsilon=True)
            answer.replay(scene.env, features, scene.weights(5), n_actions=m, **given)
        explorer().require(answer, rng)


def add_last_choice(exercise: Exercise, **extra: int) -> None:
    """Add an edge case on the action that is chosen at a time limit, which no tape sees."""

    def chosen(answer: Answer, episodes: int, epsilon: float, luck: Rng) -> np.ndarray:
        """Each episode has its own weight, which ends up equal to the action chosen after it."""
        k = episodes
        env = Tape([([s, k], [0.0], "truncated") for s in range(k)], k + 1, 2)
        features = np.repeat(np.eye(k + 1)[:, None], 2, axis=1)
        features[k, 0] = 0
        given = {"n_actions": 2, "episodes": k, "alpha": 1.0, "gamma": 1.0, "epsilon": epsilon}
        w = answer.call(env, Lookup(features), np.eye(k + 1)[k], **given, **extra, rng=luck)
        return numbers(w, "w", (k + 1,))[:k] > 0.5

    @exercise.edge_case("the action chosen at a time limit")
    def _(answer: Answer, rng: Generator) -> None:
        for epsilon, due in (0.0, 1.0), (1.0, 0.5):
            best = int(chosen(answer, TRIES, epsilon, luck := scenes.luck(rng)).sum())
            if implausible([best, TRIES - best], [due, 1 - due]):
                chosen(answer, 1, epsilon, luck)  # so that this is the case shown
                raise Wrong(
                    "After a time limit, the last state's actions were worth 0 and 1. With "
                    f"epsilon = {epsilon:g}, the target should take the 1 with chance {due:g}. "
                    f"Yours did in {best} of {TRIES} such episodes.",
                    depends="The last action is not chosen ε-greedily in the last state.",
                )


@normalised_sarsa.edge_case("very short and very long features")
def _(answer: Answer, rng: Generator) -> None:
    for length in 0.001, 1000:
        features = [[[length, 0]] * 2, [[1, 0]] * 2, [[0, 0]] * 2]
        normalised_replay(answer, ([0, 2], [6.0], "terminated"), features)


explorer().edge_case(normalised_sarsa)
add_last_choice(n_step_sarsa, n=2)
add_last_choice(normalised_sarsa)
common.add_edge_cases(n_step_sarsa, n_step_expected_sarsa, watkins_q_lambda, normalised_sarsa)
add_grown_values(
    n_step_sarsa, n_step_expected_sarsa, watkins_q_lambda, normalised_sarsa, w=recipes.GROWN
)


@watkins_q_lambda.edge_case("an action that is nearly the best")
def _(answer: Answer, rng: Generator) -> None:
    # In state 1, two actions of the three fall just short. Taking either must cut the trace.
    env = Tape([([0, 1, 2], [0.0, 2000.0], "terminated")], 3, 3)
    features = Lookup(
        np.array([[[0.0, 0, 1]] * 3, [[0, 1, 0], [0, 1, 0], [1, 0, 0]], [[0, 0, 0]] * 3])
    )
    given: dict[str, Any] = {"n_actions": 3, "episodes": 1, "lam": 1.0, "gamma": 1.0, "alpha": 0.5}
    for best, other in [(1000.3, 1000.0), (0.0003, 0.0)] * 6:
        w = np.array([best, other, 0.0])
        answer.replay(env, features, w, **given, epsilon=1.0, rng=scenes.luck(rng))


@watkins_q_lambda.edge_case("a very large trace")
def _(answer: Answer, rng: Generator) -> None:
    env, features = Tape([([0, 0, 1], [0.0, 1.0], "terminated")], 2, 1), np.full((2, 1, 1), 1000.0)
    given: dict[str, Any] = {"n_actions": 1, "episodes": 1, "lam": 1.0, "gamma": 1.0}
    answer.replay(env, Lookup(features), np.zeros(1), **given, alpha=0.01, epsilon=0.0, rng=Rng())


def drawn_call(draw: Draw, *rates: str, **counts: int) -> Call:
    env = draw.tape(recipes.ANY_END)
    given = {"n_actions": env.n_actions, **counts}
    given |= recipes.settings(draw, env, "gamma", "epsilon", *rates)
    return Call([env, *recipes.linear(draw, env, env.n_actions)], given)


drawn_inputs(n_step_sarsa, n_step_expected_sarsa)(lambda draw: drawn_call(draw, n=draw.count(100)))
drawn_inputs(watkins_q_lambda)(lambda draw: drawn_call(draw, "lam"))
drawn_inputs(normalised_sarsa, one_step=True)(drawn_call)
