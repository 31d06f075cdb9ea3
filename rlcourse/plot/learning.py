"""Learning curves and parameter sweeps, with their uncertainty and their failures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import special

from rlcourse import validate
from rlcourse.plot.style import COLOURS, EXACT, given_or_new, symbol
from rlcourse.result import Result

MAX_POINTS = 2000  # on one curve; more than a figure has pixels for


def _label(prefix: str, setting: dict[str, Any]) -> str:
    parts = [
        value.replace("_", " ") if isinstance(value, str) else f"{symbol(name)} = {_short(value)}"
        for name, value in setting.items()
    ]
    return ", ".join(filter(None, [prefix, *parts]))


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _style(i: int, count: int) -> dict[str, Any]:
    """Past the palette's length, its colours come round again with another kind of line."""
    if count <= len(COLOURS):
        return {}
    lap, place = divmod(i, len(COLOURS))
    return {"color": COLOURS[place], "linestyle": ["-", ":", "-."][lap % 3]}


def _mark_diverged(ax: Axes, x: np.ndarray, colour: Any) -> None:
    """A row of crosses in a strip above the plot, where they cannot be taken for values."""
    strip: Any = next((child for child in ax.child_axes if child.get_label() == "diverged"), None)
    if strip is None:
        strip = ax.inset_axes((0, 1.02, 1, 0.12), sharex=ax, label="diverged", facecolor="0.93")
        strip.spines[:].set_visible(False)
        strip.xaxis.set_visible(False)
        strip.tick_params(left=False)
    rows = len(strip.lines) + 1
    x = ax.convert_xunits(x)  # given names, the strip would number them afresh for both Axes
    strip.plot(x, np.full(len(x), rows), "x", color=colour, markersize=5, clip_on=False)
    strip.set(ylim=(0.2, rows + 0.8), yticks=[(rows + 1) / 2], yticklabels=["diverged"])


def _band(ax: Axes, x: np.ndarray, result: Result, **style: Any) -> Any:
    (line,) = ax.plot(x, result.mean, linewidth=1.5, **style)
    half = special.stdtrit(max(result.runs - 1, 1), 0.975) * result.sem
    low, high = result.mean - half, result.mean + half
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _finish(ax: Axes, result: Result, exact: Any, options: dict[str, Any]) -> None:
    lines = exact if isinstance(exact, dict) else {} if exact is None else {"exact": exact}
    for i, (name, level) in enumerate(lines.items()):
        style: dict[str, Any] = EXACT | {"linestyle": ["--", ":", "-."][i % 3]}
        ax.axhline(level, label=name, **style)
    ax.set(**options)
    note = f"mean of {result.how_many}, 95% band" if result.runs > 1 else result.how_many
    names = ax.get_legend_handles_labels()[1]
    crowded = len(names) > 7
    outside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if crowded else {}
    ax.legend(
        *ax.get_legend_handles_labels(),
        title=note.replace(", 95", ",\n95") if crowded else note,
        fontsize="small",
        title_fontsize="small",
        edgecolor="none",
        **outside,
    )


def curves(
    result: Result,
    *,
    x: ArrayLike | None = None,
    smooth: int = 1,
    exact: float | dict[str, float] | None = None,
    label: str = "",
    ax: Axes | None = None,
    **options: Any,
) -> None:
    """One curve for each setting, from trials that return a number for each episode.

    `smooth` averages blocks of that many points. `exact` draws a level, or several by name.
    A setting under which any run diverged gets no curve, and the legend says so.
    Other options, such as `ylabel` and `ylim`, go to `ax.set`.
    """
    if result.values.ndim != len(result.grid) + 2:
        raise ValueError("curves needs trials that return a 1-D array; for a number, use sweep")
    length = result.values.shape[-1]
    xs = np.arange(1, length + 1) if x is None else x
    xs = validate.table("x", xs, (length,), "one for each point of the curve")
    block = max(validate.whole("smooth", smooth, most=length), length // MAX_POINTS)

    def blocks(curve: np.ndarray) -> np.ndarray:
        return curve[: length - length % block].reshape(-1, block).mean(axis=1)

    ax = given_or_new(ax)
    settings = list(result.settings(*result.grid))
    for i, setting in enumerate(settings):
        one, name = result.at(**setting), _label(label, setting)
        if failed := one.diverged.sum():
            ax.plot([], [], "x", label=f"{name}: {failed} of {one.runs} runs diverged")
        else:
            _band(ax, blocks(xs), one.map(blocks), label=name, **_style(i, len(settings)))
    _finish(ax, result, exact, {"xlabel": "episode"} | options)


def sweep(
    result: Result,
    parameter: str,
    *,
    exact: float | dict[str, float] | None = None,
    label: str = "",
    ax: Axes | None = None,
    **options: Any,
) -> None:
    """A trial's one number against a parameter, with a line for each setting of the others.

    Where any run diverged there is no point, only a cross in a strip above the plot.
    """
    if parameter not in result.grid:
        raise ValueError(f"{parameter!r} is not one of the parameters {list(result.grid)}")
    if result.values.ndim != len(result.grid) + 1:
        raise ValueError("sweep needs trials that return one number; try result.map(np.mean)")
    ax, x = given_or_new(ax), np.array(result.grid[parameter])
    settings = list(result.settings(*(name for name in result.grid if name != parameter)))
    for i, setting in enumerate(settings):
        one, style = result.at(**setting), _style(i, len(settings))
        line = _band(ax, x, one, label=_label(label, setting), marker=".", **style)
        if (failed := x[one.diverged.any(axis=1)]).size:
            _mark_diverged(ax, failed, line.get_color())
    _finish(ax, result, exact, {"xlabel": symbol(parameter)} | options)
