"""Hidden checks for hw7_deep_rl: policy gradients, and the targets of a deep Q-network."""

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
    Wrong,
    drawn_inputs,
    working,
)
from rlcourse.teach.judging.unusual import LARGE_NUMBERS

from . import common, recipes, scenes
from .common import ACTING, ENDINGS, ahead, climb, td_error
from .following import add_rare_actions, require_policy
from .monte_carlo import RETURNS, returns_rule
from .replay_targets import LECTURE, double_dqn_targets, dqn_targets, n_step_replay  # noqa: F401
from .scenes import Scene, between, tape

SCORE = {
    "no_mean": "leaving the expected features out of the score",
    "plain_mean": "averaging the features without weighting them by the policy",
    "own_term": "subtracting only the chosen action's share of the expected features",
    "times_pi": "taking the gradient of the probability, not of its logarithm",
    "descent": "stepping down the gradient instead of up",
}


def score_rule(X: np.ndarray, theta: np.ndarray, a: int, slip: Slips) -> tuple[Any, Any]:
    pi = np.clip(X @ theta, -500, 500) if "clipped" in slip else X @ theta
    common.require(slip or np.abs(pi).max() <= 2000, "the preferences are within ±2,000")
    for _ in range(1 + ("twice" in slip)):
        pi = np.exp(pi - pi.max())
        pi /= pi.sum()
    score = X[a] - (0 if "no_mean" in slip else X.mean(axis=0) if "plain_mean" in slip else pi @ X)
    if "own_term" in slip:
        score = (1 - pi[a]) * X[a]
    working("the preferences {} give pi = {}", X @ theta, pi)
    working("action {}'s score = {} - {} = {}", a, X[a], pi @ X, score)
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


def score_replay(answer: Answer, rng: Generator, scale: float, only: list[str]) -> None:
    for m, k, a in (3, 4, 1), (4, 4, 0), (2, 3, 1), (5, 2, 4):
        X, theta = rng.normal(size=(m, k)).round(2), rng.normal(size=k).round(2)
        answer.replay(X, scale * theta, a, only=only)


