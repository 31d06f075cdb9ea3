"""The package's own source, as `rl.show` lists it, handed in as answers."""

import ast
import functools
import inspect

import numpy as np
import pytest

import rlcourse as rl
from rlcourse.algorithms.reinforce import action_probabilities, score
from rlcourse.checks import wire
from rlcourse.checks.call import serve
from rlcourse.checks.guard import SOLVED_IN
from rlcourse.listings import listing
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.judge import judge
from tests.assignments.course import ASSIGNMENTS, EXERCISES, ROOT, cell_of, marks_of, notebook_with

# The nearest function of the package, for each exercise that has no namesake there.
NEAREST = {
    "policy_values": "evaluate_policy",
    "optimal_values": "value_iteration",
    "modified_policy_iteration": "policy_iteration",
    "finite_horizon": "value_iteration",
    "optimal_actions": "greedy_policy",
    "batch_td": "td0_from_stored",
    "off_policy_td": "td0",
    "td_variance": "td0",
    "masked_q_learning": "q_learning",
    "expected_sarsa": "sarsa",
    "double_q_learning": "q_learning",
    "shaped_q_learning": "q_learning",
    "lstd": "td_fixed_point",
    "true_online_td": "td_lambda",
    "radial_basis": "fourier",
    "tile_indices": "tile_coding",
    "n_step_expected_sarsa": "n_step_sarsa",
    "watkins_q_lambda": "sarsa_lambda",
    "normalised_sarsa": "semi_gradient_sarsa",
    "long_run": "stationary_distribution",
    "n_step_differential_sarsa": "differential_sarsa",
    "differential_q_learning": "differential_sarsa",
    "unbiased_differential_td": "differential_td",
    "softmax_score": "reinforce",
    "dqn_targets": "replay",
    "double_dqn_targets": "replay",
    "n_step_replay": "replay",
    "actor_critic": "reinforce_with_baseline",
    "ucb_choice": "upper_confidence",
    "gaussian_posterior": "thompson_bandit",
    "thompson_choice": "thompson_bandit",
    "gradient_bandit": "add_score",
    "bonus_q_learning": "q_learning",
    "rmax_backup": "plan_with_bonus",
    "importance_estimates": "ratios_and_returns",
    "per_decision_returns": "discounted_returns",
    "doubly_robust_returns": "discounted_returns",
    "tree_backup_targets": "discounted_returns",
    "buffer_advantages": "gae",
    "clipped_gradient": "clipped_objective",
}


def paste(function, namespace):
    """Run a function's listing, after the listings and constants that it needs."""
    function = inspect.unwrap(function)
    source = listing(function).replace("rl.", "")
    exec(source, namespace)
    used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    for name in sorted(used & function.__globals__.keys()):
        value = function.__globals__[name]
        if name in namespace:
            continue
        if inspect.isfunction(value) and value.__module__.startswith(SOLVED_IN):
            paste(value, namespace)
        else:
            namespace[name] = value
    return namespace[function.__name__]


def fitted(pasted, reference):
    """`pasted` under the exercise's signature, given every argument that it can take."""

    def answer(*args, **kwargs):
        given = inspect.signature(reference).bind(*args, **kwargs).arguments
        spare = {"alpha": 0.1, "R": given.get("rewards"), "policy": given.get("behaviour")}
        given = spare | {"q": given.get("q1")} | given
        taken = inspect.signature(pasted).parameters
        return pasted(**{name: value for name, value in given.items() if name in taken})

    return answer


def verdict_on_listing(hw, name):
    namespace = {}
    pasted = paste(getattr(rl, NEAREST.get(name, name)), namespace)
    namespace[name] = fitted(pasted, notebook_with(hw)[name])
    return judge(ROOT, name, functools.partial(serve, namespace))


@pytest.mark.parametrize("hw", ASSIGNMENTS)
def test_the_listings_earn_under_half(hw):
    verdicts = [verdict_on_listing(hw, name) for name in catalogue.exercises(ROOT, hw)]
    assert sum(v.points for v in verdicts) < marks_of(hw) / 2


def test_only_three_textbook_forms_are_ever_sent_to_a_student():
    sent = set()
    for hw, name in EXERCISES:
        namespace = notebook_with(hw, cell_of(hw, name).solved("return None"))

        def ask(request, namespace=namespace):
            sent.add(wire.unpack(request)["helpers"])
            return serve(namespace, request)

        judge(ROOT, name, ask)
    forms = {"discounted_returns", "epsilon_greedy", "softmax_score"}
    cells = {cell_of(hw, name).solved() for hw, name in EXERCISES if name in forms}
    assert sent - {None, ""} == cells
    assert all(len(ast.parse(cell).body) == 1 for cell in cells)


@pytest.mark.parametrize(
    ("hw", "name"), [("hw2_td", "discounted_returns"), ("hw3_q_learning", "epsilon_greedy")]
)
def test_the_package_publishes_a_full_answer_to_what_is_sent(hw, name):
    verdict = verdict_on_listing(hw, name)
    assert verdict.points == verdict.max_points


def test_the_package_publishes_the_softmax_and_its_score():
    # There the preferences come from a network, so here the network is the matrix X.
    namespace = {"forward": lambda X, theta, x, units, out: np.matmul(X, theta, out=out)}
    probabilities, to_score = paste(action_probabilities, namespace), paste(score, namespace)

    def softmax_score(X, theta, a):
        probabilities(X, theta, None, None, pi := np.zeros(len(X)))
        to_score(slopes := pi.copy(), a, 1.0)
        return pi, slopes @ X

    namespace["softmax_score"] = softmax_score
    verdict = judge(ROOT, "softmax_score", functools.partial(serve, namespace))
    assert verdict.points == verdict.max_points
