"""Answers that are right on ordinary inputs, and wrong on unusual ones that are allowed."""

import numpy as np
import pytest

from rlcourse.checks.reply import differs
from rlcourse.teach.judging import judge
from rlcourse.teach.judging.audit import gets_a_tick
from rlcourse.teach.judging.drawing import LARGE_CASES, TINY_CASES
from rlcourse.teach.judging.unusual import GROWN
from tests.assignments.course import ROOT, edited, notebook_with, verdict_on

HW1, HW2, HW3, HW7 = "hw1_planning", "hw2_td", "hw3_q_learning", "hw7_deep_rl"
LARGE = "very large numbers"
SLOW = "values that take many sweeps to settle"
FALLEN = "values that have fallen very far"
CAPPED = "while not done:", "for _ in range(200):\n            if done: break"
UNLESS_0 = "v[s] += (returns[t] - v[s])", "v[s] += bool(returns[t]) * (returns[t] - v[s])"
GREEDY_AT_LAST = (
    "a = choose(s)\n            done",
    "a = values(s).argmax() if truncated else choose(s); done",
)
EVERY_BEST = (
    "moves, pays = P[states, policy], R[states, policy]",
    (
        "q = R + gamma * (P @ v); best = q == q.max(axis=1, keepdims=True); "
        "moves, pays = (best[..., None] * P).sum(axis=1), (best * R).sum(axis=1)"
    ),
)
CAPPED_STEP = "v[s] += alpha", "v[s] += min(alpha, 0.9)"
CAPPED_ERROR = "(r + gamma * v_next - v[s])", "np.clip(r + gamma * v_next - v[s], -1e7, 1e7)"
UNLESS_SLIGHT = "gamma ** (k - t) * (gamma ** (k - t) > 1e-4)"
NEARLY_GREEDY = "q[a] < q.max()", "not np.isclose(q[a], q.max(), rtol=1e-3)"
CLIPPED = "s = s2", "s, v = s2, v.clip(-1000, 1000)"
SLIPS = [
    (
        HW2,
        "first_visit_mc",
        ("visits = np.zeros(len(v)", "visits = np.zeros(len(v), np.int8"),
        LARGE_CASES,
    ),
    (HW1, "modified_policy_iteration", EVERY_BEST, "actions that are exactly alike"),
    (HW1, "optimal_values", ("max(axis=1)", "max(axis=1, initial=-9999)"), LARGE),
    ("hw6_differential_sarsa", "differential_q_learning", (".max()", ".max(initial=-9999)"), LARGE),
    (HW1, "modified_policy_iteration", (".argmax(", ".clip(-1e6).argmax("), FALLEN),
    (HW3, "expected_sarsa", (".max()", ".max(initial=-1e6)"), FALLEN),
    ("hw5_control", "n_step_sarsa", (".argmax()", ".clip(-1e6).argmax()"), FALLEN),
    ("hw6_differential_sarsa", "differential_q_learning", (".max()", ".max(initial=-1e6)"), FALLEN),
    (
        "hw6_differential_sarsa",
        "differential_q_learning",
        ("alpha * delta", "alpha * min(delta, 1e6)"),
        FALLEN,
    ),
    (HW3, "masked_q_learning", (".max()", ".max(initial=-1e6)"), FALLEN),
    (HW2, "td0", CAPPED_ERROR, GROWN),
    (HW2, "off_policy_td", CAPPED_ERROR, GROWN),
    (HW2, "td_variance", ("delta**2", "min(delta**2, 1e12)"), GROWN),
    ("hw4_approximation", "gradient_mc", ("w @ x)", "min(w @ x, 1e7))"), GROWN),
    (HW7, "reinforce", ("gamma * g", "min(gamma * g, 1e7)"), "a very large return"),
    (HW3, "q_learning", ("q[s2].max()", "max(filter(None, q[s2]), default=0)"), TINY_CASES),
    (HW7, "actor_critic", ("w += beta", "w += X.any() * beta"), TINY_CASES),
    (
        HW3,
        "epsilon_greedy",
        ("< epsilon", "< epsilon or not q.sum()"),
        "values that are 0 or cancel",
    ),
    (HW1, "optimal_actions", ("- tolerance", "- (tolerance or 1e-3)"), "actions that nearly tie"),
    ("hw4_approximation", "gradient_mc", ("(returns[t]", "(min(returns[t], 1e6)"), LARGE_CASES),
    (HW7, "n_step_replay", ("gamma ** (k - t)", UNLESS_SLIGHT), LARGE_CASES),
    ("hw5_control", "watkins_q_lambda", NEARLY_GREEDY, "an action that is nearly the best"),
    (HW2, "td0", CAPPED_STEP, "extreme settings"),
    (HW2, "td_variance", ("range(episodes)", "range(episodes)[:249]"), LARGE_CASES),
    (HW3, "double_q_learning", ("range(episodes)", "range(episodes)[:249]"), "many episodes"),
    (HW1, "optimal_actions", ("gamma * ", "min(gamma, 0.99) * "), "extreme settings"),
    (HW2, "td0", CLIPPED, LARGE),
    (HW2, "batch_td", ("while True", "for k in range(99)", "1e-9", "1e-9 or k == 98"), SLOW),
    (HW1, "optimal_values", ("while True", "for k in range(200)", "1e-8", "1e-8 or k > 198"), SLOW),
    (HW3, "masked_q_learning", ("np.zeros(q.shape)", "np.zeros(q.shape, np.int8)"), LARGE_CASES),
    (HW2, "td0", CAPPED, "a long stay in one state, with a very unlikely action"),
    (HW2, "first_visit_mc", UNLESS_0, "a first return of 0"),
    (HW2, "off_policy_td", ("alpha * rho", "alpha * min(rho, 10)"), "a very large ratio"),
    (HW3, "q_learning", ("q[s2].max()", "max(q[s2].max(), -999)"), LARGE),
    (HW3, "epsilon_greedy", ("return rng", "return 1.0 * rng"), "the type of the result"),
    ("hw5_control", "n_step_sarsa", GREEDY_AT_LAST, "the action chosen at a time limit"),
    (
        HW7,
        "dqn_targets",
        ("return rewards", "return np.where(rewards, rewards, 1)"),
        "zeros and ties",
    ),
    (
        HW7,
        "dqn_targets",
        ("target.max", "np.atleast_2d(target.squeeze()).max"),
        "the smallest sizes",
    ),
]


