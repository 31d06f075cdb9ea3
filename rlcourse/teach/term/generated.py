"""A generated class: distinct submissions made from an assignment's sample answers."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rlcourse.teach.course import Course
from rlcourse.teach.grading.template import load_template
from rlcourse.teach.judging.judge import sample_answers

Cells = list[dict[str, Any]]


@dataclass(frozen=True)
class Generated:
    """One synthetic student. `correct` says which answers deserve full marks."""

    student_id: str
    first_name: str
    last_name: str
    files: dict[str, bytes]
    damage: str | None
    correct: dict[str, bool]


def submissions(
    course: Course, assignment: str, n: int, seed: int = 0, damaged: float = 0.0
) -> Iterator[Generated]:
    """Yield `n` students' work, of which a share `damaged` is damaged, in each way in turn."""
    released = load_template(course, assignment).released
    samples = sample_answers(course.root, assignment)
    rng = random.Random(seed)
    kinds = [*CELL_DAMAGE, *FILE_DAMAGE]
    rng.shuffle(kinds)
    kinds.sort(key=lambda kind: kind != "cut short")  # even a small class has an unreadable one
    unlucky = rng.sample(range(1, n + 1), round(damaged * n))
    damages = {number: kinds[turn % len(kinds)] for turn, number in enumerate(unlucky)}
    for number in range(1, n + 1):
        notebook, correct, skill = json.loads(json.dumps(released)), {}, rng.uniform(0.4, 1.0)
        for cell in _with_label(notebook["cells"], "solution"):
            name = cell["metadata"]["nbgrader"]["grade_id"]
            if name in samples:
                right = rng.random() < skill
                pool = [s for s in samples[name] if (s.correct if right else s.mistake)]
                # Some mistakes are far more common than others, as in a real class.
                pool = pool or samples[name]
                [sample] = rng.choices(pool, [1 / (1 + rank) for rank in range(len(pool))])
                cell["source"] = f"# Student {number:03}\n{sample.source}"
                correct[name] = sample.correct
            elif cell["cell_type"] == "markdown" and rng.random() < 0.8:
                cell["source"] = f"A generated answer by Student {number:03}, with $\\alpha < 1$."
        damage = damages.get(number)
        if damage in CELL_DAMAGE:
            CELL_DAMAGE[damage](notebook["cells"], rng)
        files = {f"{assignment}.ipynb": json.dumps(notebook, indent=1).encode()}
        if damage in FILE_DAMAGE:
            files = dict([FILE_DAMAGE[damage](*files.popitem())])
        yield Generated(f"student{number:03}", "Student", f"{number:03}", files, damage, correct)


def write_class(
    course: Course, assignment: str, n: int, seed: int = 0, damaged: float = 0.0
) -> None:
    """Write a generated class straight into `submitted/`."""
    for student in submissions(course, assignment, n, seed, damaged):
        folder = course.submitted(student.student_id, assignment)
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in student.files.items():
            (folder / name).write_bytes(content)


def _with_label(cells: Cells, label: str) -> Cells:
    return [cell for cell in cells if cell["metadata"].get("nbgrader", {}).get(label)]


def _code(cells: Cells) -> Cells:
    return [cell for cell in cells if cell["cell_type"] == "code"]


def _copy_a_cell(cells: Cells, rng: random.Random) -> None:
    cell = rng.choice(_code(cells))
    cells.insert(cells.index(cell) + 1, cell | {"id": f"copy-{rng.getrandbits(32)}"})


def _delete_a_test(cells: Cells, rng: random.Random) -> None:
    if tests := _code(_with_label(cells, "grade")):
        cells.remove(rng.choice(tests))


def _move_a_test_up(cells: Cells, rng: random.Random) -> None:
    if tests := _code(_with_label(cells, "grade")):
        cells.insert(0, cells.pop(cells.index(rng.choice(tests))))


def _strip_metadata(cells: Cells, rng: random.Random) -> None:
    for cell in cells:
        cell.update(metadata={}, id=f"new-{rng.getrandbits(32)}")


def _add_colab_lines(cells: Cells, rng: random.Random) -> None:
    if answers := _code(_with_label(cells, "solution")):
        cell = rng.choice(answers)
        cell["source"] = f"%pip install numpy\nfrom google.colab import drive\n{cell['source']}"


def _add_a_crash(cells: Cells, rng: random.Random) -> None:
    cell: dict[str, Any] = {"cell_type": "code", "id": f"crash-{rng.getrandbits(32)}"}
    cell |= {
        "source": "import os\nos._exit(0)",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    cells.insert(cells.index(rng.choice(_code(cells))), cell)


# None of these should cost a mark.
CELL_DAMAGE: dict[str, Callable[[Cells, random.Random], None]] = {
    "copied cell": _copy_a_cell,
    "deleted test": _delete_a_test,
    "moved test": _move_a_test_up,
    "stripped metadata": _strip_metadata,
    "Colab lines": _add_colab_lines,
    "crash": _add_a_crash,
}
# Only "cut short" should.
FILE_DAMAGE: dict[str, Callable[[str, bytes], tuple[str, bytes]]] = {
    "renamed": lambda name, content: (name.replace(".ipynb", " (1).ipynb"), content),
    "BOM": lambda name, content: (name, b"\xef\xbb\xbf" + content),
    "CRLF": lambda name, content: (name, content.replace(b"\n", b"\r\n")),
    "cut short": lambda name, content: (name, content[: len(content) // 2]),
}
