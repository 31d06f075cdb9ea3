"""What a lost mark costs, and what the student is told about it."""

import functools
import re

import numpy as np
import pytest

from rlcourse.checks.call import serve
from rlcourse.checks.display import inputs_in_words
from rlcourse.checks.reply import Caller
from rlcourse.teach.judging import Call, Rng, Tape, catalogue
from rlcourse.teach.judging.cases import Subject, case_of
from rlcourse.teach.judging.depends import Inquiry
from rlcourse.teach.judging.judge import judge, sample_answers
from rlcourse.teach.judging.lengths import thresholds
from rlcourse.teach.judging.replay import without_noise
from tests.assignments.course import ROOT, cell_of, edited, notebook_with, verdict_on

HW1, HW2, HW3, HW4 = "hw1_planning", "hw2_td", "hw3_q_learning", "hw4_approximation"
HW5, HW6 = "hw5_control", "hw6_differential_sarsa"
MASKED_REWARD = "r + gamma * v_next", "(r + gamma * v[s2]) * (1 - terminated)"
CUT_IS_END = "if terminated else", "if terminated or truncated else"


def lost(hw, name, *texts):
    return lost_by(hw, name, edited(hw, name, *texts))


def lost_by(hw, name, source):
    verdict = verdict_on(hw, name, source)
    return {part.name: part for part in verdict.parts if part.points < part.max_points}


@pytest.mark.parametrize(
    ("hw", "name", "texts", "part"),
    [
        (HW2, "td0", MASKED_REWARD, "termination"),
        (HW2, "td0", CUT_IS_END, "truncation"),
        (HW2, "td0", ("gamma * v_next", "gamma**2 * v_next"), "update"),
        (HW2, "td0", ("p=policy[s]", "p=policy[0]"), "following the policy"),
        (HW3, "double_q_learning", ("mine[s2].argmax", "mine[s].argmax"), "update"),
        (HW3, "q_learning", ("q[s2].max()", "q[s2].min()"), "update"),
        # Choices that are wrong only for some tables, or only for some epsilon.
        (HW3, "q_learning", ("greedy(q[s],", "greedy(-abs(q[s]),"), "exploration"),
        (HW3, "q_learning", ("greedy(q[s],", "greedy(q[s].round(),"), "exploration"),
        (HW3, "q_learning", ("s], epsilon", "s], epsilon and max(epsilon, 0.3)"), "exploration"),
        # A planted bug that is mended wrongly, in a way that nobody listed.
        (HW2, "td_variance", ("gamma**2", "gamma**3"), "bug 2"),
        (HW3, "shaped_q_learning", ("np.max(q[s2])", "q[s2, a]"), "bug 1"),
        ("hw5_control", "normalised_sarsa", ("(x @ x)", "(x @ x) ** 2"), "bug 2"),
    ],
)
def test_one_slip_costs_one_part(hw, name, texts, part):
    assert list(lost(hw, name, *texts)) == [part]


def test_a_stopping_rule_that_sees_only_the_last_state_loses_marks():
    assert lost(HW1, "optimal_values", "np.abs(new - v).max()", "abs(new - v)[-1]")


def test_an_unlisted_slip_gets_one_step_its_arithmetic_its_line_and_what_it_depends_on():
    part = lost(HW2, "td0", *MASKED_REWARD)["termination"]
    assert part.mistake is None
    assert "only when an episode terminates" in part.depends
    assert "should change with the reward of step 1, but yours does not" in part.depends
    assert "step 1:" in part.message and "step 2:" not in part.message
    assert re.search(r"δ = -?\d \+ 0\.\d+ × 0 - \(?-?\d\)? = -?\d+\n", part.message)
    assert f"Your line `v[s] += alpha * ({MASKED_REWARD[1]} - v[s])` wrote" in part.message


@pytest.mark.parametrize(
    ("hw", "name", "texts", "words"),
    [
        (HW2, "td0", CUT_IS_END, "only when a time limit cuts an episode off"),
        (HW2, "td0", ("gamma * v_next", "0.9 * v_next"), "should change with gamma"),
        (HW2, "first_visit_mc", ("if not seen[s]", "if True"), "visited a second time"),
        (HW2, "td_variance", ("delta**2", "abs(delta)"), "Your v came out right in every case"),
        (HW1, "optimal_actions", ("] = False", "] = True"), "some entry of terminal is true"),
        (HW4, "lstd", ("b += r", "b += gamma * r"), "right with gamma = 1"),
        ("hw5_control", "n_step_sarsa", ("rewards.pop(0)", "rewards.pop()"), "right with n = 1"),
    ],
)
def test_what_a_failure_depends_on(hw, name, texts, words):
    assert words in next(iter(lost(hw, name, *texts).values())).depends


