"""Turn failures into explanations: a small case, what it depends on, and perhaps a name."""

import contextlib
import functools
import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rlcourse.checks.display import collapsed, inputs_in_words, plainly, rerun_line, section
from rlcourse.checks.reply import Call, Fault, Wrong
from rlcourse.teach.judging import lengths, naming, rounding, shrink
from rlcourse.teach.judging.answer import Demand, cases_of, demands_of, script
from rlcourse.teach.judging.cases import NO_RESULT, RIGHT, Case, Choosing, Subject, Trial
from rlcourse.teach.judging.depends import Inquiry
from rlcourse.teach.judging.exercise import Exercise
from rlcourse.teach.judging.precision import sure_failures
from rlcourse.teach.judging.replay import without_noise
from rlcourse.teach.judging.smallest import Shrinker, is_small, ladder
from rlcourse.teach.judging.versions import alike, sparser, where_it_may_show

PATIENCE = 6.0  # seconds, after which a slow answer's failures are shown as they stand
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
                self._explain_loop(failures, trials)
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
        """Find a short call that breaks as a long one did, unless another part has one."""
        call = about if isinstance(about, Call) else about.call
        broke = isinstance(wrong, Fault) or wrong.kind in ("too_short", "idle")
        if not broke or wrong.kind in NO_CASE:
            return
        if same := [told for told in self.found.values() if told.kind == wrong.kind != "raised"]:
            self.found[name] = same[0]
            return
        caller = replace(self.subject.caller, brief=self._brief)

        def faults(calls: Sequence[Call]) -> list[tuple[Wrong, Call]]:
            pairs = zip(caller.send(calls), calls, strict=True)
            return [(r.fault, c) for r, c in pairs if r.fault and r.fault.kind == wrong.kind]

        found = faults(_short_calls(call))
        if not found and (plain := shrink.in_one_state(call)) and faults([plain]):
            found = faults([lengths.shortest(plain, lambda cut: bool(faults([cut])))])
        for fault, cut in found[:1]:
            self.found[name] = self._plain(Failure(wrong if caller.helpers else fault, cut))
            self.found[name].depends += lengths.thresholds(
                cut, self._names, lambda shorter: not caller.send([shorter])[0].fault
            )

    def _explain_loop(self, failures: Mapping[str, Failure], trials: Mapping[str, Trial]) -> None:
        """Look for small cases of an endless loop and of any other failure, each for a moment."""
        loop = self.subject.caller.hopeless
        looped = {part: about for part, (wrong, about) in failures.items() if wrong is loop}
        case = next(iter(looped.values()), None)
        if not (loop and loop.kind == "loop" and isinstance(case, Case)):
            return
        probe = Subject(replace(self.subject.caller, hopeless=None, brief=0.05))
        deadline = time.monotonic() + 1
        shrinker = Shrinker(probe, self._reference, lambda: time.monotonic() < deadline, False)
        for part in (part for part in trials if part not in looped):
            self.found[part] = self._shown(shrinker.plainest(trials[part], ()))
        for rung in itertools.islice(ladder(case), 8):
            for trial in probe.try_all(rung):
                if trial.kind in ("slow", "loop"):
                    shown = replace(self._shown(trial), headline=str(loop), kind="loop")
                    self.found |= dict.fromkeys(looped, shown)
                    return

    def _explain_trials(self, trials: Mapping[str, Trial]) -> None:
        if not trials:
            return
        hidden = cases_of(self.exercise, self.seed) + [trial.case for trial in trials.values()]
        rare = any(edge.name in trials for edge in self.exercise.edge_cases)
        shrinker = Shrinker(self.subject, self._reference, self._may_ask, rare)
        edges = self.exercise.edge_cases
        drawn = tuple(cases_of(self.exercise, self.seed, [edge for edge in edges if edge.drawn]))
        small = {part: shrinker.plainest(trial, drawn) for part, trial in trials.items()}
        shown = {trial: self._shown(trial) for trial in small.values()}
        self.found |= {part: shown[trial] for part, trial in small.items()}
        if not self._may_ask():
            return
        failed = [t.case for t in self.subject.try_all(hidden) if not t.passed]
        if all(case.derived(is_small) for case in failed):  # too few numbers to confirm a name
            self.subject.try_all([twin for case in failed[:3] for twin in case.derived(_twins)])
        self.subject.try_all([twin for case in failed[:3] for twin in case.derived(sparser)])
        seen = [*self.subject.trials.values()]
        slip = naming.confirmed(self.exercise, [*shown], seen)
        idle = all(not t.fault and t.case.holds(t.got[0]) for t in seen)
        if rare:  # the later edge cases were sent too, and any claim must fit their failures
            sent = filter(self.subject.has_answered, cases_of(self.exercise, self.seed, edges))
            sure_failures(self.subject, [*sent])
        for trial, explanation in shown.items():
            plain = "unchanged" if idle and trial.wrong_entries[0][0] == 0 else None
            explanation.kind = naming.shown_by(trial, slip) or explanation.kind or plain
            if self._may_ask():
                is_named = explanation.kind in self.exercise.mistakes
                telling = (
                    [] if trial.fault else where_it_may_show(drawn, slip if is_named else RIGHT)
                )
                inquiry = Inquiry(self.subject, trial, hidden, self._names, telling, is_named)
                depends = inquiry.findings(rare)
                explanation.depends = depends if self._may_ask() else []
                explanation.case += self._culprit(trial)

    def _shown(self, trial: Trial) -> Explanation:
        inputs, rerun = _written_out(trial.case, trial.actions, self._names)
        lines = section("The case:", inputs)
        lines += section("The right arithmetic:", _abridged(trial.arithmetic) if inputs else [])
        if not trial.fault and inputs:
            view, results = self.exercise.view, []
            for name, got, due in zip(
                self.exercise.returns, trial.got, trial.expected, strict=True
            ):
                right = _ends(without_noise(plainly(view(due))).replace("nan", "any"))
                if not np.isnan(view(due)).all():  # or else this part does not look at it
                    results += [
                        f"right {name} = {right}",
                        f"your  {name} = {_ends(plainly(view(got)))}",
                    ]
            lines += section("The result:", results)
        return Explanation(str(trial), trial.kind, [], lines, rerun)

    def _culprit(self, trial: Trial) -> list[str]:
        """A sentence on the student's line that wrote the first wrong number."""
        if trial.fault or self.subject.caller.helpers:  # a line could then quote the stand-in
            return []
        k, index = trial.wrong_entries[0]
        number = float(self.exercise.view(trial.got[k])[index])
        call = trial.case.call
        given = (shrink.numbers_in(call.inputs[key]) for key in shrink.amounts(call))
        if number == 0 or any(number in numbers for numbers in given):  # perhaps only copied
            return []
        [reply] = self.subject.caller.send([call], watch=[k, index, number])
        said = f"Your line `{reply.line}` wrote the {number:.6g}, so start looking there."
        return [said] if reply.line else []

    def _explain_choices(self, name: str, wrong: Wrong, failed: Choosing) -> None:
        explanation = self.found[name] = self._plain(Failure(wrong, failed))
        own = script(self.exercise, self.exercise.properties[name], self.seed).demands
        tests = _rivalled(failed, own)
        if not self._may_ask():
            return
        with contextlib.suppress(Wrong):
            self.subject.fetch(tests)
            odd = {test: test.shares.misfit(self.subject.sample(test), 1e-4) for test in tests}
            bad = dict.fromkeys(test.when for test in tests if odd[test])
            if failed.when:
                some = "; ".join([*bad][:3]) + ", and in other tests" * (len(bad) > 3)
                explanation.depends = [f"Your choices of action went wrong with {some}."]
            everywhere = _rivalled(failed, demands_of(self.exercise, self.seed))
            explanation.kind = naming.confirmed_rival(self.subject, failed, everywhere)
            if not explanation.kind:
                runs = failed.shares.enlarged(self.subject.caller, self.subject.sample(failed))
                explanation.depends += failed.shares.clues(runs)


