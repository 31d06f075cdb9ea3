"""Hidden checks for the first two exercises of hw2_td: returns and their averages."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Rng, Slips, Tape

from . import common
from .common import ACTING, between, table, tape, td_error, without_terminal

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


def random_policy(rng: Generator, env: Tape) -> np.ndarray:
    return rng.dirichlet(np.full(env.n_actions, 4.0), env.n_states)


def returns_rule(rewards: Any, gamma: float, slip: Slips) -> np.ndarray:
    g, found = 0.0, []
    for reward in rewards if "forwards" in slip else rewards[::-1]:
        g = td_error(reward, gamma, g, 0, slip) + (g if "tail_twice" in slip else 0)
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


@discounted_returns.part("returns", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for length, gamma in (7, between(rng, 0.6, 0.95)), (1, 0.5), (4, 1.0), (3, 0.0):
        answer.replay(rng.uniform(-3, 3, length).round(2).tolist(), gamma)


@discounted_returns.part("whole-number rewards", 0.5)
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
        "count_from_2": "averaging the starting value in with the returns",
        "sum": "adding up the returns without averaging them",
        "unvisited": "losing the starting value of a state that is never visited",
    },
    view=without_terminal,
    textbook=True,
    uses=["discounted_returns"],
)
common.add_loop_mistakes(first_visit_mc, "shifted", "uncleared")


def mc_replay(answer: Answer, rng: Generator, env: Tape, forgive: list[str]) -> None:
    policy, v = random_policy(rng, env), table(rng, (env.n_states,), poisoned=False)
    settings = {"episodes": len(env.episodes), "gamma": between(rng, 0.6, 0.95), "rng": Rng()}
    answer.replay(env, policy, v, **settings, forgive=forgive)


@first_visit_mc.part("averaging returns", 1)
def _(answer: Answer, rng: Generator) -> None:
    # Every state is visited, and none twice in an episode.
    walks = [[*rng.permutation(4)[:length].tolist(), 4] for length in (4, 1, 3, 4)]
    episodes = [(s, rng.uniform(-2, 2, len(s) - 1).round(2).tolist(), "terminated") for s in walks]
    mc_replay(answer, rng, Tape(episodes, 5, 3), [])


@first_visit_mc.part("first visits", 1)
def _(answer: Answer, rng: Generator) -> None:
    mc_replay(answer, rng, tape(rng, ["terminated"] * 4, [9, 7]), ["unvisited"])


@first_visit_mc.part("unvisited states", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    episodes = [([2, 0, 4], [0.5, -1.25], "terminated"), ([0, 4], [2.0], "terminated")]
    mc_replay(answer, rng, Tape(episodes, 5, 3), [])


def mc_play(answer: Answer, env: Tape, policy: np.ndarray, v: np.ndarray, rng: Rng) -> Log:
    return answer.play(env, policy, v, episodes=4, gamma=0.9, rng=rng)[1]


common.acting_part(first_visit_mc, 0.5, mc_play, needs="averaging returns")