def test_a_slip_in_every_bootstrap_is_not_put_down_to_time_limits():
    part = lost(HW2, "td0", "gamma * v_next", "-gamma * v_next")["update"]
    assert "time limit" not in part.depends and "terminates" not in part.depends


def test_a_revisit_is_not_blamed_for_being_in_every_long_episode():
    [part] = lost("hw7_deep_rl", "reinforce", "gamma**t * ", "").values()
    assert "second time" not in part.depends


def test_a_revisit_is_not_blamed_because_one_part_alone_shows_the_mistake():
    [part] = lost(HW5, "watkins_q_lambda", "q[a] < q.max()", "a != q.argmax()").values()
    assert "second time" not in part.depends


def test_a_choice_that_one_step_hides_is_not_put_down_to_longer_episodes():
    [part] = lost(HW5, "normalised_sarsa", "features(s2, a2)", "features(s2, a)").values()
    assert "only when some step leads to a state that is not terminal" in part.depends


def test_a_continuing_task_is_not_said_to_have_episodes():
    parts = lost(HW6, "differential_sarsa", "r - average_reward", "r + average_reward")
    assert "only when there is more than one step" in parts["average reward"].depends


def test_the_arithmetic_keeps_a_tiny_number_and_drops_what_rounding_left():
    assert without_noise("0.001 × 1e-12 = 1e-15") == "0.001 × 1e-12 = 1e-15"
    assert without_noise("0.3 - 0.1 - 0.2 = -2.77556e-17") == "0.3 - 0.1 - 0.2 = 0"


def test_length_is_not_blamed_where_it_matters_which_entry_goes():
    def passes(call):
        return np.cumprod(call.args[0]).min() > 1e-8

    assert not [*thresholds(Call([np.array([0.001] * 3 + [1000] * 3)], {}), ["ratios"], passes)]
    [said] = thresholds(Call([np.full(6, 0.04)], {}), ["ratios"], passes)
    assert said == "This case has 6 entries in ratios. With 5, it comes out right."


def test_an_input_that_meets_a_0_by_coincidence_is_not_said_to_play_no_part():
    namespace = notebook_with(HW3, edited(HW3, "expected_sarsa", "q[s2].max()", "q[s2].min()"))
    subject = Subject(Caller(functools.partial(serve, namespace), "expected_sarsa", 10))
    q = np.array([[-3.0, -4], [1, -3], [0, 0]])  # state 1 is worth 0.5 × 1 + 0.5 × (-1)
    given = {"episodes": 1, "alpha": 0.4, "gamma": 0.8, "epsilon": 0.5, "rng": Rng()}
    call = Call([Tape([([0, 1], [-2.0], "truncated")], 3, 2), q], given)
    trial = subject.trial(case_of(catalogue.find(ROOT, "expected_sarsa")[1], call))
    said = " ".join(Inquiry(subject, trial, [], ["env", "q"], [], False).findings())
    assert not trial.passed and "gamma" not in said


def test_exploring_a_little_is_not_taken_for_choosing_blindly():
    [part] = lost(HW3, "q_learning", "q[s], epsilon", "q[s], epsilon or 0.1").values()
    assert part.mistake is None and "epsilon = 0" in part.depends


def test_a_return_that_cancels_is_put_down_to_that_and_not_to_gamma():
    first_visits = "if not seen[s]:", "if not seen[s] and (returns[t] or not any(rewards[t:])):"
    [part] = lost(HW2, "first_visit_mc", *first_visits).values()
    assert "needs numbers that are special" in part.depends and "gamma = 1" not in part.depends


def test_inputs_that_nearly_tie_are_shown_as_they_are():
    call = Call([np.array([1, 1.000001]), Tape([([0, 1], [40_000.25], "terminated")], 2, 1)], {})
    values, step = inputs_in_words(call, ["Q", "env"])
    assert values == "Q = [1, 1.000001]" and "reward 40000.25," in step


def test_a_mistake_between_episodes_gets_two_steps():
    afresh = "s, _ = env.reset()", "s, _ = env.reset(); visits[:] = 0"
    [part] = lost(HW3, "masked_q_learning", *afresh).values()
    assert "step 2:" in part.message and "step 3:" not in part.message


