"""Policies and values, drawn on a grid world."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.text import Text
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.plot.style import COLOURS, given_or_new
from rlcourse.tasks.grid import MOVES, Grid

SHADES = ListedColormap(plt.get_cmap("YlGnBu_r")(np.linspace(0.35, 1, 64)))  # black text shows
MAX_LABELS = 300  # cells; past this, colour alone shows the values
MAX_ARROWS = 2500
CELL_IN_FONTS = 5  # the width of two numbers such as −15 with an arrow between them


def _require_grid(grid: Grid) -> None:
    if not isinstance(grid, Grid):
        raise TypeError(f"this plot needs a grid world, such as maze(), not {grid!r}")


def maze(grid: Grid, *, ax: Axes | None = None, title: str = "") -> Axes:
    """The walls, the cliffs, the start and the goals. Returns the Axes."""
    _require_grid(grid)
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


class _NumberThatFits(Text):
    """A triangle's number, which is left out whenever the figure is too small to hold it."""

    def get_visible(self) -> bool:
        cell_in_pixels = abs(self.get_transform().get_matrix()[0, 0])
        font_in_pixels = float(self.get_fontsize()) * self.figure.dpi / 72
        return bool(super().get_visible() and cell_in_pixels >= CELL_IN_FONTS * font_in_pixels)


def q_values(
    grid: Grid,
    q: ArrayLike,
    *,
    limits: tuple[float, float] | None = None,
    rows: tuple[int, int] | None = None,
    ax: Axes | None = None,
    title: str = "",
) -> None:
    """Four triangles in each cell, with the value of moving that way. An arrow marks the best.

    The values are shades, and also numbers if there is room. For a close-up, give the first and
    the last of the `rows` to show, counting from 0 at the top.
    """
    _require_grid(grid)
    if len(grid.cells) > 10 * MAX_ARROWS:
        raise ValueError("the grid is too large for triangles: plot values(grid, q.max(axis=1))")
    height, width = grid.drawing.shape
    first, last = rows or (0, height - 1)
    if not 0 <= first <= last < height:
        raise ValueError(f"rows must be a first and a last row from 0 to {height - 1}, not {rows}")
    inches = min(1, 9 / width, 6 / (last - first + 1))
    size = (max(inches * width + 1.2, 4), inches * (last - first + 1) + 0.5)
    ax = maze(grid, ax=given_or_new(ax, figsize=size), title=title)
    if rows:
        columns = np.flatnonzero((grid.drawing[first : last + 1] != "#").any(axis=0))
        left, right = columns[[0, -1]] if columns.size else (0, width - 1)
        ax.set(xlim=(left - 0.5, right + 0.5), ylim=(last + 0.5, first - 0.5))
    for label in ax.texts:
        label.set_visible(first <= label.get_position()[1] <= last)

    shown = ~grid.terminal & (first <= grid.cells[:, 0]) & (grid.cells[:, 0] <= last)
    table = validate.table("q", q, grid.legal.shape, "states by actions")[shown]
    best = (table == table.max(axis=1, keepdims=True)) & (np.ptp(table, axis=1)[:, None] > 0)
    centres, ahead = grid.cells[shown, None, ::-1], MOVES[:, ::-1] / 2
    side = ahead[:, ::-1]
    corners = np.stack([centres + 0 * ahead, centres + ahead + side, centres + ahead - side], 2)
    triangles = PolyCollection(
        list(corners.reshape(-1, 3, 2)),
        array=table.ravel(),
        cmap=SHADES,
        norm=Normalize(*limits or ()),
        edgecolor="white",
        linewidth=0.5,
    )
    arrows = np.stack([centres + 0.28 * ahead, centres + 0.18 * side, centres - 0.18 * side], 2)
    ax.add_collection(triangles, autolim=False)
    ax.add_collection(PolyCollection(list(arrows[best]), color="black", lw=0), autolim=False)
    ax.figure.colorbar(triangles, ax=ax, label="Q(s, a)", shrink=0.85)
    if len(table) <= MAX_LABELS:
        places = (centres + [0.62, 0.68] * ahead).reshape(-1, 2)
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "in_layout": False}
        for (x, y), value in zip(places, table.ravel(), strict=True):
            ax.add_artist(_NumberThatFits(x, y, _number(value, None), **style))
