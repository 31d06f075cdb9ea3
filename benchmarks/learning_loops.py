"""Four algorithms, on our tasks and on Gymnasium, beside plain NumPy loops on Gymnasium."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import rlcourse as rl
from benchmarks import _plain
from benchmarks._timing import agree, timed
from benchmarks.mountain_car import ALPHA, CAR, TILES

CLIFF = rl.from_gymnasium(gymnasium.make("CliffWalking-v1"))
RUNS = 100  # compiled runs for each plain one, so that both take long enough to time
ROUNDS = 7  # the loops take turns, since a shared machine's speed drifts; figures are medians


class Case(NamedTuple):
    task: Any
    make: Callable[[], Any]
    ours: Callable[[Any, np.random.Generator], Any]
    plain: Callable[[Any, np.random.Generator], Any]
    outcome: Callable[[Any], float]  # of the learned array: must agree across implementations


class Counted(gymnasium.Wrapper):
    steps = 0

    def step(self, action: Any) -> Any:
        self.steps += 1
        return self.env.step(action)


CASES = {
    "q_learning": Case(
        CLIFF,
        lambda: gymnasium.make("CliffWalking-v1"),
        lambda env, rng: rl.q_learning(
            env, np.zeros((48, 4)), episodes=5000, alpha=0.5, gamma=1, epsilon=0.1, rng=rng
        ),
        lambda env, rng: _plain.q_learning(env, 5000, rng),
        lambda q: q[36].max(),
    ),
    "n_step_td": Case(
        CLIFF,
        lambda: gymnasium.make("CliffWalking-v1"),
        lambda env, rng: rl.n_step_td(
            env,
            np.full((48, 4), 0.25),
            rl.one_hot(48),
            np.zeros(48),
            n=4,
            episodes=30,
            alpha=0.002,
            gamma=0.9,
            rng=rng,
        ),
        lambda env, rng: _plain.n_step_td(env, 30, rng),
        lambda v: v[36],
    ),
    "sarsa_lambda": Case(
        CAR,
        lambda: gymnasium.make("MountainCar-v0", max_episode_steps=10**9),
        lambda env, rng: rl.sarsa_lambda(
            env,
            TILES,
            np.zeros((TILES.size, 3)),
            lam=0.9,
            replacing=True,
            episodes=500,
            alpha=ALPHA,
            gamma=1,
            epsilon=0,
            rng=rng,
        ),
        lambda env, rng: _plain.sarsa_lambda(env, 500, rng),
        lambda w: rl.predict(TILES, w, [-0.5, 0]).max(),
    ),
    "differential_sarsa": Case(
        rl.access_control(),
        _plain.Queue,
        lambda env, rng: rl.differential_sarsa(
            env,
            rl.one_hot(44),
            np.zeros((44, 2)),
            steps=200_000,
            alpha=0.01,
            beta=0.01,
            epsilon=0.1,
            rng=rng,
        )[0],
        lambda env, rng: _plain.differential_sarsa(env, 200_000, rng),
        lambda q: q[7, 1] - q[7, 0],
    ),
}


def _compiled(case: Case, seed: int) -> tuple[np.ndarray, float]:
    """What each of some runs learned, and their steps per CPU second."""

    def trial(rng: np.random.Generator) -> dict[str, Any]:
        env = rl.Env(case.task, rng)
        return {"learned": case.ours(env, rng), "steps": env.lengths.sum()}

    result, seconds = timed(lambda: rl.run(trial, RUNS, seed=seed, workers=1))
    outcomes = np.array([case.outcome(learned) for learned in result["learned"].values])
    return outcomes, result["steps"].values.sum() / seconds


def _on_gymnasium(learn: Callable[..., Any], env: Any) -> Any:
    env.reset(seed=0)
    return learn(env, rl.generator())


def _compare(case: Case, peers: bool) -> dict[str, float]:
    outcomes, _ = _compiled(case, ROUNDS)  # and compile
    loops = {"on_gymnasium": case.ours, "plain": case.plain} if peers else {}
    steps = {}
    for name, learn in loops.items():  # count first, so as not to time the counting
        counted = Counted(case.make())
        outcome = case.outcome(_on_gymnasium(learn, counted))
        agree(f"what the {name} loop learned", outcomes.mean(), outcome, 5 * outcomes.std() + 1e-9)
        steps[name] = counted.steps
    rounds = []
    for seed in range(ROUNDS):
        speeds = {}
        for name, learn in loops.items():
            speeds[name] = steps[name] / timed(partial(_on_gymnasium, learn, case.make()))[1]
        ours = _compiled(case, seed)[1]
        rounds.append({"steps_per_cpu_second": ours})
        if peers:
            rounds[-1] |= {
                "plain_steps_per_cpu_second": speeds["plain"],
                "times_plain": ours / speeds["plain"],
                "on_gymnasium_times_plain": speeds["on_gymnasium"] / speeds["plain"],
            }
    return {key: float(np.median([each[key] for each in rounds])) for key in rounds[0]}


def measure(peers: bool) -> dict[str, Any]:
    return {
        f"{name}.{key}": value
        for name, case in CASES.items()
        for key, value in _compare(case, peers).items()
    }
