"""Scoring an agent by the exact value of the policies that it learns on many unknown tasks.

The tasks are played here, in lockstep, and the steps are counted here. The agents are reached
through `ask`, so they may be in another process, and nothing that they send is believed.
"""

import contextlib
import functools
import json
import math
import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rlcourse.checks.agents import FINISH, NEWS, START, STEP, as_chances
from rlcourse.checks.props import Stop
from rlcourse.checks.reply import Ask, Wrong, readable
from rlcourse.checks.tasks import Task, TaskSet
from rlcourse.errors import CourseError

Family = Callable[[np.random.Generator, float], Task]
CONFIDENCE = 1.96  # standard errors on each side of a 95% interval
GRACE_SECONDS = 20  # for giving the policies, once the time is up; the grader allows 60 in all
_UNREADABLE = "Your agent's reply could not be read."


@dataclass(frozen=True)
class Scorecard:
    """How an agent did. On each task, 0 is the random policy's value and 1 the optimal one's."""

    scores: dict[str, np.ndarray]  # by family, from the easiest task to the hardest
    steps: int  # fewer than the arena's, if time ran out
    seconds: float
    faults: list[Wrong]  # one for each task on which the agent failed, the earliest first
    printed: str

    @property
    def score(self) -> float:
        return float(np.mean([each.mean() for each in self.scores.values()]))

    @property
    def errors(self) -> dict[str, float]:
        """For each family, half the width of a 95% interval for its mean over all seeds.

        Neighbours are about equally hard, so the differences between them are what luck does.
        """
        return {
            name: CONFIDENCE * math.sqrt(np.mean(np.diff(each) ** 2) / 2 / len(each))
            for name, each in self.scores.items()
        }

    @property
    def error(self) -> float:
        """The same for the whole score."""
        return math.hypot(*self.errors.values()) / len(self.scores)

    @property
    def tasks(self) -> int:
        return sum(map(len, self.scores.values()))


@dataclass(frozen=True, eq=False)
class Arena:
    """The rules of a contest. Students have them too; only the grader's seed is secret.

    families:      each makes a `Task` from a generator and a hardness between 0 and 1.
    tasks_each:    the number of tasks of each family.
    steps:         that an agent may take on one task.
    episode_steps: after which an episode is cut off.
    seconds:       of CPU time for all the agents together. Then they must give their policies.
    full_marks:    the score that earns them. Marks rise to it in a straight line from 0.
    baselines:     known agents' scores, to compare with.
    """

    families: Mapping[str, Family]
    tasks_each: int
    steps: int
    episode_steps: int
    gamma: float
    seconds: float
    full_marks: float
    baselines: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.tasks_each < 2 or min(self.steps, self.episode_steps, len(self.families)) < 1:
            raise ValueError("an arena needs a family, two tasks of each, and a step")
        if not (0 <= self.gamma < 1 and 0 < self.full_marks <= 1):
            raise ValueError("an arena needs 0 <= gamma < 1 and 0 < full_marks <= 1")

    @property
    def landmarks(self) -> dict[str, float]:
        """The scores to compare with."""
        return {**self.baselines, "full marks": self.full_marks}

    def share(self, score: float) -> float:
        """The share of the marks that a score earns."""
        return min(max(score / self.full_marks, 0.0), 1.0)

    def play(self, ask: Ask, name: str, seed: int, call_seconds: float) -> Scorecard:
        """Let the class `name` learn each task of this seed. Raises `Wrong` on a garbled reply."""
        order, tasks = _drawn(self, seed)
        families = np.repeat([*self.families], self.tasks_each)[order]
        luck = np.random.default_rng([seed, 1])
        agents = _Agents(ask, families)
        states, ages = tasks.start, np.zeros(len(families), int)
        terms = {
            "name": name,
            "shape": [tasks.n_states, tasks.n_actions],
            "settings": {"steps": self.steps, "gamma": self.gamma},
            "call_seconds": call_seconds,
            "last_second": self.seconds + GRACE_SECONDS,
            "states": states.tolist(),
        }
        results = agents.send(START + json.dumps(terms).encode(), "at the start")
        news = np.zeros(len(families), NEWS)
        for step in range(1, self.steps + 1):
            actions = _actions(results, tasks.n_actions)
            news["r"], news["s2"], news["terminated"] = tasks.step(states, actions, luck)
            ages += 1
            news["truncated"] = (ages == self.episode_steps) & ~news["terminated"]
            over = news["terminated"] | news["truncated"]
            states = news["s"] = np.where(over, tasks.start, news["s2"])
            ages[over] = 0
            if step == self.steps or agents.seconds > self.seconds or agents.all_failed:
                break
            results = agents.send(STEP + news.tobytes(), f"after step {step}")
        results = agents.send(FINISH + news.tobytes(), "at the end")
        policies = np.full(tasks.P.shape[:-1], 1 / tasks.n_actions)
        for k in set(range(len(families))) - agents.faults.keys():
            try:
                policies[k] = as_chances(results[k], tasks.n_states, tasks.n_actions)
            except (Stop, OverflowError):
                raise Wrong(_UNREADABLE, "unreadable") from None
        scores = tasks.scores(policies)[order.argsort()].reshape(-1, self.tasks_each)
        by_family = dict(zip(self.families, scores, strict=True))
        return Scorecard(by_family, step, agents.seconds, [*agents.faults.values()], agents.printed)

    def describe(self, card: Scorecard) -> str:
        """The score, its parts, and whatever went wrong."""
        if len(card.faults) == card.tasks:
            return str(card.faults[0])
        parts = ", ".join(f"{name} {each.mean():z.2f}" for name, each in card.scores.items())
        lines = [f"Score {card.score:z.3f} ± {card.error:.3f} on {card.tasks} tasks: {parts}."]
        if card.faults:
            count = f"{len(card.faults)} of the tasks"
            lines.append(f"It failed on {count}, and scored 0 there. The first: {card.faults[0]}")
        if card.steps < self.steps:
            lines.append(
                f"It used up its {self.seconds:g} s of processor time, so it had to give its "
                f"policies after {card.steps} of the {self.steps} steps."
            )
        return "\n".join(lines)


