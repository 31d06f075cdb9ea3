"""The course's one neural network: y = W2 · relu(W1 · x + b1) + b2.

All its weights lie in one flat array w, so a step is w += α ∇y, as for any other approximator.
Learning loops call `forward` and `backward`, which fill arrays that they are given. For a single
answer, the methods of `Network` are handier.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from rlcourse import validate
from rlcourse.engine.marks import kernel
from rlcourse.engine.primitives import unsigned

MAX_WEIGHTS = 10**8


class Network(NamedTuple):
    """The shape of a network with one hidden layer. It holds no weights.

    w lists W1[input, unit], then b1[unit], then W2[output, unit], then b2[output].
    """

    inputs: int
    hidden: int
    outputs: int

    @property
    def size(self) -> int:
        """The number of weights."""
        return (self.inputs + 1) * self.hidden + (self.hidden + 1) * self.outputs

    def initial(self, rng: Generator) -> np.ndarray:
        """Random weights, each uniform within ±1/√(the inputs of its layer)."""
        counts = [(self.inputs + 1) * self.hidden, (self.hidden + 1) * self.outputs]
        return rng.uniform(-1, 1, self.size) / np.sqrt([self.inputs, self.hidden]).repeat(counts)

    def weights(self, w: ArrayLike) -> np.ndarray:
        """w as a float array, checked against this shape."""
        return validate.table("w", w, (self.size,), "one for each weight of the network")

    def predict(self, w: ArrayLike, x: ArrayLike) -> np.ndarray:
        """The outputs y[..., output] for the inputs x[..., input]."""
        shape = np.shape(x)[:-1]
        rows = validate.table("x", x, (*shape, self.inputs), "the inputs come last")
        y = np.zeros((*shape, self.outputs))
        _forward_all(
            self, self.weights(w), rows.reshape(-1, self.inputs), y.reshape(-1, self.outputs)
        )
        return y

    def gradient(self, w: ArrayLike, x: ArrayLike, output: int = 0) -> np.ndarray:
        """The gradient of one output with respect to w, at one input."""
        w, x = self.weights(w), validate.table("x", x, (self.inputs,), "one for each input")
        dy, gradient, units = np.zeros(self.outputs), np.zeros(self.size), workspace(self)
        dy[validate.whole("output", output, 0, self.outputs - 1)] = 1
        forward(self, w, x, units, np.zeros(self.outputs))
        backward(self, w, x, units, dy, gradient)
        return gradient


def mlp(inputs: int, hidden: int, outputs: int = 1) -> Network:
    """A multilayer perceptron with one layer of `hidden` rectified linear units."""
    net = Network(*map(validate.whole, Network._fields, (inputs, hidden, outputs)))
    if net.size > MAX_WEIGHTS:
        raise ValueError(f"that is {net.size:,} weights; the limit is {MAX_WEIGHTS:,}")
    return net


def workspace(net: Network) -> np.ndarray:
    """Room for the hidden units' values (row 0) and the gradient with respect to them (row 1)."""
    return np.zeros((2, net.hidden))


@kernel
def forward(net: Network, w: np.ndarray, x: np.ndarray, units: np.ndarray, y: np.ndarray) -> None:
    """Fill y with the outputs for input x, and keep in `units` what `backward` needs."""
    n, h = net.hidden, units[0]
    for j in range(n):
        h[j] = w[unsigned(net.inputs * n + j)]
    for i in range(net.inputs):
        _add(h, 0, x[i], w, i * n, n)
    for j in range(n):
        h[j] = 0.0 if h[j] < 0 else h[j]
    second = (net.inputs + 1) * n
    for k in range(net.outputs):
        y[k] = _dot(w, second + k * n, h) + w[second + net.outputs * n + k]


@kernel
def backward(
    net: Network, w: np.ndarray, x: np.ndarray, units: np.ndarray, dy: np.ndarray, g: np.ndarray
) -> None:
    """After `forward` on the same w and x: g += Σ_k dy[k] ∇y[k]. To take a step, pass w as g."""
    n, h, dh = net.hidden, units[0], units[1]
    second = (net.inputs + 1) * n
    for j in range(n):
        dh[j] = 0.0
    for k in range(net.outputs):
        if dy[k] != 0:
            _add(dh, 0, dy[k], w, second + k * n, n)
            _add(g, second + k * n, dy[k], h, 0, n)
            g[second + net.outputs * n + k] += dy[k]
    for j in range(n):
        dh[j] *= h[j] > 0
    for i in range(net.inputs):
        _add(g, i * n, x[i], dh, 0, n)
    _add(g, net.inputs * n, 1.0, dh, 0, n)


@kernel
def _forward_all(net: Network, w: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    units = workspace(net)
    for row in range(len(x)):
        forward(net, w, x[row], units, y[row])


def _add(a: np.ndarray, i: int, amount: float, b: np.ndarray, k: int, n: int) -> None:
    """a[i : i + n] += amount * b[k : k + n]"""
    for j in range(n):
        a[unsigned(i + j)] += amount * b[unsigned(k + j)]


def _dot(a: np.ndarray, i: int, b: np.ndarray) -> float:
    """a[i : i + len(b)] · b, as four sums that need not wait for each other."""
    p = q = r = s = 0.0
    for block in range(len(b) // 4):
        j = 4 * block
        p += a[unsigned(i + j)] * b[unsigned(j)]
        q += a[unsigned(i + j + 1)] * b[unsigned(j + 1)]
        r += a[unsigned(i + j + 2)] * b[unsigned(j + 2)]
        s += a[unsigned(i + j + 3)] * b[unsigned(j + 3)]
    for j in range(len(b) - len(b) % 4, len(b)):
        p += a[unsigned(i + j)] * b[unsigned(j)]
    return (p + q) + (r + s)
