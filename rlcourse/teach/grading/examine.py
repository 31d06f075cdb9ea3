"""Running a rebuilt notebook and reaching a verdict on each of its tests."""

from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from nbformat import NotebookNode, from_dict
from nbgrader.preprocessors import NbGraderPreprocessor

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.parts import Part
from rlcourse.teach.gradebook.record import Mark
from rlcourse.teach.grading.rebuild import is_students
from rlcourse.teach.grading.runner import Runner, Step
from rlcourse.teach.grading.sandbox.session import Budget
from rlcourse.teach.grading.template import Role, Slot, Template
from rlcourse.teach.judging.judge import judge


@dataclass
class Sitting:
    """One run through a notebook. Cells are known by their ids."""

    steps: dict[str, Step] = field(default_factory=dict)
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
            step, parts = sitting.steps.get(cell.id), sitting.verdicts.get(cell.id)
            if step or parts:
                cell.outputs = from_dict(_outputs(step, parts))
            if slot and slot.role is Role.ANSWER and step and (faults := _faults(step)):
                resources["repairs"].append(f"Went on past an error in {slot.name} ({faults[0]}).")
        resources["marks"] = _marks(nb, exam.template, sitting)
        return nb, resources


class _Exam:
    def __init__(self, nb: NotebookNode, resources: Any) -> None:
        self.template: Template = resources["template"]
        self.sandbox, self.files = resources["sandbox"], resources["files"]
        slots = {slot.cell.id: slot for slot in self.template.slots}
        code = [(cell, slots.get(cell.id)) for cell in nb.cells if cell.cell_type == "code"]
        while code and not (code[-1][1] and code[-1][1].role in (Role.ANSWER, Role.TEST)):
            code.pop()  # nothing after the last exercise can matter
        self.cells = [(cell, slot) for cell, slot in code if not (slot and slot.is_experiment)]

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
            parts = _verdict(slot, sitting.verdicts.get(key), sitting.steps[key], unseen.steps[key])
            sitting.verdicts[key] = _explain(parts, sitting.faults[key])
        return sitting

    def _run(self, protect: bool, hidden: bool) -> Sitting:
        runner = Runner(self.sandbox, self.files, self.template.answer_names, protect)
        sitting = Sitting(rebound=runner.rebound)
        faults: list[str] = []
        student_has_run = False
        with closing(runner):
            for cell, slot in self.cells:
                if slot and slot.role is Role.TEST:
                    step = Step(slot.asserts(hidden), "test")
                elif slot and slot.role is Role.GIVEN:
                    step = Step(cell.source, "given")
                else:
                    step = Step(cell.source, "student")
                sitting.steps[cell.id] = step
                if step.source:
                    runner.run(step)
                if step.role == "student":
                    student_has_run = True
                    faults += _faults(step)
                elif step.role == "test":
                    sitting.faults[cell.id], faults = faults, []
                elif step.problems and not student_has_run:
                    raise CourseError(f"The assignment's set-up cell failed: {step.problems[0]}")
                if slot and slot.exercise and not hidden:
                    sitting.verdicts[cell.id] = self._judge(slot, runner)
                if step.role == "test":
                    runner.end_exercise()
        return sitting

    def _judge(self, slot: Slot, runner: Runner) -> list[Part]:
        assert slot.exercise and slot.points is not None
        ask = partial(runner.call, budget=Budget(self.sandbox.limits.seconds))
        verdict = judge(self.template.root, slot.exercise, ask)
        scale = slot.points / verdict.max_points  # the cell's points may have been changed
        return [
            replace(part, points=part.points * scale, max_points=part.max_points * scale)
            for part in verdict.parts
        ]


def _verdict(slot: Slot, judged: list[Part] | None, shown: Step, real: Step) -> list[Part]:
    """Asserts pass if their cell ran to its end, unless it ended in False or in a number."""
    most = slot.points or 0.0
    points = most * real.credit if isinstance(real.credit, bool) else real.credit
    secret = shown.source != real.source
    message = " ".join(shown.problems) or (
        "A hidden test failed." if secret else f"The test ended in {real.credit}."
    )
    if judged is not None:
        passed = not real.source or (real.has_run and not real.problems)
        return judged if passed else [Part("tests", 0.0, most, message)]
    if points > most:
        raise CourseError(f"The test {slot.name} ends in a number above its {most:g} points.")
    points = points if points > 0 else 0.0  # also for nan
    return [Part("tests", points, most, message if points < most else "Correct.")]


def _faults(step: Step) -> list[str]:
    return [problem for problem in step.problems if "NotImplementedError" not in problem]


def _explain(parts: list[Part], faults: list[str]) -> list[Part]:
    """Add to the first failed part what had gone wrong in the cells above its test."""
    failed = next((part for part in parts if part.points < part.max_points), None)
    if not (failed and faults):
        return parts
    message = f"{failed.message} A cell above this test failed: {'; '.join(faults[-2:])}"
    return [replace(part, message=message) if part is failed else part for part in parts]


def _outputs(step: Step | None, parts: list[Part] | None) -> list[dict[str, Any]]:
    text = step.output if step else ""
    for part in parts or []:
        text += f"\n{part.name}: {part.points:g} of {part.max_points:g}. {part.message}".rstrip()
    outputs: list[dict[str, Any]] = []
    if text:
        outputs.append({"output_type": "stream", "name": "stdout", "text": text.lstrip("\n")})
    for png in step.figures if step else []:
        outputs.append({"output_type": "display_data", "data": {"image/png": png}, "metadata": {}})
    for problem in step.problems if step else []:
        error = {"ename": "Error", "evalue": problem, "traceback": [problem]}
        outputs.append({"output_type": "error", **error})
    return outputs


def _marks(nb: NotebookNode, template: Template, sitting: Sitting) -> list[Mark]:
    worked = {cell.id for cell in nb.cells if is_students(cell)}
    marks: list[Mark] = []
    answers: list[str] = []
    for slot in template.slots:
        if slot.points is None:
            answers += [slot.name] * (slot.role is Role.ANSWER)
        elif slot.role is Role.TEST:
            parts = sitting.verdicts[slot.cell.id]
            score = min(round(sum(part.points for part in parts), 6), slot.points)
            marks.append(Mark(slot.name, slot.points, False, score, answers, [*map(asdict, parts)]))
            answers = []
        else:
            untouched = slot.role is Role.ANSWER and slot.cell.id not in worked
            marks.append(
                Mark(slot.name, slot.points, True, 0.0 if untouched else None, [slot.name])
            )
    return marks
