"""Cases of the wide sweep that draw. The unit is a cell, a point or a line of the figure."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import rlcourse as rl
from benchmarks._wide_learning import Case, Work
from benchmarks.value_iteration import grid


def _figure(units: int, draw: Callable[..., Any], *args: Any, **kwargs: Any) -> Work:
    def work() -> float:
        draw(*args, **kwargs)
        plt.savefig(io.BytesIO())
        plt.close()
        return units

    return work


def _grid(name: str, k: int) -> Work:
    maze = grid(round(12 * k**0.5))
    best = rl.value_iteration(maze, 0.99)
    shown = {"maze": [], "policy": [best.policy], "values": [best.v], "q_values": [best.q]}[name]
    return _figure(maze.n_states, getattr(rl.plot, name), maze, *shown)


def _surface(name: str, k: int) -> Work:
    side, path = round(41 * k**0.5), np.zeros((200 * k, 2))
    q = -rl.generator().random((side, side, 4 if name == "puddles" else 3))
    first = {"puddles": [], "car_beside_cost": [path]}.get(name, [rl.MountainCar()])
    return _figure(side**2, getattr(rl.plot, name), *first, q)


def _curves(points: int, runs: int) -> rl.Result:
    return rl.run(lambda rng: rng.random(points), runs)


def _sweep(k: int) -> Work:
    result = rl.run(lambda rng, n, alpha: rng.random(), 10, n=[1, 2, 3], alpha=range(10 * k))
    return _figure(result.values.size, rl.plot.sweep, result, "alpha")


def _study(k: int) -> Work:
    result = rl.at_best_alpha(lambda rng, alpha, n: rng.random(), [1, 2], runs=10, n=range(7 * k))
    return _figure(7 * k, rl.plot.study, {"task": result}, "n", costs={"task": "cost"})


def _queue_values(k: int) -> Work:
    result = rl.run(lambda rng: rng.random((44 * k, 2)), 100)
    return _figure(44 * k, rl.plot.queue_values, result, exact=result.mean)


def _descent(k: int) -> Work:
    paths = {"path": rl.generator().random((1000 * k, 2))}
    box = {"best": (0, 0), "xlim": (0, 1), "ylim": (0, 1)}
    return _figure(1000 * k, rl.plot.descent, lambda w: (w**2).sum(axis=-1), paths, **box)


def _tilings(tilings: int, tiles: int) -> Work:
    features = rl.tile_coding([0, 0], [1, 1], tilings=tilings, tiles=tiles)
    return _figure(tilings * tiles, rl.plot.tilings, features, [0.4, 0.6])


CASES: dict[str, Case] = {
    **{f"plot.{n}: cells": partial(_grid, n) for n in ("maze", "policy", "values", "q_values")},
    **{
        f"plot.{name}: points": partial(_surface, name)
        for name in ("cost_to_go", "cost_surface", "puddles", "car_beside_cost")
    },
    "plot.curves: points": lambda k: _figure(k * 10**5, rl.plot.curves, _curves(1000 * k, 100)),
    "plot.curves: runs": lambda k: _figure(k * 10**5, rl.plot.curves, _curves(500, 200 * k)),
    "plot.each_run: runs": lambda k: _figure(
        10 * k, rl.plot.each_run, _curves(100, 10 * k), x=range(100)
    ),
    "plot.dots: runs": lambda k: _figure(
        100 * k, rl.plot.dots, {"row": _curves(1, 100 * k).map(np.sum)}
    ),
    "plot.sweep: points": _sweep,
    "plot.study: points": _study,
    "plot.descent: points": _descent,
    "plot.queue_policy: cells": lambda k: _figure(
        44 * k, rl.plot.queue_policy, rl.generator().random((44 * k, 2))
    ),
    "plot.queue_values: points": _queue_values,
    "plot.tilings: tilings": lambda k: _tilings(8 * k, 8),
    "plot.tilings: tiles": lambda k: _tilings(8, 8 * k),
}
