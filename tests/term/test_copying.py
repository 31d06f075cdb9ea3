"""Copying, on generated classes in which each student makes every choice of style alone."""

import random
import re

import pytest
from bs4 import BeautifulSoup

from rlcourse.teach.gradebook.arrangements import arrangement
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.term.copying.evidence import Writing, clues
from rlcourse.teach.term.copying.traits import Traits
from tests.term.marking_course import ESSAY, MODEL, edit_source, hand_in
from tests.term.small_course import run

# Each «a|b|c» is a choice, and the first is the most popular.
LOOP = """def learn(env, V, alpha, gamma, n):
    «|V = V.copy()|V = np.array(V, float)|assert n >= 0»
    «for _ in range(n):|for I in range(1, n + 1):|while (n := n - 1) >= 0:|for I in [0] * n:»
        «S, _ = env.reset()|S = env.reset()[0]|S, *_ = env.reset()|(S, _), D = env.reset(), 0»
        «while True:|D = False; while not D:|for I in itertools.count():|while 1:»
            «|# choose an action|# pick what to do next|# act by the policy|# sample a move here»
            «A = pick(S)|A = int(pick(V, S))|A = rng.choice(len(V[S]), p=pi[S])|A = act(pi[S], rng)»
            «N, R, D, C, _ = env.step(A)|N, R, D, C = env.step(A)[:4]|N, R, D, C, *_ = env.step(A)»
            «|# the td target|# no bootstrap at the end|# build the target first|# what we aim at»
            «T = R + gamma * F * (not D)|T = R if D else R + gamma * F|T = R + (0 if D else gamma * F)|T = R + gamma * (1 - D) * F»
            «V[S] += alpha * (T - V[S])|V[S] = V[S] + alpha * (T - V[S])|E = T - V[S]; V[S] += alpha * E|V[S] = (1 - alpha) * V[S] + alpha * T»
            «if D or C: break|if any((D, C)): break|if not (not D and not C): break»
            «S = N|S, A = N, None|S = int(N)»
    «return V|return np.asarray(V)|return V[:]»"""  # noqa: E501
FUTURES = "V[N]", "V[N].max()", "V[N, pick(N)]", "pi[N] @ V[N]", "w @ x(N) - mean"
NAMES = {
    "S": "s state obs cur here", "N": "s2 next_state sp nxt there", "A": "a action act_ move",
    "R": "r reward rew pay", "D": "done terminated term over", "C": "trunc truncated cut timeout",
    "T": "target g y backup", "E": "delta err td_error gap", "I": "i ep t k", "V": "v values table",
}  # fmt: skip
PROSE = """«Q-learning is off-policy because|The reason is that|It comes down to how|I think that»
«its target takes the best next action|the update looks at the largest value ahead|we back up a
maximum over actions|it bootstraps greedily» «whatever the agent really does|even while it
explores|although behaviour is random at times|no matter which move follows». «So it learns the
optimal values|The estimates thus describe a greedy agent|Hence exploration never enters the
table|That gives the shortest route». «Sarsa uses the action taken|By contrast Sarsa follows its own
choices|With Sarsa the sampled step is used|Sarsa pays for its accidents» «and keeps away from the
cliff|so it prefers a safer path|which makes it careful near edges|and earns more while training».
«The two agree as epsilon falls|With no exploring they coincide|Decay removes the gap|Both converge
in the limit». «My plots show this|I saw it in the experiment|The curves bear it out|Runs agree»."""
MISTAKES = "time limit", "wrong sign", "no discount", "stale state", "off by one", "in place"


def popular(rng, choices):
    return rng.choices(choices, [1 / (1 + rank) for rank in range(len(choices))])[0]


def write(rng):
    """A student keeps their names and most of their habits from one exercise to the next."""
    names = {role: popular(rng, options.split()) for role, options in NAMES.items()}
    habits = {}

    def choose(match):
        fresh = popular(rng, match[1].split("|"))
        return habits.setdefault(match[1], fresh) if rng.random() < 0.5 else fresh

    answers = {}
    for n, future in enumerate(FUTURES):
        code = re.sub("«(.*?)»", choose, LOOP).replace("F ", f"{future} ").replace(" F", future)
        answers[f"e{n}"] = re.sub(r"\b[A-Z]\b", lambda m: names.get(m[0], m[0]), code)
    return answers


