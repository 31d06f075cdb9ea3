"""Random episodes and values, and the parts that tell ordinary steps from the ends of episodes.

Each part is blind, by its inputs, to the slips that the others look for. Where that takes inputs
too plain to show everything, the part uses them only after an earlier part has failed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Exercise,
    Lookup,
    Rng,
    Tape,
)

from . import common
from .common import ENDS
from .recipes import MOST_STEPS

STATES = 6
QUIET, TERMINAL = STATES - 2, STATES - 1


def between(rng: Generator, low: float, high: float) -> float:
    """A parameter that reads well in a message."""
    return round(rng.uniform(low, high), 2)


def luck(rng: Generator) -> Rng:
    return Rng(int(rng.integers(1000)))


def late_reward() -> Tape:
    """As many episodes as a call may have. Only the last pays, and it starts in a new state."""
    idle = [([0, 2], [0.0], "terminated")] * (MOST_STEPS - 1)
    return Tape([*idle, ([1, 2], [4.0], "terminated")], 3, 1)


def tape(
    rng: Generator, ends: Sequence[str], lengths: Sequence[int] = (6, 1, 5, 3), n_actions: int = 3
) -> Tape:
    """Random episodes with these ends, which never enter the state `QUIET`."""
    episodes = [
        ([TERMINAL if s == QUIET else s for s in states], rewards, end)
        for states, rewards, end in common.tape(rng, ends, lengths, STATES - 1).episodes
    ]
    return Tape(episodes, STATES, n_actions)


def ordinary(rng: Generator, lengths: Sequence[int], n_actions: int = 3, wait: int = 1) -> Tape:
    """Episodes whose ends cannot matter: each waits unpaid in `QUIET`, worth 0, and terminates."""
    walks = tape(rng, ["terminated"] * len(lengths), lengths, n_actions).episodes
    episodes = [
        ([*states[:-1], *[QUIET] * wait, TERMINAL], [*rewards, *[0.0] * wait], end)
        for states, rewards, end in walks
    ]
    return Tape(episodes, STATES, n_actions)


@dataclass(frozen=True)
class Scene:
    """A tape, and the source of the other inputs that go with it.

    poisoned:  the terminal state's entries hold rubbish, not 0.
    plain:     all states and actions are alike and gamma is 1, so few slips can show.
    """

    rng: Generator
    env: Tape
    poisoned: bool = False
    plain: bool = False
    gamma: float | None = None
    epsilon: float | None = None

    def table(self, *shape: int) -> np.ndarray:
        """Starting values for each state, all negative in every other row."""
        if self.plain:
            return np.full((self.env.n_states, *shape), 4.0)
        values = self.rng.uniform(-3, 3, (STATES, *shape))
        values[::2] -= 4
        values[QUIET] = 0
        values[TERMINAL] = self.rng.uniform(5, 9, shape) * self.poisoned
        return values.round(3)

    def features(self, *shape: int) -> Lookup:
        """Dense features for each state, or each state and action: the last axis is theirs."""
        if self.plain:
            return Lookup(np.ones((self.env.n_states, *shape[:-1], 1)))
        values = self.rng.normal(0, 0.55, (STATES, *shape))
        values[QUIET] = 0
        values[TERMINAL] *= 3 * self.poisoned
        return Lookup(values.round(3))

    def weights(self, size: int) -> np.ndarray:
        return np.array([4.0]) if self.plain else self.rng.uniform(-2, 2, size).round(3)

    def policy(self) -> np.ndarray:
        n, m = self.env.n_states, self.env.n_actions
        counts = self.rng.multinomial(100 - 10 * m, self.rng.dirichlet(np.ones(m), n)) + 10
        return np.full((n, m), 1 / m) if self.plain else counts / 100

    def lam(self) -> float:
        """A trace's λ. With a plain scene or gamma = 1 it is 0 or 1, so no decay can be wrong."""
        return 0.0 if self.plain else 1.0 if self.gamma == 1 else between(self.rng, 0.6, 0.9)

    def settings(self, alpha: bool = True, epsilon: bool = False) -> dict[str, Any]:
        """The keywords of a learning loop."""
        drawn = between(self.rng, 0.15, 0.4), between(self.rng, 0.6, 0.9)
        given: dict[str, Any] = {"episodes": len(self.env.episodes)}
        if alpha:
            given["alpha"] = 0.5 if self.plain else drawn[0]
        given["gamma"] = 1.0 if self.plain else drawn[1] if self.gamma is None else self.gamma
        if epsilon:
            rate = 0.0 if self.plain else self.epsilon
            given["epsilon"] = between(self.rng, 0.55, 0.8) if rate is None else rate
        return given | {"rng": luck(self.rng)}


Replay = Callable[[Answer, Scene], None]


def one_step(rng: Generator, end: str) -> Scene:
    """A plain scene of a single step."""
    states = [0, 1 if end == "truncated" else 2]
    return Scene(rng, Tape([(states, [-1.0], end)], 3, 2), plain=True)


def ordinary_scenes(rng: Generator, lengths: Sequence[int], wait: int = 1) -> list[Scene]:
    """Scenes in which only ordinary steps count, with the settings also at their extremes."""
    scenes = [Scene(rng, ordinary(rng, lengths, m, wait)) for m in (3, 4)]
    short = [Scene(rng, ordinary(rng, lengths[:1], 2, wait)) for _ in range(3)]
    extremes = [{"gamma": 1.0, "epsilon": 1.0}, {"gamma": 0.0}, {"epsilon": 0.0}]
    return scenes + [replace(s, **given) for s, given in zip(short, extremes, strict=True)]  # type: ignore[arg-type]


def update_part(
    exercise: Exercise, points: float, replay: Replay, lengths: Sequence[int] = (6, 1, 4)
) -> None:
    """Add the part "update", on ordinary steps alone."""

    @exercise.part("update", points)
    def _(answer: Answer, rng: Generator) -> None:
        for scene in ordinary_scenes(rng, lengths):
            replay(answer, scene)


def ending_parts(
    exercise: Exercise,
    points: tuple[float, float],
    replay: Replay,
    lengths: Sequence[int] = (6, 1, 5, 3),
) -> None:
    """Add the parts "termination" and "truncation", after the parts on ordinary steps."""
    earlier = [part.name for part in exercise.parts]

    def scenes(rng: Generator, tapes: list[list[str]], poisoned: bool) -> list[Scene]:
        return [Scene(rng, tape(rng, ends, lengths), poisoned) for ends in tapes]

    @exercise.part("termination", points[0], section=ENDS)
    def _(answer: Answer, rng: Generator) -> None:
        rich = scenes(rng, [["terminated"] * 3, ["both", "both", "terminated"]], poisoned=True)
        plain = [one_step(rng, "terminated"), one_step(rng, "both")]
        for scene in rich if answer.passed(*earlier) else plain:
            replay(answer, scene)

    @exercise.part("truncation", points[1], section=ENDS)
    def _(answer: Answer, rng: Generator) -> None:
        rich = scenes(rng, [["truncated"] * 4], poisoned=False)
        if answer.passed("termination"):
            rich += scenes(rng, [["truncated", "terminated", "truncated"]], poisoned=True)
        for scene in rich if answer.passed(*earlier) else [one_step(rng, "truncated")]:
            replay(answer, scene)


def every_scene(rng: Generator) -> list[Scene]:
    """All that a find-the-bug answer must still get right once its bugs are mended."""
    tapes = [["terminated", "both", "terminated"], ["truncated", "truncated", "terminated"]]
    return [Scene(rng, tape(rng, ends), True) for ends in tapes] + ordinary_scenes(rng, (6, 1, 4))


def without_terminal(values: np.ndarray) -> np.ndarray:
    """A table's terminal row is the student's to keep, zero or ignore."""
    return values[:-1]
