"""Choosing actions, and playing whole episodes."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.engine.marks import may_run_long
from rlcourse.engine.primitives import seed_from
from rlcourse.env import Environment
from rlcourse.errors import BLEW_UP, HUGE, Diverged


def sample(probabilities: np.ndarray, rng: Generator) -> int:
    """Draw an index with the given probabilities."""
    u, a = rng.random(), 0
    for b in range(len(probabilities) - 1):
        u -= probabilities[b]
        if u >= 0.0:
            a += 1
    while probabilities[a] == 0.0 and a > 0:  # rounding must not pick an impossible action
        a -= 1
    return a


def highest(q: np.ndarray) -> float:
    """The largest entry."""
    best = q[0]
    for a in range(1, len(q)):
        if q[a] > best:
            best = q[a]
    return best


def _any_best(q: np.ndarray, rng: Generator) -> int:
    """The index of a largest entry, each as likely."""
    choice, ties = 0, 1
    for a in range(1, len(q)):
        if q[a] > q[choice]:
            choice, ties = a, 1
        elif q[a] == q[choice]:
            ties += 1
            if rng.random() * ties < 1:
                choice = a
    return choice


def epsilon_greedy(q: np.ndarray, epsilon: float, rng: Generator) -> int:
    """With probability epsilon any action, otherwise a best one, with ties broken at random.

    `q` holds the values of the actions in one state. An action valued -inf is illegal.
    """
    choice, best, met_a_tie = 0, q[0], False
    for a in range(1, len(q)):
        met_a_tie |= q[a] == best
        choice = a if q[a] > best else choice
        best = q[a] if q[a] > best else best
    if met_a_tie:
        choice = _any_best(q, rng)
    if not abs(best) < HUGE:
        raise Diverged(BLEW_UP)
    if epsilon > 0.0 and rng.random() < epsilon:
        choice = int(rng.random() * len(q))
        while q[choice] == -np.inf:
            choice = int(rng.random() * len(q))
    return choice


@may_run_long
def play(
    env: Environment, policy: np.ndarray, rng: Generator
) -> tuple[list[Any], list[int], list[float], bool]:
    """One episode: states S[0..T], actions A[0..T-1], rewards R[0..T-1], and whether it terminated.

    R[t] is the reward for action A[t], which the equations call R_{t+1}.
    """
    seed_from(env, rng)
    s, _ = env.reset()
    S, A, R = [s], [], []
    while True:
        a = sample(policy[s], rng)
        s, r, terminated, truncated, _ = env.step(a)
        S.append(s)
        A.append(a)
        R.append(float(r))
        if terminated or truncated:
            return S, A, R, terminated
