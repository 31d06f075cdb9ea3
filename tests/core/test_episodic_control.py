"""Monte Carlo control and forward-view Sarsa(λ)."""

from functools import partial

import numpy as np
import pytest

import rlcourse as rl

TILES = rl.tile_coding([0, 0], [1, 1], tiles=4)


def corridor(learn, time_limit=None, **options):
    """Greedy play takes actions 1, 0, 1 through states 0, 1, 2, and is paid 1, 2, 4."""
    P = np.eye(4)[[[1, 1], [2, 2], [3, 3], [3, 3]]]
    mdp = rl.MDP(P, [[0, 1], [2, 0], [0, 4], [0, 0]], terminal=[3])
    w, rng = np.array([[0.0, 2], [4, 0], [0, 8], [99, 99]]), np.random.default_rng(0)
    env, settings = rl.Env(mdp, rng, time_limit=time_limit), {"alpha": 0.5, "gamma": 0.5}
    learn.uncompiled(env, rl.one_hot(4), w, episodes=1, epsilon=0, rng=rng, **settings | options)
    assert w[[0, 1, 2, 3], [0, 1, 0, 0]].tolist() == [0, 0, 0, 99]
    return w[[0, 1, 2], [1, 0, 1]].tolist()


def test_mc_control_by_hand():
    assert corridor(rl.mc_control) == [2.5, 4, 6]  # the returns are 3, 4, 4


def test_mc_control_learns_nothing_from_an_episode_that_was_cut_off():
    assert corridor(rl.mc_control, time_limit=2) == [2, 4, 8]


@pytest.mark.parametrize("lam, targets", [(0, [3, 6, 4]), (0.5, [3.25, 5, 4]), (1, [3, 4, 4])])
def test_lambda_returns_by_hand(lam, targets):
    assert corridor(rl.lambda_return_sarsa, lam=lam, alpha=1) == targets


def test_the_lambda_return_bootstraps_at_a_time_limit():
    assert corridor(rl.lambda_return_sarsa, time_limit=2, lam=1, alpha=1) == [4, 6, 8]


def puddles(learn, **options):
    """The change in random weights over two episodes."""
    rng = np.random.default_rng(3)
    start, env = rng.normal(size=(TILES.size, 4)), rl.Env(rl.PuddleWorld(), rng)
    settings = {"episodes": 2, "alpha": 0.01, "gamma": 0.95, "epsilon": 1} | options
    return learn(env, TILES, start.copy(), rng=rng, **settings) - start


@pytest.mark.parametrize(
    "learn, options", [(rl.mc_control, {}), (rl.lambda_return_sarsa, {"lam": 0.7})]
)
def test_compiled_equals_uncompiled(learn, options):
    change = puddles(learn, epsilon=0.9, **options)
    assert np.abs(change).max() > 1
    np.testing.assert_allclose(change, puddles(learn.uncompiled, epsilon=0.9, **options), atol=1e-9)


def test_lambda_one_is_monte_carlo():
    np.testing.assert_allclose(puddles(rl.lambda_return_sarsa, lam=1), puddles(rl.mc_control))


def test_small_steps_make_the_forward_and_backward_views_agree():
    change = partial(puddles, lam=0.7, alpha=1e-8)
    forward, backward = change(rl.lambda_return_sarsa), change(rl.sarsa_lambda.uncompiled)
    assert np.linalg.norm(forward - backward) < 1e-4 * np.linalg.norm(forward)


def test_bad_input_and_divergence():
    with pytest.raises(ValueError, match="lam must be"):
        puddles(rl.lambda_return_sarsa, lam=1.5)
    with pytest.raises(rl.Diverged):
        puddles(rl.mc_control, alpha=1)
