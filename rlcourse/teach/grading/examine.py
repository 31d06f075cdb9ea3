"""Running a rebuilt notebook and reaching a verdict on each of its tests."""

from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from nbformat import NotebookNode, from_dict
from nbgrader.preprocessors import NbGraderPreprocessor

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.parts import Part
from rlcourse.teach.gradebook.record import Mark, cell_key
from rlcourse.teach.grading.needs import Needs
from rlcourse.teach.grading.rebuild import is_students
from rlcourse.teach.grading.runner import CellRun, Runner
from rlcourse.teach.grading.sandbox.session import PATIENCE_SECONDS
from rlcourse.teach.grading.template import Role, Slot, Template
from rlcourse.teach.judging.judge import judge


@dataclass
class Sitting:
    """One run through a notebook. Cells are known by their ids."""

    runs: dict[str, CellRun] = field(default_factory=dict)
    verdicts: dict[str, list[Part]] = field(default_factory=dict)
    faults: dict[str, list[str]] = field(default_factory=dict)  # in the cells above each test
    rebound: set[str] = field(default_factory=set)

    @property
    def lost(self) -> float:
        return sum(p.max_points - p.points for parts in self.verdicts.values() for p in parts)


class Examine(NbGraderPreprocessor):
    """Takes the place of nbgrader's Execute. Fills in the outputs and `resources["marks"]`."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        exam = _Exam(nb, resources)
        sitting = exam.sit(protect=False)
        if sitting.rebound and sitting.lost > 0:
            second = exam.sit(protect=True)
            if second.lost < sitting.lost:
                names = ", ".join(sorted(sitting.rebound))
                resources["repairs"].append(f"Gave these names back their meanings: {names}.")
                sitting = second
        for cell, slot in exam.cells:
            run, parts = sitting.runs.get(cell.id), sitting.verdicts.get(cell.id)
            if run or parts:
                cell.outputs = from_dict(_outputs(run, parts))
            if slot and slot.role is Role.ANSWER and run and (faults := _faults(run)):
                resources["repairs"].append(f"Went on past an error in {slot.name} ({faults[0]}).")
        resources["marks"] = marks_of(nb, exam.template, sitting.verdicts)
        return nb, resources


class _Exam:
    """A notebook may be run several times, but what runs away is waited for only once."""

    def __init__(self, nb: NotebookNode, resources: Any) -> None:
        self.template: Template = resources["template"]
        self.sandbox, self.files = resources["sandbox"], resources["files"]
        self.allowance, self.is_proof = resources["allowance"], resources["is_proof"]
        self.term_seed: int = resources["term_seed"] or 0
        slots = {slot.cell.id: slot for slot in self.template.slots}
        code = [(cell, slots.get(cell.id)) for cell in nb.cells if cell.cell_type == "code"]
        code = [(cell, slot) for cell, slot in code if not (slot and slot.is_experiment)]
        # The marker of a task reads the whole notebook. Otherwise it ends with its last exercise.
        self.cells = code if self.template.has_task else _up_to(code, Role.ANSWER, Role.TEST)
        self.needs = Needs(self.cells, self.template.has_task)
        self._runaways: dict[tuple[str, bool], CellRun] = {}  # by cell id and `hidden`
        self._slow_verdicts: dict[str, list[Part]] = {}

    def sit(self, protect: bool) -> Sitting:
        """Ordinary hidden tests run in a second process, of which only the points are kept.

        Their text has to enter the student's process, which could print it in any later cell.
        """
        tests = [slot for _, slot in self.cells if slot and slot.role is Role.TEST]
        sitting = unseen = self._run(protect, hidden=False)
        if any(slot.asserts(hidden=True) != slot.asserts(hidden=False) for slot in tests):
            unseen = self._run(protect, hidden=True)
        for slot in tests:
            key = slot.cell.id
            shown = unseen if self.is_proof else sitting  # an instructor may see why a test failed
            parts = _verdict(slot, sitting.verdicts.get(key), shown.runs[key], unseen.runs[key])
            sitting.verdicts[key] = _explain(parts, sitting.faults[key])
        return sitting

    def _run(self, protect: bool, hidden: bool) -> Sitting:
        answers = self.template.answer_names
        runner = Runner(self.sandbox, self.allowance, self.files, answers, protect)
        sitting = Sitting(rebound=runner.rebound)
        faults: list[str] = []
        student_has_run = False
        with closing(runner):
            for cell, slot in _up_to(self.cells, Role.TEST) if hidden else self.cells:
                run = sitting.runs[cell.id] = self._plan(cell, slot, hidden)
                if run.source:
                    runner.run(run)
                if run.stops:
                    self._runaways[cell.id, hidden] = run
                if run.role == "student":
                    student_has_run = True
                    faults += _faults(run)
                elif run.role == "test":
                    sitting.faults[cell.id], faults = faults, []
                elif run.problems and not student_has_run:
                    raise CourseError(f"The assignment's set-up cell failed: {run.problems[0]}")
                if slot and slot.exercise and not hidden:
                    sitting.verdicts[cell.id] = self._judge(slot, runner)
                if run.role == "test":
                    runner.end_exercise()
        return sitting

    def _plan(self, cell: NotebookNode, slot: Slot | None, hidden: bool) -> CellRun:
        if slot and slot.role is Role.TEST:
            run = CellRun(slot.asserts(hidden), "test")
        elif slot and slot.role is Role.GIVEN:
            run = CellRun(cell.source, "given")
        else:
            run = CellRun(cell.source, "student", partial(self.needs.includes, cell.id))
        # Nothing passes from a process that has seen hidden tests to one whose output is kept.
        if earlier := self._runaways.get((cell.id, hidden)) or self._runaways.get((cell.id, False)):
            run.learn_from(earlier)
        return run

    def _judge(self, slot: Slot, runner: Runner) -> list[Part]:
        assert slot.exercise and slot.points is not None
        if slot.name in self._slow_verdicts:
            return self._slow_verdicts[slot.name]
        budget = self.allowance.budget()
        ask = partial(runner.call, budget=budget)
        verdict = judge(self.template.root, slot.exercise, ask, term_seed=self.term_seed)
        scale = slot.points / verdict.max_points  # the cell's points may have been changed
        parts = [
            replace(part, points=part.points * scale, max_points=part.max_points * scale)
            for part in verdict.parts
        ]
        if budget.spent > 2 * PATIENCE_SECONDS:
            self._slow_verdicts[slot.name] = parts
        return parts


def _up_to(cells: list[Any], *roles: Role) -> list[Any]:
    """The cells as far as the last that has one of these roles."""
    places = [place for place, (_, slot) in enumerate(cells) if slot and slot.role in roles]
    return cells[: max(places, default=-1) + 1]


def _verdict(slot: Slot, judged: list[Part] | None, shown: CellRun, real: CellRun) -> list[Part]:
    """Asserts pass if their cell ran to its end, unless it ended in False or in a number."""
    most = slot.points or 0.0
    points = most * real.credit if isinstance(real.credit, bool) else real.credit
    if shown.problems:
        message = " ".join(shown.problems)
    elif 0 < points < most:
        message = "The test gave part of the marks."
    elif shown.source != real.source:
        message = "A hidden test failed."
    else:
        message = f"The test ended in {real.credit}."
    if judged is not None:
        passed = not real.source or (real.has_run and not real.problems)
        return judged if passed else [Part("tests", 0.0, most, message)]
    if points > most:
        raise CourseError(f"The test {slot.name} ends in a number above its {most:g} points.")
    points = points if points > 0 else 0.0  # also for nan
    return [Part("tests", points, most, message if points < most else "Correct.")]


def _faults(run: CellRun) -> list[str]:
    return [problem for problem in run.problems if "NotImplementedError" not in problem]


def _explain(parts: list[Part], faults: list[str]) -> list[Part]:
    """Add to the first failed part what had gone wrong in the cells above its test."""
    failed = next((part for part in parts if part.points < part.max_points), None)
    if not (failed and faults):
        return parts
    message = f"{failed.message} A cell above this test failed: {'; '.join(faults[-2:])}"
    return [replace(part, message=message) if part is failed else part for part in parts]


def _outputs(run: CellRun | None, parts: list[Part] | None) -> list[dict[str, Any]]:
    text = run.output if run else ""
    for part in parts or []:
        text += f"\n{part.name}: {part.points:g} of {part.max_points:g}. {part.message}".rstrip()
    outputs: list[dict[str, Any]] = []
    if text:
        outputs.append({"output_type": "stream", "name": "stdout", "text": text.lstrip("\n")})
    for png in run.figures if run else []:
        outputs.append({"output_type": "display_data", "data": {"image/png": png}, "metadata": {}})
    for problem in run.problems if run else []:
        error = {"ename": "Error", "evalue": problem, "traceback": [problem]}
        outputs.append({"output_type": "error", **error})
    return outputs


def marks_of(nb: NotebookNode, template: Template, verdicts: dict[str, list[Part]]) -> list[Mark]:
    """A mark for each cell that carries points. `verdicts` has those of the tests, by cell id."""
    worked = {cell.id for cell in nb.cells if is_students(cell)}
    marks: list[Mark] = []
    answers: list[str] = []
    for slot in template.slots:
        key = cell_key(template.name, slot.name)
        if slot.points is None:
            answers += [key] * (slot.role is Role.ANSWER)
            continue
        mark = Mark(
            cell=key, max_score=slot.points, manual=True, score=None, answers=[key], parts=[]
        )
        if slot.role is Role.TEST:
            parts = verdicts[slot.cell.id]
            score = min(round(sum(part.points for part in parts), 6), slot.points)
            mark |= {
                "manual": False,
                "score": score,
                "answers": answers,
                "parts": [*map(asdict, parts)],
            }
            answers = []
        elif slot.role is Role.ANSWER and slot.cell.id not in worked:
            mark["score"] = 0.0
        marks.append(mark)
    return marks
