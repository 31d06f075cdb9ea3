"""The project's tasks, their exact scores, and agents that break the rules."""

import functools
import json
from dataclasses import replace

import numpy as np
import pytest

import rlcourse as rl
from benchmarks.project import agents
from rlcourse.checks import agents as protocol
from rlcourse.checks import guard
from rlcourse.checks.arena import Arena, arena_in
from rlcourse.checks.call import serve
from rlcourse.checks.reply import Wrong
from rlcourse.checks.tasks import Task, TaskSet
from rlcourse.teach.judging.catalogue import run_cell
from tests.assignments.course import ROOT

ARENA = arena_in(ROOT / "solutions/project/project_tasks.py")
TINY = replace(ARENA, tasks_each=3, steps=60)
BASE = """
class Base:
    def __init__(self, n_states, n_actions, *, steps, gamma, rng):
        self.number, self.seen = len(made), []
        made.append(self)
    def act(self, s):
        return 0
    def learn(self, *step):
        self.seen.append(step)
    def policy(self):
        return [0] * 16
made = []
Agent = Base
"""


def notebook(*cells):
    namespace = {"np": np}
    for cell in cells:
        run_cell(cell, namespace)
    return namespace


def play(namespace, arena=TINY, seed=0, call_seconds=5):
    return arena.play(functools.partial(serve, namespace), "Agent", seed, call_seconds)


def agent_with(method):
    return notebook(BASE, f"class Agent(Base):\n    def {method}")


def mdp_of(task):
    return rl.MDP(task.P, task.R, start=task.start, terminal=[task.end])


@pytest.mark.parametrize("family", ARENA.families)
def test_scores_agree_with_the_lectures_solvers_and_survive_a_disguise(family):
    rng = np.random.default_rng(0)
    plain = [ARENA.families[family](rng, hardness) for hardness in (0.001, 0.5, 0.999)]
    tasks = [task.disguised(rng) for task in plain]
    together, policies = TaskSet(tasks, ARENA.gamma), rng.dirichlet(np.ones(4), (3, 16))
    for task, policy, score in zip(tasks, policies, together.scores(policies), strict=True):
        own, random = (
            rl.evaluate_policy(mdp_of(task), each, ARENA.gamma)[task.start]
            for each in (policy, np.full((16, 4), 0.25))
        )
        best = rl.value_iteration(mdp_of(task), ARENA.gamma).v[task.start]
        assert score == pytest.approx((own - random) / (best - random), abs=1e-5)
        assert abs(task.R).max() <= 1 + 1e-9
    assert together.optimal == pytest.approx(TaskSet(plain, ARENA.gamma).optimal)
    assert together.scores(together.best_policies()) == pytest.approx(1)


def test_steps_are_drawn_from_the_model():
    task = Task.blank(3, 2)
    task.leads(0, 1, (1, 0.25), (2, 0.75))
    task.R[0, 1], task.noise[0, 1] = [0, -1, 3], 2
    tasks, zeros = TaskSet([task] * 10_000, 0.9), np.zeros(10_000, int)
    r, s2, terminated = tasks.step(zeros, zeros + 1, np.random.default_rng(0))
    assert set(s2) == {1, 2} and (terminated == (s2 == 2)).all()
    assert terminated.mean() == pytest.approx(0.75, abs=0.025)
    noise = r - task.R[0, 1, s2]
    assert (noise.mean(), noise.std()) == pytest.approx((0, 2), abs=0.11)


def test_an_agent_meets_the_loop_that_the_notebook_shows():
    def corridor(rng, hardness):
        task = Task.blank(16, 4)
        for a in range(4):
            task.leads(0, a, (1, 1))
            task.leads(1, a, (1, 0.6), (15, 0.4))
        task.R[1, 0] = 1
        return task

    namespace = notebook(BASE)
    play(namespace, replace(TINY, families={"corridor": corridor}, episode_steps=3))
    endings = set()
    for agent in namespace["made"]:
        assert len(agent.seen) == TINY.steps
        start = state = agent.seen[0][0]
        age = 0
        for step in agent.seen:
            s, _, _, s2, terminated, truncated = step
            assert [*map(type, step)] == [int, int, float, int, bool, bool]
            assert s == state and truncated == (age == 2 and not terminated)
            state, age = (start, 0) if terminated or truncated else (s2, age + 1)
            endings.add((terminated, truncated))
    assert len(endings) == 3


