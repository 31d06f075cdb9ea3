"""Q-learning with a network, a replay memory and a target network.

Departures from Mnih and others (2015): the network has one hidden layer and sees the state, not
pixels; Adam replaces RMSProp, with a step size that falls to 0; epsilon is constant; neither
rewards nor TD errors are clipped; and there is an update at every step, from the very first.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.algorithms.acting import epsilon_greedy, highest
from rlcourse.algorithms.deep import adam, check_network, falling, observe
from rlcourse.engine.contract import algorithm_with
from rlcourse.engine.marks import may_run_long
from rlcourse.env import Environment
from rlcourse.network import Network, backward, forward, workspace


class Memory(NamedTuple):
    """Stored steps, one to a row, with the states as the network sees them."""

    x: np.ndarray
    a: np.ndarray
    r: np.ndarray
    x_next: np.ndarray
    terminated: np.ndarray


def empty_memory(size: int, inputs: int) -> Memory:
    """Room for `size` steps."""
    x, x_next = np.zeros((size, inputs)), np.zeros((size, inputs))
    return Memory(x, np.zeros(size, np.int64), np.zeros(size), x_next, np.zeros(size, np.bool_))


@may_run_long
def replay(
    net: Network,
    w: np.ndarray,
    w_target: np.ndarray,
    D: Memory,
    filled: int,
    batch: int,
    gamma: float,
    g: np.ndarray,
    rng: Generator,
) -> None:
    """Add δ ∇ q(x, a) to g for each of `batch` steps, drawn from the filled rows of D."""
    units, q, dq = workspace(net), np.zeros(net.outputs), np.zeros(net.outputs)
    for _ in range(batch):
        k = int(rng.random() * filled)
        forward(net, w_target, D.x_next[k], units, q)
        target = D.r[k] if D.terminated[k] else D.r[k] + gamma * highest(q)
        forward(net, w, D.x[k], units, q)
        dq[D.a[k]] = target - q[D.a[k]]  # δ for the action taken, and 0 for the others
        backward(net, w, D.x[k], units, dq, g)
        dq[D.a[k]] = 0.0


def _check(arguments: dict[str, Any]) -> None:
    check_network(arguments)
    limits = {"memory": 10**8 // arguments["net"].inputs, "batch": 10**5, "sync": 10**12}
    for name, most in limits.items():
        arguments[name] = validate.whole(name, arguments[name], most=most)


@algorithm_with(_check)
def dqn(
    env: Environment,
    net: Network,
    w: np.ndarray,
    *,
    scale: np.ndarray,
    steps: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    memory: int,
    batch: int,
    sync: int,
    rng: Generator,
) -> np.ndarray:
    """DQN: replay from the last `memory` steps, and renew the target network every `sync`."""
    D, w_target = empty_memory(memory, net.inputs), w.copy()
    units, q = workspace(net), np.zeros(net.outputs)
    g, moments = np.zeros(len(w)), np.zeros((2, len(w)))
    s, _ = env.reset()
    for t in range(1, steps + 1):
        i = (t - 1) % memory  # once the memory is full, the oldest step makes way
        observe(s, scale, D.x[i])
        forward(net, w, D.x[i], units, q)
        D.a[i] = a = epsilon_greedy(q, epsilon, rng)
        s, r, terminated, truncated, _ = env.step(a)
        D.r[i], D.terminated[i] = r, terminated
        observe(s, scale, D.x_next[i])
        replay(net, w, w_target, D, min(t, memory), batch, gamma, g, rng)
        adam(w, g, moments, t, falling(alpha, t, steps))
        if t % sync == 0:
            w_target = w.copy()
        if terminated or truncated:
            s, _ = env.reset()
    return w
