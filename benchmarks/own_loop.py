"""Q-learning on the cliff as a student would write it, under `rl.compiled`, beside ours."""

from functools import partial
from typing import Any

import numpy as np

import rlcourse as rl
from benchmarks._timing import agree, timed

CLIFF = rl.cliff()


def choose(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> Any:
    if rng.random() < epsilon:
        return rng.integers(len(values))
    return rng.choice(np.flatnonzero(values == values.max()))


def q_learning(
    env: Any, q: np.ndarray, *, episodes: int, alpha: float, gamma: float, epsilon: float, rng: Any
) -> np.ndarray:
    for _ in range(episodes):
        (s, _), done = env.reset(), False
        while not done:
            a = choose(q[s], epsilon, rng)
            s_next, r, terminated, truncated, _ = env.step(a)
            q[s, a] += alpha * (r + gamma * np.max(q[s_next]) * (not terminated) - q[s, a])
            s, done = s_next, terminated or truncated
    return q


def trial(learn: Any, episodes: int, rng: np.random.Generator) -> int:
    """The steps of one run."""
    env, q = rl.Env(CLIFF, rng), np.zeros((CLIFF.n_states, CLIFF.n_actions))
    learn(env, q, episodes=episodes, alpha=0.5, gamma=1.0, epsilon=0.1, rng=rng)
    return env.lengths.sum()


def measure(peers: bool, runs: int = 100, episodes: int = 5000, rounds: int = 7) -> dict[str, Any]:
    trials = [partial(trial, learn, episodes) for learn in (rl.q_learning, rl.compiled(q_learning))]
    ours, theirs = (rl.run(each, 20) for each in trials)  # and compile
    agree(
        "steps in a run",
        float(ours.mean),
        float(theirs.mean),
        within=5 * np.hypot(ours.sem, theirs.sem),
    )

    def speed(each: Any) -> float:
        result, seconds = timed(lambda: rl.run(each, runs, workers=1))
        return result.values.sum() / seconds

    speeds = np.array([[speed(each) for each in trials] for _ in range(rounds)])
    return {
        "steps_per_cpu_second": float(np.median(speeds[:, 1])),
        "time_over_ours": float(np.median(speeds[:, 0] / speeds[:, 1])),
    }
