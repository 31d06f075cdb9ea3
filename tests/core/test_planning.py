import itertools

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcourse as rl

solvers = pytest.mark.parametrize("solve", [rl.value_iteration, rl.policy_iteration])


@solvers
def test_the_maze_has_the_values_on_the_slide(solve):
    rows = "14 13 12 11 10 9  16 15 12 8  16 17 6 7  18 19 5  24 20 4 3  23 22 21 22 2 1 0"
    assert solve(rl.maze(), 1).v == pytest.approx([-int(n) for n in rows.split()])


@solvers
@pytest.mark.parametrize(
    "name, gamma, value",
    [("FrozenLake-v1", 0.99, 0.542026), ("FrozenLake-v1", 1, 14 / 17), ("CliffWalking-v1", 1, -13)],
)
def test_gymnasiums_models(solve, name, gamma, value):
    mdp = rl.from_gymnasium(gymnasium.make(name))
    solution = solve(mdp, gamma)
    assert mdp.start @ solution.v == pytest.approx(value, abs=1e-6)
    assert rl.start_value(mdp, solution.policy, gamma) == pytest.approx(value, abs=1e-6)


def test_the_thousand_state_walk():
    walk = rl.random_walk(1000, jump=100)
    assert rl.evaluate_policy(walk, rl.uniform_policy(walk), 1)[1] == pytest.approx(
        -0.92196, abs=1e-5
    )


@solvers
def test_ties_do_not_loop(solve):
    free = rl.maze(step_reward=0, goal_reward=1)  # every action is optimal, bumping a wall too
    assert rl.start_value(free, solve(free, 1).policy, 1) == pytest.approx(1)


def test_a_policy_that_never_ends_is_refused():
    north = np.zeros(28, int)
    with pytest.raises(rl.NeverEnds, match="never reaches a terminal state"):
        rl.evaluate_policy(rl.maze(), north, 1)
    assert rl.evaluate_policy(rl.maze(), north, 0.9)[0] == pytest.approx(-10)


def test_the_start_value_ignores_loops_that_are_never_reached():
    assert rl.start_value(rl.maze(".SG"), np.array([0, 1, 0]), 1) == -1


@solvers
def test_values_that_do_not_exist_are_refused(solve):
    with pytest.raises(ValueError, match="gamma must be below 1"):
        solve(rl.access_control(), 1)
    with pytest.raises(ValueError, match="infinite"):
        solve(rl.maze("S.G", step_reward=1), 1)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.95, 1]))
def test_solvers_match_a_search_over_all_policies(seed, gamma):
    rng = np.random.default_rng(seed)
    P, R = rng.dirichlet(np.ones(4), (4, 3)), rng.integers(-2, 3, (4, 3))
    legal = (rng.random((4, 3)) < 0.6) | np.eye(4, 3, dtype=bool)
    s = np.arange(3)
    best = np.max(
        [
            np.linalg.solve(np.eye(3) - gamma * P[s, a, :3], R[s, a])
            for a in itertools.product(*map(np.flatnonzero, legal[:3]))
        ],
        axis=0,
    )
    mdp = rl.MDP(P, R, terminal=[3], legal=legal)
    for solution in rl.value_iteration(mdp, gamma), rl.policy_iteration(mdp, gamma):
        assert solution.v[:3] == pytest.approx(best, abs=1e-7)
        assert rl.evaluate_policy(mdp, solution.policy, gamma)[:3] == pytest.approx(best, abs=1e-7)


def test_tied_actions_share_the_greedy_probability():
    policy = rl.epsilon_greedy_policy(rl.maze("SG"), [[1, 1, 0, 0], [0] * 4], 0.2)
    assert policy[0] == pytest.approx([0.45, 0.45, 0.05, 0.05])


def test_large_models_are_solved_to_rounding_error_whatever_their_structure():
    rng = np.random.default_rng(0)
    lands = rng.integers(1500, size=(1500, 2, 3))
    tangle = rl.MDP(*rl.from_outcomes(lands, 1 / 3, rng.normal(size=lands.shape)))
    for mdp in tangle, rl.random_walk(1500):
        policy = rl.uniform_policy(mdp)
        P, r = rl.markov_chain(mdp, policy)
        dense = np.linalg.solve(np.eye(len(r)) - 0.999 * P.toarray(), r)
        assert rl.evaluate_policy(mdp, policy, 0.999) == pytest.approx(dense, abs=1e-9)
    policy = rl.uniform_policy(tangle)
    d = rl.stationary_distribution(tangle, policy)
    assert d @ rl.markov_chain(tangle, policy)[0] == pytest.approx(d, abs=1e-13)
    assert d.sum() == pytest.approx(1)
