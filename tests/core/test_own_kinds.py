"""Code whose values have no one plain type: objects, closures, records and changing variables."""

import gc

import numpy as np
import pytest
from numba.core.runtime import _nrt_python, rtsys

import rlcourse as rl
from tests.core.cells import run_cell

HEAD = """
import bisect, functools, itertools, math, random, statistics
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple
"""
KINDS = {
    "a loop over a dict that is left early": """
def f(q, rng):
    rows, total = {s: q[s].copy() for s in range(3)}, 0.0
    for s, row in rows.items():
        rows[2] = 2 * rows[2]
        total += row[0]
        if s == 2:
            break
    for row in rows.values():
        break
    return total, row, any(s > 0 for s in rows), next(iter(rows))
""",
    "products of matrices": """
def f(q, rng):
    A = q[:2, :2] + np.array([[0.0, 1.0], [5.0, 0.0]])
    return np.matmul(A, A), np.inner(A, A), np.matmul(A, A[0]), np.inner(A[0], A[1])
""",
    "changing variables": """
def f(q, rng):
    z, last, T, rows = 0, None, math.inf, [None]
    for t in range(4):
        if last is not None:
            z = 0.5 * z + q[last] * reward
        last, reward = t, q[t, 0]
        rows.append([t, reward])
        T = t if t == 2 else T
    pool = range(3) if reward > 0 else [1, 2]
    nothing = None if reward < 99 else 1
    flags = nothing == 1, not nothing
    return z, q[rows[2][0], 0], [*range(T)], pool[1], flags, q[0] * (0 if t < 0 else q[1])
""",
    "objects": """
class Mean:
    n = 0
    def __init__(self, **options):
        self.total, self.options, self.seen = 0, options, []
    def __iadd__(self, x):
        self.n, self.total = self.n + 1, self.total + x * self.options["scale"]
        self.seen.append(x)
        return self
    @property
    def value(self):
        return self.total / self.n
class Doubled(Mean):
    def __init__(self):
        super().__init__(scale=2)
@dataclass
class Agent:
    w: np.ndarray
    last: object = None
    recent: deque = field(default_factory=lambda: deque(maxlen=2))
    def __call__(self, x):
        if self.last is not None:
            self.w += self.last * x
        self.last = x
        self.recent.append(x)
class Step(NamedTuple):
    s: int
    r: float = 0.5
def f(q, rng):
    means, agent = [Doubled() for _ in range(2)], Agent(q[0])
    for t in range(1, 5):
        means[t % 2] += q[t, 0]
        agent(q[t])
    s, r = Step(3)._replace(s=4)
    kept = [k * x[0] for k, x in enumerate(replace(agent, last=None).recent)]
    return means[1].value, means[0].seen, q[0], kept, s, r
""",
    "dictionaries and records": """
def f(q, rng):
    returns, counts, pending = defaultdict(list), Counter(), []
    for t in range(30):
        returns[t % 11].append(q[t % 6, 0])
        counts[t % 3] += 1
        pending.append({"x": q[t % 6], "G": 0})
        for step in pending:
            step["G"] += 0.5
        pending = [step for step in pending if step["G"] < 1]
    del returns[4]
    rows = [2 * q[0]]
    rows.clear()
    pair = [q[0], 0]
    pair[1] += 0.5
    return {s: sum(G) for s, G in returns.items()}, counts[7], pending, pair, tuple(returns[1])
""",
    "closures and generators": """
def counter():
    total = 0
    def add(x, scale):
        nonlocal total
        total += scale * x
        return total
    return add
def f(q, rng):
    w, add, seen, window = q[0], functools.partial(counter(), scale=2), [], ()
    def stream():
        while True:
            yield w[0] + rng.random()
    for x in itertools.islice(stream(), 3):
        w = w + 1
        window = (window + (x,))[-2:]
        seen.append(add(x))
    returns = list(itertools.accumulate(reversed(seen), lambda G, r: r + 0.5 * G))
    first = next((i for i, x in enumerate(seen) if x > 1e9), -1)
    return returns, functools.reduce(lambda G, r: G + r, window, 0), first, rng.random()
""",
    "draws": """
def f(q, rng):
    dice = random.Random(int(rng.integers(2**32)))
    picks = [dice.randrange(5), dice.choice([4, 5, 6]), dice.choices(range(3), [1, 2, 3])[0]]
    return picks, dice.random(), rng.integers(2**62), rng.permutation([1, 2, 3, 4, 5]), rng.random()
""",
    "the rest of NumPy": """
def f(q, rng):
    q[q < 0] = 0
    np.add(q[0], [1, 2, 3, 4], out=q[0])
    states, first = np.unique([3, 1, 3], return_index=True)
    shares = q[:2] / q[:2].sum(axis=1, keepdims=True)
    place = bisect.bisect([0.2, 0.7], 0.5)
    order, mean = np.lexsort((q[1], q[2])), statistics.fmean(q[0])
    return q[states, first], np.r_[q[0], 1.0], shares, mean, place, order, np.polyval(q[0], 0.5)
""",
    "what is done in turn": """
def f(q, rng):
    clock, row, last = itertools.count(), q[0], {"s": 1}
    for k in range(2):
        for t in clock:
            q[1, k] = t
            break
    row[1:] += row[:-1]
    if k > 5:
        last["r"] = 2
    alias = kept = [1] if k else None
    kept += [2]
    short = any(row[i] < 99 for i in range(9)), all(row[i] > 99 for i in range(9))
    return q[:2], alias, short, last.get("r", 7), 2**-k, 2**k
""",
    "writes to the items of a loop": """
def f(q, rng):
    rows = [np.zeros(2) for _ in range(2)]
    for row in rows:
        row[0] = 1
    for row in rows:
        row += 1
    states, rewards = zip(*((s, 0.5 * s) for s in range(3)))
    return rows, sum(states), sum(rewards)
""",
}


