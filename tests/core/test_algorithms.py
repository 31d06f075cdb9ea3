import gymnasium
import numpy as np
import pytest

import rlcourse as rl

MAZE, QUEUE, CAR = rl.maze(slip=0.2), rl.access_control(), rl.MountainCar()
UNIFORM, TABLE = rl.uniform_policy(MAZE), rl.one_hot(28)
TILES = rl.tile_coding([-1.2, -0.07], [0.5, 0.07])
MC = {"episodes": 4, "gamma": 0.9}
TD = MC | {"alpha": 0.05}
CONTROL = TD | {"epsilon": 0.2}
AVERAGE = {"steps": 300, "alpha": 0.1, "beta": 0.05}

CASES = {
    "first_visit_mc": (MAZE, [UNIFORM], 28, MC),
    "every_visit_mc": (MAZE, [UNIFORM], 28, MC),
    "td0": (MAZE, [UNIFORM], 28, TD),
    "q_learning": (MAZE, [], (28, 4), CONTROL),
    "sarsa": (MAZE, [], (28, 4), CONTROL),
    "gradient_mc": (MAZE, [UNIFORM, TABLE], 28, TD),
    "semi_gradient_td": (MAZE, [UNIFORM, TABLE], 28, TD),
    "n_step_td": (MAZE, [UNIFORM, TABLE], 28, TD | {"n": 3}),
    "lambda_return_td": (MAZE, [UNIFORM, TABLE], 28, TD | {"lam": 0.7}),
    "td_lambda": (MAZE, [UNIFORM, TABLE], 28, TD | {"lam": 0.7}),
    "semi_gradient_sarsa": (CAR, [TILES], (648, 3), CONTROL),
    "n_step_sarsa": (CAR, [TILES], (648, 3), CONTROL | {"n": 3}),
    "sarsa_lambda": (CAR, [TILES], (648, 3), CONTROL | {"lam": 0.7}),
    "differential_td": (QUEUE, [rl.uniform_policy(QUEUE), rl.one_hot(44)], 44, AVERAGE),
    "differential_sarsa": (QUEUE, [rl.one_hot(44)], (44, 2), AVERAGE | {"epsilon": 0.1}),
}


def learn(name, *, uncompiled=False, **changes):
    task, inputs, shape, options = CASES[name]
    function, rng = getattr(rl, name), np.random.default_rng(3)
    start = np.random.default_rng(4).normal(size=shape)
    env = rl.Env(task, rng, time_limit=1500)
    function = function.uncompiled if uncompiled else function
    learned = function(env, *inputs, start.copy(), rng=rng, **options | changes)
    learned = learned[0] if isinstance(learned, tuple) else learned
    assert not np.array_equal(learned, start)
    return learned


@pytest.mark.parametrize("name", CASES)
def test_compiled_and_uncompiled_runs_agree(name):
    close = 1e-9 if "lambda" in name else 1e-12  # lazy traces give up five digits to dense ones
    assert learn(name) == pytest.approx(learn(name, uncompiled=True), rel=close, abs=close)


@pytest.mark.parametrize(
    "general, changes, special",
    [
        ("semi_gradient_td", {}, "td0"),
        ("n_step_td", {"n": 1}, "td0"),
        ("td_lambda", {"lam": 0}, "td0"),
        ("n_step_sarsa", {"n": 1}, "semi_gradient_sarsa"),
        ("sarsa_lambda", {"lam": 0}, "semi_gradient_sarsa"),
    ],
)
def test_special_cases_coincide(general, changes, special):
    assert learn(general, **changes) == pytest.approx(learn(special))


class Script(gymnasium.Env):
    """States 0, 1, 0, 2 with rewards 1, 2, 4, whatever the agent does."""

    observation_space, action_space = gymnasium.spaces.Discrete(3), gymnasium.spaces.Discrete(1)

    def __init__(self, terminates):
        self.terminates = terminates

    def reset(self):
        self.left = [(1, 1), (0, 2), (2, 4)]
        return 0, {}

    def step(self, a):
        step, over = self.left.pop(0), not self.left
        return *step, over and self.terminates, over and not self.terminates, {}


