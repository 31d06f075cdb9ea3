"""Planning that is steered by counts, towards what has been tried least."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import epsilon_greedy, highest
from rlcourse.algorithms.bandits import upper_confidence
from rlcourse.algorithms.returns import discounted_returns
from rlcourse.engine.contract import algorithm_with
from rlcourse.engine.primitives import illegal_in
from rlcourse.env import Environment


def _check_legal(arguments: dict[str, Any]) -> None:
    if illegal_in(arguments["env"]) is not None or np.isinf(arguments["q"]).any():
        raise ValueError("this method tries every action, so none may be illegal or valued -inf")


def _check_discounted(arguments: dict[str, Any]) -> None:
    _check_legal(arguments)
    if arguments["gamma"] == 1:
        raise ValueError("gamma must be below 1, or a bonus at every step has no finite value")


@algorithm_with(_check_discounted)
def plan_with_bonus(
    env: Environment, q: np.ndarray, *, episodes: int, c: float, gamma: float, rng: Generator
) -> np.ndarray:
    """Plan on a deterministic model, in which seldom-tried pairs pay a bonus."""
    N, R = np.zeros(q.shape), np.zeros(q.shape)
    S_next, ends = np.zeros(q.shape, np.int64), np.zeros(q.shape, np.bool_)
    q[:] = c / (1 - gamma)  # an untried pair might pay the full bonus for ever
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            a = epsilon_greedy(q[s], 0.0, rng)
            s_next, r, terminated, truncated, _ = env.step(a)
            N[s, a] += 1
            R[s, a], S_next[s, a], ends[s, a] = r, s_next, terminated
            s = s_next
        for _ in range(len(q)):  # enough sweeps for news to cross every state
            for s, a in np.ndindex(q.shape):
                if N[s, a] > 0:
                    later = 0.0 if ends[s, a] else highest(q[S_next[s, a]])
                    q[s, a] = R[s, a] + c / np.sqrt(N[s, a] + 1) + gamma * later
    return q


@algorithm_with(_check_legal)
def mcts(
    env: Environment, q: np.ndarray, *, episodes: int, c: float, gamma: float, rng: Generator
) -> np.ndarray:
    """Monte Carlo tree search from the start of env, which is the simulator."""
    N, in_tree = np.zeros(q.shape), np.zeros(len(q), np.bool_)
    for _ in range(episodes):
        s, _ = env.reset()
        path, R = [], []
        grown = terminated = truncated = False
        while not (terminated or truncated):
            if grown:
                a = int(rng.random() * q.shape[1])  # roll out
            else:
                grown = not in_tree[s]
                in_tree[s] = True  # expand, if s is new
                a = upper_confidence(q[s], N[s], c, rng)  # select
                path.append((s, a))
            s, r, terminated, truncated, _ = env.step(a)
            R.append(r)
        G = discounted_returns(R, gamma)
        for t, (s, a) in enumerate(path):  # back up
            N[s, a] += 1
            q[s, a] += (G[t] - q[s, a]) / N[s, a]
    return q
