"""Rebuild what happened from the tape and the reported actions, and run a rule over it."""

import copy
import inspect
import math
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from rlcourse.checks.display import plainly
from rlcourse.checks.props import Prop, Rng, Tape
from rlcourse.checks.reply import Call

MOST_COMBINATIONS = 4096

Slips = frozenset[str]
_working: ContextVar[list[str] | None] = ContextVar("working", default=None)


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

    def __init__(self, tape: Tape, actions: Sequence[int]) -> None:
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

        The rule is run for every combination of such choices, so make few of them. With too
        many, the call has no result, and is never tried as a version of a failed case.
        """
        if self._depth == len(self._path):
            self._path.append([0, n])
            if n > 1 and math.prod(ways for _, ways in self._path) > MOST_COMBINATIONS:
                raise ValueError(f"env.either has over {MOST_COMBINATIONS:,} combinations here")
        self._depth += 1
        return self._path[self._depth - 1][0]

    def next_action(self, t: int) -> int:
        """The action chosen after step `t`. After an episode's last step it may be any."""
        step = self.steps[t]
        if step.terminated or step.truncated or t + 1 == len(self.steps):
            a = self.either(self.tape.n_actions)
            if not step.terminated:
                working("say that the next action, which is never taken, is {}", a)
            return a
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


def without_noise(text: str) -> str:
    """Text with 0 in place of what rounding leaves of a 0: a tiny number that is not round."""
    return re.sub(r"-?\d\.\d{3,}e-1[4-8]", "0", text)


def working(text: str, *values: Any) -> None:
    """In a rule: a line of the right arithmetic, with each `{}` standing for one of `values`."""
    if (lines := _working.get()) is not None:
        filled = without_noise(text.format(*map(plainly, values)))
        lines.append(re.sub(r"(?<=[-+×/] )(-[\d.]+(e[-+]\d+)?)", r"(\1)", filled))


def outcomes(
    rule: Callable[..., Any], call: Call, log: Log | None, slip: Slips
) -> Iterator[list[np.ndarray]]:
    """Each result that `rule` allows, with NaN where it is masked. All else is finite."""
    for _ in log.possibilities() if log else [None]:
        [result] = deque(_stages(rule, call, log, slip), maxlen=1)
        yield _arrays(result)


def worked(
    rule: Callable[..., Any], call: Call, log: Log | None, number: int, names: Sequence[str]
) -> list[str]:
    """The arithmetic of the right outcome of that number, or failing that its stages."""
    lines: list[str] = []
    runs = log.possibilities() if log else iter([None])
    for _ in range(number):
        next(runs)
        deque(_stages(rule, call, log, frozenset()), maxlen=0)
    next(runs)
    token = _working.set(lines)
    try:
        stages = [_arrays(stage) for stage in _stages(rule, call, log, frozenset())]
    finally:
        _working.reset(token)
    if lines or len(stages) == 1:
        return lines
    return [
        f"after step {t}: "
        + ", ".join(f"{name} = {plainly(x)}" for name, x in zip(names, stage, strict=True))
        for t, stage in enumerate(stages, 1)
    ]


def _stages(rule: Callable[..., Any], call: Call, log: Log | None, slip: Slips) -> Iterator[Any]:
    def given(value: Any) -> Any:
        if log and value is call.tape:
            return log
        if isinstance(value, Prop) and not isinstance(value, Rng):
            return value.build()
        return value.copy() if isinstance(value, np.ndarray | list) else value

    kwargs = {name: given(value) for name, value in call.kwargs.items()}
    result = rule(*map(given, call.args), **kwargs, slip=slip)
    return result if inspect.isgenerator(result) else iter([result])


def _arrays(result: Any) -> list[np.ndarray]:
    arrays = []
    for value in result if isinstance(result, tuple) else [result]:
        array = np.array(value, float)
        if not np.isfinite(array).all():
            raise FloatingPointError("the rule gave NaN or infinity")
        if hasattr(value, "mask"):
            array[value.mask] = np.nan
        arrays.append(array)
    return arrays
