"""Turn failures into explanations: a small case, what it depends on, and perhaps a name."""

import contextlib
import functools
import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rlcourse.checks.call import serve
from rlcourse.checks.display import inputs_in_words, plainly, rerun_line, section
from rlcourse.checks.reply import Call, Caller, Fault, Wrong
from rlcourse.teach.judging import naming, shrink
from rlcourse.teach.judging.answer import Demand, cases_of, demands_of, script
from rlcourse.teach.judging.cases import NO_RESULT, Case, Choosing, Subject, Trial
from rlcourse.teach.judging.depends import Inquiry
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.replay import worked
from rlcourse.teach.judging.versions import alike

PATIENCE = 6.0  # seconds, after which a slow answer's failures are shown as they stand
FEW = 4  # versions on the first rungs, which settle most failures
# The size of the versions to try, how many, and what becomes of their numbers.
RUNGS = [
    *((size, most, "rounded") for size, most in [(1, FEW), (2, FEW), (3, 6), (1, 12), (2, 16)]),
    *((size, 32, "redrawn") for size in (1, 2, 3)),
    *((size, 12, "rounded") for size in (4, 5, 7)),
    *((size, 12, "as they are") for size in (1, 2, 3, 4, 6, 9)),
]
NO_CASE = ("missing", "unanswered", "borrowed", "unreadable")


class Failure(NamedTuple):
    """Why a part failed, and on what."""

    wrong: Wrong
    about: Demand | Call | None = None


@dataclass
class Explanation:
    """All that a student is told about one lost mark."""

    headline: str
    kind: str | None = None
    depends: list[str] = field(default_factory=list)
    case: list[str] = field(default_factory=list)
    rerun: str | None = None

    def text(self, exercise: Exercise) -> str:
        lines = [self.headline]
        if self.kind in (*exercise.mistakes, "unchanged"):
            lines.append(f"Your numbers match {exercise.label(self.kind)}.")
        rerun = section("To rerun it in your notebook:", [self.rerun] if self.rerun else [])
        return "\n".join([*lines, *self.depends, *self.case, *rerun])


