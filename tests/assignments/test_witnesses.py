"""Wild cases keep to the limits, and the search picks those that catch what nothing else does."""

import functools

import nbformat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcourse.checks.call import serve
from rlcourse.teach.judging import catalogue, hazards, judge, witnesses
from rlcourse.teach.judging.drawing import WITNESSES
from rlcourse.teach.judging.wild import WildDraw
from tests.assignments.course import EXERCISES, ROOT, edited, verdict_on

CHECKS = """
import numpy as np
from rlcourse.teach.judging import Call, Exercise, drawn_inputs

def rule(x, y, slip):
    return x * y

product, other = Exercise("product", "", rule=rule), Exercise("other", "", rule=rule)
product.part("all", 1)(lambda answer, rng: answer.replay(np.ones(2), np.ones(2)))

@drawn_inputs(product, other)
def _(draw):
    n = draw.size(9)
    return Call([draw.amounts(n), draw.amounts(n)], {})
"""
seeded = settings(derandomize=True, deadline=None)
draws = st.integers(0, 10**6).map(lambda seed: WildDraw(np.random.default_rng(seed)))


@seeded
@given(draws, st.integers(1, 20), st.sampled_from([0, 0.001, 0.05]))
def test_wild_chances_are_legal(draw, m, least):
    table = draw.chances(3, m, least=least)
    assert np.allclose(table.sum(axis=1), 1, rtol=0, atol=1e-12) and table.min() >= least
    assert (np.isin(table, [0, 1]) | ((table >= 0.001) & (table <= 0.999))).all()


@seeded
@given(draws)
def test_wild_numbers_and_sizes_keep_to_their_limits(draw):
    assert np.abs(draw.amounts(9)).max() <= 50_000 and np.abs(draw.vectors(9)).max() <= 1000
    assert np.abs(draw.amounts(9, largest=0.5)).max() <= 0.5
    assert (rate := draw.rate()) in (0, 1) or 0.001 <= rate <= 0.999
    assert all(1 <= draw.size(most) <= most for most in (1, 3, 5, 250))


@seeded
@given(draws)
def test_no_step_of_a_wild_tape_leaves_a_terminal_state(draw):
    tape = draw.tape(["terminated", "truncated", "both"], steps=30, states=9, actions=4)
    assert 1 <= tape.length <= 30 and tape.n_states <= 9 and tape.n_actions <= 4
    terminal = {states[-1] for states, _, end in tape.episodes if end != "truncated"}
    live = {s for states, _, end in tape.episodes for s in states[:-1]}
    live |= {states[-1] for states, _, end in tape.episodes if end == "truncated"}
    assert terminal <= {tape.n_states - 1} - live and all(
        rewards for _, rewards, _ in tape.episodes
    )


def test_a_hazard_befalls_only_its_own_expression():
    source = "def f(x, y):\n    x[0] += y\n    return x + y, x - y"
    capped = hazards.spoiling(hazards.FLOATS, lambda x: x.clip(0, 5))
    exec(hazards.probed(source, "x + y"), namespace := {hazards.PROBE: capped})
    assert np.array_equal(namespace["f"](np.array([9.0]), 1.0), [[5], [9]])


@pytest.fixture
def root(tmp_path, monkeypatch):
    for folder in "checks", "own":
        (tmp_path / "solutions" / folder).mkdir(parents=True)
    (tmp_path / "solutions" / "checks" / "own.py").write_text(CHECKS, encoding="utf-8")
    cells = [
        nbformat.v4.new_code_cell(
            f"def {name}(x, y):\n    return x * y",
            metadata={"nbgrader": {"solution": True, "grade_id": name}},
        )
        for name in ("product", "other")
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "solutions/own/own.ipynb")
    monkeypatch.setattr(witnesses, "UNPICKED", 0)
    return tmp_path


@pytest.mark.parametrize("first", [0, 10_000, 20_000])
def test_the_search_catches_a_slip_that_kept_its_marks(root, monkeypatch, first):
    def failed(function):
        ask = functools.partial(serve, {"product": function})
        return [*judge.attempt(catalogue.find(root, "product")[1], ask, 0).failures]

    def pruned(x, y):
        return x * (np.abs(x) >= 0.0002) * y

    assert failed(pruned) == []
    monkeypatch.setattr(witnesses, "POOL", range(first, first + 600))
    seeds, escapes = witnesses.witnesses(root, "own", "product")
    witnesses.write_witnesses(root, "own", {"product": seeds})
    assert escapes > 0 and len(seeds) < 30
    assert failed(pruned) == [WITNESSES] and failed(np.multiply) == []


def test_writing_one_exercise_keeps_the_others_seeds(root):
    witnesses.write_witnesses(root, "own", {"product": [1], "other": range(100)})
    witnesses.write_witnesses(root, "own", {"product": [2, 3]})
    seeds = [each.witnesses for each in catalogue.exercises(root, "own").values()]
    assert seeds == [[2, 3], [*range(100)]]


@pytest.mark.parametrize(
    ("hw", "name", "table"),
    [
        *(("hw2_td", name, "v") for name in ("td0", "off_policy_td", "td_variance")),
        *(("hw3_q_learning", name, "q") for name in ("q_learning", "shaped_q_learning")),
        ("hw8_exploration", "bonus_q_learning", "q"),
    ],
)
def test_an_answer_may_clear_the_terminal_state(hw, name, table):
    source = edited(hw, name, "env.step(a)", f"env.step(a); {table}[s2] *= not terminated")
    assert all(part.points == part.max_points for part in verdict_on(hw, name, source).parts)


def test_every_built_in_recipe_has_witnesses():
    exercises = [catalogue.exercises(ROOT, hw)[name] for hw, name in EXERCISES]
    assert [each.name for each in exercises if each.recipe and not each.witnesses] == []
