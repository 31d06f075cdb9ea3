"""Hidden checks for the first two exercises of hw2_td: returns and their averages."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    Log,
    Rng,
    Slips,
    Tape,
    drawn_inputs,
    working,
)

from . import common, recipes
from .common import ACTING
from .following import following_part
from .scenes import STATES, TERMINAL, Scene, between, tape, without_terminal

LECTURE = "03_estimating_value.ipynb#"
RETURNS = {
    "no_gamma": "leaving out the discount",
    "gamma_reward": "discounting the first reward too",
    "tail_twice": "counting the later rewards twice",
    "not_reversed": "building the returns backwards and not turning them round",
    "forwards": "summing the rewards before each step instead of after it",
    "from_start": "counting the discount from the episode's start instead of from each step",
    "stops_short": "stopping the backward loop before it reaches the first step",
}


def returns_rule(rewards: Any, gamma: float, slip: Slips) -> np.ndarray:
    g = 0.0
    found: list[float] = []
    for reward in rewards if "forwards" in slip else rewards[::-1]:
        later = g * ((1 if "no_gamma" in slip else gamma) + ("tail_twice" in slip))
        new = reward * (gamma if "gamma_reward" in slip else 1) + later
        working("G_{} = {} + {} × {} = {}", len(rewards) - 1 - len(found), reward, gamma, g, new)
        g = new
        found.append(g)
    returns = np.array(found if slip & {"forwards", "not_reversed"} else found[::-1])
    if "from_start" in slip:
        returns *= gamma ** np.arange(len(returns))
    if "stops_short" in slip:
        returns[0] = rewards[0]
    whole = all(isinstance(reward, int) for reward in rewards)
    return np.trunc(returns) if "integers" in slip and whole else returns


discounted_returns = Exercise(
    "discounted_returns",
    LECTURE + "Monte-Carlo-Policy-Evaluation",
    returns=["returns"],
    rule=returns_rule,
    mistakes=RETURNS | {"integers": "storing the returns in an array of integers"},
    textbook=True,
)


def some_rewards(rng: Generator, length: int) -> list[float]:
    return rng.uniform(-3, 3, length).round(2).tolist()


@discounted_returns.part("adding up", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    for length in 4, 1:
        answer.replay(some_rewards(rng, length), 1.0)


@discounted_returns.part("discounting", 1)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():
        # With one reward there is nothing to add up.
        return answer.replay([0.0, 0.0, 8.0], 0.5)
    for length, gamma in (7, between(rng, 0.6, 0.95)), (1, 0.5), (3, 0.0), (30, 0.99):
        answer.replay(some_rewards(rng, length), gamma)
    answer.replay([1.0, 0.0, 0.0, 1.0, 0.0], 0.5)


@discounted_returns.part("whole-number rewards", 0.5, needs="discounting")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay([3, -1, 0, 4, 2], between(rng, 0.81, 0.89))


def mc_rule(env: Log, policy: Any, v: np.ndarray, *, gamma: float, slip: Slips, **_: Any) -> Any:
    seen: dict[int, list[float]] = {}
    carried = 0.0
    for episode in env.episodes:
        rewards = [step.r for step in episode]
        rewards[-1] += gamma * carried
        returns = returns_rule(rewards, gamma, slip)
        carried = returns[0] if "carried" in slip else 0.0
        visits = list(zip((step.s for step in episode), returns, strict=True))
        if "start_only" in slip:
            visits = visits[:1]
        if "every_visit" not in slip:
            visits = list(dict(visits if "last_visit" in slip else visits[::-1]).items())
        for s, g in visits:
            seen.setdefault(s, []).append(g)
    if "unvisited" in slip:
        v[:] = 0
    for s, found in seen.items():
        found = [v[s], *found] if "count_from_2" in slip else found
        v[s] = sum(found) if "sum" in slip else np.mean(found)
        working("v[{}] = the mean of the first-visit returns {} = {}", s, found, v[s])
    return v


first_visit_mc = Exercise(
    "first_visit_mc",
    LECTURE + "Monte-Carlo-Methods",
    returns=["v"],
    rule=mc_rule,
    mistakes=RETURNS
    | ACTING
    | {
        "every_visit": "averaging over every visit, not just the first",
        "last_visit": "using each state's last visit, not its first",
        "start_only": "updating only the state in which each episode starts",
        "carried": "carrying the return over from one episode to the next",
        "count_from_2": "counting one visit too many, which gives the starting value a share",
        "sum": "adding up the returns without averaging them",
        "unvisited": "losing the starting value of a state that is never visited",
    },
    view=without_terminal,
    textbook=True,
    uses=["discounted_returns"],
)
common.add_loop_mistakes(first_visit_mc, "shifted", "uncleared")


def mc_replay(answer: Answer, scene: Scene, zeros: bool = False) -> None:
    """With `zeros` all values start at 0, so that an unvisited state's cannot be lost."""
    v = scene.rng.uniform(1, 5, STATES).round(2) * (not zeros)
    answer.replay(scene.env, scene.policy(), v, **scene.settings(alpha=False))


