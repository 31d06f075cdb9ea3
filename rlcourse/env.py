"""The agent's side of a task: reset, step, and a log of what happened."""

from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator

from rlcourse import validate
from rlcourse.engine.sampler import LENGTH, RETURN, ROWS, WATCHED, Sampler, state_like
from rlcourse.engine.threads import here

MAX_LOG_BYTES = 2**31
LOG_ROWS, LOG_NUMBERS = 2**12, 2**16  # at most so many wait in the sampler for Python to move them
NO_LIMIT = 2**62
METHODS = {"spaces": "spaces()", "begin": "begin(state, rng)", "move": "move(state, a, rng)"}


class Environment(Protocol):
    """What an algorithm uses of an environment: ours, or any of Gymnasium's."""

    def reset(self) -> tuple[Any, Any]:
        """Begin an episode. Returns the state, and information that we ignore."""

    def step(self, a: Any, /) -> tuple[Any, Any, bool, bool, Any]:
        """Act. Returns the next state, the reward, terminated, truncated and that information."""


class Env(gymnasium.Env):
    """A Gymnasium environment for one of our tasks. The algorithms run compiled on it.

    Args:
        task: an `MDP`, a task such as `MountainCar()`, or your own with its three methods.
        rng: a random generator or a seed.
        time_limit: truncate each episode after this many steps.
        give_up: raise `Diverged` when an episode that should end gets longer than this.
        watch: an array that the learner updates in place. `history` keeps a copy for each episode.
    """

    def __init__(
        self,
        task: Any,
        rng: Generator | int | None = None,
        *,
        time_limit: int | None = None,
        give_up: int = 10_000_000,
        watch: np.ndarray | None = None,
    ) -> None:
        self.task = task
        self.np_random = np.random.default_rng(rng)
        self.observation_space, n_actions = _spaces(task)
        self.action_space = Discrete(n_actions, seed=self.np_random)
        self._watch = watch = np.zeros(0) if watch is None else watch
        if getattr(watch, "dtype", None) != np.float64 or not watch.flags.c_contiguous:
            raise ValueError("watch must be the float array that the learner updates in place")
        limit = 0 if time_limit is None else validate.whole("time_limit", time_limit)
        shape, width = self.observation_space.shape, WATCHED + watch.size
        self.sampler = Sampler(
            dynamics=getattr(task, "dynamics", task),
            n_actions=n_actions,
            like=state_like(self.observation_space),
            state=np.zeros(shape) if shape else np.zeros(1, np.int64),
            np_random=self.np_random,
            time_limit=limit or NO_LIMIT,
            give_up=max(validate.whole("give_up", give_up), limit),
            now=np.zeros(3, np.int64),
            earned=np.zeros(1),
            log=np.empty((min(LOG_ROWS, 2 + LOG_NUMBERS // width), width)),
            watched=np.asarray(watch).reshape(-1),
            illegal=_illegal(task, self.observation_space, n_actions),
        )
        self._earlier: list[np.ndarray] = []  # the rows that were moved out of the sampler's log
        self._claims: dict[int, int] = {}  # the run that it served in each experiment

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. Returns the state and an empty dict."""
        super().reset(seed=seed)
        self.claim()
        if self.sampler.np_random is not self.np_random:
            self.sampler = self.sampler._replace(np_random=self.np_random)
        self.empty_log()
        return self.sampler.reset()[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Act. Returns the next state, the reward, terminated, truncated and an empty dict."""
        a = validate.whole("action", action, 0, self.sampler.n_actions - 1)
        s, reward, terminated, truncated, _ = self.sampler.step(a)
        return s, reward, terminated, bool(truncated), {}

    @property
    def episodes(self) -> int:
        """How many episodes have begun."""
        return sum(map(len, self._earlier)) + int(self.sampler.now[ROWS])

    @property
    def lengths(self) -> np.ndarray:
        """The number of steps in each episode so far."""
        return self._logged(LENGTH).astype(np.int64)

    @property
    def returns(self) -> np.ndarray:
        """The undiscounted sum of rewards in each episode so far."""
        return self._logged(RETURN)

    @property
    def history(self) -> np.ndarray:
        """The watched array: history[k] is its value after k episodes, from k = 0."""
        if not self._watch.size:
            raise ValueError("history needs an array to follow: Env(task, rng, watch=w)")
        rows = self._logged(slice(WATCHED, None), self.sampler.watched[None])
        return rows.reshape(-1, *self._watch.shape)

    def _logged(self, columns: Any, *more: np.ndarray) -> np.ndarray:
        self.sampler.record()
        parts = [*self._earlier, self.sampler.log[: self.sampler.now[ROWS]]]
        return np.concatenate([*(part[:, columns] for part in parts), *more])

    def empty_log(self) -> None:
        """Make room in the sampler's log, if it is full. The latest episode keeps its row."""
        log, now = self.sampler.log, self.sampler.now
        if now[ROWS] == len(log):
            if (len(self._earlier) + 1) * log.nbytes > MAX_LOG_BYTES:
                raise ValueError(
                    f"the log of {self.episodes:,} episodes would pass {MAX_LOG_BYTES >> 30} GB: "
                    "run fewer at a time, or watch a smaller array"
                )
            self._earlier.append(log[:-1].copy())
            log[0], now[ROWS] = log[-1], 1

    def claim(self) -> None:
        """Refuse to serve two runs of an experiment that may go on at once."""
        if here.trial is None:
            return
        experiment, run = here.trial
        if self._claims.setdefault(experiment, run) != run:
            raise ValueError(
                "one environment is shared by several runs, which would step it at the same time. "
                "Make it inside the trial: env = rl.Env(task, rng)"
            )


def _spaces(task: Any) -> tuple[Any, int]:
    """A task's observation space and its number of actions, once it is seen to be a task."""
    if isinstance(task, type | gymnasium.Env) or not any(hasattr(task, name) for name in METHODS):
        raise TypeError(f"Env takes an MDP or a task such as MountainCar(), not {task!r}")
    for name, signature in METHODS.items():
        if not hasattr(task, name) and not hasattr(getattr(task, "dynamics", None), name):
            raise TypeError(f"the task {type(task).__name__} needs a method {signature}")
    states, actions = task.spaces()
    if not isinstance(actions, Discrete) or actions.start:
        raise ValueError(f"the actions must be numbered from 0, not {actions}")
    numbered = isinstance(states, Discrete) and not states.start
    if not (numbered or isinstance(states, Box) and len(states.shape) == 1):
        raise ValueError(f"the states must be Discrete(n), or a Box of vectors, not {states}")
    return states, int(actions.n)


def _illegal(task: Any, states: Any, n_actions: int) -> np.ndarray | None:
    """Flags for the actions that must not be chosen, or None if there are none."""
    if not hasattr(task, "legal") or states.shape:
        return None
    legal = np.asarray(task.legal, bool)
    if legal.shape != (states.n, n_actions):
        raise ValueError(f"legal must have a flag for each state and action, not {legal.shape}")
    illegal = ~legal & legal.any(axis=1, keepdims=True)
    return illegal if illegal.any() else None
