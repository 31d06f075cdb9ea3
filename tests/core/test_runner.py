import _thread
import io
import threading

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import rlcourse as rl

CLIFF = rl.cliff()


def trial(rng, alpha=0.5, episodes=20):
    env = rl.Env(CLIFF, rng)
    q = np.zeros((38, 4))
    rl.q_learning(env, q, episodes=episodes, alpha=alpha, gamma=1, epsilon=0.1, rng=rng)
    return env.returns


def unstable(rng, alpha):
    if alpha > 0.5 and rng.random() < 0.5:
        raise rl.Diverged
    return np.full(3, alpha)


def test_results_do_not_depend_on_the_workers_or_the_rest_of_the_grid():
    one = rl.run(trial, 6, alpha=[0.1, 0.5], workers=1)
    assert one.values.shape == (2, 6, 20)
    assert np.array_equal(one.values, rl.run(trial, 6, alpha=[0.1, 0.5], workers=5).values)
    assert np.array_equal(one.at(alpha=0.5).values[:4], rl.run(trial, 4).values)
    assert len({row.tobytes() for row in one.values[0]}) == 6


def test_processes_give_the_same_results_as_threads():
    def draw(rng, k):
        return k * rng.random()

    results = [rl.run(draw, 3, k=[1, 2], processes=p).values for p in (False, True)]
    assert np.array_equal(*results)


def test_the_seed_can_come_from_the_environment(monkeypatch):
    default = rl.run(trial, 2).values
    monkeypatch.setenv("RLCOURSE_SEED", "41")
    assert np.array_equal(rl.run(trial, 2).values, rl.run(trial, 2, seed=41).values)
    assert not np.array_equal(rl.run(trial, 2).values, default)


def test_named_outcomes_and_labelled_settings():
    result = rl.run(lambda rng, k: {"a": k, "b": [k, 2 * k]}, 2, k={"low": 1, "high": 3})
    assert result["b"].map(np.sum).mean.tolist() == [3, 9]
    assert result.at(k="high")["a"].sem == 0


def test_a_diverged_setting_has_no_mean_and_no_curve():
    result = rl.run(unstable, 40, alpha=[0.1, 0.9])
    assert np.isnan(result.mean).tolist() == [[False] * 3, [True] * 3]
    left, right = rl.plot.panels(2)
    rl.plot.curves(result, ax=left)
    assert [len(line.get_xdata()) for line in left.lines] == [3, 0]
    assert f"{result.diverged.sum()} of 40 runs diverged" in left.lines[1].get_label()
    rl.plot.sweep(result.map(np.mean), "alpha", ax=right)
    assert np.isnan(right.lines[0].get_ydata()[1])
    (strip,) = right.child_axes
    assert strip.lines[0].get_xdata().tolist() == [0.9]
    right.figure.canvas.draw()
    assert strip.bbox.ymin > right.bbox.ymax  # so that no cross is read as a value
    plt.close()


@pytest.mark.parametrize(
    "function, options, cause",
    [
        (trial, {"alpha": 0.1}, "must be a list"),
        (trial, {"alpha": []}, "no values"),
        (trial, {"alpha": [2]}, "alpha must be"),
        (trial, {"episodes": [1, 2]}, "one shape"),
        (lambda rng: None, {}, "returned None"),
    ],
)
def test_errors_reach_the_caller(function, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        rl.run(function, 2, **options)


def endless(rng):
    options = {"steps": 10**12, "alpha": 0.01, "beta": 0.01, "epsilon": 0.1, "rng": rng}
    rl.differential_sarsa(rl.Env(rl.access_control()), rl.one_hot(44), np.zeros((44, 2)), **options)


def endless_python(rng):
    while True:
        rng.random()


@pytest.mark.parametrize(
    "work",
    [lambda: endless(rl.generator()), lambda: rl.run(endless), lambda: rl.run(endless_python)],
)
def test_an_interrupt_stops_every_thread(work):
    before = set(threading.enumerate())
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    started = [t for t in set(threading.enumerate()) - before if "guarded" in t.name]
    for thread in started:
        thread.join(120)  # it may be compiling
    assert not any(thread.is_alive() for thread in started)


def test_grid_plots_show_what_they_are_given():
    maze = rl.maze()
    best = rl.value_iteration(maze, 1)
    arrows, numbers, triangles = rl.plot.panels(3)
    rl.plot.policy(maze, best.policy, ax=arrows)
    rl.plot.values(maze, best.v, ax=numbers)
    rl.plot.q_values(maze, best.q, ax=triangles)
    assert arrows.collections[0].N == 27
    assert {text.get_text(): text.get_position() for text in numbers.texts}["−24"] == (1, 5)
    assert len(triangles.collections[0].get_paths()) == 4 * 27
    plt.close()


def test_without_a_kernel_controls_and_animations_leave_pictures(monkeypatch):
    shown, seen = [], []
    monkeypatch.setattr("IPython.display.display", lambda item, **_: shown.append(item))

    def draw(k=2):
        seen.append(k)
        rl.plot.panels().plot([0, k, 1])

    rl.explore(draw, k=[1, 2, 3, 4])
    rl.animate(draw, [3, 4])
    rl.show(rl.td0)
    assert seen == [2, 3, 4]
    assert [Image.open(io.BytesIO(item.data)).n_frames for item in shown[:2]] == [1, 3]
    assert "def td0(env, policy, v, *, episodes, alpha, gamma, rng):" in shown[2]["text/plain"]
