"""Choosing among the arms of a bandit. Each learner returns the arms that it pulled, in order."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.algorithms.acting import epsilon_greedy
from rlcourse.engine.contract import algorithm_with
from rlcourse.env import Environment


def _check(arguments: dict[str, Any]) -> None:
    arms = int(arguments["env"].action_space.n)
    if validate.whole("arms", arguments["arms"]) != arms:
        raise ValueError(f"arms is {arguments['arms']}, but the bandit has {arms}")
    arguments["arms"] = arms
    validate.whole("steps", arguments["steps"], 0, 10**8)  # each is kept
    for name in arguments.keys() & {"initial", "par"}:
        arguments[name] = validate.number(name, arguments[name])


def pull(env: Environment, a: int) -> float:
    """The reward for one pull of an arm."""
    _, r, terminated, truncated, _ = env.step(a)
    if terminated or truncated:
        raise ValueError("the episode ended, but a bandit goes on for ever: use Env(Bandit(means))")
    return float(r)


@algorithm_with(_check)
def epsilon_greedy_bandit(
    env: Environment, arms: int, *, steps: int, epsilon: float, rng: Generator
) -> np.ndarray:
    """Act ε-greedily on each arm's mean reward so far."""
    Q, N, A = np.zeros(arms), np.zeros(arms), np.zeros(steps, np.int64)
    env.reset()
    for t in range(steps):
        A[t] = a = epsilon_greedy(Q, epsilon, rng)
        r = pull(env, a)
        N[a] += 1
        Q[a] += (r - Q[a]) / N[a]
    return A


@algorithm_with(_check)
def optimistic_bandit(
    env: Environment, arms: int, *, steps: int, initial: float, alpha: float, rng: Generator
) -> np.ndarray:
    """Act greedily on estimates that start high, and fall a step at a time."""
    Q, A = np.full(arms, float(initial)), np.zeros(steps, np.int64)
    env.reset()
    for t in range(steps):
        A[t] = a = epsilon_greedy(Q, 0.0, rng)
        r = pull(env, a)
        Q[a] += alpha * (r - Q[a])
    return A


def upper_confidence(Q: np.ndarray, N: np.ndarray, c: float, rng: Generator) -> int:
    """An untried action if there is one, and else one with the highest bound."""
    if N.min() == 0:
        return epsilon_greedy(-N, 0.0, rng)
    return epsilon_greedy(Q + c * np.sqrt(np.log(N.sum()) / N), 0.0, rng)


@algorithm_with(_check)
def ucb_bandit(env: Environment, arms: int, *, steps: int, c: float, rng: Generator) -> np.ndarray:
    """UCB: pull the arm that could plausibly be the best."""
    Q, N, A = np.zeros(arms), np.zeros(arms), np.zeros(steps, np.int64)
    env.reset()
    for t in range(steps):
        A[t] = a = upper_confidence(Q, N, c, rng)
        r = pull(env, a)
        N[a] += 1
        Q[a] += (r - Q[a]) / N[a]
    return A


@algorithm_with(_check)
def thompson_bandit(
    env: Environment, arms: int, *, steps: int, par: float, rng: Generator
) -> np.ndarray:
    """Thompson sampling on each arm's chance of a win: a reward above par."""
    wins, losses, guess = np.zeros(arms), np.zeros(arms), np.zeros(arms)
    A = np.zeros(steps, np.int64)
    env.reset()
    for t in range(steps):
        for b in range(arms):
            guess[b] = rng.beta(1 + wins[b], 1 + losses[b])
        A[t] = a = epsilon_greedy(guess, 0.0, rng)
        r = pull(env, a)
        wins[a] += r > par
        losses[a] += r <= par
    return A
