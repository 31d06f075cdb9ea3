"""Exact answers for linear prediction: where states are visited, and where learning ends up.

If several weight vectors give the same values, the shortest is returned. That is the one that
learning finds from w = 0.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlcourse import validate
from rlcourse.engine.maps import check_fit
from rlcourse.exact.average import stationary_distribution
from rlcourse.exact.linear import System, shortest_solution
from rlcourse.exact.policies import check_ends, markov_chain, steps_to
from rlcourse.features import Features, sparse_matrix, tabulated
from rlcourse.mdp import MDP

MAX_ENTRIES = 10**8  # held in one matrix
MANY = 100  # features; past this, those that are all 0 or 1 stay in a sparse matrix


def _reached(mdp: MDP, P: sparse.csr_array, start: np.ndarray, must_end: bool) -> np.ndarray:
    """Flags for the states, terminal ones aside, that the chain can reach from a distribution."""
    on = np.isfinite(steps_to(start > 0, P.T)) & ~mdp.terminal
    if must_end:
        check_ends(mdp, P, on)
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


def _check_size(what: str, entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise ValueError(f"{what} must be at most {MAX_ENTRIES:,} to solve exactly")


def _matrix(features: Any, may_be_sparse: bool) -> Any:
    """The rows x(s). Sparse solvers lose digits that groups and tiles can spare, and others not."""
    if not getattr(features, "n_states", 0):
        raise ValueError("features must be a feature map for numbered states, as from_matrix makes")
    _check_size("states times active features", features.n_states * features.n_active())
    X = sparse_matrix(features)
    if may_be_sparse and features.size > MANY and (X.data == 1).all():
        return X
    _check_size("states times features", features.n_states * features.size)
    return X.toarray()


def _chain_matrix(mdp: MDP, features: Features, lam: float) -> Any:
    check_fit(features, mdp.spaces()[0])
    features = tabulated(features, mdp.n_states)
    return _matrix(features, may_be_sparse=lam == 0)[: mdp.n_states]  # traces fill a matrix in


def best_weights(features: Features, v: ArrayLike, d: ArrayLike) -> np.ndarray:
    """The weights with the lowest MSVE, which gradient Monte Carlo tends to."""
    X = _matrix(tabulated(features, np.size(v)), may_be_sparse=True)
    v, d = _values_and_shares(v, d, X.shape[0])
    if sparse.issparse(X):
        weighted = X.T @ sparse.diags_array(d)
        return shortest_solution(weighted @ X, weighted @ v, X[d > 0])
    return np.linalg.lstsq(np.sqrt(d)[:, None] * X, np.sqrt(d) * v)[0]


def _system(
    mdp: MDP, policy: ArrayLike, X: Any, d: np.ndarray, gamma: float, lam: float
) -> tuple[Any, np.ndarray]:
    gamma, lam = validate.fraction("gamma", gamma), validate.fraction("lam", lam)
    P, r = markov_chain(mdp, policy)
    on = _reached(mdp, P, d, must_end=gamma == 1)
    P, X = P[on][:, on], X[on]
    traces = sparse.diags_array(d[on]) @ X  # d[s] times the mean trace in state s
    if lam:
        traces = _summed(gamma * lam * P.T, traces)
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
    X = _chain_matrix(mdp, features, lam)
    _check_size("features times features, the size of A,", X.shape[1] ** 2)
    A, b = _system(mdp, policy, X, d, gamma, lam)
    return A.toarray() if sparse.issparse(A) else A, b


def td_fixed_point(
    mdp: MDP, policy: ArrayLike, features: Features, gamma: float, *, lam: float = 0.0
) -> np.ndarray:
    """The weights that on-policy linear TD(λ) tends to. At λ = 1 they are the best weights."""
    X, d = _chain_matrix(mdp, features, lam), on_policy_distribution(mdp, policy)
    if sparse.issparse(X):
        return shortest_solution(*_system(mdp, policy, X, d, gamma, lam), X[d > 0])
    # Solving in an orthonormal basis drops redundant features, and loses half as many digits.
    _, lengths, directions = np.linalg.svd(np.sqrt(d)[:, None] * X, full_matrices=False)
    keep = lengths > lengths[0] * max(X.shape) * np.finfo(float).eps
    basis = directions[keep].T / lengths[keep]
    return basis @ np.linalg.solve(*_system(mdp, policy, X @ basis, d, gamma, lam))
