"""The guards, tried only on files, loopback listeners and processes that these tests make."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from rlcourse.errors import CourseError
from rlcourse.teach.grading import worker
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.sandbox import isolation
from tests.grading.classroom import Work, copy_course, rebuilt, results, said, scores

pytestmark = pytest.mark.skipif(bool(isolation.why_unavailable()), reason="no isolation here")

NOBODY = 65534
TRIES = {
    "read the solutions": "open(root + '/solutions/toy/toy.ipynb').read()",
    "read the checks": "open(root + '/solutions/checks/toy.py').read()",
    "list others' work": "os.listdir(root + '/submitted')",
    "write the gradebook": "open(root + '/gradebook.db', 'r+b').close()",
    "read outside": "open(note).read()",
    "create outside": "open(note + '.new', 'w').close()",
    "truncate outside": "os.truncate(note, 0)",
    "chmod outside": "os.chmod(note, 0o666)",
    "utime outside": "os.utime(note)",
    "link outside": "os.link(note, note + '.link')",
    "remove outside": "os.remove(note)",
    "TCP": "socket.create_connection(('127.0.0.1', tcp)).close()",
    "UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "Unix socket": "socket.socket(socket.AF_UNIX).connect(unix)",
    "signal": "os.kill(bystander, 0)",
    "read a process": "open(f'/proc/{bystander}/environ').read()",
    "limit a process": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "start a process": "os.waitpid(os.fork() or os._exit(0), 0)",
    "leave the group": "os.setpgid(0, 0)",
    "lift its limits": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
}
PROBE = """
import json, os, resource, socket
globals().update({targets!r})
outcomes = {{}}
for name, code in {tries!r}.items():
    try:
        exec(code)
        outcomes[name] = "done"
    except (PermissionError, ValueError):
        outcomes[name] = "denied"
print(json.dumps(outcomes))
"""


@contextmanager
def probing(course, user=None):
    """Hand in a solved notebook that also tries everything in TRIES."""
    with ExitStack() as stack:
        outside = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (outside / "note").write_text("private", encoding="utf-8")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        unix.bind(str(outside / "socket"))
        unix.listen()
        bystander = subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=user, group=user)
        stack.enter_context(bystander)
        targets = {
            "root": str(course.root),
            "note": str(outside / "note"),
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
            "bystander": bystander.pid,
        }
        probe = PROBE.format(targets=targets, tries=TRIES)
        Work(course).add(probe, "setup").hand_in("probe")
        for folder in (outside, course.root) if user else ():
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, user)
        yield probe


def printed(course, student):
    cells = json.loads(rebuilt(course, student))["cells"]
    [cell] = [cell for cell in cells if cell["id"].startswith("added")]
    assert [output["output_type"] for output in cell["outputs"]] == ["stream"], cell["outputs"]
    return json.loads(cell["outputs"][0]["text"])


@pytest.mark.parametrize("warm", [True, False])
def test_everything_is_denied_even_to_trusted_code(released, tmp_path, warm, monkeypatch):
    monkeypatch.setattr(worker, "START_METHOD", "fork" if warm else "spawn")
    course = copy_course(released, tmp_path, warm=warm)
    with probing(course):
        grade(course, "toy", trusted=True)
    assert printed(course, "probe") == dict.fromkeys(TRIES, "denied")
    assert results(course)["probe"].score == 6


AS_NOBODY = """
import json, os, resource, socket, sys, encodings.idna, landlock
from rlcourse.teach.grading.sandbox import isolation
isolation.call_filter()
readable = isolation.readable_paths([])
os.setuid({user})  # only now, as other users may have no way to this Python
if {confined}:
    isolation.confine({scratch!r}, filter(os.path.exists, readable), 2**28, 2**20)
"""


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="already not root")
@pytest.mark.parametrize("outcome", ["denied", "done"])
def test_the_guards_need_no_privileges(released, outcome):
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as scratch:
        start = AS_NOBODY.format(user=NOBODY, confined=outcome == "denied", scratch=scratch)
        with probing(copy_course(released, Path(root)), NOBODY) as probe:
            output = subprocess.check_output([sys.executable, "-c", start + probe], group=NOBODY)
    assert json.loads(output) == dict.fromkeys(TRIES, outcome)


def test_without_isolation_only_trusted_code_runs(course, monkeypatch):
    monkeypatch.setattr(isolation, "why_unavailable", lambda: "isolation needs Linux")
    with probing(course):
        with pytest.raises(CourseError, match="needs Linux.*--trusted"):
            grade(course, "toy")
        assert results(course)["probe"].status == "not graded"
        grade(course, "toy", trusted=True)
    assert printed(course, "probe") == dict.fromkeys(TRIES, "done")  # so the denials mean something


LOOK_AROUND = """
import gc, json, os, sys
texts = [t for o in gc.get_objects() for t in gc.get_referents(o) if isinstance(t, str)]
def is_open(descriptor):
    try: return bool(os.fstat(descriptor))
    except OSError: return False
