"""Hidden checks for the last exercise of hw4_approximation: radial basis features."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    Slips,
    drawn_inputs,
    working,
)

from . import recipes


def radial_rule(states: Any, centres: Any, widths: Any, slip: Slips) -> np.ndarray:
    scaled = (states[:, None] - centres) / (widths**0.5 if "unsquared_width" in slip else widths)
    distances = (scaled**2).sum(axis=2) ** (0.5 if "unsquared" in slip else 1)
    logs = -distances * (1 if "no_half" in slip else 0.5)
    for s, row in enumerate(logs):
        working("state {}: exponents -0.5 × {} = {}", s, distances[s], row)
        working("    bumps, in proportion: {}, to be divided by their sum", np.exp(row - row.max()))
    if "raw" in slip:
        return np.exp(logs)
    if "padded" in slip:
        return np.exp(logs) / (np.exp(logs).sum(axis=1, keepdims=True) + 1e-12)
    axis = 0 if "by_column" in slip else 1
    bumps = np.exp(logs - logs.max(axis=axis, keepdims=True))
    return bumps / bumps.sum(axis=axis, keepdims=True)


radial_basis = Exercise(
    "radial_basis",
    "06_incremental_methods.ipynb#Feature-Vector",
    returns=["X"],
    rule=radial_rule,
    mistakes={
        "no_half": "leaving the factor 1/2 out of the exponent",
        "unsquared": "using the distance instead of its square",
        "unsquared_width": "dividing by the width instead of its square",
        "raw": "not dividing by the sum of the bumps",
        "padded": "adding a tiny number to the sum, so that a far state's features are all 0",
        "by_column": "normalising over the states instead of over the centres",
    },
)


@radial_basis.part("equally near", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.array([[1.0]]), np.array([[0.0], [2.0]]), np.ones(1))


@radial_basis.part("one dimension", 1)
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(rng.normal(size=(4, 1)).round(2), rng.normal(size=(3, 1)).round(2), np.ones(1))


@radial_basis.part("widths", 1)
def _(answer: Answer, rng: Generator) -> None:
    for n, k, d in (5, 4, 2), (3, 3, 3), (1, 2, 4), (2, 1, 2):
        points = rng.normal(size=(n, d)).round(2), rng.normal(size=(k, d)).round(2)
        answer.replay(*points, rng.uniform(0.6, 2, d).round(2))


@radial_basis.part("far from every centre", 1, needs="widths")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.array([[900.0], [1.0]]), np.array([[0.0], [2.0]]), np.ones(1))
    centres = np.array([[0.0, -0.5], [0.0, 0.25], [0.01, 1.0]])
    states = np.array([[30.0, 0.1], [0.2, 0.3], [-25.0, 0.0], [0.4, 90]])
    answer.replay(states, centres, np.array([0.5, 0.8]))


@radial_basis.edge_case("very narrow and very wide bumps")
def _(answer: Answer, rng: Generator) -> None:
    for unit in 0.001, 10_000:
        answer.replay(
            unit * np.array([[0.0], [3]]), unit * np.array([[0.0], [2]]), np.array([unit])
        )


@radial_basis.edge_case("a state on a centre, and centres that coincide")
def _(answer: Answer, rng: Generator) -> None:
    centres = np.array([[1.0, 2], [1, 2], [0, 2]])
    answer.replay(centres[1:], centres, np.array([1.0, 2]))


@radial_basis.edge_case("bumps that all but round to 0")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.array([[0.0]]), np.array([[38.5], [38.5625]]), np.ones(1))


@drawn_inputs(radial_basis)
def _(draw: Draw) -> Call:
    n, k, d = draw.size(recipes.MOST_STEPS), draw.size(recipes.MOST_FEATURES), draw.size(20)
    widths = draw.usually([[1.0, 2.0, 4.0]], [[0.001], [0.1], [0.01, 10.0], [1.0], [10_000.0]])
    return Call([draw.amounts(n, d), draw.amounts(k, d), draw.filled(widths, d)], {})
