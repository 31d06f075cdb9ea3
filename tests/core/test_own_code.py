"""What `compiled` makes of code as students type it."""

import random
import textwrap

import matplotlib.pyplot as plt
import numpy as np
import pytest

import rlcourse as rl
from tests.core.cells import run_cell

HEAD = """
import itertools, math, random
from collections import defaultdict, deque
from tqdm import trange
from tqdm.auto import tqdm
ACTIONS, MAZE = [0, 1, 2, 3], rl.maze()
def f(env, q, rng):
"""
SAME_AS_PYTHON = {
    "generator": """
        picks = [rng.integers(4), rng.integers(1, 9), rng.integers(low=0, high=3, endpoint=True)]
        picks += [rng.choice(4), rng.choice([5, 6]), rng.choice(ACTIONS), rng.choice(range(7))]
        picks += [rng.choice(3, p=[0.2, 0.3, 0.5]), rng.choice(np.arange(2), p=np.ones(2) / 2)]
        own = np.random.default_rng(3)
        return sum(picks), rng.uniform(), rng.normal(), own.integers(99), rng.permutation(5)[0]
    """,
    "spaces and stars": """
        s, *_ = env.reset()
        s2, r, *ends, _ = env.step(env.action_space.sample())
        table = np.zeros((env.observation_space.n, env.action_space.n), dtype=bool)
        return s2, r, any(ends), table.astype(float).size, MAZE.n_states
    """,
    "keys and generators": """
        best = max(range(4), key=lambda a: q[2, a])
        worst = min(ACTIONS, key=q[3].__getitem__)
        total = sum(g * x for g, x in zip(q[0], q[1], strict=True))
        for t in reversed(range(3)):
            total = 0.5 * total + t
        for t in itertools.count():
            if t > 3:
                break
        return best, worst, total, t, np.argmax([q[0, a] for a in ACTIONS]), q.max(axis=1).sum()
    """,
    "ties": """
        row, wide = np.array([1.0, 3, 0, 3, 3]), np.arange(200.0) % 3
        a = rng.choice(np.flatnonzero(row == row.max()))
        b = rng.choice(np.where(wide == np.max(wide))[0])
        best = [i for i, value in enumerate(row) if value == max(row)]
        many = [i for i in range(200) if wide[i] > 1]
        return a, b, best[rng.integers(len(best))], best[-1], many[40], len(many)
    """,
    "inner helpers": """
        scale = 2.0
        def value(s, a=0):
            return scale * q[s, a]
        def values(s):
            return np.array([value(s, a=b) for b in range(4)])
        first = values(1).sum()
        scale = 3.0
        twice = lambda s: 2 * value(s)
        return first, twice(2), np.stack([values(s) for s in range(3)]).sum(), np.dot(q[0], ACTIONS)
    """,
    "containers": """
        recent, waiting, counts = deque(maxlen=3), deque(), defaultdict(int)
        for i in range(9):
            recent.append(q[i, 0])
            waiting.append(np.full(500, float(i)))
            counts[i % 2, 1] += 1
        return sum(recent), waiting.popleft().sum(), waiting[-1].sum(), counts[0, 1], counts[5, 5]
    """,
    "textbook habits": """
        T, rows, last, rewards = np.inf, [], None, [0] * 3
        settings = dict(low=1, high=9)
        for t in range(3):
            rewards[t], last = 0.0, t
            rewards[t] = q[last, 0] * rng.integers(**settings)
            rows += [(t, q[t, 1])]
            if (ahead := t + 1) > 2:
                T = t + 1
        steps, values = map(np.array, zip(*rows))
        order = sorted(ACTIONS, key=lambda a: q[0, a], reverse=True)
        shortest = q[min(T, 9), 0]
        return sum(rewards), shortest, ahead, steps @ values, order[0], np.cumsum(q, axis=1)[2, 2]
    """,
    "lists that start again": """
        best, ties, waiting, slots = -1.0, [], list(), [None] * 2
        for a, value in enumerate([0.0, 2.0, 1.0, 2.0]):
            if value > best:
                best, ties = value, [a]
            elif value == best:
                ties.append(a)
            waiting.append(q[a, 0])
            waiting = waiting[-2:]
        mixed = []
        mixed.append(0)
        mixed.append(q[0, 0])
        mixed = np.array(mixed)
        slots[0], *_ = env.reset()
        slots[1], reward = env.step(1)[:2]
        return ties[0], ties[1], sum(waiting), slots[0], slots[1], reward, mixed.sum()
    """,
    "other spellings": """
        import copy
        row, weights = copy.deepcopy(q[0]), np.array([1.0, 2, 3, 4])
        row += float(row[0] > 0)
        down, across = np.average(q[:4], axis=0, weights=weights), np.average(q, 1, weights)
        square = np.zeros([2, 2]) + np.diag([0.5] * 2)
        plain = np.average(q, axis=1)[3], np.average(row), np.average(row, weights=weights)
        return q[0, 0], row[0], down[1], across[5], square.sum(), sum(plain)
    """,
    "bars and prints": """
        total = 0.0
        for i in tqdm(range(3), desc="episodes", disable=True):
            total += q[i, 0]
            print(f"episode {i + 1:>3}: {total:.2f}", end=" ", flush=True)
        with trange(2, disable=True) as bar:
            for i in bar:
                bar.set_postfix(total=total)
                print("%d of %d" % (i, 2), "{:.1f}".format(q[i].max()), [i], sep="|")
        return (total,)
    """,
}


