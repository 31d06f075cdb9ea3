"""Policies and values, drawn on a grid world."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.plot.style import COLOURS, given_or_new
from rlcourse.tasks.grid import MOVES, Grid

SHADES = ListedColormap(plt.get_cmap("YlGnBu_r")(np.linspace(0.35, 1, 64)))  # black text shows
MAX_LABELS = 300  # cells; past this, colour alone shows the values
MAX_ARROWS = 2500


def maze(grid: Grid, *, ax: Axes | None = None, title: str = "") -> Axes:
    """The walls, the cliffs, the start and the goals. Returns the Axes."""
    if not isinstance(grid, Grid):
        raise TypeError(f"this plot needs a grid world, such as maze(), not {grid!r}")
    rows, columns = grid.drawing.shape
    inches = min(0.52, 9 / columns, 6 / rows)
    ax = given_or_new(ax, figsize=(max(inches * columns + 1.2, 4), inches * rows + 0.5))
    kinds = np.select([grid.drawing == kind for kind in "#CG"], [1, 2, 3])
    colours = ListedColormap(["white", "#3b3b3b", "#F0C9A8", "#A8DCC8"])
    ax.imshow(kinds, cmap=colours, vmin=0, vmax=3, interpolation="nearest")
    if len(grid.cells) <= MAX_ARROWS:
        for row, column in np.argwhere(grid.drawing == "G"):
            ax.text(column, row, "goal", ha="center", va="center", fontsize=8)
        for row, column in np.argwhere(grid.drawing == "C")[:MAX_LABELS]:
            ax.text(column, row, "cliff", ha="center", va="center", fontsize=7, color="#7a3b00")
    row, column = grid.cells[grid.start.argmax()]
    corner = (column - 0.5, row - 0.5)
    ax.add_patch(plt.Rectangle(corner, 1, 1, fill=False, color=COLOURS[1], linewidth=2, zorder=3))
    ax.set(xticks=[], yticks=[], title=title)
    ax.spines[:].set(visible=True, color="#3b3b3b")
    return ax


def _number(value: float, digits: int | None) -> str:
    text = f"{value:.{(0 if abs(value) >= 10 else 1) if digits is None else digits}f}"
    text = text.removesuffix(".0") if digits is None else text
    return (text.lstrip("-") if float(text) == 0 else text).replace("-", "−")


def policy(grid: Grid, policy: ArrayLike, *, ax: Axes | None = None, title: str = "") -> None:
    """An arrow for each action, longer when it is more likely. The start has an orange frame."""
    ax = maze(grid, ax=ax, title=title)
    table = validate.policy(policy, grid.legal)
    if len(grid.cells) > MAX_ARROWS:
        _shade(ax, grid, table.argmax(axis=1), ListedColormap(COLOURS[:4]), Normalize(-0.5, 3.5))
        bar = ax.figure.colorbar(ax.images[-1], ax=ax, label="likeliest action")
        return bar.set_ticks(range(4), labels=["north", "east", "south", "west"])
    s, a = np.nonzero(table * grid.legal > 0.01)
    sure = table[s, a, None] > 0.99
    arrows = MOVES[a] * np.where(sure, 0.64, 0.46 * np.sqrt(table[s, a, None]) + 0.08)
    tails = grid.cells[s] - sure * arrows / 2
    units: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "xy"}
    shape: dict[str, Any] = {
        "width": 0.05,
        "headwidth": 4,
        "headlength": 3.5,
        "headaxislength": 3.2,
    }
    ax.quiver(*tails.T[::-1], *arrows.T[::-1], color=COLOURS[0], zorder=4, **units | shape)


def _shade(ax: Axes, grid: Grid, numbers: np.ndarray, colours: Any, scale: Normalize) -> None:
    image = np.full(grid.drawing.shape, np.nan)
    image[tuple(grid.cells[~grid.terminal].T)] = numbers[~grid.terminal]
    ax.imshow(image, cmap=colours, norm=scale, interpolation="nearest")


def values(
    grid: Grid,
    v: ArrayLike,
    *,
    limits: tuple[float, float] | None = None,
    digits: int | None = None,
    ax: Axes | None = None,
    title: str = "",
) -> None:
    """Each cell's value as a number and a shade. `limits` fixes the ends of the colour scale."""
    ax = maze(grid, ax=ax, title=title)
    numbers = validate.table("v", v, (grid.n_states,), "one for each state")
    _shade(ax, grid, numbers, SHADES, Normalize(*limits or ()))
    if len(grid.cells) > MAX_LABELS:
        ax.figure.colorbar(ax.images[-1], ax=ax, label="value")
        return
    for (row, column), value in zip(
        grid.cells[~grid.terminal], numbers[~grid.terminal], strict=True
    ):
        text = _number(value, digits)
        ax.text(column, row, text, ha="center", va="center", fontsize=9, in_layout=False)


def q_values(
    grid: Grid,
    q: ArrayLike,
    *,
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
    title: str = "",
) -> None:
    """Four triangles in each cell, shaded by the value of moving that way. A dot marks the best."""
    if len(getattr(grid, "cells", ())) > 10 * MAX_ARROWS:
        raise ValueError("the grid is too large for triangles: plot values(grid, q.max(axis=1))")
    ax = maze(grid, ax=ax, title=title)
    table = validate.table("q", q, grid.legal.shape, "states by actions")[~grid.terminal]
    centres, ahead = grid.cells[~grid.terminal, None, ::-1], MOVES[:, ::-1] / 2
    side = ahead[:, ::-1]
    corners = np.stack([centres + 0 * ahead, centres + ahead + side, centres + ahead - side], 2)
    triangles = PolyCollection(
        list(corners.reshape(-1, 3, 2)),
        array=table.ravel(),
        cmap="viridis",
        norm=Normalize(*limits or ()),
        edgecolor="white",
        linewidth=0.3,
    )
    ax.add_collection(triangles, autolim=False)
    best = (table == table.max(axis=1, keepdims=True)) & (np.ptp(table, axis=1)[:, None] > 0)
    dots = (centres + 0.62 * ahead)[best]
    ax.scatter(dots[:, 0], dots[:, 1], s=14, color="white", edgecolor="black", linewidth=0.6)
    ax.figure.colorbar(triangles, ax=ax, label="Q(s, a)", shrink=0.85)
