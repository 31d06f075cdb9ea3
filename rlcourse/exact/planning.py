"""Optimal values and policies by dynamic programming.

With gamma = 1 both methods find the best policy among those that end the episode.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlcourse import validate
from rlcourse.engine.marks import trusted_kernel
from rlcourse.engine.primitives import unsigned
from rlcourse.exact.policies import (
    TIE,
    NeverEnds,
    evaluate_policy,
    greedy_policy,
    q_from_v,
)
from rlcourse.mdp import MDP


class Solution(NamedTuple):
    """Values v[s] and q[s, a], a policy[s, a], and the sweeps or improvements that it took."""

    v: np.ndarray
    q: np.ndarray
    policy: np.ndarray
    iterations: int


@trusted_kernel
def _sweep(
    v: np.ndarray,
    R: np.ndarray,
    first: np.ndarray,
    next_state: np.ndarray,
    probability: np.ndarray,
    gamma: float,
    backwards: bool,
) -> float:
    """Apply the optimality equation to each state in place. Returns the largest change."""
    n_states, n_actions = R.shape
    change = 0.0
    for i in range(n_states):
        s = n_states - 1 - i if backwards else i
        best = -np.inf
        for a in range(n_actions):
            row = s * n_actions + a
            begin, end = unsigned(first[unsigned(row)]), unsigned(first[unsigned(row + 1)])
            ahead = 0.0
            for k in range(begin, end):
                ahead += probability[k] * v[unsigned(next_state[k])]
            if begin < end:
                best = max(best, R[s, a] + gamma * ahead)
        if best > -np.inf:
            change = max(change, abs(best - v[s]))
            v[s] = best
    return change


def _any_policy(mdp: MDP, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """A policy that heads for the nearest terminal state, and its value."""
    policy = greedy_policy(mdp, np.zeros(mdp.R.shape))
    try:
        return policy, evaluate_policy(mdp, policy, gamma)
    except NeverEnds as error:
        raise NeverEnds(
            "from some state no policy reaches a terminal state, so gamma must be below 1"
        ) from error


def value_iteration(
    mdp: MDP, gamma: float, *, tolerance: float = 1e-10, max_sweeps: int = 100_000
) -> Solution:
    """Sweep the optimality equation until v is within `tolerance` of the optimum.

    With gamma = 1 there is no such bound: it stops when a sweep changes v by less than that.
    Sweeps are in place, go up and down in turn, and start below the optimum. That carries good
    news across many states in one sweep.
    """
    gamma = validate.fraction("gamma", gamma)
    if not validate.number("tolerance", tolerance) > 0:
        raise ValueError(f"tolerance must be above 0, not {tolerance}")
    if gamma < 1:
        v = np.where(mdp.terminal, 0.0, min(mdp.R.min(), 0.0) / (1 - gamma))
    else:
        _, v = _any_policy(mdp, gamma)
    P, change = mdp.P, np.inf
    for sweeps in range(1, validate.whole("max_sweeps", max_sweeps) + 1):
        change = _sweep(v, mdp.R, P.indptr, P.indices, P.data, gamma, sweeps % 2 == 0)
        if gamma * change <= tolerance * (1 - gamma if gamma < 1 else 1):
            q = q_from_v(mdp, v, gamma)
            return Solution(v, q, greedy_policy(mdp, q), sweeps)
    raise ValueError(
        f"value iteration still changes v by {change:.3g} after {max_sweeps:,} sweeps. Raise "
        "max_sweeps or lower gamma; with gamma = 1, a loop that pays may make the value infinite"
    )


def policy_iteration_steps(mdp: MDP, gamma: float) -> Iterator[Solution]:
    """Each policy that policy iteration visits, with its exact values. The last is optimal."""
    policy, v = _any_policy(mdp, gamma)
    improvements = 0
    while True:
        q = q_from_v(mdp, v, gamma)
        yield Solution(v, q, policy, improvements)
        # Switch only for a real gain: switching between tied actions could go on for ever.
        better = q.max(axis=1) > v + TIE * np.abs(v).max()
        if not better.any():
            return
        policy = np.where(better[:, None], np.eye(mdp.n_actions)[q.argmax(axis=1)], policy)
        improvements += 1
        try:
            v = evaluate_policy(mdp, policy, gamma)
        except NeverEnds as error:
            raise NeverEnds(
                "a loop pays more each time round, so with gamma = 1 the best value is infinite"
            ) from error


def policy_iteration(mdp: MDP, gamma: float) -> Solution:
    """Evaluate and improve until no state can do better."""
    for solution in policy_iteration_steps(mdp, gamma):  # noqa: B007
        pass
    return solution
