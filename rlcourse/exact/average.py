"""Exact answers for tasks that never end: reward rates and differential values.

A chain may be periodic, and it may have several closed classes: sets of states that it can enter
but never leave. All limits here are averages over time, which exist in every case.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from rlcourse import validate
from rlcourse.exact.linear import System
from rlcourse.exact.policies import TIE, greedy_policy, markov_chain, q_from_v, uniform_policy
from rlcourse.mdp import MDP


class AverageSolution(NamedTuple):
    """Differential values v[s] and q[s, a], a policy[s, a], its reward rate, and the sweeps."""

    v: np.ndarray
    q: np.ndarray
    policy: np.ndarray
    rate: float
    iterations: int


def _closed_classes(P: sparse.csr_array) -> np.ndarray:
    """The number of each state's closed class, or -1 for a state that is left for good."""
    _, component = csgraph.connected_components(P, connection="strong")
    here, there = (component[states] for states in P.tocoo().coords)
    closed = ~np.isin(component, here[here != there])
    classes = np.full(len(component), -1)
    classes[closed] = np.unique(component[closed], return_inverse=True)[1]
    return classes


def _require_continuing(mdp: MDP) -> None:
    for s in np.flatnonzero(mdp.terminal)[:1]:
        raise ValueError(
            f"state {s} is terminal, but average reward needs a task that goes on for ever"
        )


class _Chain:
    """The linear system r = rate + (I - P) v under a policy.

    It fixes v only up to a constant in each closed class. So one state of each class, its anchor,
    gets v = 0, and its place among the unknowns goes to the class's rate.
    """

    def __init__(self, mdp: MDP, policy: ArrayLike) -> None:
        _require_continuing(mdp)
        P, self.r = markov_chain(mdp, policy)
        classes = _closed_classes(P)
        self.closed, self.passing = closed, passing = classes >= 0, classes < 0
        self.classes = classes = classes[closed]
        self.anchors = np.unique(classes, return_index=True)[1]
        self.is_anchor = np.isin(rows := np.arange(len(classes)), self.anchors).astype(float)

        flow = csgraph.laplacian(P, use_out_degree=True).tocsr()  # I - P, without cancellation
        inside = flow[closed][:, closed] @ sparse.diags_array(1 - self.is_anchor)
        rates = sparse.csr_array((np.ones(len(rows)), (rows, self.anchors[classes])), inside.shape)
        self.within = System(inside + rates)
        self.before = System(flow[passing][:, passing])
        self.entering = P[passing][:, closed]
        self.shares = self.within.solve(self.is_anchor, transposed=True).clip(
            0
        )  # sum to 1 in each class

    def class_totals(self, x: np.ndarray) -> np.ndarray:
        """For each state of a closed class, the sum of x over its class."""
        return np.bincount(self.classes, x)[self.classes]

    def distribution(self, start: np.ndarray) -> np.ndarray:
        visits = self.before.solve(start[self.passing], transposed=True)
        d = np.zeros(len(start))
        d[self.closed] = self.shares * self.class_totals(
            start[self.closed] + visits @ self.entering
        )
        return d

    def values(self) -> np.ndarray:
        unknowns = self.within.solve(self.r[self.closed])
        rates, inside = unknowns[self.anchors], unknowns * (1 - self.is_anchor)
        if np.ptp(rates) > TIE * np.abs(self.r).max():
            low, high = np.flatnonzero(self.closed)[self.anchors[[rates.argmin(), rates.argmax()]]]
            raise ValueError(
                f"this policy earns {rates.min():g} a step from state {low} but {rates.max():g} "
                f"from state {high}. Differential values need one reward rate for every start"
            )
        v = np.zeros(len(self.r))
        v[self.closed] = inside = inside - self.class_totals(self.shares * inside)
        v[self.passing] = self.before.solve(
            self.r[self.passing] - rates[0] + self.entering @ inside
        )
        return v


def stationary_distribution(mdp: MDP, policy: ArrayLike) -> np.ndarray:
    """The long-run share of time d[s] in each state.

    Where that depends on the first state, this is its expectation from the MDP's own start.
    """
    return _Chain(mdp, policy).distribution(mdp.start)


def reward_rate(mdp: MDP, policy: ArrayLike) -> float:
    """The expected long-run reward per step, from the MDP's own start."""
    chain = _Chain(mdp, policy)
    return float(chain.distribution(mdp.start) @ chain.r)


def differential_values(mdp: MDP, policy: ArrayLike) -> np.ndarray:
    """The expected differential return v[s]. Its average under the stationary distribution is 0."""
    return _Chain(mdp, policy).values()


def _require_one_rate(mdp: MDP, q: np.ndarray, gain: np.ndarray, slack: float) -> None:
    """Raise if the latest sweep proves that the best rate depends on the start.

    Where no action leads out, no policy earns more than the largest gain of a sweep. Where the
    greedy policy stays, it earns at least the smallest.
    """

    def extreme(policy: np.ndarray, x: np.ndarray) -> tuple[int, float]:
        """A state of the closed class whose largest x is least, and that x."""
        classes = _closed_classes(markov_chain(mdp, policy)[0])
        tops = np.full(classes.max() + 1, -np.inf)
        np.maximum.at(tops, classes[classes >= 0], x[classes >= 0])
        return int(np.argmax(classes == tops.argmin())), tops.min()

    poor, at_most = extreme(uniform_policy(mdp), gain)
    rich, least_negated = extreme(q.argmax(axis=1), -gain)
    if -least_negated > at_most + slack:
        raise ValueError(
            f"the best reward rate depends on the start: at most {at_most:g} from state {poor}, "
            f"and at least {-least_negated:g} from state {rich}. There is no one optimal rate"
        )


def relative_value_iteration(
    mdp: MDP, *, tolerance: float = 1e-10, max_sweeps: int = 100_000
) -> AverageSolution:
    """Sweep the differential optimality equation until the rate is within `tolerance` of the best.

    Each sweep moves v only part of the way, or else a periodic model would swing for ever.
    """
    _require_continuing(mdp)
    if not validate.number("tolerance", tolerance) > 0:
        raise ValueError(f"tolerance must be above 0, not {tolerance}")
    v, gain = np.zeros(mdp.n_states), np.zeros(0)
    for sweeps in range(1, validate.whole("max_sweeps", max_sweeps) + 1):
        q = q_from_v(mdp, v, 1.0)
        best = q.max(axis=1)
        gain = best - v  # the optimal rate lies between its least and its greatest entry
        slack = max(tolerance, 64 * np.spacing(np.abs(best).max()))
        if np.ptp(gain) <= slack:
            policy, rate = greedy_policy(mdp, q), float(gain.mean())
            level = stationary_distribution(mdp, policy) @ v
            return AverageSolution(v - level, q - rate - level, policy, rate, sweeps)
        if sweeps.bit_count() == 1 and sweeps >= 64:
            _require_one_rate(mdp, q, gain, slack)
        v += 0.8 * (gain - gain[0])
    raise ValueError(
        f"after {max_sweeps:,} sweeps the best rate is only known to lie between {gain.min():g} "
        f"and {gain.max():g}. Raise max_sweeps or tolerance"
    )
