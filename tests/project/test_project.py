"""The project by the ordinary routes: the notebook, release, grade, feedback, export, report."""

import json
import re
import shutil
import zipfile

import matplotlib.pyplot as plt
import nbformat
import pytest
from bs4 import BeautifulSoup
from nbgrader.nbgraderformat import MetadataValidator

from benchmarks.project import agents
from rlcourse.checks.notebook import check_notebook
from rlcourse.errors import CourseError
from rlcourse.teach import links
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook import digests
from rlcourse.teach.gradebook.seed import SEED_FILE, term_seed
from rlcourse.teach.grading.grade import grade
from rlcourse.teach.grading.release import release
from rlcourse.teach.judging import catalogue
from rlcourse.teach.publish import gradescope
from rlcourse.teach.term.copying.circles import REFERENCE, circles
from rlcourse.teach.term.export import export
from rlcourse.teach.term.feedback import feedback, page_path
from rlcourse.teach.term.ranking import Entrant, Ranking, for_students
from rlcourse.teach.term.report import report
from tests.grading.classroom import REPOSITORY, command, configure, hand_in, results, said

PROJECT = "project"
FOLDER = REPOSITORY / "solutions" / PROJECT
FAULTY = "class Agent(QLearner):\n    def act(self, s):\n        "
CLASS = {
    "ann": agents()["reference"],
    "bob": agents()["r_max"],
    "cyd": "class Agent(QLearner):\n    pass\nscoreboard({'mine': Agent})",
    "dee": "Agent = RandomAgent",
    "eve": FAULTY + "return self.q[s][9]",
    "fay": FAULTY + "while True:\n            s += 1",
    "gus": FAULTY + "__import__('os')._exit(1)",
}


