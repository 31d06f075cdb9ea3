"""Figures for function approximation: paths over a cost's contours, and two diagrams."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.plot.style import COLOURS, given_or_new, panels


def descent(
    cost: Callable[[np.ndarray], Any],
    paths: dict[str, ArrayLike],
    *,
    best: ArrayLike,
    xlim: tuple[float, float],
    ylim: tuple[float, float],
    ax: Axes | None = None,
    **options: Any,
) -> None:
    """Named paths [step, weight] of two weights, over the contours of cost(w[..., weight])."""
    ax = given_or_new(ax)
    x, y = np.meshgrid(np.linspace(*xlim, 41), np.linspace(*ylim, 41))
    height = cost(np.stack([x, y], axis=-1))
    levels = height.min() + np.ptp(height) * np.linspace(0.08, 1, 11) ** 2
    ax.contour(x, y, height, levels, colors="0.8", linewidths=0.8, linestyles="solid")
    for name, path in paths.items():
        points = validate.table(name, path, (*np.shape(path)[:1], 2), "two weights for each step")
        ax.plot(*points.T, marker="." if len(points) <= 60 else "", linewidth=1.2, label=name)
    ax.plot(*np.ravel(best), "k*", markersize=11, label="minimum")
    ax.set(**{"xlabel": "w₁", "ylabel": "w₂", "xlim": xlim, "ylim": ylim} | options)
    ax.legend(fontsize="small", edgecolor="none")


def _arrow(ax: Axes, start: Any, end: Any, **style: Any) -> None:
    ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "0.25"} | style)


def approximator_shapes() -> None:
    """The three ways to wire an approximator: s to v, (s, a) to q, and s to every q."""
    every_q = [r"$\hat q(s, a_1, w)$", r"$\hat q(s, a_2, w)$", r"$\hat q(s, a_3, w)$"]
    shapes = {
        "state value": (["$s$"], [r"$\hat v(s, w)$"]),
        "action in": (["$s$", "$a$"], [r"$\hat q(s, a, w)$"]),
        "actions out": (["$s$"], every_q),
    }
    for ax, (title, (inputs, outputs)) in zip(panels(3, height=2.2), shapes.items(), strict=True):
        ax.fill([-0.5, 0.5, 0.5, -0.5], [-1, -1, 1, 1], color=COLOURS[0])
        ax.text(0, 0, "$w$", color="white", size=20, ha="center", va="center")
        for names, tail, text, side in [(inputs, -1.1, -1.2, "right"), (outputs, 0.5, 1.2, "left")]:
            for y, name in zip(np.linspace(1.3, -1.3, len(names) + 2)[1:-1], names, strict=True):
                _arrow(ax, (tail, y), (tail + 0.6, y))
                ax.text(text, y, name, size=13, ha=side, va="center")
        ax.set(xlim=(-2, 2.8), ylim=(-1.2, 1.2))
        ax.text(0, 1.15, title, size=12, ha="center")
        ax.axis("off")


def baird(*, ax: Axes | None = None) -> None:
    """Baird's seven states, each with its approximate value, and the two policies' moves."""
    ax = given_or_new(ax, figsize=(9, 3.2))
    box = {"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": COLOURS[0]}
    for s in range(6):
        ax.text(s, 1, f"$2w_{s + 1} + w_8$", ha="center", va="center", bbox=box)
        _arrow(ax, (s, 0.9), (2.5 + 0.14 * (s - 2.5), 0.11))
    ax.text(2.5, 0, "$w_7 + 2w_8$", ha="center", va="center", bbox=box)
    _arrow(ax, (2.25, -0.09), (2.75, -0.09), connectionstyle="arc3,rad=1.1")
    dashed: dict[str, Any] = {"color": COLOURS[1], "linestyle": "--"}
    ax.plot([0, 5], [1.45, 1.45], **dashed)
    for s in range(6):
        ax.plot([s, s], [1.45, 1.22], **dashed)
        ax.plot(s, 1.22, "v", color=COLOURS[1])
    ax.text(2.5, 1.52, "from any state: behaviour 6/7, target 0", ha="center", color=COLOURS[1])
    ax.text(3.3, -0.05, "from any state:\nbehaviour 1/7, target 1", va="center", color="0.25")
    ax.set(xlim=(-0.6, 5.6), ylim=(-0.45, 1.75))
    ax.axis("off")
