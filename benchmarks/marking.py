"""The marking page with 250 students: from the key press to the next answer on the screen."""

import os
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from jupyter_server.serverapp import list_running_servers
from playwright.sync_api import sync_playwright

from rlcourse.teach.course import Course
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from rlcourse.teach.publish.demo import ASSIGNMENT
from rlcourse.teach.publish.init import init
from rlcourse.teach.term.generated import write_class

# Ticks an item and moves on at once, so the time includes the save. It ends at the next frame.
MARK_ONE = """() => new Promise((done) => {
    const start = performance.now();
    const painted = () => requestAnimationFrame(() => done((performance.now() - start) / 1000));
    new MutationObserver(painted).observe(document.getElementById("script"), {attributes: true});
    for (const key of "1n") document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
})"""  # noqa: E501


def measure(peers: bool, students: int = 250, answers: int = 100) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        init(Path(folder, "course"))
        course = Course.find(Path(folder, "course"))
        release(course, ASSIGNMENT)
        write_class(course, ASSIGNMENT, students)
        grade(course, ASSIGNMENT, trusted=True)
        seconds = time_marking(course, Path(folder), answers)
    return {
        "students": students,
        "next_answer_median_seconds": statistics.median(seconds),
        "next_answer_slowest_seconds": max(seconds),
    }


def time_marking(course: Course, scratch: Path, answers: int) -> list[float]:
    token, runtime = secrets.token_hex(), scratch / "runtime"
    env = {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": runtime, "JUPYTER_DATA_DIR": scratch}
    options = "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"
    server = subprocess.Popen(
        [sys.executable, "-m", "rlcourse", "mark", ASSIGNMENT, *options],
        cwd=course.root,
        env=os.environ | {name: str(value) for name, value in env.items()},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not (running := list(list_running_servers(str(runtime)))):
            if server.poll() is not None:
                raise RuntimeError("`rlcourse mark` did not start a server.")
            time.sleep(0.2)
        with sync_playwright() as playwright:
            program = os.environ.get("CHROMIUM") or shutil.which("chromium")
            page = playwright.chromium.launch(executable_path=program).new_page()
            page.goto(f"{running[0]['url']}?token={token}")
            page.wait_for_selector("#script")
            return [page.evaluate(MARK_ONE) for _ in range(answers)]
    finally:
        server.terminate()
        server.wait()