@dataclass(frozen=True)
class Tryout:
    """A visible check: an agent must keep the rules of a small arena, and score `least` there."""

    arena: Arena
    least: float

    def fault_in(self, card: Scorecard) -> str:
        """Why this does not pass; empty if it does."""
        if card.faults or card.steps < self.arena.steps:
            return self.arena.describe(card)
        if card.score < self.least:
            return (
                f"Your agent keeps the rules, but it learns next to nothing: a tick needs a score "
                f"of {self.least:g}.\n{self.arena.describe(card)}"
            )
        return ""


def arena_in(path: Path) -> Arena:
    """The `ARENA` that a Python file defines, as the file is now."""
    try:
        return _run(path, path.read_bytes())
    except Exception as error:
        raise CourseError(f"{path} does not give an ARENA: {error!r:.200}") from error


@functools.lru_cache(maxsize=4)
def _run(path: Path, content: bytes) -> Arena:
    return runpy.run_path(str(path))["ARENA"]


@functools.lru_cache(maxsize=4)
def _drawn(arena: Arena, seed: int) -> tuple[np.ndarray, TaskSet]:
    """An order that gives nothing away, and the tasks in that order.

    Every seed has the same evenly spaced hardnesses, which takes that much luck out of a score.
    """
    rng = np.random.default_rng([seed, 0])
    levels = (np.arange(arena.tasks_each) + 0.5) / arena.tasks_each
    tasks = [make(rng, x).disguised(rng) for make in arena.families.values() for x in levels]
    order = rng.permutation(len(tasks))
    return order, TaskSet([tasks[k] for k in order], arena.gamma)


class _Agents:
    """What the agents have told us so far."""

    def __init__(self, ask: Ask, families: np.ndarray) -> None:
        self._ask, self._families = ask, families
        self.faults: dict[int, Wrong] = {}
        self.seconds, self.printed = 0.0, ""

    @property
    def all_failed(self) -> bool:
        return len(self.faults) == len(self._families)

    def send(self, request: bytes, when: str) -> list[Any]:
        """One result for each agent, unchecked."""
        data, reply = self._ask(request), None
        with contextlib.suppress(ValueError, RecursionError):
            reply = json.loads(data)
        match reply:
            case {
                "results": list(results),
                "faults": list(faults),
                "seconds": float(seconds),
                "printed": str(printed),
            } if len(results) == len(self._families):
                self.seconds, self.printed = seconds, printed
                for fault in faults:
                    self._note(fault, when)
                return results
        raise Wrong(_UNREADABLE, "unreadable")

    def _note(self, fault: Any, when: str) -> None:
        match fault:
            case [int(k), str(kind), str(words)] if 0 <= k < len(self._families):
                message = f"Your agent {readable(words, 500)}"
                if kind not in ("missing", "unanswered", "method"):
                    message += f" (This was {when}, on a {self._families[k]} task.)"
                self.faults.setdefault(k, Wrong(message, kind))
            case _:
                raise Wrong(_UNREADABLE, "unreadable")


def _actions(results: list[Any], n_actions: int) -> np.ndarray:
    if set(map(type, results)) != {int} or not 0 <= min(results) <= max(results) < n_actions:
        raise Wrong(_UNREADABLE, "unreadable")
    return np.array(results)
