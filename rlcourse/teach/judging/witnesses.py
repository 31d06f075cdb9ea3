"""Search thousands of wild cases for a few that catch what the other checks let through.

Each hazard is done to each expression of the reference answer. Where that keeps full marks,
any wild case that shows it to be wrong is a witness. Marking then runs only enough witnesses to
catch all such answers, and those catch most slips that nobody thought of too.
"""

import ast
import functools
import itertools
import random
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rlcourse.checks.call import serve
from rlcourse.checks.reply import Caller
from rlcourse.teach.judging import catalogue, hazards
from rlcourse.teach.judging.answer import cases_of
from rlcourse.teach.judging.audit import notebook_with
from rlcourse.teach.judging.cases import Case, Subject
from rlcourse.teach.judging.drawing import WITNESSES, wild_cases
from rlcourse.teach.judging.export import MARKED, visible_results
from rlcourse.teach.judging.judge import sample_answers
from rlcourse.teach.judging.precision import RUNAWAY, sure_failures

POOL = range(4000)  # the seeds of the wild cases
BUDGET = 200_000  # of cost, in search of witnesses to one hazard
ENOUGH = 12  # witnesses to one hazard, to choose among
UNPICKED = 40  # cheap cases taken as they come, for slips that need a coincidence
CHEAP = 0.8  # the share of the pool that counts as cheap
BATCH = 24
SECONDS = 0.5  # of CPU time for one call
UNSEEN = 4  # times its cost, for a case that cannot be a visible example too
HEADING = '''"""The seeds of the wild cases that are marked, written by `--write-witnesses`."""

SEEDS = {'''


class Search:
    """The search for one exercise."""

    def __init__(self, root: Path, assignment: str, name: str) -> None:
        self._exercise = exercise = catalogue.exercises(root, assignment)[name]
        self._source = catalogue.answer_cells(root, assignment)[name].solved()
        self._namespace = notebook_with(root, assignment)
        right = [s.source for s in sample_answers(root, assignment)[name] if s.correct]
        self._right = [self._subject(notebook_with(root, assignment, each)) for each in right]
        self._runaways: set[Case] = set()  # loops whose numbers grow too far on the way
        others = [part for part in exercise.properties.values() if part.name != WITNESSES]
        self._marked = set(cases_of(exercise, MARKED, others))
        self.seeds = wild_cases(exercise, POOL)
        self.costs: dict[Case, float] = {}  # in about a microsecond of marking
        self._values: dict[tuple[str, str], dict[Case, np.ndarray]] = defaultdict(dict)
        catalogue.run_cell(hazards.probed(self._source), self._namespace)
        for case in [*cases_of(exercise, MARKED, others), *self.seeds]:
            self._note(case)
        # Cheap cases tend to be tried first, but some hazards show only in a long run.
        luck = random.Random(0)
        self._turns = {case: cost * luck.expovariate(1) for case, cost in self.costs.items()}

    def _subject(self, namespace: dict[str, Any] | None = None) -> Subject:
        ask = functools.partial(serve, namespace or self._namespace)
        return Subject(Caller(ask, self._exercise.name, SECONDS, None, self._exercise.may_call))

    def _note(self, case: Case) -> None:
        self._namespace[hazards.PROBE] = notes = hazards.Notes()
        self._subject().fetch([case])
        self.costs[case] = 100 + notes.count + len(case.call.packed) / 20
        for key, values in notes.values().items():
            self._values[key][case] = values
            if case.call.tape and (np.abs(values[np.isfinite(values)]) >= RUNAWAY).any():
                self._runaways.add(case)

    def is_sturdy(self, case: Case) -> bool:
        """Whether it is fair to right answers. The search would favour cases that are not."""
        if case in self._runaways or any(sure_failures(each, [case]) for each in self._right):
            return False
        # The reference must also pass in single precision, unless it cannot run in that at all.
        self._namespace[hazards.PROBE] = hazards.spoiling(hazards.FLOATS, hazards.coarsely)
        catalogue.run_cell(hazards.probed(self._source, kinds=(ast.BinOp,)), self._namespace)
        return all(trial.fault for trial in sure_failures(self._subject(), [case]))

    def escapes(self) -> Iterator[list[Case]]:
        """For each hazard that keeps full marks but is wrong, some witnesses."""
        for (expression, kind), values in self._values.items():
            catalogue.run_cell(hazards.probed(self._source, expression), self._namespace)
            cases = sorted(values, key=self._turns.__getitem__)
            numbers = np.concatenate([values[case] for case in cases])
            owners = np.repeat(range(len(cases)), [len(values[case]) for case in cases])
            for ladder in hazards.LADDERS[kind]:
                for hazard in ladder:
                    self._namespace[hazards.PROBE] = hazards.spoiling(kind, hazard)
                    changed = ~np.isclose(hazard(numbers), numbers, rtol=1e-9, atol=0)
                    touched = [cases[k] for k in np.unique(owners[changed])]
                    if self._failed([case for case in touched if case in self._marked], 1):
                        continue
                    if not (found := self._failed([c for c in touched if c in self.seeds], ENOUGH)):
                        break  # so the subtler ones would not show either
                    yield found

    def _failed(self, cases: Sequence[Case], enough: int) -> list[Case]:
        """Those that the spoiled answer fails, until there are enough or the budget is spent."""
        subject, spent = self._subject(), np.cumsum([self.costs[case] for case in cases])
        found: list[Case] = []
        for start in range(0, np.count_nonzero(spent < BUDGET), BATCH):
            failures = sure_failures(subject, cases[start : start + BATCH])
            if subject.caller.hopeless:  # then all the later cases fail unseen
                return found + [trial.case for trial in failures if trial.kind == "loop"][:1]
            if len(found := found + [trial.case for trial in failures]) >= enough:
                break
        return found


