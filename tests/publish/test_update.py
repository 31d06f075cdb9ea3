"""`rlcourse update`: what is new arrives, and nobody's work is lost."""

import itertools
import json
import os
import shutil
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcourse.teach.publish import init, refresh
from rlcourse.teach.publish.edition import add_working_copies
from rlcourse.update import cells
from rlcourse.update.folder import UP_TO_DATE
from rlcourse.update.record import cell_print
from tests.publish.courses import (
    change_cells,
    code,
    command,
    contents,
    edit,
    graded,
    sources,
    text,
    unzipped,
    write,
    write_course,
)

WORK, SOURCE = "assignments/hw1_sums/hw1_sums.ipynb", "solutions/hw1_sums/hw1_sums.ipynb"
FIRST, SECOND = "lectures/01_first.ipynb", "lectures/02_second.ipynb"


def update(folder, *arguments):
    result = command(folder, "update", *arguments)
    assert result.exit_code == 0, result.output
    return result.output


def material(folder):
    return {
        n: d
        for n, d in contents(folder).items()
        if not n.startswith(("updates/", ".rlcourse", "gradebook"))
    }


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """A student's folder after a week's work, and the next week's zip, which mends things."""
    top = tmp_path_factory.mktemp("term")
    course = write_course(top / "course")
    folder = unzipped(course, top, "--through=2")
    edit(folder / WORK, "raise NotImplementedError()", "return twice(x)")
    change_cells(folder / WORK, lambda c: c.insert(4, code("mine", "twice = lambda x: x + x")))
    edit(folder / FIRST, "first = 1", "first = 100")
    edit(folder / SECOND, "second idea.", "second idea. MY NOTE")

    edit(course / SOURCE, "Do sums", "Do mended sums")
    change_cells(course / SOURCE, lambda c: c.insert(3, text("hint", "A new hint.")))
    (course / "solutions/hw1_sums/data.txt").write_text("new", encoding="utf-8")
    edit(course / FIRST, "first idea", "mended idea")
    edit(course / SECOND, "second idea", "better idea")
    assert command(course, "bundle", top / "week3.zip").exit_code == 0
    return top


@pytest.fixture
def student(term, tmp_path):
    return shutil.copytree(term / "rl", tmp_path / "rl")


def test_a_student_gets_the_new_week_and_the_mends_and_keeps_their_work(student, term):
    before = contents(student)
    said = update(student / "lectures", term / "week3.zip")
    work = sources(student / WORK)
    assert [*work] == ["colab", "title", "setup", "question", "mine", "hint", "answer", "test"]
    assert "mended sums" in work["question"] and "return twice(x)" in work["answer"]
    first = sources(student / FIRST)
    assert "mended idea" in first["idea"] and first["demo"] == "first = 100"
    assert "](lectures/03_third.ipynb)" in sources(student / "start.ipynb")["order"]
    for name in ("lectures/03_third.ipynb", "assignments/hw1_sums/data.txt"):
        assert f"New     {name}" in said and (student / name).is_file()

    idea, note = [*sources(student / SECOND).values()][3:5]
    assert "better idea" in idea and "MY NOTE" in note and f"Clash in {SECOND}" in said
    (earlier,) = student.glob("updates/*/earlier")
    assert contents(earlier) == {n: before[n] for n in (WORK, FIRST, SECOND, "start.ipynb")}

    after = contents(student)
    assert update(student, term / "week3.zip") == f"{UP_TO_DATE}\n"
    assert contents(student) == after


def test_updated_work_is_graded_without_a_repair(student, term, tmp_path):
    update(student, term / "week3.zip")
    course = shutil.copytree(term / "course", tmp_path / "course")
    shutil.copytree((student / WORK).parent, course / "submitted/s1/hw1_sums")
    assert command(course, "grade", "hw1", "--trusted").exit_code == 0
    assert command(course, "export", "hw1", "--to", "marks.csv").exit_code == 0
    sheet = (course / "marks.csv").read_text(encoding="utf-8-sig").splitlines()
    row = dict(zip(*(line.split(",") for line in sheet), strict=True))
    assert (row["status"], float(row["score"])) == ("graded", 3)
    rebuilt = sources(course / "autograded/s1/hw1_sums/hw1_sums.ipynb")
    assert "_fetch_course" not in "".join(rebuilt.values())


class Killed(BaseException):
    pass


