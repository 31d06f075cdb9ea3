"""No use of the package crashes Python, touches others' memory, or runs stale code."""

import _thread
import gc
import threading
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcourse as rl
from rlcourse.engine.threads import ALARM
from tests.core.cells import run_cell

MAZE, CLIFF = rl.maze(slip=0.1), rl.cliff()
UNIFORM = rl.uniform_policy(MAZE)
TD = {"episodes": 3, "alpha": 0.1, "gamma": 0.9}
CONTROL = TD | {"epsilon": 0.3}
quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def seeded(algorithm, task, *given, watch=None, **options):
    rng = rl.generator()
    return algorithm(rl.Env(task, rng, time_limit=60, watch=watch), *given, rng=rng, **options)


LAYOUTS = {
    "plain": lambda big: big[:28, :4, 0].copy(),
    "transposed": lambda big: big[:4, :28, 0].copy().T,
    "part": lambda big: big[1:29, 2:6, 1],
    "backwards": lambda big: big[28:0:-1, :8:2, 0],
    "unaligned": lambda big: np.frombuffer(bytearray(2000), big.dtype, 112, 1).reshape(28, 4),
}


@quick
@given(
    st.sampled_from(["f8", "f4", "f2", ">f8", "i8", "u1", "?", "c16"]),
    st.sampled_from(list(LAYOUTS)),
    st.booleans(),
    st.booleans(),
)
def test_a_table_of_any_kind_is_updated_or_refused(dtype, layout, writeable, traces):
    big = np.zeros((30, 30, 2), dtype)
    q = LAYOUTS[layout](big)
    q.flags.writeable = writeable

    def learn(q):
        if traces:
            return seeded(rl.sarsa_lambda, MAZE, rl.one_hot(28), q, lam=0.5, **CONTROL)
        return seeded(rl.q_learning, MAZE, q, **CONTROL)

    if q.dtype.kind == "f" and writeable:
        assert learn(q) is q
        assert np.array_equal(q, learn(np.zeros((28, 4))).astype(dtype))
        q[:] = 0
    else:
        with pytest.raises(ValueError, match="updated in place"):
            learn(q)
    assert not big.any()


def test_a_watched_table_must_be_the_one_that_is_updated():
    big = np.zeros((28, 2))
    with pytest.raises(ValueError, match="contiguous"):
        seeded(rl.td0, MAZE, UNIFORM, big[:, 0], watch=big, **TD)


def test_lazy_traces_leave_true_weights_in_the_history_and_after_an_error():
    def history(learn):
        w, rng = np.zeros(28), rl.generator()
        env = rl.Env(MAZE, rng, watch=w, give_up=700)
        with pytest.raises(rl.Diverged, match="give_up"):
            learn(env, UNIFORM, rl.one_hot(28), w, lam=0.9, rng=rng, **TD | {"episodes": 500})
        return env.history

    assert history(rl.td_lambda) == pytest.approx(history(rl.td_lambda.uncompiled))


class Shifted(NamedTuple):
    shift: int
    size: int = 28
    n_states: int = 28
    dimensions: int = 0

    def n_active(self):
        return 1

    def active(self, s, k):
        return s + self.shift, 1.0


class PlainShifted:
    size = n_states = 28

    def __init__(self, shift):
        self.shift = shift

    def n_active(self):
        return 1

    def active(self, s, k):
        return s + self.shift, 1.0


@quick
@given(
    st.sampled_from([Shifted, PlainShifted, rl.one_hot, rl.from_matrix]),
    st.sampled_from([0, 28, -29, 10**9, -(2**40)]),
    st.booleans(),
)
def test_a_feature_map_cannot_reach_past_the_weights(kind, shift, compiled):
    if kind is rl.one_hot:
        (features := kind(28)).group[:] += shift
    elif kind is rl.from_matrix:
        (features := kind(np.eye(28))).indices[:] += shift
    else:
        features = kind(shift)
    learn = rl.semi_gradient_td if compiled else rl.semi_gradient_td.uncompiled
    big = np.zeros(100)
    if shift:
        with pytest.raises(IndexError, match="outside 0 to size - 1"):
            seeded(learn, MAZE, UNIFORM, features, big[36:64], **TD)
        assert not big.any()
    else:
        w = seeded(learn, MAZE, UNIFORM, features, big[36:64], **TD)
        assert w == pytest.approx(seeded(rl.td0, MAZE, UNIFORM, np.zeros(28), **TD))


def test_a_basis_with_a_changed_size_stays_in_bounds():
    with pytest.raises(IndexError):
        rl.feature_matrix(rl.fourier(0, 1, order=1)._replace(size=10**6), [0.5])


