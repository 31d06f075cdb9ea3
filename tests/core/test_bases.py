import numpy as np
import pytest

import rlcourse as rl

LOW, HIGH = [-1.2, -0.07], [0.5, 0.07]
BASES = [
    rl.polynomial(LOW, HIGH, degree=2),
    rl.fourier(LOW, HIGH, order=3),
    rl.haar(LOW, HIGH, levels=2),
]


def test_polynomial_by_hand():
    x = rl.feature_matrix(rl.polynomial([0, 0], [4, 8], degree=2), [3, 3])  # scaled: 1/2, -1/4
    assert x.tolist() == np.outer([1, 1 / 2, 1 / 4], [1, -1 / 4, 1 / 16]).ravel().tolist()


def test_fourier_by_hand():
    x = rl.feature_matrix(rl.fourier([0, 0, 0], [3, 1, 2], order=1), [1, 1, 0])
    np.testing.assert_allclose(x, [1, 1, -1, -1, 0.5, 0.5, -0.5, -0.5])


def test_haar_by_hand():
    X = rl.feature_matrix(rl.haar(0, 4, levels=2), [[0], [1], [2.5], [4]])
    assert X.tolist() == [[1, 1, 1, 0], [1, 1, -1, 0], [1, -1, 0, 1], [1, -1, 0, -1]]


def test_haar_in_two_dimensions_is_a_sparse_product_of_orthogonal_wavelets():
    line = rl.feature_matrix(rl.haar(0, 8, levels=3), np.arange(8)[:, None])
    square = rl.haar([0, 0], [8, 8], levels=3)
    X = rl.feature_matrix(square, list(np.ndindex(8, 8)))
    assert (np.kron(line, line) == X).all()
    assert np.count_nonzero(X.T @ X) == square.size == 64
    assert square.n_active() == 16


@pytest.mark.parametrize("features", BASES)
def test_compiled_equals_uncompiled_and_outside_counts_as_the_edge(features):
    states = np.random.default_rng(0).uniform([-2, -0.1], [1, 0.1], (20, 2))
    plain = np.zeros((20, features.size))
    for x, s in zip(plain, states.clip(LOW, HIGH), strict=True):
        for k in range(features.n_active()):
            i, x[i] = features.active(s, k)
    np.testing.assert_allclose(rl.feature_matrix(features, states), plain, atol=1e-12)


def test_sarsa_learns_to_drive_the_car_with_fourier_features():
    env, rng = rl.Env(rl.MountainCar(), 0, give_up=100_000), np.random.default_rng(0)
    w = np.zeros((16, 3))
    rl.n_step_sarsa(env, BASES[1], w, n=4, episodes=200, alpha=0.003, gamma=1, epsilon=0, rng=rng)
    assert env.lengths[-20:].mean() < 250


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.fourier(1, 0, order=2), "low must be below high"),
        (lambda: rl.polynomial(0, 1, degree=-1), "degree must be a whole number"),
        (lambda: rl.fourier([0] * 30, [1] * 30, order=9), "pass the limit"),
        (lambda: rl.haar(0, 1, levels=40), "pass the limit"),
        (lambda: rl.feature_matrix(BASES[0], [0.0]), "each state must be 2 finite numbers"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
