import numpy as np
import pytest

import rlcourse as rl


def learn(algorithm, mdp, start=0.0, time_limit=None, **settings):
    rng = np.random.default_rng(0)
    env, q = rl.Env(mdp, rng, time_limit=time_limit), np.full(mdp.R.shape, start)
    settings = {"episodes": 5, "alpha": 0.5, "gamma": 0.9, "epsilon": 0.2} | settings
    return algorithm(env, q, rng=rng, **settings)


def test_without_planning_it_is_q_learning():
    maze = rl.maze(slip=0.2)
    ours = learn(rl.dyna_q, maze, 3.0, 200, planning=0)
    assert np.array_equal(ours, learn(rl.q_learning.uncompiled, maze, 3.0, 200))


def test_each_imagined_step_is_one_more_update():
    one_step = rl.MDP([[[0, 1]], [[0, 1]]], [[8], [0]], terminal=[1])
    assert learn(rl.dyna_q, one_step, episodes=1, planning=2)[0, 0] == 7


def test_planning_reaches_the_optimal_values():
    maze = rl.maze()
    q = learn(rl.dyna_q, maze, episodes=20, planning=20, epsilon=1.0)
    assert q == pytest.approx(rl.value_iteration(maze, 0.9).q)


def test_compiled_equals_uncompiled():
    runs = [learn(f, rl.maze(), planning=3) for f in (rl.dyna_q, rl.dyna_q.uncompiled)]
    assert np.array_equal(*runs)


def test_bad_planning():
    with pytest.raises(ValueError, match="planning"):
        learn(rl.dyna_q, rl.maze(), planning=-1)
