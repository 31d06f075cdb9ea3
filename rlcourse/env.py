"""The agent's side of a task: reset, step, and a log of what happened."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import gymnasium
import numpy as np
from numpy.random import Generator

from rlcourse import validate
from rlcourse.compiler import piece
from rlcourse.errors import Diverged
from rlcourse.threads import current, in_threads

MAX_LOG_BYTES = 2**31
STEPS, RETURN, RUNNING, EPISODE = range(4)  # entries of Sampler.now
WATCHED = 2  # a row of the log holds STEPS and RETURN, and from here on the watched array


class Environment(Protocol):
    """What an algorithm uses of an environment: ours, or any of Gymnasium's."""

    def reset(self) -> tuple[Any, Any]:
        """Begin an episode. Returns the state, and information that we ignore."""

    def step(self, a: Any, /) -> tuple[Any, Any, bool, bool, Any]:
        """Act. Returns the next state, the reward, terminated, truncated and that information."""


class Sampler(NamedTuple):
    """An environment as compiled code sees it. `Env` is its Python face."""

    dynamics: Any
    n_actions: int
    state: np.ndarray
    rng: Generator
    time_limit: float  # infinite for none
    give_up: int
    stop: np.ndarray
    now: np.ndarray  # about the latest episode
    log: np.ndarray  # a row for each episode
    watched: np.ndarray

    @piece
    def record(self) -> int:
        """Bring the log up to date. Returns how many episodes have begun."""
        episode = int(self.now[EPISODE])
        if episode >= 0:
            self.log[episode, STEPS], self.log[episode, RETURN] = self.now[STEPS], self.now[RETURN]
        return episode + 1

    @piece
    def reset(self) -> tuple[Any, None]:
        episode = self.record()
        if episode >= len(self.log):
            raise RuntimeError("env.reset() was called far more often than the run needs")
        self.now[STEPS], self.now[RETURN], self.now[RUNNING], self.now[EPISODE] = 0, 0, 1, episode
        for i in range(len(self.watched)):
            self.log[episode, WATCHED + i] = self.watched[i]
        return self.dynamics.begin(self.state, self.rng), None

    @piece
    def step(self, a: int) -> tuple[Any, float, bool, bool, None]:
        if self.now[RUNNING] < 1:
            raise RuntimeError("no episode is under way: call env.reset() before env.step()")
        if not 0 <= a < self.n_actions:
            raise ValueError("env.step() was given an action that is out of range")
        if self.stop[0]:
            raise InterruptedError("the run was stopped")
        t = self.now[STEPS] + 1
        if t > self.give_up:
            raise Diverged(
                "an episode went on past Env's give_up limit, so the policy may never end it. "
                "Explore more, or give Env a time_limit"
            )
        s, reward, terminated = self.dynamics.move(self.state, a, self.rng)
        truncated = t >= self.time_limit
        self.now[STEPS] = t
        self.now[RETURN] += reward
        if terminated or truncated:
            self.now[RUNNING] = 0
        return s, reward, terminated, truncated, None


class Env(gymnasium.Env):
    """A Gymnasium environment for one of our tasks. The algorithms run compiled on it.

    Args:
        task: an `MDP`, or a task with continuous states such as `MountainCar()`.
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
        if not hasattr(task, "spaces"):
            raise TypeError(f"Env takes an MDP or a task such as MountainCar(), not {task!r}")
        self.task = task
        self.observation_space, self.action_space = task.spaces()
        self.np_random = np.random.default_rng(rng)
        self._watch = watch = np.zeros(0) if watch is None else watch
        if getattr(watch, "dtype", None) != np.float64 or not watch.flags.c_contiguous:
            raise ValueError("watch must be the float array that the learner updates in place")
        limit = 0 if time_limit is None else validate.whole("time_limit", time_limit)
        shape = self.observation_space.shape
        self.sampler = Sampler(
            dynamics=getattr(task, "dynamics", task),
            n_actions=int(self.action_space.n),
            state=np.array(memory(task, [0.0] * shape[0])) if shape else np.zeros(1, np.int64),
            rng=self.np_random,
            time_limit=float(limit or np.inf),
            give_up=max(validate.whole("give_up", give_up), limit),
            stop=current().stop,
            now=np.array([0.0, 0.0, 0.0, -1.0]),
            log=np.zeros((0, WATCHED + watch.size)),
            watched=watch.reshape(-1),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. Returns the state and an empty dict."""
        super().reset(seed=seed)
        if self.sampler.rng is not self.np_random:
            self.sampler = self.sampler._replace(rng=self.np_random)
        self.reserve(1)
        return _plain(self.sampler.reset()[0]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Act. Returns the next state, the reward, terminated, truncated and an empty dict."""
        a = validate.whole("action", action, 0, self.sampler.n_actions - 1)
        s, reward, terminated, truncated, _ = self.sampler.step(a)
        return _plain(s), float(reward), bool(terminated), bool(truncated), {}

    @property
    def episodes(self) -> int:
        """How many episodes have begun."""
        return self.sampler.record()

    @property
    def lengths(self) -> np.ndarray:
        """The number of steps in each episode so far."""
        return self.sampler.log[: self.episodes, STEPS].astype(np.int64)

    @property
    def returns(self) -> np.ndarray:
        """The undiscounted sum of rewards in each episode so far."""
        return self.sampler.log[: self.episodes, RETURN].copy()

    @property
    def history(self) -> np.ndarray:
        """The watched array: history[k] is its value after k episodes, from k = 0."""
        if not self._watch.size:
            raise ValueError("history needs an array to follow: Env(task, rng, watch=w)")
        rows = np.vstack([self.sampler.log[: self.episodes, WATCHED:], self.sampler.watched])
        return rows.reshape(-1, *self._watch.shape)

    def reserve(self, episodes: int) -> None:
        """Make room in the log for more episodes, since compiled code cannot."""
        old, used = self.sampler.log, self.episodes
        if used + episodes <= len(old):
            return
        if (used + episodes) * 8 * old.shape[1] > MAX_LOG_BYTES:
            raise ValueError(
                f"the log of {used + episodes:,} episodes would pass {MAX_LOG_BYTES >> 30} GB: "
                "run fewer at a time, or watch a smaller array"
            )
        log = np.zeros((2 * used + episodes, old.shape[1]))
        log[:used] = old[:used]
        self.sampler = self.sampler._replace(log=log)


def memory(task: Any, s: list[float]) -> list[float]:
    """What a task with continuous states keeps between steps: s, unless the task says otherwise."""
    return getattr(task, "memory", list)(s)


def _plain(s: Any) -> Any:
    return np.array(s) if isinstance(s, tuple) else int(s)


def _ends(env: Env) -> bool:
    """Whether an episode can end."""
    return env.sampler.time_limit < np.inf or bool(np.any(getattr(env.task, "terminal", True)))


def drive(compiled: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Call a compiled function, giving it the Sampler of any Env, so that it can be interrupted."""
    result = []

    def for_compiler(value: Any) -> Any:
        if not isinstance(value, Env):
            return value
        steps = int(arguments.get("steps", 0))
        value.reserve(int(arguments.get("episodes", steps if steps and _ends(value) else 0)) + 2)
        give_up = max(value.sampler.give_up, steps + 1)  # a run of set length cannot hang
        return value.sampler._replace(stop=current().stop, give_up=give_up)

    in_threads(lambda: result.append(compiled(*map(for_compiler, arguments.values()))))
    return result[0]
