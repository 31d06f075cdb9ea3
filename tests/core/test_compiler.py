import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rlcourse as rl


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


def test_what_cannot_compile_says_why_and_runs_smaller(capsys):
    @rl.compiled
    def awkward(rng):
        return np.linalg.multi_dot([np.eye(2), np.eye(2)])

    assert rl.run(awkward, 100).runs == 3
    assert capsys.readouterr().out.count("multi_dot'") == 1


def test_a_students_function_cannot_read_out_of_bounds():
    def peek(env, q):
        return q[env.reset()[0] + 100]

    with pytest.raises(IndexError):
        rl.compiled(peek)(rl.Env(rl.maze()), np.zeros(3))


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
    program = "import rlcourse as rl; print(rl.predict(rl.one_hot(1), [3.0])[0])"

    def answer():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return float(
            subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=env)
        )

    assert answer() == 3
    assert list((tmp_path / "cache").rglob("*.nbc"))
    source = tmp_path / "rlcourse/features/tabular.py"
    source.write_text(source.read_text("utf-8").replace("], 1.0", "], 20.0"), "utf-8")
    assert answer() == 60


def test_importing_the_package_loads_nothing_heavy():
    program = "import rlcourse, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "nbgrader", "matplotlib", "scipy"} & set(loaded)
