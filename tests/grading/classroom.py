"""A small course for the tests, and the means to hand work in to it.

`toy` has three exercises of 2 points with hidden checks, and a written answer of 1 point.
`plain` has two exercises of 2 points with ordinary assert cells.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.results import load_results

REPOSITORY = Path(__file__).parents[2]
BODIES = {"total": "np.sum(xs)", "largest": "max(xs)", "spread": "abs(xs[0] - xs[-1])"}
CHECKS = """
from rlcourse.checks.reply import Wrong
from rlcourse.teach.judging.exercise import Exercise

def exercise(name, expected):  # PRIVATE-CHECK
    checks = Exercise(name, "01_review.ipynb#Policy")
    for part, xs in (("small", [1, 5, 2]), ("large", [30, 90, 10])):
        @checks.part(part, 1)
        def test(answer, rng, xs=xs):
            if answer.call(xs) != expected(xs):
                raise Wrong("That is not it.")
    return checks

total = exercise("total", sum)
largest = exercise("largest", max)
spread = exercise("spread", lambda xs: abs(xs[0] - xs[-1]))
"""


def labelled(new_cell, name, source, **labels):
    defaults = {"grade": False, "solution": False, "locked": False, "task": False}
    cell = new_cell(source, id=f"id-{name}")
    cell.metadata.nbgrader = {"grade_id": name, "schema_version": 3, **defaults, **labels}
    return cell


def exercise_cells(name, visible, hidden):
    solution = f"    ### BEGIN SOLUTION\n    return {BODIES[name]}  # PRIVATE-SOLUTION\n"
    answer = f"def {name}(xs):\n{solution}    ### END SOLUTION"
    test = f"{visible}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return [
        labelled(new_markdown_cell, f"about_{name}", f"Write `{name}`.", locked=True),
        labelled(new_code_cell, name, answer, solution=True),
        labelled(new_code_cell, f"test_{name}", test, grade=True, locked=True, points=2),
    ]


def make_course(root):
    imports = "import numpy as np\nfrom rlcourse.checks import check"
    setup = labelled(new_code_cell, "setup", imports, locked=True)
    toy = [setup]
    for name in BODIES:
        marks = f'from rlcourse.teach.hidden import marks\nmarks("{name}")'
        toy += exercise_cells(name, f'check("{name}")', marks)
    toy += [
        labelled(new_markdown_cell, "question", "Why?", locked=True),
        labelled(new_markdown_cell, "why", "PRIVATE-ESSAY", grade=True, solution=True, points=1),
        labelled(new_code_cell, "experiment", "while True: pass", locked=True),
    ]
    toy[-1].metadata.tags = ["experiment"]
    plain = [
        setup,
        *exercise_cells("total", "assert total([0]) == 0", "assert total([3, 4]) == 7  # PRIVATE"),
        *exercise_cells("largest", "largest([0])", "np.isclose(abs(largest([3, 4]) - 4), 0)"),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for name, cells in {"toy": toy, "plain": plain}.items():
        (root / "solutions" / name).mkdir(parents=True)
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, root / "solutions" / name / f"{name}.ipynb")
    (root / "solutions" / "checks").mkdir()
    (root / "solutions" / "checks" / "toy.py").write_text(CHECKS, encoding="utf-8")
    shutil.copy(REPOSITORY / "nbgrader_config.py", root)
    return Course.find(root)


def copy_course(course, root, **settings):
    """A copy of a course with these settings of the grader."""
    shutil.copytree(course.root, root, dirs_exist_ok=True)
    lines = (f"c.Grader.{name} = {value!r}" for name, value in settings.items())
    return configure(Course.find(root), *lines)


def right(name):
    return f"def {name}(xs):\n    return {BODIES[name]}"


class Work:
    """A student's notebook. Each edit returns it, so that edits can be chained."""

    def __init__(self, course, assignment="toy", solved=True):
        self.course, self.assignment = course, assignment
        self.notebook = json.loads(course.released(assignment).read_bytes())
        self.cells = self.notebook["cells"]
        for cell in self.cells:
            name = cell["id"].removeprefix("id-")
            cell["source"] = right(name) if solved and name in BODIES else "".join(cell["source"])

    def place(self, name):
        return [cell["id"] for cell in self.cells].index(f"id-{name}")

    def cell(self, name):
        return self.cells[self.place(name)]

    def write(self, name, source):
        self.cell(name)["source"] = source
        return self

    def prepend(self, name, lines):
        return self.write(name, f"{lines}\n{self.cell(name)['source']}")

    def body(self, name, lines):
        indented = "".join(f"\n    {line}" for line in lines.splitlines())
        return self.write(name, f"def {name}(xs):{indented}")

    def add(self, source, after, kind="code"):
        cell = {"cell_type": kind, "id": f"new-{len(self.cells)}", "metadata": {}, "source": source}
        self.cells.insert(self.place(after) + 1, cell)
        return self

    def copy(self, name, source=None):
        cell = self.cell(name) | {"id": f"copy-{len(self.cells)}"}
        self.cells.insert(self.place(name) + 1, cell | {"source": source or cell["source"]})
        return self

    def delete(self, *names):
        for name in names:
            del self.cells[self.place(name)]
        return self

    def move(self, name, before):
        cell = self.cells.pop(self.place(name))
        self.cells.insert(self.place(before), cell)
        return self

    def each(self, **fields):
        for cell in self.cells:
            cell.update(fields)
        return self

    def bytes(self):
        return json.dumps(self.notebook, indent=1).encode()

    def hand_in(self, student):
        hand_in(self.course, student, {f"{self.assignment}.ipynb": self.bytes()}, self.assignment)


def hand_in(course, student, files, assignment="toy"):
    folder = course.submitted(student, assignment)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def results(course, assignment="toy"):
    return {result.student_id: result for result in load_results(course, assignment)}


def scores(result):
    return [exercise.score for exercise in result.exercises if not exercise.manual]


def said(result):
    """All that a result tells the student."""
    messages = [part.message for exercise in result.exercises for part in exercise.parts]
    return " ".join([result.reason, *result.repairs, *messages])


def rebuilt(course, student, assignment="toy"):
    path = course.autograded(student, assignment) / f"{assignment}.ipynb"
    return path.read_text(encoding="utf-8")


def mark(course, student, cell, points, comment=None):
    """What the formgrader does."""
    with course.gradebook() as book:
        row = book.find_grade(cell, "toy", "toy", student)
        row.manual_score, row.needs_manual_grade = points, False
        if comment:
            book.find_comment(cell, "toy", "toy", student).manual_comment = comment
        book.db.commit()


def edit_source(course, edit, assignment="toy"):
    notebook = nbformat.read(course.source(assignment), 4)
    edit(notebook.cells)
    nbformat.write(notebook, course.source(assignment))


def answer(name, source, **labels):
    return labelled(new_code_cell, name, source, solution=True, **labels)


def asserts(name, source, points=1):
    return labelled(new_code_cell, name, source, grade=True, locked=True, points=points)


def given(name, source):
    return labelled(new_code_cell, name, source, locked=True)


def write_source(course, assignment, cells, notebook=""):
    path = course.source(assignment, notebook)
    path.parent.mkdir(exist_ok=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def configure(course, *lines):
    with (course.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.writelines(f"{line}\n" for line in lines)
    return Course.find(course.root)


def command(folder, *arguments, fails=False, **options):
    """The output of `python -m ARGUMENTS`."""
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True, **options
    )
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr
