"""Bandits, the count-based bonus and tree search, on cases that can be worked by hand."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rlcourse as rl
from tests.core.forms import both_forms

SURE = rl.Bandit([0, 1], bernoulli=True)  # arm 1 always pays, and arm 0 never


def pulls(method, bandit=SURE, **settings):
    rng = rl.generator()
    return method(rl.Env(bandit, rng), len(bandit.means), rng=rng, **settings)


@pytest.mark.parametrize("bernoulli, variance", [(False, 1), (True, 0.21)])
def test_an_arm_pays_its_mean_with_the_stated_variance(bernoulli, variance):
    env = rl.Env(rl.Bandit([0.9, 0.3], bernoulli), 0)
    env.reset()
    s, r, terminated, truncated, _ = zip(*(env.step(1) for _ in range(10_000)), strict=True)
    assert np.mean(r) == pytest.approx(0.3, abs=0.05)
    assert np.var(r) == pytest.approx(variance, rel=0.07)
    assert not any(s + terminated + truncated)


def test_a_bandit_keeps_to_gymnasiums_contract():
    env = rl.Env(rl.testbed(rl.generator(), arms=3), 0)
    check_env(env, skip_render_check=True)
    assert env.action_space == gymnasium.spaces.Discrete(3)


@pytest.mark.parametrize("means", [[], [[0.5]], [0.5, np.nan], [0.5, 2]])
def test_bad_means_are_refused(means):
    with pytest.raises(ValueError, match="means must"):
        rl.Env(rl.Bandit(means, bernoulli=True))


def test_regret_adds_up_the_gaps():
    assert rl.regret(rl.Bandit([1, 4, 3]), [0, 1, 2, 2]).tolist() == [3, 3, 4, 5]
    for wrong in ([-1], [2], [0.5]):
        with pytest.raises(ValueError, match="from 0 to 1"):
            rl.regret(SURE, wrong)


@both_forms
def test_epsilon_greedy_gives_a_bad_arm_its_share_of_epsilon(form):
    A = pulls(form(rl.epsilon_greedy_bandit), steps=10_000, epsilon=0.4)
    assert np.mean(A == 0) == pytest.approx(0.2, abs=0.02)


@both_forms
def test_optimism_wears_off(form):
    """Arm 0 falls 5, 2.5, 1.25, 0.625, and arm 1 never goes below 1."""
    A = pulls(form(rl.optimistic_bandit), steps=50, initial=5, alpha=0.5)
    assert A[2:5].tolist() == [1, 0, 1] and np.sum(A == 0) == 3


@both_forms
def test_ucb_returns_to_a_bad_arm_when_its_bound_is_highest(form):
    """After 10 pulls √(ln 10) = 1.517 first passes 1 + √(ln 10 / 9) = 1.506."""
    A = pulls(form(rl.ucb_bandit), steps=12, c=1)
    assert sorted(A[:2]) == [0, 1] and A[2:].tolist() == [1] * 8 + [0, 1]


def test_upper_confidence_takes_untried_actions_first_and_at_random():
    rng, Q, N = rl.generator(), np.array([9.0, 0, -5]), np.array([1.0, 0, 0])
    assert {rl.upper_confidence(Q, N, 1.0, rng) for _ in range(50)} == {1, 2}


@both_forms
@pytest.mark.parametrize("par, chance", [(0.5, 2 / 3), (1, 1 / 3)])
def test_thompson_repeats_a_win_two_times_in_three_and_a_loss_one(form, par, chance):
    rng = rl.generator()
    env, method = rl.Env(rl.Bandit([1, 1], bernoulli=True), rng), form(rl.thompson_bandit)
    A = np.array([method(env, 2, steps=2, par=par, rng=rng) for _ in range(2000)])
    assert np.mean(A[:, 0] == A[:, 1]) == pytest.approx(chance, abs=0.05)


def test_a_bandit_learner_refuses_bad_settings():
    rng = rl.generator()
    with pytest.raises(ValueError, match="arms is 3, but the bandit has 2"):
        rl.ucb_bandit(rl.Env(SURE, rng), 3, steps=1, c=1, rng=rng)
    with pytest.raises(ValueError, match="c must be 0 or more"):
        pulls(rl.ucb_bandit, steps=1, c=-1)
    with pytest.raises(ValueError, match="par must be a finite number"):
        pulls(rl.thompson_bandit, steps=1, par=np.nan)
    with pytest.raises(ValueError, match="episode ended"):
        rl.ucb_bandit(rl.Env(SURE, rng, time_limit=2), 2, steps=5, c=1, rng=rng)


def test_the_chain():
    chain = rl.chain(3, consolation=0.5)
    assert chain.R.tolist() == [[0.5, 0], [0, 0], [0, 1], [0, 0]]
    assert rl.start_value(chain, rl.uniform_policy(chain), 1) == 0.25 + 0.125


@both_forms
def test_the_bonus_is_planned_back_to_the_start(form):
    """One action, three episodes: each pair has the bonus 1 / √4."""
    line = rl.MDP([[[0, 1, 0]], [[0, 0, 1]], [[0, 0, 1]]], [[0], [3], [0]], terminal=[2])
    rng, q = rl.generator(), np.zeros((3, 1))
    form(rl.plan_with_bonus)(rl.Env(line, rng), q, episodes=3, c=1, gamma=0.5, rng=rng)
    assert q[:2, 0].tolist() == [0.5 + 0.5 * 3.5, 3.5]


@both_forms
def test_the_bonus_crosses_a_chain_in_linear_time(form):
    rng = rl.generator()
    env = rl.Env(rl.chain(20), rng)
    form(rl.plan_with_bonus)(env, np.zeros((21, 2)), episodes=21, c=1, gamma=0.99, rng=rng)
    assert env.returns.any()


def test_planning_refuses_what_it_cannot_value():
    rng = rl.generator()
    env, settings = rl.Env(rl.chain(1), rng), {"episodes": 1, "c": 1, "rng": rng}
    with pytest.raises(ValueError, match="gamma must be below 1"):
        rl.plan_with_bonus(env, np.zeros((2, 2)), gamma=1, **settings)
    with pytest.raises(ValueError, match="illegal"):
        rl.mcts(env, np.full((2, 2), -np.inf), gamma=1, **settings)


@both_forms
def test_search_adds_one_state_a_simulation(form):
    P, R = np.eye(4, k=1)[:, None], [[1], [2], [4], [0]]
    rng, q = rl.generator(), np.zeros((4, 1))
    form(rl.mcts)(rl.Env(rl.MDP(P, R, terminal=[3]), rng), q, episodes=2, c=1, gamma=0.5, rng=rng)
    assert q.ravel().tolist() == [3, 4, 0, 0]


@both_forms
def test_search_finds_the_value_of_good_play(form):
    rng, q = rl.generator(), np.zeros((4, 2))
    form(rl.mcts)(rl.Env(rl.chain(3, 0.5), rng), q, episodes=2000, c=2, gamma=1, rng=rng)
    assert q[0] == pytest.approx([0.5, 1], abs=0.05)  # random play would give 0.25
