"""Code that loops, sleeps, crashes or hoards costs its own exercise and nothing else."""

import pytest

from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.settings import Grader
from tests.grading.classroom import Work, copy_course, rebuilt, results, said, scores

SWALLOW = "while True:\n    try:\n        while True: pass\n    except: pass"
THREADS = (
    "import _thread, time\n_thread.stack_size(2**16)\n"
    "for _ in range(200): _thread.start_new_thread(time.sleep, (60,))\ntime.sleep(60)"
)
WRITES = "for n in range(9): open(str(n), 'w').write('x' * 2**19)"
FILES = f"import time\n{WRITES}\ntime.sleep(60)"
HOARD = "while True: np.hoard.append(np.empty(10**5))"
NOISE = (
    "import os\nfor fd in range(3, 20):\n    try: os.write(fd, b'?' * 99)\n    except OSError: 0"
)

# id: (the body of the first answer, what the student is told)
IN_AN_ANSWER = {
    "bare except": (SWALLOW, "time limit of 0.5 seconds"),
    "sleep": ("import time\ntime.sleep(1000)", "time limit"),
    "endless printing": ("while True: print('x' * 1000)", "time limit"),
    "exit": ("exit()", "SystemExit"),
    "os._exit": ("import os\nos._exit(0)", "Python stopped"),
    "segfault": ("import ctypes\nctypes.string_at(0)", "Python stopped"),
    "interrupt": ("raise KeyboardInterrupt", "Python stopped"),
    "recursion": ("return total(xs)", "RecursionError"),
    "memory": ("return np.ones(10**9)", "MemoryError"),
    "hoarded memory": ("np.hoard = []\n" + HOARD, "lack of memory"),
    "files left behind": (WRITES + "\nreturn 0", ""),
    "threads": (THREADS, "over 64 threads"),
    "large file": ("open('f', 'wb').write(b'x' * 2**21)", "File too large"),
    "many files": (FILES, "over 4 MB"),
    "noise": (NOISE, "too odd to read"),
}
# id: lines above the first answer's definition
AT_TOP_LEVEL = {
    "top loop": SWALLOW,
    "top printing": "while True: print('x' * 1000)",
    "top much printing": "for _ in range(5000): print('x' * 1000)",
    "top hoard": "np.hoard = []\n" + HOARD,
    "top files": WRITES,
    "top exit": "exit()",
    "top crashes": "import os\n" + "os._exit(0)\n" * 200,
}


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    limits = {"seconds": 0.5, "memory_mb": 512, "disk_mb": 4}
    course = copy_course(released, tmp_path_factory.mktemp("runaway"), jobs=1, **limits)
    for student, (body, _) in IN_AN_ANSWER.items():
        Work(course).body("total", body).hand_in(student)
    for student, lines in AT_TOP_LEVEL.items():
        Work(course).prepend("total", lines).hand_in(student)
    work = Work(course).add("pick = max", "setup").body("largest", "return pick(xs)")
    work.body("total", IN_AN_ANSWER["os._exit"][0]).hand_in("helper")
    burn = "import time\nend = time.process_time() + 0.12\nwhile time.process_time() < end: pass\n"
    work = Work(course).body("total", burn + "return sum(xs)")
    work.body("largest", burn + "return max(xs)").body("spread", burn + "return abs(xs[0] - xs[2])")
    work.hand_in("slow")
    grade(course, "toy")
    return course, results(course)


@pytest.mark.parametrize("student", IN_AN_ANSWER)
def test_only_that_exercise_is_lost(graded, student):
    result = graded[1][student]
    assert scores(result) == [0, 2, 2], said(result)
    assert IN_AN_ANSWER[student][1] in said(result)


@pytest.mark.parametrize("student", AT_TOP_LEVEL)
def test_a_runaway_line_does_not_cost_the_definition_below_it(graded, student):
    assert scores(graded[1][student]) == [2, 2, 2], said(graded[1][student])
    assert len(rebuilt(graded[0], student)) < 30_000


def test_helpers_are_back_after_a_crash(graded):
    assert scores(graded[1]["helper"]) == [0, 2, 2]


def test_each_exercise_has_a_budget_of_its_own(graded):
    assert scores(graded[1]["slow"]) == [2, 2, 2]  # together they are over one budget
    assert Grader().seconds == 60