def renamed(answers):
    """With other names and layout, no comments, and one line more."""
    ours = "|".join(" ".join(NAMES.values()).split())
    return {
        cell: re.sub(rf"(?<!\.)\b({ours})\b", r"my_\1", re.sub("#.*", "", code)).replace(" = ", "=")
        + "\nprint()"
        for cell, code in answers.items()
    }


def writing(answers, mistakes=None):
    return Writing({c: Traits.of(text, c != "why") for c, text in answers.items()}, mistakes or {})


def listed(writings, reference=None):
    return {clue.pair for clue in clues(writings, writing(reference or {}))}


@pytest.mark.parametrize(
    ("size", "seed"), [(30, 0), (30, 1), (100, 2), (250, 3), (250, 4), (100, 5)]
)
def test_planted_copies_are_listed_and_nobody_else(size, seed):
    rng = random.Random(seed)
    answers, reference = [write(rng) for _ in range(size)], write(rng)
    slips = [
        {cell: frozenset([popular(rng, MISTAKES)]) for cell in own if rng.random() < 0.2}
        for own in answers
    ]
    assert listed([*map(writing, answers, slips)], reference) == set()
    answers[1], answers[3], answers[4] = answers[0], renamed(answers[2]), answers[2]
    answers[6] = renamed(answers[5]) | {"e0": answers[6]["e0"]}
    answers[7] = renamed(reference)
    planted = {(0, 1), (2, 3), (2, 4), (3, 4), (5, 6), (7, size)}
    assert listed([*map(writing, answers, slips)], reference) == planted


def test_short_right_answers_are_no_evidence():
    short = {f"e{n}": f"def f(x):\n    return {n} * x  # scale the input" for n in range(8)}
    same = short | {"why": "Because Q-learning is off-policy and Sarsa is on-policy."}
    rng = random.Random(0)
    others = [writing(write(rng)) for _ in range(40)]
    assert listed([writing(same), writing(same), *others], short) == set()


def test_several_rare_mistakes_are_evidence_and_one_misconception_is_not():
    def pair_with(*mistakes):
        slips = {f"e{n}": frozenset([mistake]) for n, mistake in enumerate(mistakes)}
        blank = dict.fromkeys(slips, "")
        return listed([writing(blank, slips)] * 2 + [writing(blank)] * 60)

    assert pair_with(*MISTAKES[:3]) == {(0, 1)}
    assert pair_with(*["time limit"] * 4) == set()


def test_the_same_comments_are_evidence_in_the_smallest_class():
    remarks = [
        "walk backwards through it so that each sum is ready",
        "my trick from the lab, which saves a pass",
        "this was off by one before I drew it out",
        "keep the running sum and not the whole list",
    ]
    one = {f"e{n}": f"x = {n}  # {remark}" for n, remark in enumerate(remarks)}
    other = {cell: code.replace("x =", "for y in z: y +=") for cell, code in one.items()}
    assert listed([writing(one), writing(other)]) == {(0, 1)}


def test_the_report_shows_the_evidence_spares_a_group_and_changes_no_mark(essays):
    first, second, third = (
        re.sub("«(.*?)»", lambda m, n=n: m[1].split("|")[n], PROSE, flags=re.S) for n in range(3)
    )
    edit_source(essays, MODEL, " ".join(third.split()))
    copied = first.upper().replace("REALLY", "truly") + " <script>1</script>"
    for student, text in enumerate([first, copied, second, second, third], 1):
        hand_in(essays, f"s0{student}", text)
    with open_store(essays) as book:
        for student in "s03", "s04":
            row = arrangement(book, ESSAY, student)
            row.group, row.work_of = "Team A", "s03"
        book.db.commit()
    run(essays.root, "grade", ESSAY, "--trusted")
    before = load_results(essays, ESSAY)
    run(essays.root, "report", ESSAY)
    soup = BeautifulSoup((essays.root / "reports" / "essay.html").read_bytes(), "html.parser")
    assert [h.text for h in soup.select(".circle h3")] == ["s01, s02", "s05, the private reference"]
    assert "truly" in soup.select_one(".circle .beside").text and not soup.script
    assert load_results(essays, ESSAY) == before
