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
        lambda: rl.plot.backups("DP", "n-step TD", "Q-learning"),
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


@pytest.mark.parametrize(
    "method, rows, maxima",
    [
        ("DP", "1 state, 2 action, 4 state", 0),
        ("value iteration", "1 state, 2 action, 4 state", 1),
        ("TD(0)", "1 state, 1 action, 1 state", 0),
        ("Monte Carlo", "1 state, 1 action, 1 state, 1 action, 1 end", 0),
        ("n-step TD", "1 state, 1 action, 1 state, 1 action, 1 state", 0),
        ("Sarsa", "1 action, 1 state, 1 action", 0),
        ("Expected Sarsa", "1 action, 1 state, 3 action", 0),
        ("Q-learning", "1 action, 1 state, 3 action", 1),
    ],
)
def test_a_backup_diagram_forks_where_its_method_does_not_sample(method, rows, maxima):
    rl.plot.backups(method)
    lines = plt.gca().lines
    nodes = [line for line in lines if line.get_marker() != "None"]
    assert ", ".join(f"{len(row.get_xdata())} {row.get_label()}" for row in nodes) == rows
    assert sum(line.get_label() == "maximum" for line in lines) == maxima


def test_an_unknown_backup_diagram_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'Q-learning'\], not \['Q'\]"):
        rl.plot.backups("Q")


def numbers_shown():
    plt.gcf().canvas.draw()
    texts = [text for text in plt.gcf().axes[0].texts if text.get_visible()]
    return [text for text in texts if text.get_text() != "goal"]


def test_each_triangle_shows_its_own_value_and_an_arrow_points_at_the_best():
    rl.plot.q_values(rl.maze("SG"), [[1, 2.5, -3, -14], [0, 0, 0, 0]])
    sides = {tuple(np.sign(text.get_position())): text.get_text() for text in numbers_shown()}
    assert sides == {(0, -1): "1", (1, 0): "2.5", (0, 1): "−3", (-1, 0): "−14"}
    (arrow,) = plt.gcf().axes[0].collections[1].get_paths()
    assert arrow.contains_point((0.1, 0)) and not arrow.contains_point((-0.1, 0))


def test_the_triangles_numbers_stay_apart_or_are_left_out():
    maze = rl.maze()
    q = rl.policy_iteration(maze, gamma=1.0).q
    rl.plot.q_values(maze, q)
    boxes = [text.get_window_extent() for text in numbers_shown()]
    assert len(boxes) == 27 * 4
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    rl.plot.q_values(maze, q, ax=rl.plot.panels(height=2))
    assert not numbers_shown()


def test_a_close_up_shows_only_its_rows():
    maze, q = rl.maze(), np.zeros((28, 4))
    rl.plot.q_values(maze, q, rows=(1, 2))
    assert len(numbers_shown()) == (6 + 4) * 4
    assert plt.gcf().axes[0].get_xlim() == (-0.5, 6.5)  # the walls on the right are left out
    with pytest.raises(ValueError, match="from 0 to 7"):
        rl.plot.q_values(maze, q, rows=(3, 8))