def test_a_coin_that_is_not_tossed_gets_four_steps():
    [part] = lost(HW3, "double_q_learning", "rng.random() < 0.5", "True").values()
    assert "updated q1, q1, q1, q1." in part.message
    assert "step 4:" in part.message and "step 5:" not in part.message


def test_a_case_that_cannot_be_cut_is_still_rounded():
    part = lost_by(HW2, "batch_td", cell_of(HW2, "batch_td").solved("return 0 * v"))[
        "states never left"
    ]
    assert not re.search(r"\d\.\d{3}", part.message)


def test_a_variable_that_holds_the_wrong_number_by_chance_is_not_blamed():
    body = """
        scratch = np.array(rewards, float) + 1
        result = np.array(rewards, float)
        result += 1
        scratch[:] = 0
        return result
    """
    source = cell_of(HW2, "discounted_returns").solved(body)
    [part, *_] = lost_by(HW2, "discounted_returns", source).values()
    assert "Your line `result += 1` wrote" in part.message


def test_a_name_needs_more_than_agreement_on_the_small_case():
    # On a first step this is the listed mistake of leaving out the discount, but not later.
    slip = "gamma * v_next", "(gamma if moved else 1) * v_next", "s = s2", "s, moved = s2, True"
    parts = lost(HW2, "td0", *slip, "done = False", "done = moved = False")
    assert parts and not any(part.mistake for part in parts.values())


def test_the_section_goes_by_the_mistake():
    part = lost(HW2, "td_variance", *CUT_IS_END)["bug 3"]
    assert part.mistake == "treating a time limit as the end of the task"
    assert part.section == "03_estimating_value.ipynb#Ends-and-Time-Limits"


def test_each_planted_bug_is_named_in_its_own_part():
    verdict = verdict_on(HW2, "td_variance", cell_of(HW2, "td_variance").released())
    starts = [part.mistake.split()[0] for part in verdict.parts]
    assert starts == ["measuring", "discounting", "treating"]


@pytest.mark.parametrize("hw", [HW2, HW3])
def test_the_rerun_line_repeats_the_failure(hw):
    repeated = 0
    for name, samples in sample_answers(ROOT, hw).items():
        for sample in [sample for sample in samples if not sample.correct][:5]:
            namespace = notebook_with(hw, sample.source)
            for part in verdict_on(hw, name, sample.source).parts:
                if part.points or "raised" in part.message or "called env" in part.message:
                    continue
                imports, call = part.rerun.split("; ")
                exec(imports, namespace)
                result = eval(call, namespace)
                if quoted := re.match(r"Your \w+\[.*\] is (\S+); expected", part.message):
                    values = np.concatenate(result, axis=None) if np.ndim(result[0]) else result
                    assert np.isclose(values, float(quoted[1]), 1e-5).any()
                    repeated += 1
    assert repeated > 15


def test_a_listed_mistake_takes_few_requests():
    namespace, requests = notebook_with(HW2, edited(HW2, "td0", *CUT_IS_END)), []
    judge(ROOT, "td0", lambda request: requests.append(request) or serve(namespace, request))
    assert len(requests) <= 12


OLD_CHECKS = """
from rlcourse.teach.judging import Exercise, Rng, Tape, Wrong

def rule(env, *, alpha, slip, **_):
    average = 0.0
    for step in env.steps:
        average += alpha * (step.r - average)
        yield average

mean = Exercise("mean", section="01_review.ipynb#Policy", returns=["average"], rule=rule)

@mean.part("all", 1)
def _(answer, rng):
    episodes = [([0, 1, 0, 1, 2], rng.uniform(1, 9, 4).tolist(), "terminated")] * 3
    answer.replay(Tape(episodes, 3, 2), episodes=3, alpha=0.37, rng=Rng())

@mean.part("either step size", 1)
def _(answer, rng):
    env = Tape([([0, 1, 2], [4, 6], "terminated")] * 2, 3, 2)
    try:
        answer.replay(env, episodes=2, alpha=0.5, rng=Rng())
    except Wrong:
        answer.replay(env, episodes=2, alpha=1.0, rng=Rng())
"""
RESTARTING = """
def mean(env, *, episodes, alpha, rng):
    for _ in range(episodes):
        env.reset()
        average, done = 0.0, False
        while not done:
            _, r, done, _, _ = env.step(0)
            average += alpha * (r - average)
    return average
"""


