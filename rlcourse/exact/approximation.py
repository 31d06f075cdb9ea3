"""Exact answers for linear prediction: where states are visited, and where learning ends up.

If several weight vectors give the same values, the shortest is returned. That is the one that
learning finds from w = 0.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlcourse import validate
from rlcourse.exact.average import stationary_distribution
from rlcourse.exact.linear import System
from rlcourse.exact.policies import NeverEnds, markov_chain, steps_to
from rlcourse.features import Features, check_fit, feature_matrix
from rlcourse.mdp import MDP

MAX_ENTRIES = 10**8  # of the dense matrix of states by features


def _reached(mdp: MDP, P: sparse.csr_array, start: np.ndarray, must_end: bool) -> np.ndarray:
    """Flags for the states, terminal ones aside, that the chain can reach from a distribution."""
    on = np.isfinite(steps_to(start > 0, P.T)) & ~mdp.terminal
    if must_end:
        for s in np.flatnonzero(on & np.isinf(steps_to(mdp.terminal, P)))[:1]:
            raise NeverEnds(f"from state {s} this policy never reaches a terminal state")
    return on


def _summed(P: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """y + P y + P² y + ..."""
    return System(sparse.eye_array(len(y)) - P).solve(y)


def expected_visits(mdp: MDP, policy: ArrayLike) -> np.ndarray:
    """The mean number of steps taken from each state in an episode. They sum to its mean length."""
    P, _ = markov_chain(mdp, policy)
    on, visits = _reached(mdp, P, mdp.start, must_end=True), np.zeros(mdp.n_states)
    visits[on] = _summed(P[on][:, on].T, mdp.start[on]).clip(0)
    return visits


def on_policy_distribution(mdp: MDP, policy: ArrayLike) -> np.ndarray:
    """The share d[s] of all steps that are taken from each state, with or without episodes."""
    if not mdp.terminal.any():
        return stationary_distribution(mdp, policy)
    visits = expected_visits(mdp, policy)
    return visits / visits.sum()


def _values_and_shares(v: ArrayLike, d: ArrayLike, n_states: int) -> tuple[np.ndarray, np.ndarray]:
    values = validate.table("v", v, (n_states,), "one for each state")
    return values, validate.distribution("d", d, n_states)


def msve(estimate: ArrayLike, v: ArrayLike, d: ArrayLike) -> np.ndarray:
    """The mean squared value error Σ d[s] (v[s] - estimate[s])², of one estimate or of each row."""
    v, d = _values_and_shares(v, d, np.size(v))
    shape = (*np.shape(estimate)[:-1], len(v))
    return (v - validate.table("estimate", estimate, shape, "the states come last")) ** 2 @ d


def _matrix(features: Features) -> np.ndarray:
    if not getattr(features, "n_states", 0):
        raise ValueError("features must be a feature map for numbered states, as from_matrix makes")
    if features.n_states * features.size > MAX_ENTRIES:
        raise ValueError(f"states times features must be at most {MAX_ENTRIES:,} to solve exactly")
    return feature_matrix(features)


def _chain_matrix(mdp: MDP, features: Features) -> np.ndarray:
    check_fit(features, mdp.spaces()[0])
    return _matrix(features)[: mdp.n_states]


def best_weights(features: Features, v: ArrayLike, d: ArrayLike) -> np.ndarray:
    """The weights with the lowest MSVE, which gradient Monte Carlo tends to."""
    X = _matrix(features)
    v, d = _values_and_shares(v, d, len(X))
    return np.linalg.lstsq(np.sqrt(d)[:, None] * X, np.sqrt(d) * v)[0]


def _system(
    mdp: MDP, policy: ArrayLike, X: np.ndarray, d: np.ndarray, gamma: float, lam: float
) -> tuple[np.ndarray, np.ndarray]:
    gamma, lam = validate.fraction("gamma", gamma), validate.fraction("lam", lam)
    P, r = markov_chain(mdp, policy)
    on = _reached(mdp, P, d, must_end=gamma == 1)
    P, X = P[on][:, on], X[on]
    traces = _summed(gamma * lam * P.T, d[on, None] * X)  # d[s] times the mean trace in state s
    return traces.T @ (X - gamma * (P @ X)), traces.T @ r[on]


def expected_td_update(
    mdp: MDP,
    policy: ArrayLike,
    features: Features,
    gamma: float,
    *,
    lam: float = 0.0,
    d: ArrayLike | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """A and b such that a step towards the λ-return changes w by α (b - A w) on average.

    The states to update are drawn from d, which by default is the on-policy distribution.
    """
    d = on_policy_distribution(mdp, policy) if d is None else d
    d = validate.distribution("d", d, mdp.n_states)
    return _system(mdp, policy, _chain_matrix(mdp, features), d, gamma, lam)


def td_fixed_point(
    mdp: MDP, policy: ArrayLike, features: Features, gamma: float, *, lam: float = 0.0
) -> np.ndarray:
    """The weights that on-policy linear TD(λ) tends to. At λ = 1 they are the best weights."""
    X, d = _chain_matrix(mdp, features), on_policy_distribution(mdp, policy)
    # Solving in an orthonormal basis drops redundant features, and loses half as many digits.
    _, lengths, directions = np.linalg.svd(np.sqrt(d)[:, None] * X, full_matrices=False)
    keep = lengths > lengths[0] * max(X.shape) * np.finfo(float).eps
    basis = directions[keep].T / lengths[keep]
    return basis @ np.linalg.solve(*_system(mdp, policy, X @ basis, d, gamma, lam))
