"""The backward view of TD(λ) in the one form that equals the forward view exactly."""

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import sample
from rlcourse.algorithms.contract import algorithm
from rlcourse.env import Environment
from rlcourse.features import Features, nudge, v_hat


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
    for _ in range(episodes):
        z, change = np.zeros(len(w)), np.zeros(len(w))
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            target = r if terminated else r + gamma * v_hat(features, w, s_next)
            delta = target - v_hat(features, w, s)
            nudge(features, z, s, 1.0)  # z += x(s)
            for i in range(len(w)):
                change[i] += alpha * delta * z[i]
                z[i] *= gamma * lam
            s = s_next
        w += change
    return w
