"""The judge, given answers that misbehave and replies that lie."""

import functools
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcourse.checks import guard, wire
from rlcourse.checks.call import serve
from rlcourse.errors import CourseError
from rlcourse.teach.judging import judge as judging
from rlcourse.teach.judging.judge import Lost, exercise_of, judge
from tests.assignments.course import ROOT, cell_of, notebook_with, verdict_on

HW2, HW3 = "hw2_td", "hw3_q_learning"
SWALLOWING = "while True:\n    try:\n        {}\n    except:\n        pass"


def td0_with(body):
    return verdict_on(HW2, "td0", cell_of(HW2, "td0").solved(body))


def messages(verdict):
    return " ".join(part.message for part in verdict.parts)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while True: pass", "Does every loop end?"),
        ("while True: print('x' * 1000)", "Does every loop end?"),
        (SWALLOWING.format("len(v)"), "Does every loop end?"),
        (SWALLOWING.format("env.step(0)"), "Does every loop end?"),
        ("env.reset()\n" + SWALLOWING.format("env.step(rng.choice(3))"), "Does every loop end?"),
        (
            SWALLOWING.format(SWALLOWING.replace("\n", "\n        ").format("env.step(0)")),
            "Does every loop end?",
        ),
        ("import time\nwhile True: time.sleep(0.01)", "Does every loop end?"),
        ("while True: env.reset()", "keeps calling env.reset()"),
        ("env.reset()\nwhile True: env.step(0)", "after the episode had terminated"),
        ("env.reset()\nenv.step(0.0)", "takes a whole number from 0 to "),
        ("raise SystemExit(3)", "at `raise SystemExit(3)`: SystemExit: 3"),
        ("return td0(env, policy, v, episodes=1, alpha=1, gamma=1, rng=rng)", "RecursionError"),
        ("return np.zeros(10**6)", "far more data"),
        ("v = []\nv.append(v)\nreturn v", "far more data"),
        ("return {0: 1.0}", "type dict"),
        ("return 10**5000", "raised an error"),
    ],
)
def test_a_misbehaving_answer_gets_a_plain_message(body, words, monkeypatch, capsys):
    monkeypatch.setattr(judging, "SECONDS", 0.05 if "Does every" in words else 10)
    verdict = td0_with(body)
    assert verdict.points == 0
    assert words in verdict.parts[0].message
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("None", "Is a `return` missing?"),
        ("v * np.nan", "v[0] is nan"),
        ("v[:, None]", "shape (2, 1); expected an array of shape (2,)"),
        ("[v, 1.0]", "should return v as an array of shape (2,)"),
    ],
)
def test_a_malformed_result_is_described(result, words):
    source = cell_of(HW2, "td0").solved().replace("return v", f"return {result}")
    assert words in verdict_on(HW2, "td0", source).parts[0].message


@pytest.mark.parametrize(
    ("hw", "name", "old", "new"),
    [
        (HW2, "td_variance", "terminated else u", "done else u"),
        (HW3, "shaped_q_learning", "r + bonus", "r + bonus * (not terminated)"),
        ("hw5_control", "normalised_sarsa", "if terminated", "if terminated or truncated"),
    ],
)
def test_a_half_fixed_bug_costs_only_its_own_share(hw, name, old, new):
    verdict = verdict_on(hw, name, cell_of(hw, name).solved().replace(old, new))
    assert sum(part.points == 0 for part in verdict.parts) == 1


@pytest.mark.parametrize(
    "cell",
    [
        "max = min = abs = len = range = np = None",
        "import time, warnings\nquick = td0\n"
        "def td0(*args, **kwargs):\n"
        "    time.sleep(0.01); warnings.warn('slow'); print('hello')\n"
        "    return quick(*args, **kwargs)",
        "import builtins\ndef len(x, spare=0): return builtins.len(x)\nplain = td0\n"
        "def td0(*args, **kwargs): return len([], spare=1) or plain(*args, **kwargs)",
        "td0 = rl.compiled(td0)",
    ],
    ids=["rebound", "slow and noisy", "relies on its own len", "compiled"],
)
def test_what_surrounds_a_correct_answer_costs_nothing(cell):
    verdict = verdict_on(HW2, "td0", cell)
    assert verdict.points == verdict.max_points


def test_the_notebook_is_left_as_it_was():
    namespace = notebook_with(HW3, "max = 3", "def epsilon_greedy(*args): return 0")
    before = dict(namespace)
    judge(ROOT, "q_learning", functools.partial(serve, namespace))
    assert namespace == before


def test_a_stand_in_cannot_be_read_out_through_a_message():
    body = """
    import sys
    frame = sys._getframe()
    while "asked" not in frame.f_locals:
        frame = frame.f_back
    raise ValueError(frame.f_locals["asked"]["helpers"])
    """
    verdict = verdict_on(HW3, "q_learning", cell_of(HW3, "q_learning").solved(body))
    assert "ValueError" in messages(verdict) and "flatnonzero" not in messages(verdict)
    assert "def epsilon_greedy" not in messages(verdict)


