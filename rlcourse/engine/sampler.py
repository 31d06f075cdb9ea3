"""Environments as compiled code sees them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rlcourse.engine.primitives import as_state, ask_python, unsigned
from rlcourse.engine.threads import LOG_IS_FULL, RESET
from rlcourse.errors import Diverged

STEPS, RUNNING, ROWS = range(3)  # entries of Sampler.now
LENGTH, RETURN, WATCHED = range(3)  # columns of the log. The watched array fills the rest of a row


class Numbered(NamedTuple):
    """Gymnasium's `Discrete`."""

    n: int
    np_random: Generator

    def sample(self) -> int:
        return int(self.np_random.integers(self.n))


class Bounds(NamedTuple):
    """Gymnasium's `Box`."""

    low: np.ndarray
    high: np.ndarray
    shape: tuple[int, ...]


class Sampler(NamedTuple):
    """One of our environments. `Env` is its Python face."""

    dynamics: Any
    n_actions: int
    like: Any  # what a state is like: see `as_state`
    state: np.ndarray
    np_random: Generator
    time_limit: int
    give_up: int
    now: np.ndarray  # the latest episode's steps, whether it is running, and the log's used rows
    earned: np.ndarray  # the latest episode's return
    log: np.ndarray  # a row for each recent episode. Python moves them out when it is full
    watched: np.ndarray
    illegal: np.ndarray | None
    action_space: Numbered | None = None
    observation_space: Numbered | Bounds | None = None

    def record(self) -> None:
        """Bring the log up to date."""
        row = self.now[ROWS] - 1
        if row >= 0:
            self.log[row, LENGTH], self.log[row, RETURN] = self.now[STEPS], self.earned[0]

    def reset(self) -> tuple[Any, None]:
        self.record()
        row = self.now[ROWS]
        if row >= len(self.log):
            ask_python(LOG_IS_FULL)
            row = 1
        self.now[STEPS], self.now[RUNNING], self.now[ROWS], self.earned[0] = 0, 1, row + 1, 0.0
        for i in range(len(self.watched)):
            self.log[row, WATCHED + i] = self.watched[i]
        return as_state(self.dynamics.begin(self.state, self.np_random), self.like), None

    def step(self, a: int) -> tuple[Any, float, bool, bool, None]:
        if not self.now[RUNNING]:
            raise RuntimeError("no episode is under way: call env.reset() before env.step()")
        if unsigned(a) >= unsigned(self.n_actions) or a != int(a):
            raise ValueError("env.step() was given an action that is out of range")
        t = self.now[STEPS] + 1
        if t > self.give_up:
            raise Diverged(
                "an episode went on past Env's give_up limit, so the policy may never end it. "
                "Explore more, or give Env a time_limit"
            )
        s, reward, terminated = self.dynamics.move(self.state, int(a), self.np_random)
        truncated = t >= self.time_limit
        self.now[STEPS] = t
        self.earned[0] += reward
        if terminated or truncated:
            self.now[RUNNING] = 0
        return as_state(s, self.like), float(reward), bool(terminated), truncated, None


class Remote(NamedTuple):
    """Any Gymnasium environment. Python takes each step, and leaves the outcome in these arrays."""

    like: Any
    state: np.ndarray  # one number with no axis, or a point
    outcome: np.ndarray  # the reward, terminated and truncated
    illegal: np.ndarray | None

    def reset(self) -> tuple[Any, None]:
        ask_python(RESET)
        return as_state(self.state[()], self.like), None

    def step(self, a: int) -> tuple[Any, float, bool, bool, None]:
        ask_python(a)
        s = as_state(self.state[()], self.like)
        return s, self.outcome[0], self.outcome[1] != 0, self.outcome[2] != 0, None


def state_like(space: Any) -> Any:
    """What `as_state` needs to know of a Gymnasium space."""
    return (0.0,) * space.shape[0] if space.shape else int(space.n)