def test_checks_that_know_nothing_of_small_cases_get_them(tmp_path):
    (tmp_path / "solutions" / "checks").mkdir(parents=True)
    (tmp_path / "solutions" / "checks" / "own.py").write_text(OLD_CHECKS, encoding="utf-8")
    (tmp_path / "solutions" / "own").mkdir()
    (tmp_path / "solutions" / "own" / "own.ipynb").write_text('{"cells": []}', encoding="utf-8")
    exec(RESTARTING, namespace := {})
    failed, lenient = judge(tmp_path, "mean", functools.partial(serve, namespace)).parts
    assert "only when there is more than one episode" in failed.depends
    assert "after step 2: average =" in failed.message and "step 3" not in failed.message
    assert lenient.points == 1


def test_an_unlisted_slip_is_traced_to_a_zero_or_to_a_sign():
    hw = "hw9_off_policy"
    part = lost(hw, "importance_estimates", "weights.any()", "weights.all()")["weighted"]
    assert "right if each 0 in ratios is made 1." in part.depends
    part = lost(hw, "per_decision_returns", "(rewards[t]", "(abs(rewards[t])")["one step"]
    assert "right if the negative entries of rewards are made positive." in part.depends
    part = lost(hw, "per_decision_returns", "(rewards[t]", "(2 * rewards[t]")["one step"]
    assert "made" not in part.message


SWAPPED = "(1 - epsilon) * q[s2].max() + epsilon *", "epsilon * q[s2].max() + (1 - epsilon) *"


@pytest.mark.parametrize(
    ("hw", "name", "texts", "words"),
    [
        (HW3, "expected_sarsa", SWAPPED, "gives with 1 - epsilon in place of epsilon."),
        (HW2, "td0", ("gamma * v_next", "gamma**2 * v_next"), "gamma squared in place of gamma."),
        (HW2, "td0", ("(r + ", "(np.clip(r, -1, 1) + "), "with the rewards clipped to ±1."),
        (HW2, "discounted_returns", ("return returns", "return returns + 1"), "right but plus 1."),
        (HW4, "semi_gradient_td", ("w @ x) * x", "w @ x)"), "not along"),
        (HW4, "semi_gradient_td", ("(r + ", "(r - 1 + "), "moved along the right line"),
        (HW3, "q_learning", ("done = False", "done, epsilon = False, 0.99 * epsilon"), "with time"),
    ],
)
def test_an_unlisted_slip_is_described(hw, name, texts, words):
    part = next(iter(lost(hw, name, *texts).values()))
    assert part.mistake is None and words in part.depends


def test_a_slip_in_one_use_of_an_input_is_not_put_down_to_all_of_them():
    parts = lost(HW2, "td_variance", "gamma**2", "gamma**4")
    assert parts and not any("in place of" in part.message for part in parts.values())


@pytest.mark.parametrize(
    ("hw", "name", "texts", "words"),
    [
        (
            HW3,
            "q_learning",
            ("q[s2].max()", "q[s2, epsilon_greedy(q[s2], epsilon, rng)]"),
            "some step",
        ),
        (
            HW4,
            "semi_gradient_td",
            ("w @ x) * x", "w0 @ x) * x", '"""\n', '"""\n    w0 = w + 0\n'),
            "there is",
        ),
    ],
)
def test_a_slip_that_short_episodes_can_show_is_not_put_down_to_long_ones(hw, name, texts, words):
    assert f"only when {words}" in lost(hw, name, *texts)["update"].depends


def test_a_case_that_needs_particular_numbers_gets_small_round_ones():
    [part] = lost(HW1, "modified_policy_iteration", "R + gamma * (P @ v)", "R + P @ v").values()
    case = part.message.split("The case:")[1].split("The right arithmetic:")[0]
    assert len(re.findall(r"[\d.]+", case)) <= 25 and not re.search(r"\.\d{3}", case)


def test_a_part_that_waits_for_another_shows_its_case():
    parts = lost(HW3, "expected_sarsa", *SWAPPED)
    assert parts["update"].message in parts["ties"].message
    assert not re.search(r"epsilon = 0\.\d[1-46-9]", parts["update"].message)


def test_a_crash_in_a_long_test_of_choices_gets_a_short_case():
    part = lost(HW2, "td0", "s = s2", "s = s3")["following the policy"]
    assert "NameError" in part.message and "step 1:" in part.message
    assert "step 2:" not in part.message and len(part.rerun) < 300
