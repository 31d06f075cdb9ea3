"""The targets that the algorithms move towards."""

import numpy as np


def discounted_returns(R: list[float], gamma: float) -> np.ndarray:
    """The return G[t] from each step of a complete episode."""
    G, tail = np.empty(len(R)), 0.0
    for t in range(len(R) - 1, -1, -1):
        G[t] = tail = R[t] + gamma * tail
    return G


def lambda_returns(R: list[float], values: np.ndarray, gamma: float, lam: float) -> np.ndarray:
    """The λ-return from each step, where values[t] estimates what follows reward R[t]."""
    G, tail = np.empty(len(R)), values[-1]
    for t in range(len(R) - 1, -1, -1):
        G[t] = tail = R[t] + gamma * ((1 - lam) * values[t] + lam * tail)
    return G
