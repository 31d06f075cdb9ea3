"""The student's side of an arena: one agent for each task, all moved on by one message a step.

Only states, rewards and the ends of episodes arrive here. The tasks stay with `arena.py`.
"""

import contextlib
import json
import operator
import time
import traceback
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rlcourse.checks import guard
from rlcourse.checks.props import Stop

# A request is one of these bytes, and then its body. No request for a plain call starts so.
START, STEP, FINISH = b"\1", b"\2", b"\3"
# What followed an agent's action, and the state in which it is to act next.
NEWS = np.dtype([("r", "f8"), ("s2", "i4"), ("terminated", "?"), ("truncated", "?"), ("s", "i4")])
MOST_LOOPS = 8  # after this many calls that never end, all agents are given up
ROUNDING = 1e-4  # by which a row of chances may miss 1

_TROUPE = "_rlcourse_agents"  # the name under which a notebook keeps its agents between requests


def serve_agents(namespace: dict[str, Any], request: bytes) -> bytes:
    """Pass one request on to every agent, and describe what happened. Bad agents are fine."""
    kind, body = request[:1], request[1:]
    if kind == START:
        terms = json.loads(body)
        states = terms.pop("states")
        troupe = namespace[_TROUPE] = Troupe(namespace, len(states), **terms)
        return troupe.round(troupe.start, states)
    troupe = namespace[_TROUPE] if kind == STEP else namespace.pop(_TROUPE)
    news = np.frombuffer(body, NEWS).tolist()
    return troupe.round(troupe.step if kind == STEP else troupe.finish, news)


class Troupe:
    """The agents of one run. One that fails is dropped, and the others go on."""

    def __init__(
        self,
        namespace: dict[str, Any],
        count: int,
        name: str,
        shape: list[int],
        settings: dict[str, Any],
        call_seconds: float,
        last_second: float,
    ) -> None:
        self.namespace, self.name, self.settings = namespace, name, settings
        self.n_states, self.n_actions = shape
        self.call_seconds, self.last_second = call_seconds, last_second
        self.agents: list[Any] = [None] * count
        self.last = [(0, 0)] * count  # each agent's latest state and action
        self.dropped: set[int] = set()
        self.printed = guard.Printed()
        self.seconds, self.loops = 0.0, 0

    def round(self, turn: Callable[[int, Any], Any], news: Iterable[Any]) -> bytes:
        """Give each agent its turn. The result of one that has been dropped is 0."""
        results: list[Any] = [0] * len(self.agents)
        faults: list[list[Any]] = []
        began = time.process_time()
        with (
            contextlib.redirect_stdout(self.printed),
            contextlib.redirect_stderr(self.printed),
            warnings.catch_warnings(action="default"),
            guard.TimeLimit(self.call_seconds, self.namespace) as limit,
        ):
            warnings.showwarning = self._warn
            for k, item in enumerate(news):
                if k in self.dropped:
                    continue
                try:
                    self._require_time(self.seconds + time.process_time() - began)
                    results[k] = limit.call(turn, k, item)
                except KeyboardInterrupt:
                    raise
                except BaseException as error:
                    self.dropped.add(k)
                    faults.append([k, *self._describe(error)])
                    self.loops += faults[-1][1] == "loop"
        self.seconds += time.process_time() - began
        notes = {"seconds": self.seconds, "printed": self.printed.beginning()}
        return json.dumps({"results": results, "faults": faults, **notes}).encode()

    def start(self, k: int, s: int) -> int:
        make = self.namespace.get(self.name)
        if not callable(make):
            raise Stop("missing", "is not defined. Its cell must run, and keep the class's name.")
        rng = np.random.default_rng(k)  # which says nothing about the task
        agent = self.agents[k] = make(self.n_states, self.n_actions, **self.settings, rng=rng)
        for method in ("act", "learn", "policy"):
            if not callable(getattr(agent, method, None)):
                hint = " Does one of your variables have that name?" * hasattr(agent, method)
                raise Stop("method", f"has no method `{method}`.{hint}")
        return self._act(k, s)

    def step(self, k: int, news: tuple[Any, ...]) -> int:
        r, s2, terminated, truncated, next_s = news
        s, a = self.last[k]
        self.agents[k].learn(s, a, r, s2, terminated, truncated)
        return self._act(k, next_s)

    def finish(self, k: int, news: tuple[Any, ...]) -> list[list[float]]:
        self.agents[k].learn(*self.last[k], *news[:-1])
        return as_chances(self.agents[k].policy(), self.n_states, self.n_actions).tolist()

    def _require_time(self, used: float) -> None:
        if self.loops >= MOST_LOOPS:
            raise Stop("given_up", "was given up, after so many endless loops.")
        if used > self.last_second:
            raise Stop("given_up", f"had not given its policy after {self.last_second:g} s in all.")

    def _warn(self, message: Any, *_: Any, **__: Any) -> None:
        if (line := f"Warning: {message}") not in self.printed.getvalue():
            print(line)

    def _act(self, k: int, s: int) -> int:
        chosen = self.agents[k].act(s)
        try:
            a = int(operator.index(chosen))
        except TypeError:
            a = -1
        if not 0 <= a < self.n_actions:
            due = f"a whole number from 0 to {self.n_actions - 1}"
            raise Stop("not_an_action", f"returned {chosen!r:.60} from `act`; expected {due}.")
        self.last[k] = s, a
        return a

    def _describe(self, error: BaseException) -> list[str]:
        """The kind of fault, and words that complete "Your agent ..."."""
        if isinstance(error, Stop):
            return [error.kind, str(error)]
        method, line = guard.own_line(error, self.namespace)
        where = f" in `{method}`" * bool(method) + f" at `{line:.120}`" * bool(line)
        if isinstance(error, guard.Overtime):
            return ["loop", f"was still running{where}, and was stopped. Does every loop end?"]
        if isinstance(error, NotImplementedError):
            return ["unanswered", f"is not answered yet: `{method}` is still to be written."]
        what = traceback.format_exception_only(error)[-1].strip()
        return ["raised", f"raised an error{where}: {what:.300}"]


def as_chances(policy: Any, n_states: int, n_actions: int) -> np.ndarray:
    """A policy as chances [s, a]. It may be given as one action for each state."""

    def refuse(what: str, due: str, kind: str = "shape") -> Stop:
        return Stop(kind, f"returned {what} from `policy`; expected {due}.")

    forms = f"{n_states} actions, or chances in an array of shape {(n_states, n_actions)}"
    if policy is None:
        raise refuse("None", forms, "none")
    try:
        table = np.asarray(policy, float)
    except (TypeError, ValueError):
        raise refuse(f"a {type(policy).__name__} that is no array of numbers", forms) from None
    if table.shape == (n_states,):
        chances = (table[:, None] == np.arange(n_actions)).astype(float)
        for s in np.flatnonzero(~chances.any(axis=1))[:1]:
            due = f"a whole number from 0 to {n_actions - 1}"
            raise refuse(f"the action {table[s]:g} for state {s}", due, "not_an_action")
        return chances
    if table.shape != (n_states, n_actions):
        raise refuse(f"an array of shape {table.shape}", forms)
    totals = table.sum(axis=1)
    for s in np.flatnonzero(~((table >= 0).all(axis=1) & (abs(totals - 1) < ROUNDING)))[:1]:
        due = "chances that add up to 1. If these are values, return their argmax(axis=1)"
        raise refuse(f"the row {table[s].round(3).tolist()} for state {s}", due, "not_chances")
    return table / totals[:, None]
