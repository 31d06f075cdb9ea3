"""Cases of the wide sweep that build, solve or encode. The unit is an entry or a point."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import rlcourse as rl
from benchmarks._wide_learning import Case, Work, chain
from benchmarks.value_iteration import grid


def _job(units: int, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Work:
    def work() -> float:
        function(*args, **kwargs)
        return units

    return work


def _solve(name: str, model: str, k: int) -> Work:
    """A maze has only local moves. A tangle moves anywhere, which is hard on direct solvers."""
    endless = name.split("_")[0] in ("stationary", "reward", "differential", "relative")
    if model != "states of a maze or queue":
        size = (200, 10 * k) if model == "actions" else (500 * k, 4)
        mdp = chain(*size, np.inf if endless else 100)
    else:
        mdp = rl.access_control(15 * k) if endless else grid(round(40 * k**0.5))
    groups = rl.aggregation(np.arange(mdp.n_states) % 20)
    inputs = {"mdp": mdp, "policy": rl.uniform_policy(mdp), "gamma": 0.99, "features": groups}
    inputs |= {"v": np.zeros(mdp.n_states), "q": np.zeros(mdp.R.shape)}
    inputs["epsilon"] = 0.1
    inputs["d"] = np.full(mdp.n_states, 1 / mdp.n_states)
    solve = getattr(rl, name)
    wanted = solve.__code__.co_varnames[: solve.__code__.co_argcount]
    return _job(mdp.P.nnz, solve, *(inputs[key] for key in wanted))


def _encode(name: str, k: int) -> Work:
    features: Any = {
        "polynomial": lambda: rl.polynomial(0, 1, degree=10 * k - 1),
        "fourier": lambda: rl.fourier([0] * 3, [1] * 3, order={1: 3, 10: 8}[k]),
        "haar": lambda: rl.haar(0, 1, levels={1: 4, 10: 8}[k]),
        "tile_coding": lambda: rl.tile_coding([0] * 3, [1] * 3, tilings=5 * k),
    }[name]()
    states = rl.generator().random((20_000, features.dimensions))
    units = len(states) * features.n_active()
    return _job(units, rl.predict, features, np.zeros(features.size), states)


def _approximate(name: str, features: str, k: int) -> Work:
    """Ten times the states, with ten times as many groups or tiles to go with them."""
    walk, states = rl.random_walk(500 * k, jump=20), np.arange(500 * k + 2)
    if features == "groups":
        x: Any = rl.aggregation(states // 5)
    else:
        tiles = rl.tile_coding(0, len(states), tilings=4, tiles=25 * k)
        x = rl.from_matrix(rl.feature_matrix(tiles, states[:, None]))
    policy = rl.uniform_policy(walk)
    known = (x, states / len(states), rl.on_policy_distribution(walk, policy))
    inputs = known if name == "best_weights" else (walk, policy, x, 1.0)
    return _job(walk.P.nnz, getattr(rl, name), *inputs)


def _on_examples(name: str, k: int) -> Work:
    rng, net, tiles = rl.generator(), rl.mlp(3, 32), rl.tile_coding([0] * 3, [1] * 3)
    states, targets = rng.random((10_000 * k, 3)), rng.random(10_000 * k)
    w, rewards = net.initial(rng), targets.tolist()
    inputs: Any = {
        "linear_sgd": (tiles, np.zeros(tiles.size), states, targets),
        "network_sgd": (net, w, states, targets),
        "discounted_returns": (rewards, 0.9),
        "lambda_returns": (rewards, targets, 0.9, 0.9),
        "msve": (states.T, targets, targets / targets.sum()),
        "feature_matrix": (rl.fourier([0] * 3, [1] * 3, order=2), states),
        "from_matrix": (states,),
    }[name]
    options = {"alpha": 1e-3} if name.endswith("sgd") else {}
    return _job(len(states), getattr(rl, name), *inputs, **options)


def _from_stored(k: int) -> Work:
    task, rng, v = chain(1000 * k), rl.generator(), np.zeros(1000 * k + 1)
    stored = rl.record(rl.Env(task, rng), rl.uniform_policy(task), episodes=100 * k, rng=rng)
    options = {"updates": 10**6, "alpha": 0.1, "gamma": 0.9, "rng": rng}
    return _job(10**6, rl.td0_from_stored, stored, v, **options)


def _lake(k: int) -> Work:
    side = round(16 * k**0.5)
    rows = ["S".ljust(side, "F"), *["F" * side] * (side - 2), "G".rjust(side, "F")]
    return _job(side**2, rl.from_gymnasium, gymnasium.make("FrozenLake-v1", desc=rows))


def _queue(k: int) -> Work:
    return _job(rl.access_control(15 * k).P.nnz, lambda: rl.Env(rl.access_control(15 * k)))


SOLVERS = """value_iteration policy_iteration evaluate_policy start_value greedy_policy q_from_v
    on_policy_distribution td_fixed_point best_weights stationary_distribution reward_rate
    differential_values relative_value_iteration expected_visits expected_td_update markov_chain
    uniform_policy epsilon_greedy_policy"""
ON_EXAMPLES = """linear_sgd network_sgd discounted_returns lambda_returns msve feature_matrix
    from_matrix"""
CASES: dict[str, Case] = {
    **{
        f"{name}: {model}": partial(_solve, name, model)
        for name in SOLVERS.split()
        for model in ("states of a maze or queue", "states of a tangle", "actions")
    },
    **{
        f"{name}: features": partial(_encode, name)
        for name in ("polynomial", "fourier", "haar", "tile_coding")
    },
    **{
        f"{name}: states and {features}": partial(_approximate, name, features)
        for name in ("best_weights", "td_fixed_point", "expected_td_update")
        for features in ("groups", "tiles")
    },
    **{f"{name}: examples": partial(_on_examples, name) for name in ON_EXAMPLES.split()},
    "td0_from_stored: stored steps": _from_stored,
    "from_gymnasium: states": _lake,
    "access_control: outcomes": _queue,
    "Lattice: points": lambda k: _job(
        k * 10**4, rl.Lattice, rl.MountainCar(), round(100 * k**0.5), rl.generator()
    ),
    "maze: cells": lambda k: _job(k * 10**4, lambda: rl.Env(grid(round(100 * k**0.5)))),
    "random_walk: states": lambda k: _job(
        k * 1000, lambda: rl.Env(rl.random_walk(k * 1000, jump=100))
    ),
    "run: runs": lambda k: _job(k * 1000, rl.run, lambda rng: 0.0, k * 1000),
    "at_best_alpha: settings": lambda k: _job(
        k * 1000, rl.at_best_alpha, lambda rng, alpha, n: 0.0, [1, 2], runs=30, n=range(20 * k)
    ),
}
