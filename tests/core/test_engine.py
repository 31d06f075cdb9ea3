import errno
import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import rlcourse as rl
from rlcourse.engine import entry


def choose(q, epsilon, rng):
    if rng.random() < epsilon:
        return rng.choice(len(q), p=np.array([0.1, 0.2, 0.3, 0.4]))
    return rng.choice(np.flatnonzero(q == q.max()))


def learner(env, reward, q, *, episodes, rng, epsilon=0.3):
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = choose(q[s], epsilon=epsilon, rng=rng)
            s2, r, done, _, _ = env.step(a)
            q[s, a] = reward(r) + q[s2].max()
            s = s2
    return q


def trial(rng, learn):
    return learn(rl.Env(rl.maze(), rng), DOUBLE, np.zeros((28, 4)), episodes=3, rng=rng)


DOUBLE = (lambda k: lambda r: k * r)(2)


def test_a_students_function_compiles_with_its_helpers(capsys):
    result = rl.run(trial, 5, learn={"plain": learner, "compiled": rl.compiled(learner)})
    assert result.runs == 5
    assert np.array_equal(*result.values)
    assert not capsys.readouterr().out


def test_a_list_of_arrays_survives_popping():
    def window(n):
        recent, total = [], 0.0
        for i in range(n):
            recent.append(np.full(500, float(i)))
            if len(recent) >= 8:
                total += recent.pop(0).sum()
        return total

    assert rl.compiled(window)(1000) == window(1000)


def test_an_edit_in_another_file_takes_effect(tmp_path):
    shutil.copytree(Path(rl.__file__).parent, tmp_path / "rlcourse")
    program = "import rlcourse as rl; print(rl.predict(rl.one_hot(2), [3.0, 4.0])[0])"

    def answer():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return float(
            subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=env)
        )

    assert answer() == 3
    assert list((tmp_path / "cache").rglob("*.bin"))
    source = tmp_path / "rlcourse/features/tabular.py"
    edited = source.read_text("utf-8").replace("return self.group[s],", "return 1 - self.group[s],")
    source.write_text(edited, "utf-8")
    assert answer() == 4


@pytest.mark.parametrize("trouble", ["none", "empty", "damaged", "read-only", "full disk"])
def test_trouble_with_the_cache_only_means_compiling(trouble, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    made = []

    def make(name):
        made.append(name)
        return entry.build(numba.njit(lambda x: x + 1), [1], True, name)

    def fail(*args):
        raise OSError(errno.EROFS if trouble == "read-only" else errno.ENOSPC, trouble)

    if trouble in ("read-only", "full disk"):  # file modes would not stop root
        monkeypatch.setattr(Path, "write_bytes", fail)
    assert entry.cached(trouble, make)(1) == 2
    for path in tmp_path.rglob("*.bin") if trouble != "none" else ():
        data = path.read_bytes()
        path.write_bytes(b"" if trouble == "empty" else data[:900] + bytes(99) + data[999:])
    assert entry.cached(trouble, make)(1) == 2
    assert len(made) == (1 if trouble == "none" else 2)


def test_importing_the_package_loads_nothing_heavy():
    program = "import rlcourse, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "nbgrader", "matplotlib", "scipy"} & set(loaded)


def test_a_students_function_may_choose_from_a_list_or_an_array(capsys):
    def picks(rng):
        values = [1.0 * (a % 3 == 1) for a in range(12)]
        rows = [values[:3], values[:5], values]
        from_lists = [rl.epsilon_greedy(row, 0.2, rng) for row in rows * 30]
        return from_lists + [rl.epsilon_greedy(np.array(row), 0.2, rng) for row in rows * 30]

    assert rl.compiled(picks)(rl.generator()) == picks(rl.generator())
    assert not capsys.readouterr().out


@pytest.mark.parametrize("actions", [1, 2, 8, 9])
def test_any_number_of_actions_learns_as_in_python(actions):
    lands = rl.generator().integers(6, size=(6, actions, 3))
    task = rl.MDP(*rl.from_outcomes(lands, [0.2, 0.3, 0.5], lands - 3), terminal=[5])

    def learned(learn):
        rng, w = rl.generator(), np.zeros((3, actions))
        env, pairs = rl.Env(task, rng, time_limit=20), rl.aggregation(np.arange(6) // 2)
        return learn(env, pairs, w, episodes=30, alpha=0.1, gamma=0.9, epsilon=0.1, rng=rng)

    w = learned(rl.semi_gradient_sarsa)
    assert w.any()
    assert np.array_equal(w, learned(rl.semi_gradient_sarsa.uncompiled))


def test_compiling_leaves_the_garbage_collector_on():
    assert rl.compiled(lambda x: x + 1)(1) == 2
    assert gc.isenabled()


@pytest.mark.parametrize("tiles", [1, [3, 7], 200])  # the last is too fine for a table
@pytest.mark.parametrize("low", [[-1.2, -0.07], [-0.55, 0.0]])  # the car leaves the second box
def test_tiles_that_are_looked_up_are_the_tiles_that_are_worked_out(tiles, low):
    features = rl.tile_coding(low, [-0.4, 0.01], tilings=5, tiles=tiles)

    def weights(learn):
        rng, w = np.random.default_rng(0), np.zeros((features.size, 3))
        env = rl.Env(rl.MountainCar(), rng, time_limit=60)
        return learn(env, features, w, episodes=2, alpha=0.1, gamma=1, epsilon=1, rng=rng)

    compiled = weights(rl.semi_gradient_sarsa)
    assert np.count_nonzero(compiled) >= 15
    np.testing.assert_allclose(compiled, weights(rl.semi_gradient_sarsa.uncompiled), atol=1e-12)
