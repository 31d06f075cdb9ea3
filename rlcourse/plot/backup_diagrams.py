"""Backup diagrams: what each method looks at in order to update one value."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from rlcourse.plot.diagrams import INK
from rlcourse.plot.style import COLOURS, panels


class Level(NamedTuple):
    """One row of a diagram. Each node of the row above has `branches` nodes in this one."""

    node: str
    label: str
    branches: int = 1
    maximum: bool = False  # of the branches, in place of their mean
    skips: bool = False  # some steps are left out above this row


NODES: dict[str, dict[str, Any]] = {
    "state": {"marker": "o", "markersize": 13, "markerfacecolor": "white"},
    "action": {"marker": "o", "markersize": 7, "markerfacecolor": INK},
    "end": {"marker": "s", "markersize": 12, "markerfacecolor": "silver"},
}
STATE_STEP = [Level("state", "$S$"), Level("action", "$A$"), Level("state", "$R, S'$")]
ACTION_STEP = [Level("action", "$S, A$"), Level("state", "$R, S'$")]
START, OUTCOMES = Level("state", "$s$"), Level("state", "$s'$", 2)
DIAGRAMS = {
    "DP": [START, Level("action", "$a$", 2), OUTCOMES],
    "value iteration": [START, Level("action", "$a$", 2, maximum=True), OUTCOMES],
    "Monte Carlo": [*STATE_STEP, Level("action", "$A'$"), Level("end", "the end", skips=True)],
    "TD(0)": STATE_STEP,
    "n-step TD": [*STATE_STEP, Level("action", "$A'$"), Level("state", "$n$ steps on", skips=True)],
    "Sarsa": [*ACTION_STEP, Level("action", "$A'$")],
    "n-step Sarsa": [
        *ACTION_STEP,
        Level("action", "$A'$"),
        Level("action", "$n$ steps on", skips=True),
    ],
    "Expected Sarsa": [*ACTION_STEP, Level("action", "$a'$", 3)],
    "Q-learning": [*ACTION_STEP, Level("action", "$a'$", 3, maximum=True)],
}


def backups(*methods: str) -> None:
    """Backup diagrams side by side, each with the value that is updated at its top.

    A ring is a state, a dot an action, and a square the end of the episode. A single line is a
    sample, a fork is a mean, and a fork with an arc is a maximum. The target uses the estimates of
    the orange nodes.

    The methods are "DP", "value iteration", "Monte Carlo", "TD(0)", "n-step TD", "Sarsa",
    "n-step Sarsa", "Expected Sarsa" and "Q-learning".
    """
    if not methods or any(name not in DIAGRAMS for name in methods):
        raise ValueError(f"name one or more of {list(DIAGRAMS)}, not {list(methods)}")
    depth = max(len(DIAGRAMS[name]) for name in methods)
    axes = panels(len(methods), figsize=(2.8 * len(methods), 0.9 + 0.5 * depth))
    for ax, name in zip(np.atleast_1d(axes), methods, strict=True):
        _draw(ax, DIAGRAMS[name])
        ax.set(xlim=(-1.7, 1.7), ylim=(depth - 0.7, -0.3), title=name)
        ax.set_axis_off()


def _draw(ax: Axes, levels: list[Level]) -> None:
    above = np.zeros(1)
    for y, level in enumerate(levels):
        count = len(above) * level.branches
        row = (np.arange(count) + 0.5) * 2.4 / count - 1.2
        for parent, children in zip(above, row.reshape(len(above), -1), strict=True):
            for child in children if y else ():
                ax.plot([parent, child], [y - 1, y], ":" if level.skips else "-", color=INK)
            if level.maximum:
                across = np.linspace(-1, 1, 21)
                xs = parent + 0.5 * (children[-1] - parent) * across
                ax.plot(xs, y - 0.35 - 0.15 * across**2, color=INK, label="maximum")
        style = NODES[level.node]
        if y == len(levels) - 1 and level.node != "end":
            style = style | {"markerfacecolor": COLOURS[4]}
        ax.plot(row, [y] * count, linestyle="", color=INK, zorder=3, label=level.node, **style)
        ax.text(row[-1] + 0.22, y, level.label, va="center", fontsize=11)
        above = row