def function(body, head=HEAD):
    return run_cell(head + textwrap.indent(textwrap.dedent(body), "    "))["f"]


def call(f):
    rng = rl.generator()
    return f(rl.Env(rl.maze(), rng), np.random.default_rng(1).normal(size=(28, 4)), rng)


@pytest.mark.parametrize("kind", SAME_AS_PYTHON)
def test_everyday_python_compiles_and_does_the_same(kind, capsys):
    f = function(SAME_AS_PYTHON[kind])
    expected, printed = call(f), capsys.readouterr().out
    assert call(rl.compiled(f)) == pytest.approx(expected, rel=1e-12)
    assert capsys.readouterr().out == printed


def test_the_global_random_functions_compile_and_follow_their_seeds(capsys):
    body = """
        counts = np.zeros((5, 2))
        for _ in range(4000):
            counts[0, np.random.choice(2, p=[0.25, 0.75])] += 1
            counts[1, random.choices([0, 1], weights=[1, 3])[0]] += 1
            counts[2, int(np.random.uniform() > 0.25)] += 1
            counts[3, min(1, random.choice(ACTIONS))] += 1
            counts[4, int(np.random.randint(4) + random.randint(0, 0) > 0)] += 1
        return counts[:, 1] / 4000
    """
    f = rl.compiled(function(body))

    def shares(seed):
        np.random.seed(seed), random.seed(seed)
        return call(f).tolist()

    assert shares(0) == pytest.approx([0.75] * 5, abs=0.04)  # 5.8 standard errors
    assert shares(0) == shares(0) != shares(1)
    assert not capsys.readouterr().out


def test_the_number_of_episodes_may_have_any_name():
    def play(env, n_episodes):
        for episode in range(n_episodes):
            env.reset()
            env.step(episode % 2)

    env = rl.Env(rl.failure_example())
    rl.compiled(play)(env, n_episodes=10_000)
    assert env.returns.tolist() == [1, 2] * 5000


def test_a_state_is_an_array_where_the_code_needs_one(capsys):
    def middle(env):
        return (env.reset()[0] - env.observation_space.low) / 2

    results = [f(rl.Env(rl.MountainCar(), 0)) for f in (middle, rl.compiled(middle))]
    assert np.array_equal(*results)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    "before, line, advice",
    [
        ("", "return rng.multivariate_normal(q[0], np.eye(4))[0]", "pass rng in"),
        ("", "return np.ma.masked_less(q, 0).sum()", "does not know masked_less"),
        ("SEEN = np.zeros(3)", "SEEN[0] += 1", "pass that array in"),
        ("LOG = [0.0]", "LOG.append(1.0)", "make the list inside"),
        ("OWN = np.random.default_rng(0)", "return OWN.random()", "pass rng in"),
        ("TABLE = {0: 1}", "return TABLE[0]", "make TABLE inside"),
        ("", "max(*list(q[0]), 2)", "write the items out"),
        ("", "seen = {tuple(q[0]): 1}", "write the key out"),
        ("", "kept = [iter(ACTIONS)]", "make a list of it"),
        ("", "return env.reset()[1].get('cost', 0)", "does not know get"),
    ],
)
def test_what_cannot_compile_gets_its_line_and_a_rewrite(before, line, advice, capsys):
    f = rl.compiled(function(f"s, _ = env.reset()\n{line}\nreturn 1.0", before + HEAD))
    call(f), call(f)
    said = capsys.readouterr().out
    assert said.count(line) == 1
    assert advice in said
    assert len(said.splitlines()) == 4


def test_the_figure_says_how_few_runs_it_has():
    f = rl.compiled(function("return np.ma.masked_less(q[0], 0).filled()"))
    result = rl.run(lambda rng: call(f), 100)
    rl.plot.curves(result.map(np.abs), ax=(ax := rl.plot.panels()))
    assert "only 3 of 100 runs (not compiled)" in ax.get_legend().get_title().get_text()
    plt.close()
