"""Small finite tasks, and the models inside Gymnasium's toy-text environments."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from scipy import sparse
from scipy.sparse import csgraph

from rlcourse import validate
from rlcourse.mdp import MDP, from_outcomes

PRIORITIES = (1, 2, 4, 8)
HARMLESS = (  # wrappers that change no state and no reward
    gymnasium.Wrapper,
    wrappers.HumanRendering,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
)


def failure_example() -> MDP:
    """One choice: from state 0, action 0 pays 1 and action 1 pays 2. Both end the episode."""
    return MDP([[[0, 1], [0, 1]], [[0, 1], [0, 1]]], [[1, 2], [0, 0]], terminal=[1])


def random_walk(n: int = 19, *, jump: int = 1, left_reward: float = -1.0) -> MDP:
    """States 1 to n in a row, starting in the middle. States 0 and n + 1 are terminal.

    Action 0 goes left and action 1 right, by 1 to `jump` states, each as likely. Passing the left
    edge pays `left_reward` and passing the right edge pays 1. Under the uniform policy,
    `random_walk(1000, jump=100)` is the 1000-state walk (Sutton and Barto, example 9.1).
    """
    n = validate.whole("n", n, most=10**7)
    jump = validate.whole("jump", jump, most=10**8 // n)
    moves = np.array([[-1], [1]]) * np.arange(1, jump + 1)
    lands = (np.arange(n + 2)[:, None, None] + moves).clip(0, n + 1)
    pays = (lands == n + 1) + validate.number("left_reward", left_reward) * (lands == 0)
    return MDP(*from_outcomes(lands, 1 / jump, pays), start=(n + 1) // 2, terminal=[0, n + 1])


def access_control(servers: int = 10, p: float = 0.06) -> MDP:
    """The access-control queue (Sutton and Barto, example 10.2). It never ends.

    State 4 * free + k has `free` idle servers and a customer who pays 1, 2, 4 or 8 for k = 0 to 3,
    so `values.reshape(servers + 1, 4)` is a table by free servers and priority. Action 0 rejects.
    Action 1 accepts, which is a rejection too if no server is free. Then each busy server, the one
    just assigned included, becomes free with probability p.
    """
    servers, p = validate.whole("servers", servers, most=500), validate.fraction("p", p)
    frees = np.zeros((servers + 1, servers + 1))
    for idle, after in zip(*np.triu_indices(servers + 1), strict=True):
        busy, freed = int(servers - idle), int(after - idle)
        frees[idle, after] = math.comb(busy, freed) * p**freed * (1 - p) ** (busy - freed)
    free, priority = np.divmod(np.arange(4 * (servers + 1)), 4)
    served = np.outer(free > 0, [0, 1])
    P = frees[free[:, None] - served].repeat(4, axis=2) / 4
    return MDP(P, served * np.take(PRIORITIES, priority)[:, None], start=(free == servers) / 4)


def _refuse_changed_dynamics(env: Any) -> None:
    """The table describes only the innermost environment, and only as Gymnasium wrote it."""
    layer, culprit = env, None
    while isinstance(layer, gymnasium.Wrapper):
        if _author(layer, "step") not in HARMLESS or _author(layer, "reset") not in HARMLESS:
            culprit = f"the wrapper {type(layer).__name__}"
        layer = layer.env
    toys = [cls for cls in type(layer).__mro__ if cls.__module__.startswith("gymnasium.envs")]
    if toys and not {_author(layer, "step"), _author(layer, "reset")} <= {*toys}:
        culprit = f"the subclass {type(layer).__name__}"
    if getattr(layer, "fickle_passenger", False):
        culprit = "fickle_passenger=True"
    if culprit:
        raise ValueError(
            f"{culprit} may change what happens, and the environment's table of transitions does "
            "not show it. For the model without it, leave it out; or build your own with MDP"
        )


def _author(thing: Any, method: str) -> type:
    """The class that defines one of an object's methods."""
    return next((cls for cls in type(thing).__mro__ if method in vars(cls)), object)


def from_gymnasium(env: Any) -> MDP:
    """The model of a toy-text environment such as FrozenLake-v1, without its time limit."""
    inner = getattr(env, "unwrapped", None)
    if inner is None or not hasattr(inner, "P") or not hasattr(inner, "initial_state_distrib"):
        raise ValueError(
            f"{env} has no table of transitions. Pass a toy-text environment, "
            'such as gymnasium.make("FrozenLake-v1")'
        )
    _refuse_changed_dynamics(env)
    S, A, start = len(inner.P), len(inner.P[0]), inner.initial_state_distrib
    rows = [inner.P[s][a] for s in range(S) for a in range(A)]
    chance, lands, pays, ends = map(np.array, zip(*(o for row in rows for o in row), strict=True))
    first = np.cumsum([0, *map(len, rows)])
    terminal = np.unique(lands[ends & (chance > 0)])

    leaves = np.repeat(np.arange(S * A) // A, np.diff(first))
    goes_on = ~ends & (chance > 0)
    graph = sparse.csr_array((chance[goes_on], (leaves[goes_on], lands[goes_on])), (S, S))
    distance = csgraph.dijkstra(graph, indices=np.flatnonzero(start), min_only=True)
    for s in terminal[np.isfinite(distance[terminal])][:1]:
        raise ValueError(f"entering state {s} ends some episodes but not others")
    P = sparse.csr_array((chance, lands, first), (S * A, S))
    return MDP(P, pays, start=start, terminal=terminal)