def test_a_lost_process_fails_the_open_parts_and_is_not_asked_again():
    namespace, asked = notebook_with(HW2), []

    def ask(request):
        asked.append(request)
        if len(asked) == 2:
            raise Lost("Out of memory.")
        return serve(namespace, request)

    verdict = judge(ROOT, "td0", ask)
    headlines = [part.message.splitlines()[0] for part in verdict.parts]
    assert headlines == ["Correct."] + ["Out of memory."] * 3
    assert len(asked) == 2


def test_an_endless_helper_costs_the_whole_limit_only_once(monkeypatch):
    monkeypatch.setattr(judging, "SECONDS", 0.4)
    monkeypatch.setattr(guard, "SECOND_CHANCE", 0.01)
    namespace = notebook_with(HW3, "def epsilon_greedy(*args):\n    while True: turns[0] += 1")
    spins, points = [], []
    for name in "epsilon_greedy", "q_learning":
        namespace["turns"] = [0]
        points.append(judge(ROOT, name, functools.partial(serve, namespace)).points)
        spins.append(namespace["turns"][0])
    assert points == [0, 4]  # the reference stands in for it
    assert guard._endless[namespace["epsilon_greedy"].__code__] == 0.4 and all(spins)


def test_an_endless_loop_is_waited_for_once_and_gets_a_small_case(monkeypatch):
    monkeypatch.setattr(judging, "SECONDS", 0.05)
    namespace = notebook_with(HW2, cell_of(HW2, "td0").solved("calls.append(1)\nwhile True: pass"))
    namespace["calls"] = []
    verdict = judge(ROOT, "td0", functools.partial(serve, namespace))
    assert verdict.points == 0
    assert all(
        "step 1:" in part.message and "step 2:" not in part.message for part in verdict.parts
    )
    assert namespace["calls"] == [1, 1]  # the second is given only a moment


@pytest.mark.parametrize(
    "actions", [lambda a: [], lambda a: a[:-1], lambda a: a + [0], lambda a: [-1] * len(a)]
)
def test_a_log_that_cannot_have_happened_earns_nothing(actions):
    namespace = notebook_with(HW2)

    def ask(request):
        reply = json.loads(serve(namespace, request))
        for each in reply["replies"]:
            each["actions"] = actions(each["actions"])
        return json.dumps(reply).encode()

    assert judge(ROOT, "td0", ask).points == 0


@pytest.mark.parametrize(
    "reply",
    [b"", b"\xff\xfe\x00", b"[" * 100_000, b" " * (wire.MAX_REPLY_BYTES + 1), b"9" * 5000],
    ids=["empty", "binary", "deep", "long", "number"],
)
def test_an_unreadable_reply_earns_nothing(reply):
    verdict = judge(ROOT, "td0", lambda request: reply)
    assert verdict.points == 0 and "could not be read" in messages(verdict)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(["value", "actions", "fault", "called", "line"]), JSON))
def test_no_reply_crashes_the_judge(fields):
    whole = {"called": [], "printed": "", "tidied": False, "replies": [{"actions": []} | fields]}
    reply = json.dumps(whole | fields).encode()
    for name in "discounted_returns", "epsilon_greedy", "tile_indices":
        assert judge(ROOT, name, lambda request: reply).points == 0


def test_an_unknown_exercise_is_the_graders_error():
    with pytest.raises(CourseError, match="defines the exercise 'td7'"):
        judge(ROOT, "td7", lambda request: b"")


def test_only_a_call_of_marks_names_an_exercise():
    assert exercise_of("check('a')\nmarks( 'a' )  # 3 points") == "a"
    assert exercise_of("assert remarks('a')\n# marks('a')") is None


def test_checking_loads_nothing_heavy():
    code = (
        "import sys; from rlcourse.checks import check; check('td0'); "
        "print({'numba', 'scipy', 'matplotlib', 'gymnasium', 'rlcourse.teach'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"set()"


IN_A_NEW_PROCESS = """
import functools, sys
from rlcourse.checks.call import serve
from rlcourse.checks.reply import Call, Caller
exec(sys.argv[1], namespace := {})
[reply] = Caller(functools.partial(serve, namespace), "f", 0.2).send([Call([], {})])
print(reply.fault.kind)
"""


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import rlcourse as rl\ndef f(): return rl.one_hot(3).size", "borrowed"),
        ("def f():\n while True:\n  try:\n   while True: x = 1\n  except: pass", "loop"),
    ],
)
def test_the_guards_work_before_any_of_the_package_is_loaded(source, kind):
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, source]
    assert subprocess.check_output(command, text=True, timeout=60).strip() == kind