# Worked by hand from v = [2, 4, 8], with gamma = alpha = 1/2.
@pytest.mark.parametrize(
    "name, options, terminated, truncated",
    [
        ("first_visit_mc", {}, [3, 4], [2, 4]),
        ("every_visit_mc", {}, [3.5, 4], [2, 4]),
        ("td0", {}, [3.25, 3.625], [5.25, 3.625]),
        ("q_learning", {"epsilon": 0}, [3.25, 3.625], [5.25, 3.625]),
        ("sarsa", {"epsilon": 0}, [3.25, 3.625], [5.25, 3.625]),
        ("gradient_mc", {}, [3.25, 4], [2, 4]),
        ("n_step_td", {"n": 2}, [3.125, 4], [5.125, 5]),
        ("n_step_td", {"n": 9}, [3.25, 4], [5.5, 5]),
        ("n_step_sarsa", {"n": 2, "epsilon": 0}, [3.125, 4], [5.125, 5]),
        ("lambda_return_td", {"lam": 0.5}, [3.4375, 3.75], [5.5625, 4.25]),
    ],
)
def test_updates_by_hand(name, options, terminated, truncated):
    parameters = getattr(rl, name).signature.parameters
    given = {"policy": np.ones((3, 1)), "features": rl.one_hot(3), "alpha": 0.5}
    given = {key: value for key, value in given.items() if key in parameters} | options
    table = next(key for key in "vqw" if key in parameters)
    for terminates, expected in [(True, terminated), (False, truncated)]:
        given[table] = np.reshape([2.0, 4, 8], 3 if "policy" in parameters else (3, 1))
        v = getattr(rl, name)(
            Script(terminates), episodes=1, gamma=0.5, rng=rl.generator(), **given
        )
        assert v.ravel().tolist() == [*expected, 8]


@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("lam", [0.3, 0.9, 1])
def test_lazy_traces_equal_the_textbooks_dense_ones(lam, replacing):
    rng = np.random.default_rng(0)
    X = rng.random((28, 6)) * (rng.random((28, 6)) < 0.4)
    expected, env, rng = np.ones(6), rl.Env(MAZE, 1, time_limit=400), rl.generator()
    for _ in range(3):
        S, _, R, terminated = rl.play(env, UNIFORM, rng)
        z = np.zeros(6)
        for t, r in enumerate(R):
            x, x_next = X[S[t]], X[S[t + 1]] * (not (terminated and t == len(R) - 1))
            z = np.where(replacing & (x != 0), x, 0.95 * lam * z + x)
            expected += 0.01 * (r + 0.95 * expected @ x_next - expected @ x) * z
    options = {"lam": lam, "episodes": 3, "alpha": 0.01, "gamma": 0.95, "replacing": replacing}
    env = rl.Env(MAZE, 1, time_limit=400)
    w = rl.td_lambda(env, UNIFORM, rl.from_matrix(X), np.ones(6), rng=rl.generator(), **options)
    assert w == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("n", [1, 2, 5, 64])
def test_n_step_targets_equal_the_sums_written_out(n):
    expected, env, rng = np.ones(28), rl.Env(MAZE, 1, time_limit=150), rl.generator()
    for _ in range(3):
        S, _, R, terminated = rl.play(env, UNIFORM, rng)
        for t in range(len(R)):
            end = min(t + n, len(R))
            last = 0 if terminated and end == len(R) else expected[S[end]]
            G = sum(0.9**k * x for k, x in enumerate([*R[t:end], last]))
            expected[S[t]] += 0.05 * (G - expected[S[t]])
    env, options = rl.Env(MAZE, 1, time_limit=150), TD | {"episodes": 3, "rng": rl.generator()}
    assert rl.n_step_td(env, UNIFORM, TABLE, np.ones(28), n=n, **options) == pytest.approx(expected)


