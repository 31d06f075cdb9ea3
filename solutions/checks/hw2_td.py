"""Hidden checks for hw2_td: estimating the value of a policy."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    KnownMistake,
    Log,
    Rng,
    Slips,
    Tape,
    Transcript,
    add_grown_values,
    drawn_inputs,
    working,
)
from rlcourse.teach.judging.unusual import LARGE_NUMBERS

from . import common, recipes, scenes
from .common import ACTING, ENDINGS, UPDATES, ahead, require, step_size, td_error
from .following import add_rare_actions, following_part, require_policy
from .monte_carlo import LECTURE, discounted_returns, first_visit_mc, returns_rule  # noqa: F401
from .scenes import Scene, without_terminal


def td0_rule(
    env: Log, policy: Any, v: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> np.ndarray:
    v = v.astype(int if "integers" in slip else float)
    for step in env.steps:
        error = td_error(step.r, gamma, ahead(step, v[step.s2], slip), v[step.s], slip)
        common.learn("v", v, (step.s,), step_size(alpha, slip), error, slip)
    return v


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


def td0_replay(answer: Answer, scene: Scene) -> None:
    answer.replay(scene.env, scene.policy(), scene.table(), **scene.settings())


def td_call(env: Tape, arrays: list[np.ndarray], rng: Rng) -> Call:
    given = {"episodes": len(env.episodes), "alpha": 0.1, "gamma": 0.9, "rng": rng}
    return Call([env, *arrays, np.zeros(env.n_states)], given)


common.add_loop_mistakes(td0, "stuck", "skips_last")
scenes.update_part(td0, 1.5, td0_replay)
scenes.ending_parts(td0, (0.5, 0.5), td0_replay)
following_part(td0, 0.5, lambda env, policy, rng: td_call(env, [policy], rng))


def batch_rule(episodes: list[Any], v: np.ndarray, *, gamma: float, slip: Slips) -> np.ndarray:
    """Solve for the values at which each visited state's TD errors sum to zero."""
    require(gamma <= 0.9, "gamma is at most 0.9")
    n = len(v)
    visits, moves, paid = np.zeros(n), np.zeros((n, n)), np.zeros(n)
    for states, rewards, terminated in episodes:
        returns = returns_rule(rewards, gamma, frozenset()) if "monte_carlo" in slip else rewards
        for t in range(len(rewards)):
            last = t == len(rewards) - 1
            if last and "skips_last" in slip:
                continue
            visits[states[t]] += 1
            paid[states[t]] += returns[t]
            ends = last and ("terminal" not in slip if terminated else "cut_is_end" in slip)
            ends |= terminated and "all_end" in slip
            if not ends and "monte_carlo" not in slip:
                moves[states[t], states[t + 1]] += 1 if "no_gamma" in slip else gamma
    seen = visits > 0
    v = np.where(seen | ("unvisited" in slip), 0.0, v)
    system = (np.diag(visits) - moves)[np.ix_(seen, seen)]
    v[seen] = np.linalg.lstsq(system, (paid + moves @ v)[seen])[0].round(12)
    for s in np.flatnonzero(seen):
        text = "v[{}] = (rewards {} + discounted counts of next states {} · {}) / {} steps = {}"
        working(text, s, paid[s], moves[s], v, visits[s], v[s])
    terminals = [states[-1] for states, _, terminated in episodes if terminated]
    return np.ma.array(v, mask=np.isin(range(n), terminals) & ~seen)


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


def batch_replay(answer: Answer, scene: Scene, unseen: bool = False) -> None:
    """A state that no step leaves starts at 0, unless that is what is being tested."""
    env, v = scene.env, scene.table()
    if not (unseen or scene.plain):
        met = {s for states, _, _ in env.episodes for s in states}
        v *= [s in met for s in range(len(v))]
    gamma = scenes.between(scene.rng, 0.6, 0.8) if scene.gamma is None else min(scene.gamma, 0.9)
    answer.replay(Transcript(env.episodes, env.n_states, 1), v, gamma=0.5 if scene.plain else gamma)


def batch_ending(answer: Answer, scene: Scene) -> None:
    """Every state is left at some time, so only the ends of episodes are new."""
    n = scene.env.n_states
    end = "truncated" if scene.env.episodes[0][2] == "truncated" else "terminated"
    leaving = [([s, s if end == "truncated" else n - 1], [1.0 + s], end) for s in range(n - 1)]
    env = replace(scene.env, episodes=[*scene.env.episodes, *leaving])
    batch_replay(answer, scene if scene.plain else replace(scene, env=env))


scenes.update_part(batch_td, 2.5, batch_replay)
scenes.ending_parts(batch_td, (0.5, 1), batch_ending)


