"""What the marking page asks of the server, and what that does to the gradebook."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.arrangements import arrangement
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.gradebook.schemes import MarkScheme, read_schemes
from rlcourse.teach.term.marking import sitting
from tests.term.marking_course import ESSAY, MODEL, TASK, WHY, Tab, edit_source, hand_in
from tests.term.small_course import REPOSITORY, run


def marks(course):
    results = load_results(course, ESSAY)
    return [e.score for result in results for e in result.exercises if e.key == WHY]


def test_a_scheme_has_items_in_any_usual_spelling_and_advice():
    text = "- (1) One\n  line.\n* **(0,5 marks)** Two.\n1. [−1] Three.\n\n- (a) No points."
    scheme = MarkScheme.parse(text)
    assert scheme.items == {"One line.": 1, "Two.": 0.5, "Three.": -1}
    assert scheme.advice == "- (a) No points."


def test_every_built_in_written_question_has_items():
    course = Course.find(REPOSITORY)
    schemes = [s for name in course.assignments for s in read_schemes(course, name).values()]
    assert schemes and all(scheme.items for scheme in schemes)


def test_a_question_comes_with_its_model_and_a_task_with_its_output(essays):
    tab = Tab(essays, "ann", TASK)
    why, task = tab.start["questions"]
    assert MODEL in why["model"] and "generous" in why["advice"]
    assert "off-policy" in why["statement"] and "maximum" not in why["statement"]
    assert (task["model"], task["left"]) == ("", 4) and "Any curve" in task["advice"]
    assert ">curve<" in tab.next()["html"] and tab.reply["rubric"] == []


def test_markers_who_ask_at_once_get_different_answers(essays):
    tabs = [Tab(essays, name) for name in "abcde"]
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(Tab.next, tabs))
    assert sorted(answer["number"] if answer else 0 for answer in answers) == [0, 1, 2, 3, 4]


def test_a_claim_runs_out_or_is_taken_over(essays, monkeypatch):
    ann, bo = Tab(essays, "ann"), Tab(essays, "bo")
    first = ann.next()["id"]
    assert bo.ask("open", answer=first)["answer"]["other"] == "ann"
    assert "ann has" in bo.mark(1)["conflict"]
    monkeypatch.setattr(sitting, "HOLD_SECONDS", -1)
    assert bo.ask("open", take=True)["answer"]["other"] == ""
    assert Tab(essays, "cy").next()["id"] == first


def test_new_points_mark_again_everyone_who_has_the_item(essays):
    tab = Tab(essays, "ann")
    for items, score in ((1, 2), None), ((1,), 1.5), ((2, 3), None), ((3,), None):
        tab.next()
        tab.mark(*items, score=score)
    assert marks(essays) == [3, 1.5, 1.5, 0] and tab.next() is None
    assert tab.ask("rubric", item=tab.item(1), points=0.5)["marked_again"] == 2
    assert marks(essays) == [2.5, 1, 1.5, 0]
    assert Tab(essays, "bo").start["marked_again"] == 0  # The source does not undo it.

    edit_source(essays, "(2) Says that the behaviour", "(1) Says that its behaviour")
    assert "s03: 6.5 so far -> 5.5 so far" in run(essays.root, "grade", ESSAY, "--trusted")
    edit_source(essays, "- (1) Names the maximum.", "")
    assert Tab(essays, "cy").start["marked_again"] == 0
    assert marks(essays) == [1.5, 1, 0.5, 0]
    tab.ask("stay")
    tab.ask("rubric", item=tab.item(3))
    assert marks(essays) == [1, 0.5, 0.5, 0]


def test_a_rubric_of_deductions_counts_down(essays):
    tab = Tab(essays, "ann", TASK)
    tab.next()
    tab.ask("rubric", words="No labels.", points=-0.5)
    assert tab.mark()["state"]["score"] == 2 and tab.mark(1)["state"]["score"] == 1.5
    assert tab.ask("rubric", item=tab.item(1), points=0)["state"]["score"] == 2


def test_a_save_never_undoes_what_it_has_not_seen(essays):
    tab = Tab(essays, "ann")
    seen = tab.next()["version"]
    tab.mark(score=1)
    assert "conflict" not in tab.mark(2, version=seen)  # as when a reply is lost
    with essays.gradebook() as book:
        book.find_grade("why", "essay", ESSAY, "s01").manual_score = 0.5
        book.db.commit()
    assert "Someone else" in tab.mark(1)["conflict"] and marks(essays)[0] == 0.5
    tab.ask("open")
    with pytest.raises(CourseError, match="from 0 to 3"):
        tab.mark(score=30, comment="Not kept either.")
    assert tab.ask("open")["answer"]["comment"] == ""


def test_a_new_hand_in_is_read_before_its_mark_counts(essays):
    tab = Tab(essays, "ann")
    tab.next()
    tab.mark(1)
    hand_in(essays, "s01", "A new text.")
    hand_in(essays, "s02", "A new text.")
    assert "handed in again" in tab.mark(2)["conflict"]
    assert Tab(essays, "bo").next()["number"] == 3
    run(essays.root, "grade", ESSAY, "--trusted")
    assert "handed in again" in tab.mark(2)["conflict"]
    assert tab.ask("open")["answer"]["is_stale"]
    tab.save(comment="Hm.")
    tab.ask("rubric", item=tab.item(1), points=0.5)
    assert marks(essays)[0] is None
    tab.mark(1)
    assert marks(essays)[0] == 0.5


def test_a_group_is_marked_once(essays):
    with open_store(essays) as book:
        for student in "s01", "s02":
            row = arrangement(book, ESSAY, student)
            row.group, row.work_of = "Team A", "s02"
        book.db.commit()
    tab = Tab(essays, "ann")
    assert tab.next()["who"] == "Team A (s02)"
    assert len(tab.mark(2)["answers"]) == 3 and marks(essays) == [2, 2, None, None]


def test_the_command_says_when_there_is_nothing_to_mark(course):
    assert "rlcourse grade" in run(course.root, "mark", "hw1", fails=True)
    assert "nothing that is marked by hand" in run(course.root, "mark", "hw2", fails=True)
