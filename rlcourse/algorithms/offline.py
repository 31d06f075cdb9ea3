"""The backward view of TD(λ) in the one form that equals the forward view exactly."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import sample
from rlcourse.algorithms.contract import algorithm
from rlcourse.compiler import piece, unsigned
from rlcourse.env import Environment
from rlcourse.features import Features, nudge, v_hat


class Met(NamedTuple):
    """The features that have been active so far in an episode."""

    flags: np.ndarray
    indices: np.ndarray
    total: np.ndarray

    @piece
    def so_far(self, features: Features, s: Any) -> np.ndarray:
        """Their indices, now that the episode has reached s."""
        for k in range(features.n_active()):
            i = unsigned(features.active(s, k)[0])
            if not self.flags[i]:
                self.flags[i], self.indices[self.total[0]] = True, i
                self.total[0] += 1
        return self.indices[: self.total[0]]

    @piece
    def forget(self) -> np.ndarray:
        """Their indices, for the last time."""
        met, self.total[0] = self.indices[: self.total[0]], 0
        for i in met:
            self.flags[i] = False
        return met


@piece
def none_met(size: int) -> Met:
    """Room for so many features."""
    return Met(np.zeros(size, np.bool_), np.empty(size, np.uint64), np.zeros(1, np.int64))


@algorithm
def offline_td_lambda(
    env: Environment,
    policy: np.ndarray,
    features: Features,
    w: np.ndarray,
    *,
    lam: float,
    episodes: int,
    alpha: float,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """Backward-view TD(λ) that saves up its changes until the episode ends."""
    z, change, met = np.zeros(len(w)), np.zeros(len(w)), none_met(len(w))
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            target = r if terminated else r + gamma * v_hat(features, w, s_next)
            delta = target - v_hat(features, w, s)
            nudge(features, z, s, 1.0)  # z += x(s)
            for i in met.so_far(features, s):  # every other trace is still 0
                change[i] += alpha * delta * z[i]
                z[i] *= gamma * lam
            s = s_next
        for i in met.forget():
            w[i] += change[i]
            z[i] = change[i] = 0.0
    return w
