"""Importance sampling, its exact moments and TDC, on cases that can be worked by hand."""

import itertools

import numpy as np
import pytest

import rlcourse as rl
from tests.core.forms import both_forms

GARDEN = rl.garden(2)
COIN, KEEN = rl.uniform_policy(GARDEN), np.tile([0.1, 0.9], (5, 1))


def test_every_episode_of_a_chain_is_listed():
    chain = rl.chain(2, consolation=0.5)
    assert rl.all_episodes(chain, rl.uniform_policy(chain)) == [
        (0.5, [0, 2], [0], [0.5]),
        (0.25, [0, 1, 2], [1, 0], [0, 0]),
        (0.25, [0, 1, 2], [1, 1], [0, 1]),
    ]


def test_episodes_that_differ_only_in_a_reward_stay_apart():
    bet = rl.MDP(*rl.from_outcomes(np.ones((2, 1, 2), int), [0.25, 0.75], [4, 0]), terminal=[1])
    assert rl.all_episodes(bet, [0, 0]) == [(0.25, [0, 1], [0], [4]), (0.75, [0, 1], [0], [0])]


def test_the_gardens_episodes_add_up_to_its_value():
    """Watering costs 2 × 0.27, and the second day is moist with probability 0.1 + 0.36."""
    assert sum(p * sum(R) for p, _, _, R in rl.all_episodes(GARDEN, KEEN)) == pytest.approx(-0.08)


def test_a_task_with_a_loop_cannot_be_listed():
    walk = rl.random_walk(3)
    with pytest.raises(ValueError, match="Use a short task"):
        rl.all_episodes(walk, rl.uniform_policy(walk))


@pytest.mark.parametrize("n", [1, 2, 5])
@pytest.mark.parametrize("rho", [[0.2, 1, 3], [0, 1, 3], [1e-9, 1, 1e9]])
def test_weighted_moments_match_a_sum_over_every_batch(n, rho):
    chance, rho, G = np.array([0.5, 0.3, 0.2]), np.array(rho), np.array([4, -1, 2])
    batches = np.array(list(itertools.product(range(3), repeat=n)))
    p, weight = chance[batches].prod(axis=1), rho[batches].sum(axis=1)
    estimate = (rho * G)[batches].sum(axis=1) / np.where(weight > 0, weight, 1)
    exact = p @ estimate, p @ (estimate - p @ estimate) ** 2
    assert rl.weighted_moments(chance, rho, G, n) == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize("n", [1000, 10**6])
def test_equal_ratios_give_the_plain_average(n):
    assert rl.weighted_moments([0.5, 0.5], [1, 1], [0, 2], n) == pytest.approx((1, 1 / n), rel=1e-3)


@pytest.mark.parametrize("rho", [[0, 0], [-1, 1], [1]])
def test_bad_ratios_are_refused(rho):
    with pytest.raises(ValueError, match="rho must"):
        rl.weighted_moments([0.5, 0.5], rho, [0, 2], 3)


@both_forms
def test_each_episode_has_its_ratio_and_return(form):
    rng, chain = rl.generator(), rl.chain(2, consolation=3)
    rho, G = form(rl.ratios_and_returns)(
        rl.Env(chain, rng), COIN[:3], KEEN[:3], episodes=100, gamma=0.5, rng=rng
    )
    assert set(zip(rho.round(9), G, strict=True)) == {(0.2, 3), (0.36, 0), (3.24, 0.5)}


@pytest.mark.parametrize(
    "behaviour, words",
    [([0] * 5, "action 1 in state 0, but behaviour never does"), (2 * COIN, "behaviour: .* sums")],
)
def test_a_bad_behaviour_is_refused(behaviour, words):
    rng = rl.generator()
    with pytest.raises(ValueError, match=words):
        rl.ratios_and_returns(rl.Env(GARDEN, rng), behaviour, KEEN, episodes=1, gamma=1, rng=rng)


@both_forms
@pytest.mark.parametrize("beta, expected", [(0.5, [0.625, 1.1875, 7]), (0, [0.625, 1.25, 7])])
def test_two_episodes_of_tdc(form, beta, expected):
    """The second correction takes α γ u[0] = 0.125 from w[1], which then moves halfway to 1."""
    line = rl.MDP(np.eye(3, k=1)[:, None], [[0], [1], [0]], terminal=[2])
    rng, w, only = rl.generator(), np.array([0.0, 2, 7]), np.ones((3, 1))
    settings = {"episodes": 2, "alpha": 0.5, "beta": beta, "gamma": 0.5, "rng": rng}
    form(rl.tdc)(rl.Env(line, rng), only, only, rl.one_hot(3), w, **settings)
    assert w.tolist() == expected


@both_forms
def test_tdc_learns_the_targets_values(form):
    rng, w = rl.generator(), np.zeros(5)
    settings = {"episodes": 6000, "alpha": 0.004, "beta": 0.02, "gamma": 1, "rng": rng}
    form(rl.tdc)(rl.Env(GARDEN, rng), COIN, [1] * 5, rl.one_hot(5), w, **settings)
    assert w[2:4] == pytest.approx([-0.3, 0.7], abs=0.07)  # the behaviour's are -0.15 and 0.85
