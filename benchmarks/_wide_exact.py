"""Cases of the wide sweep that build, solve, encode or draw. The unit is an entry or a point."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import rlcourse as rl
from benchmarks._wide_learning import Case, Work, chain
from benchmarks.value_iteration import grid


def _job(units: int, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Work:
    def work() -> float:
        function(*args, **kwargs)
        if plt.get_fignums():
            plt.savefig(io.BytesIO())
            plt.close()
        return units

    return work


def _solve(name: str, model: str, k: int) -> Work:
    """A maze has only local moves. A tangle moves anywhere, which is hard on direct solvers."""
    endless = name.split("_")[0] in ("stationary", "reward", "differential", "relative")
    if model == "tangle":
        mdp = chain(500 * k, 4, np.inf if endless else 100)
    else:
        mdp = rl.access_control(15 * k) if endless else grid(round(40 * k**0.5))
    groups = rl.aggregation(np.arange(mdp.n_states) % 20)
    inputs = {"mdp": mdp, "policy": rl.uniform_policy(mdp), "gamma": 0.99, "features": groups}
    inputs |= {"v": np.zeros(mdp.n_states), "q": np.zeros(mdp.R.shape)}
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


def _draw_grid(name: str, k: int) -> Work:
    maze = grid(round(12 * k**0.5))
    best = rl.value_iteration(maze, 0.99)
    shown = {"policy": best.policy, "values": best.v, "q_values": best.q}[name]
    return _job(maze.n_states, getattr(rl.plot, name), maze, shown)


def _draw_runs(name: str, k: int) -> Work:
    if name == "curves":
        result = rl.run(lambda rng, n: rng.random(1000 * k), 100, n=[1, 2, 3])
        return _job(result.values.size, rl.plot.curves, result)
    result = rl.run(lambda rng, n, alpha: rng.random(), 10, n=[1, 2, 3], alpha=range(10 * k))
    return _job(result.values.size, rl.plot.sweep, result, "alpha")


SOLVERS = """value_iteration policy_iteration evaluate_policy start_value greedy_policy q_from_v
    on_policy_distribution td_fixed_point best_weights stationary_distribution reward_rate
    differential_values relative_value_iteration"""
CASES: dict[str, Case] = {
    **{
        f"{name}: states of a {model}": partial(_solve, name, model)
        for name in SOLVERS.split()
        for model in ("maze or queue", "tangle")
    },
    **{
        f"{name}: features": partial(_encode, name)
        for name in ("polynomial", "fourier", "haar", "tile_coding")
    },
    **{f"plot.{n}: cells": partial(_draw_grid, n) for n in ("policy", "values", "q_values")},
    **{f"plot.{n}: points": partial(_draw_runs, n) for n in ("curves", "sweep")},
    "maze: cells": lambda k: _job(k * 10**4, lambda: rl.Env(grid(round(100 * k**0.5)))),
    "random_walk: states": lambda k: _job(
        k * 1000, lambda: rl.Env(rl.random_walk(k * 1000, jump=100))
    ),
    "run: runs": lambda k: _job(k * 1000, rl.run, lambda rng: 0.0, k * 1000),
}