def test_a_feature_map_may_be_a_function(capsys):
    def x(s):
        return np.arange(28) == s

    table = seeded(rl.td_lambda, MAZE, UNIFORM, rl.one_hot(28), np.zeros(28), lam=0.5, **TD)
    for learn in rl.td_lambda, rl.td_lambda.uncompiled:
        assert seeded(learn, MAZE, UNIFORM, x, np.zeros(28), lam=0.5, **TD) == pytest.approx(table)
        with pytest.raises(ValueError, match="one entry for each row"):
            seeded(learn, MAZE, UNIFORM, x, np.zeros(27), lam=0.5, **TD)
    assert not capsys.readouterr().out
    assert np.array_equal(rl.predict(x, table, [3, 4]), table[3:5])
    exact = rl.evaluate_policy(MAZE, UNIFORM, 0.9)
    assert rl.td_fixed_point(MAZE, UNIFORM, x, 0.9) == pytest.approx(exact)


class Corridor:
    def __init__(self, stride):
        self.stride = stride

    def spaces(self):
        return Discrete(5), Discrete(2)

    def begin(self, state, rng):
        state[0] = 0
        return 0

    def move(self, state, a, rng):
        state[0] += a * self.stride
        return state[0], -1, state[0] == 4


@quick
@given(st.sampled_from([1, 2, -1, 5, 10**12]), st.booleans())
def test_a_task_cannot_lead_outside_its_states(stride, compiled):
    learn = rl.q_learning if compiled else rl.q_learning.uncompiled
    options = CONTROL | {"episodes": 50, "alpha": 1, "gamma": 1}
    if stride in (1, 2):
        assert seeded(learn, Corridor(stride), np.zeros((5, 2)), **options)[0, 1] == -4 / stride
    else:
        with pytest.raises(IndexError, match="a state must be"):
            seeded(learn, Corridor(stride), np.zeros((5, 2)), **options)


def test_a_task_that_cannot_compile_runs_as_python_and_says_why(capsys):
    class Counting(Corridor):
        steps = 0

        def move(self, state, a, rng):
            self.steps += 1
            return 4, 0.0, True

    seeded(rl.q_learning, task := Counting(1), np.zeros((5, 2)), **CONTROL)
    assert task.steps == 3
    assert "self.steps += 1" in capsys.readouterr().out


def test_a_task_cannot_write_past_its_state():
    class Narrow(rl.MountainCar):
        def spaces(self):
            return Box(-2, 2, (1,)), Discrete(3)

    with pytest.raises(IndexError):
        seeded(rl.mc_control, Narrow(), rl.fourier(0, 1, order=1), np.zeros((2, 3)), **CONTROL)


def test_what_a_task_or_a_map_lacks_is_named():
    with pytest.raises(TypeError, match=r"needs a method begin\(state, rng\)"):
        rl.Env(type("Half", (), {"spaces": Corridor.spaces})())
    with pytest.raises(TypeError, match="needs `size`"):
        rl.feature_matrix(type("Half", (), {"active": Shifted.active})())
    with pytest.raises(ValueError, match="limit of 10,000,000"):
        rl.run(lambda rng, a: a, a=range(10**9))


def test_an_environment_shared_by_runs_is_named():
    env = rl.Env(CLIFF, 0)

    def trial(rng):
        return rl.q_learning(env, np.zeros((38, 4)), rng=rng, **CONTROL)

    with pytest.raises(ValueError, match="one environment is shared"):
        rl.run(trial, 50, workers=2)
    assert rl.run(trial, 5, workers=1).runs == 5


def test_a_subclass_of_env_gets_its_own_step():
    class Doubled(rl.Env):
        def step(self, action):
            s, r, *rest = super().step(action)
            return s, 2 * r, *rest

    env, options = Doubled(rl.failure_example()), TD | {"alpha": 1, "rng": rl.generator()}
    assert rl.td0(env, np.ones(2, int), np.zeros(2), **options)[0] == 4


class Agent(NamedTuple):
    q: np.ndarray
    step: int = 0  # a field may share its name with one of our methods


def test_a_view_keeps_its_array_alive():
    row = rl.compiled(lambda agent: agent.q[1 + agent.step])(Agent(np.full((3, 50_000), 7.0)))
    gc.collect()
    litter = [np.ones((3, 50_000)) for _ in range(5)]
    assert (row == 7).all() and litter


@pytest.mark.parametrize(
    "expression",
    [
        "q[env.reset()[0] + 100, 0]",
        "q[0][np.array([1, 99])].sum()",
        "rl.epsilon_greedy(q[0, :0], 0.1, rng)",
        "rl.play(env, q[:2], rng)[3]",
        "rl.forward(NET, q[0], q[0], q, q[1])",
    ],
)
def test_a_users_code_and_what_it_calls_stay_in_bounds(expression):
    f = run_cell(f"NET = rl.mlp(4, 900, 2)\ndef f(env, q, rng):\n    return {expression}")["f"]
    with pytest.raises(IndexError):
        rl.compiled(f)(rl.Env(MAZE), np.ones((28, 4)), rl.generator())


