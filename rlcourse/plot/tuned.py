"""One comparison, repeated on several tasks."""

from typing import Any

from rlcourse.plot.learning import sweep
from rlcourse.plot.style import panels
from rlcourse.result import Result


def study(results: dict[str, Result], parameter: str, *, costs: dict[str, str]) -> None:
    """A panel of cost against a parameter for each task's result from `at_best_alpha`.

    `costs` says what each task's cost is. A ring marks a best step size at the edge of the grid.
    """
    rows = (len(results) + 1) // 2
    axes = panels(2, rows, figsize=(10.5, 2.7 * rows + 0.5))
    legend: dict[str, Any] = {}
    for ax, (task, result) in zip(axes, results.items(), strict=False):
        sweep(result["cost"], parameter, ax=ax, title=task, ylabel=costs[task])
        for setting in result.settings(*result.grid):
            if (one := result.at(**setting))["edge"].mean == 1:
                ring = {"color": "black", "fillstyle": "none", "label": "best α at the grid's edge"}
                ax.plot([setting[parameter]], [one["cost"].mean], "o", markersize=10, **ring)
        handles, names = ax.get_legend_handles_labels()
        legend |= dict(zip(names, handles, strict=True))
        ax.get_legend().remove()
    for ax in axes[len(results) :]:
        ax.remove()
    runs = " or ".join(sorted({f"{result.runs:,}" for result in results.values()}))
    axes[0].figure.legend(
        legend.values(),
        legend.keys(),
        loc="outside lower center",
        ncols=len(legend),
        title=f"mean of {runs} fresh runs, 95% band",
        frameon=False,
    )