@pytest.mark.parametrize(("hw", "name", "texts", "edge"), SLIPS)
def test_it_costs_a_quarter_of_a_point_and_the_tick(hw, name, texts, edge):
    source = edited(hw, name, *texts)
    verdict = verdict_on(hw, name, source)
    [lost] = [part for part in verdict.parts if part.points < part.max_points]
    assert (lost.name, lost.max_points) == (edge, 0.25)
    assert verdict.max_points == verdict_on(hw, name).points == verdict.points + 0.25
    assert "passed all the main checks" in lost.message and lost.rerun
    assert "only when" not in lost.message
    assert not gets_a_tick(ROOT, hw, name, notebook_with(hw, source))


@pytest.mark.parametrize(
    ("hw", "name", "texts"),
    [
        (HW2, "td0", (CAPPED[0], CAPPED[1].replace("200", "250"))),
        (HW3, "q_learning", ("q[s2].max()", "max(q[s2].max(), -1e9)")),
    ],
)
def test_a_shortcut_that_the_stated_limits_allow_costs_nothing(hw, name, texts):
    verdict = verdict_on(hw, name, edited(hw, name, *texts))
    assert verdict.points == verdict.max_points


def test_a_coin_that_reuses_the_draw_for_exploring_costs_its_part_and_the_tick():
    acting = "u = rng.random(); a = epsilon_greedy(q1[s] + q2[s], float(u < epsilon), rng)"
    texts = "a = epsilon_greedy(q1[s] + q2[s], epsilon, rng)", acting, "rng.random() <", "u <"
    source = edited(HW3, "double_q_learning", *texts)
    [lost] = [p for p in verdict_on(HW3, "double_q_learning", source).parts if not p.points]
    assert lost.name == "the coin" and "whether your function explores" in lost.depends
    assert not gets_a_tick(ROOT, HW3, "double_q_learning", notebook_with(HW3, source))


MANY_PRODUCTS = """
def long_run(P, R, policy):
    lazy = (np.einsum("sa,sat->st", policy, P) + np.eye(len(P))) / 2
    d = np.linalg.matrix_power(lazy, 100_000).mean(axis=0)
    return d, d @ (R * policy).sum(axis=1)
"""
CUT_OFF = """
def per_decision_returns(rewards, ratios, *, gamma):
    G = []
    for t in range(len(rewards)):
        weights = np.cumprod(ratios[t:]) * gamma ** np.arange(len(rewards) - t)
        G.append(weights * np.cumprod(weights > 1e-13) @ rewards[t:])
    return np.array(G)
"""


@pytest.mark.parametrize(
    ("hw", "name", "source"),
    [
        ("hw6_differential_sarsa", "long_run", MANY_PRODUCTS),
        ("hw9_off_policy", "per_decision_returns", CUT_OFF),
    ],
)
def test_giving_up_too_soon_costs_a_quarter_of_a_point_and_the_tick(hw, name, source):
    verdict = verdict_on(hw, name, source)
    assert verdict.max_points - verdict.points == 0.25
    assert not gets_a_tick(ROOT, hw, name, notebook_with(hw, source))


def test_two_edge_cases_cost_no_more_than_one():
    verdict = verdict_on(HW2, "td0", edited(HW2, "td0", *CAPPED_STEP, *CLIPPED))
    assert verdict.max_points - verdict.points == 0.25


def test_they_cost_nothing_beside_a_lost_part():
    cut = "if terminated else", "if terminated or truncated else"
    verdict = verdict_on(HW2, "td0", edited(HW2, "td0", *CAPPED_STEP, *cut))
    assert [part.name for part in verdict.parts if not part.points] == ["truncation"]


def test_large_numbers_excuse_their_rounding_errors_but_not_a_wrong_index():
    assert not differs(np.array([5e4, 0.004]), np.array([5e4, 0.0]), 1e-4).any()
    assert differs(np.array([5.0, 0.004]), np.array([5.0, 0.0]), 1e-4).any()
    assert differs(np.array([1e12, 1.0]), np.array([1e12, 2.0]), 1e-4).any()


def test_a_failure_that_needs_a_long_run_is_shown_in_a_few_lines():
    [lost] = [p for p in verdict_on(HW2, "td0", edited(HW2, "td0", *CAPPED)).parts if not p.points]
    assert "This case has 201 steps. With 200, it comes out right." in lost.message
    assert "each of steps 1 to 200: state 0, reward 0," in lost.message
    assert lost.message.count("\n") < 32


def test_an_endless_loop_is_charged_to_the_edge_case_that_met_it(monkeypatch):
    monkeypatch.setattr(judge, "SECONDS", 0.2)
    source = edited(HW2, "td0", "done = False", "done = False\n        while alpha == 1: done = 0")
    [lost] = [part for part in verdict_on(HW2, "td0", source).parts if not part.points]
    assert lost.name == "extreme settings" and "alpha = 1" in lost.message
