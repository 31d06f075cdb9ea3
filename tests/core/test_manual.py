import functools
import re
from pathlib import Path

import matplotlib.pyplot as plt

import rlcourse as rl
from rlcourse.teach.judging import catalogue
from tests.core.cells import run_cell

ROOT = Path(__file__).parents[2]


def test_the_example_experiment_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/experiments.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names := {})
    plt.close()
    q_learning, sarsa = names["result"].mean[:, -100:].mean(axis=1)
    assert sarsa > q_learning
    assert (tmp_path / "cover.png").stat().st_size > 0


def test_the_page_on_your_own_task_runs_compiled(capsys):
    page = (ROOT / "docs/your_own.md").read_text("utf-8")
    names = run_cell("".join(re.findall(r"```python\n(.*?)```", page, re.S)))
    assert names["with_bumps"] < 10 and names["with_stripes"] < 10  # rowing takes 7, chance 20
    assert not capsys.readouterr().out


def test_the_table_of_topics_names_real_functions_and_every_exercise():
    rows = [line.split("|") for line in (ROOT / "docs/topics.md").read_text("utf-8").splitlines()]
    functions, exercises = (
        {name for row in rows if len(row) > 4 for name in re.findall("`(.+?)`", row[column])}
        for column in (3, 4)
    )
    assert all(functools.reduce(getattr, name.split("."), rl) for name in functions)
    assignments = [path.name for path in ROOT.glob("solutions/hw*")]
    assert exercises == {name for hw in assignments for name in catalogue.exercises(ROOT, hw)}
