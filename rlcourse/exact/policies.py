"""Policies as tables policy[s, a], and what they are worth."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from rlcourse import validate
from rlcourse.exact.linear import System
from rlcourse.mdp import MDP

TIE = 1e-9  # action values this close, relative to their size, count as equal


class NeverEnds(ValueError):
    """With gamma = 1 the value is not defined, because the episode may go on for ever."""


def uniform_policy(mdp: MDP) -> np.ndarray:
    """Every legal action is equally likely."""
    return epsilon_greedy_policy(mdp, np.zeros(mdp.legal.shape), 1.0)


def best_actions(mdp: MDP, q: ArrayLike) -> np.ndarray:
    """Flags for the legal actions that tie for the highest q[s, a]. A terminal state flags all."""
    values = np.where(
        mdp.legal, validate.table("q", q, mdp.legal.shape, "states by actions"), -np.inf
    )
    values[mdp.terminal] = 0
    best = values.max(axis=1, keepdims=True)
    return values >= best - TIE * np.abs(best)


def epsilon_greedy_policy(mdp: MDP, q: ArrayLike, epsilon: float) -> np.ndarray:
    """The legal actions share epsilon, and the best ones share the rest."""
    epsilon = validate.fraction("epsilon", epsilon)
    best, legal = best_actions(mdp, q), mdp.legal | mdp.terminal[:, None]
    explore, exploit = (flags / flags.sum(axis=1, keepdims=True) for flags in (legal, best))
    return epsilon * explore + (1 - epsilon) * exploit


def greedy_policy(mdp: MDP, q: ArrayLike) -> np.ndarray:
    """One best action in each state. Ties go towards the end of the episode, so none can loop."""
    allowed = best_actions(mdp, q)
    if mdp.terminal.any() and (allowed & mdp.legal).sum(axis=1).max() > 1:
        steps = steps_to(mdp.terminal, _mix(mdp, allowed)).astype(np.float32)
        rows = np.flatnonzero(mdp.legal)
        after = np.full(allowed.shape, np.inf, np.float32)
        after.flat[rows] = np.minimum.reduceat(steps[mdp.P.indices], mdp.P.indptr[rows])
        nearer = allowed & (after < steps[:, None])
        allowed = np.where(nearer.any(axis=1, keepdims=True), nearer, allowed)
    return np.eye(mdp.n_actions)[allowed.argmax(axis=1)]


def _mix(mdp: MDP, weights: np.ndarray) -> sparse.csr_array:
    rows = np.flatnonzero(weights).astype(np.int32)
    entries = (weights.ravel()[rows].astype(float), (rows // mdp.n_actions, rows))
    return sparse.csr_array(entries, (mdp.n_states, weights.size)) @ mdp.P


def markov_chain(mdp: MDP, policy: ArrayLike) -> tuple[sparse.csr_array, np.ndarray]:
    """The sparse matrix P[s, s'] and the expected rewards r[s] under a policy."""
    table = validate.policy(policy, mdp.legal)
    return _mix(mdp, table), (table * mdp.R).sum(axis=1)


def steps_to(targets: np.ndarray, P: sparse.csr_array) -> np.ndarray:
    """The fewest moves from each state to a flagged one: infinite if no path leads there."""
    if not targets.any():
        return np.full(len(targets), np.inf)
    return csgraph.dijkstra(P.T, indices=np.flatnonzero(targets), unweighted=True, min_only=True)


def check_ends(mdp: MDP, P: sparse.csr_array, on: np.ndarray, advice: str = "") -> None:
    """Refuse a chain that cannot reach a terminal state from one of the flagged states."""
    for s in np.flatnonzero(on & np.isinf(steps_to(mdp.terminal, P)))[:1]:
        raise NeverEnds(f"from state {s} this policy never reaches a terminal state{advice}")


def _solve(
    mdp: MDP, P: sparse.csr_array, r: np.ndarray, gamma: float, on: np.ndarray
) -> np.ndarray:
    if validate.fraction("gamma", gamma) == 1:
        advice = ", so with gamma = 1 it has no value. Use gamma < 1, or a policy that ends"
        check_ends(mdp, P, on, advice)
    v, on = np.zeros(mdp.n_states), on & ~mdp.terminal
    v[on] = System(sparse.eye_array(on.sum()) - gamma * P[on][:, on]).solve(r[on])
    return v


def evaluate_policy(mdp: MDP, policy: ArrayLike, gamma: float) -> np.ndarray:
    """The exact V of a policy, by solving the linear Bellman equation."""
    return _solve(mdp, *markov_chain(mdp, policy), gamma, np.ones(mdp.n_states, bool))


def start_value(mdp: MDP, policy: ArrayLike, gamma: float) -> float:
    """A policy's exact expected return from the start. States it never visits do not matter."""
    P, r = markov_chain(mdp, policy)
    return float(mdp.start @ _solve(mdp, P, r, gamma, np.isfinite(steps_to(mdp.start > 0, P.T))))


def q_from_v(mdp: MDP, v: ArrayLike, gamma: float) -> np.ndarray:
    """Q by one step of lookahead: 0 in terminal states, and -inf for illegal actions."""
    values = np.where(
        mdp.terminal, 0, validate.table("v", v, (mdp.n_states,), "one for each state")
    )
    q = mdp.R + validate.fraction("gamma", gamma) * (mdp.P @ values).reshape(mdp.R.shape)
    q[~mdp.legal & ~mdp.terminal[:, None]] = -np.inf
    return q
