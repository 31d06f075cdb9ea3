import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcourse as rl


def chain(P, r, start=0):
    """An MDP with one action, and its only policy."""
    mdp = rl.MDP(np.array(P, float)[:, None], np.array(r, float)[:, None], start=start)
    return mdp, rl.uniform_policy(mdp)


def limit(P):
    """The time average of the powers of P, by squaring a lazy copy of it."""
    M = (np.eye(len(P)) + P) / 2
    for _ in range(40):
        M = M @ M
        M /= M.sum(axis=1, keepdims=True)
    return M


def random_model(seed, n_actions):
    """Few outcomes for each pair, so that cycles and separate classes are common."""
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 6)
    P = rng.multinomial(rng.integers(1, 3), np.ones(n) / n, (n, n_actions)).astype(float)
    P /= P.sum(axis=2, keepdims=True)
    return P, rng.integers(0, 3, (n, n_actions)).astype(float), rng.dirichlet(np.ones(n))


def test_a_periodic_ring():
    mdp, policy = chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [0, 0, 1])
    assert rl.stationary_distribution(mdp, policy) == pytest.approx([1 / 3] * 3)
    assert rl.reward_rate(mdp, policy) == pytest.approx(1 / 3)
    assert rl.differential_values(mdp, policy) == pytest.approx([-1 / 3, 0, 1 / 3])
    assert rl.relative_value_iteration(mdp).v == pytest.approx([-1 / 3, 0, 1 / 3], abs=1e-9)


def test_two_traps_have_a_rate_from_the_start_but_no_differential_values():
    mdp, policy = chain([[0.2, 0.2, 0.6], [0, 1, 0], [0, 0, 1]], [9, 4, 8])
    assert rl.stationary_distribution(mdp, policy) == pytest.approx([0, 0.25, 0.75])
    assert rl.reward_rate(mdp, policy) == pytest.approx(7)
    with pytest.raises(ValueError, match="4 a step from state 1 but 8 from state 2"):
        rl.differential_values(mdp, policy)
    with pytest.raises(ValueError, match="at most 4 from state 1, and at least 8 from state 2"):
        rl.relative_value_iteration(mdp)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6))
def test_any_chain_against_powers_of_its_matrix(seed):
    P, R, start = random_model(seed, 1)
    P, r = P[:, 0], R[:, 0]
    (mdp, policy), M = chain(P, r, start), limit(P)
    assert rl.stationary_distribution(mdp, policy) == pytest.approx(start @ M, abs=1e-9)
    if np.ptp(M @ r) > 1e-9:
        with pytest.raises(ValueError, match="one reward rate"):
            rl.differential_values(mdp, policy)
    else:
        v = np.linalg.solve(np.eye(len(P)) - P + M, r - M @ r)
        assert rl.differential_values(mdp, policy) == pytest.approx(v, abs=1e-9)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6))
def test_the_optimum_against_every_policy(seed):
    P, R, start = random_model(seed, 2)
    mdp, states = rl.MDP(P, R, start=start), np.arange(len(P))
    policies = itertools.product(range(2), repeat=len(P))
    best = np.max([limit(P[states, a]) @ R[states, a] for a in policies], axis=0)
    if np.ptp(best) > 1e-9:
        with pytest.raises(ValueError, match="depends on the start"):
            rl.relative_value_iteration(mdp)
    else:
        solution = rl.relative_value_iteration(mdp)
        assert solution.rate == pytest.approx(best[0], abs=1e-9)
        assert rl.reward_rate(mdp, solution.policy) == pytest.approx(best[0], abs=1e-8)
        assert solution.q.max(axis=1) == pytest.approx(solution.v, abs=1e-9)


def test_access_control():
    mdp = rl.access_control()
    best = rl.relative_value_iteration(mdp)
    assert best.rate == pytest.approx(2.747642, abs=1e-6)
    assert best.v == pytest.approx(rl.differential_values(mdp, best.policy), abs=1e-7)
    assert rl.reward_rate(mdp, np.ones(44, int)) == pytest.approx(2.181413, abs=1e-6)
    assert rl.reward_rate(mdp, rl.uniform_policy(mdp)) == pytest.approx(1.698242, abs=1e-6)


def test_a_long_chain_whose_first_state_is_almost_never_visited():
    n = 20_000
    lands = (np.arange(n)[:, None, None] + [-1, 1]).clip(0, n - 1)
    mdp = rl.MDP(*rl.from_outcomes(lands, [0.25, 0.75], 0.0))
    d = rl.stationary_distribution(mdp, np.zeros(n, int))
    assert d[-3:] == pytest.approx([2 / 27, 2 / 9, 2 / 3])


def test_bad_input():
    maze, queue = rl.maze(), rl.access_control()
    with pytest.raises(ValueError, match="is terminal"):
        rl.reward_rate(maze, rl.uniform_policy(maze))
    with pytest.raises(ValueError, match="is terminal"):
        rl.relative_value_iteration(maze)
    with pytest.raises(ValueError, match="tolerance"):
        rl.relative_value_iteration(queue, tolerance=0)
    with pytest.raises(ValueError, match="after 3 sweeps"):
        rl.relative_value_iteration(queue, max_sweeps=3)