class Explainer:
    """Explains one answer's failures. `found` is usable even if the answer is lost on the way."""

    def __init__(
        self, exercise: Exercise, subject: Subject, seed: int, references: dict[str, Any]
    ) -> None:
        self.exercise, self.subject, self.seed = exercise, subject, seed
        self.found: dict[str, Explanation] = {}
        self._reference = references.get(exercise.name)
        code = getattr(self._reference or exercise.rule, "__code__", None)
        self._names = code.co_varnames[: code.co_argcount] if code else ()
        self._deadline = time.monotonic() + PATIENCE
        # A varied input may send a wrong answer into an endless loop. That is not worth a wait.
        subject.caller.brief = self._brief = 0.03 + time.monotonic() - subject.started

    def explain(self, failures: Mapping[str, Failure]) -> None:
        """Fill in `found`, for each part that failed."""
        trials = {
            part: self.subject.trials[failure.about]
            for part, failure in failures.items()
            if isinstance(failure.about, Case)
            and failure.about in self.subject.trials
            and not self.subject.trials[failure.about].passed
            and failure.wrong.kind not in NO_CASE
        }
        try:
            # A varied case may have no result for the actions taken. That must not cost a verdict.
            with np.errstate(all="ignore"), contextlib.suppress(*NO_RESULT):
                self._explain_loop(failures)
                self._explain_trials(trials if self._may_ask() else {})
                self.subject.caller.brief = None
                for part, failure in failures.items():
                    if isinstance(failure.about, Choosing) and not failure.wrong.kind:
                        self._explain_choices(part, failure.wrong, failure.about)
                    elif isinstance(failure.about, Choosing | Call) and self._may_ask():
                        self._explain_fault(part, failure.wrong, failure.about)
        finally:
            for part, failure in failures.items():
                if part not in self.found:
                    trial = trials.get(part)
                    self.found[part] = self._shown(trial) if trial else self._plain(failure)
                if not self.found[part].kind:  # the part may have named the mistake itself
                    self.found[part].kind = failure.wrong.kind

    def _may_ask(self) -> bool:
        return not self.subject.caller.hopeless and time.monotonic() < self._deadline

    def _plain(self, failure: Failure) -> Explanation:
        wrong, about = failure
        explanation = Explanation(str(wrong), wrong.kind, [wrong.depends] if wrong.depends else [])
        if about and wrong.kind not in NO_CASE:
            call = about if isinstance(about, Call) else about.call
            explanation.rerun = rerun_line(self.exercise.name, call)
            if wrong.kind or not isinstance(about, Choosing):  # a test of choices tells its own
                explanation.case = section("The case:", inputs_in_words(call, self._names))
        return explanation

    def _explain_fault(self, name: str, wrong: Wrong, about: Choosing | Call) -> None:
        """Look for a short call that breaks as a long one did. It needs no right result."""
        call = about if isinstance(about, Call) else about.call
        broke = isinstance(wrong, Fault) or wrong.kind in ("too_short", "idle")
        if not broke or wrong.kind in NO_CASE:
            return
        cuts = _short_calls(call)
        caller = replace(self.subject.caller, brief=self._brief)
        for cut, reply in zip(cuts, caller.send(cuts), strict=True):
            if reply.fault and reply.fault.kind == wrong.kind:
                shown = Failure(wrong if self.subject.caller.helpers else reply.fault, cut)
                self.found[name] = self._plain(shown)
                return

    def _explain_loop(self, failures: Mapping[str, Failure]) -> None:
        """Look for a small case that does not end either, giving each a moment only."""
        loop = self.subject.caller.hopeless
        looped = {part: about for part, (wrong, about) in failures.items() if wrong is loop}
        case = next(iter(looped.values()), None)
        if not (loop and loop.kind == "loop" and isinstance(case, Case)):
            return
        probe = Subject(replace(self.subject.caller, hopeless=None, brief=0.05))
        for rung in itertools.islice(_ladder(case), 8):
            for trial in probe.try_all(rung):
                if trial.kind in ("slow", "loop"):
                    shown = replace(self._shown(trial), headline=str(loop), kind="loop")
                    self.found |= dict.fromkeys(looped, shown)
                    return

    def _explain_trials(self, trials: Mapping[str, Trial]) -> None:
        if not trials:
            return
        hidden = cases_of(self.exercise, self.seed) + [trial.case for trial in trials.values()]
        small = {part: self._smallest(trial) for part, trial in trials.items()}
        shown = {trial: self._shown(trial) for trial in small.values()}
        self.found |= {part: shown[trial] for part, trial in small.items()}
        if not self._may_ask():
            return
        self.subject.try_all(hidden)
        seen = [*self.subject.trials.values()]
        slip = naming.confirmed(self.exercise, [*shown], seen)
        idle = "unchanged" if all(not t.fault and t.case.holds(t.got[0]) for t in seen) else None
        rare = any(part.deduction for part in self.exercise.parts if part.name in trials)
        for trial, explanation in shown.items():
            explanation.kind = naming.shown_by(trial, slip) or explanation.kind or idle
            if self._may_ask():
                unnamed = explanation.kind not in self.exercise.mistakes
                inquiry = Inquiry(self.subject, trial, hidden, self._names)
                depends = inquiry.findings(thorough=unnamed, rare=rare)
                explanation.depends = depends if self._may_ask() else []
                explanation.case += self._culprit(trial)

    def _smallest(self, trial: Trial) -> Trial:
        """The smallest version of the case on which the answer fails in the same way."""
        for rung in _ladder(trial.case):
            if failed := self._failing_alike(rung, trial):
                trial = min(failed, key=_is_coincidence)
                break
        while not trial.case.derived(_is_small):
            if not (failed := self._failing_alike(trial.case.derived(_one_less), trial)):
                break
            trial = min(failed, key=_is_coincidence)
        return self._roundest(trial)

    def _roundest(self, trial: Trial) -> Trial:
        """Round each input in turn, where the failure does not need its digits."""
        for key in trial.case.call.inputs:
            rounder = alike(trial.case, shrink.roundings(trial.case.call, key))
            if trial.case not in rounder:
                [trial, *_] = self._failing_alike(rounder, trial) or [trial]
        return trial

    def _failing_alike(self, cases: list[Case], trial: Trial) -> list[Trial]:
        """Those of these versions of a failed case that are fair, and fail in the same way."""
        failed = []
        for other in self.subject.try_all(cases) if self._may_ask() else ():
            if other.passed or other.kind == "slow":
                continue
            if not is_fair(other.case, trial.case, self._reference):
                del self.subject.trials[other.case]
            elif other.kind == trial.kind:
                failed.append(other)
        return failed

    def _shown(self, trial: Trial) -> Explanation:
        key = trial.case, trial.actions, 0 if trial.fault else trial.nearest
        inputs, arithmetic, rerun = _worked_out(*key, self._names)
        lines = section("The case:", inputs)
        lines += section("The right arithmetic:", arithmetic if inputs else [])
        if not trial.fault and inputs:
            view, results = self.exercise.view, []
            for name, got, due in zip(
                self.exercise.returns, trial.got, trial.expected, strict=True
            ):
                right = plainly(view(due)).replace("nan", "any")
                results += [f"right {name} = {right}", f"your  {name} = {plainly(view(got))}"]
            lines += section("The result:", results)
        return Explanation(str(trial), trial.kind, [], lines, rerun)

    def _culprit(self, trial: Trial) -> list[str]:
        """A sentence on the student's line that wrote the first wrong number."""
        if trial.fault or self.subject.caller.helpers:  # a line could then quote the stand-in
            return []
        k, index = trial.wrong_entries[0]
        number = float(self.exercise.view(trial.got[k])[index])
        if number == 0:  # as likely to be left over as written
            return []
        [reply] = self.subject.caller.send([trial.case.call], watch=[index, number])
        return [f"Your line `{reply.line}` wrote the {number:.6g}."] if reply.line else []

    def _explain_choices(self, name: str, wrong: Wrong, failed: Choosing) -> None:
        explanation = self.found[name] = self._plain(Failure(wrong, failed))
        part = next(part for part in self.exercise.parts if part.name == name)
        own = script(self.exercise, part, self.seed).demands
        tests = _rivalled(failed, own)
        if not self._may_ask():
            return
        with contextlib.suppress(Wrong):
            self.subject.fetch(tests)
            odd = {test: test.shares.misfit(self.subject.sample(test), 1e-4) for test in tests}
            bad = dict.fromkeys(test.when for test in tests if odd[test])
            # Only a test that leaves nothing to chance can show that the choices are right.
            good = dict.fromkeys(
                t.when for t in tests if t.when not in bad and not (t.shares.chances % 1).any()
            )
            if failed.when:
                explanation.depends = [f"Your choices of action are wrong with {'; '.join(bad)}."]
                explanation.depends += [f"They are right with {'; '.join(good)}."] * bool(good)
            everywhere = _rivalled(failed, demands_of(self.exercise, self.seed))
            explanation.kind = naming.confirmed_rival(self.subject, failed, everywhere)
            if not explanation.kind:
                runs = failed.shares.enlarged(self.subject.caller, self.subject.sample(failed))
                explanation.depends += failed.shares.clues(runs)