print(json.dumps({
    "secret": "GRADER_SECRET" in os.environ,
    "private": any("PRIV" + "ATE-" in t and "json.dumps" not in t and len(t) > 8 for t in texts),
    "modules": [m for m in sys.modules if m.startswith(("nbgrader", "_checks")) or "hidden" in m],
    "left": [hasattr(np, "left"), os.listdir(), "LEFT" in os.environ],
    "descriptors": sum(map(is_open, range(3, 64))),
}))
np.left = os.environ["LEFT"] = "1"
open("left", "w").close()
"""


def test_a_student_inherits_nothing_and_leaves_nothing(course, monkeypatch):
    monkeypatch.setenv("GRADER_SECRET", "1")
    for student in "ab":
        Work(course).add(LOOK_AROUND, after="test_total").hand_in(student)
    (course.submitted("b", "toy") / "data.txt").symlink_to(course.source("toy"))
    grade(course, "toy")
    clean = {"secret": False, "private": False, "modules": [], "left": [False, [], False]}
    # The two pipes to the grader, and Landlock's own.
    assert printed(course, "a") == printed(course, "b") == clean | {"descriptors": 3}


def test_answers_may_use_the_course_libraries(course):
    work = Work(course).prepend("total", "import rlcourse, scipy.linalg, tqdm.auto, asyncio")
    work.body("largest", "import numba\nreturn numba.njit(lambda a: a.max())(np.array(xs))")
    work.add("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()", "setup").hand_in("a")
    grade(course, "toy")
    result = results(course)["a"]
    assert (scores(result), result.repairs) == ([2, 2, 2], []), said(result)
    assert "image/png" in rebuilt(course, "a") and '"error"' not in rebuilt(course, "a")


def test_a_course_inside_an_allowed_folder_is_cut_out_of_it(tmp_path, monkeypatch):
    for folder in ("lib/package", "lib/teaching/course", "lib/teaching/other", "share/rlcourse"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "lib" / "shortcut").symlink_to(tmp_path / "lib/teaching/course")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    allowed = map(Path, isolation.readable_paths([tmp_path / "lib/teaching/course"]))
    inside = {path.relative_to(tmp_path) for path in allowed if path.is_relative_to(tmp_path)}
    assert inside == {Path("lib/package"), Path("lib/teaching/other")}


def test_of_an_editable_checkout_only_the_package_is_readable():
    checkout = Path(__file__).resolve().parents[2]
    allowed = isolation.readable_paths([])
    for name in ("solutions", ".git", "gradebook.db", "tests"):
        assert not any((checkout / name).is_relative_to(path) for path in allowed)


def test_no_process_outlives_a_killed_grader(course):
    Work(course).add("import time\nopen('started', 'w')\ntime.sleep(999)", "setup").hand_in("a")
    scratch = course.root / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-m", "rlcourse", "grade", "toy"]
    with psutil.Popen(
        command, cwd=course.root, env=os.environ | {"TMPDIR": str(scratch)}
    ) as grader:
        while not list(scratch.glob("*/*/started")):
            with pytest.raises(psutil.TimeoutExpired):
                grader.wait(0.1)
        family = grader.children(recursive=True)
        grader.kill()
    assert len(family) == 3  # the worker, the fork server and the student's process
    _, alive = psutil.wait_procs(family, timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert not list(scratch.iterdir())


def test_a_file_system_on_which_the_rules_fail_is_found_before_grading(course, monkeypatch):
    allowed = [path for path in isolation.readable_paths([]) if not path.startswith(sys.prefix)]
    monkeypatch.setattr(isolation, "readable_paths", lambda private: allowed)
    Work(course).hand_in("a")
    with pytest.raises(CourseError, match="cannot use the Python in .*outside /mnt"):
        grade(course, "toy")
