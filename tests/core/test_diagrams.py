"""The diagrams of the first lectures, and the robot that they draw."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest

import rlcourse as rl

STATES, ACTIONS = ["full", "low", "stranded"], ["deliver", "charge"]


@pytest.fixture(autouse=True)
def no_open_figures():
    yield
    plt.close("all")


def test_the_robots_values_match_a_solution_by_hand():
    low = 3 / (1 - 0.9 * 0.5)
    full = (3 + 0.9 * 0.4 * low) / (1 - 0.9 * 0.6)
    always_deliver = [[1, 0]] * 3
    assert np.allclose(rl.evaluate_policy(rl.delivery_robot(), always_deliver, 0.9), [full, low, 0])


def test_a_graph_shows_each_probability_and_reward_under_its_action():
    rl.plot.transitions(rl.delivery_robot(), STATES, ACTIONS)
    shown = {ax.get_title(): {t.get_text() for t in ax.texts} - {""} for ax in plt.gcf().axes}
    assert shown == {
        "action: deliver": {"full\nreward 3", "low\nreward 3", "stranded", "0.6", "0.4", "0.5"},
        "action: charge": {"full\nreward 0", "low\nreward 0", "stranded", "1", "0.8", "0.2"},
    }


def test_a_graph_refuses_missing_names_and_large_models():
    with pytest.raises(ValueError, match="a name to each state"):
        rl.plot.transitions(rl.delivery_robot(), STATES[:2], ACTIONS)
    with pytest.raises(ValueError, match="room for 3 states, not 7"):
        rl.plot.transitions(rl.random_walk(5), "abcdefg", "lr")
    with pytest.raises(ValueError, match="neighbouring states"):
        rl.plot.transitions(rl.MDP(np.full((3, 2, 3), 1 / 3), np.ones((3, 2))), STATES, ACTIONS)


@pytest.mark.parametrize(
    "draw",
    [
        rl.plot.interface,
        rl.plot.anatomy,
        rl.plot.taxonomy,
        lambda: rl.plot.transitions(rl.delivery_robot(), STATES, ACTIONS),
    ],
)
def test_labels_stay_inside_the_figure_and_apart(draw):
    draw()
    figure = plt.gcf()
    figure.canvas.draw()
    labels = [text for ax in figure.axes for text in ax.texts if text.get_text()]
    boxes = [(text.get_bbox_patch() or text).get_window_extent() for text in labels]
    assert len(boxes) >= 4
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
