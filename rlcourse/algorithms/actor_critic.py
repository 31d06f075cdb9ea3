"""An actor, which is a table of preferences w[s, a], taught by a critic v[s].

As in `reinforce`, step t's gradient is not multiplied by gamma ** t. Departures from PPO (Schulman
and others, 2017): tables for networks, plain steps on the whole batch, no entropy bonus, advantages
that are not rescaled, and a numerical slope where a framework would differentiate.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.algorithms.acting import highest, play
from rlcourse.engine.contract import algorithm_with
from rlcourse.engine.primitives import illegal_in
from rlcourse.env import Environment


def softmax_policy(w: np.ndarray) -> np.ndarray:
    """The probabilities policy[s, a] for preferences w[s, a]. One of -inf is never chosen."""
    policy = np.empty(w.shape)
    for s in range(len(w)):
        top, total = highest(w[s]), 0.0
        for a in range(w.shape[1]):
            policy[s, a] = np.exp(w[s, a] - top)  # less the top, so that exp cannot overflow
            total += policy[s, a]
        for a in range(w.shape[1]):
            policy[s, a] /= total
    return policy


def gae(
    S: list[int], R: list[float], terminated: bool, v: np.ndarray, gamma: float, lam: float
) -> np.ndarray:
    """Each step's advantage: the TD errors from there on, fading by γλ."""
    advantages, tail = np.empty(len(R)), 0.0
    v_next = 0.0 if terminated else v[S[-1]]
    for t in range(len(R) - 1, -1, -1):
        delta = R[t] + gamma * v_next - v[S[t]]
        advantages[t] = tail = delta + gamma * lam * tail
        v_next = v[S[t]]
    return advantages


def add_score(w: np.ndarray, pi: np.ndarray, a: int, amount: float) -> None:
    """Add amount times the gradient of log pi[a] to one state's preferences."""
    for b in range(len(w)):
        w[b] += amount * ((b == a) - pi[b])


def _check(arguments: dict[str, Any]) -> None:
    env = arguments["env"]
    shape = len(arguments["v"]), int(env.action_space.n)
    arguments["w"] = w = validate.table("w", arguments["w"], shape, "states by actions")
    if (illegal := illegal_in(env)) is not None:
        w[illegal] = -np.inf  # never chosen
    for s in np.flatnonzero(~np.isfinite(w.max(axis=1)))[:1]:
        raise ValueError(f"w's highest preference in state {s} must be finite")


@algorithm_with(_check)
def gae_actor_critic(
    env: Environment,
    w: np.ndarray,
    v: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    beta: float,
    gamma: float,
    lam: float,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """After each episode, the actor w and the critic v both learn from its advantages."""
    for _ in range(episodes):
        policy = softmax_policy(w)
        S, A, R, terminated = play(env, policy, rng)
        for t, advantage in enumerate(gae(S, R, terminated, v, gamma, lam)):
            add_score(w[S[t]], policy[S[t]], A[t], alpha * advantage)
            v[S[t]] += beta * advantage
    return w, v


def clipped_objective(ratio: float, advantage: float, clip: float) -> float:
    """One step's share of PPO's objective. With clip = inf, it is not clipped."""
    return min(ratio * advantage, min(max(ratio, 1 - clip), 1 + clip) * advantage)


def _check_ppo(arguments: dict[str, Any]) -> None:
    _check(arguments)
    for name in ("batch", "epochs"):
        arguments[name] = validate.whole(name, arguments[name], most=10**6)
    clip = arguments["clip"]
    arguments["clip"] = np.inf if clip == np.inf else validate.size("clip", clip)


@algorithm_with(_check_ppo)
def ppo(
    env: Environment,
    w: np.ndarray,
    v: np.ndarray,
    *,
    updates: int,
    batch: int,
    epochs: int,
    clip: float,
    alpha: float,
    beta: float,
    gamma: float,
    lam: float,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """PPO: play `batch` episodes, then climb their objective `epochs` times."""
    for _ in range(updates):
        old, steps = softmax_policy(w), []
        for _ in range(batch):
            S, A, R, terminated = play(env, old, rng)
            for t, advantage in enumerate(gae(S, R, terminated, v, gamma, lam)):
                steps.append((S[t], A[t], advantage))
                v[S[t]] += beta * advantage
        for _ in range(epochs):
            policy = softmax_policy(w)
            for s, a, advantage in steps:
                ratio = policy[s, a] / old[s, a]
                up = clipped_objective(ratio * (1 + 1e-4), advantage, clip)
                down = clipped_objective(ratio * (1 - 1e-4), advantage, clip)
                slope = (up - down) / 2e-4  # with respect to log policy[s, a]
                add_score(w[s], policy[s], a, alpha * slope / batch)
    return w, v
