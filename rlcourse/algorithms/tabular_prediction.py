"""Estimating a table of state values v[s] for a given policy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.algorithms.acting import play, sample
from rlcourse.algorithms.returns import discounted_returns
from rlcourse.engine.contract import algorithm, algorithm_with
from rlcourse.env import Environment


@algorithm
def every_visit_mc(
    env: Environment,
    policy: np.ndarray,
    v: np.ndarray,
    *,
    episodes: int,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """v[s] becomes the mean of the returns that follow all visits to s."""
    visits = np.zeros(len(v))
    for _ in range(episodes):
        S, _, R, terminated = play(env, policy, rng)
        if terminated:  # an episode that was cut off has no return
            for t, G in enumerate(discounted_returns(R, gamma)):
                visits[S[t]] += 1
                v[S[t]] += (G - v[S[t]]) / visits[S[t]]
    return v


@algorithm
def first_visit_mc(
    env: Environment,
    policy: np.ndarray,
    v: np.ndarray,
    *,
    episodes: int,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """v[s] becomes the mean of the returns that follow each episode's first visit to s."""
    visits, last_seen = np.zeros(len(v)), np.full(len(v), -1)
    for episode in range(episodes):
        S, _, R, terminated = play(env, policy, rng)
        if terminated:  # an episode that was cut off has no return
            for t, G in enumerate(discounted_returns(R, gamma)):
                if last_seen[S[t]] < episode:
                    last_seen[S[t]] = episode
                    visits[S[t]] += 1
                    v[S[t]] += (G - v[S[t]]) / visits[S[t]]
    return v


@algorithm
def td0(
    env: Environment,
    policy: np.ndarray,
    v: np.ndarray,
    *,
    episodes: int,
    alpha: float,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """TD(0): after each step, move v[s] towards the reward plus the next state's value."""
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            s_next, r, terminated, truncated, _ = env.step(sample(policy[s], rng))
            target = r if terminated else r + gamma * v[s_next]
            v[s] += alpha * (target - v[s])
            s = s_next
    return v


class Transitions(NamedTuple):
    """Stored steps, one array for each field."""

    s: np.ndarray
    a: np.ndarray
    r: np.ndarray
    s_next: np.ndarray
    terminated: np.ndarray


@algorithm
def record(env: Environment, policy: np.ndarray, *, episodes: int, rng: Generator) -> Transitions:
    """Play some episodes and store every step."""
    s, a, r, s_next, ends = [], [], [], [], []
    for _ in range(episodes):
        S, A, R, terminated = play(env, policy, rng)
        for t in range(len(R)):
            s.append(S[t])
            a.append(A[t])
            r.append(R[t])
            s_next.append(S[t + 1])
            ends.append(terminated and t == len(R) - 1)
    return Transitions(np.array(s), np.array(a), np.array(r), np.array(s_next), np.array(ends))


def _check_stored(arguments: dict[str, Any]) -> None:
    v = arguments["v"]
    arguments["v"] = v = validate.table("v", v, (np.size(v),), "one for each state")
    s, a, r, s_next, terminated = map(np.asarray, arguments["stored"])
    if not s.size or {field.shape for field in (s, a, r, s_next, terminated)} != {(s.size,)}:
        raise ValueError("stored must hold five arrays of one length, with at least one step")
    s, s_next = (validate.states("stored", states, len(v)) for states in (s, s_next))
    arguments["stored"] = Transitions(s, a, r.astype(float), s_next, terminated.astype(bool))


@algorithm_with(_check_stored)
def td0_from_stored(
    stored: Transitions, v: np.ndarray, *, updates: int, alpha: float, gamma: float, rng: Generator
) -> np.ndarray:
    """TD(0) on stored steps, drawn at random with replacement."""
    for _ in range(updates):
        i = int(rng.random() * len(stored.s))
        s, r, s_next = stored.s[i], stored.r[i], stored.s_next[i]
        target = r if stored.terminated[i] else r + gamma * v[s_next]
        v[s] += alpha * (target - v[s])
    return v
