import numpy as np
import pytest

import rlcourse as rl
from rlcourse.features.tabular import Rows

WALK = rl.random_walk(5)
POLICY = rl.uniform_policy(WALK)
WIDE = Rows(10**5, *np.broadcast_to(0, (2, 10**5, 10**5)))  # takes no memory
PAIRS = rl.aggregation([0, 0, 0, 1, 1, 2, 2])


def random_task(seed, terminal=()):
    rng = np.random.default_rng(seed)
    mdp = rl.MDP(rng.dirichlet(np.full(8, 0.2), (8, 2)), rng.normal(size=(8, 2)), terminal=terminal)
    return mdp, rng.dirichlet([1, 1], 8), rng.normal(size=(8, 3))


def test_visits_and_msve_by_hand():
    np.testing.assert_allclose(rl.expected_visits(WALK, POLICY), [0, 1, 2, 3, 2, 1, 0])
    np.testing.assert_allclose(9 * rl.on_policy_distribution(WALK, POLICY), [0, 1, 2, 3, 2, 1, 0])
    assert rl.msve([[0, 0], [1, 3]], [1, 2], [0.25, 0.75]).tolist() == [3.25, 0.75]
    np.testing.assert_allclose(rl.best_weights(rl.aggregation([0, 0]), [1, 2], [0.25, 0.75]), 1.75)


