"""The sets of students whose work matches, with the evidence and the answers to read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

import rlcourse
from rlcourse.teach.course import Course, read_cells
from rlcourse.teach.gradebook.record import cell_key
from rlcourse.teach.gradebook.results import StudentResult
from rlcourse.teach.gradebook.schemes import read_source
from rlcourse.teach.judging.exercise import FAULTS
from rlcourse.teach.term.copying.evidence import Writing, clues
from rlcourse.teach.term.copying.traits import Traits
from rlcourse.teach.term.questions import Cell, own_cells, role

REFERENCE = "the private reference"


@dataclass
class Likeness:
    """One kind of evidence within a circle. `cells` holds one pair's answers, side by side."""

    what: str
    who: set[str] = field(default_factory=set)
    pair: tuple[str, str] = ("", "")
    cells: dict[str, tuple[Cell, Cell]] = field(default_factory=dict)


@dataclass
class Circle:
    who: list[str]
    evidence: list[Likeness]


def circles(course: Course, assignment: str, results: list[StudentResult]) -> list[Circle]:
    """A group is one piece of work, so its members are never compared."""
    works = {result.work_of: result for result in results if result.exercises}
    members = defaultdict(list)
    for result in results:
        members[result.work_of].append(result.student_id)
    labels = [f"{r.group} ({', '.join(members[w])})" if r.group else w for w, r in works.items()]
    labels.append(REFERENCE)
    answers = [_answers(course, assignment, work) for work in works]
    answers.append(_reference(course, assignment))
    given = Traits.union(_given(course, assignment))
    writings = [Writing({key: _traits(c) - given for key, c in own.items()}) for own in answers]
    for writing, result in zip(writings, works.values(), strict=False):
        writing.mistakes = _mistakes(result)

    found = list(clues(writings[:-1], writings[-1]))
    linked = DisjointSet(range(len(labels)))
    for clue in found:
        linked.merge(*clue.pair)
    evidence: dict[int, dict[tuple[str, str], Likeness]] = defaultdict(dict)
    for clue in sorted(found, key=lambda clue: (-clue.pair[1], -len(clue.cells))):
        a, b = clue.pair
        kind = clue.what, clue.cells[0] if len(clue.cells) == 1 else ""
        likeness = evidence[linked[a]].setdefault(kind, Likeness(clue.what))
        if not likeness.who:
            likeness.pair = labels[a], labels[b]
            both = [key for key in clue.cells if key in answers[a] and key in answers[b]]
            likeness.cells = {key: (answers[a][key], answers[b][key]) for key in both}
        likeness.who |= {labels[a], labels[b]}
    listed = [
        Circle([labels[n] for n in sorted(linked.subset(root))], list(kinds.values()))
        for root, kinds in evidence.items()
    ]
    return sorted(listed, key=lambda circle: (-len(circle.evidence), circle.who))


def _traits(cell: Cell) -> Traits:
    return Traits.of(cell["source"], cell["cell_type"] == "code")


def _answers(course: Course, assignment: str, work: str) -> dict[str, Cell]:
    """What was added below a task counts as its answer."""
    answers: dict[str, Cell] = {}
    for notebook in course.notebooks(assignment):
        for own in own_cells(course, assignment, work, notebook):
            kind, text = own.cell["cell_type"], own.cell["source"]
            if role(own.cell).get("solution"):
                answers[own.key] = {"cell_type": kind, "source": text}
            elif own.follows_task and not own.key:
                added = answers.setdefault(f"{own.follows} ({kind})", {"cell_type": kind})
                added["source"] = f"{added.get('source', '')}\n\n{text}".strip()
    return answers


def _reference(course: Course, assignment: str) -> dict[str, Cell]:
    return {
        cell_key(notebook, role(cell)["grade_id"]): cell
        for notebook in course.notebooks(assignment)
        for cell in read_source(course, assignment, notebook)
        if role(cell).get("solution")
    }


def _given(course: Course, assignment: str) -> Iterator[Traits]:
    """All that any student may take: the handout, the lectures and the package's algorithms."""
    handout = course.released(assignment).parent
    for path in *handout.glob("*.ipynb"), *course.root.glob("lectures/*.ipynb"):
        for cell in read_cells(path):
            yield _traits(cell)
            if path.parent == handout:  # A question may hold code, and a docstring prose.
                yield Traits.of(cell["source"], cell["cell_type"] != "code")
            for output in cell.get("outputs", ()):  # the listings
                if "text/markdown" in output.get("data", ()):
                    yield Traits.of("".join(output["data"]["text/markdown"]), is_code=True)
    package = Path(rlcourse.__file__).parent
    for path in *handout.glob("*.py"), *package.glob("algorithms/*.py"):
        for part in path.read_text(encoding="utf-8", errors="replace").split("\n\n\n"):
            yield Traits.of(part, is_code=True)


def _mistakes(result: StudentResult) -> dict[str, frozenset[str]]:
    """The named mistakes of each answer, less those that any exercise can show."""
    return {
        f"{exercise.notebook}/{exercise.cell.removeprefix('test_')}": frozenset(named)
        for exercise in result.exercises
        if (named := {p.mistake for p in exercise.parts if p.mistake} - {*FAULTS.values()})
    }
