"""The runner on two cores beside one core: 100 Mountain Car runs, and many very short runs."""

import time
from functools import partial
from typing import Any

import numpy as np

import rlcourse as rl
from benchmarks._timing import timed
from benchmarks.mountain_car import trial


def measure(peers: bool) -> dict[str, Any]:
    rl.run(trial, 1)  # compile
    figures: dict[str, Any] = {}
    for name, runs, episodes in [("long_runs", 100, 500), ("short_runs", 2000, 1)]:
        seconds: dict[int, list[float]] = {1: [], 2: []}
        results = []
        for workers in [1, 2] * 5:
            work = partial(rl.run, partial(trial, episodes=episodes), runs, workers=workers)
            result, wall = timed(work, time.perf_counter)
            seconds[workers].append(wall)
            results.append(result.values)
        assert all(np.array_equal(results[0], other) for other in results)
        one, two = float(np.median(seconds[1])), float(np.median(seconds[2]))
        figures |= {f"{name}.one_core_seconds": one, f"{name}.speed_up": one / two}
    return figures
