"""Choosing actions, and playing whole episodes."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.contract import BLEW_UP, FEW, HUGE
from rlcourse.compiler import no_allocation, numbers, piece, unsigned
from rlcourse.env import Environment
from rlcourse.errors import Diverged


@piece
@no_allocation
def sample(probabilities: np.ndarray, rng: Generator) -> int:
    """Draw an index with the given probabilities."""
    p, u, a = numbers(probabilities), rng.random(), 0
    for b in range(len(p) - 1):
        u -= p[b]
        if u >= 0.0:
            a += 1
    while p[a] == 0.0 and a > 0:  # rounding must not pick an impossible action
        a -= 1
    return a


@piece
def highest(q: np.ndarray) -> float:
    """The largest entry."""
    best = q[0]
    for a in range(1, len(q)):
        if q[a] > best:
            best = q[a]
    return best


@piece
def _any_best(q: np.ndarray, rng: Generator) -> tuple[int, float]:
    """The index of a largest entry, each as likely, and that entry."""
    values = numbers(q)
    choice, best, ties = 0, values[0], 1
    for a in range(1, len(values)):
        if values[a] > best:
            choice, best, ties = a, values[a], 1
        elif values[a] == best:
            ties += 1
            if rng.random() * ties < 1:
                choice = a
    return choice, best


@piece
@no_allocation
def epsilon_greedy(q: np.ndarray, epsilon: float, rng: Generator) -> int:
    """With probability epsilon any action, otherwise a best one, with ties broken at random.

    `q` holds the values of the actions in one state. An action valued -inf is illegal.
    """
    values = numbers(q)
    choice, best, maybe_tied = 0, values[0], len(values) > FEW
    if not maybe_tied:  # a first look, which compiles with no branch for the processor to guess
        for a in range(1, len(values)):
            maybe_tied |= values[a] == best
            choice = a if values[a] > best else choice
            best = values[a] if values[a] > best else best
    if maybe_tied:
        choice, best = _any_best(q, rng)
    if not abs(best) < HUGE:
        raise Diverged(BLEW_UP)
    if epsilon > 0.0 and rng.random() < epsilon:
        choice = int(rng.random() * len(q))
        while q[unsigned(choice)] == -np.inf:
            choice = int(rng.random() * len(q))
    return choice


@piece
def play(
    env: Environment, policy: np.ndarray, rng: Generator
) -> tuple[list[Any], list[int], list[float], bool]:
    """One episode: states S[0..T], actions A[0..T-1], rewards R[0..T-1], and whether it terminated.

    R[t] is the reward for action A[t], which the equations call R_{t+1}.
    """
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