@softmax_score.part("probabilities", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    score_replay(answer, rng, 1, ["pi"])


@softmax_score.part("score", 1)
def _(answer: Answer, rng: Generator) -> None:
    score_replay(answer, rng, answer.passed(), [])  # with theta = 0, every softmax is uniform


@softmax_score.part("large preferences", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    only = [] if answer.passed() else ["pi"]
    for level in 1000.0, -1000.0:
        theta = np.array([level, answer.passed("probabilities")])
        answer.replay(np.array([[1, 0.5], [1, -0.25], [1, 1.0]]), theta, 1, only=only)
    if answer.passed():
        answer.replay(np.array([[1.0], [-1.0], [0.0]]), np.array([1000.0]), 1)


def score_of(env: Log, features: Any, theta: Any, s: int, a: int, slip: Slips) -> np.ndarray:
    X = np.array([features(s, b) for b in range(env.tape.n_actions)])
    common.require(slip or np.abs(X @ theta).max() <= 500, "the preferences stay within ±500")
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
            working("its weight is {} × {} = {}", gamma**power, returns[t], weight)
            climb("theta", theta, alpha / (len(episode) if "mean" in slip else 1), weight, score)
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


def actor(scene: Scene) -> tuple[Lookup, np.ndarray]:
    """A policy's features and weights. In a plain scene, its two actions are equally likely."""
    if scene.plain:
        return Lookup(np.tile([[1.0], [-1.0]], (scene.env.n_states, 1, 1))), np.zeros(1)
    return scene.features(scene.env.n_actions, 5), scene.weights(5)


def reinforce_replay(answer: Answer, scene: Scene) -> None:
    answer.replay(scene.env, *actor(scene), n_actions=scene.env.n_actions, **scene.settings())


@reinforce.part("one step", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    reinforce_replay(answer, Scene(rng, tape(rng, ["terminated"], [1]), poisoned=True))


@reinforce.part("update", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for count, m, gamma in (3, 3, None), (2, 4, 1.0), (1, 2, 0.0):
        env = tape(rng, ["terminated"] * count, n_actions=m)
        reinforce_replay(answer, Scene(rng, env, poisoned=True, gamma=gamma))


@reinforce.part("truncation", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    rich = Scene(rng, tape(rng, ["truncated", "both", "truncated"]), poisoned=True)
    reinforce_replay(answer, rich if answer.passed() else scenes.one_step(rng, "truncated"))


@reinforce.edge_case("a long episode")
def _(answer: Answer, rng: Generator) -> None:
    long_episode(answer, [0.0] * (recipes.MOST_STEPS - 1) + [4.0], alpha=0.5)


@reinforce.edge_case("a very large return")
def _(answer: Answer, rng: Generator) -> None:
    long_episode(answer, [float(recipes.LARGEST)] * recipes.MOST_STEPS, alpha=1e-5)


@reinforce.edge_case("a large reward behind a heavy discount")
def _(answer: Answer, rng: Generator) -> None:
    long_episode(answer, [0.0] * 2 + [float(recipes.LARGEST)], alpha=0.5, gamma=0.001)


def long_episode(answer: Answer, rewards: list[float], alpha: float, gamma: float = 1.0) -> None:
    """Only in the first state do the actions differ."""
    env = Tape([([0] + [1] * (len(rewards) - 1) + [2], rewards, "terminated")], 3, 2)
    features = Lookup(np.array([[[1.0], [-1.0]], [[0.0], [0.0]], [[0.0], [0.0]]]))
    answer.replay(
        env, features, np.zeros(1), n_actions=2, episodes=1, alpha=alpha, gamma=gamma, rng=Rng()
    )


def softmax_part(exercise: Exercise, critic: bool) -> None:
    """Add the part on drawing actions from the softmax of the latest theta."""

    def call(env: Tape, preferences: np.ndarray, alpha: float, rng: Rng) -> Call:
        args = [env, Lookup(preferences[..., None] / 2), np.array([2.0])]
        args += [Lookup(np.ones((env.n_states, 1))), np.zeros(1)] * critic
        given = {"n_actions": env.n_actions, "episodes": len(env.episodes), "alpha": alpha}
        return Call(args, given | ({"beta": 1e-9} if critic else {}) | {"gamma": 0.9, "rng": rng})

    def follow(env: Tape, policy: np.ndarray, luck: Rng) -> Call:
        return call(env, np.log(policy).round(6), 1e-9, luck)

    @exercise.part("following the policy", 0.5, statistical=True)
    def _(answer: Answer, rng: Generator) -> None:
        require_policy(
            answer, rng, follow, least=0.05, source="the preferences are the logarithms of"
        )
        # With many actions, a way of drawing that is only roughly right is far out.
        weights = np.array([5.0] + [1.0] * 11)
        env = Tape([([0] * 40 + [1], [0.0] * 40, "terminated")] * 3, 2, len(weights))
        answer.chooses(
            [weights / weights.sum()],
            follow(env, np.array([weights, weights]), scenes.luck(rng)),
            ["With the preferences [ln 5, 0, 0, ..., 0] for twelve actions"],
        )
        if answer.passed():
            require_latest(answer, rng)

    def require_latest(answer: Answer, rng: Generator) -> None:
        """The first update is so large that the first action is then all but certain."""
        episodes = [([0, 1], [1.0], "terminated")] * 30
        if critic:
            episodes = [([0] * 30 + [1], [1.0] * 30, "terminated")]
        inputs = call(Tape(episodes, 2, 2), np.array([[2.0, -2], [0, 0]]), 100.0, scenes.luck(rng))
        inputs = inputs.changed({2: np.zeros(1)})
        taken = [step.a for step in answer.play(*inputs.args, **inputs.kwargs)[1].steps]
        if len(set(taken)) > 1:
            raise Wrong(
                f"Your first action, {taken[0]}, paid 1, so with alpha = 100 its preference rose "
                "to 100 and the other's fell to -100. Yet your function took the other "
                f"{taken.count(1 - taken[0])} times in the next 29 steps.",
                depends="Your choices are right until theta changes.",
            )

    @exercise.edge_case("choices among preferences that are all far from 0")
    def _(answer: Answer, rng: Generator) -> None:
        env = Tape([([0, 1, 2], [0.0, 0.0], "terminated")] * 20, 3, 2)
        preferences = np.array([[450.0, 490], [-450, -490], [0, 0]])
        words = [f"With the preferences {row.tolist()}" for row in preferences[:2]]
        answer.chooses([[0, 1], [1, 0]], call(env, preferences, 1e-9, scenes.luck(rng)), words)

    add_rare_actions(exercise, follow, least=0.001)


softmax_part(reinforce, critic=False)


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
) -> tuple[np.ndarray, np.ndarray]:
    if "swapped" in slip:
        alpha, beta = beta, alpha
    t = 0
    for step in env.steps:
        x, x_next = state_features(step.s), ahead(step, state_features(step.s2), slip)
        delta = td_error(step.r, gamma, np.sum(x_next * w), x @ w, slip)
        climb("w", w, beta * gamma ** (t * ("critic_decay" in slip)), delta, x)
        if "late_delta" in slip:
            delta = step.r + np.sum((gamma * x_next - x) * w)
        decay = 1 if "no_decay" in slip else gamma ** (t + ("from_1" in slip))
        score = score_of(env, features, theta, step.s, step.a, slip)
        working("the actor's step size is {} × {}", alpha, decay)
        climb("theta", theta, alpha * decay, delta, score)
        t = 0 if (step.terminated or step.truncated) and "kept" not in slip else t + 1
    return theta, w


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


def actor_critic_replay(answer: Answer, scene: Scene, only: Sequence[str] = ()) -> None:
    args = scene.env, *actor(scene), scene.features(2), scene.weights(2)
    beta = None if scene.plain else between(scene.rng, 0.42, 0.55)
    given = {"n_actions": scene.env.n_actions, **scene.settings()}
    given["beta"] = beta or given["alpha"]  # in a plain scene, taking one for the other is harmless
    answer.replay(*args, **given, only=["w"] if scene.plain else only)


@actor_critic.part("critic", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    actor_critic_replay(answer, Scene(rng, scenes.ordinary(rng, (6, 1, 4))), only=["w"])


@actor_critic.part("actor", 2)
def _(answer: Answer, rng: Generator) -> None:
    # After a single step, the actor has not yet met the critic's update.
    first = Scene(rng, tape(rng, ["terminated"], [1]))
    for scene in scenes.ordinary_scenes(rng, (6, 1, 4)) if answer.passed() else [first]:
        actor_critic_replay(answer, scene, only=[] if answer.passed() else ["theta"])


common.add_loop_mistakes(actor_critic, "stuck")
scenes.ending_parts(actor_critic, (0.75, 0.75), actor_critic_replay)
softmax_part(actor_critic, critic=True)
common.add_edge_cases(softmax_score, fixed=["X"], without=[LARGE_NUMBERS])
common.add_edge_cases(reinforce, actor_critic, beta=[0, 1], alpha=[0, 1], without=[LARGE_NUMBERS])


@softmax_score.edge_case("a very large score")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.array([[1000.0], [-1000.0]]), np.array([0.5]), 1)


@softmax_score.edge_case("many actions that are all but impossible")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.array([[0.0]] + [[-1000.0]] * 19), np.array([0.5]), 0)


@drawn_inputs(softmax_score)
def _(draw: Draw) -> Call:
    m, k = draw.size(recipes.MOST_ACTIONS), draw.size(recipes.MOST_FEATURES)
    X, theta = draw.vectors(m, k), draw.amounts(k, largest=500)
    return Call([X, theta, int(draw.indices(1, m)[0])], {})


def add_single_steps(exercise: Exercise, critic: bool) -> None:
    """Add edge cases with one update, after which no choice depends on the new theta."""

    def replay(answer: Answer, theta: list[float], reward: float, alpha: float, y: float) -> None:
        env, features = Tape([([0, 1], [reward], "terminated")], 2, 2), [[[1.0, 1], [1, 0]]] * 2
        arrays = [Lookup(np.array(features)), np.array(theta)]
        arrays += [Lookup(np.full((2, 1), y)), np.zeros(1)] * critic
        given: dict[str, Any] = dict.fromkeys(("alpha", "beta")[: 1 + critic], alpha)
        answer.replay(env, *arrays, n_actions=2, episodes=1, gamma=0.5, **given, rng=Rng())

    @exercise.edge_case("preferences that are all far from 0")
    def _(answer: Answer, rng: Generator) -> None:
        for level in 490.0, -490.0:
            replay(answer, [level, 2.0], 2.0, 0.5, y=1.0)

    @exercise.edge_case(LARGE_NUMBERS)
    def _(answer: Answer, rng: Generator) -> None:
        for reward in 50_000.0, -50_000.0:
            replay(answer, [0.0, 0.0], reward, 0.005, y=1000.0)

    @exercise.edge_case("a large reward on a step that is heavily discounted")
    def _(answer: Answer, rng: Generator) -> None:
        env = Tape([([0, 0, 0, 1, 2], [0.0, 0.0, 0.0, 50_000.0], "terminated")], 3, 2)
        arrays = [Lookup(np.array([[[0.0], [0]], [[1000], [-1000]], [[0], [0]]])), np.zeros(1)]
        arrays += [Lookup(np.zeros((3, 1))), np.zeros(1)] * critic
        given: dict[str, Any] = dict.fromkeys(("alpha", "beta")[: 1 + critic], 1.0)
        answer.replay(env, *arrays, n_actions=2, episodes=1, gamma=0.001, **given, rng=Rng())

    @exercise.edge_case("a very large score or value")
    def _(answer: Answer, rng: Generator) -> None:
        env = Tape([([0, 1], [1.0], "truncated")], 2, 3)
        given: dict[str, Any] = dict.fromkeys(("alpha", "beta")[: 1 + critic], 0.0001)
        for size, value in (1000.0, 0.0), (1.0, 40_000.0), (0.01, recipes.GROWN):
            arrays = [Lookup(np.array([size * (2 * np.eye(3) - 1)] * 2)), np.zeros(3)]
            arrays += [Lookup(np.ones((2, 1))), np.array([value])] * critic
            answer.replay(env, *arrays, n_actions=3, episodes=1, gamma=0.5, **given, rng=Rng())


add_single_steps(reinforce, critic=False)
add_single_steps(actor_critic, critic=True)


def drawn_call(draw: Draw, critic: bool) -> Call:
    """Its numbers are small, so that the preferences keep within their limit."""
    env = draw.tape(recipes.ANY_END, largest=4)
    arrays = recipes.linear(draw, env, env.n_actions, longest=1, largest=2)
    arrays += recipes.linear(draw, env, longest=1, largest=4) if critic else []
    given = recipes.settings(draw, env, "gamma", sizes=("alpha", "beta")[: 1 + critic])
    return Call([env, *arrays], {"n_actions": env.n_actions, **given})


drawn_inputs(reinforce)(lambda draw: drawn_call(draw, critic=False))
drawn_inputs(actor_critic)(lambda draw: drawn_call(draw, critic=True))
