"""Hidden checks for hw6_differential_sarsa: tasks that never end."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    Log,
    Lookup,
    Rng,
    Slips,
    Tape,
    add_grown_values,
    drawn_inputs,
    working,
)

from . import acting, common, recipes
from .acting import EXPLORING
from .common import climb
from .following import following_part
from .scenes import STATES, between, luck, tape

LECTURE = "09_average_reward.ipynb#"
CONTROL = LECTURE + "Differential-Semi-gradient-Sarsa-for-Control"
RATE = {
    "no_rate": "leaving the average reward out of the TD error",
    "rate_sign": "adding the average reward instead of subtracting it",
    "rate_fixed": "never updating the average reward",
    "rate_by_reward": "moving the average reward by R - R̄ instead of by the TD error",
    "rate_decays": "shrinking the average reward by 1 - beta as well as adding the TD error",
    "swapped": "swapping alpha and beta",
}
SLIPS = RATE | {
    "late_delta": "measuring the TD error again after the average reward has moved",
    "rate_product": "moving the average reward by alpha times beta instead of by beta",
    "discount": "discounting the next value",
    "old_action": "valuing the next state with the old action",
    "next_gradient": "taking the gradient at the next state and action",
    "full_gradient": "letting the gradient flow through the target",
    "stale": "reusing an action value from before the previous update",
    "redrawn": "valuing the next state with another action than the one taken there",
}


def long_run_rule(P: np.ndarray, R: np.ndarray, policy: np.ndarray, slip: Slips) -> Any:
    uniform = np.full(policy.shape, 1 / policy.shape[1])
    chain = np.einsum("sa,sat->st", uniform if "uniform_chain" in slip else policy, P)
    n = len(chain)
    system = np.vstack([(chain if "transposed" in slip else chain.T) - np.eye(n), np.ones(n)])
    d, _, rank, _ = np.linalg.lstsq(system, np.eye(n + 1)[n])
    common.require(slip or rank == n, "the stationary distribution is unique")
    common.require(slip or chain[chain > 0].min() > 0.000999, "a move's chance is at least 0.001")
    d = d.round(9) + 0.0  # or what rounding leaves of a 0 would show in the arithmetic
    working("under the policy the chain is {}", chain)
    working("d = {} sums to 1, and the chain leaves it as it is", d)
    if "unit_length" in slip:
        d /= np.linalg.norm(d)
    rewards = (R * (uniform if "uniform_rewards" in slip else policy)).sum(axis=1)
    working("rate = {} · {} = {}", d, rewards, d @ rewards)
    return d, rewards.mean() if "unweighted" in slip else d @ rewards


long_run = Exercise(
    "long_run",
    LECTURE + "Average-Reward",
    returns=["d", "rate"],
    rule=long_run_rule,
    mistakes={
        "transposed": "multiplying by the transition matrix on the wrong side",
        "unit_length": "scaling d to length 1 instead of to sum 1",
        "uniform_chain": "leaving the policy out of the transitions",
        "uniform_rewards": "leaving the policy out of the rewards",
        "unweighted": "averaging the rewards over states without weighting them by d",
    },
    tolerance=2e-4,
    textbook=True,
)


def long_run_replay(
    answer: Answer, rng: Generator, links: np.ndarray, m: int = 3, only: Sequence[str] = ()
) -> None:
    """A random model whose moves follow `links[s, s']`."""
    n = len(links)
    P = rng.uniform(0.1, 1, (n, m, n)) ** 2 * links[:, None, :]
    P /= P.sum(axis=2, keepdims=True)
    policy = (rng.multinomial(20 - m, rng.dirichlet(np.ones(m), n)) + 1) / 20
    answer.replay(P, rng.uniform(-4, 6, (n, m)).round(2), policy, only=only)


def sure_moves(following: list[int]) -> list[np.ndarray]:
    """A model and a policy with one action, which leads from `s` to `following[s]`."""
    n = len(following)
    return [np.eye(n)[following][:, None], 2.0 * np.arange(n)[:, None] - 1, np.ones((n, 1))]


@long_run.part("distribution", 1)
def _(answer: Answer, rng: Generator) -> None:
    for leave, back in (0.25, 0.75), (0.75, 0.25), (0.1, 0.4), (0.8, 0.2), (0.6, 0.9):
        P = np.array([[[1 - leave, leave]], [[back, 1 - back]]]).round(2)
        answer.replay(P, np.array([[2.0], [-4.0]]), np.ones((2, 1)), only=["d"])
    for links in np.ones((4, 4)), np.ones((3, 3)), np.tile(np.arange(5) > 0, (5, 1)):
        long_run_replay(answer, rng, links, only=["d"])  # in the last, state 0 is left for good


@long_run.part("rate", 1)
def _(answer: Answer, rng: Generator) -> None:
    if answer.passed():  # d is [1/3, 2/3], and a rounded one does not make these rewards cancel
        P = np.array([[[0.0, 1.0]], [[0.5, 0.5]]])
        answer.replay(P, np.array([[20.0], [-10.0]]), np.ones((2, 1)))
    for n in [4, 3, 1] if answer.passed() else [1]:
        long_run_replay(answer, rng, np.ones((n, n)))


@long_run.part("periodic chains", 1)
def _(answer: Answer, rng: Generator) -> None:
    # Several, since rounding decides which of the eigenvalues of size 1 a solver lists first.
    m, only = 3 if answer.passed("distribution") else 1, [] if answer.passed() else ["d"]
    for following in [1, 0], [1, 2, 1], [1, 2, 0]:  # in the second, state 0 is left for good
        answer.replay(*sure_moves(following), only=only)
    for phase in map(np.array, [[0, 1, 1], [0, 1, 1, 1, 2, 2], [0, 1, 2, 2, 3], [1, 0, 0, 1]] * 2):
        long_run_replay(answer, rng, (phase[:, None] + 1) % (phase.max() + 1) == phase, m, only)


@long_run.edge_case("a chain that takes thousands of steps to forget its start")
def _(answer: Answer, rng: Generator) -> None:
    for leaving in 0.004, 0.002:
        P = np.array([[[1 - leaving, leaving]], [[0.001, 0.999]]])
        answer.replay(P, np.array([[1.0], [6.0]]), np.ones((2, 1)))
    # From state 0 it takes about 10,000 steps on average to reach state 2, which is never left.
    P = np.array([[[0.999, 0.001, 0]], [[0.9, 0, 0.1]], [[0, 0, 1]]])
    answer.replay(P, np.array([[1.0], [0.0], [6.0]]), np.ones((3, 1)))


@long_run.edge_case("states that are left for good")
def _(answer: Answer, rng: Generator) -> None:
    for following in [1, 1], [0, 0], [1, 1, 1], [1, 0, 0]:
        answer.replay(*sure_moves(following))


@long_run.edge_case("a long period")
def _(answer: Answer, rng: Generator) -> None:
    for period in 7, 19:
        answer.replay(*sure_moves([*range(1, period + 1), 1]))


@long_run.edge_case("a state that is seldom visited")
def _(answer: Answer, rng: Generator) -> None:
    P = np.array([[[0.999, 0.001]], [[1.0, 0.0]]])
    answer.replay(P, np.array([[0.0], [20.0]]), np.ones((2, 1)))
    P = np.array([[[0.999, 0.001, 0]], [[0.999, 0, 0.001]], [[1, 0, 0]]])
    answer.replay(P, np.array([[0.0], [0.0], [50_000.0]]), np.ones((3, 1)))


@long_run.edge_case("a move that is all but sure")
def _(answer: Answer, rng: Generator) -> None:
    P = np.array([[[0.001, 0.999]], [[1.0, 0.0]]])
    answer.replay(P, np.array([[20.0], [-20.0]]), np.ones((2, 1)))


def differential_rule(
    env: Log,
    features: Any,
    w: np.ndarray,
    *,
    alpha: float,
    beta: float,
    slip: Slips,
    n: int = 1,
    greedy: bool = False,
    **_: Any,
) -> tuple[np.ndarray, float]:
    """n-step differential Sarsa or, if `greedy`, differential Q-learning."""
    if "swapped" in slip:
        alpha, beta = beta, alpha
    beta *= alpha if "rate_product" in slip else 1
    n += "n_plus_1" in slip
    rate, earlier, rates = 0.0, w.copy(), []
    for t, step in enumerate(env.steps):
        rates.append(rate)
        if t + 1 >= n + ("late" in slip) or "early" in slip:
            window = env.steps[max(t + 1 - n, 0) : t + 1]
            s_next = step.s if "max_here" in slip else step.s2
            options = [features(s_next, a) for a in range(env.tape.n_actions)]
            if "max" in slip or (greedy and "sarsa" not in slip):
                x_next = max(options + [0 * w] * ("max_from_0" in slip), key=lambda x: x @ w)
            elif "redrawn" in slip:
                x_next = options[env.either(len(options))]
            else:
                x_next = options[step.a if "old_action" in slip else env.next_action(t)]
            first = step if "newest" in slip else window[0]
            x = features(first.s, first.a)
            times = 0 if "no_rate" in slip else 1 if "rate_once" in slip else len(window)
            gain = sum(each.r for each in window) - times * (-rate if "rate_sign" in slip else rate)
            if "old_rates" in slip:
                gain += n * rate - sum(rates[-n:])
            old, earlier = x @ (earlier if "stale" in slip else w), w.copy()
            delta = gain + (0.9 if "discount" in slip else 1) * (x_next @ w) - old
            text = "δ = {} - {} × {} + {} - {} = {}"
            working(text, sum(each.r for each in window), times, rate, x_next @ w, old, delta)
            working("average = {} + {} × {} = {}", rate, beta, delta, rate + beta * delta)
            rate *= 1 - beta * ("rate_decays" in slip)
            explored = "rate_if_greedy" in slip and any(
                features(first.s, a) @ w > x @ w for a in range(len(options))
            )
            if "rate_fixed" not in slip and not explored:
                rate += beta * (step.r - rate if "rate_by_reward" in slip else delta)
            delta *= 1 - times * beta * ("late_delta" in slip)
            x = x_next if "next_gradient" in slip else x - x_next * ("full_gradient" in slip)
            climb("w", w, alpha, delta, x)
    return w, rate


def replay(answer: Answer, rng: Generator, steps: int, beta: float, **extra: Any) -> None:
    """With alpha = 0 among the `extra` settings, the weights are 0 and stay so."""
    m = 2 if steps < 10 else 3
    env = tape(rng, ["never"], [steps], n_actions=m)
    given = {"alpha": between(rng, 0.25, 0.4), "beta": beta, "epsilon": 0.9, **extra}
    features = Lookup(rng.normal(0, 0.5, (STATES, m, 4)).round(3))
    w = rng.uniform(-2, 2, 4).round(3) * bool(given["alpha"])
    answer.replay(env, features, w, n_actions=m, steps=steps, **given, rng=luck(rng))


def add_parts(exercise: Exercise, points: tuple[float, float, float], **extra: int) -> None:
    """The parts of a control loop. Each of the first two freezes what the other one learns."""

    common.add_loop_mistakes(exercise, "stuck")

    @exercise.part("weights", points[0])
    def _(answer: Answer, rng: Generator) -> None:
        for steps, epsilon in (8, 0.9), (20, 0.9), (6, 0.0):
            replay(answer, rng, steps, 0.0, epsilon=epsilon, **extra)

    @exercise.part("average reward", points[1])
    def _(answer: Answer, rng: Generator) -> None:
        if not answer.passed():
            return replay(answer, rng, 6, 0.25, alpha=0.0, **extra)
        for steps in 20, 9:
            replay(answer, rng, steps, between(rng, 0.05, 0.2), **extra)

    def call(env: Tape, values: Any, given: dict[str, Any]) -> Call:
        sizes = {"n_actions": env.n_actions, "steps": env.length}
        return Call([env, *values], sizes | extra | {"beta": 1e-9} | given)

    acting.Explorer(call, linear=True, endless=True).part(exercise, points[2])


LOOP: dict[str, Any] = {"returns": ["w", "average_reward"], "may_call": acting.MAY_CALL}
differential_sarsa = Exercise(
    "differential_sarsa",
    CONTROL,
    rule=differential_rule,
    mistakes=SLIPS | EXPLORING | {"max": acting.EXPECTING["max"]},
    textbook=True,
    **LOOP,
)
add_parts(differential_sarsa, (1.5, 1.5, 1))

n_step_differential_sarsa = Exercise(
    "n_step_differential_sarsa",
    CONTROL,
    rule=differential_rule,
    mistakes=dict(differential_sarsa.mistakes)
    | {
        "rate_once": "subtracting the average reward once instead of n times",
        "n_plus_1": "looking one step further ahead than n",
        "newest": "updating the newest state and action instead of the oldest",
        "late": "skipping the first update",
        "old_rates": "subtracting from each reward the average as it was when that reward came",
        "early": "updating before n rewards have come in",
    },
    **LOOP,
)
add_parts(n_step_differential_sarsa, (2.5, 2, 0.5), n=3)


@n_step_differential_sarsa.part("other values of n", 1, needs="weights")
def _(answer: Answer, rng: Generator) -> None:
    for n, steps in (1, 10), (5, 14), (4, 4), (6, 3):
        replay(answer, rng, steps, 0.1 * answer.passed("average reward"), n=n)


differential_q_learning = Exercise(
    "differential_q_learning",
    CONTROL,
    rule=partial(differential_rule, greedy=True),
    mistakes=SLIPS
    | EXPLORING
    | {
        "rate_if_greedy": "updating the average reward only after greedy actions",
        "sarsa": "bootstrapping from the action taken next",
        "max_from_0": "starting the search for the maximum at 0",
        "max_here": "taking the maximum in the current state instead of the next",
    },
    **LOOP,
)
add_parts(differential_q_learning, (3.5, 1, 0.5))


def unbiased_rule(
    env: Log, policy: Any, v: np.ndarray, *, alpha: float, beta: float, slip: Slips, **_: Any
) -> tuple[np.ndarray, float]:
    if "swapped" in slip:
        alpha, beta = beta, alpha
    rate = 0.0
    for t, step in enumerate(env.steps, 1):
        gain = step.r - rate * (0 if "no_rate" in slip else -1 if "rate_sign" in slip else 1)
        delta = gain + v[step.s2] - v[step.s]
        working("δ = {} - {} + {} - {} = {}", step.r, rate, v[step.s2], v[step.s], delta)
        weight = 1 if "plain_beta" in slip else 1 - (1 - beta) ** (t + ("trace_ahead" in slip))
        if "rate_fixed" not in slip:
            size = 1 / t if "sample_mean" in slip else beta / weight
            text = "the trace is {}, so average = {} + {} × {} = {}"
            working(text, weight, rate, size, delta, rate + size * delta)
            rate *= 1 - size * ("rate_decays" in slip)
            rate += size * (gain if "rate_by_reward" in slip else delta)
        common.learn("v", v, (step.s,), alpha / (weight if "alpha_too" in slip else 1), delta, slip)
    return v, rate


unbiased_differential_td = Exercise(
    "unbiased_differential_td",
    LECTURE + "An-Access-Control-Queuing-Task",
    returns=["v", "average_reward"],
    rule=unbiased_rule,
    mistakes=RATE
    | common.ACTING
    | {
        "plain_beta": "using the plain step size beta",
        "trace_ahead": "starting the trace at beta instead of 0",
        "sample_mean": "using the step size 1/t, which never settles at beta",
        "alpha_too": "dividing the values' step size by the trace as well",
    },
)


def unbiased_replay(answer: Answer, rng: Generator, steps: int, alpha: float, **only: Any) -> None:
    """With alpha = 0, the values are 0 and stay so."""
    policy, v = np.tile([0.5, 0.25, 0.25], (STATES, 1)), rng.uniform(-3, 3, STATES).round(2)
    given: dict[str, Any] = {"alpha": alpha, "beta": between(rng, 0.05, 0.2), "rng": luck(rng)}
    env = tape(rng, ["never"], [steps])
    answer.replay(env, policy, v * bool(alpha), steps=steps, **given, **only)


@unbiased_differential_td.part("step size", 2.5)
def _(answer: Answer, rng: Generator) -> None:
    for steps in 6, 1, 30:
        unbiased_replay(answer, rng, steps, 0.0)


@unbiased_differential_td.part("values", 1)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():  # the first update does not depend on the average's step size
        return unbiased_replay(answer, rng, 1, 0.5, only=["v"])
    for steps in 15, 4:
        unbiased_replay(answer, rng, steps, between(rng, 0.25, 0.4))


def unbiased_call(env: Tape, policy: np.ndarray, rng: Rng) -> Call:
    given = {"steps": env.length, "alpha": 0.2, "beta": 0.1, "rng": rng}
    return Call([env, policy, np.zeros(env.n_states)], given)


common.add_loop_mistakes(unbiased_differential_td, "stuck")
following_part(unbiased_differential_td, 0.5, unbiased_call, endless=True)
common.add_edge_cases(unbiased_differential_td, beta=[0.001, 1])
common.add_edge_cases(
    differential_sarsa, n_step_differential_sarsa, differential_q_learning, alpha=[0, 1], beta=[1]
)
add_grown_values(unbiased_differential_td, v=recipes.GROWN)
add_grown_values(
    differential_sarsa, n_step_differential_sarsa, differential_q_learning, w=recipes.GROWN
)


@drawn_inputs(long_run)
def _(draw: Draw) -> Call:
    n, m = draw.size(20), draw.size(recipes.MOST_ACTIONS)
    return Call([draw.chances(n, m, n), draw.amounts(n, m), draw.chances(n, m)], {})


def drawn_call(draw: Draw, **counts: int) -> Call:
    env = draw.tape(["never"])
    given = {"n_actions": env.n_actions, **counts}
    given |= recipes.settings(draw, env, "epsilon", sizes=("alpha", "beta"))
    return Call([env, *recipes.linear(draw, env, env.n_actions)], given)


drawn_inputs(differential_sarsa, differential_q_learning)(drawn_call)
drawn_inputs(n_step_differential_sarsa)(lambda draw: drawn_call(draw, n=draw.count(100)))


@drawn_inputs(unbiased_differential_td)
def _(draw: Draw) -> Call:
    env = draw.tape(["never"])
    given = recipes.settings(draw, env) | {"beta": draw.step_size(least=0.001)}
    return Call([env, recipes.policy(draw, env), draw.amounts(env.n_states)], given)