def walks(rng: Generator, lengths: list[int]) -> Tape:
    """Episodes in which no state comes twice."""
    paths = [[*rng.permutation(TERMINAL)[:length].tolist(), TERMINAL] for length in lengths]
    return Tape([(s, some_rewards(rng, len(s) - 1), "terminated") for s in paths], STATES, 3)


@first_visit_mc.part("averaging returns", 1)
def _(answer: Answer, rng: Generator) -> None:
    for gamma in None, 1.0, 0.0:  # the first walk visits every state
        mc_replay(answer, Scene(rng, walks(rng, [TERMINAL, 1, 3, 4]), gamma=gamma))


@first_visit_mc.part("first visits", 1)
def _(answer: Answer, rng: Generator) -> None:
    if answer.passed():
        mc_replay(answer, Scene(rng, tape(rng, ["terminated"] * 4, [9, 7])), zeros=True)
    else:  # one episode, with nothing to discount or to average
        env = Tape([([0, 0, TERMINAL], [1.0, 4.0], "terminated")], STATES, 2)
        mc_replay(answer, Scene(rng, env, gamma=1.0), zeros=True)


@first_visit_mc.part("unvisited states", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    mc_replay(answer, Scene(rng, walks(rng, [2, 1] if answer.passed() else [1]), gamma=1.0))


def mc_call(env: Tape, policy: np.ndarray, rng: Rng) -> Call:
    given = {"episodes": len(env.episodes), "gamma": 0.9, "rng": rng}
    return Call([env, policy, np.zeros(env.n_states)], given)


following_part(first_visit_mc, 0.5, mc_call)


@first_visit_mc.edge_case("states whose numbers look alike")
def _(answer: Answer, rng: Generator) -> None:
    env = Tape([([12, 1, 2, 13], [1.0, 2.0, 4.0], "terminated")], 14, 1)
    answer.replay(env, np.ones((14, 1)), np.zeros(14), episodes=1, gamma=0.5, rng=Rng())


@first_visit_mc.edge_case("a second visit to a state with a high number")
def _(answer: Answer, rng: Generator) -> None:
    env = Tape([([64, 64, 65], [1.0, 4.0], "terminated")], 66, 1)
    answer.replay(env, np.ones((66, 1)), np.zeros(66), episodes=1, gamma=0.5, rng=Rng())


@first_visit_mc.edge_case("a first return of 0")
def _(answer: Answer, rng: Generator) -> None:
    env = Tape([([0, 0, 1], [-2.0, 4.0], "terminated")], 2, 1)
    answer.replay(env, np.ones((2, 1)), np.ones(2), episodes=1, gamma=0.5, rng=Rng())


common.add_edge_cases(discounted_returns, first_visit_mc)


@drawn_inputs(discounted_returns)
def _(draw: Draw) -> Call:
    rewards = draw.amounts(draw.size(recipes.MOST_STEPS)).tolist()
    whole = draw.pick(0, 0, 1, len(rewards))  # this many come as integers
    return Call([[*map(round, rewards[:whole]), *rewards[whole:]], draw.rate()], {})


@drawn_inputs(first_visit_mc)
def _(draw: Draw) -> Call:
    env = draw.tape(["terminated"])
    arrays = recipes.policy(draw, env), draw.amounts(env.n_states)
    return Call([env, *arrays], recipes.settings(draw, env, "gamma", sizes=()))