def witnesses(root: Path, assignment: str, name: str) -> tuple[list[int], int]:
    """The seeds of an exercise's witnesses, and how many hazards only they catch."""
    with np.errstate(all="ignore"):
        search = Search(root, assignment, name)
        escapes = [*search.escapes()]
    is_sturdy = functools.cache(search.is_sturdy)
    escapes = [kept for found in escapes if (kept := [*filter(is_sturdy, found)])]

    @functools.cache
    def cost(case: Case) -> float:
        return search.costs[case] * (1 if visible_results(case) else UNSEEN)

    dear = np.quantile([search.costs[case] for case in search.seeds], CHEAP)
    cheap = dict.fromkeys(case for case in search.seeds if search.costs[case] <= dear)
    chosen = [*itertools.islice(filter(is_sturdy, cheap), UNPICKED)]
    # A student's slip is never quite the hazard, so each gets a second witness if that is cheap.
    for wanted, lists in (1, escapes), (2, [[c for c in f if c in cheap] for f in escapes]):
        while short := [found for found in lists if _is_short(found, chosen, wanted)]:
            caught = Counter(case for found in short for case in found if case not in chosen)
            chosen.append(max(caught, key=lambda case: caught[case] / cost(case)))
    return sorted(search.seeds[case] for case in chosen), len(escapes)


def _is_short(found: Sequence[Case], chosen: Sequence[Case], wanted: int) -> bool:
    return sum(case in chosen for case in found) < min(wanted, len(found))


def write_witnesses(root: Path, assignment: str, new: Mapping[str, Sequence[int]]) -> Path:
    """Store these exercises' seeds. The assignment's other exercises keep theirs."""
    lines = [HEADING]
    for name, exercise in catalogue.exercises(root, assignment).items():
        if seeds := new.get(name, exercise.witnesses):
            entry = f'    "{name}": {[*seeds]},'
            lines += textwrap.wrap(entry, 100, subsequent_indent=" " * 8)
    path = catalogue.witness_file(root, assignment)
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([*lines, "}  # fmt: skip\n"]), encoding="utf-8")
    return path
