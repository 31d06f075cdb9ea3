"""Hidden checks for the exercises of hw9_off_policy that weight whole episodes by their ratios."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Call, Draw, Exercise, Slips, drawn_inputs, working

from . import recipes
from .common import UPDATES, add_edge_cases, require
from .scenes import between

LECTURE = "12_off_policy.ipynb#"


def signed(rng: Generator, *shape: int) -> np.ndarray:
    """Rewards or values of both signs, none of them near 0."""
    signs = np.resize([1, -1, 1, 1, -1], shape)
    return (rng.uniform(0.5, 3, shape) * signs).round(2)


def some_ratios(rng: Generator, *shape: int) -> np.ndarray:
    """Ratios on both sides of 1, none of them near it."""
    return (rng.uniform(1.3, 2.5, shape) ** np.resize([1, 1, -1], shape)).round(2)


def policy_rows(rng: Generator, steps: int, m: int) -> np.ndarray:
    """Probabilities in hundredths, none below 0.1."""
    return (rng.multinomial(100 - 10 * m, rng.dirichlet(np.ones(m), steps)) + 10) / 100


def discounts(rng: Generator) -> list[float]:
    return [between(rng, 0.6, 0.9), 0.5, 0.0]


def estimates_rule(
    rewards: np.ndarray, ratios: np.ndarray, *, gamma: float, slip: Slips
) -> tuple[float, float]:
    n, T = rewards.shape
    powers = np.arange(T)[:: -1 if "backwards" in slip else 1] + ("from_gamma" in slip)
    paid = rewards * (1.0 if "no_gamma" in slip else gamma) ** powers
    W = ratios.sum(axis=1) if "sum" in slip else ratios.prod(axis=1)
    W = ratios[:, -1] if "last_ratio" in slip else ratios[:, 0] if "first_ratio" in slip else W
    require(slip or not (ratios.all(axis=1) & (W < 1e-31)).any(), "no weight is that small")
    total = (paid * (ratios.cumprod(axis=1) if "per_decision" in slip else W[:, None])).sum()
    for i in range(n):
        working("episode {} has the return {} and the weight {}", i, paid[i].sum(), W[i])
    count = T if "by_steps" in slip else n * T if "by_size" in slip else n
    count = max(np.count_nonzero(W), 1) if "by_nonzero" in slip else count
    ordinary = total / (1 if "no_mean" in slip else count)
    weight = ratios.sum() if "by_ratios" in slip else W.mean() if "by_mean" in slip else W.sum()
    weighted = total / weight if weight > (1e-13 if "tiny" in slip else 0) else 0.0
    working("ordinary = {} / {} = {}", total, n, ordinary)
    working("weighted = {} / {} = {}" if weight else "weighted = 0", total, weight, weighted)
    return (weighted, ordinary) if "swapped" in slip else (ordinary, weighted)


importance_estimates = Exercise(
    "importance_estimates",
    LECTURE + "Ordinary-and-Weighted-Estimates",
    returns=["ordinary", "weighted"],
    rule=estimates_rule,
    mistakes={
        "no_gamma": UPDATES["no_gamma"],
        "from_gamma": "discounting the first reward too",
        "backwards": "discounting from the end of the episode instead of its start",
        "sum": "adding an episode's ratios instead of multiplying them",
        "last_ratio": "weighting an episode by its last ratio alone",
        "first_ratio": "weighting an episode by its first ratio alone",
        "per_decision": "weighting each reward by only the ratios up to its step",
        "by_steps": "dividing by the number of steps instead of the number of episodes",
        "by_size": "dividing by the number of rewards instead of the number of episodes",
        "by_nonzero": "not counting the episodes whose weight is 0",
        "no_mean": "not dividing the ordinary estimate by the number of episodes",
        "by_ratios": "dividing by the sum of the steps' ratios instead of the episodes' weights",
        "by_mean": "dividing by the mean of the weights instead of their sum",
        "tiny": "letting a threshold or a small added constant swamp tiny weights",
        "swapped": "returning the two estimates in the other order",
    },
    textbook=True,
)


def estimates_replay(
    answer: Answer, rng: Generator, n: int, T: int, gamma: float, only: list[str]
) -> None:
    ratios = some_ratios(rng, n, T)
    ratios[2:3, T // 2] = 0
    answer.replay(signed(rng, n, T), ratios, gamma=gamma, only=only)


@importance_estimates.part("ordinary", 1)
def _(answer: Answer, rng: Generator) -> None:
    for n, T in (5, 2), (2, 4), (1, 1):
        estimates_replay(answer, rng, n, T, 1.0, ["ordinary"])


@importance_estimates.part("weighted", 1)
def _(answer: Answer, rng: Generator) -> None:
    # In episodes of one step, a slip in the returns or the weights cannot show.
    for n, T in (5, 2), (2, 4), (1, 3):
        estimates_replay(answer, rng, n, T if answer.passed() else 1, 1.0, ["weighted"])


@importance_estimates.part("discount", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    right = [result for result in importance_estimates.returns if answer.passed(result)]
    for gamma in discounts(rng):
        if answer.passed():
            estimates_replay(answer, rng, 4, 3, gamma, right)
        else:
            answer.replay(signed(rng, 1, 3), np.ones((1, 3)), gamma=gamma, only=right[-1:])


@importance_estimates.part("zero and tiny weights", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    only = [] if answer.passed() else ["weighted"]
    for ratios in [[0.0]], [[0.0], [0.0]], [[1e-20]]:
        answer.replay(np.full((len(ratios), 1), 3.0), np.array(ratios), gamma=1.0, only=only)
    if answer.passed():
        for ratios in [[2.0, 0.0], [0.0, 4.0]], [[1e-10, 1e-10], [3e-10, 1e-10]]:
            answer.replay(np.array([[1.0, 2], [4, -6]]), np.array(ratios), gamma=0.5)


# Mistakes that both backward recursions can make. `recursion` makes them.
RECURSION = {
    "no_gamma": UPDATES["no_gamma"],
    "gamma_reward": "discounting the reward as well as what follows",
    "no_ratio": "leaving out the ratios",
    "bare_reward": "not weighting the reward by its step's ratio",
    "bare_future": "not weighting what follows by the step's ratio",
    "capped": "capping the ratios at 1",
    "so_far": "using the product of the ratios so far in place of the step's own",
    "forwards": "running the recursion from the first step to the last",
    "reversed": "returning the estimates last step first",
    "no_future": "leaving out the later steps",
    "skips_first": "stopping the recursion before the first step",
}


def recursion(
    rewards: np.ndarray, ratios: np.ndarray, gamma: float, slip: Slips, V: Any = None, Q: Any = None
) -> np.ndarray:
    """The doubly robust estimates or, with no guesses V and Q, the per-decision ones."""
    ratios = ratios.cumprod() if "so_far" in slip else ratios
    ratios = ratios**0 if "no_ratio" in slip else ratios.clip(0, 1) if "capped" in slip else ratios
    G, later = np.zeros(len(rewards)), 0.0
    for t in range("skips_first" in slip, len(G))[:: 1 if "forwards" in slip else -1]:
        rho, reward = ratios[t], rewards[t] * (gamma if "gamma_reward" in slip else 1)
        future = later * (0 if "no_future" in slip else 1 if "no_gamma" in slip else gamma)
        G[t] = reward * (1 if "bare_reward" in slip else rho)
        G[t] += future * (1 if "bare_future" in slip else rho)
        if V is None:
            working("G[{}] = {} × ({} + {} × {}) = {}", t, rho, reward, gamma, later, G[t])
        else:
            G[t] += V[t] * (rho if "weighted_v" in slip else 1)
            G[t] -= Q[t] * (1 if "bare_q" in slip else rho) * (gamma if "gamma_q" in slip else 1)
            text = "G[{}] = {} + {} × ({} + {} × {} - {}) = {}"
            working(text, t, V[t], rho, reward, gamma, later, Q[t], G[t])
        later = V[t] if "next_v" in slip else G[t]
    return G[::-1] if "reversed" in slip else G


def per_decision_rule(
    rewards: np.ndarray, ratios: np.ndarray, *, gamma: float, slip: Slips
) -> np.ndarray:
    if "whole" in slip:
        return recursion(rewards, ratios**0, gamma, slip) * ratios[::-1].cumprod()[::-1]
    if "from_start" in slip:
        return recursion(rewards, ratios, gamma, slip) * np.append(1, ratios[:-1]).cumprod()
    ratios = ratios[::-1] if "ratios_reversed" in slip else ratios
    used = np.append(ratios[1:], 1) if "next_ratio" in slip else ratios
    return recursion(rewards, used, gamma, slip)


per_decision_returns = Exercise(
    "per_decision_returns",
    LECTURE + "Per-Decision-Importance-Sampling",
    returns=["G"],
    rule=per_decision_rule,
    mistakes=RECURSION
    | {
        "whole": "weighting every reward by the later ratios too",
        "from_start": "weighting each estimate by the ratios before its step too",
        "ratios_reversed": "pairing the rewards with the ratios in reverse order",
        "next_ratio": "using the next step's ratio",
    },
)


@per_decision_returns.part("one step", 1)
def _(answer: Answer, rng: Generator) -> None:
    for reward, ratio in (3.0, 2.0), (-4.0, 0.25), (3.0, 0.0):
        answer.replay(np.array([reward]), np.array([ratio]), gamma=1.0)


@per_decision_returns.part("several steps", 1.25)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():  # the only reward comes with a ratio of 1
        return answer.replay(np.array([0.0, 0, 4]), np.array([2.0, 3, 1]), gamma=1.0)
    for T, zeros in (5, []), (2, []), (6, [3]):
        ratios = some_ratios(rng, T)
        ratios[zeros] = 0
        answer.replay(signed(rng, T), ratios, gamma=1.0)


@per_decision_returns.part("discount", 0.75)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed("one step"):  # the ratios are 1, and the first estimate is 0
        return answer.replay(np.array([-1.0, 2]), np.ones(2), gamma=0.5)
    for gamma in discounts(rng):
        rewards = signed(rng, 6) * [1, 1, 0, 1, 1, 1]
        answer.replay(rewards, some_ratios(rng, 6) ** answer.passed(), gamma=gamma)


def robust_rule(
    actions: np.ndarray,
    rewards: np.ndarray,
    behaviour: np.ndarray,
    policy: np.ndarray,
    q: np.ndarray,
    *,
    gamma: float,
    slip: Slips,
) -> np.ndarray:
    steps = np.arange(len(actions))
    b, pi, Q = behaviour[steps, actions], policy[steps, actions], q[steps, actions]
    ratios = b / pi if "inverted" in slip else pi if "no_behaviour" in slip else pi / b
    weights = behaviour if "v_behaviour" in slip else policy
    V = q.mean(axis=1) if "v_mean" in slip else (weights * q).sum(axis=1)
    V = q.max(axis=1) if "v_max" in slip else Q if "q_for_v" in slip else V
    V = pi * Q if "v_taken" in slip else V * ("no_v" not in slip)
    for t in steps:
        text = "step {}: V = {} · {} = {}, and ρ = {} / {} = {}"
        working(text, t, policy[t], q[t], V[t], pi[t], b[t], ratios[t])
    Q = V if "v_for_q" in slip else -Q if "plus_q" in slip else Q * ("no_q" not in slip)
    return recursion(rewards, ratios, gamma, slip, V, Q)


doubly_robust_returns = Exercise(
    "doubly_robust_returns",
    LECTURE + "Doubly-Robust-Estimates",
    returns=["G"],
    rule=robust_rule,
    mistakes=RECURSION
    | {
        "inverted": "dividing the behaviour's probability by the target's",
        "no_behaviour": "not dividing by the behaviour's probability",
        "v_behaviour": "averaging the guesses under the behaviour instead of the target policy",
        "v_mean": "weighting all actions equally in V",
        "v_max": "taking V to be the largest guess",
        "v_taken": "counting only the action taken in V",
        "q_for_v": "starting from the guess for the action taken instead of V",
        "no_v": "leaving out V",
        "weighted_v": "weighting V by the ratio too",
        "v_for_q": "subtracting V instead of the guess for the action taken",
        "plus_q": "adding the guess for the action taken instead of subtracting it",
        "no_q": "not subtracting the guess for the action taken",
        "bare_q": "subtracting the guess outside the ratio",
        "gamma_q": "discounting the guess that is subtracted",
        "next_v": "bootstrapping from the next state's V instead of its estimate G",
    },
)


def robust_replay(
    answer: Answer, rng: Generator, q: np.ndarray, gamma: float, off_policy: bool
) -> None:
    T, m = q.shape
    actions, behaviour = (np.arange(T) + 1) % m, policy_rows(rng, T, m)
    policy = policy_rows(rng, T, m) if off_policy else behaviour
    if off_policy and m > 2:  # a ratio of 0, and a behaviour that never takes some actions
        policy[1], behaviour[-1] = np.eye(m)[0], np.eye(m)[actions[-1]]
    answer.replay(actions, signed(rng, T), behaviour, policy, q, gamma=gamma)


@doubly_robust_returns.part("the guess", 1)
def _(answer: Answer, rng: Generator) -> None:
    # The reward and the guess for the action taken are 0, so only V is left.
    for policy, q in ([0.25, 0.75], [0.0, 8]), ([0.1, 0.4, 0.5], [0.0, 5, -2]):
        rows = np.array([[np.roll(policy, 1)], [policy], [q]])
        answer.replay(np.array([0]), np.zeros(1), *rows, gamma=1.0)


@doubly_robust_returns.part("ratios", 1.25)
def _(answer: Answer, rng: Generator) -> None:
    for shape in (5, 2), (4, 3), (1, 2):
        robust_replay(answer, rng, np.zeros(shape), 1.0, off_policy=True)


@doubly_robust_returns.part("the correction", 1.25)
def _(answer: Answer, rng: Generator) -> None:
    recursive = answer.passed("ratios") or not answer.passed("the guess")
    for T, m in [(5, 2), (4, 3)] if recursive else [(1, 2)]:
        # Where all of a state's guesses are equal, most ways to find V agree.
        q = signed(rng, T, m) if answer.passed("the guess") else signed(rng, T, 1).repeat(m, 1)
        robust_replay(answer, rng, q, 1.0, off_policy=answer.passed("ratios"))


@doubly_robust_returns.part("discount", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    for gamma, m in zip(discounts(rng), (2, 4, 2), strict=True):
        q = signed(rng, 5, m) * answer.passed()
        robust_replay(answer, rng, q, gamma, off_policy=answer.passed("ratios"))


@importance_estimates.edge_case("a very large ratio")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.array([[1.0, 2], [4, 0]]), np.array([[1000.0, 2], [1, 1000]]), gamma=0.5)
    answer.replay(np.array([[1.0, 0, 0, 0]]), np.full((1, 4), 1000.0), gamma=0.5)


@importance_estimates.edge_case("a step whose reward and ratio are both 0")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.array([[4.0, 0], [1, 2]]), np.array([[2.0, 0], [1, 1]]), gamma=0.5)


@importance_estimates.edge_case("very small weights")
def _(answer: Answer, rng: Generator) -> None:
    answer.replay(np.ones((1, 10)), np.full((1, 10), 0.001), gamma=1.0)


@per_decision_returns.edge_case("a very large or a tiny ratio")
def _(answer: Answer, rng: Generator) -> None:
    for ratios in [2.0, 1000.0], [1000.0, 0.001]:
        answer.replay(np.array([0.0, 2]), np.array(ratios), gamma=0.5)
    for pair in [0.001, 1000.0], [1000.0, 0.001]:  # the product goes far from 1, and comes back
        answer.replay(np.eye(10)[-1], np.repeat(pair, 5), gamma=1.0)
    answer.replay(np.eye(7)[-1], np.full(7, 1000.0), gamma=0.001)  # they undo the discount


@per_decision_returns.edge_case("a long episode")
def _(answer: Answer, rng: Generator) -> None:
    for gamma in 1.0, 0.01:
        answer.replay(
            np.ones(recipes.MOST_STEPS), np.resize([2.0, 0.5], recipes.MOST_STEPS), gamma=gamma
        )


@doubly_robust_returns.edge_case("a very large ratio")
def _(answer: Answer, rng: Generator) -> None:
    behaviour, policy, q = np.array([[[0.001, 0.999]], [[1, 0]], [[2, 4]]])
    answer.replay(np.array([0]), np.array([3.0]), behaviour, policy, q, gamma=0.5)
    tables = (np.repeat(table, 4, axis=0) for table in (behaviour, policy, 0 * q))
    answer.replay(np.zeros(4, int), np.array([0.0, 0, 0, 3]), *tables, gamma=1.0)


add_edge_cases(importance_estimates, per_decision_returns, doubly_robust_returns, fixed=["ratios"])


@drawn_inputs(importance_estimates)
def _(draw: Draw) -> Call:
    n, T = draw.size(recipes.MOST_STEPS), draw.size(recipes.MOST_STEPS)
    n, T = (1 if T > 100 else n), (1 if n > 100 else T)  # the limit is on all steps together
    return Call([draw.amounts(n, T), recipes.ratios(draw, n, T)], {"gamma": draw.rate()})


@drawn_inputs(per_decision_returns)
def _(draw: Draw) -> Call:
    T = draw.size(recipes.MOST_STEPS)
    return Call([draw.amounts(T), recipes.ratios(draw, T)], {"gamma": draw.rate()})


@drawn_inputs(doubly_robust_returns)
def _(draw: Draw) -> Call:
    T, m = draw.size(recipes.MOST_STEPS), draw.size(recipes.MOST_ACTIONS)
    behaviour = draw.chances(T, m, least=0.001)
    policy = draw.pick(behaviour, *[draw.chances(T, m)] * (3 * (T < 100)))  # long products overflow
    arrays = draw.indices(T, m), draw.amounts(T), behaviour, policy, draw.amounts(T, m)
    return Call(arrays, {"gamma": draw.rate()})