def test_the_thousand_state_walk():
    walk = rl.random_walk(1000, jump=100)
    policy, groups = (
        rl.uniform_policy(walk),
        rl.aggregation(np.arange(-1, 1001).clip(0, 999) // 100),
    )
    v, d = rl.evaluate_policy(walk, policy, 1), rl.on_policy_distribution(walk, policy)
    assert rl.expected_visits(walk, policy).sum() == pytest.approx(83.152, abs=5e-4)
    assert d[499:501] == pytest.approx([0.001726, 0.013692], abs=5e-7)
    best, td = rl.best_weights(groups, v, d), rl.td_fixed_point(walk, policy, groups, 1)
    assert [*best[::9], *td[::9]] == pytest.approx([-0.8301, 0.8301, -0.6932, 0.7305], abs=5e-5)
    errors = rl.msve([rl.predict(groups, w) for w in (best, td)], v, d) ** 0.5
    assert errors == pytest.approx([0.05438, 0.11674], abs=5e-6)


@pytest.mark.parametrize("lam", [0, 0.6, 1])
@pytest.mark.parametrize(("gamma", "terminal"), [(0.9, []), (0.9, [7]), (1, [7])])
def test_the_fixed_point_is_the_best_fit_to_its_own_lambda_returns(gamma, terminal, lam):
    mdp, policy, X = random_task(0, terminal)
    features, d = rl.from_matrix(X), rl.on_policy_distribution(mdp, policy)
    w = rl.td_fixed_point(mdp, policy, features, gamma, lam=lam)
    (P, r), values, G = rl.markov_chain(mdp, policy), X @ w * ~mdp.terminal, np.zeros(8)
    for _ in range(3000):
        G = r + gamma * (P @ ((1 - lam) * values + lam * G))
    np.testing.assert_allclose(rl.best_weights(features, G, d), w, atol=1e-9)
    A, b = rl.expected_td_update(mdp, policy, features, gamma, lam=lam)
    np.testing.assert_allclose(A @ w, b, atol=1e-12)


def test_redundant_features_give_the_same_values_and_the_shortest_weights():
    mdp, policy, X = random_task(1)
    v, d = rl.evaluate_policy(mdp, policy, 0.9), rl.on_policy_distribution(mdp, policy)
    plain, doubled = rl.from_matrix(X), rl.from_matrix(np.hstack([X, X, 0 * X]))
    for solve in (
        lambda features: rl.best_weights(features, v, d),
        lambda features: rl.td_fixed_point(mdp, policy, features, 0.9),
    ):
        np.testing.assert_allclose(solve(doubled), np.kron([0.5, 0.5, 0], solve(plain)), atol=1e-9)
        assert solve(rl.from_matrix(np.zeros((8, 2)))).tolist() == [0, 0]


def test_a_table_is_exact_where_the_policy_goes():
    right = np.ones(7, int)
    w = rl.td_fixed_point(WALK, right, rl.one_hot(7), 0.5)
    np.testing.assert_allclose(w, [0, 0, 0, 0.25, 0.5, 1, 0], atol=1e-12)


def test_bairds_update_is_unstable_only_off_policy():
    mdp, features = rl.baird()
    target, behaviour = np.ones(7, int), np.tile([6 / 7, 1 / 7], (7, 1))
    assert rl.predict(features, [1, 1, 1, 1, 1, 1, 10, 1]).tolist() == [3] * 6 + [12]
    d = rl.on_policy_distribution(mdp, behaviour)
    np.testing.assert_allclose(d, 1 / 7)
    off, on = (rl.expected_td_update(mdp, target, features, 0.99, d=x)[0] for x in (d, None))
    assert np.linalg.eigvals(off).real.min() < -0.2
    assert np.linalg.eigvals(on).real.min() > -1e-12


@pytest.mark.parametrize("time_limit", [None, 4])
def test_the_offline_backward_view_equals_the_forward_view(time_limit):
    def learned(learn):
        rng = np.random.default_rng(2)
        env, settings = rl.Env(WALK, rng, time_limit=time_limit), {"alpha": 0.1, "gamma": 0.9}
        return learn(env, POLICY, PAIRS, np.ones(3), lam=0.7, episodes=20, rng=rng, **settings)

    backward = learned(rl.offline_td_lambda)
    np.testing.assert_allclose(backward, learned(rl.offline_td_lambda.uncompiled), atol=1e-12)
    np.testing.assert_allclose(backward, learned(rl.lambda_return_td.uncompiled), atol=1e-12)


@pytest.mark.parametrize("sgd", [rl.linear_sgd, rl.linear_sgd.uncompiled])
def test_linear_sgd_by_hand(sgd):
    assert sgd(PAIRS, np.zeros(3), [1, 2, 5], [4, 6, -2], alpha=0.5).tolist() == [4, 0, -1]


@pytest.mark.parametrize("sgd", [rl.network_sgd, rl.network_sgd.uncompiled])
def test_network_sgd_follows_the_gradient(sgd):
    net, rng = rl.mlp(2, 5), np.random.default_rng(0)
    w, states, targets = net.initial(rng), rng.normal(size=(9, 2)), rng.normal(size=9)
    learned = sgd(net, w.copy(), states, targets, alpha=0.1)
    for s, target in zip(states, targets, strict=True):
        w += 0.1 * (target - net.predict(w, s)) * net.gradient(w, s)
    np.testing.assert_allclose(learned, w, atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.msve([0, 0], [1, 2], [1, 1]), "d must be probabilities that sum to 1"),
        (lambda: rl.msve([0], [1, 2], [1, 0]), "estimate must have shape"),
        (lambda: rl.best_weights(rl.fourier(0, 1, order=1), [1], [1]), "for numbered states"),
        (lambda: rl.td_fixed_point(WALK, POLICY, rl.one_hot(10**5), 1, lam=0.5), "must be at most"),
        (lambda: rl.expected_td_update(WALK, POLICY, rl.one_hot(10**5), 1), "the size of A"),
        (lambda: rl.best_weights(WIDE, [1], [1]), "states times active features"),
        (lambda: rl.td_fixed_point(WALK, POLICY, rl.one_hot(3), 1), "for 3 numbered states"),
        (lambda: rl.td_fixed_point(WALK, POLICY, PAIRS, 1, lam=2), "lam must be"),
        (lambda: rl.td_fixed_point(*random_task(0)[:2], rl.one_hot(8), 1), "never reaches"),
        (lambda: rl.expected_visits(WALK, [0, 0, 1, 0, 0, 0, 0]), "from state 2"),
        (lambda: rl.linear_sgd(PAIRS, np.zeros(3), [7], [0], alpha=1), "holds state 7"),
        (lambda: rl.linear_sgd(PAIRS, np.zeros(3), [1], [0, 0], alpha=1), "targets must have"),
        (lambda: rl.network_sgd(rl.mlp(1, 1), np.zeros(4), [[1, 2]], [0], alpha=1), "states must"),
        (lambda: rl.network_sgd(rl.mlp(1, 1, 2), np.zeros(6), [[1]], [0], alpha=1), "one output"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def tiled(n_states, tilings, tiles):
    features = rl.tile_coding(0, n_states, tilings=tilings, tiles=tiles)
    return rl.feature_matrix(features, np.arange(n_states)[:, None])


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("right", [0.5, 0.52])  # the second makes the left end very rare
@pytest.mark.parametrize(
    "X", [np.eye(302), np.eye(160)[np.arange(302) // 2], tiled(302, 5, 30), tiled(302, 50, 5)]
)
def test_many_sparse_features_get_the_answers_of_dense_ones(X, right, gamma):
    walk = rl.random_walk(300, jump=3)
    policy = np.tile([1 - right, right], (302, 1))
    v, d = rl.evaluate_policy(walk, policy, gamma), rl.on_policy_distribution(walk, policy)

    def answers(scale):  # features other than 0 or 1 are solved as a dense matrix
        features = rl.from_matrix(scale * X)
        A, b = rl.expected_td_update(walk, policy, features, gamma)
        fixed = rl.td_fixed_point(walk, policy, features, gamma)
        return scale * rl.best_weights(features, v, d), scale * fixed, A / scale**2, b / scale

    for quick, careful in zip(answers(1), answers(2), strict=True):
        np.testing.assert_allclose(quick, careful, atol=1e-9 * np.abs(careful).max())


def test_a_table_of_many_states_has_the_true_values_as_its_fixed_point():
    walk = rl.random_walk(20_000, jump=5)
    policy, table = rl.uniform_policy(walk), rl.one_hot(20_002)
    v, d = rl.evaluate_policy(walk, policy, 1), rl.on_policy_distribution(walk, policy)
    np.testing.assert_allclose(rl.td_fixed_point(walk, policy, table, 1), v, atol=1e-7)
    np.testing.assert_allclose(rl.best_weights(table, v, d), v, atol=1e-7)


def test_weights_stay_zero_if_no_visited_state_has_a_feature():
    features = rl.from_matrix([np.zeros(200), np.ones(200)])
    assert rl.best_weights(features, [3, 4], [1, 0]).tolist() == [0] * 200
