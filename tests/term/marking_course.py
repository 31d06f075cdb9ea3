"""A course whose one assignment has a rubric, a task in a second notebook, and a graded class."""

import json

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rlcourse.teach.course import CONFIG_FILE, Course
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from rlcourse.teach.term.marking.sitting import answer_request
from tests.term.small_course import REPOSITORY, cell, exercise

ESSAY, WHY, TASK = "essay", "essay/why", "project/plot"
MODEL = "Because it bootstraps from the greedy action."
ASKING = """Why is Q-learning off-policy?

BEGIN MARK SCHEME
- (1) Names the maximum.
- (2) Says that the behaviour
  differs from the target.
- (-0.5) Confuses it with Sarsa.

Be generous about notation.
END MARK SCHEME"""


def make_class(root, size):
    task = cell(new_markdown_cell, "plot", "Print a curve.", points=2)
    task.source += "\n\nBEGIN MARK SCHEME\nAny curve will do.\nEND MARK SCHEME"
    task.metadata.nbgrader.update(grade=False, task=True)
    notebooks = {
        "essay": [
            *exercise("double", 2, 5),
            cell(new_markdown_cell, "ask", ASKING),
            cell(new_markdown_cell, "why", MODEL, points=3, solution=True),
            cell(new_code_cell, "thoughts", "anything = 1", solution=True),
        ],
        "project": [task],
    }
    (root / "solutions" / ESSAY).mkdir(parents=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for name, cells in notebooks.items():
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, root / "solutions" / ESSAY / f"{name}.ipynb")
    (root / CONFIG_FILE).write_bytes((REPOSITORY / CONFIG_FILE).read_bytes())
    course = Course.find(root)
    release(course)
    for n in range(1, size + 1):
        hand_in(course, f"s{n:02}", f"Text {n}: $\\max_a Q$ <script>window.ran=1</script>")
    grade(course, ESSAY, jobs=1, trusted=True)
    return course


def hand_in(course, student, why, factor=2):
    own = {"double": f"def double(x):\n    return {factor} * x", "why": why, "thoughts": "fun = 1"}
    folder = course.submitted(student, ESSAY)
    folder.mkdir(parents=True, exist_ok=True)
    for name in "essay", "project":
        notebook = json.loads(course.released(ESSAY, name).read_bytes())
        for entry in notebook["cells"]:
            entry["source"] = own.get(entry["id"], entry["source"])
        if name == "project":
            notebook["cells"].append(new_code_cell("print('cur' + 've')", id="mine"))
        (folder / f"{name}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")


def edit_source(course, old, new):
    path = course.source(ESSAY)
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


class Tab:
    """Asks what the page would."""

    def __init__(self, course, name, question=WHY):
        self.course, self.name, self.question, self.answer = course, name, question, None
        self.start = answer_request(course, ESSAY, "start", {})

    def ask(self, action, **fields):
        request = {"tab": self.name, "marker": self.name, "question": self.question}
        request["answer"] = self.answer and self.answer["id"]
        self.reply = answer_request(self.course, ESSAY, action, request | fields)
        self.answer = self.reply.get("answer", self.reply.get("state", self.answer))
        return self.reply

    def next(self):
        return self.ask("next")["answer"]

    def item(self, n):
        return self.reply["rubric"][n - 1]["id"]

    def save(self, **fields):
        seen = {key: self.answer[key] for key in ("text", "version")}
        return self.ask("save", **seen | fields)

    def mark(self, *items, score=None, **fields):
        return self.save(mark={"items": [*map(self.item, items)], "score": score}, **fields)
