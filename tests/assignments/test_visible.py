"""`check`, and the files of examples beside a notebook."""

import io
import shutil
import sys

import pytest

from rlcourse.checks import report
from tests.assignments.course import ROOT, cell_of, edited, notebook_with

HW2 = "hw2_td"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "solutions" / HW2, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def check(name, *cells):
    notebook_with(HW2, *cells, f"from rlcourse.checks import check; check({name!r})")


def test_an_edited_example_counts_at_once(folder, capsys):
    check("discounted_returns")
    assert capsys.readouterr().out.startswith("✓")
    path = folder / "examples.py"
    path.write_text(path.read_text("utf-8").replace("[4, 6, 8]", "[4, 6, 9]"), "utf-8")
    check("discounted_returns")
    assert "Your returns[2] is 8; expected 9." in capsys.readouterr().out


def test_a_generated_example_shows_its_inputs_and_how_to_rerun_it(folder, capsys):
    check("td0", edited(HW2, "td0", "alpha * (", "0.5 * ("))
    out = capsys.readouterr().out
    assert "step 1: state" in out and "alpha = " in out and "rerun(td0, Tape(" in out


def test_without_examples_it_says_how_to_get_them(folder, capsys):
    for path in folder.glob("examples.*"):
        path.unlink()
    check("td0")
    assert "`rlcourse update" in " ".join(capsys.readouterr().out.split())


def test_a_damaged_file_is_named(folder, capsys):
    (folder / "examples.json").write_text('{"td0": [', encoding="utf-8")
    check("td0")
    assert "examples.json cannot be read" in capsys.readouterr().out


def test_a_loop_that_prints_shows_a_few_lines_and_is_waited_for_once(folder, capsys, monkeypatch):
    monkeypatch.setattr(report, "SECONDS", 0.05)
    monkeypatch.setattr(report, "_looped", {})
    looping = cell_of(HW2, "td0").solved("calls.append(1)\nwhile True: print(1)")
    cells = "from rlcourse.checks import *; calls = []", "check('td0')", "ready('td0')"
    namespace = notebook_with(HW2, looping, *cells)
    out = capsys.readouterr().out
    assert "Does every loop end?" in out and out.count("\n") < 35
    assert namespace["calls"] == [1]


def test_output_that_has_no_tick_in_its_encoding(folder, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    check("td0", edited(HW2, "td0", "gamma * ", ""))
    stream.seek(0)
    assert "[X] td0 fails example 1" in (text := stream.read()) and "0 -> 1" in text


def test_validate_hears_of_a_failure_and_skips_experiments(folder, capsys, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    check("td0", edited(HW2, "td0", "gamma * ", ""))
    assert capsys.readouterr().err.startswith("✗ td0")
    assert not report.ready()
