"""Sparse linear systems, which every exact value comes down to."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

SMALL = 1200  # unknowns; up to here, factoring is quick whatever the structure
ITERATIONS = 60
ROUNDING = 1e-13
REFINEMENTS = 10


class System:
    """Solves A x = b to rounding error, for a matrix such as I - γP.

    Factoring suits a chain that moves locally, like a maze. A chain that jumps anywhere makes the
    factors dense, but it also mixes quickly, so a few iterations solve it. Those are tried first.
    """

    def __init__(self, A: Any) -> None:
        self.A = A
        self.iterate = A.shape[0] > SMALL

    @cached_property
    def factors(self) -> Any:
        return linalg.splu(self.A.tocsc())

    def solve(self, b: np.ndarray, *, transposed: bool = False) -> np.ndarray:
        """x for a vector b, or for each column of a matrix b."""
        if self.iterate and b.ndim == 2:
            return np.column_stack([self.solve(column, transposed=transposed) for column in b.T])
        if self.iterate:
            A, size = self.A.T if transposed else self.A, np.linalg.norm
            unit = b / (size(b) or 1)
            start = np.full(len(b), np.abs(unit).mean())  # from 0, a sparse b can stall the method
            with np.errstate(all="ignore"):
                x, _ = linalg.bicgstab(A, unit, start, rtol=1e-15, maxiter=ITERATIONS)
            x *= size(b)
            if size(b - A @ x) <= ROUNDING * size(abs(A) @ abs(x)):
                return x
            self.iterate = False
        return self.factors.solve(b, "T" if transposed else "N")


def shortest_solution(A: sparse.sparray, b: np.ndarray, X: sparse.csr_array) -> np.ndarray:
    """The shortest w with A w = b, where A w depends only on the values X w.

    Redundant features make A singular, so we factor it with a slightly larger diagonal. That gives
    some solution, and so the values. The shortest weights with those values come the same way.
    """
    own = A.diagonal()  # each equation has its own scale, since some states are far rarer
    near = System(A + sparse.diags_array(np.where(own > 0, 1e-12 * own, 1.0))).factors
    values = X @ _refined(near.solve, A, b)
    gram = X.T @ X
    ridge = 1e-8 * gram.diagonal().max(initial=1)
    fit = System(gram + ridge * sparse.eye_array(len(b))).factors.solve
    # Multiplying by X last clears out whatever rounding put where it changes no value.
    return _refined(lambda miss: X.T @ (X @ fit(fit(X.T @ miss))), X, values)


def _refined(roughly: Callable[[np.ndarray], np.ndarray], A: Any, b: np.ndarray) -> np.ndarray:
    """Solve A w = b roughly, and then again and again for what is left over."""
    w = np.zeros(A.shape[1])
    for _ in range(REFINEMENTS):
        w += roughly(b - A @ w)
    return w