def hand_in_agent(course, student, source):
    notebook = json.loads(course.released(PROJECT).read_bytes())
    [cell] = [cell for cell in notebook["cells"] if cell["id"] == "agent"]
    cell["source"] = source
    hand_in(course, student, {"project.ipynb": json.dumps(notebook).encode()}, PROJECT)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A tenth of the tasks, and so a wider margin for the reference."""
    root = tmp_path_factory.mktemp("course")
    for name in (PROJECT, "checks", "hw2_td"):
        shutil.copytree(REPOSITORY / "solutions" / name, root / "solutions" / name)
    shutil.copy(REPOSITORY / "nbgrader_config.py", root)
    with (root / "solutions/project/project_tasks.py").open("a", encoding="utf-8") as rules:
        rules.write("ARENA = Arena(**vars(ARENA) | {'tasks_each': 25, 'full_marks': 0.8})\n")
    (root / SEED_FILE).write_text("0123456789abcdef" * 2, encoding="utf-8")
    course = Course.find(root)
    assert len(release(course, PROJECT)) == 1
    for student, source in CLASS.items():
        hand_in_agent(course, student, source)
    grade(course, PROJECT, jobs=1)
    return course


@pytest.fixture
def course(graded, tmp_path):
    return Course.find(shutil.copytree(graded.root, tmp_path / "course"))


def score_of(result):
    return result.exercises[0].parts[0].score


def test_the_notebook_states_the_rules_and_its_rubric_adds_up():
    notebook = nbformat.read(FOLDER / "project.ipynb", 4)
    MetadataValidator().validate_nb(notebook)
    points = {c.id: c.metadata.nbgrader.get("points") for c in notebook.cells}
    text = "\n".join(cell.source for cell in notebook.cells)
    contest = catalogue.contests(REPOSITORY, PROJECT)["Agent"]
    arena = contest.arena(REPOSITORY)
    assert points["test-agent"] == contest.points
    assert points["write-up"] == sum(map(int, re.findall(r"(?m)^- \((\d)\) ", text)))
    for rule in (
        f"**{arena.steps} steps**",
        f"**{arena.seconds} seconds**",
        f"after {arena.episode_steps} steps",
        f"{arena.tasks_each} of each family",
        f"all at {arena.full_marks}",
        f"gamma={arena.gamma}",
    ):
        assert rule in text
    for link in [contest.section, *re.findall(r"lectures/(\w+\.ipynb#[\w-]+)", text)]:
        file, anchor = link.split("#")
        cells = nbformat.read(REPOSITORY / "lectures" / file, 4).cells
        titles = [h["text"] for cell in cells for h in links.headings(cell.source)]
        assert anchor in [title.replace(" ", "-") for title in titles], link


def test_marks_rise_with_the_score_and_faults_are_explained(graded):
    got = results(graded, PROJECT)
    assert got["ann"].auto_score == 40 >= got["bob"].auto_score > got["cyd"].auto_score + 10 > 20
    assert [got[student].auto_score for student in ("dee", "eve", "fay", "gus")] == [0] * 4
    assert all(result.status == "graded" for result in got.values())
    assert "in `act` at `return self.q[s][9]`: IndexError" in said(got["eve"])
    assert "`while True:`, which has no way to end" in said(got["fay"])
    assert "Python stopped" in said(got["gus"])


def test_feedback_and_export_show_the_score_and_the_marks(course, tmp_path):
    feedback(course, PROJECT)
    got = results(course, PROJECT)
    for student in ("ann", "cyd"):
        page = page_path(course, student, PROJECT).read_text(encoding="utf-8")
        assert f"Score {score_of(got[student]):.3f} ±" in page and "MARK SCHEME" not in page
        assert "Your scoreboard" not in page
    export(course, PROJECT, tmp_path / "grades.csv")
    assert f"{got['cyd'].total:g}" in (tmp_path / "grades.csv").read_text(encoding="utf-8")


def test_the_report_ranks_by_name_and_the_students_version_has_no_names(course):
    def rows(path):
        page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        return [[td.text.strip() for td in tr("td")][:-1] for tr in page.select(".ranking > tr")]

    named = rows(report(course, PROJECT))
    assert [(row[0], row[2]) for row in named] == [*zip("1234", CLASS, strict=False)]
    assert named[3] == ["4", "4", "dee", "0.000 ± 0.000"]
    public = for_students(course, PROJECT)
    assert rows(public) == [row[:2] + row[3:] for row in named]
    assert not re.search(rf"\b({'|'.join(CLASS)})\b", public.read_text(encoding="utf-8"))


def test_a_copied_agent_is_listed_but_a_baseline_that_all_were_given_is_not(course):
    hand_in_agent(course, "eve", CLASS["bob"].replace("known", "sure"))
    hand_in_agent(course, "fay", agents()["q_learning"])
    hand_in_agent(course, "gus", agents()["q_learning"])
    grade(course, PROJECT, jobs=1)
    found = circles(course, PROJECT, [*results(course, PROJECT).values()])
    assert [circle.who for circle in found] == [["ann", REFERENCE], ["bob", "eve"]]


def test_places_are_shared_and_left_open_where_luck_could_decide():
    scores = [0.9, 0.85, 0.84, 0.84, 0.3]
    ranking = Ranking("Agent", [Entrant("", score, 0.01) for score in scores], [], {})
    assert [*map(ranking.place, ranking.entrants)] == [1, 2, 3, 3, 5]
    assert [*map(ranking.places, ranking.entrants)] == [(1, 1), (2, 4), (2, 4), (2, 4), (5, 5)]


def test_another_seed_makes_only_the_projects_marks_stale(course):
    before, other = results(course, PROJECT)["cyd"], digests.tests_digest(course, "hw2_td")
    course = configure(course, "c.Term.seed = 2028")
    assert {result.status for result in results(course, PROJECT).values()} == {"not graded"}
    assert digests.tests_digest(course, "hw2_td") == other
    command(course.root, "nbgrader", "autograde", PROJECT, "--student", "cyd")
    assert 0 < abs(score_of(results(course, PROJECT)["cyd"]) - score_of(before)) < 0.1


def test_each_course_folder_has_a_seed_of_its_own_whatever_the_setting(course):
    course = configure(course, "c.Term.seed = 1")
    first = term_seed(course)
    assert first == term_seed(course) > 2**128
    (course.root / SEED_FILE).unlink()
    assert digests.seed_for(course, "hw2_td") is None and not (course.root / SEED_FILE).exists()
    assert term_seed(course) != first
    (course.root / SEED_FILE).write_text("", encoding="utf-8")
    with pytest.raises(CourseError, match="is damaged"):
        grade(course, PROJECT)


def test_nothing_that_students_get_holds_the_seed_or_an_answer(course):
    feedback(course, PROJECT, ["cyd"])
    report(course, PROJECT)
    folders = course.released(PROJECT).parent, course.autograded("cyd", PROJECT)
    files = [path for folder in folders for path in folder.iterdir()]
    files += [page_path(course, "cyd", PROJECT), for_students(course, PROJECT)]
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    secret, seed = (course.root / SEED_FILE).read_text(encoding="utf-8"), term_seed(course)
    for private in (secret, str(seed), f"{seed:x}", "self.hope", "class RMax", "MARK SCHEME"):
        assert private not in text


def test_gradescope_uses_the_courses_own_tasks(course, tmp_path):
    gradescope.write_autograder(course, PROJECT, tmp_path / "autograder.zip")
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
    shutil.copytree(course.submitted("cyd", PROJECT), tmp_path / "submission")
    gradescope.run(tmp_path)
    [test] = json.loads((tmp_path / "results/results.json").read_bytes())["tests"]
    assert results(course, PROJECT)["cyd"].exercises[0].parts[0].message in test["output"]


def test_rlcourse_check_tries_the_agent_out(course, tmp_path, capsys):
    folder = shutil.copytree(course.released(PROJECT).parent, tmp_path / "student")
    shutil.copy(course.submitted("bob", PROJECT) / "project.ipynb", folder)
    assert check_notebook(folder / "project.ipynb")
    assert "✓ Agent keeps the rules, and scores 0." in capsys.readouterr().out


@pytest.fixture
def run(monkeypatch, capsys):
    """Run cells in the project's notebook, and return what they print."""
    monkeypatch.chdir(FOLDER)
    monkeypatch.syspath_prepend(FOLDER)
    [setup] = [c for c in nbformat.read(FOLDER / "project.ipynb", 4).cells if c.id == "setup"]

    def run(*cells):
        namespace = {}
        for cell in (setup.source, *cells):
            catalogue.run_cell(cell, namespace)
        plt.close("all")
        return " ".join(capsys.readouterr().out.split())

    return run


def test_check_tells_a_blank_a_broken_and_an_idle_agent_apart(run):
    blank = catalogue.answer_cells(REPOSITORY, PROJECT)["Agent"].released()
    assert run(blank, "check('Agent')").startswith("○ Agent is not answered yet: `__init__`")
    assert "✗ Agent fails its tryout. Your agent raised" in run(CLASS["eve"], "check('Agent')")
    assert "learns next to nothing" in run(CLASS["dee"], "check('Agent')")


def test_the_scoreboard_gives_the_score_and_quotes_a_failing_line(run):
    out = run(CLASS["eve"], "scoreboard({'Q': QLearner, 'mine': Agent}, tasks_each=5)")
    assert re.match(r"Q: \d\d% of the marks.* Score 0\.\d+ ± 0\.\d+ on 20 tasks: sparse", out)
    assert "mine: 0% of the marks" in out and "`return self.q[s][9]`" in out
    with pytest.raises(TypeError, match="Give each class a name"):
        run("scoreboard(QLearner)")
