import matplotlib.pyplot as plt
import numpy as np
import pytest

import rlcourse as rl


@pytest.fixture
def ax():
    yield rl.plot.panels()
    plt.close()


def test_a_diverged_run_is_counted_and_leaves_no_median(ax):
    rl.plot.each_run(rl.Result.gather([[1, 2], None, [3, 4]], {}, 3), x=[0, 1], ax=ax)
    assert ax.get_legend_handles_labels()[1] == ["3 runs, 1 diverged"]


def test_dots_show_every_run(ax):
    rl.plot.dots({"ours": rl.Result.gather([5, 7, 6], {}, 3)}, ax=ax)
    assert list(ax.lines[0].get_xdata()) == [5, 7, 6]
    with pytest.raises(ValueError, match="one number"):
        rl.plot.dots({"ours": rl.Result.gather([[1, 2]], {}, 1)}, ax=ax)


def test_the_queue_policy_marks_the_right_cell(ax):
    q = np.zeros((12, 2))
    q[4 * 2 + 3, 1] = 1  # two free servers, priority 8
    rl.plot.queue_policy(q, ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[2, 3]]
    with pytest.raises(ValueError, match="access_control"):
        rl.plot.queue_policy(np.zeros((5, 4)), ax=ax)


def test_levels_close_together_are_told_apart_in_a_legend(ax):
    rl.plot.dots({"ours": rl.Result.gather([5, 7], {}, 2)}, exact={"a": 6, "b": 6.01}, ax=ax)
    lines, names = ax.get_legend_handles_labels()
    assert names == ["a", "b"] and lines[0].get_linestyle() != lines[1].get_linestyle()


def test_each_optimal_curve_has_the_colour_of_its_priority(ax):
    q = np.arange(24.0).reshape(12, 2)
    rl.plot.queue_values(rl.Result.gather([q, q], {}, 2), exact=q + 100, ax=ax)
    curves = {"-": {}, "--": {}}
    for line in ax.lines[1:]:
        curves[line.get_linestyle()][line.get_color()] = line.get_ydata()
    assert len(curves["--"]) == 4
    for colour, learned in curves["-"].items():
        np.testing.assert_allclose(curves["--"][colour], learned + 100)