def test_an_update_killed_at_any_write_loses_nothing_and_can_be_finished(
    term, tmp_path, monkeypatch
):
    whole = shutil.copytree(term / "rl", tmp_path / "whole")
    update(whole, term / "week3.zip")
    before, after, replace = material(term / "rl"), material(whole), os.replace
    for allowed in itertools.count():
        folder, calls = shutil.copytree(term / "rl", tmp_path / str(allowed)), itertools.count()

        def dying(source, target, allowed=allowed, calls=calls):
            if next(calls) == allowed:
                raise Killed
            replace(source, target)

        try:
            with monkeypatch.context() as patch:
                patch.setattr(os, "replace", dying)
                update(folder, term / "week3.zip")
            break
        except Killed:
            assert all(d in (before.get(n), after[n]) for n, d in material(folder).items())
        update(folder, term / "week3.zip")
        assert material(folder) == after
        assert before[WORK] in [p.read_bytes() for p in folder.glob(f"updates/*/earlier/{WORK}")]
    assert allowed > 10


def test_a_notebook_that_colab_saved_without_ids_is_still_matched(student, term):
    notebook = json.loads((student / WORK).read_bytes()) | {"nbformat_minor": 0}
    for cell in notebook["cells"]:
        del cell["id"]
    (student / WORK).write_text("\ufeff" + json.dumps(notebook), encoding="utf-8")
    update(student, term / "week3.zip")
    work = [*sources(student / WORK).values()]
    assert len(work) == 8 and "return twice(x)" in work[-2] and "mended" in work[3]


def test_a_students_edits_follow_a_renumbered_lecture(student, term, tmp_path):
    course = shutil.copytree(term / "course", tmp_path / "course")
    edit(course / FIRST, "mended idea", "first idea")
    (course / FIRST).rename(course / "lectures/04_first.ipynb")
    command(course, "bundle", "new.zip", "--no-assignments")
    update(student, course / "new.zip")
    assert sources(student / "lectures/04_first.ipynb")["demo"] == "first = 100"
    assert not (student / FIRST).exists() and "twice" in sources(student / WORK)["answer"]


def test_what_a_student_deleted_comes_back(student, term):
    change_cells(student / WORK, lambda c: c.pop())
    (student / SECOND).unlink()
    update(student, term / "rl.zip")
    assert "test" in sources(student / WORK) and (student / SECOND).is_file()


def test_a_new_folder_can_be_started_from_an_unpacked_zip(term, tmp_path):
    shutil.unpack_archive(term / "week3.zip", tmp_path)
    update(tmp_path, "week3", "--folder", "home")
    assert contents(tmp_path / "home") == contents(tmp_path / "week3")


def test_bad_input_is_named_and_changes_nothing(student, term, tmp_path):
    update(student, term / "week3.zip")
    (tmp_path / "cut.zip").write_bytes((term / "week3.zip").read_bytes()[:5000])
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("notes.txt", "")
    (student / WORK).write_text("<<<<<<< HEAD", encoding="utf-8")
    before = contents(student)
    for arguments, cause in [
        ([], "Name the zip"),
        ([term / "rl.zip"], "is older than the edition that you have"),
        ([tmp_path / "cut.zip"], "cannot be read as a zip file"),
        ([tmp_path / "other.zip"], "not a student edition"),
        ([term / "course"], "not a student edition"),
        ([term / "week3.zip"], f"Your copy of {WORK} is not a readable notebook"),
        ([term / "week3.zip", "--folder", term / "course"], "is an instructor's course"),
    ]:
        result = command(student, "update", *arguments)
        assert result.exit_code == 1 and cause in result.output
    assert contents(student) == before


