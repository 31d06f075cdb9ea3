"""Hidden checks for hw3_q_learning: learning to act."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.checks.display import plainly
from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    Log,
    Rng,
    Slips,
    Tape,
    add_grown_values,
    drawn_inputs,
    working,
)

from . import acting, common, recipes, scenes
from .acting import EPISODE, EXPECTING, EXPLORING, MASKING, Explorer
from .choosing import epsilon_greedy  # noqa: F401
from .coin import require_a_fair_first_toss, require_a_toss_of_its_own, require_fair_coin
from .common import ENDINGS, UPDATES
from .scenes import Scene
from .tabular import (
    LECTURE,
    LOOP,
    ON_TABLE,
    TARGETS,
    best_next,
    learn,
    loop_call,
    pick,
    replay_on_table,
)


def q_rule(
    env: Log, q: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> np.ndarray:
    for t, step in enumerate(env.steps):
        learn(q, step, best_next(env, t, q, slip), alpha, gamma, slip)
    return q


q_learning = Exercise(
    "q_learning",
    LECTURE + "Updating-Q",
    returns=["q"],
    rule=q_rule,
    mistakes=UPDATES | common.ASSIGNED | ENDINGS | TARGETS | EXPLORING,
    textbook=True,
    **LOOP,
)
common.add_loop_mistakes(q_learning, "stuck", "skips_last")
scenes.update_part(q_learning, 2, replay_on_table)
scenes.ending_parts(q_learning, (0.5, 0.5), replay_on_table)
ON_TABLE.part(q_learning, 1)

MASKED_MAX = {
    "max_illegal": "taking the maximum over illegal actions too",
    "times_mask": "counting an illegal action's value as 0 in the maximum",
    "old_mask": "using the current state's legal actions for the next state",
}


def masked_rule(
    env: Log, q: np.ndarray, legal: np.ndarray, *, gamma: float, slip: Slips, **_: Any
) -> np.ndarray:
    visits = np.zeros(q.shape)
    for episode in env.episodes:
        visits *= "recount" not in slip
        for step in episode:
            if not legal[step.s, step.a]:
                working("action {} is illegal in state {}, but it was taken", step.a, step.s)
            visits[step.s, slice(None) if "per_state" in slip else step.a] += 1
            allowed = legal[step.s if "old_mask" in slip else step.s2] | ("max_illegal" in slip)
            best = np.where(allowed, q[step.s2], 0 if "times_mask" in slip else -np.inf).max()
            learn(
                q, step, best, 1 / (visits[step.s, step.a] + ("count_from_2" in slip)), gamma, slip
            )
    return np.ma.array(q, mask=~legal)


masked_q_learning = Exercise(
    "masked_q_learning",
    LECTURE + "When-Does-It-Converge?",
    returns=["q"],
    rule=masked_rule,
    mistakes=UPDATES
    | ENDINGS
    | EXPLORING
    | MASKING
    | MASKED_MAX
    | {
        "recount": "starting the visit counts afresh in each episode",
        "per_state": "counting visits to the state, not to the state and action",
        "count_from_2": "using a step size of 1/2 on the first visit",
    },
    **LOOP,
)
common.add_loop_mistakes(masked_q_learning, "skips_last")


def masked_replay(answer: Answer, scene: Scene, masking: bool | None = None) -> None:
    """Some actions are illegal if `masking`, or by default if the answer has coped with that."""
    m = scene.env.n_actions
    q, legal = scene.table(m), np.ones((scene.env.n_states, m), bool)
    if answer.passed("legal maximum") if masking is None else masking:
        for s in range(0 if scene.plain else scenes.QUIET):
            legal[s, [s % m, -1] if s == 1 and m > 2 else s % m] = False
        q = np.where(legal, q, scene.rng.uniform(10, 20, q.shape).round(3))
    answer.replay(scene.env, q, legal, **scene.settings(alpha=False, epsilon=True))


@masked_q_learning.part("step sizes", 2.25)
def _(answer: Answer, rng: Generator) -> None:
    for scene in scenes.ordinary_scenes(rng, (9, 2, 9)):
        masked_replay(answer, scene, masking=False)


@masked_q_learning.part("legal maximum", 1.25)
def _(answer: Answer, rng: Generator) -> None:
    if answer.passed():
        for scene in scenes.ordinary_scenes(rng, (9, 2, 9)):
            masked_replay(answer, scene, masking=True)
        return
    # A first visit whose target is its old value, so that no step size moves it.
    env = Tape([([0, 1, 2], [5.0, -3.0], "terminated")], 3, 2)
    q, legal = np.array([[2.0, 9], [8, -3], [0, 0]]), np.array([[1, 0], [0, 1], [1, 1]], bool)
    answer.replay(env, q, legal, episodes=1, gamma=1.0, epsilon=0.0, rng=Rng())


def masked_ending(answer: Answer, scene: Scene) -> None:
    if scene.plain:  # again the target is the old value, 4
        [(states, _, end)] = scene.env.episodes
        env = replace(scene.env, episodes=[(states, [0.0 if end == "truncated" else 4.0], end)])
        scene = replace(scene, env=env)
    masked_replay(answer, scene)


def masked_call(env: Tape, values: Any, given: dict[str, Any]) -> Call:
    return loop_call(env, values, {name: given[name] for name in ("epsilon", "rng")})


scenes.ending_parts(masked_q_learning, (0.25, 0.25), masked_ending)
Explorer(masked_call, masked=True).part(masked_q_learning, 1)


@masked_q_learning.edge_case("illegal actions that tie with the best")
def _(answer: Answer, rng: Generator) -> None:
    q, legal = np.array([[3.0, 3, 1, 3]] * 2), np.array([[False, True, True, False]] * 2)
    env = Tape([([0, 1], [3.0], "terminated")] * 20, 2, 4)
    call = masked_call(env, (q, legal), {"epsilon": 0.0, "rng": scenes.luck(rng)})
    words = "With action values [3, 3, 1, 3], actions 0 and 3 illegal, and epsilon = 0"
    answer.chooses([[0, 1, 0, 0]], call, [words], when="an illegal action that ties with the best")


@masked_q_learning.edge_case("few legal actions among many")
def _(answer: Answer, rng: Generator) -> None:
    q, legal = np.tile(acting.WIDE[0], (2, 1)), np.tile(acting.WIDE.sum(axis=0) > 0, (2, 1))
    env = Tape([([0, 1], [1.0], "terminated")] * recipes.MOST_STEPS, *q.shape)
    call = masked_call(env, (q, legal), {"epsilon": 1.0, "rng": scenes.luck(rng)})
    words = "With only actions 10 and 19 legal, and epsilon = 1"
    answer.chooses([legal[0] / 2], call, [words], when="few legal actions among many")


@masked_q_learning.edge_case("states and actions whose numbers look alike")
def _(answer: Answer, rng: Generator) -> None:
    for pairs in [(1, 10), (11, 0)], [(1, 2), (2, 1)]:
        legal = np.eye(11, dtype=bool)[[dict(pairs).get(s, 0) for s in range(13)]]
        env = Tape([([s, 12], [4.0], "terminated") for s, _ in pairs], *legal.shape)
        call = masked_call(env, (np.zeros(legal.shape), legal), {"epsilon": 0.0, "rng": Rng()})
        answer.replay(*call.args, **call.kwargs)


def expected_rule(
    env: Log, q: np.ndarray, *, alpha: float, gamma: float, epsilon: float, slip: Slips, **_: Any
) -> np.ndarray:
    for t, step in enumerate(env.steps):
        value = (
            acting.expectation(q[step.s2], epsilon, slip) if common.ahead(step, 1, slip) else 0.0
        )
        if "policy_here" in slip:
            value += (1 - epsilon) * (q[step.s2, q[step.s].argmax()] - q[step.s2].max())
        learn(q, step, best_next(env, t, q, slip) if "sarsa" in slip else value, alpha, gamma, slip)
    return q


expected_sarsa = Exercise(
    "expected_sarsa",
    LECTURE + "Expected-Sarsa",
    returns=["q"],
    rule=expected_rule,
    mistakes=UPDATES
    | ENDINGS
    | EXPECTING
    | EXPLORING
    | common.ASSIGNED
    | pick("sarsa")
    | {"policy_here": "weighting the next state's values by the current state's policy"},
    **LOOP,
)
common.add_loop_mistakes(expected_sarsa, "stuck", "skips_last")
scenes.update_part(expected_sarsa, 2.5, replay_on_table)
scenes.ending_parts(expected_sarsa, (0.25, 0.25), replay_on_table)
ON_TABLE.part(expected_sarsa, 0.5)


@expected_sarsa.part("ties", 0.5, needs="update")
def _(answer: Answer, rng: Generator) -> None:
    scene = Scene(rng, scenes.ordinary(rng, (5, 3)))
    for row in [1.0, 1, 1], [1.0, 0, 1]:
        q = np.outer([2.0, 3, 1.5, 4, 0, 0], row)
        answer.replay(scene.env, q, **scene.settings(epsilon=True))


def double_rule(
    env: Log, q1: np.ndarray, q2: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> tuple[np.ndarray, np.ndarray]:
    for step in env.steps:
        quiet = not (step.r or q1[step.s].any() or q2[step.s].any()) and step.terminated
        mine, other = (q1, q2) if quiet or env.either(2) else (q2, q1)
        chooser = other if slip & {"other_max", "swapped"} else mine
        chooser = q1 if "q1_chooses" in slip else chooser
        valuer = mine if slip & {"own_max", "swapped"} else other
        row = chooser[step.s if "chosen_here" in slip else step.s2]
        nearly_best = np.flatnonzero(row >= row.max() - 1e-4 * max(1, abs(row.max())))
        tied = [*{valuer[step.s2, a]: a for a in nearly_best}.values()]
        best = tied[0 if step.terminated else env.either(len(tied))]  # a tie may go either way
        name = "q1" if mine is q1 else "q2"
        working("say the coin picks {}: only it moves, and its best next action is {}", name, best)
        gap = (mine - q1)[step.s, step.a] * ("minus_q1" in slip)
        learn(mine, step._replace(r=step.r + gap), valuer[step.s2, best], alpha, gamma, slip, name)
    return q1, q2


double_q_learning = Exercise(
    "double_q_learning",
    LECTURE + "Double-Q-learning",
    returns=["q1", "q2"],
    rule=double_rule,
    mistakes=ENDINGS
    | EXPLORING
    | {
        "no_gamma": UPDATES["no_gamma"],
        "own_max": "letting a table value its own choice of action",
        "other_max": "taking the other table's maximum",
        "swapped": "swapping the table that chooses with the table that values",
        "alternating": "updating the tables in turn instead of tossing a coin",
        "one_table": "updating the same table at every step of an episode",
        "q1_chooses": "letting the first table choose the action in both updates",
        "minus_q1": "subtracting the first table's old value in both updates",
        "chosen_here": "choosing the best action in the current state instead of the next",
        "acts_on_q1": "acting on the first table alone",
        "acts_on_q2": "acting on the second table alone",
    },
    **LOOP,
)


def double_replay(answer: Answer, scene: Scene) -> None:
    # The tables rank each state's actions in opposite orders, so it shows which one chose.
    m = scene.env.n_actions
    q1, q2 = scene.table(m), scene.table(m)
    q2 = np.take_along_axis(np.sort(q2), (-q1).argsort().argsort(), axis=1)
    answer.replay(scene.env, q1, q2, **scene.settings(epsilon=True))


# Two tables, neither of which has the same best action as their mean, `q`.
HALVES = {
    "acts_on_q1": lambda q: (q + 3 * np.roll(q, 1, axis=-1)).round(6),
    "acts_on_q2": lambda q: (q - 3 * np.roll(q, 1, axis=-1)).round(6),
}


def double_call(env: Tape, values: Any, given: dict[str, Any]) -> Call:
    return loop_call(env, [half(values[0]) for half in HALVES.values()], given)


def both_rows(mean: np.ndarray) -> str:
    q1, q2, both = (plainly(x, 10) for x in (*(half(mean) for half in HALVES.values()), mean))
    return f"q1 = {q1} and q2 = {q2}, whose mean is {both},"


scenes.update_part(double_q_learning, 3, double_replay, lengths=(4, 2))
scenes.ending_parts(double_q_learning, (0.25, 0.25), double_replay, lengths=(2, 1, 2, 1))
Explorer(double_call, misread=HALVES, called=both_rows).part(double_q_learning, 0.5)


@double_q_learning.part("the coin", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    require_fair_coin(answer, rng, 240 // EPISODE, EPISODE, runs=4)
    require_a_toss_of_its_own(answer, rng)


@double_q_learning.edge_case("the coin in a long episode")
def _(answer: Answer, rng: Generator) -> None:
    require_fair_coin(answer, rng, 1, 248, runs=2)


double_q_learning.edge_case("the coin's first toss")(require_a_fair_first_toss)


def shaped_rule(
    env: Log,
    q: np.ndarray,
    potential: np.ndarray,
    *,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> np.ndarray:
    for t, step in enumerate(env.steps):
        after = potential[step.s2] * (not step.terminated or "terminal_potential" in slip)
        after *= not step.truncated or "cut_potential" not in slip
        bonus = (1 if "flat_potential" in slip else gamma) * after - potential[step.s]
        bonus *= not step.terminated or "no_last_bonus" not in slip
        working(
            "F = {} × {} - {} = {}, added to the reward", gamma, after, potential[step.s], bonus
        )
        learn(q, step._replace(r=step.r + bonus), best_next(env, t, q, slip), alpha, gamma, slip)
    return q


BUGS = pick("max_here") | {
    "terminal_potential": "counting a terminal state's potential",
    "cut_potential": "dropping the next state's potential at a time limit too",
    "no_last_bonus": "dropping the whole bonus on an episode's last step",
    "flat_potential": "not discounting the next state's potential",
}
shaped_q_learning = Exercise(
    "shaped_q_learning",
    LECTURE + "Reward-Shaping",
    returns=["q"],
    rule=shaped_rule,
    mistakes=ENDINGS | BUGS | EXPLORING | acting.CARRYING,
    **LOOP,
)


def shaped_replay(answer: Answer, episode: Any, q: Any, potential: Any, gamma: float) -> None:
    arrays = np.array(q, float), np.array(potential, float)
    given: dict[str, Any] = {"alpha": 0.5, "gamma": gamma, "epsilon": 0.0, "rng": Rng()}
    answer.replay(Tape([episode], len(q), 2), *arrays, episodes=1, **given)


@shaped_q_learning.part("bug 1", 1)
def _(answer: Answer, rng: Generator) -> None:
    # With no potential, only the maximum can be wrong.
    episode = [0, 1, 2], [7.0, 4.0], "terminated"
    shaped_replay(answer, episode, [[2, 0], [-6, -2], [0, 0]], [0, 0, 0], gamma=0.5)


@shaped_q_learning.part("bug 2", 1)
def _(answer: Answer, rng: Generator) -> None:
    # Every maximum is 0, and the last step has no bonus.
    episode = [0, 1, 2, 3], [1.0, 2.0, 0.0], "terminated"
    shaped_replay(answer, episode, np.zeros((4, 2)), [1, 8, 0, 0], gamma=0.5)


@shaped_q_learning.part("bug 3", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    # Every maximum is 0, and gamma is 1.
    for states, end in ([0, 2], "terminated"), ([0, 1], "truncated"):
        shaped_replay(answer, (states, [2.0], end), np.zeros((3, 2)), [1, 8, 4], gamma=1.0)
    if answer.passed():
        for scene in scenes.every_scene(rng):
            tables = scene.table(scene.env.n_actions), scene.table()
            answer.replay(scene.env, *tables, **scene.settings(epsilon=True))
        Explorer(shaped_call).require(answer, rng)


def shaped_call(env: Tape, values: Any, given: dict[str, Any]) -> Call:
    return loop_call(env, [values[0], np.zeros(env.n_states)], given)


@shaped_q_learning.edge_case("a terminal state with the number 0")
def _(answer: Answer, rng: Generator) -> None:
    env, given = Tape([([1, 0], [2.0], "terminated")], 3, 1), {"alpha": 0.5, "epsilon": 0.0}
    call = loop_call(env, [np.zeros((3, 1)), np.array([4.0, 1, 0])], given | {"rng": Rng()})
    answer.replay(*call.args, **call.kwargs)


@double_q_learning.edge_case("ties that may be broken either way")
def _(answer: Answer, rng: Generator) -> None:
    env = Tape([([0, 1], [1.0], "truncated")] * 3, 3, 3)
    q1, q2 = np.zeros((2, 3, 3))
    q1[1], q2[1] = [4, 4, 2], [6, 6, -2]
    answer.replay(env, q1, q2, episodes=3, alpha=0.5, gamma=0.5, epsilon=0.5, rng=scenes.luck(rng))


@double_q_learning.edge_case("many episodes")
def _(answer: Answer, rng: Generator) -> None:
    env, n = scenes.late_reward(), recipes.MOST_STEPS
    tables = np.zeros((2, 3, 1))
    answer.replay(env, *tables, episodes=n, alpha=0.5, gamma=0.5, epsilon=0.5, rng=Rng())


Explorer(shaped_call).edge_case(shaped_q_learning)
common.add_edge_cases(q_learning, masked_q_learning, expected_sarsa, shaped_q_learning)
common.add_edge_cases(double_q_learning)
add_grown_values(q_learning, expected_sarsa, shaped_q_learning, q=recipes.GROWN)


@drawn_inputs(q_learning, expected_sarsa, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END)
    return Call([env, recipes.table(draw, env)], recipes.settings(draw, env, "gamma", "epsilon"))


@drawn_inputs(masked_q_learning, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END)
    legal = draw.filled([True, False], env.n_states, env.n_actions)
    legal[~legal.any(axis=1), -1] = True
    arrays = recipes.table(draw, env), legal
    return Call([env, *arrays], recipes.settings(draw, env, "gamma", "epsilon", sizes=()))


@drawn_inputs(double_q_learning, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END, steps=3)  # each toss of the coin doubles the right results
    tables = recipes.table(draw, env), recipes.table(draw, env)
    return Call([env, *tables], recipes.settings(draw, env, "gamma", "epsilon"))


@drawn_inputs(shaped_q_learning, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END)
    arrays = recipes.table(draw, env), draw.amounts(env.n_states)
    return Call([env, *arrays], recipes.settings(draw, env, "gamma", "epsilon"))
