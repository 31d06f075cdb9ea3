"""The tasks with continuous states, and their lattice models."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rlcourse as rl


@pytest.mark.filterwarnings("ignore:.*Box observation space m..imum value is.*infinity")
@pytest.mark.parametrize("task", [rl.CartPole(), rl.PuddleWorld(), rl.MountainCar()], ids=repr)
def test_gymnasiums_contract(task):
    env = rl.Env(task, time_limit=50)
    check_env(env, skip_render_check=True)
    assert env.reset(seed=1)[0] in env.observation_space


def side_by_side(task, name, policy, seed):
    """Each step of one episode, as both environments take it from the same state."""
    ours, theirs = rl.Env(task), gymnasium.make(name).unwrapped
    s, _ = ours.reset(seed=seed)
    assert s == pytest.approx(theirs.reset(seed=seed)[0], abs=1e-7)
    for _ in range(10_000):
        theirs.state = s.copy()  # or else the unstable pole would amplify rounding errors
        s, reward, terminated, _, _ = ours.step(a := policy(s))
        assert (reward, terminated) == theirs.step(a)[1:3]
        yield s, np.array(theirs.state)
        if terminated:
            return
    pytest.fail("the episode did not end")


def test_the_car_moves_as_gymnasiums_does():
    rng, seen = np.random.default_rng(0), []

    def rock(s):
        return int(rng.integers(3)) if rng.random() < 0.2 else 2 * int(s[1] > 0)

    for seed in range(20):
        for ours, theirs in side_by_side(rl.MountainCar(), "MountainCar-v0", rock, seed):
            np.testing.assert_allclose(ours, np.minimum(theirs, 0.5), atol=1e-12)
            seen.append(ours.tolist())
    assert [-1.2, 0.0] in seen


@pytest.mark.parametrize("state, a", [((-0.6, 0.0699), 2), ((-0.4, -0.0699), 0)])
def test_the_cars_speed_limit_is_gymnasiums(state, a):
    theirs = gymnasium.make("MountainCar-v0").unwrapped
    theirs.state = state
    theirs.step(a)
    after, _, _ = rl.MountainCar().move(list(state), a, None)
    assert after == pytest.approx(theirs.state) and abs(after[1]) == 0.07


def test_the_pole_falls_as_gymnasiums_does():
    rng = np.random.default_rng(0)
    for seed in range(20):
        steps = side_by_side(rl.CartPole(), "CartPole-v1", lambda s: int(rng.integers(2)), seed)
        ours, theirs = np.array(list(steps)).transpose(1, 0, 2)
        np.testing.assert_allclose(ours, theirs, atol=1e-12)
        assert abs(ours[-1, 2]) > np.radians(12)


def test_the_cart_leaves_the_track_as_gymnasiums_does():
    ends = []
    for seed in range(6):
        steps = side_by_side(rl.CartPole(), "CartPole-v1", lambda s: int(s[2] + s[3] > 0), seed)
        ours, theirs = np.array(list(steps)).transpose(1, 0, 2)
        np.testing.assert_allclose(ours, theirs, atol=1e-12)
        ends.append(ours[-1, 0])
    assert min(ends) < -2.4 and max(ends) > 2.4


def test_the_poles_rewards_can_count_falls():
    env = rl.Env(rl.CartPole(step_reward=0, fall_reward=-1), 0)
    env.reset()
    while not (outcome := env.step(1))[2]:
        assert outcome[1] == 0
    assert env.returns.tolist() == [-1]


@pytest.mark.parametrize(
    "state, a, after, reward, over",
    [
        ((0.2, 0.2), 0, (0.2, 0.25), -1, False),
        ((0.2, 0.02), 2, (0.2, 0.0), -1, False),  # the edge stops it
        ((0.2, 0.7), 0, (0.2, 0.75), -41, False),  # the middle of one puddle
        ((0.55, 0.5), 3, (0.5, 0.5), -21, False),  # halfway into the other
        ((0.37, 0.36), 1, (0.42, 0.36), -21, False),  # its round end: 0.05 from (0.45, 0.4)
        ((0.4, 0.75), 1, (0.45, 0.75), -81, False),  # where they cross
        ((0.9, 0.94), 1, (0.95, 0.94), -1, False),
        ((0.9, 0.96), 1, (0.95, 0.96), -1, True),
    ],
)
def test_puddle_world_by_hand(state, a, after, reward, over):
    s, r, terminated = rl.PuddleWorld(noise=0).move(np.array(state), a, np.random.default_rng(0))
    assert (*s, r) == pytest.approx((*after, reward)) and terminated == over


def test_puddle_worlds_starts_and_noise():
    task, rng = rl.PuddleWorld(), np.random.default_rng(0)
    starts = np.array([task.begin(np.zeros(2), rng) for _ in range(4000)])
    assert 1.85 < starts.sum(axis=1).max() < 1.9
    assert starts.mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.025)
    lands = np.array([task.move(np.array([0.7, 0.2]), 1, rng)[0] for _ in range(4000)])
    np.testing.assert_allclose(np.cov(lands.T), 0.01**2 * np.eye(2), atol=1e-5)


def test_a_lattice_that_the_moves_land_on_is_exact():
    lattice = rl.Lattice(rl.PuddleWorld(noise=0, penalty=0), 21, np.random.default_rng(0))
    north_or_east = np.where(lattice.points[..., 0] < lattice.points[..., 1], 1, 0)
    v = lattice.on_points(rl.evaluate_policy(lattice, np.append(north_or_east, 0), 1.0))
    strides = (1.9 - lattice.points.sum(axis=2)) / 0.05
    extra = (v + strides)[strides > 0.5]  # rounding may leave the last move just short of the goal
    assert np.allclose(extra, 0) or np.allclose(extra, -1)


def test_a_lattice_keeps_the_mean_of_each_move_and_of_the_start():
    car = rl.MountainCar()
    lattice = rl.Lattice(car, 15, np.random.default_rng(0))
    points = lattice.points.reshape(-1, 2)
    after, _, over = zip(
        *(car.move(list(s), a, None) for s in points for a in range(3)), strict=True
    )
    P = lattice.P.toarray()[:-3]
    np.testing.assert_allclose(P[:, -1], over)
    np.testing.assert_allclose(P[:, :-1] @ points, after * ~np.c_[list(over)], atol=1e-12)
    assert lattice.start[:-1] @ points == pytest.approx([-0.5, 0], abs=0.002)


@pytest.mark.parametrize(
    "task, points, error, message",
    [
        (rl.CartPole(), 5, ValueError, "finite"),
        (rl.MountainCar(), 1, ValueError, "points must be"),
        (rl.MountainCar(), 10**5, ValueError, "fewer points"),
        (rl.maze(), 5, TypeError, "MountainCar"),
    ],
)
def test_a_lattice_refuses(task, points, error, message):
    with pytest.raises(error, match=message):
        rl.Lattice(task, points, np.random.default_rng(0))
