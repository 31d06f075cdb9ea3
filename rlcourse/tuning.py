"""Comparing methods, each at its own best step size."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rlcourse.errors import Diverged
from rlcourse.result import Result
from rlcourse.runner import generator, run


def at_best_alpha(
    trial: Callable[..., float],
    alpha: Sequence[float],
    *,
    pilot_runs: int = 10,
    runs: int = 100,
    **grid: Any,
) -> Result:
    """For each setting, find the step size of least cost, then measure that cost afresh.

    `trial(rng, alpha, **setting)` returns a cost. The winner of the pilot runs won partly by luck,
    so its cost comes from new random numbers. If one of those runs diverges, the next best step
    size takes its place. A setting with none left is recorded as diverged.

    The result has the entries "cost", "alpha", "pilot" (that step size's mean cost in the pilot
    runs) and "edge" (1 if it is the least or the greatest on offer, so that a better may lie
    beyond).
    """
    pilot = run(trial, pilot_runs, **grid, alpha=alpha)
    alphas = pilot.grid["alpha"]
    if pilot.values.ndim != len(pilot.grid) + 1:
        raise ValueError("the trial must return one number, its cost")
    fresh_seed = int(generator().integers(1, 2**63))

    def value_of(name: str, label: Any) -> Any:
        values = grid[name].values() if isinstance(grid[name], Mapping) else grid[name]
        return list(values)[pilot.grid[name].index(label)]

    def measure(setting: dict[str, Any]) -> list[Any]:
        costs = pilot.at(**setting).mean
        fixed: Any = {name: {label: value_of(name, label)} for name, label in setting.items()}
        for i in np.argsort(costs)[: np.isfinite(costs).sum()]:
            try:
                fresh = run(trial, runs, seed=fresh_seed, alpha=[alphas[i]], **fixed)
            except Diverged:
                continue
            if not fresh.diverged.any():
                edge = alphas[i] in (min(alphas), max(alphas))
                choice = {"alpha": alphas[i], "pilot": costs[i], "edge": edge}
                return [choice | {"cost": cost} for cost in fresh.values.ravel()]
        return [None] * runs

    outcomes = [outcome for setting in pilot.settings(*grid) for outcome in measure(setting)]
    return Result.gather(outcomes, {name: pilot.grid[name] for name in grid}, runs)
