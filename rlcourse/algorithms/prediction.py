"""Estimating state values x(s) · w for a given policy. With `one_hot` features, w is a table."""

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import play, sample
from rlcourse.algorithms.returns import discounted_returns, lambda_returns
from rlcourse.engine.contract import algorithm
from rlcourse.env import Environment
from rlcourse.features import Features


@algorithm
def gradient_mc(
    env: Environment,
    policy: np.ndarray,
    features: Features,
    w: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """Gradient Monte Carlo: a gradient step towards the return from each visited state."""
    for _ in range(episodes):
        S, _, R, terminated = play(env, policy, rng)
        if terminated:  # an episode that was cut off has no return
            for t, G in enumerate(discounted_returns(R, gamma)):
                x = features(S[t])
                w += alpha * (G - x @ w) * x
    return w


@algorithm
def semi_gradient_td(
    env: Environment,
    policy: np.ndarray,
    features: Features,
    w: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """Semi-gradient TD(0): the target depends on w, but is treated as a constant."""
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        terminated = truncated = False
        while not (terminated or truncated):
            s, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            x_next = features(s)
            target = r if terminated else r + gamma * (x_next @ w)
            w += alpha * (target - x @ w) * x
            x = x_next
    return w


@algorithm
def n_step_td(
    env: Environment,
    policy: np.ndarray,
    features: Features,
    w: np.ndarray,
    *,
    n: int,
    episodes: int,
    alpha: float,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """n-step TD: the target is n rewards, then the value of the state reached."""
    for _ in range(episodes):
        s, _ = env.reset()
        S, R = [s], []
        tau, over = 0, False  # tau is the oldest step not yet learned from
        while not over:
            s, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            S.append(s)
            R.append(r)
            over = terminated or truncated
            while len(R) - tau >= (1 if over else n):  # at the end, use what rewards there are
                G = 0.0 if terminated else features(s) @ w
                for t in range(len(R) - 1, tau - 1, -1):
                    G = R[t] + gamma * G
                x = features(S[tau])
                w += alpha * (G - x @ w) * x
                tau += 1
    return w


@algorithm
def lambda_return_td(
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
    """Forward-view TD(λ): after each episode, step towards the λ-return from each state.

    Every error is computed from the weights as they were during the episode.
    """
    for _ in range(episodes):
        S, _, R, terminated = play(env, policy, rng)
        values = np.array([features(s) @ w for s in S])
        if terminated:
            values[-1] = 0.0
        for t, G in enumerate(lambda_returns(R, values[1:], gamma, lam)):
            x = features(S[t])
            w += alpha * (G - values[t]) * x
    return w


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
    """Backward-view TD(λ), offline: its changes have no effect until the episode ends."""
    z = np.zeros_like(w)
    for _ in range(episodes):
        z[:] = 0
        w_old = w.copy()
        s, _ = env.reset()
        x = features(s)
        terminated = truncated = False
        while not (terminated or truncated):
            s, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            x_next = features(s)
            target = r if terminated else r + gamma * (x_next @ w_old)
            delta = target - x @ w_old
            z += x
            w += alpha * delta * z
            z *= gamma * lam
            x = x_next
    return w


@algorithm
def td_lambda(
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
    replacing: bool = False,
) -> np.ndarray:
    """Backward-view TD(λ): each TD error updates all recent states, through their traces z."""
    z = np.zeros_like(w)
    for _ in range(episodes):
        z[:] = 0
        s, _ = env.reset()
        x = features(s)
        terminated = truncated = False
        while not (terminated or truncated):
            s, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            x_next = features(s)
            target = r if terminated else r + gamma * (x_next @ w)
            delta = target - x @ w
            if replacing:
                z[x != 0] = 0
            z += x
            w += alpha * delta * z
            z *= gamma * lam
            x = x_next
    return w