def call(f):
    return f(np.random.default_rng(1).normal(size=(6, 4)), rl.generator())


def assert_same(got, expected):
    if isinstance(expected, tuple | list | dict):
        assert type(got) is type(expected) and len(got) == len(expected)
        if isinstance(expected, dict):
            got, expected = got.items(), expected.items()
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, str):
        assert got == expected
    else:
        assert got == pytest.approx(expected, rel=1e-12)


def blocks_in_use():
    gc.collect()
    counts = rtsys.get_allocation_stats()
    return counts.alloc - counts.free


@pytest.mark.parametrize("kind", KINDS)
def test_it_compiles_and_does_the_same_and_frees_its_memory(kind, capsys):
    f = run_cell(HEAD + KINDS[kind])["f"]
    assert_same(call(fast := rl.compiled(f)), call(f))
    assert not capsys.readouterr().out
    if "generators" not in kind:  # Numba never frees one that is left unfinished
        _nrt_python.memsys_enable_stats()
        before = blocks_in_use()
        call(fast)
        assert blocks_in_use() == before


@pytest.mark.parametrize(
    "lines, error",
    [
        ("if n: x = 1.0\n    return x", UnboundLocalError),
        ("x = q if n else None\n    return x[0]", TypeError),
        ("T = 1 if n else 0.5\n    return q[:T]", TypeError),
        ("return 2 ** (n - 1)", ValueError),
        ("d = {'a': 1}\n    if n: d['b'] = [1]\n    return d['b']", KeyError),
        ("xs = []\n    return xs[0] + 1", IndexError),
        ("assert n, f'{n:.1f} is too few'", AssertionError),
    ],
)
def test_a_value_that_is_missing_raises(lines, error, capsys):
    with pytest.raises(error):
        rl.compiled(run_cell(f"def f(q, n):\n    {lines}")["f"])(np.ones(2), 0)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    "source, advice",
    [
        ("def f(n):\n  try:\n    return 1 / n\n  except ZeroDivisionError:\n    return 0", "`if`"),
        ("def f(n):\n  xs = []\n  xs.append(xs)\n  return 0", "holds itself"),
        (
            "def f(n):\n  g = (i for i in range(9))\n"
            "  return [next(itertools.islice(g, 1)) for _ in range(2)][1] - 1",
            "one `for` loop",
        ),
    ],
)
def test_what_would_go_wrong_runs_as_python(source, advice, capsys):
    assert rl.compiled(run_cell(HEAD + source)["f"])(0) == 0
    assert advice in capsys.readouterr().out


@pytest.mark.parametrize(
    "source, error, advice",
    [
        ("def f(q): return q[len(q) / 2]", IndexError, "float as an index"),
        ("def f(q):\n  for s in q: q[s] = 0", IndexError, "float as an index"),
        ("def f(q): return q[: q.max()]", TypeError, "float as an index"),
        ("def f(q):\n  try: q[9] = 0\n  finally: q[0] = 0", IndexError, "`finally`"),
        (
            "@dataclass(frozen=True)\nclass A:\n  x: int\ndef f(q): A(1).x = 2",
            AttributeError,
            "frozen",
        ),
    ],
)
def test_a_slip_raises_as_in_python(source, error, advice, capsys):
    with pytest.raises(error):
        rl.compiled(run_cell(HEAD + source)["f"])(np.ones(2))
    assert advice in capsys.readouterr().out


@pytest.mark.parametrize(
    "source",
    [
        "def add(w=W): w += 1\ndef f(): add()",
        "class A:\n  w = W\n  def add(self): self.w[:] = 1\na = A()\ndef f(): a.add()",
    ],
)
def test_a_write_to_an_array_from_outside_is_not_lost(source):
    names = run_cell("W = np.zeros(2)\n" + source)
    rl.compiled(names["f"])()
    assert names["W"].tolist() == [1, 1]


def test_a_change_to_what_a_class_uses_takes_effect(capsys):
    names = run_cell(
        "K = 1\nclass A:\n  def __init__(self): self.k = K\n"
        "class B(A):\n  more = 0\n  def __init__(self): super().__init__()\n"
        "  def get(self): return self.k + self.more\ndef f(): return B().get()"
    )
    f = rl.compiled(names["f"])
    for change, expected in [("", 1), ("K = 2", 2), ("B.more = 10", 12)]:
        run_cell(change, names)
        assert f() == expected
    assert not capsys.readouterr().out
