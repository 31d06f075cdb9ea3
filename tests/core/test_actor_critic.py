"""The exact policy gradient, GAE, actor-critic and PPO, on cases that can be worked by hand."""

import numpy as np
import pytest

import rlcourse as rl
from tests.core.forms import both_forms

SAME = rl.chain(1, consolation=1)  # one choice, and both actions pay 1
LIMITED = rl.MDP(np.tile([0, 1], (2, 3, 1)), [[1, 9, 0]] * 2, terminal=[1], legal=[[1, 0, 1]] * 2)


def test_softmax_policy_takes_huge_and_illegal_preferences():
    w = np.array([[0, np.log(3)], [1000, 1000], [-np.inf, 0]])
    assert rl.softmax_policy(w) == pytest.approx(np.array([[0.25, 0.75], [0.5, 0.5], [0, 1]]))


def test_the_gradient_in_a_garden_of_two_days():
    gradient = rl.policy_gradient(rl.garden(2), np.zeros((5, 2)), 1)
    assert gradient[:, 1] == pytest.approx([0.025, 0, -0.0525, -0.0225, 0])
    assert gradient[:, 0] == pytest.approx(-gradient[:, 1])
    assert rl.policy_gradient(LIMITED, np.zeros((2, 3)), 1)[0].tolist() == [0.25, 0, -0.25]


@pytest.mark.parametrize("mdp", [rl.delivery_robot(), rl.access_control(2)])
def test_the_discounted_gradient_is_the_slope_of_the_value(mdp):
    w, h = rl.generator().normal(size=(2, *mdp.R.shape))
    up, down = (rl.start_value(mdp, rl.softmax_policy(w + e * h), 0.8) for e in (1e-6, -1e-6))
    assert np.sum(rl.policy_gradient(mdp, w, 0.8) * h) == pytest.approx((up - down) / 2e-6, 1e-5)


def test_an_endless_task_has_no_undiscounted_gradient():
    with pytest.raises(rl.NeverEnds):
        rl.policy_gradient(rl.access_control(1), np.zeros((8, 2)), 1)


@pytest.mark.parametrize(
    "terminated, gamma, lam, expected",
    [(True, 1, 0, [2, -1]), (True, 1, 0.5, [1.5, -1]), (False, 0.5, 1, [2, 3])],
)
def test_gae(terminated, gamma, lam, expected):
    v = np.array([2.0, 3, 8])
    assert rl.gae([0, 1, 2], [1, 2], terminated, v, gamma, lam).tolist() == expected


@both_forms
def test_one_episode_of_actor_critic(form):
    """The advantage is 1 - 0.2."""
    rng, w, v = rl.generator(), np.zeros((2, 2)), np.array([0.2, 5])
    settings = {"episodes": 1, "alpha": 0.5, "beta": 0.25, "gamma": 1, "lam": 0.5, "rng": rng}
    form(rl.gae_actor_critic)(rl.Env(SAME, rng), w, v, **settings)
    assert sorted(w[0]) == pytest.approx([-0.2, 0.2]) and v == pytest.approx([0.4, 5])


def test_the_actor_prefers_the_best_legal_action():
    rng, w = rl.generator(), np.zeros((2, 3))
    settings = {"episodes": 200, "alpha": 0.5, "beta": 0.1, "gamma": 1, "lam": 0, "rng": rng}
    rl.gae_actor_critic.uncompiled(rl.Env(LIMITED, rng), w, np.zeros(2), **settings)
    assert rl.softmax_policy(w)[0] == pytest.approx([1, 0, 0], abs=0.05)


def test_the_clipped_objective():
    cases = [(1.5, 2), (1.5, -2), (0.5, 2), (0.5, -2), (1.1, 2)]
    found = [rl.clipped_objective(*case, 0.2) for case in cases]
    assert found == pytest.approx([2.4, -3, 1, -1.6, 2.2])


def one_batch(ppo, **changes):
    rng, w = rl.generator(), np.zeros((2, 2))
    settings = {"updates": 1, "batch": 1, "epochs": 2, "clip": 0.2, "alpha": 1, "beta": 0} | changes
    ppo(rl.Env(SAME, rng), w, np.zeros(2), gamma=1, lam=1, rng=rng, **settings)
    return w[0].max()


@both_forms
def test_the_clip_stops_the_second_epoch(form):
    """The first moves w by 0.5, to π = 0.731. The second would add 0.731 / 0.5 × 0.269."""
    assert one_batch(form(rl.ppo)) == pytest.approx(0.5)
    assert one_batch(form(rl.ppo), clip=np.inf) == pytest.approx(0.8932, abs=1e-4)


@pytest.mark.parametrize("name, value", [("clip", -1), ("clip", None), ("batch", 0), ("epochs", 0)])
def test_ppo_refuses_bad_settings(name, value):
    with pytest.raises(ValueError, match=f"{name} must"):
        one_batch(rl.ppo, **{name: value})
