"""Exact answers to set beside sampled ones: regret, the moments of estimators, and gradients."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from rlcourse import validate
from rlcourse.exact.linear import System
from rlcourse.exact.policies import evaluate_policy, markov_chain, q_from_v
from rlcourse.mdp import MDP
from rlcourse.tasks.bandit import Bandit

MAX_STEPS = 2_000_000  # held by `all_episodes`, over all the episodes that it has begun
Episode = tuple[float, list[int], list[int], list[float]]


def regret(bandit: Bandit, A: ArrayLike) -> np.ndarray:
    """After each of the pulls A, the mean reward lost so far by not pulling the best arm."""
    means, pulls = bandit.dynamics.means, np.asarray(A)
    if pulls.dtype.kind not in "iu" or ((pulls < 0) | (pulls >= len(means))).any():
        raise ValueError(f"A must hold the numbers of arms, from 0 to {len(means) - 1}")
    return (means.max() - means)[pulls].cumsum(axis=-1)


def all_episodes(mdp: MDP, policy: ArrayLike) -> list[Episode]:
    """Every episode that can happen, as its probability and the lists S, A and R of `play`.

    A sum over them gives the exact mean of anything that is computed from one episode.
    """
    table, held = validate.policy(policy, mdp.legal), 0
    begun: list[Episode] = [(mdp.start[s], [int(s)], [], []) for s in np.flatnonzero(mdp.start)]
    ended = []
    while begun:
        chance, S, A, R = episode = begun.pop()
        if mdp.terminal[S[-1]]:
            ended.append(episode)
            continue
        for a in np.flatnonzero(table[S[-1]]).tolist():
            for p, s_next, r in mdp.outcomes(S[-1], a):
                begun.append((chance * table[S[-1], a] * p, [*S, s_next], [*A, a], [*R, r]))
                held += len(S)
        if held > MAX_STEPS:
            raise ValueError(
                f"listing every episode takes over {MAX_STEPS:,} steps. "
                "Use a short task in which no state can come twice, such as garden(5)"
            )
    return ended[::-1]


def weighted_moments(
    chance: ArrayLike, rho: ArrayLike, G: ArrayLike, n: int
) -> tuple[float, float]:
    """The mean and variance of Σ ρG / Σ ρ over n episodes, taken as 0 if every ratio is 0.

    Episode i has the probability chance[i], the ratio rho[i] and the return G[i].

    1 / x is the integral of exp(-tx) over t > 0, and 1 / x² that of t exp(-tx). With x = Σ ρ the
    exponential is a product over independent episodes, so only an integral over t is left.
    """
    shape, n = (np.size(chance),), validate.whole("n", n, most=10**9)
    p = validate.distribution("chance", chance, *shape)
    ratios = validate.table("rho", rho, shape, "one for each episode")
    scaled = ratios * validate.table("G", G, shape, "one for each episode")
    if ratios.min() < 0 or not ratios.any() or not np.isfinite(scaled).all():
        raise ValueError("rho must hold ratios of 0 or more, not all 0, and rho * G must be finite")
    step, mean, square = 0.25, 0.0, 0.0  # in log t, where the integrand is a smooth bump
    first, last = -np.log(n * ratios.max()) - 36, 4 - np.log(ratios[ratios > 0].min())
    for t in np.exp(np.arange(first, last, step)):
        fading = p * np.exp(-t * ratios) / p.sum()
        other, one, both = fading.sum(), t * fading @ scaled, fading @ (t * scaled) ** 2
        mean += step * n * one * other ** (n - 1)
        square += step * n * (both * other ** (n - 1) + (n - 1) * one**2 * other ** max(n - 2, 0))
    return float(mean), max(float(square - mean**2), 0.0)


def policy_gradient(mdp: MDP, w: ArrayLike, gamma: float) -> np.ndarray:
    """The gradient of the start's value with respect to the softmax preferences w[s, a]."""
    preferences = validate.table("w", w, mdp.legal.shape, "states by actions")
    allowed = mdp.legal | mdp.terminal[:, None]
    policy = special.softmax(np.where(allowed, preferences, -np.inf), axis=1)
    v, (P, _) = evaluate_policy(mdp, policy, gamma), markov_chain(mdp, policy)
    visits = System(sparse.eye_array(mdp.n_states) - gamma * P.T).solve(mdp.start)
    advantages = np.where(mdp.legal, q_from_v(mdp, v, gamma) - v[:, None], 0)
    return visits[:, None] * policy * advantages
