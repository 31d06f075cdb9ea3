"""One look for every figure."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

# Okabe and Ito's colour-blind-safe palette, less the yellow that fades on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
EXACT: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.2}
SYMBOLS = {"alpha": "α", "beta": "β", "gamma": "γ", "epsilon": "ε", "lam": "λ"}


def symbol(name: str) -> str:
    """A parameter's name as the equations write it."""
    return SYMBOLS.get(name, name.replace("_", " "))


def panels(columns: int = 1, rows: int = 1, *, height: float = 3.6, **options: Any) -> Any:
    """A new figure in the course's style. Returns its one Axes, or a flat array of them."""
    options.setdefault("figsize", (min(2.6 + 3.6 * columns, 10.5), height * rows))
    _, axes = plt.subplots(rows, columns, layout="constrained", dpi=90, squeeze=False, **options)
    for ax in axes.flat:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
    return axes.ravel() if axes.size > 1 else axes[0, 0]


def given_or_new(ax: Axes | None, **options: Any) -> Axes:
    """The Axes to draw on."""
    return panels(**options) if ax is None else ax
