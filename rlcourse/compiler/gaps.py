"""Fills two gaps in Numba that students' code falls into."""

import numba
import numpy as np
from numba.cpython import listobj
from numba.extending import overload_method


@overload_method(numba.types.NumPyRandomGeneratorType, "choice")
def _choice(rng, a, p=None):  # type: ignore[no-untyped-def]
    """Numba's Generator has no `choice`. This one draws one item, as NumPy's does."""
    if isinstance(a, numba.types.Integer):
        return lambda rng, a, p=None: rng.choice(np.arange(a), p)
    if p is None or isinstance(p, numba.types.NoneType | numba.types.Omitted):
        return lambda rng, a, p=None: a[rng.integers(0, len(a))]

    def weighted(rng, a, p=None):  # type: ignore[no-untyped-def]
        total = np.cumsum(np.asarray(p))
        if len(total) != len(a) or not abs(total[-1] - 1) < 1e-6:
            raise ValueError("choice needs one probability for each item, and they must sum to 1")
        return a[np.searchsorted(total / total[-1], rng.random(), side="right")]

    return weighted


_move = listobj.ListInstance.move


def _move_and_clear(self, to, start, count):  # type: ignore[no-untyped-def]
    """Numba's `pop(i)` and `del` leave a stale copy of the last item, and free an array twice."""
    _move(self, to, start, count)
    builder = self._builder
    with builder.if_then(builder.icmp_signed("<", to, start)):
        self.zfill(builder.add(to, count), builder.add(start, count))


listobj.ListInstance.move = _move_and_clear  # type: ignore[method-assign]
