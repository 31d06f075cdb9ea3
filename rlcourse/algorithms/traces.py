"""Eligibility traces at a cost of only the active features per step.

The textbook's step, w += amount * z then z *= decay, touches every trace. Both operations treat
all traces alike, so two running numbers can stand in for them:

    the traces are    z = scale * u
    the weights are   w + owed * u

`settle` multiplies them out over the live traces, whenever the scale gets small.
"""

from typing import Any, NamedTuple

import numpy as np

from rlcourse.compiler import kernel, no_overlap, piece, unsigned
from rlcourse.features import Features, q_hats, v_hat

SCALE, OWED, LIVE = 0, 1, 2  # entries of Traces.totals
SMALLEST_SCALE = 1e-5  # below this, w + owed * u would lose too many digits
FADED = 1e-12  # a trace this small is dropped


class Traces(NamedTuple):
    """Weights w[i, a] with a trace for each."""

    w: np.ndarray
    u: np.ndarray
    listed: np.ndarray  # whether (i, a) is among the live ones
    live: np.ndarray
    totals: np.ndarray
    spare: np.ndarray  # room for a number for each action


@piece
def no_traces(w: np.ndarray) -> Traces:
    """All traces zero. State values count as the values of a single action, 0."""
    table = w if w.ndim == 2 else w[:, None]
    listed, live = np.zeros(table.shape, np.bool_), np.empty((w.size, 2), np.int64)
    totals = np.zeros(3)
    totals[SCALE] = 1.0
    return Traces(table, np.zeros(table.shape), listed, live, totals, np.zeros(table.shape[1]))


@kernel
def traced_value(features: Features, z: Traces, s: Any, a: int) -> float:
    """The value of an action under the current weights."""
    return v_hat(features, z.w[:, a], s) + z.totals[OWED] * v_hat(features, z.u[:, a], s)


@kernel
@no_overlap
def traced_values(features: Features, z: Traces, s: Any, q: np.ndarray) -> None:
    """Fill q with the value of each action."""
    q_hats(features, z.w, s, q)
    q_hats(features, z.u, s, z.spare)
    for a in range(len(q)):
        q[a] += z.totals[OWED] * z.spare[a]


@kernel
@no_overlap
def mark(features: Features, z: Traces, s: Any, a: int, replacing: bool) -> None:
    """Add x(s) to the traces of action a, or with replacing traces, set them to it."""
    unit, owed = 1 / z.totals[SCALE], z.totals[OWED]
    for k in range(features.n_active()):
        index, x = features.active(s, k)
        i, b = unsigned(index), unsigned(a)
        change = x * unit - z.u[i, b] if replacing and x != 0 else x * unit
        z.u[i, b] += change
        z.w[i, b] -= owed * change
        if not z.listed[i, b]:
            count = int(z.totals[LIVE])
            z.listed[i, b], z.live[count, 0], z.live[count, 1] = True, index, a
            z.totals[LIVE] += 1


@kernel
@no_overlap
def settle(z: Traces, keep: float) -> None:
    """Bring w up to date, and multiply the traces by `keep`."""
    factor, owed, count = z.totals[SCALE] * keep, z.totals[OWED], 0
    for j in range(int(z.totals[LIVE])):
        i, a = unsigned(z.live[j, 0]), unsigned(z.live[j, 1])
        z.w[i, a] += owed * z.u[i, a]
        trace = z.u[i, a] * factor
        alive = abs(trace) > FADED
        z.u[i, a], z.listed[i, a] = trace if alive else 0.0, alive
        z.live[count, 0], z.live[count, 1] = i, a
        count += alive
    z.totals[SCALE], z.totals[OWED], z.totals[LIVE] = 1.0, 0.0, count


@piece
def update(z: Traces, amount: float, decay: float) -> None:
    """w += amount * z, then z *= decay."""
    z.totals[OWED] += amount * z.totals[SCALE]
    z.totals[SCALE] *= decay
    if z.totals[SCALE] < SMALLEST_SCALE:
        settle(z, 1.0)


@piece
def clear(z: Traces) -> None:
    """End an episode: the traces go to zero."""
    settle(z, 0.0)
