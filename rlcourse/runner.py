"""One runner for every experiment: many seeds, a grid of parameters, all cores."""

import itertools
import math
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import joblib
import numpy as np
from tqdm.auto import tqdm

from rlcourse import validate
from rlcourse.engine.threads import here, in_threads
from rlcourse.errors import Diverged
from rlcourse.notebook import live
from rlcourse.result import Result

MAX_TRIALS = 10_000_000
SLOW_RUNS = 3  # for a function that Numba could not compile
_experiments = itertools.count()


def generator(stream: int = 0, seed: int | None = None) -> np.random.Generator:
    """A random generator; each stream is independent of the others.

    The default seed is 0, or the environment variable RLCOURSE_SEED, which reruns a whole lecture
    on other random numbers.
    """
    if seed is None:
        seed = int(os.environ.get("RLCOURSE_SEED", "0"))
    return np.random.default_rng([validate.whole("seed", seed, 0, 2**64), stream])


def _attempt(trial: Callable[..., Any], run: int, seed: int | None, setting: dict[str, Any]) -> Any:
    try:
        outcome = trial(generator(run, seed), **setting)
    except Diverged:
        return None
    if outcome is None:
        raise TypeError("the trial returned None: it must return a number, an array or a dict")
    return outcome


def run(
    trial: Callable[..., Any],
    runs: int = 100,
    *,
    seed: int | None = None,
    workers: int | None = None,
    processes: bool = False,
    **grid: Iterable[Any],
) -> Result:
    """Call `trial(rng, **setting)` `runs` times for every combination of the parameter lists.

    The trial returns a number, an array, or a dict of those. Run i gets the same random numbers
    under every setting, however many workers there are. A run that raises `Diverged` is recorded
    as such. A parameter given as a dict passes its values to the trial and is labelled by its keys.

    The workers are threads, which suits compiled algorithms. For a trial that spends its time in
    plain Python, as on a Gymnasium environment, pass `processes=True`.
    """
    axes = {name: _axis(name, values) for name, values in grid.items()}
    count = math.prod(map(len, axes.values()))
    if count > MAX_TRIALS:
        raise ValueError(f"the grid has {count:,} settings; the limit is {MAX_TRIALS:,} trials")
    runs = asked = validate.whole("runs", runs, most=MAX_TRIALS // count)
    experiment = next(_experiments)
    workers = validate.whole("workers", joblib.cpu_count() if workers is None else workers)
    combinations = itertools.product(*(axis.values() for axis in axes.values()))
    settings = [dict(zip(axes, values, strict=True)) for values in combinations]
    outcomes: list[Any] = [None] * (runs * count)
    numbers = iter(range(len(outcomes)))

    with tqdm(total=len(outcomes), unit="run", delay=1, leave=False, disable=not live()) as bar:

        def work() -> None:
            nonlocal runs
            team, outer = here.team, here.trial
            assert team
            for i in numbers:
                if team.slow and runs > SLOW_RUNS:
                    runs, bar.total = SLOW_RUNS, SLOW_RUNS * count
                if team.stopped or i >= runs * count:
                    break
                here.trial = outer or ((experiment, i) if workers > 1 else None)
                outcomes[i] = _attempt(trial, i // count, seed, settings[i % count])
                bar.update()
            here.trial = outer

        if processes:
            attempt = joblib.delayed(_attempt)
            calls = (attempt(trial, i // count, seed, settings[i % count]) for i in numbers)
            for i, outcome in enumerate(joblib.Parallel(workers, return_as="generator")(calls)):
                outcomes[i] = outcome
                bar.update()
        else:
            in_threads(work, min(workers, len(outcomes)))

    by_setting = [outcomes[i * count + j] for j in range(count) for i in range(runs)]
    labels = {name: list(axis) for name, axis in axes.items()}
    return Result.gather(by_setting, labels, runs, skipped=asked - runs)


def _axis(name: str, values: Any) -> dict[Any, Any]:
    """Labels and the values that they stand for."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list of values to try, such as {name}=[{values!r}]")
    if not isinstance(values, Mapping):
        if operator.length_hint(values) > MAX_TRIALS:
            raise ValueError(f"{name} has more values than the limit of {MAX_TRIALS:,} trials")
        listed = values.tolist() if isinstance(values, np.ndarray) else values
        items = list(itertools.islice(listed, MAX_TRIALS + 1))
        values = {getattr(item, "__name__", item): item for item in items}
        if len(values) < len(items):
            raise ValueError(f"{name} lists a value twice; to label its values, give a dict")
    if not values:
        raise ValueError(f"{name} has no values to try")
    return dict(values)
