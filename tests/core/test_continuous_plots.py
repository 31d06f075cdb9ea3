"""The figures of tasks with continuous states put their data in the right place."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import rlcourse as rl


@pytest.fixture
def ax():
    plt.switch_backend("agg")
    yield rl.plot.panels()
    plt.close("all")


def test_each_shaded_tile_holds_just_the_states_that_share_it(ax):
    tiles, s = rl.tile_coding([-1, 0], [1, 3], tilings=5, tiles=[4, 3]), [0.13, 2.71]
    rl.plot.tilings(tiles, s, ax=ax)
    states = np.random.default_rng(0).uniform([-1, 0], [1, 3], (300, 2))
    assert len(ax.collections) == 5
    for k, shaded in enumerate(ax.collections):
        shares = [tiles.active(other, k) == tiles.active(s, k) for other in states]
        assert shaded.get_paths()[0].contains_points(states).tolist() == shares


def test_cost_to_go_has_position_across_and_velocity_up(ax):
    q = -np.arange(18.0).reshape(2, 3, 3)
    rl.plot.cost_to_go(rl.MountainCar(), q, ax=ax)
    assert ax.images[0].get_array().tolist() == [[0, 9], [3, 12], [6, 15]]
    assert ax.images[0].get_extent() == pytest.approx([-1.2, 0.5, -0.07, 0.07])
    rl.plot.cost_surface(rl.MountainCar(), q)
    assert plt.gca().get_zlim() == (0, 15)


def test_the_puddles_arrows_follow_the_best_action(ax):
    rl.plot.puddles(np.eye(4)[[[0, 1], [2, 3]]], ax=ax)
    arrows = ax.collections[-1]
    assert np.c_[arrows.X, arrows.Y].tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert np.sign(np.c_[arrows.U, arrows.V]).tolist() == [[0, 1], [1, 0], [0, -1], [-1, 0]]


def test_a_frame_shows_the_car_where_the_path_ends(ax):
    path = [[-0.5, 0.0], [-0.9, -0.02]]
    rl.plot.car_beside_cost(path, np.zeros((2, 2, 3)), 0)
    hill, cost, _ = plt.gcf().axes
    wheels = [patch.center for patch in hill.patches if isinstance(patch, plt.Circle)]
    assert np.mean(wheels, axis=0) == pytest.approx([-0.9, np.sin(-2.7) / 3], abs=0.02)
    assert cost.lines[0].get_xydata().tolist() == path


def test_a_study_rings_the_edge_of_the_grid(ax):
    result = rl.at_best_alpha(lambda rng, alpha, lam: abs(alpha - lam), [0, 0.5, 1], lam=[0.4, 0.9])
    rl.plot.study({"task": result}, "lam", costs={"task": "error"})
    (panel,) = plt.gcf().axes
    rings = [line.get_xydata() for line in panel.lines if line.get_fillstyle() == "none"]
    np.testing.assert_allclose(rings, [[[0.9, 0.1]]])


def test_bad_input(ax):
    with pytest.raises(ValueError, match="two dimensions"):
        rl.plot.tilings(rl.tile_coding(0, 1), [0.5], ax=ax)
    with pytest.raises(ValueError, match="action values"):
        rl.plot.cost_to_go(rl.MountainCar(), np.zeros((5, 5)), ax=ax)
    with pytest.raises(ValueError, match="action must be"):
        rl.plot.car(0.0, -1, ax=ax)


def test_a_diverged_setting_keeps_its_place_among_named_ones(ax):
    result = rl.Result.gather([1.0, 2.0, None], {"lam": ["0", "0.9", "1"]}, 1)
    rl.plot.sweep(result, "lam", ax=ax)
    (strip,) = ax.child_axes
    assert strip.lines[0].get_xydata()[:, 0].tolist() == [2]
    assert ax.convert_xunits(["0", "0.9", "1"]).tolist() == [0, 1, 2]
