"""Estimating state values w · x(s) for a given policy. With `one_hot` features, w is a table."""

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms import traces
from rlcourse.algorithms.acting import play, sample
from rlcourse.algorithms.contract import algorithm
from rlcourse.algorithms.returns import discounted_returns, lambda_returns, reward_window
from rlcourse.env import Environment
from rlcourse.features import Features, nudge, v_hat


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
                nudge(features, w, S[t], alpha * (G - v_hat(features, w, S[t])))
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
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            target = r if terminated else r + gamma * v_hat(features, w, s_next)
            nudge(features, w, s, alpha * (target - v_hat(features, w, s)))
            s = s_next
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
    rewards = reward_window(n, gamma)  # those that came after step tau
    for _ in range(episodes):
        s, _ = env.reset()
        S, tau = [s], 0  # tau is the oldest step not yet learned from
        over = False
        while not over:
            s, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            S.append(s)
            rewards.push(float(r))
            over = terminated or truncated
            while tau < len(S) - (1 if over else n):  # at the end, use what rewards there are
                G = rewards.pop_return(0.0 if terminated else v_hat(features, w, s))
                nudge(features, w, S[tau], alpha * (G - v_hat(features, w, S[tau])))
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
        values = np.array([v_hat(features, w, s) for s in S])
        if terminated:
            values[-1] = 0.0
        for t, G in enumerate(lambda_returns(R, values[1:], gamma, lam)):
            nudge(features, w, S[t], alpha * (G - values[t]))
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
    z = traces.no_traces(w)
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            target = r if terminated else r + gamma * traces.traced_value(features, z, s_next, 0)
            delta = target - traces.traced_value(features, z, s, 0)
            traces.mark(features, z, s, 0, replacing)  # z += x(s)
            traces.update(z, alpha * delta, gamma * lam)  # w += α δ z, then z *= γ λ
            s = s_next
        traces.clear(z)
    return w
