"""The student's function as a hidden check sees it: something to call, replay and diagnose."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlcourse.checks.reply import Ask, Call, Wrong, differs, mismatch, numbers, results
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.replay import Log, Slips, outcomes

SECONDS = 10.0  # of CPU time for one call; a reference answer needs a few thousandths of a second
GUESSES = 300  # combinations of unseen choices to try under a mistake before ruling it out


def _settings(kwargs: dict[str, Any]) -> str:
    """A sentence on a call's plain numbers, so that a student can try the same ones."""
    given = [f"{name}={x:g}" for name, x in kwargs.items() if isinstance(x, int | float)]
    return f"Called with {', '.join(given)}. " if given else ""


class Answer:
    """Calls one function through `ask`. Every method raises `Wrong` if the call goes badly."""

    def __init__(self, exercise: Exercise, ask: Ask, helpers: str | None) -> None:
        self.exercise = exercise
        self.tidied = False
        self._ask = ask
        self._helpers = helpers

    def call(self, *args: Any, **kwargs: Any) -> Any:
        """What the function returns, unchecked: pass it to `numbers` or `results`."""
        return self._send(Call(args, kwargs))[0]

    def repeat(self, times: int, /, *args: Any, **kwargs: Any) -> Any:
        """What `times` calls on the same arguments and generator return, unchecked."""
        return self._send(Call(args, kwargs, times))[0]

    def play(self, *args: Any, **kwargs: Any) -> tuple[Any, Log]:
        """What the function returns, unchecked, and what it did on the `Tape` that it was given."""
        value, log = self._send(Call(args, kwargs))
        assert log, "play needs a Tape among the arguments"
        return value, log

    def replay(self, *args: Any, forgive: Sequence[str] = (), **kwargs: Any) -> None:
        """Call the function, and require the result that the exercise's rule gives.

        The rule gets the same arguments, with a `Log` for the `Tape`. It returns its result (a
        tuple, if there are several), or yields it after every step so that a message can name
        the step. A result that only the mistakes in `forgive` can explain passes too.
        """
        call = Call(args, kwargs)
        value, log = self._send(call)
        [expected] = next(self._outcomes(call, log, frozenset()))
        if not all(np.isfinite(array).all() for array in expected):
            raise ValueError(f"The rule of {self.exercise.name} gave NaN or infinity.")
        shapes = zip(self.exercise.returns, (array.shape for array in expected), strict=True)
        got = results(value, dict(shapes), finite=False)
        for name, array in zip(self.exercise.returns, got, strict=True):
            numbers(self.exercise.view(array), name)  # what the view drops may be anything
        pardons = [
            frozenset(subset)
            for size in range(len(forgive) + 1)
            for subset in itertools.combinations(forgive, size)
        ]

        def explanation(*slips: str) -> Slips | None:
            """These mistakes with the forgiven ones that, together, give the student's result."""
            for slip in (pardon.union(slips) for pardon in pardons):
                tried = itertools.islice(
                    self._outcomes(call, log, slip), GUESSES if slips else None
                )
                # A mistake may have no result at all on these inputs.
                with contextlib.suppress(ArithmeticError, np.linalg.LinAlgError):
                    if any(self._distance(got, last) == 0 for [last] in tried):
                        return slip
            return None

        if explanation() is not None:
            return
        with np.errstate(all="ignore"):
            matches = {key: slip for key in self.exercise.mistakes if (slip := explanation(key))}
        message, settled = self._first_difference(got, call, log)
        message = _settings(kwargs) + message
        inputs = [value for value in args if isinstance(value, np.ndarray)]
        if self._wrong_entries(got[0], expected[0]).any() and any(
            np.array_equal(got[0], value) for value in inputs
        ):
            raise Wrong(f"{message} Your function returned its input unchanged.", "unchanged")
        if len(matches) == 1:  # anything else would be a guess
            [(key, slip)] = matches.items()
            raise Wrong(message + self._first_wrong_step(got, call, log, slip, key), key)
        raise Wrong(message + settled)

    def _send(self, call: Call) -> tuple[Any, Log | None]:
        reply = call.send(self._ask, self.exercise.name, SECONDS, self._helpers)
        self.tidied |= reply.get("tidied") is True
        value, actions = call.read(reply, self.exercise.may_call)
        return value, Log(call.tape, actions) if call.tape else None

    def _outcomes(
        self, call: Call, log: Log | None, slip: Slips, history: bool = False
    ) -> Iterator[list[list[np.ndarray]]]:
        assert self.exercise.rule, f"{self.exercise.name} has no rule to replay"
        return outcomes(self.exercise.rule, call, log, slip, history)

    def _wrong_entries(self, got: np.ndarray, expected: np.ndarray) -> np.ndarray:
        view = self.exercise.view
        return differs(view(got), view(expected), self.exercise.tolerance)

    def _distance(self, got: list[np.ndarray], expected: list[np.ndarray]) -> float:
        """The number of wrong entries."""
        pairs = list(zip(got, expected, strict=True))
        if any(x.shape != y.shape or not np.isfinite(y).all() for x, y in pairs):
            return np.inf
        return sum(int(self._wrong_entries(x, y).sum()) for x, y in pairs)

    def _first_difference(
        self, got: list[np.ndarray], call: Call, log: Log | None
    ) -> tuple[str, str]:
        """Sentences on the wrong entry that was settled first, and on the step that settled it."""
        histories = self._outcomes(call, log, frozenset(), history=True)
        history = min(histories, key=lambda stages: self._distance(got, stages[-1]))
        found = []
        for k, name in enumerate(self.exercise.returns):
            stages = np.array([self.exercise.view(stage[k]) for stage in history])
            for index in map(tuple, np.argwhere(self._wrong_entries(got[k], history[-1][k]))):
                changes = np.flatnonzero(np.diff(stages[(slice(None), *index)]))
                words = mismatch(name, index, self.exercise.view(got[k]), stages[-1])
                found.append((changes[-1] + 1 if changes.size else len(history), words))
        step, words = min(found, key=lambda item: item[0])
        if log and len(history) == len(log.steps) and step + 1 < len(history):
            return words, f" That entry should last change at step {step + 1} ({log.steps[step]})."
        return words, ""

    def _first_wrong_step(
        self, got: list[np.ndarray], call: Call, log: Log | None, slip: Slips, key: str
    ) -> str:
        """A sentence on where the run with the mistake `key` parts from every run without it."""
        histories = self._outcomes(call, log, slip, history=True)
        theirs = next(stages for stages in histories if self._distance(got, stages[-1]) == 0)
        if not log or len(theirs) != len(log.steps):
            return ""

        def parting(stages: list[list[np.ndarray]]) -> int:
            pairs = enumerate(zip(theirs, stages, strict=False))
            return next((t for t, pair in pairs if self._distance(*pair)), len(theirs) - 1)

        step = max(map(parting, self._outcomes(call, log, slip - {key}, history=True)))
        return f" The first wrong step is step {step + 1} ({log.steps[step]})."
