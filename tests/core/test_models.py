from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import sparse, stats

import rlcourse as rl

P = np.array([[[0.5, 0.5], [0, 1]], [[0, 1], [0, 1]]])
R = np.array([[1.0, 2.0], [0, 0]])
TASKS = [rl.maze(), rl.cliff(), rl.failure_example(), rl.random_walk(), rl.access_control()]


@pytest.mark.parametrize("task", [*TASKS, rl.MountainCar()], ids=repr)
def test_every_task_is_a_gymnasium_environment(task):
    env = rl.Env(task)
    check_env(env, skip_render_check=True)
    assert env.reset(seed=0)[0] in env.observation_space


@pytest.mark.parametrize(
    "build, cause",
    [
        (lambda: rl.MDP(P * 0.9, R), "state 0, action 0 sum to 0.9"),
        (lambda: rl.MDP(P[0], R), r"shape \(states, actions, states\)"),
        (lambda: rl.MDP(sparse.eye_array(3, 2), R), r"states \* actions"),
        (lambda: rl.MDP(P, R[:, :1]), "R must have shape"),
        (lambda: rl.MDP(P, R * np.nan), "not finite"),
        (lambda: rl.MDP([[[2, -1]], [[0, 1]]], [[0], [0]]), "negative"),
        (lambda: rl.MDP(P, R, start=2), "start holds state 2"),
        (lambda: rl.MDP(P, R, start=[0.5, 0.6]), "sum is 1.1"),
        (lambda: rl.MDP(P, R, terminal=[-1]), "terminal holds state -1"),
        (lambda: rl.MDP(P, R, terminal=[0]), "cannot start in state 0"),
        (lambda: rl.MDP(P, R, legal=[[1, 1], [0, 0]]), "state 1 has no legal action"),
        (lambda: rl.maze("S#G"), "no way out"),
        (lambda: rl.maze("SCG"), "no way out"),
        (lambda: rl.maze("S.."), "needs a goal"),
        (lambda: rl.maze(""), "one start"),
        (lambda: rl.maze("S.\n?G"), r"'\?' in row 2, column 1"),
        (lambda: rl.maze(slip=2), "slip must be"),
        (lambda: rl.random_walk(0), "n must be"),
        (lambda: rl.from_gymnasium(gymnasium.make("CartPole-v1")), "no table of transitions"),
        (lambda: rl.tile_coding([0], [np.inf]), "finite"),
        (lambda: rl.tile_coding([0] * 12, [1] * 12), "the limit is"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()


def test_a_maze_reads_the_same_however_it_was_typed():
    clean = rl.maze("S.#\n..G")
    for text in ["s.#\r\n..g\r\n", "\n    S #  \n    ..G\n\n", "S.\n..G"]:
        assert np.array_equal(rl.maze(text).P.toarray(), clean.P.toarray())


def test_sealed_floor_counts_as_wall():
    assert rl.maze("SG#.").n_states == 2


def test_the_cliff_has_the_values_of_gymnasiums():
    theirs = rl.value_iteration(rl.from_gymnasium(gymnasium.make("CliffWalking-v1")), 0.9).q
    assert np.allclose(rl.value_iteration(rl.cliff(), 0.9).q[:37], theirs[:37])


@pytest.mark.parametrize(
    "chances", [[0.25] * 4, [0.01, 0.02, 0.9, 0.07], [0.5, 0, 0.2, 0.3], np.arange(1, 13) / 78]
)
def test_samples_follow_the_model(chances):
    n = len(chances)
    mdp = rl.MDP(np.tile(chances, (n, 1, 1)), np.tile(np.arange(n), (n, 1, 1)), start=chances)
    env, expected = rl.Env(mdp, 0), 5000 * np.array(chances)
    starts = [env.reset()[0] for _ in range(5000)]
    steps = [env.step(0)[:2] for _ in range(5000)]
    assert all(s == r for s, r in steps)
    for drawn in starts, [s for s, _ in steps]:
        counts = np.bincount(drawn, minlength=n)
        assert stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-6


@pytest.mark.parametrize(
    "n", [3, 50_000]
)  # the second has far more starts than the guide has slots
def test_a_draw_picks_the_outcome_that_its_number_falls_in(n):
    rng = np.random.default_rng(0)
    start = rng.dirichlet(np.full(n, 0.5))
    lands, chances = np.tile([0, 1, 2], (n, 1, 1)), [0.25, 2**-30, 0.75 - 2**-30]
    dynamics = rl.MDP(*rl.from_outcomes(lands, chances, 0), start=start).dynamics

    def drawn(row, us):
        tape = SimpleNamespace(random=iter(us).__next__)
        return [dynamics.state[dynamics.draw(row, tape)] for _ in us]

    us = rng.random(2000)
    assert drawn(n, us) == np.searchsorted(start.cumsum(), us).tolist()
    edges = [0, np.nextafter(0.25, 0), 0.25, 0.25 + 2**-30, np.nextafter(1, 0)]
    assert drawn(n - 1, edges) == [0, 0, 1, 2, 2]


def test_an_environment_logs_truncates_and_refuses_misuse():
    env = rl.Env(rl.maze(), time_limit=2)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    env.reset()
    with pytest.raises(ValueError, match="action must be"):
        env.step(4)
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    assert (env.lengths.tolist(), env.returns.tolist()) == ([2], [-2])


def test_tiles_overlap_in_proportion_to_distance():
    X = rl.feature_matrix(rl.tile_coding([0], [1], tilings=4, tiles=5), [[0.31], [0.41], [0.51]])
    assert (X @ X.T).tolist() == [[4, 2, 0], [2, 4, 2], [0, 2, 4]]


def test_a_state_outside_the_tiles_counts_as_on_the_edge():
    tiles = rl.tile_coding([-1, 0, 0], [1, 1, 9], tilings=16, tiles=[2, 3, 4])
    outside, edge = rl.feature_matrix(tiles, [[-5, 1e300, 9.1], [-1, 1, 9]])
    assert np.array_equal(outside, edge)
    assert edge.sum() == edge @ edge == 16


def test_a_state_with_no_features_is_worth_plain_zero():
    assert str(rl.predict(rl.from_matrix([[0], [1]]), [-2.0])) == "[ 0. -2.]"


def test_features_from_a_matrix_keep_only_its_nonzero_entries():
    X = np.array([[0, 2.0, 0, -1], [0, 0, 0, 0], [3, 0, 0, 0]])
    features = rl.from_matrix(X)
    assert features.n_active() == 2
    assert np.array_equal(rl.feature_matrix(features), X)
    assert rl.predict(features, [1, 2, 3, 4]).tolist() == [0, 0, 3]
    with pytest.raises(ValueError, match="state 3"):
        rl.predict(features, np.zeros(4), [3])
