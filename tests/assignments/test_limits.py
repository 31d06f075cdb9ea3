"""The checks keep to the limits that the notebooks state, so an answer may rely on them."""

import numpy as np
import pytest

from rlcourse.checks import wire
from rlcourse.checks.call import serve
from rlcourse.checks.display import name_of
from rlcourse.checks.props import Lookup, Tape
from rlcourse.checks.reply import Call
from rlcourse.checks.visible import examples_in
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.judge import judge
from tests.assignments.course import EXERCISES, ROOT, cell_of, notebook_with, verdict_on

RATES = "gamma", "lam", "epsilon"
CHANCES = "policy", "target", "behaviour", "old_policy", "d", "P"
# What a statement allows beyond the usual limit.
LARGEST = {("ucb_choice", "Q"): 1e12, ("rmax_backup", "totals"): np.inf}
# A function that learns in an environment may start where another call left off.
GROWN = {"v", "q", "q1", "q2", "w"}


def every_input(hw, name):
    """Each call of the hidden checks and the visible examples, as its inputs by name."""
    namespace = notebook_with(hw)
    calls = [example.call for example in examples_in(ROOT / "solutions" / hw)[name]]

    def ask(request):
        calls.extend(Call(**call) for call in wire.unpack(request)["calls"])
        return serve(namespace, request)

    judge(ROOT, name, ask)
    names = namespace[name].__code__.co_varnames
    return [{name_of(key, names): x for key, x in call.inputs.items()} for call in calls]


def breaches(name, inputs):
    start = 1e8 if "env" in inputs or "sweeps" in inputs else 50_000
    if not 1 <= shrink.size_of(Call([], inputs)) <= 250:
        yield "its size"
    for key, x in inputs.items():
        if isinstance(x, np.ndarray) and shrink.is_distribution(x) and x[x > 0].min() < 0.001:
            yield f"{key} down to {x[x > 0].min()}"
        if isinstance(x, Tape):
            rewards = np.concatenate([paid for _, paid, _ in x.episodes])
            if x.length > 250 or x.n_states > 250 or x.n_actions > 20:
                yield f"{x.length} steps, {x.n_states} states and {x.n_actions} actions"
            if np.abs(rewards).max() > 50_000 or not all(len(paid) for _, paid, _ in x.episodes):
                yield "rewards"
        elif isinstance(x, Lookup):
            if np.abs(x.table).max() > 1000 or x.table.shape[-1] > 40:
                yield f"{key} of shape {x.table.shape}"
        elif key in RATES and type(x) is not float:
            yield f"{key} of type {type(x)}"
        elif key in RATES or (key in CHANCES and "dqn" not in name):
            p = np.round(x[~inputs["terminal"]] if key == "P" and "terminal" in inputs else x, 9)
            if not np.all((p == 0) | (p == 1) | ((p >= 0.001) & (p <= 0.999))):
                yield f"{key} down to {np.min(p, where=p > 0, initial=1)}"
        if isinstance(x, np.ndarray) and x.size:
            largest = LARGEST.get((name, key), start if key in GROWN else 50_000)
            if np.abs(x).max() > largest or len(x) > 250:
                yield f"{key} of shape {x.shape}, up to {np.abs(x).max()}"
    if "w" in inputs and "theta" not in inputs:
        vectors = inputs["features"].table if "features" in inputs else inputs["X"]
        if np.abs(vectors @ inputs["w"]).max() > (2e7 if name == "msve" else start):
            yield "starting values"
    if np.min(inputs.get("u", 0)) < 0:
        yield "a negative variance"


@pytest.mark.parametrize(("hw", "name"), EXERCISES)
def test_no_input_is_beyond_them(hw, name):
    assert not {words for inputs in every_input(hw, name) for words in breaches(name, inputs)}


WITH_A_MAXIMUM = [each for each in EXERCISES if ".max()" in cell_of(*each).solved()]


@pytest.mark.parametrize(("hw", "name"), WITH_A_MAXIMUM)
def test_the_lowest_value_will_do_for_minus_infinity(hw, name):
    source = cell_of(hw, name).solved().replace(".max()", ".max(initial=-1e8)")
    verdict = verdict_on(hw, name, source)
    assert verdict.points == verdict.max_points
