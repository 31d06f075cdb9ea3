"""Stochastic gradient descent on given examples: one step for each state and target, in order."""

from typing import Any

import numpy as np

from rlcourse import validate
from rlcourse.engine.contract import algorithm_with, check_weights
from rlcourse.features import Features, as_rows
from rlcourse.network import Network, backward, forward, mlp, workspace


def _check_targets(arguments: dict[str, Any]) -> None:
    shape = (len(arguments["states"]),)
    arguments["targets"] = validate.table("targets", arguments["targets"], shape, "one a state")


def _check_linear(arguments: dict[str, Any]) -> None:
    check_weights(arguments)
    arguments["states"] = as_rows(arguments["features"], arguments["states"])[0]
    _check_targets(arguments)


def _check_network(arguments: dict[str, Any]) -> None:
    arguments["net"] = net = mlp(*arguments["net"])
    states = arguments["states"]
    if net.outputs != 1:
        raise ValueError(f"a network for state values needs one output, not {net.outputs}")
    arguments["w"] = net.weights(arguments["w"])
    arguments["states"] = validate.table("states", states, (len(states), net.inputs), "a row each")
    _check_targets(arguments)


@algorithm_with(_check_linear)
def linear_sgd(
    features: Features, w: np.ndarray, states: np.ndarray, targets: np.ndarray, *, alpha: float
) -> np.ndarray:
    """For each example, w += α (target - w · x(s)) x(s)."""
    for t, s in enumerate(states):
        x = features(s)
        w += alpha * (targets[t] - x @ w) * x
    return w


@algorithm_with(_check_network)
def network_sgd(
    net: Network, w: np.ndarray, states: np.ndarray, targets: np.ndarray, *, alpha: float
) -> np.ndarray:
    """For each example, w += α (target - y) ∇y, where y is the network's output."""
    units, y, amount = workspace(net), np.zeros(1), np.zeros(1)
    for t, s in enumerate(states):
        forward(net, w, s, units, y)
        amount[0] = alpha * (targets[t] - y[0])
        backward(net, w, s, units, amount, w)
    return w
