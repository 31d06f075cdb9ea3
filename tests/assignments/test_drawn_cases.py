"""Edge cases that are drawn from a recipe: what they reach, and what they must not charge for."""

import functools

import numpy as np
import pytest

from rlcourse.checks.call import serve
from rlcourse.checks.chance import Shares
from rlcourse.teach.judging import Call, Exercise, drawn_inputs, judge
from rlcourse.teach.judging.answer import cases_of
from rlcourse.teach.judging.drawing import LARGE_CASES, TINY_CASES
from rlcourse.teach.judging.lengths import shortest
from rlcourse.teach.judging.mutate import mutants
from tests.assignments.course import edited, verdict_on


def weighted_sum(x, *, gamma, slip=None):
    if (x == 8).all():
        raise ValueError("the statement rules this out")
    return x @ gamma ** np.arange(len(x))


@pytest.fixture
def exercise():
    exercise = Exercise("f", "", rule=weighted_sum)
    exercise.part("all", 1)(lambda answer, rng: answer.replay(np.array([1.0, 2]), gamma=0.5))
    drawn_inputs(exercise)(lambda draw: Call([draw.amounts(draw.size(99))], {"gamma": draw.rate()}))
    return exercise


def lost_parts(hw, name, *texts):
    return [p for p in verdict_on(hw, name, edited(hw, name, *texts)).parts if not p.points]


def failed(exercise, function, seed=0):
    return [*judge.attempt(exercise, functools.partial(serve, {"f": function}), seed).failures]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("function", "edge"),
    [
        (lambda x, gamma: weighted_sum(x, gamma=gamma or 0.9), TINY_CASES),
        (lambda x, gamma: weighted_sum(x, gamma=gamma * (gamma > 0.01)), TINY_CASES),
        (lambda x, gamma: weighted_sum(x, gamma=min(gamma, 0.99)), TINY_CASES),
        (lambda x, gamma: weighted_sum(x, gamma=gamma) if x.any() else 1, TINY_CASES),
        (lambda x, gamma: weighted_sum(x.round(2), gamma=gamma), TINY_CASES),
        (lambda x, gamma: weighted_sum(x[:98], gamma=gamma), LARGE_CASES),
    ],
)
def test_a_recipe_alone_finds_a_rare_slip(exercise, function, edge, seed):
    assert failed(exercise, function, seed) == [edge]


@pytest.mark.parametrize("seed", range(10))
def test_single_precision_costs_nothing_even_where_large_numbers_cancel(exercise, seed):
    def single(x, gamma):
        return np.float32(x) @ np.float32(gamma ** np.arange(len(x)))

    assert not failed(exercise, single, seed)


def test_a_call_that_the_rule_refuses_is_left_out(exercise):
    cases = [case for seed in range(20) for case in cases_of(exercise, seed, exercise.edge_cases)]
    assert len(cases) > 1000 and not any((case.call.args[0] == 8).all() for case in cases)


def test_a_recipe_may_draw_a_single_vector_of_features():
    exercise = Exercise("f", "", rule=weighted_sum)
    drawn_inputs(exercise)(lambda draw: Call([draw.vectors(draw.size(9))], {"gamma": draw.rate()}))
    assert failed(exercise, weighted_sum) == []
    assert failed(exercise, lambda x, gamma: weighted_sum(abs(x), gamma=gamma))


def test_a_slow_answer_is_spared_the_drawn_cases(exercise, monkeypatch):
    monkeypatch.setattr(judge, "SLOW", -1.0)
    assert not failed(exercise, lambda x, gamma: weighted_sum(x[:98], gamma=gamma))


def test_bisection_finds_the_length_at_which_a_failure_begins():
    call = shortest(Call([np.arange(200.0)], {}), lambda call: len(call.args[0]) > 127)
    assert len(call.args[0]) == 128


def test_a_failure_that_needs_many_actions_says_how_many():
    [lost] = lost_parts("hw7_deep_rl", "dqn_targets", "target.max", "target[:, :10].max")
    assert "This case has 11 entries in each row of" in lost.depends
    assert "With 10, it comes out right." in lost.depends


@pytest.mark.parametrize(
    ("slip", "cure"),
    [("np.round(r, 3)", "multiplied by 1,000"), ("np.clip(r, -2000, 2000)", "divided by 1,000")],
)
def test_a_failure_on_tiny_or_vast_numbers_says_so_on_one_step(slip, cure):
    [lost] = lost_parts("hw2_td", "td0", "(r + gamma", f"({slip} + gamma")
    assert f"This case comes out right with the rewards and v {cure}." in lost.depends
    assert "step 1:" in lost.message and "step 2:" not in lost.message


