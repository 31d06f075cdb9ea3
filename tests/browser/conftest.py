"""A headless browser, and JupyterLab servers started by `rlcourse lab`."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 180  # Seconds. Only a failing test waits this long.
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium: the one that $CHROMIUM names, or the one on PATH."""
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.fail("Install Chromium, or set CHROMIUM to the path of its program.")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


@dataclass
class Lab:
    base: str
    token: str
    env: dict  # by which a command finds this server

    def url(self, path=""):
        """The address of `path` on this server, such as "formgrader", which also logs in."""
        return f"{self.base}{path}?token={self.token}"


@pytest.fixture
def lab(tmp_path_factory):
    """`lab(folder)` runs `rlcourse lab` there until the test ends, and returns a Lab."""
    servers = []

    def start(folder: Path) -> Lab:
        home, token = tmp_path_factory.mktemp("jupyter"), secrets.token_hex()
        names = ["CONFIG_DIR", "DATA_DIR", "RUNTIME_DIR"]
        env = {f"JUPYTER_{name}": str(home / name) for name in names} | {"JUPYTER_TOKEN": token}
        options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
        with open(home / "log", "wb") as log:
            server = subprocess.Popen(
                [sys.executable, "-m", "rlcourse", "lab", *options],
                cwd=folder,
                env=os.environ | env,
                stdout=log,
                stderr=log,
            )
        servers.append(server)
        for _ in range(PATIENCE * 10):
            output = (home / "log").read_text(encoding="utf-8")
            for info in (home / "RUNTIME_DIR").glob("jpserver-*.json"):
                with suppress(ValueError):  # It may be half written.
                    return Lab(json.loads(info.read_text(encoding="utf-8"))["url"], token, env)
            if server.poll() is not None:
                break
            time.sleep(0.1)
        pytest.fail(f"JupyterLab did not start:\n{output}")

    yield start
    for server in servers:
        server.terminate()
        server.wait(PATIENCE)
