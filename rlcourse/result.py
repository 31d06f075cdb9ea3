"""What the runner returns."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlcourse.errors import Diverged


@dataclass(frozen=True)
class Result:
    """The outcomes of every run under every setting.

    If the trial returned a dict, pick an entry first: `result["returns"]`.

    Attributes:
        grid: each parameter's labels, in the order of the leading axes.
        diverged: flags [*setting, run].
        skipped: how many more runs were asked for, but left out because code did not compile.
    """

    grid: dict[str, list[Any]]
    diverged: np.ndarray
    entries: dict[str | None, np.ndarray]
    skipped: int = 0

    @classmethod
    def gather(
        cls, outcomes: list[Any], grid: dict[str, list[Any]], runs: int, skipped: int = 0
    ) -> "Result":
        """Stack outcomes that are listed setting by setting, with None for a diverged run."""
        shape = (*map(len, grid.values()), runs)
        diverged = np.array([outcome is None for outcome in outcomes])
        if diverged.all():
            raise Diverged("every run diverged or got stuck. Try a smaller step size")
        rows = [o if isinstance(o, dict) else {None: o} for o in outcomes if o is not None]
        entries = {}
        for name in rows[0]:
            shapes = {np.shape(row[name]) for row in rows}
            if len(shapes) > 1:
                raise ValueError(f"every trial must return one shape, not {sorted(shapes)[:3]}")
            values = np.full((len(outcomes), *shapes.pop()), np.nan)
            values[~diverged] = [row[name] for row in rows]
            entries[name] = values.reshape(*shape, *values.shape[1:])
        return cls(grid, diverged.reshape(shape), entries, skipped)

    @property
    def values(self) -> np.ndarray:
        """The array [*setting, run, *outcome]. It is NaN where a run diverged."""
        if None not in self.entries:
            raise KeyError(f"pick one of the trial's outcomes first: {list(self.entries)}")
        return self.entries[None]

    @property
    def runs(self) -> int:
        """The number of runs for each setting."""
        return self.diverged.shape[-1]

    @property
    def how_many(self) -> str:
        """The number of runs in words, for a figure."""
        if self.skipped:
            return f"only {self.runs} of {self.runs + self.skipped:,} runs (not compiled)"
        return f"{self.runs:,} runs" if self.runs > 1 else "1 run"

    @property
    def mean(self) -> np.ndarray:
        """The mean over runs. It is NaN if any diverged, since the survivors would flatter it."""
        return self.values.mean(axis=len(self.grid))

    @property
    def sem(self) -> np.ndarray:
        """The standard error of the mean, which a single run leaves unknown (NaN)."""
        if self.runs == 1:
            return np.full_like(self.mean, np.nan)
        return self.values.std(axis=len(self.grid), ddof=1) / np.sqrt(self.runs)

    def __getitem__(self, name: str) -> "Result":
        if name not in self.entries:
            raise KeyError(f"the trial returned no {name!r}")
        return replace(self, entries={None: self.entries[name]})

    def at(self, **setting: Any) -> "Result":
        """The part of the grid where some parameters have given values."""
        for name, label in setting.items():
            if label not in self.grid.get(name, ()):
                raise KeyError(f"{name}={label!r} is not in the grid {self.grid}")
        index = tuple(
            labels.index(setting[name]) if name in setting else slice(None)
            for name, labels in self.grid.items()
        )
        grid = {name: labels for name, labels in self.grid.items() if name not in setting}
        entries = {name: values[index] for name, values in self.entries.items()}
        return Result(grid, self.diverged[index], entries, self.skipped)

    def map(self, function: Callable[[np.ndarray], Any]) -> "Result":
        """Apply a function to the outcome of each run that did not diverge."""
        outcomes = [
            None if self.diverged[index] else function(self.values[index])
            for index in np.ndindex(self.diverged.shape)
        ]
        return self.gather(outcomes, self.grid, self.runs, self.skipped)

    def settings(self, *names: str) -> Iterator[dict[str, Any]]:
        """Every combination of the named parameters."""
        for labels in itertools.product(*(self.grid[name] for name in names)):
            yield dict(zip(names, labels, strict=True))

    def __repr__(self) -> str:
        sizes = "".join(f" x {len(labels)} {name}" for name, labels in self.grid.items())
        return f"<Result: {self.runs} runs{sizes}, {self.diverged.sum()} diverged>"
