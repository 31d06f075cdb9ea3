"""Each loop against a plain NumPy rewrite of its update, fed with the steps that it really took."""

import gymnasium
import numpy as np
import pytest
from scipy.special import log_softmax

import rlcourse as rl
from rlcourse.algorithms.deep import adam

NET, V_NET, SCALE = rl.mlp(4, 3, 2), rl.mlp(4, 2), np.array([1, 1, 0.1, 1])
COMMON = {"scale": SCALE, "alpha": 0.01, "gamma": 0.9}
DQN = COMMON | {"steps": 60, "epsilon": 0.5, "memory": 25, "batch": 4, "sync": 7}


class Logged(gymnasium.Wrapper):
    def __init__(self, limit):
        super().__init__(gymnasium.make("CartPole-v1", max_episode_steps=limit))
        self.log = []
        self.env.reset(seed=0)

    def reset(self):
        self.s, info = self.env.reset()
        return self.s, info

    def step(self, a):
        outcome = s, r, terminated, truncated, _ = self.env.step(a)
        self.log.append((self.s / SCALE, a, r, s / SCALE, terminated, truncated))
        self.s = s
        return outcome


def initial(net):
    return net.initial(np.random.default_rng(1))


def slope(function, w):
    return np.array([function(w + h) - function(w - h) for h in 1e-6 * np.eye(len(w))]) / 2e-6


def test_two_steps_of_adam_by_hand():
    w, moments, g = np.zeros(3), np.zeros((2, 3)), np.array([4.0, -0.5, 0])
    adam(w, g, moments, 1, 0.1)
    assert w == pytest.approx([0.1, -0.1, 0]) and not g.any()
    adam(w, np.array([4.0, 0.5, 0]), moments, 2, 0.1)
    assert w == pytest.approx([0.2, -0.1 + 0.1 * 0.01 / 0.19, 0])


@pytest.mark.parametrize("baseline", [False, True])
def test_reinforce_climbs_the_weighted_log_likelihood(baseline):
    env, w, v_w, rng = Logged(12), initial(NET), initial(V_NET), np.random.default_rng(0)
    if baseline:
        rl.reinforce_with_baseline(env, NET, w, V_NET, v_w, episodes=4, beta=0.5, rng=rng, **COMMON)
    else:
        rl.reinforce(env, NET, w, episodes=4, rng=rng, **COMMON)

    X, A, _, _, terminated, truncated = map(np.array, zip(*env.log, strict=True))
    episodes = np.split(np.arange(len(X)), np.flatnonzero(terminated | truncated)[:-1] + 1)
    u, v_u = initial(NET), initial(V_NET)
    moments, v_moments = np.zeros((2, NET.size)), np.zeros((2, V_NET.size))
    for k, rows in enumerate(episodes):
        x, a, G = X[rows], A[rows], 10 * (1 - 0.9 ** np.arange(len(rows), 0, -1))
        delta = G - baseline * V_NET.predict(v_u, x)[:, 0]

        def likelihood(u, x=x, a=a, delta=delta):
            return delta @ log_softmax(NET.predict(u, x), axis=1)[range(len(a)), a]

        def fit(v_u, x=x, G=G):
            return -np.sum((G - V_NET.predict(v_u, x)[:, 0]) ** 2) / 2

        adam(u, slope(likelihood, u), moments, k + 1, 0.01 * (1 - k / 4))
        adam(v_u, slope(fit, v_u), v_moments, k + 1, 0.5 * baseline)
    assert w == pytest.approx(u, abs=1e-6) and v_w == pytest.approx(v_u, abs=1e-6)


class Scripted(np.random.Generator):
    """Always draws the same number, so that it is known which stored step is replayed."""

    def random(self):
        return 0.3


def test_dqn_replays_old_steps_against_a_frozen_target():
    env, rng = Logged(9), Scripted(np.random.PCG64(0))
    w = rl.dqn(env, NET, initial(NET), rng=rng, **DQN | {"steps": 200, "memory": 4})
    u, frozen, moments, rows, ends = initial(NET), initial(NET), np.zeros((2, NET.size)), {}, set()
    for t, step in enumerate(env.log):
        rows[t % 4] = step
        x, a, r, x_next, terminated, truncated = rows[int(0.3 * len(rows))]
        ends.add((terminated, truncated))
        delta = (
            r + 0.9 * (not terminated) * NET.predict(frozen, x_next).max() - NET.predict(u, x)[a]
        )
        adam(u, 4 * delta * NET.gradient(u, x, a), moments, t + 1, 0.01 * (1 - t / 200))
        if t % 7 == 6:
            frozen = u.copy()
    assert w == pytest.approx(u)
    assert (False, True) in ends and any(terminated for terminated, _ in ends)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("dqn", DQN), ("reinforce_with_baseline", COMMON | {"episodes": 4, "beta": 0.1})],
)
def test_compiled_equals_uncompiled(name, settings):
    def learn(function):
        rng, value = np.random.default_rng(2), [V_NET, initial(V_NET)] * ("beta" in settings)
        env, w = rl.Env(rl.CartPole(), rng, time_limit=15), initial(NET)
        function(env, NET, w, *value, rng=rng, **settings)
        return w

    algorithm = getattr(rl, name)
    assert learn(algorithm) == pytest.approx(learn(algorithm.uncompiled), rel=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"net": rl.mlp(3, 3, 2)}, "states of 3 numbers"),
        ({"env": rl.Env(rl.maze())}, "Discrete"),
        ({"net": rl.mlp(4, 3, 3)}, "2 outputs, not 3"),
        ({"net": NET._replace(hidden=-1)}, "hidden"),
        ({"net": "big"}, "must be a network"),
        ({"w": np.zeros(5)}, "w must have shape"),
        ({"scale": [1, 1]}, "scale must have shape"),
        ({"scale": [1, 1, 0, 1]}, "above 0"),
        ({"memory": 0}, "memory"),
        ({"memory": 10**10}, "memory"),
        ({"batch": 0}, "batch"),
        ({"sync": 0}, "sync"),
    ],
)
def test_bad_input(change, message):
    good = DQN | {"env": Logged(9), "net": NET, "w": initial(NET), "rng": rl.generator()}
    with pytest.raises((ValueError, TypeError), match=message):
        rl.dqn(**good | change)


def test_huge_weights_are_reported_as_divergence():
    with pytest.raises(rl.Diverged):
        rl.reinforce(Logged(9), NET, 1e9 * initial(NET), episodes=1, rng=rl.generator(), **COMMON)