def test_stored_transitions_lead_to_the_values_of_the_model_that_they_imply():
    env, east = rl.Env(rl.maze("S..G")), np.ones(4, int)
    stored = rl.record(env, east, episodes=2, rng=rl.generator())
    assert stored.terminated.tolist() == [False, False, True] * 2
    options = {"updates": 2000, "alpha": 0.2, "gamma": 0.5, "rng": rl.generator()}
    assert rl.td0_from_stored(stored, np.full(4, 9.0), **options) == pytest.approx(
        [-1.75, -1.5, -1, 9]
    )
    with pytest.raises(ValueError, match="holds state 3"):
        rl.td0_from_stored(stored, np.zeros(3), **options)


@pytest.mark.parametrize("seed", range(3))
def test_q_learning_solves_gymnasiums_cliff(seed):
    env = gymnasium.make("CliffWalking-v1")
    options = {"episodes": 400, "alpha": 0.5, "gamma": 1, "epsilon": 0.1}
    q = rl.q_learning(env, np.zeros((48, 4)), rng=rl.generator(seed), **options)
    mdp = rl.from_gymnasium(env)
    assert rl.start_value(mdp, rl.greedy_policy(mdp, q), 1) == pytest.approx(-13)


def test_epsilon_greedy_shares_ties_and_skips_illegal_actions():
    rng, q = rl.generator(), np.array([1, -np.inf, 1, 0])
    counts = np.bincount([rl.epsilon_greedy(q, 0.3, rng) for _ in range(20_000)])
    assert counts[1] == 0
    assert counts / 20_000 == pytest.approx([0.45, 0, 0.45, 0.1], abs=0.02)  # 5.7 standard errors


def test_control_keeps_to_legal_actions():
    mdp = rl.MDP(np.tile([0, 1], (2, 2, 1)), [[-1, 5], [0, 0]], terminal=[1], legal=[[1, 0]] * 2)
    q = rl.q_learning(rl.Env(mdp), np.zeros((2, 2)), rng=rl.generator(), **CONTROL | {"alpha": 1})
    assert q[0].tolist() == [-1, -np.inf]


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"alpha": 1.5}, "alpha must be a number from 0 to 1"),
        ({"gamma": np.nan}, "gamma must be"),
        ({"episodes": 2.5}, "episodes must be a whole number"),
        ({"n": 0}, "n must be"),
        ({"w": np.zeros(27)}, r"w must have shape \(28,\)"),
        ({"w": np.full(28, np.nan)}, "holds NaN"),
        ({"features": rl.one_hot(27)}, "features are for 27 numbered states"),
        ({"features": TILES}, "features are for states of 2 numbers"),
        ({"policy": UNIFORM / 2}, "state 0 sums to 0.5"),
        ({"policy": np.full(28, 4)}, "action outside 0 to 3"),
        ({"env": MAZE}, "must be an environment"),
        ({"env": rl.Env(CAR), "features": TILES, "w": np.zeros(648)}, "numbered from 0"),
        ({"rng": 0}, "must be a generator"),
    ],
)
def test_bad_arguments_name_their_cause(changes, cause):
    good = {"env": rl.Env(MAZE), "policy": UNIFORM, "features": TABLE, "w": np.zeros(28), "n": 2}
    with pytest.raises((ValueError, TypeError), match=cause):
        rl.n_step_td(**good | TD | {"rng": rl.generator()} | changes)


def test_an_endless_episode_is_given_up():
    with pytest.raises(rl.Diverged, match="never end"):
        rl.td0(rl.Env(rl.maze()), np.zeros(28, int), np.zeros(28), rng=rl.generator(), **TD)


def test_divergence_is_an_error():
    with pytest.raises(rl.Diverged, match="without bound"):
        learn("semi_gradient_sarsa", alpha=1)


def test_history_follows_the_watched_array():
    v = np.zeros(2)
    env = rl.Env(rl.failure_example(), watch=v)
    for _ in range(2):
        rl.td0(env, np.ones(2, int), v, episodes=1, alpha=0.5, gamma=1, rng=rl.generator())
    assert env.history[:, 0].tolist() == [0, 1, 1.5]
