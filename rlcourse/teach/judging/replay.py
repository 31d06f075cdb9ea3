"""Rebuild what happened from the tape and the reported actions, and run a rule over it."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rlcourse.checks.props import Prop, Rng, Tape
from rlcourse.checks.reply import Call

Slips = frozenset[str]


class Step(NamedTuple):
    """One transition, from state `s` to state `s2`."""

    s: int
    a: int
    r: float
    s2: int
    terminated: bool
    truncated: bool

    def __str__(self) -> str:
        ends = ["the episode terminated"] * self.terminated + ["time limit"] * self.truncated
        move = f"state {self.s}, action {self.a}, reward {self.r:g}, next state {self.s2}"
        return ", ".join([move, *ends])


class Log:
    """What a rule gets in place of the environment. Only the actions come from the student."""

    def __init__(self, tape: Tape, actions: list[int]) -> None:
        self.tape = tape
        self.episodes: list[list[Step]] = []
        taken = iter(actions)
        for states, rewards, end in tape.episodes:
            steps = [
                Step(states[t], next(taken), reward, states[t + 1], False, False)
                for t, reward in enumerate(rewards)
            ]
            steps[-1] = steps[-1]._replace(
                terminated=end in ("terminated", "both"), truncated=end in ("truncated", "both")
            )
            self.episodes.append(steps)
        self.steps = [step for episode in self.episodes for step in episode]
        self._path: list[list[int]] = []
        self._depth = 0

    def retold(self, episodes: list[list[Step]]) -> "Log":
        """This run as a mistaken loop sees it. A rule may use the copy in place of the log."""
        log = copy.copy(self)
        log.episodes, log.steps = episodes, [step for episode in episodes for step in episode]
        return log

    def either(self, n: int) -> int:
        """A choice among `n` that the environment never saw, such as Sarsa's last action.

        The rule is run for every combination of such choices, so make few of them.
        """
        if self._depth == len(self._path):
            self._path.append([0, n])
        self._depth += 1
        return self._path[self._depth - 1][0]

    def next_action(self, t: int) -> int:
        """The action chosen after step `t`. After an episode's last step it may be any."""
        step = self.steps[t]
        if step.terminated or step.truncated or t + 1 == len(self.steps):
            return self.either(self.tape.n_actions)
        return self.steps[t + 1].a

    def possibilities(self) -> Iterator[None]:
        """Yield once for each combination of the choices that the loop's body makes."""
        self._path = []
        while True:
            self._depth = 0
            yield
            while self._path and self._path[-1][0] + 1 == self._path[-1][1]:
                self._path.pop()
            if not self._path:
                return
            self._path[-1][0] += 1


def outcomes(
    rule: Callable[..., Any], call: Call, log: Log | None, slip: Slips, history: bool = False
) -> Iterator[list[list[np.ndarray]]]:
    """Each result that `rule` allows, as the last of a list. `history` keeps all that it yields."""

    def given(value: Any) -> Any:
        if isinstance(value, Tape):
            return log
        if isinstance(value, Prop) and not isinstance(value, Rng):
            return value.build()
        return value.copy() if isinstance(value, np.ndarray) else value

    def arrays(result: Any) -> list[np.ndarray]:
        return [np.array(x, float) for x in (result if isinstance(result, tuple) else [result])]

    for _ in log.possibilities() if log else [None]:
        kwargs = {name: given(value) for name, value in call.kwargs.items()}
        result = rule(*map(given, call.args), **kwargs, slip=slip)
        if not inspect.isgenerator(result):
            yield [arrays(result)]
        elif history:
            yield [arrays(stage) for stage in result]
        else:
            yield [arrays(list(result)[-1])]
