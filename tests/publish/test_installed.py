"""The project and its student edition, installed away from the checkout.

To be quick, each new environment borrows this one's libraries. It cannot see the checkout.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import nbformat
import pytest

from rlcourse.teach.publish.init import CONTENTS, PACKAGE
from rlcourse.teach.publish.package import TEACH_ONLY
from tests.publish.courses import contents, solve

CLUTTER = shutil.ignore_patterns(".*", "__pycache__")


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


class Environment:
    def __init__(self, prefix, requirement):
        venv.create(prefix, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", vars={"base": prefix})
        self.prefix, self.scripts, self.packages = prefix, paths["scripts"], Path(paths["purelib"])
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
        self.run("python", "-m", "pip", "install", *offline, requirement)

    def run(self, program, *arguments, cwd=None, status=0):
        env = os.environ | {
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
            "JUPYTER_PATH": str(Path(sys.prefix, "share/jupyter")),
            "PYTHONPATH": "",
        }
        program = shutil.which(program, path=self.scripts)
        return run(program, *arguments, cwd=cwd or self.prefix, env=env, status=status)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the project as it is on disk."""
    root = tmp_path_factory.mktemp("repository")
    for name in (*CONTENTS, "rlcourse", "pyproject.toml", "README.md", ".gitignore"):
        if (PACKAGE.parent / name).is_dir():
            shutil.copytree(PACKAGE.parent / name, root / name, ignore=CLUTTER)
        else:
            shutil.copy(PACKAGE.parent / name, root)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *step, cwd=root)
    return root


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", dist, cwd=repository)
    (wheel,) = dist.glob("*.whl")
    return Environment(tmp_path_factory.mktemp("wheel"), wheel)


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("git"), f"git+{repository.as_uri()}")


@pytest.fixture
def course(from_wheel, tmp_path):
    from_wheel.run("rlcourse", "init", tmp_path / "course")
    return tmp_path / "course"


@pytest.mark.parametrize("install", ["from_wheel", "from_git"])
def test_init(request, install, repository, tmp_path):
    installed = request.getfixturevalue(install)
    where = installed.run("python", "-c", "import rlcourse; print(rlcourse.__file__)")
    assert Path(where.strip()).is_relative_to(installed.packages)
    assert not list(installed.packages.rglob("*.ipynb"))
    installed.run("rlcourse", "init", tmp_path / "course")
    expected = {n: data for n, data in contents(repository).items() if n.startswith(CONTENTS)}
    assert {n: d for n, d in contents(tmp_path / "course").items() if n[0] != "."} == expected


def test_a_wheel_and_git_install_the_same_files(from_wheel, from_git):
    def files(installed):
        found = contents(installed.prefix).items()
        return {name: data for name, data in found if "/rlcourse/" in name and ".pyc" not in name}

    assert len(files(from_wheel)) > 100 and files(from_wheel) == files(from_git)


def test_demo(from_git, tmp_path):
    from_git.run("rlcourse", "demo", "--students=3", cwd=tmp_path)
    assert "auto_score" in (tmp_path / "demo/grades.csv").read_text(encoding="utf-8-sig")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux isolates graded code.")
def test_graded_code_cannot_read_the_installed_solutions(from_wheel, course):
    installed = from_wheel.prefix / "share/rlcourse/solutions/hw2_td/hw2_td.ipynb"
    assert installed.is_file()
    from_wheel.run("rlcourse", "release", "hw2_td", cwd=course)
    notebook = nbformat.read(course / "release/hw2_td/hw2_td.ipynb", as_version=4)
    (cell,) = (c for c in notebook.cells if "def td0(" in c.source and c.cell_type == "code")
    cell.source = f"""
try:
    open({str(installed)!r}).close()
    print("outcome:", "read")
except PermissionError:
    print("outcome:", "refused")
"""
    (course / "submitted/s001/hw2_td").mkdir(parents=True)
    nbformat.write(notebook, course / "submitted/s001/hw2_td/hw2_td.ipynb")
    from_wheel.run("rlcourse", "grade", "hw2_td", cwd=course)
    graded = course / "autograded/s001/hw2_td/hw2_td.ipynb"
    assert "outcome: refused" in graded.read_text(encoding="utf-8")


def test_the_bundle_installs_and_runs_by_itself(from_wheel, course, tmp_path):
    from_wheel.run("rlcourse", "bundle", tmp_path / "rl.zip", "hw2_td", cwd=course)
    shutil.unpack_archive(tmp_path / "rl.zip", tmp_path)
    student = Environment(tmp_path / "student", tmp_path / "rl")
    # Hide what a student may lack: the grader's libraries, which the edition does not install.
    for name in TEACH_ONLY:
        (student.packages / f"{name}.py").write_text("raise ImportError", encoding="utf-8")
    assert "grade " not in student.run("rlcourse", "--help")

    lecture = tmp_path / "rl/lectures/01_review.ipynb"
    student.run("python", "-m", "nbconvert", "--execute", "--to=notebook", "--inplace", lecture)
    notebook = tmp_path / "rl/assignments/hw2_td/hw2_td.ipynb"
    assert "td0" in student.run("rlcourse", "check", notebook, status=1)
    solve(notebook, course / "solutions/hw2_td/hw2_td.ipynb")
    assert "td0" in student.run("rlcourse", "check", notebook)
