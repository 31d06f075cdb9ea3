"""A runaway is waited for once, and only as long as a mark could depend on it."""

import pytest
from nbformat.v4 import new_code_cell

from rlcourse.teach.grading import runner, settings
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.job import GradingJob
from rlcourse.teach.grading.needs import Needs
from rlcourse.teach.grading.sandbox import session
from rlcourse.teach.grading.settings import Grader
from rlcourse.teach.grading.template import Slot, load_templates
from tests.grading.classroom import Work, asserts, results, said, scores

TRAIN = "def train(n):\n    v = np.zeros(n) * gamma\n    return v\n"
# The cell above a statement, the statement, the test below it, and whether the test may need it.
STATEMENTS = [
    (TRAIN, "v = train(10**9)", "assert train(1) == 0", False),
    (TRAIN, "v = train(10**9)", "v = train(1)\nassert v == 0", False),
    (TRAIN, "for _ in range(9): print(train(10**9))", "assert train(1) == 0", False),
    (TRAIN, "get_ipython().run_line_magic('timeit', 'train(9)')", "assert train(1) == 0", False),
    (TRAIN, "v = train(10**9)", "assert v[0] == 0", True),
    (TRAIN, "gamma = train(10**9)", "assert train(1) == 0", True),
    (TRAIN, "get_ipython().run_line_magic('time', 'v = train(9)')", "assert v[0] == 0", True),
    (TRAIN, "np.save('v', train(10**9))", "assert np.load('v.npy')[0] == 0", True),
    (TRAIN, "train(10**9)", "assert _[0] == 0", True),
    (TRAIN, "v = train(10**9)", "assert globals()['v'][0] == 0", True),
    ("q = {}\ndef fill():\n    q[0] = 1", "fill()", "assert q", True),
    ("q = {}\nalias = q", "alias[0] = slow()", "assert q", True),
    ("def fill():\n    global q\n    q = 1", "fill()", "assert q", True),
    ("q = 0\ndef fill():\n    global q\n    q = 1", "fill()", "assert q", True),
    ("import matplotlib.pyplot as plt", "plt.plot(slow())", "assert plt.gca().lines", True),
]


@pytest.mark.parametrize("above, statement, test, needed", STATEMENTS)
def test_which_statements_a_test_may_depend_on(above, statement, test, needed):
    own, check = new_code_cell(f"{above}\n{statement}"), asserts("test", test)
    setup = new_code_cell("import numpy as np\ngamma = 0.9")
    cells = [(setup, None), (own, None), (check, Slot(check, test))]
    assert Needs(cells, has_task=False).includes(own.id, statement) == needed
    assert Needs(cells, has_task=True).includes(own.id, statement)


@pytest.fixture
def spent(course, monkeypatch):
    """Grades work in this process. Gives its scores, what it is told, and each long wait."""
    monkeypatch.setattr(session, "PATIENCE_SECONDS", 0.2)
    budgets, give = [], runner.Allowance.budget
    monkeypatch.setattr(
        runner.Allowance, "budget", lambda a: budgets.append(give(a)) or budgets[-1]
    )

    def spent(work, **limits):
        work.hand_in("a")
        templates = load_templates(course, work.assignment)
        job = GradingJob(course, templates, Grader(**limits).sandbox(course, templates))
        record = job.grade("a").record
        job.sandbox.launcher.close()
        marks = [mark for mark in record.marks if not mark["manual"]]
        timed_out = sum(budget.left < 0 for budget in budgets)
        return [mark["score"] for mark in marks], f"{record.repairs} {marks}", timed_out

    return spent


NEVER_ZERO = "x = 1\nwhile x:\n    x = x % 5 + 1"


def test_a_call_that_no_test_needs_is_cut_short_and_one_that_it_needs_is_not(course, spent):
    work = Work(course).add("import time\nrun = time.sleep(50)", "total")
    work.add("first = time.sleep(0.5) or 0", "test_total")
    marks, told, timed_out = spent(work.body("largest", "return max(xs) + first"))
    assert (marks, timed_out) == ([2, 2, 2], 0)


@pytest.mark.parametrize("assignment", ["toy", "plain"])
def test_an_endless_answer_uses_up_one_limit_though_it_is_called_and_run_again(
    course, spent, assignment, monkeypatch
):
    monkeypatch.setattr("rlcourse.teach.grading.examine.PATIENCE_SECONDS", 0.2)
    work = Work(course, assignment).body("total", NEVER_ZERO).add("sum = 0\ntotal([1])", "total")
    marks, told, timed_out = spent(work, seconds=0.8)
    assert (marks[:2], timed_out) == ([0, 2], 1), told


@pytest.mark.parametrize(
    "assignment, body",
    [
        ("plain", "i = 0\nwhile i < 3:\n    print(xs)"),
        ("plain", "while True:\n    try: xs.pop()\n    except: pass"),
        ("toy", "done = False\nwhile not done:\n    finished = True"),
    ],
)
def test_a_loop_with_no_way_out_is_not_waited_for(course, spent, assignment, body):
    marks, told, timed_out = spent(Work(course, assignment).body("total", body))
    assert (marks[:2], timed_out) == ([0, 2], 0) and "no way to end" in told


def test_a_slow_loop_that_an_error_ends_is_left_to_run(course, spent):
    helper = "import time\ndef wait(end):\n    while True:\n        1 / (time.process_time() < end)"
    caught = "try:\n    wait(time.process_time() + 1.5)\nexcept ZeroDivisionError:\n    first = 0"
    work = Work(course).add(helper, "setup").prepend("total", caught)
    assert spent(work.body("largest", "return max(xs) + first"))[0] == [2, 2, 2]


def test_all_of_a_students_time_can_be_limited(course, spent, monkeypatch):
    monkeypatch.setattr(runner, "PATIENCE_SECONDS", 0.3)
    work = Work(course, "plain").body("total", NEVER_ZERO).body("largest", NEVER_ZERO)
    _, told, _ = spent(work, total_seconds=1)
    assert "time limit of 0.3 seconds" in told


def test_the_limits_fit_a_container(course, tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text(str(768 * 2**20), encoding="ascii")
    monkeypatch.setattr(settings, "CGROUP_LIMITS", [tmp_path / "memory.max"])
    assert (Grader().limits.memory_mb, Grader().workers) == (418, 1)
    work = Work(course).body("total", "hoard = []\nwhile hoard is not None: hoard += [0] * 10**6")
    work.body("largest", "import numba, matplotlib.pyplot\nreturn max(xs)").hand_in("a")
    grade(course, "toy")
    result = results(course)["a"]
    assert scores(result) == [0, 2, 2] and "emory" in said(result)
    (tmp_path / "memory.max").write_text("max\n", encoding="ascii")
    assert (Grader().limits.memory_mb, Grader(container_mb=768).limits.memory_mb) == (2048, 418)
