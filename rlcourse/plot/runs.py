"""Every run by itself, for when a mean would hide how much they differ."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcourse.plot.style import COLOURS, EXACT, given_or_new
from rlcourse.result import Result


def _count(result: Result) -> str:
    failed = result.diverged.sum()
    return result.how_many + (f", {failed} diverged" if failed else "")


def dots(
    rows: dict[str, Result],
    *,
    exact: dict[str, float] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> None:
    """A row for each named result, with a dot for each run's one number. `exact` marks levels."""
    if any(result.values.ndim != 1 for result in rows.values()):
        raise ValueError("dots needs one number from each run of one setting; try result.at(...)")
    ax = given_or_new(ax, figsize=(8, 1.1 + 0.5 * len(rows)))
    for row, result in enumerate(rows.values()):
        ax.plot(result.values, row + np.linspace(-0.3, 0.3, result.runs), "o", markersize=4)
    for i, (name, level) in enumerate((exact or {}).items()):
        style: dict[str, Any] = EXACT | {"linestyle": ["--", ":", "-."][i % 3]}
        ax.axvline(level, label=name, **style)
    if exact:
        above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)}
        ax.legend(ncols=len(exact), fontsize="small", frameon=False, **above)
    names = [f"{name}\n({_count(result)})" for name, result in rows.items()]
    ax.set_yticks(range(len(rows)), names, fontsize="small")
    ax.set(ylim=(len(rows) - 0.5, -0.5), **options)


def each_run(result: Result, *, x: ArrayLike, ax: Axes | None = None, **options: Any) -> None:
    """A thin line for each run's curve, and a thick one for their median if none diverged."""
    if result.grid or result.values.ndim != 2:
        raise ValueError("each_run needs a curve from each run of one setting; try result.at(...)")
    ax = given_or_new(ax)
    lines = ax.plot(x, result.values.T, color=COLOURS[0], linewidth=0.8, alpha=0.55)
    lines[0].set_label(_count(result))
    if not result.diverged.any():
        ax.plot(x, np.median(result.values, axis=0), color=COLOURS[1], linewidth=2, label="median")
    ax.set(**options)
    ax.legend(fontsize="small", edgecolor="none")