def _rivalled(failed: Choosing, demands: Sequence[Demand]) -> list[Choosing]:
    """A failed test of choices, and the others that can tell known mistakes apart."""
    others = (each for each in demands if isinstance(each, Choosing) and each.rivals)
    return [failed, *(test for test in others if test.call.packed != failed.call.packed)]


@functools.lru_cache(maxsize=256)
def _short_calls(call: Call) -> list[Call]:
    cuts = (cut for size in (1, 2, 3) for cut in shrink.cuts(call, size, 8))
    return [*map(rounding.rounded, cuts)]


def _twins(case: Case) -> list[Case]:
    turns = 6 if case.call.tape else 16  # a result such as an index tells little each time
    return alike(case, (rounding.redrawn(case.call, turn, mixing=True) for turn in range(turns)))


@functools.lru_cache(maxsize=4_000)
def _written_out(
    case: Case, actions: tuple[int, ...], names: tuple[str, ...]
) -> tuple[list[str], str | None]:
    """A case's inputs in words, and its rerun line."""
    return inputs_in_words(case.call, names, actions), rerun_line(case.exercise.name, case.call)


def _abridged(lines: list[str]) -> list[str]:
    lines = collapsed(lines)
    return lines if len(lines) <= 24 else [*lines[:8], "...", *lines[-8:]]


def _ends(array: str) -> str:
    """An array in writing, without its middle if it is long. The headline names a wrong entry."""
    entries = array.split(", ")
    return array if len(entries) <= 60 else ", ".join([*entries[:6], "...", *entries[-6:]])


def without_quotes(failure: Failure) -> Failure:
    """The failure with none of the text that came from the student's process."""
    if isinstance(failure.wrong, Fault):
        about = failure.about.call if isinstance(failure.about, Case) else failure.about
        return Failure(Wrong("Your function did not finish on this case.", "raised"), about)
    return failure
