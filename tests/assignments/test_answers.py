"""Every exercise of every assignment, against its right and wrong sample answers."""

import inspect

import pytest

from rlcourse.checks.report import summarise
from rlcourse.teach.judging import catalogue, survivors
from rlcourse.teach.judging.audit import audit
from tests.assignments.course import EXERCISES, ROOT, cell_of, notebook_with, verdict_on

every_exercise = pytest.mark.parametrize(("hw", "name"), EXERCISES)


def test_exercise_names_are_unique():
    names = [name for _, name in EXERCISES]
    assert len(names) == len(set(names))


@every_exercise
def test_right_answers_get_full_marks_and_wrong_ones_their_diagnosis(hw, name):
    totals, misjudged = audit(ROOT, hw, name)
    assert not misjudged, "\n".join(misjudged)
    assert totals["right"] >= 4 and totals["wrong"] >= 4
    assert totals["ticked"] == 0


@every_exercise
def test_a_sample_of_mutants_is_caught_or_equivalent(hw, name):
    fates = survivors.mutation_audit(ROOT, hw, name, most=3)
    assert len(fates) == 3
    assert not [fate for fate in fates if fate.outcome in (survivors.MISSED, survivors.TICKED)]


@every_exercise
def test_the_released_cell_earns_nothing(hw, name, monkeypatch):
    monkeypatch.chdir(ROOT / "solutions" / hw)
    cell = cell_of(hw, name)
    assert verdict_on(hw, name, cell.released()).points == 0
    passed, report = summarise(notebook_with(hw, cell.released()), [name])
    assert not passed
    assert (f"✗ {name} fails" if cell.has_starter else f"○ {name} is not answered yet") in report


@every_exercise
def test_doing_nothing_earns_nothing(hw, name):
    inputs = inspect.getfullargspec(notebook_with(hw)[name]).args
    count = len(catalogue.exercises(ROOT, hw)[name].returns)
    idle = ["None", "0.0", *inputs, *(f"np.zeros(np.shape({x}))" for x in inputs)]
    for value in idle:
        body = "return " + ", ".join([value] * count)
        assert verdict_on(hw, name, cell_of(hw, name).solved(body)).points == 0, body


@every_exercise
def test_an_error_in_other_exercises_costs_nothing_here(hw, name):
    others = [cell_of(hw, other).solved("return 0") for h, other in EXERCISES if h == hw]
    verdict = verdict_on(hw, name, *others, cell_of(hw, name).solved())
    assert verdict.points == verdict.max_points
