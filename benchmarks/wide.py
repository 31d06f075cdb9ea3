"""Cost per unit of work at the usual size and at ten times that size. A growth of 1 is ideal."""

from typing import Any

from benchmarks import _wide_exact, _wide_learning, _wide_plots
from benchmarks._timing import timed

CASES = _wide_learning.CASES | _wide_exact.CASES | _wide_plots.CASES


def _cost(work: _wide_learning.Work) -> float:
    """CPU nanoseconds per unit: the best of three tries, or of fewer if it is slow anyway."""
    costs: list[float] = []
    spent = 0.0
    while len(costs) < 2 or (len(costs) < 3 and spent < 2):  # the first may have to compile
        units, seconds = timed(work)
        costs.append(1e9 * seconds / units)
        spent += seconds
    return min(costs)


def measure(peers: bool, only: str = "") -> dict[str, Any]:
    """Worst growth first."""
    cases = {name: case for name, case in CASES.items() if only in name}
    costs = {name: (_cost(case(1)), _cost(case(10))) for name, case in cases.items()}
    return {
        name: {
            "usual_ns": round(usual),
            "tenfold_ns": round(large),
            "growth": round(large / usual, 1),
        }
        for name, (usual, large) in sorted(costs.items(), key=lambda c: c[1][0] / c[1][1])
    }
