"""Policy gradient: learn a softmax policy from the returns of whole episodes.

Departures from Williams (1992) and the boxes in Sutton and Barto, chapter 13: the weights move once
an episode, by Adam, with a step size that falls to 0; and step t's gradient is not multiplied by
gamma ** t. An episode cut off by a time limit counts as ended, so what is maximised is the return
within the limit. Skipping such episodes, as Monte Carlo prediction does, would leave a policy that
is meant to survive only its failures to learn from.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.algorithms.acting import highest, sample
from rlcourse.algorithms.deep import adam, check_network, falling, observe
from rlcourse.algorithms.returns import discounted_returns
from rlcourse.engine.contract import algorithm_with
from rlcourse.engine.marks import may_run_long
from rlcourse.env import Environment
from rlcourse.errors import BLEW_UP, HUGE, Diverged
from rlcourse.network import Network, backward, forward, workspace


def action_probabilities(
    net: Network, w: np.ndarray, x: np.ndarray, units: np.ndarray, pi: np.ndarray
) -> None:
    """Fill pi with the softmax of the network's outputs."""
    forward(net, w, x, units, pi)
    top, total = highest(pi), 0.0
    if not abs(top) < HUGE:
        raise Diverged(BLEW_UP)
    for a in range(len(pi)):
        pi[a] = np.exp(pi[a] - top)  # less the top, so that exp cannot overflow
        total += pi[a]
    for a in range(len(pi)):
        pi[a] /= total


@may_run_long
def play_softmax(
    env: Environment, net: Network, w: np.ndarray, scale: np.ndarray, rng: Generator
) -> tuple[list[np.ndarray], list[int], list[float]]:
    """One episode: the network's inputs X[t], the actions A[t] and their rewards R[t]."""
    units, pi = workspace(net), np.zeros(net.outputs)
    s, _ = env.reset()
    X, A, R = [], [], []
    while True:
        x = np.empty(net.inputs)
        observe(s, scale, x)
        action_probabilities(net, w, x, units, pi)
        a = sample(pi, rng)
        s, r, terminated, truncated, _ = env.step(a)
        X.append(x)
        A.append(a)
        R.append(float(r))
        if terminated or truncated:
            return X, A, R


def score(pi: np.ndarray, a: int, amount: float) -> None:
    """Replace pi with amount times the gradient of log pi[a] with respect to the preferences."""
    for b in range(len(pi)):
        pi[b] = amount * ((b == a) - pi[b])


@algorithm_with(check_network)
def reinforce(
    env: Environment,
    net: Network,
    w: np.ndarray,
    *,
    scale: np.ndarray,
    episodes: int,
    alpha: float,
    gamma: float,
    rng: Generator,
) -> np.ndarray:
    """REINFORCE: make each action likelier in proportion to the return that followed it."""
    units, pi = workspace(net), np.zeros(net.outputs)
    g, moments = np.zeros(len(w)), np.zeros((2, len(w)))
    for episode in range(1, episodes + 1):
        X, A, R = play_softmax(env, net, w, scale, rng)
        G = discounted_returns(R, gamma)
        for t in range(len(R)):
            action_probabilities(net, w, X[t], units, pi)
            score(pi, A[t], G[t])
            backward(net, w, X[t], units, pi, g)  # g += G[t] ∇ log π(A[t] | X[t])
        adam(w, g, moments, episode, falling(alpha, episode, episodes))
    return w


def _check_both(arguments: dict[str, Any]) -> None:
    check_network(arguments)
    check_network(arguments, "v_net", "v_w", outputs=1)


@algorithm_with(_check_both)
def reinforce_with_baseline(
    env: Environment,
    net: Network,
    w: np.ndarray,
    v_net: Network,
    v_w: np.ndarray,
    *,
    scale: np.ndarray,
    episodes: int,
    alpha: float,
    beta: float,
    gamma: float,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """REINFORCE on the return less a learned state value, whose step size is beta."""
    units, pi = workspace(net), np.zeros(net.outputs)
    g, moments = np.zeros(len(w)), np.zeros((2, len(w)))
    v_units, v = workspace(v_net), np.zeros(1)
    v_g, v_moments = np.zeros(len(v_w)), np.zeros((2, len(v_w)))
    for episode in range(1, episodes + 1):
        X, A, R = play_softmax(env, net, w, scale, rng)
        G = discounted_returns(R, gamma)
        for t in range(len(R)):
            forward(v_net, v_w, X[t], v_units, v)
            v[0] = delta = G[t] - v[0]
            backward(v_net, v_w, X[t], v_units, v, v_g)  # v_g += δ ∇ v(X[t])
            action_probabilities(net, w, X[t], units, pi)
            score(pi, A[t], delta)
            backward(net, w, X[t], units, pi, g)  # g += δ ∇ log π(A[t] | X[t])
        adam(w, g, moments, episode, falling(alpha, episode, episodes))
        adam(v_w, v_g, v_moments, episode, beta)
    return w, v_w
