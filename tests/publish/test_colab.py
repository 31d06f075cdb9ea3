"""Released notebooks in a kernel that looks like Colab's, with the zip on a loopback server.

The kernel runs on $COLAB_PYTHON, an environment with Colab's versions, or else on this Python.
"""

import functools
import json
import os
import shutil
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nbformat
import pytest
from nbclient import NotebookClient
from traitlets.config import Config

from rlcourse.teach.grading.handout import with_colab_cell
from rlcourse.teach.publish.init import init
from tests.publish.courses import code, command, solve, unzipped

# What Colab has loaded before the first cell. `files.upload` gives each chosen file's bytes.
COLAB = """
import sys, types
colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
colab.files = types.SimpleNamespace(upload=lambda: {name: open(name, "rb").read() for name in %r})
"""
WHERE = "import rlcourse; print(rlcourse.__file__)"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A folder on a web server, with rl.zip in it. The course that made it knows the address."""
    folder, course = tmp_path_factory.mktemp("www"), tmp_path_factory.mktemp("course")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        init(course)
        with open(course / "nbgrader_config.py", "a", encoding="utf-8") as config:
            config.write(f'c.Publish.bundle = "http://127.0.0.1:{server.server_port}/rl.zip"\n')
        unzipped(course, folder, "--through=1", "hw2")
        yield folder, course
        server.shutdown()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs cells in an empty folder, and returns what each printed or raised."""
    python = os.environ.get("COLAB_PYTHON", sys.executable)
    spec = {"argv": [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]}
    (tmp_path / "kernels/colab").mkdir(parents=True)
    (tmp_path / "kernels/colab/kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "content").mkdir()

    def run(*sources):
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
        client = NotebookClient(notebook, kernel_name="colab", allow_errors=True, timeout=600)
        cells = client.execute(cwd=tmp_path / "content").cells
        return ["".join(map(words, cell.outputs)) for cell in cells]

    return run


def words(output):
    if output.output_type == "error":
        return f"RAISED {output.ename}: {output.evalue}"
    return output.get("text") or output.get("data", {}).get("text/plain", "")


def code_of(path):
    cells = nbformat.read(path, as_version=4).cells
    kept = (cell for cell in cells if "experiment" not in cell.metadata.get("tags", []))
    return [cell.source for cell in kept if cell.cell_type == "code"]


def test_a_lecture_fetches_the_course_and_runs_with_nothing_installed(served, run, tmp_path):
    lecture = code_of(next(served[0].glob("rl/lectures/*.ipynb")))
    live = "import rlcourse.notebook\nrlcourse.notebook.live = lambda: True"  # So sliders are made.
    _, first, again, _, *rest, where = run(
        COLAB % [], lecture[0], lecture[0], live, *lecture[1:], WHERE
    )
    assert first == again == "The course is ready.\n"
    assert [text for text in rest if "RAISED" in text] == []
    assert where.startswith(str(tmp_path / "content/course/rlcourse"))


def test_an_assignment_asks_for_the_zip_if_the_address_fails_and_checks_answers(
    served, run, tmp_path
):
    folder, course = served
    work = shutil.copy(folder / "rl/assignments/hw2_td/hw2_td.ipynb", tmp_path)
    solve(work, course / "solutions/hw2_td/hw2_td.ipynb")
    first, *rest = code_of(work)
    _, asked, *shown = run(COLAB % [str(folder / "rl.zip")], first.replace("/rl.zip", "/"), *rest)
    assert "The course is not at" in asked and asked.endswith("The course is ready.\n")
    assert "✓ td0" in "".join(shown) and "RAISED" not in "".join(shown)


def test_elsewhere_it_does_nothing_and_on_colab_a_wrong_file_is_named(served, run, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[code("a", "import rlcourse")])
    cell = with_colab_cell(notebook, Config(), "assignments/later").cells[0].source
    elsewhere, listing, _, nothing, _, old = run(
        cell,
        "import os; print(os.listdir())",
        COLAB % [],
        cell,
        COLAB % [str(served[0] / "rl.zip")],
        cell,
    )
    assert (elsewhere, listing) == ("", "[]\n")
    assert "That was no zip file" in nothing and "That zip has no assignments/later" in old


def test_an_address_must_be_one(course):
    with open(course / "nbgrader_config.py", "a", encoding="utf-8") as config:
        config.write('c.Publish.bundle = "example.org/rl.zip"\n')
    assert "c.Publish.bundle must start with https://" in command(course, "release").output
