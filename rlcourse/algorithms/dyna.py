"""Learning a model of the task, and planning with it.

One departure from the box in Sutton and Barto, section 8.2: planning draws each state-action pair
that has been tried with the same probability, rather than a state first and then an action.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.algorithms.acting import epsilon_greedy, highest
from rlcourse.engine.contract import algorithm_with
from rlcourse.env import Environment


def _check(arguments: dict[str, Any]) -> None:
    arguments["planning"] = validate.whole("planning", arguments["planning"], 0, 10**6)


@algorithm_with(_check)
def dyna_q(
    env: Environment,
    q: np.ndarray,
    *,
    episodes: int,
    planning: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: Generator,
) -> np.ndarray:
    """Dyna-Q: after each real step, learn from `planning` imagined ones as well.

    The model is the latest outcome of each pair, which is right only in a deterministic task.
    """
    R, S_next, ends = np.zeros(q.shape), np.full(q.shape, -1), np.zeros(q.shape, np.bool_)
    tried = []
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            a = epsilon_greedy(q[s], epsilon, rng)
            s_next, r, terminated, truncated, _ = env.step(a)
            if S_next[s, a] < 0:
                tried.append((s, a))
            R[s, a], S_next[s, a], ends[s, a] = r, s_next, terminated  # learn the model
            for k in range(1 + planning):  # first the real step, then the imagined ones
                if k > 0:
                    s, a = tried[int(rng.random() * len(tried))]
                target = R[s, a] if ends[s, a] else R[s, a] + gamma * highest(q[S_next[s, a]])
                q[s, a] += alpha * (target - q[s, a])
            s = s_next
    return q
