"""Tasks whose state is two numbers: tilings, cost-to-go, the car and the puddles."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.features.tiles import Tiles
from rlcourse.plot.style import COLOURS, given_or_new, panels
from rlcourse.tasks.mountain_car import MountainCar
from rlcourse.tasks.puddle_world import EAST, GOAL, NORTH, PuddleWorld, puddle_depth


def tilings(
    features: Tiles,
    state: ArrayLike,
    *,
    first: int | None = None,
    ax: Axes | None = None,
    title: str = "",
) -> None:
    """The grids of a tile coding, or the `first` few, with the tiles that hold a state shaded."""
    if not isinstance(features, Tiles) or features.dimensions != 2:
        raise ValueError("this plot needs a tile coding of two dimensions")
    point = validate.table("state", state, (2,), "one number for each dimension")
    count = features.n_active()
    low = np.array(features.low)
    steps = (np.array(features.sides) - 1) * count
    high = low + steps / features.scale
    point = point.clip(low, high)
    ax = given_or_new(ax)
    for k in range(count if first is None else validate.whole("first", first, most=count)):
        colour, spans = COLOURS[k % len(COLOURS)], []
        for d, line in enumerate([ax.axvline, ax.axhline]):
            cuts = np.linspace(low[d], high[d], steps[d] + 1)  # every tile's edge is among these
            probes = np.tile(point, (steps[d], 1))
            probes[:, d] = (cuts[:-1] + cuts[1:]) / 2
            tile = [features.active(probe, k)[0] for probe in probes]
            edges = cuts[np.flatnonzero(np.diff(tile, prepend=-1, append=-1))]
            for edge in edges[1:-1]:
                line(edge, color=colour, linewidth=0.8, alpha=0.6)
            i = np.searchsorted(edges[1:-1], point[d], "right")
            spans.append(edges[i : i + 2])
        style = {"facecolor": (colour, 0.2), "edgecolor": colour, "linewidth": 2.5, "zorder": 3}
        ax.fill_between(spans[0], *spans[1], **style)  # type: ignore[arg-type]
    ax.plot(*point, "o", color="black", zorder=4)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="x", ylabel="y", title=title)
    ax.set_box_aspect(1)
    ax.spines[:].set_visible(True)


def _costs(task: Any, q: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
    """The points' two coordinates, the cost-to-go at each, and the names of the axes."""
    space, actions = task.spaces()
    if space.shape != (2,) or np.shape(q)[2:] != (actions.n,):
        raise ValueError(
            "this plot needs a task whose state is two numbers, and action values q[i, j, a] "
            "at evenly spaced points that span its states"
        )
    cost = 0.0 - np.max(q, axis=2)
    x, y = np.meshgrid(*map(np.linspace, space.low, space.high, cost.shape), indexing="ij")
    names = ("position", "velocity") if isinstance(task, MountainCar) else ("x", "y")
    return x, y, cost, {"xlabel": names[0], "ylabel": names[1]}


def cost_to_go(task: Any, q: ArrayLike, *, ax: Axes | None = None, title: str = "") -> None:
    """Minus the best action's value as a colour, from q[i, j, a] at points spanning the states."""
    x, y, cost, names = _costs(task, q)
    ax, extent = given_or_new(ax), (x.min(), x.max(), y.min(), y.max())
    image = ax.imshow(cost.T, origin="lower", extent=extent, aspect="auto", vmin=0)
    ax.figure.colorbar(image, ax=ax, label="cost-to-go")
    ax.set(title=title, **names)


def cost_surface(task: Any, q: ArrayLike, *, ax: Any = None, title: str = "") -> None:
    """The same as a landscape, on an Axes from `panels(subplot_kw={"projection": "3d"})`."""
    x, y, cost, names = _costs(task, q)
    ax = given_or_new(ax, subplot_kw={"projection": "3d"})
    ax.plot_surface(x, y, cost, cmap="viridis", rcount=40, ccount=40, antialiased=False)
    ax.set(xticks=[], yticks=[], zlim=(0, max(cost.max(), 1)))
    ax.set_xlabel(names["xlabel"] + " →", labelpad=-10)
    ax.set_ylabel(names["ylabel"] + " →", labelpad=-10)
    ax.set_title(title, y=1.0)
    ax.locator_params(axis="z", nbins=4, integer=True)
    ax.tick_params(labelsize="small", pad=0)
    ax.view_init(42, -62)


