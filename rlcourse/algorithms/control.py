"""Learning action values w[:, a] · x(s) while acting ε-greedily on them."""

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms import traces
from rlcourse.algorithms.acting import epsilon_greedy
from rlcourse.algorithms.contract import algorithm
from rlcourse.algorithms.returns import reward_window
from rlcourse.env import Environment
from rlcourse.features import Features, nudge, q_hats, v_hat


@algorithm
def semi_gradient_sarsa(
    env: Environment,
    features: Features,
    w: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """One-step semi-gradient Sarsa."""
    q = np.zeros(w.shape[1])  # the action values in the latest state
    for _ in range(episodes):
        s, _ = env.reset()
        q_hats(features, w, s, q)
        a = epsilon_greedy(q, epsilon, rng)
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(a)
            q_hats(features, w, s_next, q)
            a_next = epsilon_greedy(q, epsilon, rng)
            target = r if terminated else r + gamma * q[a_next]
            nudge(features, w[:, a], s, alpha * (target - v_hat(features, w[:, a], s)))
            s, a = s_next, a_next
    return w


@algorithm
def n_step_sarsa(
    env: Environment,
    features: Features,
    w: np.ndarray,
    *,
    n: int,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """n-step semi-gradient Sarsa: the target is n rewards, then the value of the action chosen."""
    rewards = reward_window(n, gamma)  # those that came after step tau
    q = np.zeros(w.shape[1])
    for _ in range(episodes):
        s, _ = env.reset()
        q_hats(features, w, s, q)
        a = epsilon_greedy(q, epsilon, rng)
        S, A, tau = [s], [a], 0  # tau is the oldest step not yet learned from
        over = False
        while not over:
            s, r, terminated, truncated, _ = env.step(a)
            q_hats(features, w, s, q)
            a = epsilon_greedy(q, epsilon, rng)
            S.append(s)
            A.append(a)
            rewards.push(float(r))
            over = terminated or truncated
            while tau < len(S) - (1 if over else n):  # at the end, use what rewards there are
                G = rewards.pop_return(0.0 if terminated else v_hat(features, w[:, a], s))
                w_a = w[:, A[tau]]
                nudge(features, w_a, S[tau], alpha * (G - v_hat(features, w_a, S[tau])))
                tau += 1
    return w


@algorithm
def sarsa_lambda(
    env: Environment,
    features: Features,
    w: np.ndarray,
    *,
    lam: float,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
    replacing: bool = False,
) -> np.ndarray:
    """Sarsa(λ), with accumulating or replacing traces z."""
    q, z = np.zeros(w.shape[1]), traces.no_traces(w)
    for _ in range(episodes):
        s, _ = env.reset()
        traces.traced_values(features, z, s, q)
        a = epsilon_greedy(q, epsilon, rng)
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(a)
            traces.traced_values(features, z, s_next, q)
            a_next = epsilon_greedy(q, epsilon, rng)
            target = r if terminated else r + gamma * q[a_next]
            delta = target - traces.traced_value(features, z, s, a)
            traces.mark(features, z, s, a, replacing)  # z[:, a] += x(s)
            traces.update(z, alpha * delta, gamma * lam)  # w += α δ z, then z *= γ λ
            s, a = s_next, a_next
        traces.clear(z)
    return w