def test_the_middle_of_a_long_result_is_left_out():
    [lost] = lost_parts("hw7_deep_rl", "n_step_replay", "in range(T)", "in range(min(T, 200))")
    assert "right last = [1, 2, 3, 4, 5, 6, ..., 196, 197, 198, 199, 200, 200]" in lost.message


def test_a_slip_is_not_put_down_to_vast_numbers_if_ordinary_ones_show_it():
    source = """def batch_td(episodes, v, *, gamma):
    steps = {(s[t], r[t], s[t + 1], gamma * (not (end and t + 1 == len(r))))
             for s, r, end in episodes for t in range(len(r))}
    for _ in range(500):
        v = np.array([np.mean([r + g * v[s2] for s1, r, s2, g in steps if s1 == s] or v[s])
                      for s in range(len(v))])
    return v"""
    [lost] = [p for p in verdict_on("hw2_td", "batch_td", source).parts if not p.points]
    assert lost.name == "steps that repeat or cancel"


def test_a_cure_by_signs_is_not_told_if_other_failures_have_no_such_signs():
    [lost] = lost_parts(
        "hw9_off_policy", "clipped_gradient", "old_policy[t, a]", "(old_policy[t, a] + 1e-6)"
    )
    assert "negative entries" not in lost.message


def test_a_long_failure_is_shown_with_one_reward_that_is_not_0():
    [lost] = lost_parts("hw4_approximation", "gradient_mc", "- 2, -1, -1)", "- 2, -1, -1)[:200]")
    assert "each of steps 1 to 201: state 0, your action 0, reward 0," in lost.message


def test_a_long_failure_has_a_case_whatever_its_actions():
    [lost] = lost_parts("hw7_deep_rl", "reinforce", "- 1, -1, -1)", "- 1, -1, -1)[:200]")
    assert "each of steps 1 to 200: state 0, reward 0" in lost.message
    assert "your actions = [" in lost.message


def test_a_name_must_fit_features_with_zeros_too():
    replacing = "np.where(features(s, a), features(s, a), gamma * lam * z)"
    lost = lost_parts(
        "hw5_control", "watkins_q_lambda", "gamma * lam * z + features(s, a)", replacing
    )
    assert lost and not any(part.mistake for part in lost)


def test_a_condition_must_fit_the_cases_on_which_the_named_mistake_shows():
    name, texts = "differential_q_learning", (".max()", ".max(initial=0)")
    lost = lost_parts("hw6_differential_sarsa", name, *texts)
    assert lost[0].mistake and not any("only when" in part.message for part in lost)


def test_counts_from_several_runs_say_so():
    shares = Shares(Call([], {}, 50), ["In state 0"], np.array([[0.5, 0.5]]))
    assert "runs" not in shares.misfit(np.zeros((1, 50), int))
    assert "[150, 0] times. Those counts are from 3 runs" in shares.misfit(np.zeros((3, 50), int))


def test_a_table_of_integers_is_described():
    lost = lost_parts("hw1_planning", "finite_horizon", "len(R)))", "len(R)), int)")
    assert "your values held whole numbers only" in lost[0].depends


def test_unchanged_values_are_not_blamed_for_another_result():
    texts = "env.reset()", "env.reset(); first = v.copy()", "return v, ", "return first, 1 + "
    for part in lost_parts("hw6_differential_sarsa", "unbiased_differential_td", *texts):
        assert ("unchanged" in part.message) == part.message.startswith("Your v[")


def test_an_endless_loop_leaves_an_earlier_failure_its_small_case(monkeypatch):
    monkeypatch.setattr(judge, "SECONDS", 0.5)
    first, *later = lost_parts("hw1_planning", "policy_values", "P @ v", "P * v")
    assert "expected an array of shape (1,)" in first.message
    assert "still running" in later[0].message and "The case:" in later[0].message


def test_a_tie_may_go_any_way_but_not_to_a_worse_action():
    shares = Shares(Call([], {}, 50), ["In state 0"], np.array([[np.nan, 0, np.nan]]))
    assert shares.misfit(np.array([[2] * 50])) is None
    assert "should be [any, 0, any]" in shares.misfit(np.array([[2] * 49 + [1]]))


def test_the_audit_tries_caps_and_guards_too():
    source = "def f(r, gamma, v):\n    return r + gamma * v.max()"
    sources = "\n".join(mutant.source for mutant in mutants(source, "f", with_shortcuts=True))
    for shortcut in "np.maximum(v.max(), -9999)", "(gamma or 0.5)", "np.clip(":
        assert shortcut in sources


def test_the_audit_tries_loops_that_give_up():
    source = "def f(n):\n    while n:\n        n -= 1\n    return n"
    [capped] = [m for m in mutants(source, "f", with_shortcuts=True) if "range(100)" in m.change]
    exec(capped.source, namespace := {})
    assert [namespace["f"](n) for n in (3, 100, 101)] == [0, 0, 1]