def car(
    position: float, action: int | None = None, *, ax: Axes | None = None, title: str = ""
) -> None:
    """Mountain Car's valley, with the car on it and an arrow for the way that it pushes."""
    position = validate.number("position", position)
    ax, x = given_or_new(ax), np.linspace(-1.2, 0.6, 100)
    ax.fill_between(x, -0.45, np.sin(3 * x) / 3, facecolor="#E4E4E4", edgecolor=COLOURS[6])
    goal = np.sin(1.5) / 3
    ax.plot([0.5, 0.5], [goal, goal + 0.2], color="black", linewidth=1.2)
    ax.fill([0.5, 0.59, 0.5], goal + np.array([0.2, 0.16, 0.12]), color=COLOURS[2])

    along = np.array([1, np.cos(3 * position)]) / np.hypot(1, np.cos(3 * position))
    frame, here = np.array([along, [-along[1], along[0]]]), [position, np.sin(3 * position) / 3]
    body = [(-8, 3), (8, 3), (8, 7), (4, 7), (2, 11), (-5, 11), (-8, 7)]
    ax.fill(*(here + np.array(body) @ frame / 100).T, color=COLOURS[0], clip_on=False)
    for wheel in here + np.array([(-0.045, 0.022), (0.045, 0.022)]) @ frame:
        ax.add_patch(plt.Circle(wheel, 0.02, color="black", zorder=3, in_layout=False))
    if action is not None and (push := validate.whole("action", action, 0, 2) - 1):
        tail = here + np.array([-0.07 * push, 0.17]) @ frame
        ax.arrow(*tail, *0.1 * push * along, width=0.012, color=COLOURS[1])
    ax.set(xlim=(-1.36, 0.66), ylim=(-0.45, 0.62), aspect=1, xlabel="position", title=title)
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def car_beside_cost(path: ArrayLike, q: ArrayLike, action: int | None = None) -> None:
    """One frame of a drive: the car at the end of a path, and that path over the cost-to-go."""
    states = validate.table("path", path, (max(len(np.atleast_1d(path)), 1), 2), "a state a row")
    left, right = panels(2, height=3.1)
    left.figure.set_layout_engine("none")  # fixed places draw faster, and keep the frames steady
    left.set_position([0.02, 0.16, 0.42, 0.74])
    right.set_position([0.56, 0.18, 0.4, 0.7])
    car(states[-1, 0], action, ax=left, title=f"Step {len(states) - 1}")
    cost_to_go(MountainCar(), q, ax=right, title="Cost-to-go")
    right.plot(*states.T, "-o", color="white", markevery=[-1], markeredgecolor="black")
    for ax in (left, right):
        ax.set_xticks([-1, -0.5, 0, 0.5])


def puddles(q: ArrayLike | None = None, *, ax: Axes | None = None, title: str = "") -> None:
    """Puddle world. Given q[i, j, a] at points that span it, arrows show the greedy actions."""
    ax, side = given_or_new(ax), np.linspace(0, 1, 101)
    depth = np.vectorize(puddle_depth)(side, side[:, None])
    ax.contourf(side, side, depth, np.linspace(1e-9, 0.2, 9), cmap="Blues", vmin=-0.06)
    ax.fill([GOAL - 1, 1, 1], [1, 1, GOAL - 1], color=COLOURS[2])
    if q is not None:
        x, y, _, _ = _costs(PuddleWorld(), q)
        stride = max(1, len(x) // 13)
        some = (slice(stride // 2, None, stride),) * 2
        a = np.argmax(q, axis=2)[some]
        arrows = np.take(EAST, a), np.take(NORTH, a)
        ax.quiver(x[some], y[some], *arrows, pivot="middle", scale=1, width=0.006)
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect=1, xlabel="x", ylabel="y", title=title)
    ax.spines[:].set_visible(True)