def _rivalled(failed: Choosing, demands: Sequence[Demand]) -> list[Choosing]:
    """A failed test of choices, and the others that can tell known mistakes apart."""
    others = (each for each in demands if isinstance(each, Choosing) and each.rivals)
    return [failed, *(test for test in others if test.call.packed != failed.call.packed)]


def _ladder(case: Case) -> Iterator[list[Case]]:
    """Batches of smaller cases, the easiest to work by hand first."""
    if not case.derived(_is_small):
        yield from (_rung(case, *rung) for rung in RUNGS)


def _is_coincidence(trial: Trial) -> bool:
    """Whether either result happens to be an input, or the wrong number 0, which would confuse."""
    if trial.fault:
        return False
    k, index = trial.wrong_entries[0]
    zero = not trial.case.exercise.view(trial.got[k])[index]
    return zero or any(map(trial.case.holds, (trial.expected[k], trial.got[k])))


def _is_small(case: Case) -> bool:
    return shrink.is_small(case.call)


@functools.lru_cache(maxsize=256)
def _short_calls(call: Call) -> list[Call]:
    cuts = (cut for size in (1, 2, 3) for cut in shrink.cuts(call, size, 2 * FEW))
    return [*map(shrink.rounded, cuts)]


def _one_less(case: Case) -> list[Case]:
    return alike(case, shrink.one_less(case.call))


@functools.lru_cache(maxsize=4_000)
def _rung(case: Case, size: int, most: int, numbers: str) -> list[Case]:
    calls = [*shrink.cuts(case.call, size, most)]
    calls += shrink.repeats(case.call, most // 2) if size == 2 and most > FEW else ()
    if numbers == "redrawn":
        calls = [shrink.redrawn(call, turn) for turn, call in enumerate(calls)]
    return alike(case, calls if numbers == "as they are" else map(shrink.rounded, calls))


def is_fair(smaller: Case, original: Case, reference: Any) -> bool:
    """Shrinking may break what the exercise promises. Then the reference answer fails too."""
    solved = _solver(original.exercise.name, reference)
    return smaller.derived(solved) or not original.derived(solved)


@functools.lru_cache(maxsize=256)
def _solver(name: str, reference: Any) -> Any:
    """A test of whether the reference answer passes a case."""

    def solved(case: Case) -> bool:
        ask = functools.partial(serve, {name: reference})
        return Subject(Caller(ask, name, 1.0, None, case.exercise.may_call)).trial(case).passed

    return solved


@functools.lru_cache(maxsize=4_000)
def _worked_out(
    case: Case, actions: tuple[int, ...], number: int, names: tuple[str, ...]
) -> tuple[list[str], list[str], str | None]:
    """A case's inputs, its right arithmetic and its rerun line."""
    exercise, tape = case.exercise, case.call.tape
    assert exercise.rule
    taken = actions or ((0,) * tape.length if tape else ())
    arithmetic = worked(exercise.rule, case.call, case.log(taken), number, exercise.returns)
    if arithmetic and taken != actions:
        arithmetic.insert(0, "if every action is 0:")
    inputs = inputs_in_words(case.call, names, actions)
    return inputs, arithmetic[:24], rerun_line(exercise.name, case.call)


def without_quotes(failure: Failure) -> Failure:
    """The failure with none of the text that came from the student's process."""
    if isinstance(failure.wrong, Fault):
        about = failure.about.call if isinstance(failure.about, Case) else failure.about
        return Failure(Wrong("Your function did not finish on this case.", "raised"), about)
    return failure
