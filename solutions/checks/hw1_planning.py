"""Hidden checks for hw1_planning: computing values from a known model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    Slips,
    Wrong,
    drawn_inputs,
    working,
)
from rlcourse.teach.judging.unusual import LARGE_NUMBERS

from . import recipes
from .bellman import (
    BACKUP,
    IN_PLACE,
    MAXIMUM,
    Model,
    Replay,
    best,
    lookahead,
    model,
    model_parts,
    one_state,
    settled,
    show,
    start,
    sweep,
)
from .common import add_edge_cases, require
from .scenes import between

LECTURE = "02_optimality.ipynb#"


def policy_rule(P: Any, R: Any, terminal: Any, policy: Any, *, gamma: float, slip: Slips) -> Any:
    require(gamma <= 0.95, "gamma is at most 0.95")
    if "transposed" in slip:
        P = np.einsum("sa,sat->ts", policy, P)[:, None]
    if "mean_reward" in slip:
        R = R.mean(axis=1, keepdims=True)

    def backup(v: np.ndarray) -> np.ndarray:
        q = lookahead((P, R, terminal), v, gamma, slip)
        return best(q, slip) if slip & {"max", "mean"} else (policy * q).sum(axis=1)

    v = settled(backup, terminal, slip)
    if not slip:
        show((P, R, terminal), v, gamma, q := lookahead((P, R, terminal), v, gamma, slip))
        for s in np.flatnonzero(~terminal):
            working("v[{}] = {} · {} = {}", s, policy[s], q[s], v[s])
    return v


def optimal_rule(P: Any, R: Any, terminal: Any, *, gamma: float, slip: Slips) -> np.ndarray:
    require(gamma <= 0.95, "gamma is at most 0.95")
    mdp = P, R, terminal
    v = settled(lambda v: best(lookahead(mdp, v, gamma, slip), slip), terminal, slip)
    show(mdp, v, gamma, lookahead(mdp, v, gamma, slip))
    working("v = the largest Q of each state = {}", v)
    return v


STOPPING = {
    "one_sweep": "stopping after the first sweep",
    "aliased": "stopping after one sweep in place, as when the old values are not a copy",
    "terminal_late": "setting terminal states to 0 only after the other values are found",
    "early": "stopping before the values have settled to the accuracy asked for",
}


def solving_parts(exercise: Exercise, extra: Callable[[Generator, Model], list[Any]]) -> None:
    """The parts of a solver that takes a model and then the arguments that `extra` draws."""

    def replay(answer: Answer, rng: Generator, mdp: Model, gamma: float, _: bool = True) -> None:
        answer.replay(*mdp, *extra(rng, mdp), gamma=gamma)

    model_parts(exercise, (1, 0.75, 0.75), replay)

    @exercise.part("accuracy", 0.5, needs="one action")
    def _(answer: Answer, rng: Generator) -> None:
        # Values that settle slowly: a loose stopping rule is many times its threshold out.
        for reward in -0.01, 0.01, 5.0:
            try:
                replay(answer, rng, one_state(reward), 0.95)
            except Wrong as wrong:
                if wrong.kind:
                    raise
                raise Wrong(str(wrong), "early") from None
        if answer.passed():
            replay(answer, rng, model(rng, 6, 3, terminal=2), 0.95)

    @exercise.edge_case(LARGE_NUMBERS)
    def _(answer: Answer, rng: Generator) -> None:
        # One state and a discount of 0.5 settle exactly, so even a strict stopping rule is met.
        for rewards in [-24_000.0, -20_000], [20_000.0, 24_000], [-50_000.0, 0.5]:
            replay(answer, rng, one_state(*rewards), 0.5)

    add_odd_models(exercise, replay)


def add_odd_models(exercise: Exercise, replay: Replay) -> None:
    @exercise.edge_case("actions that are exactly alike")
    def _(answer: Answer, rng: Generator) -> None:
        P, R, terminal = model(rng, 3, 2, terminal=2)
        replay(answer, rng, (P[:, [0, 0, 1, 1]], R[:, [0, 0, 1, 1]], terminal), 0.5, True)

    @exercise.edge_case("a terminal state whose row of P is not a distribution")
    def _(answer: Answer, rng: Generator) -> None:
        for row in [0, 0], [3, -2]:
            P, R = np.array([[[0.5, 0.5]], [row]]), np.array([[3.0], [5]])
            replay(answer, rng, (P, R, np.array([False, True])), 0.5, True)


def random_policy(rng: Generator, mdp: Model) -> list[np.ndarray]:
    n, m = mdp[1].shape
    return [rng.multinomial(20, rng.dirichlet(np.ones(m), n)) / 20]


policy_values = Exercise(
    "policy_values",
    "01_review.ipynb#Value-Function",
    returns=["v"],
    rule=policy_rule,
    mistakes=BACKUP
    | STOPPING
    | {
        "max": "taking the best action instead of following the policy",
        "mean": "weighting all actions equally instead of by the policy",
        "mean_reward": "leaving the policy out of the rewards",
        "transposed": "multiplying by the transition matrix on the wrong side",
    },
    tolerance=1.1e-4,
    textbook=True,
)
solving_parts(policy_values, random_policy)

optimal_values = Exercise(
    "optimal_values",
    LECTURE + "Value-Iteration",
    returns=["v"],
    rule=optimal_rule,
    mistakes=BACKUP | MAXIMUM | STOPPING,
    tolerance=1.1e-4,
    textbook=True,
)
solving_parts(optimal_values, lambda rng, mdp: [])


def modified_rule(
    P: Any, R: Any, terminal: Any, v: Any, *, gamma: float, rounds: int, sweeps: int, slip: Slips
) -> np.ndarray:
    v = v * ("no_start" not in slip)
    mdp, first = (P, R, terminal), v
    for _ in range(rounds):
        q = lookahead(mdp, first if "old_policy" in slip else v, gamma, slip)
        policy = q.argmax(axis=1)
        unlike = (P[np.arange(len(v)), policy, None] != P).any(axis=2)
        if (np.isclose(q.T, q.max(axis=1), rtol=3e-6).T & unlike)[~terminal].any() and not slip:
            raise ValueError("with a tie for best, there is more than one right result")
        show(mdp, v, gamma, q)
        working("the greedy policy takes the actions {}", policy)

        def backup(v: np.ndarray, policy: np.ndarray = policy) -> np.ndarray:
            q = lookahead(mdp, v, gamma, slip)
            return q.max(axis=1) if "max" in slip else q[np.arange(len(v)), policy]

        v = v * ("cold" not in slip)
        for _ in range(sweeps + ("extra_sweep" in slip)):
            v = sweep(backup, v, slip)
            working("a sweep of that policy gives v = {}", v)
    return v


modified_policy_iteration = Exercise(
    "modified_policy_iteration",
    LECTURE + "Policy-Iteration",
    returns=["v"],
    rule=modified_rule,
    mistakes=BACKUP
    | IN_PLACE
    | {
        "max": "choosing the best action again in every sweep",
        "old_policy": "never improving on the first policy",
        "no_start": "starting from zeros instead of from the values given",
        "cold": "starting each evaluation from zero",
        "extra_sweep": "counting the improvement as a sweep of its own",
    },
)


def modified_replay(
    answer: Answer, rng: Generator, mdp: Model, gamma: float, rich: bool, counts: Any = (1, 3)
) -> None:
    # Wild starting values make the first greedy policy a poor one, so later rounds matter.
    rounds, sweeps = counts if rich else (1, 1)
    v = start(rng, len(mdp[2]))
    spread = mdp[0], mdp[1] + np.arange(mdp[1].shape[1]) * 0.013, mdp[2]  # so that nothing ties
    answer.replay(*spread, v, gamma=gamma, rounds=rounds, sweeps=sweeps)


model_parts(modified_policy_iteration, (1.5, 1, 0.5), modified_replay)


@modified_policy_iteration.part("several rounds", 2)
def _(answer: Answer, rng: Generator) -> None:
    m = 3 if answer.passed("several actions") else 1
    terminal = 2 if answer.passed("terminal states") else None
    if not answer.passed("one action"):  # one state, one sweep a round, and no discount
        return modified_replay(answer, rng, model(rng, 1, 2), 1.0, True, (3, 1))
    for counts in (3, 2), (4, 1), (2, 5), (9, 2):
        modified_replay(
            answer, rng, model(rng, 6, m, terminal), between(rng, 0.85, 0.95), True, counts
        )


def horizon_rule(
    P: Any, R: Any, terminal: Any, final: Any, *, gamma: float, horizon: int, slip: Slips
) -> np.ndarray:
    rows = [
        final * (~terminal | bool(slip & {"terminal", "terminal_given"})) * ("no_final" not in slip)
    ]
    working("row 0 = the final payments = {}", rows[0])
    for _ in range(horizon):
        row = sweep(
            lambda v: best(lookahead((P, R, terminal), v, gamma, slip), slip), rows[-1], slip
        )
        show((P, R, terminal), rows[-1], gamma, lookahead((P, R, terminal), rows[-1], gamma, slip))
        working("row {} = the largest Q of each state = {}", len(rows), row)
        rows.append(row)
    if "terminal_final" in slip:
        rows[0] = final
    if "short" in slip and horizon:
        rows[-1] = 0 * final
    return np.array(rows[::-1] if "by_time" in slip else rows)


finite_horizon = Exercise(
    "finite_horizon",
    LECTURE + "Planning-Against-a-Deadline",
    returns=["values"],
    rule=horizon_rule,
    mistakes=BACKUP
    | MAXIMUM
    | IN_PLACE
    | {
        "short": "stopping one row short of the horizon",
        "terminal_final": "leaving a terminal state's final payment in row 0",
        "no_final": "leaving out the final payment",
        "by_time": "ordering the rows by time passed instead of by steps left",
    },
)


def horizon_replay(answer: Answer, rng: Generator, mdp: Model, gamma: float, rich: bool) -> None:
    final = start(rng, len(mdp[2])) * answer.passed("final payment")
    answer.replay(*mdp, final, gamma=gamma, horizon=3 if rich else 1)


@finite_horizon.part("final payment", 1)
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(*model(rng, 4, 2), start(rng, 4), gamma=0.9, horizon=0)


model_parts(finite_horizon, (1.5, 1, 1), horizon_replay)


@finite_horizon.part("no discount", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():
        return answer.replay(*model(rng, 1, 1), np.zeros(1), gamma=1.0, horizon=2)
    for horizon in 7, 1, 0:
        answer.replay(*model(rng, 5, 3, terminal=1), start(rng, 5), gamma=1.0, horizon=horizon)
    answer.replay(*model(rng, 3, 2), start(rng, 3), gamma=0.25, horizon=25)


def actions_rule(
    P: Any, R: Any, terminal: Any, v: Any, *, gamma: float, tolerance: float, slip: Slips
) -> np.ndarray:
    q = lookahead((P, R, terminal), v * ("myopic" not in slip), gamma, slip)
    top = q.max() if "max_all" in slip else q.max(axis=1, keepdims=True)
    flags = q >= top - (1e-9 if "exact" in slip else tolerance)
    show((P, R, terminal), v, gamma, q)
    first = np.arange(len(q)), q.argmax(axis=1), None
    unlike = (P[first] != P).any(axis=2) * gamma + (R[first] != R) > 0
    is_exact = not any(np.any(256 * x % 1) for x in (P, R, v, gamma, tolerance))
    if (unlike & (np.abs(q - top + tolerance) < 1e-9))[~terminal].any() and not (is_exact or slip):
        raise ValueError("rounding would decide an action that lies on the threshold")
    for s in np.flatnonzero(~terminal):
        working("state {} flags each action whose Q is at least {}", s, q[s].max() - tolerance)
    if "strict" in slip:
        flags = q > top - tolerance
    if "relative" in slip:
        flags = np.isclose(q, top, atol=tolerance)
    if "first_only" in slip:
        flags = np.eye(q.shape[1], dtype=bool)[q.argmax(axis=1)]
    return flags & (~terminal | ("terminal" in slip))[:, None]


optimal_actions = Exercise(
    "optimal_actions",
    LECTURE + "Optimal-Policy",
    returns=["flags"],
    rule=actions_rule,
    mistakes={
        "no_gamma": BACKUP["no_gamma"],
        "terminal": BACKUP["terminal"],
        "terminal_given": BACKUP["terminal_given"],
        "strict": "leaving out an action that is exactly the tolerance from the best",
        "relative": "allowing a relative tolerance as well, as np.isclose does by default",
        "myopic": "comparing the immediate rewards alone",
        "max_all": "comparing with the best entry of the whole table",
        "exact": "accepting only exact ties, whatever the tolerance",
        "first_only": "flagging just one best action in each state",
    },
)


def actions_replay(
    answer: Answer, rng: Generator, gaps: list[float], rich: bool, terminal: int | None = None
) -> None:
    """In each state, the actions fall short of the best by these gaps, in a random order."""
    P, _, ends = model(rng, 5, len(gaps), terminal)
    v, gamma = start(rng, 5), between(rng, 0.5, 0.7) * rich
    q = v[:, None] - rng.permuted(np.tile(gaps, (5, 1)), axis=1)
    R = (q - gamma * P @ (v * ~ends)).round(6)
    answer.replay(P, R, ends, v, gamma=gamma, tolerance=0.05)


@optimal_actions.part("clear winners", 1)
def _(answer: Answer, rng: Generator) -> None:
    for gaps in [0, 0.2, 0.5], [0, 0.3, 0.6, 1, 4]:
        actions_replay(answer, rng, gaps, rich=True)


@optimal_actions.part("ties", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(*one_state(4, 3.75, 3), np.array([4.0]), gamma=0.0, tolerance=0.5)
    for gaps in [0, 0, 0.03], [0, 0, 0.3], [0, 0.04, 0.06]:
        actions_replay(answer, rng, gaps, rich=answer.passed())


@optimal_actions.part("no tolerance", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    # Sure moves and quarters, so that no way of summing rounds anything.
    gamma = 0.5 * answer.passed("clear winners")
    P, v = np.eye(2)[[[0, 1, 1], [0, 0, 1]]], np.array([4.0, -6])
    R = v[:, None] - [[0, 0, 0.25], [0.25, 0, 0]] - gamma * P @ v
    answer.replay(P, R, np.zeros(2, bool), v, gamma=gamma, tolerance=0.0)
    answer.replay(*one_state(40_000, 39_999.9), np.array([40_000.0]), gamma=0.0, tolerance=0.0)


@optimal_actions.part("terminal states", 1)
def _(answer: Answer, rng: Generator) -> None:
    # State 0 may stay for 1 a step, or end the episode and be paid as much as staying is worth.
    P, R, ends = (
        np.eye(2)[[[0, 1], [0, 1]]],
        np.array([[1.0, 2], [-5, -3]]),
        np.array([False, True]),
    )
    if answer.passed():
        answer.replay(P, R, ends, np.array([2.0, 8]), gamma=0.5, tolerance=0.25)
    for terminal in 2, 0, 4:
        gaps = [0, 0.04, 0.06] if answer.passed() else [0, 0.2, 0.5]
        actions_replay(answer, rng, gaps, answer.passed("clear winners"), terminal)


@optimal_actions.edge_case("values that are not quite optimal")
def _(answer: Answer, rng: Generator) -> None:
    for v in 7.0, 9.0:
        answer.replay(*one_state(4, 3.5), np.array([v]), gamma=0.5, tolerance=0.25)


@optimal_actions.edge_case("very large numbers")
def _(answer: Answer, rng: Generator) -> None:
    for top, tolerance in (-49_000.0, 0.25), (50_000.0, 0.25), (0.0, 20_000.0):
        stay = one_state(*top - tolerance * np.array([2, 0, 0.5]))
        answer.replay(*stay, np.array([top]), gamma=0.0, tolerance=tolerance)


@optimal_actions.edge_case("very small numbers")
def _(answer: Answer, rng: Generator) -> None:
    for top in 0.004, -0.004:
        stay = one_state(top - 0.003, top, top - 0.0005)
        answer.replay(*stay, np.array([top]), gamma=0.0, tolerance=0.001)


@optimal_actions.edge_case("extreme settings")
def _(answer: Answer, rng: Generator) -> None:
    # Action 0 pays at once, and action 1 leads to a state that is worth something.
    P, ends = np.eye(2)[[[0, 1], [0, 1]]], np.zeros(2, bool)
    slight = (0.0, 1, 1000), (0.001, 1, 2000), (0.999, 999.5, 1000), (0.999, 998.5, 1000)
    for gamma, pay, worth in (*slight, (1.0, 1, 1.5)):
        R, v = np.array([[pay, 0.0]] * 2), np.array([0.0, worth])
        answer.replay(P, R, ends, v, gamma=gamma, tolerance=0.25)


@optimal_actions.edge_case("actions that nearly tie")
def _(answer: Answer, rng: Generator) -> None:
    for top, gap in (0.0, 1e-5), (1.0, 0.0005), (40_000.0, 0.25):
        answer.replay(*one_state(top - gap, top), np.zeros(1), gamma=0.5, tolerance=0.0)


@policy_values.edge_case("values that rise or fall very far")
def _(answer: Answer, rng: Generator) -> None:
    for reward in 50_000.0, -50_000.0:
        answer.replay(*one_state(reward, reward / 2), np.full((1, 2), 0.5), gamma=0.95)


@optimal_values.edge_case("values that fall very far")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(*one_state(-50_000, -49_000), gamma=0.95)


SLOW = "values that take many sweeps to settle"
# State 0 pays in advance for all that state 1 will earn. Its value of 0 is held to the tolerance.
PREPAID = np.eye(2)[[[1], [1]]], np.array([[-57.0], [3.0]]), np.zeros(2, bool)


@policy_values.edge_case(SLOW)
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(*PREPAID, np.ones((2, 1)), gamma=0.95)


@optimal_values.edge_case(SLOW)
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(*PREPAID, gamma=0.95)


@optimal_values.edge_case("a distant reward that is worth the walk")
def _(answer: Answer, rng: Generator) -> None:
    # Action 0 stays, for nothing. Action 1 costs 1 and moves on. Only the last of 20 states pays.
    P, R = np.eye(20)[[[s, min(s + 1, 19)] for s in range(20)]], np.tile([0.0, -1.0], (20, 1))
    R[-1] = 3.0
    answer.replay(P, R, np.zeros(20, bool), gamma=0.95)


def odd_replay(answer: Answer, rng: Generator, mdp: Model, gamma: float, _: bool) -> None:
    answer.replay(*mdp, start(rng, len(mdp[2])), gamma=gamma, rounds=2, sweeps=2)


add_odd_models(modified_policy_iteration, odd_replay)
add_odd_models(finite_horizon, horizon_replay)
# In a large random model, a fair stopping rule could ask for more digits than a float has.
add_edge_cases(policy_values, optimal_values, gamma=[0, 0.95], without=[LARGE_NUMBERS])
add_edge_cases(modified_policy_iteration, gamma=[0, 0.95], rounds=[1, 12], sweeps=[1, 12])
add_edge_cases(finite_horizon, horizon=[0, 1, 60])


def now_or_later(answer: Answer, pay: float, worth: float, gamma: float) -> None:
    """In state 0, action 0 pays at once, and action 1 leads to a state of some `worth`."""
    P, R = np.eye(3)[[[2, 1], [1, 1], [2, 2]]], np.array([[pay, 0], [0, 0], [0, 0]])
    mdp = P, R, np.array([False, False, True])
    answer.replay(*mdp, np.array([0.0, worth, 0]), gamma=gamma, rounds=1, sweeps=1)


@modified_policy_iteration.edge_case("a choice that turns on a slight discount")
def _(answer: Answer, rng: Generator) -> None:
    for gamma, pay in (1.0, 999.5), (0.999, 998.5), (0.999, 999.5), (0.001, 0.5):
        now_or_later(answer, pay, 1000, gamma)


@modified_policy_iteration.edge_case("a choice among tiny values")
def _(answer: Answer, rng: Generator) -> None:
    now_or_later(answer, 0.001, 0.004, gamma=1.0)


@modified_policy_iteration.edge_case("a poor policy whose values settle at once")
def _(answer: Answer, rng: Generator) -> None:
    # In state 0, action 0 pays 1 and ends. Action 1 leads to state 1, which pays 4 and ends.
    P, R = np.eye(3)[[[2, 1], [2, 2], [2, 2]]], np.array([[1.0, 0], [4, 0], [0, 0]])
    answer.replay(P, R, np.array([False, False, True]), np.zeros(3), gamma=0.5, rounds=2, sweeps=2)


@modified_policy_iteration.edge_case("large values that nearly tie")
def _(answer: Answer, rng: Generator) -> None:
    # In state 0, staying is worth a quarter less than leaving. Only staying pays again.
    for order in [0, 1], [1, 0]:
        P, R = np.eye(2)[[order, [1, 1]]], np.array([[1000, 41_000.25], [0, 0]])[:, order]
        mdp = P, R, np.array([False, True])
        answer.replay(*mdp, np.array([40_000.0, 0]), gamma=1.0, rounds=1, sweeps=2)


@modified_policy_iteration.edge_case(recipes.FALLEN_VALUES)
def _(answer: Answer, rng: Generator) -> None:
    # In either state, action 0 leads to state 0 and action 1 to state 1.
    mdp = np.eye(2)[[[0, 1], [0, 1]]], np.zeros((2, 2)), np.zeros(2, bool)
    for v in [-8e7, -4e7], [-4e7, -8e7]:
        answer.replay(*mdp, np.array(v), gamma=0.5, rounds=1, sweeps=1)


@finite_horizon.edge_case("values that change very little with each step")
def _(answer: Answer, rng: Generator) -> None:
    for reward, final in (0.375, 40_000.0), (0.00001, 0.0):
        answer.replay(*one_state(reward), np.array([final]), gamma=1.0, horizon=250)


@finite_horizon.edge_case("a tiny discount over a long horizon")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(*one_state(1.0), np.zeros(1), gamma=0.001, horizon=250)


def drawn_model(draw: Draw, largest: float = np.inf) -> Model:
    n, m = draw.size(20), draw.size(recipes.MOST_ACTIONS)
    return draw.chances(n, m, n), draw.amounts(n, m, largest=largest), draw.flags(n)


@drawn_inputs(policy_values)
def _(draw: Draw) -> Call:
    P, R, terminal = drawn_model(draw, largest=100)
    return Call([P, R, terminal, draw.chances(*R.shape)], {"gamma": draw.rate(0.9)})


@drawn_inputs(optimal_values)
def _(draw: Draw) -> Call:
    return Call(drawn_model(draw, largest=100), {"gamma": draw.rate(0.9)})


def drawn_start(draw: Draw) -> list[np.ndarray]:
    P, R, terminal = drawn_model(draw)
    return [P, R, terminal, draw.amounts(len(R))]


@drawn_inputs(modified_policy_iteration)
def _(draw: Draw) -> Call:
    counts = {"rounds": draw.size(20), "sweeps": draw.size(20)}
    return Call(drawn_start(draw), {"gamma": draw.rate(), **counts})


@drawn_inputs(finite_horizon)
def _(draw: Draw) -> Call:
    horizon = draw.size(recipes.MOST_STEPS) * draw.pick(0, *[1] * 9)
    return Call(drawn_start(draw), {"gamma": draw.rate(), "horizon": horizon})


@drawn_inputs(optimal_actions)
def _(draw: Draw) -> Call:
    tolerance = draw.pick(0.0, 0.0, 0.001, 0.25, 0.5, 1.0, 2.0)
    return Call(drawn_start(draw), {"gamma": draw.rate(), "tolerance": tolerance})
