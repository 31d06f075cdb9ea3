import numpy as np
import pytest

from rlcourse.network import backward, forward, mlp, workspace


def test_outputs_by_hand():
    # Two units, relu(x - 1) and relu(-x); the output is 2 * first + 3 * second + 10.
    w = [1, -1, -1, 0, 2, 3, 10]
    assert mlp(1, 2).predict(w, [[-2], [0.5], [4]]).tolist() == [[16], [10], [16]]
    assert mlp(1, 2).gradient(w, [4]).tolist() == [8, 0, 2, 0, 3, 0, 1]


@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 64, 2), (3, 7, 5)])
def test_outputs_match_matrix_algebra_and_the_gradient_matches_finite_differences(shape):
    (inputs, hidden, outputs), net, rng = shape, mlp(*shape), np.random.default_rng(0)
    w, x = net.initial(rng), rng.normal(size=(2, 3, inputs))
    W1, b1, W2, b2 = np.split(w, np.cumsum([inputs * hidden, hidden, outputs * hidden]))
    expected = np.maximum(x @ W1.reshape(inputs, -1) + b1, 0) @ W2.reshape(outputs, -1).T + b2
    np.testing.assert_allclose(net.predict(w, x), expected, atol=1e-12)

    nudges = 1e-6 * np.eye(net.size)
    slopes = [(net.predict(w + e, x[0, 0]) - net.predict(w - e, x[0, 0])) / 2e-6 for e in nudges]
    gradients = [net.gradient(w, x[0, 0], k) for k in range(outputs)]
    np.testing.assert_allclose(np.transpose(gradients), slopes, atol=1e-8)


def test_a_step_in_place_uses_the_old_weights_compiled_or_not():
    net, rng = mlp(3, 10, 2), np.random.default_rng(1)
    start, x, dy = net.initial(rng), rng.normal(size=3), np.array([0.5, -2.0])
    expected = start + dy @ [net.gradient(start, x, k) for k in range(2)]
    for ahead, back in [(forward, backward), (forward.__wrapped__, backward.__wrapped__)]:
        w, units = start.copy(), workspace(net)
        ahead(net, w, x, units, np.zeros(2))
        back(net, w, x, units, dy, w)
        np.testing.assert_allclose(w, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mlp(2, 0), "hidden must be a whole number"),
        (lambda: mlp(10**5, 10**5), "the limit is"),
        (lambda: mlp(1, 2).predict(np.zeros(6), [0]), r"w must have shape \(7,\)"),
        (lambda: mlp(1, 2).predict(np.zeros(7), [0, 1]), "the inputs come last"),
        (lambda: mlp(1, 2).gradient(np.zeros(7), [0], 1), "output must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
