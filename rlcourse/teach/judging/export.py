"""Write visible examples from the hidden checks: other inputs, with their results as plain data.

A rule would give the solution away, so a case whose result depends on the answer's actions is cut
down until every sequence of actions can be listed with its result.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rlcourse.checks import wire
from rlcourse.checks.visible import ANY_ACTIONS, GENERATED
from rlcourse.teach.judging import catalogue, rounding, shrink
from rlcourse.teach.judging.answer import script
from rlcourse.teach.judging.audit import notebook_with
from rlcourse.teach.judging.cases import NO_RESULT, Case, Choosing
from rlcourse.teach.judging.exercise import Exercise, Property
from rlcourse.teach.judging.judge import sample_answers
from rlcourse.teach.judging.precision import is_delicate, sequences
from rlcourse.teach.judging.smallest import is_fair, is_solved

MARKED = 0  # the seed of the marks. Edge cases keep it, since others could miss a rare slip
SEED = 1
MOST_RESULTS = 40  # for one case, over all sequences of actions
MOST_LETTERS = 8_000  # in the results of a drawn case
CUTS = 8  # tried of each case and size

Entry = dict[str, Any]


def generated_examples(root: Path, assignment: str) -> tuple[Path, str]:
    """The file of an assignment's generated examples, and what it should hold."""
    samples, blocks = sample_answers(root, assignment), []
    for name, exercise in catalogue.exercises(root, assignment).items():
        right = [
            notebook_with(root, assignment, s.source)[name] for s in samples[name] if s.correct
        ]
        lines = dict.fromkeys(map(wire.pack, _entries(exercise, right)))
        blocks.append(f'"{name}": [\n' + ",\n".join(lines) + "\n]")
    return root / "solutions" / assignment / GENERATED, "{\n" + ",\n".join(blocks) + "\n}\n"


def _entries(exercise: Exercise, right: Sequence[Any]) -> Iterator[Entry]:
    """The easiest to work by hand come first, and the tests of chance last.

    A cut may break a promise of the statement, so each of the `right` answers must pass it.
    """
    chosen: dict[Case, Entry] = {}
    demands = []
    for part in exercise.properties.values():
        demands += (own := script(exercise, part, MARKED if part.deduction else SEED).demands)
        kinds: set[Any] = set()  # one cut of each kind is enough for a part
        for case in (each for each in own if isinstance(each, Case) and not each.forgive):
            if part.drawn:
                # A right answer that is merely excused would lose its tick.
                if (shown := visible_results(case)) and all(is_solved(case, f) for f in right):
                    chosen[case] = shown
                continue
            if whole := _results(case):
                chosen[case] = whole
            enough = rounding.is_small(case.call) or (whole and part.deduction)
            sizes = (2,) if part.deduction else (1, 2) if whole else (2, 3, 4)
            for cut in () if enough else _cuts(case, sizes, 1 if whole else CUTS, part):
                results = _kind(cut) not in kinds and _results(cut)
                if results and all(is_fair(cut, case, answer) for answer in right):
                    chosen[cut] = results
                    kinds.add(_kind(cut))
    common = {"may_call": list(exercise.may_call)}
    for case in sorted(chosen, key=lambda case: shrink.size_of(case.call)):
        given = {"results": chosen[case], "tolerance": exercise.tolerance}
        yield {"call": wire.unpack(case.call.packed), **common, **given}
    for test in (each for each in demands if isinstance(each, Choosing)):
        given = {"situations": list(test.shares.situations), "chances": test.shares.chances}
        given |= {"runs": test.shares.runs} if test.shares.runs > 1 else {}
        yield {"call": wire.unpack(test.call.packed), **common, **given}


def visible_results(case: Case) -> Entry | None:
    """A drawn case's results, unless they are too many or rounding could move them."""
    results = _results(case)
    if not results or len(wire.pack(results)) > MOST_LETTERS:
        return None
    delicate = any(is_delicate(case, actions) for actions in sequences(case.call.tape))
    return None if delicate else results


def _cuts(case: Case, sizes: Sequence[int], most: int, part: Property) -> Iterator[Case]:
    """Those of an edge case are not rounded, which could take them past a limit."""
    for size in sizes:
        for call in shrink.cuts(case.call, size, most):
            if cut := case.like(
                rounding.rounded(call) if size < 3 and not part.deduction else call
            ):
                yield cut


def _kind(case: Case) -> tuple[Any, ...]:
    """What tells cuts apart: their size, their endings, and any setting that is 0 or 1."""
    tape = found[1] if (found := shrink.tape_in(case.call)) else None
    ends = [end for _, _, end in tape.episodes] if tape else []
    extremes = [(k, x) for k, x in case.call.kwargs.items() if isinstance(x, float) and x in (0, 1)]
    size = shrink.size_of(case.call)
    if extremes:
        return size == 2, *extremes
    return size, case.call.kwargs.get("n"), tape and tape.n_actions, *ends[:2]


def _results(case: Case) -> Entry | None:
    """The results allowed after each sequence of actions; None if they are too many to list."""
    tape = case.call.tape
    try:
        if not tape:
            return {ANY_ACTIONS: _listed(case, ())}
        probes = np.random.default_rng(0).integers(tape.n_actions, size=(12, tape.length))
        same = ((a,) * tape.length for a in range(tape.n_actions))
        first = _listed(case, next(same))
        if all(
            _listed(case, actions) == first for actions in [*same, *map(tuple, probes.tolist())]
        ):
            return {ANY_ACTIONS: first}
        if tape.n_actions**tape.length * len(first) > MOST_RESULTS:
            return None
        every = itertools.product(range(tape.n_actions), repeat=tape.length)
        return {" ".join(map(str, actions)): _listed(case, actions) for actions in every}
    except NO_RESULT:
        return None


def _listed(case: Case, actions: tuple[int, ...]) -> list[Entry]:
    """The distinct results after these actions, with None where anything will do."""
    exercise = case.exercise
    listed = []
    for arrays in case.allowed(actions).results:
        result = {}
        for name, array in zip(exercise.returns, arrays, strict=True):
            places = np.arange(1.0, array.size + 1).reshape(array.shape)
            seen = np.ravel(exercise.view(places))
            if not np.isin(seen[seen != 0], places).all():
                raise ValueError("a view that does more than drop entries cannot be listed")
            digits = np.array([float(f"{x:.6g}") for x in array.round(9).flat], object)
            kept = np.isin(places, seen) & ~np.isnan(array)
            result[name] = np.where(kept, digits.reshape(array.shape), None).tolist()  # type: ignore[call-overload]
        if result not in listed:
            listed.append(result)
    return listed
