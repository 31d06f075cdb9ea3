"""What the algorithms that train a network share: its input, the Adam step, and their checks."""

from typing import Any

import numpy as np

from rlcourse import validate
from rlcourse.engine.marks import kernel
from rlcourse.network import Network, mlp


def observe(s: Any, scale: np.ndarray, x: np.ndarray) -> None:
    """Fill x with a network's input: the state, with each number divided by its typical size."""
    for i in range(len(x)):
        x[i] = s[i] / scale[i]


def falling(alpha: float, t: int, total: int) -> float:
    """The step size for update t of `total`. It falls from alpha to 0, so that a run settles."""
    return alpha * (1 - (t - 1) / total)


@kernel
def adam(w: np.ndarray, g: np.ndarray, moments: np.ndarray, t: int, alpha: float) -> None:
    """Take Adam's t-th step along g (Kingma and Ba, 2015), and clear g for the next sum.

    Each weight moves by alpha times its recent mean gradient over their root mean square.
    """
    mean, square = moments[0], moments[1]
    size, unbias = alpha / (1 - 0.9 ** float(t)), 1 / (1 - 0.999 ** float(t))
    for i in range(len(w)):
        gradient = g[i] + 1e-100  # keeps idle weights' moments clear of slow, subnormal numbers
        mean[i] = 0.9 * mean[i] + 0.1 * gradient
        square[i] = 0.999 * square[i] + 0.001 * gradient * gradient
        w[i] += size * mean[i] / (np.sqrt(unbias * square[i]) + 1e-8)
        g[i] = 0.0


def check_network(
    arguments: dict[str, Any], net: str = "net", w: str = "w", outputs: int | None = None
) -> None:
    """Refuse a network, weights or scale that do not fit the environment."""
    env, network = arguments["env"], arguments[net]
    if not isinstance(network, Network):
        raise TypeError(f"{net} must be a network such as mlp(4, 32, 2), not {network!r}")
    arguments[net] = network = mlp(*network)
    if env.observation_space.shape != (network.inputs,):
        raise ValueError(
            f"{net} takes states of {network.inputs} numbers, "
            f"but the environment has {env.observation_space}"
        )
    outputs = outputs or env.action_space.n
    if network.outputs != outputs:
        raise ValueError(f"{net} must have {outputs} outputs, not {network.outputs}")
    arguments[w] = network.weights(arguments[w])
    scale = validate.table("scale", arguments["scale"], (network.inputs,), "one for each input")
    if not (scale > 0).all():
        raise ValueError(f"scale must hold sizes above 0, not {scale.tolist()}")
    arguments["scale"] = scale