@batch_td.part("states never left", 1)
def _(answer: Answer, rng: Generator) -> None:
    episodes = [([0, 1, 0, 5], [1.5, -2.0, 0.25], "terminated"), ([1, 2], [-0.5], "truncated")]
    if not answer.passed():  # two rewards from one state, with nothing after them
        episodes = [([0, 5], [1.0], "terminated"), ([0, 5], [3.0], "terminated")]
    batch_replay(answer, Scene(rng, Tape(episodes, scenes.STATES, 1)), unseen=True)
    if answer.passed():  # a value that only ever rises, and one that only ever falls, both slowly
        for reward in 1.0, -1.0:
            answer.replay(
                Transcript([([0, 0], [reward], "truncated")], 2, 1), np.zeros(2), gamma=0.9
            )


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
) -> np.ndarray:
    require(behaviour.min() > 0.049, "the behaviour policy gives each action at least 0.05")
    for episode in env.episodes:
        rho = 1.0
        for step in episode:
            ratio = (target / behaviour)[step.s2 if "next_ratio" in slip else step.s, step.a]
            if "no_division" in slip:
                ratio = target[step.s, step.a]
            rho = ratio * (rho if "product" in slip else 1)
            rho = 1 if "no_ratio" in slip else 1 / rho if "inverted" in slip else rho
            working("ρ = {} / {} = {}", target[step.s, step.a], behaviour[step.s, step.a], rho)
            error = td_error(step.r, gamma, ahead(step, v[step.s2], slip), v[step.s], slip)
            error = rho * (error + v[step.s]) - v[step.s] if "target_only" in slip else rho * error
            working("ρ × δ = {}", error)
            common.learn("v", v, (step.s,), step_size(alpha, slip), error, slip)
    return v


off_policy_td = Exercise(
    "off_policy_td",
    LECTURE + "Importance-Ratios",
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


def off_policy_replay(answer: Answer, scene: Scene) -> None:
    target, behaviour = scene.policy(), scene.policy()
    if scene.gamma == 1:  # a target policy may rule an action out
        target = np.eye(scene.env.n_actions)[target.argmax(axis=1)]
    answer.replay(scene.env, target, behaviour, scene.table(), **scene.settings())


def off_policy_call(env: Tape, policy: np.ndarray, rng: Rng) -> Call:
    return td_call(env, [policy[:, ::-1], policy], rng)


common.add_loop_mistakes(off_policy_td, "stuck", "skips_last")
scenes.update_part(off_policy_td, 3.5, off_policy_replay)
scenes.ending_parts(off_policy_td, (0.5, 0.5), off_policy_replay)
following_part(off_policy_td, 0.5, off_policy_call, least=0.05)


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
) -> tuple[np.ndarray, np.ndarray]:
    require((u >= 0).all(), "no entry of u starts below 0")
    for step in env.steps:
        s, cut = step.s, step.truncated
        v_next = ahead(step, v[step.s2], slip) * (not cut or "cut_v" not in slip)
        u_next = ahead(step, u[step.s2], slip) * (not cut or "cut_u" not in slip)
        delta = td_error(step.r, gamma, v_next, v[s], slip)
        common.learn("v", v, (s,), alpha, delta, slip)
        if "late_delta" in slip:
            delta = step.r + gamma * v_next - v[s]
        discount = gamma if "gamma_once" in slip else gamma**2
        error = delta**2 + discount * u_next - u[s]
        working("u's error = {} + {} × {} - {} = {}", delta**2, discount, u_next, u[s], error)
        common.learn("u", u, (s,), alpha, error, slip)
    return v, u


CUT = "treating a time limit as the end of the task for {}, though not for {}"
BUGS = {
    "cut_v": KnownMistake(CUT.format("v", "u"), common.ENDS),
    "cut_u": KnownMistake(CUT.format("u", "v"), common.ENDS),
    "late_delta": "measuring the TD error after v has already moved",
    "gamma_once": "discounting the variance by gamma, not by its square",
}
td_variance = Exercise(
    "td_variance",
    LECTURE + "The-Variance-of-the-Return",
    returns=["v", "u"],
    rule=variance_rule,
    mistakes=ENDINGS | BUGS | ACTING,
    view=without_terminal,
)


def variance_replay(answer: Answer, episode: Any, v: Any, u: Any, gamma: float) -> None:
    arrays = np.full((3, 2), 0.5), np.array(v, float), np.array(u, float)
    answer.replay(Tape([episode], 3, 2), *arrays, episodes=1, alpha=0.5, gamma=gamma, rng=Rng())


