"""The loops that one would write with NumPy and Gymnasium alone."""

from typing import Any

import gymnasium
import numpy as np
from numpy.random import Generator

LOW, SCALE = np.array([-1.2, -0.07]), 64 / np.array([1.7, 0.14])
SHIFTS = np.outer(np.arange(8), [1, 3]) % 8
STRIDES, BASES = np.array([9, 1]), 81 * np.arange(8)


class Queue(gymnasium.Env):
    """Access control, which Gymnasium does not ship, written as directly as possible."""

    observation_space, action_space = gymnasium.spaces.Discrete(44), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self.free, self.priority = 10, int(self.np_random.integers(4))
        return 4 * self.free + self.priority, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        reward = 0.0
        if action and self.free:
            self.free, reward = self.free - 1, 2.0**self.priority
        self.free += self.np_random.binomial(10 - self.free, 0.06)
        self.priority = int(self.np_random.integers(4))
        return 4 * self.free + self.priority, reward, False, False, {}


def act(q: np.ndarray, epsilon: float, rng: Generator) -> int:
    if rng.random() < epsilon:
        return int(rng.integers(len(q)))
    best = np.flatnonzero(q == q.max())
    return int(best[0] if len(best) == 1 else rng.choice(best))


def q_learning(env: Any, episodes: int, rng: Generator) -> np.ndarray:
    q = np.zeros((48, 4))
    for _ in range(episodes):
        (s, _), done = env.reset(), False
        while not done:
            a = act(q[s], 0.1, rng)
            s2, r, done, _, _ = env.step(a)
            q[s, a] += 0.5 * (r + (0 if done else q[s2].max()) - q[s, a])
            s = s2
    return q


def n_step_td(env: Any, episodes: int, rng: Generator, n: int = 4) -> np.ndarray:
    v, discounts = np.zeros(48), 0.9 ** np.arange(n + 1)
    cumulative = np.full((48, 4), 0.25).cumsum(axis=1)
    for _ in range(episodes):
        states, rewards, end, t = [env.reset()[0]], [], np.inf, 0
        while t - n + 1 < end:
            if t < end:
                s, r, done, _, _ = env.step(int(cumulative[states[t]].searchsorted(rng.random())))
                states.append(s)
                rewards.append(r)
                end = t + 1 if done else end
            if (tau := t - n + 1) >= 0:
                window = rewards[tau : tau + n]
                G = np.dot(discounts[: len(window)], window)
                if tau + n < end:
                    G += discounts[n] * v[states[tau + n]]
                v[states[tau]] += 0.002 * (G - v[states[tau]])
            t += 1
    return v


def encode(s: np.ndarray) -> np.ndarray:
    return BASES + ((((s - LOW) * SCALE).astype(int).clip(0, 64) + SHIFTS) // 8) @ STRIDES


def sarsa_lambda(env: Any, episodes: int, rng: Generator) -> np.ndarray:
    w = np.zeros((648, 3))
    for _ in range(episodes):
        z, tiles, done = np.zeros_like(w), encode(env.reset()[0]), False
        a = act(w[tiles].sum(axis=0), 0, rng)
        while not done:
            s, r, done, _, _ = env.step(a)
            next_tiles = encode(s)
            q = w[next_tiles].sum(axis=0)
            a2 = act(q, 0, rng)
            delta = r + (0 if done else q[a2]) - w[tiles, a].sum()
            z[tiles, a] = 1
            w += 0.5 / 8 * delta * z
            z *= 0.9
            tiles, a = next_tiles, a2
    return w


def differential_sarsa(env: Any, steps: int, rng: Generator) -> np.ndarray:
    q, average = np.zeros((44, 2)), 0.0
    s, _ = env.reset()
    a = act(q[s], 0.1, rng)
    for _ in range(steps):
        s2, r, _, _, _ = env.step(a)
        a2 = act(q[s2], 0.1, rng)
        delta = r - average + q[s2, a2] - q[s, a]
        average += 0.01 * delta
        q[s, a] += 0.01 * delta
        s, a = s2, a2
    return q
