"""Choosing each method's best step size."""

import numpy as np
import pytest

import rlcourse as rl

ALPHAS = [0.1, 0.2, 0.3, 0.4]


def test_each_setting_gets_its_own_best_and_edges_are_flagged():
    def trial(rng, alpha, ideal, floor):
        return floor + abs(alpha - ideal)

    ideals = {"low": 0.0, "middle": 0.3, "high": 0.9}
    result = rl.at_best_alpha(trial, ALPHAS, pilot_runs=2, runs=3, ideal=ideals, floor=[0, 1])
    assert result.grid == {"ideal": list(ideals), "floor": [0, 1]} and result.runs == 3
    assert result["alpha"].at(floor=1).mean == pytest.approx([0.1, 0.3, 0.4])
    assert result["edge"].at(floor=1).mean.tolist() == [1, 0, 1]
    np.testing.assert_allclose(result["cost"].mean, [[0.1, 1.1], [0, 1], [0.5, 1.5]])


def test_the_cost_is_free_of_the_winners_luck():
    def noise(rng, alpha, k):
        return rng.normal(size=(40, 20))[k, alpha]

    result = rl.at_best_alpha(noise, range(20), pilot_runs=1, runs=1, k=range(40))
    assert result["pilot"].mean.mean() < -1.4  # the least of 20 normals is -1.87 on average
    assert abs(result["cost"].mean.mean()) < 4 / np.sqrt(40)


def test_a_winner_that_diverges_later_gives_way_and_a_hopeless_setting_has_no_cost():
    calls = []

    def trial(rng, alpha, hopeless):
        calls.append(alpha)
        if hopeless or (alpha == 0.4 and len(calls) > 8 and rng.random() < 0.5):
            raise rl.Diverged
        return -alpha

    result = rl.at_best_alpha(trial, ALPHAS, pilot_runs=1, runs=30, hopeless=[False, True])
    assert result["alpha"].mean[0] == pytest.approx(0.3)
    assert np.isnan(result["cost"].mean[1]) and result.diverged.sum(axis=1).tolist() == [0, 30]


def test_the_cost_must_be_one_number():
    with pytest.raises(ValueError, match="one number"):
        rl.at_best_alpha(lambda rng, alpha: [alpha, alpha], ALPHAS)