def test_a_zip_writes_only_inside_the_folder(student, term, tmp_path):
    shutil.copy(term / "week3.zip", tmp_path)
    with zipfile.ZipFile(tmp_path / "week3.zip", "a") as archive:
        archive.writestr("week3/../outside.txt", "")
    update(student, tmp_path / "week3.zip")
    assert list(tmp_path.rglob("outside.txt")) == []


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The installed version's course, and an instructor's that was made from it."""
    master = write_course(tmp_path / "master")
    for name in "ab":
        (master / f"solutions/checks/{name}.py").parent.mkdir(exist_ok=True)
        (master / f"solutions/checks/{name}.py").write_text("old\n", encoding="utf-8")
    for module in (init, refresh):
        monkeypatch.setattr(module, "master_copy", lambda: master)
    init.init(tmp_path / "mine")
    return master, tmp_path / "mine"


def test_an_instructor_gets_improvements_keeps_edits_and_is_told_of_clashes(installed):
    master, mine = installed
    change_cells(mine / SOURCE, lambda c: c[-1].metadata.nbgrader.update(points=7))
    edit(master / SOURCE, "== 4", "== 4.0")
    edit(mine / FIRST, "first idea", "own idea")
    edit(master / FIRST, "first idea", "improved idea")
    edit(master / FIRST, "first = 1", "first = 1.0")
    change_cells(mine / FIRST, lambda c: c.pop())
    (mine / "solutions/checks/a.py").write_text("mine\n", encoding="utf-8")
    (mine / "solutions/checks/b.py").write_bytes(b"old\r\n")
    for name in "abc":
        (master / f"solutions/checks/{name}.py").write_text("new\n", encoding="utf-8")
    command(mine, "release", "hw1")

    said = update(mine)
    test = json.loads((mine / SOURCE).read_bytes())["cells"][-1]
    assert "== 4.0" in "".join(test["source"]) and test["metadata"]["nbgrader"]["points"] == 7
    first = sources(mine / FIRST)
    assert "own idea" in first["idea"] and first["demo"] == "first = 1.0" and "next" not in first
    assert [*contents(mine / "solutions/checks").values()].count(b"new\n") == 2
    assert [line for line in said.splitlines() if line.startswith("Clash")] == [
        f"Clash in {FIRST}:",
        "Clash in solutions/checks/a.py:",
    ]
    assert next(mine.glob("updates/*/new/solutions/checks/a.py")).read_bytes() == b"new\n"
    assert "Students already have hw1_sums" in said
    assert update(mine) == f"{UP_TO_DATE}\n"


def test_what_an_instructor_dropped_stays_out_and_what_they_renamed_is_updated(installed):
    master, mine = installed
    (mine / SECOND).unlink()
    (mine / FIRST).rename(mine / "lectures/07_first.ipynb")
    shutil.rmtree(mine / "solutions/hw2_more")
    (mine / "solutions/hw1_sums").rename(mine / "solutions/hw5_sums")
    edit(master / FIRST, "first idea", "improved idea")
    for name in ("hw1_sums", "hw2_more"):
        (master / f"solutions/{name}/examples.py").touch()
    (master / "solutions/checks/b.py").unlink()
    before = set(material(mine))
    assert "Clash" not in update(mine)
    assert set(material(mine)) ^ before == {
        "solutions/hw5_sums/examples.py",
        "solutions/checks/b.py",
    }
    assert "improved idea" in sources(mine / "lectures/07_first.ipynb")["idea"]


def test_an_instructors_own_lecture_is_not_mixed_with_a_new_one_of_its_name(installed):
    for folder in installed:
        write(folder / "lectures/04_more.ipynb", text(folder.name, f"# By {folder.name}"))
    assert "Clash in lectures/04_more.ipynb" in update(installed[1])
    assert sources(installed[1] / "lectures/04_more.ipynb") == {"mine": "# By mine"}


def test_working_copies_are_updated_and_keep_their_answers(installed):
    master, mine = installed
    assert list(add_working_copies(mine)) == []
    edit(mine / WORK, "raise NotImplementedError()", "return x + x")
    edit(master / SOURCE, "Do sums", "Do mended sums")
    update(mine)
    work = sources(mine / WORK)
    assert "mended" in work["question"] and "x + x" in work["answer"]


LETTERS = st.lists(st.sampled_from("abcdefg"), unique=True)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    LETTERS,
    LETTERS,
    LETTERS,
    st.sets(st.sampled_from("abcdefg")),
    st.sets(st.sampled_from("abcdefg")),
)
def test_any_merge_keeps_every_edit_and_can_be_repeated(before, mine, new, edited, mended):
    def notebook(names, changed, word):
        answers = {name: graded(name, solution=True) for name in "ab"}
        return [text(n, f"{n} {word * (n in changed)}", **answers.get(n, {})) for n in names]

    received = [*map(cell_print, notebook(before, (), ""))]
    ours, theirs = notebook(mine, edited, "edited"), notebook(new, mended, "mended")
    for rule in (cells.for_student, cells.for_instructor):
        merged = cells.merge(received, ours, theirs, rule).cells
        whole = "\n".join(cell["source"] for cell in merged)
        assert all(f"{name} edited" in whole for name in edited & {*mine})
        assert all(
            f"{name} mended" in whole for name in mended & {*mine} & {*new} & {*before} - edited
        )
        again = cells.merge(received, merged, theirs, rule).cells
        assert sorted(again, key=str) == sorted(merged, key=str)


def test_an_assignment_that_a_zip_leaves_out_is_not_taken_for_a_similar_one(
    student, term, tmp_path
):
    course = shutil.copytree(term / "course", tmp_path / "course")
    shutil.copytree(course / "solutions/hw1_sums", course / "solutions/hw3_sums")
    command(course, "bundle", "new.zip", "hw3")
    before = (student / WORK).read_bytes()
    update(student, course / "new.zip")
    assert (student / WORK).read_bytes() == before
    assert "twice" not in sources(student / "assignments/hw3_sums/hw1_sums.ipynb")["answer"]