def test_nothing_but_experience_is_sent():
    namespace, sent = notebook(BASE), []

    def ask(request):
        sent.append(request)
        return serve(namespace, request)

    TINY.play(ask, "Agent", 123456789, 5)
    terms = json.loads(sent[0][1:])
    assert len(terms.pop("states")) == 12
    settings = {"steps": 60, "gamma": 0.95}
    limits = {"call_seconds": 5, "last_second": 40}
    assert terms == {"name": "Agent", "shape": [16, 4], "settings": settings, **limits}
    assert [len(each) for each in sent[1:]] == [1 + 12 * protocol.NEWS.itemsize] * TINY.steps


def test_a_seed_fixes_the_score():
    namespace = notebook(agents()["q_learning"])
    first, again, other = (play(namespace, seed=seed).score for seed in (1, 1, 2))
    assert first == again != other


def test_the_baselines_score_what_the_notebook_says():
    text = (ROOT / "solutions/project/project.ipynb").read_text(encoding="utf-8")
    for (name, stated), source in zip(ARENA.baselines.items(), agents().values(), strict=False):
        card = play(notebook(source), ARENA, seed=2027)
        assert card.score == pytest.approx(stated, abs=0.005 + 2 * card.error), name
        assert f"| {stated:.2f} | {ARENA.share(stated):.0%} |" in text
        assert 0.8 * card.error / ARENA.full_marks < 0.02  # the agent has 80% of the points


def test_the_reference_is_six_standard_errors_clear_of_full_marks():
    card = play(notebook(agents()["reference"]), ARENA, seed=2027)
    assert card.score - 6 * card.error / 1.96 > ARENA.full_marks


def test_the_interval_is_as_wide_as_luck_really_is():
    namespace, arena = notebook(agents()["q_learning"]), replace(ARENA, tasks_each=8, steps=40)
    cards = [play(namespace, arena, seed) for seed in range(60)]
    stated = np.mean([card.error for card in cards]) / 1.96
    assert 0.65 < np.std([card.score for card in cards]) / stated < 1.35


def test_guessing_earns_next_to_nothing():
    card = play(notebook(BASE), replace(ARENA, steps=1))
    assert ARENA.share(card.score) < 0.02


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("act(self, s): return 1 / 0", "in `act` at `def act(self, s): return 1 / 0`: ZeroDiv"),
        ("act(self, s): return 4", "returned 4 from `act`; expected a whole number from 0 to 3"),
        ("act(self, s): return -1", "returned -1 from `act`"),
        ("act(self, s): return 1.0", "returned 1.0 from `act`"),
        ("act(self, s): return np.array([1, 2])", "returned array([1, 2]) from `act`"),
        ("act(self, s): pass", "returned None from `act`"),
        ("act(self, s): raise SystemExit", "SystemExit"),
        ("act(self, s): return self.act(s)", "RecursionError"),
        ("learn(self, s, a, r, s2): pass", "takes 5 positional arguments but 7 were given"),
        ("learn(self, *_): raise NotImplementedError()", "`learn` is still to be written"),
        ("__init__(self, *_, **__): self.policy = [0]", "Does one of your variables have that"),
        ("policy(self): pass", "returned None from `policy`"),
        ("policy(self): return {0: 1}", "a dict that is no array of numbers"),
        ("policy(self): return [0] * 15", "shape (15,) from `policy`; expected 16 actions"),
        ("policy(self): return [0.5] * 16", "the action 0.5 for state 0"),
        ("policy(self): return np.ones((16, 4))", "return their argmax(axis=1)"),
        ("policy(self): return [[2, -1, 0, 0]] * 16", "the row [2.0, -1.0, 0.0, 0.0] for state 0"),
        ("policy(self): return np.full((16, 4), np.nan)", "the row [nan, nan, nan, nan]"),
    ],
)
def test_a_broken_agent_scores_0_and_is_told_why(method, words):
    card = play(agent_with(method))
    assert card.score == 0 and len(card.faults) == card.tasks
    assert words in TINY.describe(card)


