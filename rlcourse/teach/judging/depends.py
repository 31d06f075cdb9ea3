"""Say what a failure depends on, by varying a small case. Each claim is about what was seen."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlcourse.checks.display import listed, name_of
from rlcourse.checks.props import Tape
from rlcourse.checks.reply import differs
from rlcourse.teach.judging import shrink, versions
from rlcourse.teach.judging.cases import Case, Subject, Trial
from rlcourse.teach.judging.influences import direction, influences
from rlcourse.teach.judging.lengths import thresholds
from rlcourse.teach.judging.lookalikes import lookalike
from rlcourse.teach.judging.precision import sure_failures
from rlcourse.teach.judging.smallest import LONGEST
from rlcourse.teach.judging.traits import TRAITS, ends_of, leeway, retellings, retold, traits_of
from rlcourse.teach.judging.versions import SCALE

CURED = "This case comes out right"
COINCIDENCE = (
    f"{CURED} if its numbers are each moved by about 0.01. So it needs numbers that are special "
    "or nearly so: a 0, a tie, a whole number, or terms that cancel."
)
SEARCH = 20  # cases without some condition to try, before a failure is put down to it
FEW_SEEDS = 2  # other streams of random numbers to try, where a mistake has a name


@dataclass
class Inquiry:
    """Looks into one failed trial. `hidden` shows which inputs the exercise allows.

    `telling` are further cases on which its mistake may show, so a claim must fit them too.
    Where the mistake `is_named`, they are the very cases on which it does, and spare a search.
    """

    subject: Subject
    trial: Trial
    hidden: Sequence[Case]
    names: Sequence[str]
    telling: Sequence[Case]
    is_named: bool

    def findings(self, rare: bool = False) -> list[str]:
        """Sentences on the failure. A `rare` one may not show again, so a search proves nothing."""
        thorough = not self.is_named
        if all(shrink.size_of(case.call) > LONGEST for case in self._failed()):
            return [*self._lengths()]  # varying so long a case in other ways would take too long
        found = [*self._lengths()] if rare else [*self._episodes(), *self._flags()]
        if rare and thorough and (scale := self._scale()):  # small moves would then tell tales
            change, cures = scale
            if cures:  # so a setting that cures it may only shrink a number
                return [*found, f"{CURED} {change}."]
            return [*found, *self._settings(rare), f"It still goes wrong {change}."]
        found += self._settings(rare)
        if thorough and rare:
            found += [*self._own_entries()] or [COINCIDENCE] * self._is_coincidence()
        elif thorough:
            found += self._entries()
        if thorough and not self.trial.fault:
            if not rare:
                found += self._outputs()
                found[:0] = lookalike(self.subject, self.trial, self.names)
                found += direction(self.trial, self.names)
            found += influences(self.subject, self.trial, self.names)
        if not found and not any(t.passed for t in self.subject.trials.values()):
            return ["It went wrong on every input that was tried, even the smallest."]
        return found

    def _failed(self) -> list[Case]:
        return [t.case for t in self.subject.trials.values() if not t.passed]

    def _sources(self) -> list[Case]:
        """The cases in whose versions the mistake is likeliest to show again."""
        seen = self.subject.trials
        failed = [case for case in self.hidden if case in seen and not seen[case].passed]
        return [*dict.fromkeys([self.trial.case, *failed[:: len(failed) // 4 + 1]])]

    def _passes(self, cases: Sequence[Case]) -> list[bool]:
        """Whether the answer is right on each case, and not by luck or by a small error."""
        most = FEW_SEEDS if self.is_named else None
        right = [t.case for t in self.subject.try_all(cases) if _is_plainly_right(t)]
        lucky = {case: case.derived(versions.other_luck)[:most] for case in right}
        self.subject.fetch([other for others in lucky.values() for other in others])
        return [
            case in lucky and all(self.subject.trial(other).passed for other in lucky[case])
            for case in cases
        ]

    def _search(self, groups: Iterable[Iterable[Case | None]]) -> bool:
        """Whether the answer is right on a good many cases, taken from each group in turn."""
        mixed = itertools.chain.from_iterable(itertools.zip_longest(*groups))
        cases = [*dict.fromkeys(filter(None, mixed))][:SEARCH]
        return bool(cases) and all(t.passed for t in self.subject.try_all(cases))

    def _episodes(self) -> Iterator[str]:
        """The trait that every failure has, after a search for one without it."""
        legal = set().union(*(case.derived(ends_of) for case in self.hidden))
        aside = Subject(self.subject.caller)  # so that odd inputs bear on no other claim

        def lacking(k: int, cases: Sequence[Case]) -> list[Case]:
            return [c for c in cases if not c.derived(traits_of)[k] and c.derived(ends_of) <= legal]

        for k, trait in enumerate(TRAITS):
            if not all(case.derived(traits_of)[k] for case in self._failed()):
                continue
            near = lacking(k, self.trial.case.derived(retellings))
            if trait.revealing and len({case.derived(leeway) for case in near}) > 1:
                continue
            if not (near and all(self._passes(near))):
                continue
            far = (lacking(k, case.derived(retold)) for case in self._sources())
            telling = lacking(k, self.telling)[: 1 if self.is_named else None]
            if (self.is_named or self._search(far)) and not sure_failures(aside, telling):
                yield f"In the cases tried, it went wrong only when {trait.words}."
                return

    def _lengths(self) -> Iterator[str]:
        case = self.trial.case
        return thresholds(
            case.call, self.names, lambda call: any(self._passes(versions.alike(case, [call])))
        )

    def _scale(self) -> tuple[str, bool] | None:
        """A change of very small or very large numbers to ordinary ones, and whether it cures."""
        trial, call = self.trial, self.trial.case.call
        if not (versions.is_vast(call) or versions.is_tiny(call)):
            return None
        factor, words = (1 / SCALE, "divided") if versions.is_vast(call) else (SCALE, "multiplied")
        names = [
            "the rewards" if isinstance(call.inputs[key], Tape) else name_of(key, self.names)
            for key in versions.scalable(call)
        ]
        change = f"with {listed(names)} {words} by {SCALE:,}"
        for case in versions.alike(trial.case, [versions.scaled(call, factor)]):
            if not all(self._passes([case])):
                return None if self.subject.trial(case).passed else (change, False)
            # An error that merely shrinks with the numbers could slip under the tolerance.
            if trial.fault or not case.allowed(trial.actions).admits(factor * trial.flat):
                return change, True
        return None

    def _settings(self, rare: bool) -> Iterator[str]:
        """The settings at which this case comes out right, and a larger one too."""
        failing = [case.derived(versions.levels) for case in self._failed()]
        legal = set().union(*(case.derived(versions.levels) for case in self.hidden))
        legal |= {(key, versions.MIDDLE) for key, _ in set.intersection(*failing)}
        legal -= set().union(*failing)
        varied = self.trial.case.derived(versions.other_levels)
        varied = {change: case for change, case in varied.items() if change in legal}
        cures = list(itertools.compress(varied, self._passes([*varied.values()])))
        cures = [cure for cure in cures if not _is_idle(self.subject.trial(varied[cure]))]
        if rare:  # if the slightest change cures it too, then the setting only met a coincidence
            case = self.trial.case
            cures = [c for c in cures if not any(self._passes(versions.nudged(case, c[0])))]
            if any(level == versions.MIDDLE for _, level in cures) and self._is_coincidence():
                cures = [(key, level) for key, level in cures if level != versions.MIDDLE]
        larger = self._sources()[:2][-1].derived(versions.other_levels)
        self.subject.fetch([larger[cure] for cure in cures if cure in larger])
        right = [
            f"{name_of(key, self.names)} = {level:g}"
            for key, level in cures
            if (key, level) not in larger or self.subject.trial(larger[key, level]).passed
        ]
        if right:
            yield f"{CURED} with {', or with '.join(right)}."

    def _cures(self, changes: Callable[[Case], versions.Changes]) -> list[Any]:
        """The changes that every failure is open to, and after which none is to be found."""
        found = []
        for change, cured in self.trial.case.derived(changes).items():
            if cured and all(change in case.derived(changes) for case in self._failed()):
                families = (case.derived(versions.pieces) for case in self._sources())
                others = (
                    [new for old in family for new in old.derived(changes).get(change, [old])]
                    for family in families
                )
                if all(self._passes(cured)) and self._search(others):
                    found.append(change)
        return found

    def _flags(self) -> Iterator[str]:
        if keys := self._cures(versions.lowered):
            flags = (f"some entry of {name_of(key, self.names)} is true" for key in keys)
            yield f"In the cases tried, it went wrong only when {' and '.join(flags)}."

    def _entries(self) -> Iterator[str]:
        if not self.trial.case.call.tape:  # a learner makes entries of its own as it goes
            cures = self._cures(versions.cleared)
            for key, words in cures if len(cures) == 1 else ():
                if words != versions.MADE_POSITIVE or self._is_about_sign(key):
                    yield f"{CURED} if {words.format(name_of(key, self.names))}."

    def _own_entries(self) -> Iterator[str]:
        """The one change to an input that cures each of the first few failures."""
        failed = [self.trial.case, *self._failed()[:SEARCH]]
        # Scaling keeps signs, zeros and ties. If it cures the case too, they are not the cause.
        if any(self._passes(versions.alike(failed[0], [versions.scaled(failed[0].call, 16)]))):
            return
        cures = []
        for change in self.trial.case.derived(versions.cleared):
            cured = [case.derived(versions.cleared).get(change) for case in failed]
            if all(cured) and all(self._passes([case for cases in cured for case in cases or ()])):
                cures.append(change)
        for key, words in cures if len(cures) == 1 else ():
            yield f"{CURED} if {words.format(name_of(key, self.names))}."

    def _is_coincidence(self) -> bool:
        """Whether the failure needs exactly these numbers. Tiny ones would be moved too far."""
        case = self.trial.case
        moved = [] if versions.is_tiny(case.call) else case.derived(versions.unsettled)
        return bool(moved) and all(self._passes(moved))

    def _is_about_sign(self, key: int | str) -> bool:
        """It is not if all negative entries cure it too, or if it fails with all raised above 0."""
        case, call = self.trial.case, self.trial.case.call
        negative = shrink.with_numbers(call, [key], lambda x: -abs(x))
        lift = 1 + max(versions.magnitudes(call), default=0)
        raised = shrink.with_numbers(call, versions.scalable(call), lambda x: x + lift)
        return not any(self._passes(versions.alike(case, [negative]))) and all(
            self._passes(versions.alike(case, [raised]))
        )

    def _outputs(self) -> Iterator[str]:
        """Which of several results are always right."""
        returns = self.trial.case.exercise.returns
        if len(returns) > 1:
            self._search(case.derived(versions.pieces) for case in self._sources())
            failed = [t for t in self.subject.trials.values() if not t.passed]
            right = {name for t in failed for name in t.case.only or returns}
            for t in failed:
                right -= {*returns} if t.fault else _doubtful(t)
            if right:
                words = listed([name for name in returns if name in right])
                yield f"Your {words} came out right in every case that was tried."


def _is_plainly_right(trial: Trial) -> bool:
    """Whether it passed with room to spare. An error that has only shrunk is not cured."""
    if not trial.passed:
        return False
    right = trial.case.allowed(trial.actions)
    is_forgiven = not right.admits(trial.flat)
    return is_forgiven or not differs(trial.flat, right.table, right.allowance / 10).any(1).all()


def _doubtful(trial: Trial) -> set[str]:
    """The results that are wrong, only nearly right, or checked only in part."""
    exercise, found = trial.case.exercise, set()
    for name, *pair in zip(exercise.returns, trial.got, trial.expected, strict=True):
        got, due = map(exercise.view, pair)
        if differs(got, due, 1e-6).any() or 0 < np.isnan(due).sum() < due.size:
            found.add(name)
    return found


def _is_idle(trial: Trial) -> bool:
    """Whether a loop is right only because nothing that is checked had to change."""
    starts = [x for x in trial.case.call.args if isinstance(x, np.ndarray)]
    return bool(trial.case.call.tape) and all(
        any(x.shape == due.shape and not differs(x, due, 1e-9).any() for x in starts)
        for due in trial.expected
    )
