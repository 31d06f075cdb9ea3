"""The student's function as a hidden check sees it: something to call and to replay."""

import functools
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlcourse.checks.chance import Shares
from rlcourse.checks.reply import Call, Wrong
from rlcourse.teach.judging.cases import Case, Choosing, Subject, case_of
from rlcourse.teach.judging.exercise import Exercise, Property
from rlcourse.teach.judging.precision import is_moot
from rlcourse.teach.judging.replay import Log

Demand = Case | Choosing


class Answer:
    """Calls one function. Every method raises `Wrong` if the call goes badly."""

    def __init__(
        self, exercise: Exercise, subject: Subject, failed: frozenset[str], seed: int
    ) -> None:
        self.exercise, self.seed = exercise, seed
        self.latest: Demand | Call | None = None  # what a failure is about
        self._subject = subject
        self._failed = failed
        self._drawn = False

    def passed(self, *parts: str) -> bool:
        """Whether these earlier parts passed; with no names, whether all did.

        Inputs that would also show an earlier part's slip belong under this condition. Then each
        slip costs one part, and full marks still need every input.
        """
        if unknown := set(parts) - set(self.exercise.properties):
            raise ValueError(f"{self.exercise.name} has no part {unknown.pop()!r}.")
        return self._failed.isdisjoint(parts) if parts else not self._failed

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

    def replay(
        self, *args: Any, forgive: Sequence[str] = (), only: Sequence[str] = (), **kwargs: Any
    ) -> None:
        """Call the function, and require the result that the exercise's rule gives.

        The rule gets the same arguments, with a `Log` for the `Tape`. It returns its result (a
        tuple, if there are several), or yields it after every step. A result that only the
        mistakes in `forgive` can explain passes too. `only` names the things returned that count.
        """
        self.require(case_of(self.exercise, Call(args, kwargs), forgive, only))

    def chooses(
        self,
        chances: ArrayLike,
        call: Call,
        situations: Sequence[str],
        rivals: Mapping[str, ArrayLike] = {},
        when: str = "",
        runs: int = 1,
    ) -> None:
        """Require that the actions on the call's tape, or those it returns, have these chances.

        Choice t is made in `situations[t % k]` ("In state 1") with the chances `chances[t % k]`.
        `rivals` gives the chances under known mistakes, and `when` ("epsilon = 0") tells this test
        from the part's others. The call is made `runs` times, with other random numbers in each.
        """
        shares = Shares(call, situations, np.array(chances, float), runs)
        self.require(Choosing(shares, {k: np.array(x, float) for k, x in rivals.items()}, when))

    def require(self, demand: Demand) -> None:
        self.latest = demand
        if isinstance(demand, Choosing):
            if words := demand.shares.misfit(self._subject.sample(demand)):
                raise Wrong(words)
        elif self._drawn and is_moot(self._subject, demand):
            self._subject.forget(demand)
        elif not (trial := self._subject.trial(demand)).passed:
            raise trial.fault or Wrong(str(trial))

    def _send(self, call: Call) -> tuple[Any, Log | None]:
        self.latest = call
        [reply] = self._subject.caller.send([call])
        if reply.fault:
            raise reply.fault
        return reply.value, Log(call.tape, reply.actions) if call.tape else None

    def sit(self, part: Property) -> None:
        """Raise `Wrong` unless the answer passes the part."""
        self._drawn = part.drawn
        demands, complete = script(self.exercise, part, self.seed, self._failed)
        if complete:
            self.latest = demands[0] if demands else None
            self._subject.fetch(demands)
            for demand in demands:
                self.require(demand)
        else:
            part.test(self, _generator(part, self.seed))


class Rehearsed(NamedTuple):
    """What a part demands, as far as can be told without an answer."""

    demands: list[Demand]
    complete: bool


class _NeedsAnswer(BaseException):
    """The part wants to see a result for itself."""


class _Rehearsal(Answer):
    """Notes a part's demands. It meets them all, or all before the one numbered `failing`."""

    def __init__(
        self, exercise: Exercise, failed: frozenset[str], seed: int, failing: int = -1
    ) -> None:
        self.exercise, self._failed, self.seed, self._failing = exercise, failed, seed, failing
        self.demands: list[Demand] = []
        self.failure = Wrong("")

    def require(self, demand: Demand) -> None:
        if len(self.demands) == self._failing:
            self._failing = -1
            raise self.failure
        self.demands.append(demand)

    def _send(self, call: Call) -> Any:
        raise _NeedsAnswer


def script(
    exercise: Exercise, part: Property, seed: int, failed: frozenset[str] = frozenset()
) -> Rehearsed:
    """Rehearse a part once, so that its calls can be sent together to every student."""
    return _script(exercise, part, seed, failed)  # a cache would take a default for another call


@functools.lru_cache(maxsize=2_000)
def _script(exercise: Exercise, part: Property, seed: int, failed: frozenset[str]) -> Rehearsed:
    def ending(rehearsal: _Rehearsal) -> BaseException | None:
        try:
            part.test(rehearsal, _generator(part, seed))
        except (Wrong, _NeedsAnswer) as error:
            return error
        return None

    whole = _Rehearsal(exercise, failed, seed)
    complete = ending(whole) is None
    # A part that catches a failure, to allow a second form or to reword it, must really be run.
    trials = (_Rehearsal(exercise, failed, seed, k) for k in range(len(whole.demands)))
    return Rehearsed(whole.demands, complete and all(ending(t) is t.failure for t in trials))


def _generator(part: Property, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(part.name.encode())])


def demands_of(
    exercise: Exercise, seed: int, parts: Sequence[Property] | None = None
) -> list[Demand]:
    """What a wholly right answer must meet in these parts or edge cases; by default, the parts."""
    chosen = exercise.parts if parts is None else parts
    return [each for part in chosen for each in script(exercise, part, seed).demands]


def cases_of(exercise: Exercise, seed: int, parts: Sequence[Property] | None = None) -> list[Case]:
    """The replays among those."""
    return [each for each in demands_of(exercise, seed, parts) if isinstance(each, Case)]