def test_a_missing_agent_is_named():
    assert "is not defined" in TINY.describe(play(notebook()))


def test_a_rare_error_costs_only_its_task():
    whole = play(notebook(BASE))
    card = play(agent_with("act(self, s): return 0 // (self.number != 5 or len(self.seen) < 9)"))
    before, after = (np.concatenate([*each.scores.values()]) for each in (whole, card))
    assert after[before != after].tolist() == [0]
    assert "failed on 1 of the tasks" in (text := TINY.describe(card)) and "after step 9" in text


def test_an_endless_loop_is_waited_for_only_a_few_times(monkeypatch):
    monkeypatch.setattr(protocol, "MOST_LOOPS", 2)
    monkeypatch.setattr(guard, "_endless", {})
    namespace = agent_with("policy(self):\n        while made: pass")
    card = play(namespace, call_seconds=0.05)
    assert "still running in `policy`" in TINY.describe(card)
    assert ["given up" in str(fault) for fault in card.faults] == [False] * 2 + [True] * 10


def test_a_slow_agent_keeps_what_it_has_learned():
    namespace, arena = notebook(BASE), replace(TINY, seconds=0)
    card = play(namespace, arena)
    assert card.steps == 1 and card.score == play(notebook(BASE)).score
    assert "policies after 1 of the 60 steps" in arena.describe(card)


def test_policies_that_come_too_late_score_0_and_the_others_count(monkeypatch):
    monkeypatch.setattr(protocol.time, "process_time", lambda: namespace["now"])
    namespace = agent_with(
        "policy(self):\n        globals()['now'] += 4.5\n        return [0] * 16"
    )
    namespace["now"] = 0.0
    card = play(namespace)
    assert len(card.faults) == 3 and "had not given its policy after 40 s" in TINY.describe(card)


def test_a_warning_is_shown_once():
    card = play(agent_with("learn(self, *_): np.ones(1) / 0"))
    assert card.printed == "Warning: divide by zero encountered in divide"


def test_only_the_start_of_what_is_printed_is_kept():
    card = play(agent_with("learn(self, *step): print(step)"))
    assert card.printed.count("\n") == guard.MAX_LINES


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (protocol.STEP, {"results": [4] * 12}),
        (protocol.STEP, {"results": [[0]] * 12}),
        (protocol.STEP, {"results": [0] * 11}),
        (protocol.STEP, {"faults": [[12, "raised", "words"]]}),
        (protocol.FINISH, {"results": [[[9, 9, 9, 9]] * 16] * 12}),
        (protocol.FINISH, {"results": [[10**400] * 16] * 12}),
        (protocol.FINISH, {"results": ["text"] * 12}),
    ],
)
def test_a_reply_is_checked_again_outside_the_agents_process(kind, change):
    namespace = notebook(BASE)

    def ask(request):
        reply = json.loads(serve(namespace, request))
        return json.dumps(reply | change if request.startswith(kind) else reply).encode()

    with pytest.raises(Wrong, match="could not be read"):
        TINY.play(ask, "Agent", 0, 5)


def test_senseless_rules_are_refused():
    with pytest.raises(ValueError, match="gamma"):
        replace(ARENA, gamma=1)
    pointless = Arena({"flat": lambda rng, x: Task.blank(16, 4)}, 2, 5, 5, 0.9, 1, 1)
    with pytest.raises(ValueError, match="no policy is better than the random one"):
        play(notebook(BASE), pointless)
