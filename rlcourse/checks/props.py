"""Arguments that are not plain data: a recording environment, a generator, a feature function.

A check describes each as a `Prop`. The real object is built next to the student's function.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_WHOLE = int, np.integer


class Stop(BaseException):
    """Ends a call that broke the environment's rules. `except Exception` does not swallow it."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Prop:
    """A description, in plain data, of an object that an answer is given."""

    def build(self) -> Any:
        """The object that the answer receives."""
        raise NotImplementedError


@dataclass(frozen=True)
class Rng(Prop):
    """A NumPy random generator."""

    seed: int = 0

    def build(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


@dataclass(frozen=True)
class Lookup(Prop):
    """A function of whole numbers, such as `features(s, a)`, that returns `table[s, a]`."""

    table: np.ndarray

    def build(self) -> Any:
        table = np.asarray(self.table, float)
        return lambda *index: table[tuple(map(int, index))].copy()


@dataclass(frozen=True)
class Tape(Prop):
    """An environment that plays fixed episodes, whatever the actions, and records the actions.

    An episode is `(states, rewards, end)`, with one more state than rewards. `end` is
    "terminated", "truncated", "both", or "never" for a continuing task. Because the episodes are
    fixed, a check meets every case that it means to, however the answer draws random numbers.
    With `observations`, the answer sees the vector `observations[s]` in place of `s`.
    """

    episodes: Sequence[tuple[Sequence[int], Sequence[float], str]]
    n_states: int
    n_actions: int
    observations: np.ndarray | None = None

    @functools.cached_property
    def length(self) -> int:
        """The number of steps in all."""
        return sum(len(rewards) for _, rewards, _ in self.episodes)

    def build(self) -> Any:
        return TapeEnv(self)


@dataclass(frozen=True)
class Transcript(Tape):
    """Episodes that the answer is given as data: a list of `(states, rewards, terminated)`."""

    def build(self) -> Any:
        return [
            (list(states), [float(r) for r in rewards], end in ("terminated", "both"))
            for states, rewards, end in self.episodes
        ]


def built(value: Any) -> Any:
    """What an answer receives for this argument."""
    return value.build() if isinstance(value, Prop) else value


class DiscreteSpace:
    """The part of Gymnasium's `Discrete` space that answers use."""

    def __init__(self, n: int) -> None:
        self.n = n

    @functools.cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.n)

    def sample(self) -> int:
        return int(self._rng.integers(self.n))


class Info(dict[str, Any]):
    """The second item from `reset`. It notices when NumPy is given the whole pair as a state."""

    def __array__(self, *args: Any, **kwargs: Any) -> np.ndarray:
        raise Stop("reset_pair", "used all that env.reset() returns as a state; it is (s, info).")


class TapeEnv:
    """A tape being played, with Gymnasium's `reset` and `step`."""

    def __init__(self, tape: Tape) -> None:
        self.n_states, self.n_actions = tape.n_states, tape.n_actions
        self.observation_space, self.action_space = (
            DiscreteSpace(tape.n_states),
            DiscreteSpace(tape.n_actions),
        )
        self.actions: list[int] = []
        self._tape = tape
        self._episode = self._t = self._resets = 0
        self._status = "new"

    def _observe(self, state: int) -> Any:
        vectors = self._tape.observations
        return state if vectors is None else vectors[state].copy()

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        episodes = self._tape.episodes
        if self._status == "running" and self._t:
            raise Stop("early_reset", "called env.reset() in the middle of an episode.")
        self._resets += 1
        if self._resets > 100 * len(episodes):
            raise Stop("loop", "keeps calling env.reset() without taking a step.")
        self._status, self._t = "running", 0
        return self._observe(episodes[self._episode % len(episodes)][0][0]), Info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._status != "running" or self._episode == len(self._tape.episodes):
            raise self._refusal()
        whole = isinstance(action, _WHOLE) or (
            isinstance(action, np.ndarray) and action.shape == () and action.dtype.kind in "iu"
        )
        if not (whole and 0 <= action < self.n_actions):
            wanted = f"a whole number from 0 to {self.n_actions - 1}"
            raise Stop("bad_action", f"passed {action!r:.60} to env.step, which takes {wanted}.")
        self.actions.append(int(action))
        states, rewards, end = self._tape.episodes[self._episode]
        self._t += 1
        last = self._t == len(rewards)
        if last:
            self._status = end
            self._episode += 1
        terminated = last and end in ("terminated", "both")
        truncated = last and end in ("truncated", "both")
        reward = float(rewards[self._t - 1])
        return self._observe(states[self._t]), reward, terminated, truncated, {}

    def close(self) -> None:
        """Nothing to release."""

    def _refusal(self) -> Stop:
        if self._status == "new":
            return Stop("no_reset", "called env.step before env.reset.")
        if self._status == "never":
            return Stop("too_long", f"took more than the {self._tape.length} steps asked for.")
        if self._status == "running":
            return Stop("too_long", f"ran more than the {self._episode} episodes asked for.")
        if self._status == "truncated":
            return Stop("past_truncation", "called env.step after a time limit ended the episode.")
        return Stop("past_termination", "called env.step after the episode had terminated.")