@td_variance.part("bug 1", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    # Nothing follows the step, so only the TD error can be wrong.
    variance_replay(answer, ([0, 2], [6.0], "terminated"), [2, 0, 0], [1, 0, 0], gamma=0.5)


@td_variance.part("bug 2", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    # Both TD errors are 0, whenever they are measured.
    variance_replay(answer, ([0, 1, 2], [1.0, 6.0], "terminated"), [4, 6, 0], [1, 8, 0], gamma=0.5)


@td_variance.part("bug 3", 1.5, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    # The TD error is 0, and gamma is 1.
    for episode in ([0, 1], [1.0], "truncated"), ([0, 2], [7.0], "terminated"):
        variance_replay(answer, episode, [7, 6, 5], [2, 8, 4], gamma=1.0)
    if answer.passed():
        for scene in scenes.every_scene(rng):
            tables = scene.table(), np.abs(scene.table())
            answer.replay(scene.env, scene.policy(), *tables, **scene.settings())
        require_policy(answer, rng, variance_call)


def variance_call(env: Tape, policy: np.ndarray, rng: Rng) -> Call:
    return td_call(env, [policy, np.zeros(env.n_states)], rng)


@off_policy_td.edge_case("a very large ratio")
def _(answer: Answer, rng: Generator) -> None:
    # One step in twenty has a ratio of 15.
    env = Tape([([0, 1], [float(r)], "terminated") for r in range(60)], 2, 2)
    policies = np.tile([0.25, 0.75], (2, 1)), np.tile([0.95, 0.05], (2, 1))
    answer.replay(env, *policies, np.zeros(2), episodes=60, alpha=0.1, gamma=0.5, rng=Rng())


@off_policy_td.edge_case("policies that nearly agree")
def _(answer: Answer, rng: Generator) -> None:
    env = Tape([([0, 1], [100.0], "terminated")], 2, 2)
    policies = np.tile([0.5005, 0.4995], (2, 1)), np.full((2, 2), 0.5)
    answer.replay(env, *policies, np.zeros(2), episodes=1, alpha=0.5, gamma=0.5, rng=Rng())


@batch_td.edge_case("values that rise or fall very far")
def _(answer: Answer, rng: Generator) -> None:
    for reward in 50_000.0, -50_000.0:
        answer.replay(Transcript([([0, 0], [reward], "truncated")], 2, 1), np.zeros(2), gamma=0.9)
    uneven = [([0, 1], [reward], "terminated") for reward in (50_000.0, 0.0, 0.0)]
    answer.replay(Transcript(uneven, 2, 1), np.zeros(2), gamma=0.5)


@batch_td.edge_case("values that take many sweeps to settle")
def _(answer: Answer, rng: Generator) -> None:
    # A right value of 0 is held to the tolerance, however large the numbers that lead to it.
    answer.replay(Transcript([([0, 0], [0.0], "truncated")], 2, 1), np.array([500.0, 0]), gamma=0.9)
    log = Transcript([([0, 1, 1], [-180.0, 20.0], "truncated")], 3, 1)
    answer.replay(log, np.zeros(3), gamma=0.9)


@batch_td.edge_case("a terminal state with the number 0")
def _(answer: Answer, rng: Generator) -> None:
    log = Transcript([([1, 0], [2.0], "terminated")], 3, 1)
    answer.replay(log, np.array([4.0, 1, 0]), gamma=0.5)


@batch_td.edge_case("a time limit in the state with the highest number")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(Transcript([([0, 1], [1.0], "truncated")], 2, 1), np.array([0.0, 4]), gamma=0.5)


@batch_td.edge_case("changes that cancel")
def _(answer: Answer, rng: Generator) -> None:
    log = Transcript([([0, 0], [1.0], "truncated"), ([1, 1], [-1.0], "truncated")], 3, 1)
    answer.replay(log, np.zeros(3), gamma=0.5)


add_rare_actions(td_variance, variance_call)
common.add_edge_cases(td0, off_policy_td, td_variance, fixed=["u"])
common.add_edge_cases(batch_td, gamma=[0, 0.9], without=[LARGE_NUMBERS])
add_grown_values(td0, off_policy_td, v=recipes.GROWN)
add_grown_values(td_variance, v=3e7)  # so that the squares keep within their limit


@batch_td.edge_case("a long episode")
def _(answer: Answer, rng: Generator) -> None:
    n = recipes.MOST_STEPS
    log = Transcript([([0] * n + [1], [0.0] * (n - 1) + [float(n)], "terminated")], 2, 1)
    answer.replay(log, np.zeros(2), gamma=0.0)


@drawn_inputs(td0, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END)
    arrays = recipes.policy(draw, env), draw.amounts(env.n_states)
    return Call([env, *arrays], recipes.settings(draw, env, "gamma"))


@drawn_inputs(batch_td, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END, actions=1, largest=100)
    log = Transcript(env.episodes, env.n_states, 1)
    gamma = draw.rate(0.5 if env.length < 20 else 0.05)  # so that few sweeps are needed
    return Call([log, draw.amounts(env.n_states)], {"gamma": gamma})


@drawn_inputs(off_policy_td, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END)
    policies = recipes.policy(draw, env), recipes.policy(draw, env, least=0.05)
    return Call([env, *policies, draw.amounts(env.n_states)], recipes.settings(draw, env, "gamma"))


@drawn_inputs(td_variance, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END, largest=1000)  # or their squares would run away
    tables = draw.amounts(env.n_states), np.abs(draw.amounts(env.n_states))
    return Call([env, recipes.policy(draw, env), *tables], recipes.settings(draw, env, "gamma"))
