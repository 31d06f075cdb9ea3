"""Policies and values of the access-control queue, by free servers and priority."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.plot.learning import curves
from rlcourse.plot.style import EXACT, given_or_new
from rlcourse.result import Result
from rlcourse.tasks.finite import PRIORITIES

CHOICES = ListedColormap(["#F0C9A8", "#DDDDDD", "#56B4E9"])  # reject, no preference, accept


def _by_priority(q: ArrayLike) -> np.ndarray:
    """Action values as [priority, free servers, action]."""
    states = 4 * max(np.size(q) // 8, 2)
    table = validate.table("q", q, (states, 2), "the states of access_control() by actions")
    return table.reshape(-1, 4, 2).swapaxes(0, 1)


def queue_policy(q: ArrayLike, *, ax: Axes | None = None, title: str = "") -> None:
    """A dot where the action values favour accepting, and a cross where they favour rejecting."""
    table = _by_priority(q)[:, 1:]  # with no free server there is no choice
    choice = np.sign(table[..., 1] - table[..., 0])
    ax, servers = given_or_new(ax, height=2.6), choice.shape[1]
    edges = np.arange(servers + 1) + 0.5, np.arange(5) - 0.5
    ax.pcolormesh(*edges, choice, cmap=CHOICES, vmin=-1, vmax=1, edgecolor="white", linewidth=0.5)
    for sign, marker in [(1, "o"), (-1, "x")]:
        row, column = np.nonzero(choice == sign)
        ax.plot(column + 1, row, marker, color="#333333", markersize=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(yticks=range(4), yticklabels=PRIORITIES, ylim=(3.5, -0.5), title=title)
    ax.set(xlabel="free servers   (● accept, × reject)", ylabel="priority")


def queue_values(result: Result, *, exact: ArrayLike, ax: Axes | None = None) -> None:
    """The value of the best action, from trials that return action values, beside exact ones."""
    ax, best = given_or_new(ax), _by_priority(exact).max(axis=2)
    free = np.arange(best.shape[1])
    ax.plot([], [], label="optimal", **EXACT)
    for k, priority in enumerate(PRIORITIES):
        values = result.map(lambda q, k=k: _by_priority(q)[k].max(axis=1))  # type: ignore[misc]
        curves(values, x=free, label=f"priority {priority}", ax=ax)
        colour = ax.lines[-1].get_color()
        ax.plot(free, best[k], **EXACT)[0].set_color(colour)
    ax.set(xlabel="free servers", ylabel="differential value of the best action")
