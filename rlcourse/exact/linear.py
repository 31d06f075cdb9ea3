"""Sparse linear systems, which every exact value comes down to."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import linalg

SMALL = 1200  # unknowns; up to here, factoring is quick whatever the structure
ITERATIONS = 60
ROUNDING = 1e-13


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