def test_an_exported_kernel_stays_in_bounds():
    with pytest.raises(IndexError):
        rl.adam(np.zeros(900), np.zeros(3), np.zeros((2, 3)), 1, 0.1)


@pytest.mark.parametrize(
    "source, error",
    [
        ("def f(n):\n    return f(n + 1) if n >= 0 else 0", RecursionError),
        ("def f(n):\n    if n:\n        L = [1]\n    return len(L)", UnboundLocalError),
    ],
)
def test_what_would_crash_machine_code_raises_as_in_python(source, error):
    with pytest.raises(error):
        rl.compiled(run_cell(source)["f"])(0)


def test_changed_globals_and_helpers_take_effect(capsys):
    names = run_cell("K, X = 1, np.ones(2)\ndef g(): return K\ndef f(): return g() + X[0]")
    f = rl.compiled(names["f"])
    assert f() == 2
    for change, expected in [("K = 5", 6), ("X[0] = 10", 15), ("def g(): return -K", 5)]:
        run_cell(change, names)
        assert f() == expected
    assert not capsys.readouterr().out


def test_a_global_array_that_changes_during_the_call_is_not_frozen(capsys):
    names = run_cell("Q = np.zeros(1)\ndef f(q):\n    q[0] = 3\n    return Q[0]")
    assert rl.compiled(names["f"])(names["Q"]) == 3
    assert "the global array Q is also an argument" in capsys.readouterr().out


def test_a_list_that_is_passed_in_is_changed():
    rl.compiled(lambda log: log.append(2.0))(log := [1.0])
    assert log == [1, 2]


SPINS = {
    "no step": "def f(q, n):\n    while n > 0:\n        q[0] += 1",
    "bare except": "def f(q, n):\n  while n > 0:\n    try:\n      while True: q[0] += 1\n"
    "    except: pass",
}


@pytest.mark.parametrize("kind, compiled", [*((k, True) for k in SPINS), ("bare except", False)])
def test_stop_frees_the_kernel(kind, compiled):
    f, q = run_cell(SPINS[kind])["f"], np.zeros(1)
    f, spinners = rl.compiled(f) if compiled else f, set()
    f(q, 0)

    def trial(rng):
        spinners.add(threading.current_thread())
        f(q, 1)

    def press_stop():
        while not q[0]:
            threading.Event().wait(0.01)
        _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=press_stop).start()
        rl.run(trial, 4, workers=2)
    for thread in spinners:
        thread.join(60)
        assert not thread.is_alive()
    assert ALARM.value == 0


@pytest.mark.parametrize(
    "name", ["semi_gradient_sarsa", "n_step_sarsa", "sarsa_lambda", "mc_control"]
)
def test_control_with_features_keeps_to_legal_actions(name):
    mdp = rl.MDP(np.tile([0, 1], (2, 2, 1)), [[-1, 5], [0, 0]], terminal=[1], legal=[[1, 0]] * 2)
    algorithm = getattr(rl, name)
    options = CONTROL | {"episodes": 30, "alpha": 1, "n": 2, "lam": 0.5}
    options = {
        key: value for key, value in options.items() if key in algorithm.signature.parameters
    }
    for learn in [algorithm.uncompiled, algorithm][: 2 if name == "semi_gradient_sarsa" else 1]:
        w = seeded(learn, mdp, rl.one_hot(2), np.zeros((2, 2)), **options)
        assert w[0].tolist() == [-1, 0]


def test_one_seed_gives_one_result_on_a_gymnasium_environment():
    lake = gymnasium.make("FrozenLake-v1")

    def learn(seed, algorithm=rl.sarsa, *features):
        return algorithm(lake, *features, np.ones((16, 4)), rng=rl.generator(seed), **CONTROL)

    assert np.array_equal(learn(0), learn(0))
    assert not np.array_equal(learn(0), learn(1))
    assert learn(0, rl.semi_gradient_sarsa, rl.one_hot(16)) == pytest.approx(learn(0))
    lake.reset(seed=5)
    learn(0)
    assert lake.unwrapped.np_random_seed == 5


def test_a_gymnasium_model_that_would_be_wrong_is_refused():
    scaled = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: 10 * r)
    with pytest.raises(ValueError, match="wrapper TransformReward"):
        rl.from_gymnasium(scaled)
    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi"))
    with pytest.raises(ValueError, match="fickle_passenger"):
        rl.from_gymnasium(gymnasium.make(taxi, fickle_passenger=True))
