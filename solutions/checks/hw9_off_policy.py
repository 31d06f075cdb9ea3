"""Hidden checks for hw9_off_policy: targets, advantages and gradients from a log of steps."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Call, Draw, Exercise, Slips, Step, drawn_inputs, working

from . import recipes
from .common import ENDINGS, ENDS, UPDATES, add_edge_cases, ahead, require, td_error
from .importance import (  # noqa: F401
    LECTURE,
    doubly_robust_returns,
    importance_estimates,
    per_decision_returns,
    policy_rows,
    signed,
)
from .scenes import between

ACTOR_CRITIC = "13_actor_critic.ipynb#"
# Mistakes about where an episode stops in a buffer, made by `goes_on`.
RUNNING_ON = {
    "runs_on": "running on into the next episode after a terminal state",
    "runs_past_cut": "running on into the next episode after a time limit",
    "end_is_terminal": "treating the end of the buffer as the end of the task",
}


def buffer_steps(rewards: Any, terminated: Any, truncated: Any, slip: Slips) -> list[Step]:
    """A buffer's rows as steps, of which only the reward and the flags mean anything."""
    ended = [*terminated[:-1], terminated[-1] or "end_is_terminal" in slip]
    return [Step(0, 0, r, 0, *ends) for r, *ends in zip(rewards, ended, truncated, strict=True)]


def goes_on(steps: list[Step], t: int, slip: Slips) -> bool:
    """Whether the next row of the buffer continues the episode of step `t`."""
    stopped = steps[t].terminated and "runs_on" not in slip
    cut = steps[t].truncated and "runs_past_cut" not in slip
    return t + 1 < len(steps) and not (stopped or cut)


def flags(ends: str) -> tuple[np.ndarray, np.ndarray]:
    """`terminated` and `truncated`, from a letter a step: T, C (cut off), B (both) or a dot."""
    return np.isin([*ends], ["T", "B"]), np.isin([*ends], ["C", "B"])


def add_endings(
    exercise: Exercise, points: float, replay: Callable[[Answer, Generator, str], None]
) -> None:
    """Add the parts "termination" and "truncation". `replay` takes the letters of `flags`."""

    @exercise.part("termination", points, section=ENDS)
    def _(answer: Answer, rng: Generator) -> None:
        for ends in "T.", "..TT..B..T":
            replay(answer, rng, ends)

    @exercise.part("truncation", points, section=ENDS)
    def _(answer: Answer, rng: Generator) -> None:
        for ends in "C.", "..CC...C", *[".C.T.B.C.."] * answer.passed("termination"):
            replay(answer, rng, ends)


def tree_rule(
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    next_actions: np.ndarray,
    next_policy: np.ndarray,
    next_q: np.ndarray,
    *,
    n: int,
    gamma: float,
    slip: Slips,
) -> np.ndarray:
    steps, rows = buffer_steps(rewards, terminated, truncated, slip), np.arange(len(rewards))
    taken = next_policy[rows, next_actions]  # fails on a smaller case that has lost an action
    discount = 1 if "no_gamma" in slip else gamma

    def target(t: int, depth: int) -> float:
        value, a = next_policy[t] @ next_q[t], next_actions[t]
        values = next_q[t].copy()
        if depth > 1 and goes_on(steps, t, slip):
            values[a] = target(t + 1, depth - ("never_shallower" not in slip))
            others = value - taken[t] * next_q[t, a] * ("counted_twice" not in slip)
            deeper = values[a] * (1 if "unweighted" in slip else taken[t])
            deeper *= gamma if "gamma_twice" in slip else 1
            deeper /= gamma if "bare_branch" in slip and gamma else 1
            value = values[a] if "sampled" in slip else deeper + others * ("no_leaves" not in slip)
        elif slip & {"last_max", "last_taken", "last_mean"}:
            value = values.max() if "last_max" in slip else values.mean()
            value = values[a] if "last_taken" in slip else value
        result = rewards[t] + discount * ahead(steps[t], value, slip)
        if terminated[t]:
            working("step {} terminated, so its target is its reward, {}", t, result)
        else:
            text = "step {} with n = {}: {} + {} × {} · {} = {}"
            working(text, t, depth, rewards[t], gamma, next_policy[t], values, result)
        return result

    depth = 1 if "one_step" in slip else n + ("n_plus_1" in slip) - ("n_minus_1" in slip)
    return np.array([target(t, depth) for t in range(len(steps))])


tree_backup_targets = Exercise(
    "tree_backup_targets",
    LECTURE + "Tree-Backup",
    returns=["targets"],
    rule=tree_rule,
    mistakes=ENDINGS
    | {key: RUNNING_ON[key] for key in ("runs_past_cut", "end_is_terminal")}
    | {
        "no_gamma": UPDATES["no_gamma"],
        "gamma_twice": "discounting the deeper target twice",
        "bare_branch": "not discounting the deeper target",
        "counted_twice": "keeping the action taken among the leaves, so that it counts twice",
        "unweighted": "not weighting the deeper target by its action's probability",
        "no_leaves": "leaving out the actions that were not taken",
        "sampled": "following the log alone, as an n-step return does",
        "last_max": "ending on the best action's value instead of the expectation",
        "last_taken": "ending on the next action's value instead of the expectation",
        "last_mean": "weighting all actions equally in the last expectation",
        "never_shallower": "letting every target run to its episode's end, whatever n is",
        "one_step": "giving the one-step target whatever n is",
        "n_plus_1": "looking one step further ahead than n",
        "n_minus_1": "looking one step less far ahead than n",
    },
)


def tree_replay(answer: Answer, rng: Generator, ends: str, m: int, n: int, gamma: float) -> None:
    T = len(ends)
    actions, policy = (np.arange(T) + 1) % m, policy_rows(rng, T, m)
    if m > 2:  # the target policy never takes one logged action, and always takes another
        policy[1:3] = np.eye(m)[actions[2]]
    answer.replay(
        signed(rng, T), *flags(ends), actions, policy, signed(rng, T, m), n=n, gamma=gamma
    )


@tree_backup_targets.part("one-step targets", 1)
def _(answer: Answer, rng: Generator) -> None:
    for ends, m in (".", 2), ("....", 2), (".....", 3):
        tree_replay(answer, rng, ends, m, 1, between(rng, 0.6, 0.9))


@tree_backup_targets.part("deeper targets", 2.5)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():  # one action, no discount, and an n that reaches the end from anywhere
        rewards, actions = np.array([1.0, 2, 4]), np.zeros(3, int)
        tables = np.ones((3, 1)), np.array([[8.0], [-8], [0]])
        return answer.replay(rewards, *flags("..."), actions, *tables, n=5, gamma=1.0)
    for m, n, gamma in (2, 2, 0.5), (2, 3, 1.0), (3, 4, 0.9), (2, 100, 0.8), (2, 2, 0.0):
        tree_replay(answer, rng, "." * 7, m, n, gamma)


def tree_ending(answer: Answer, rng: Generator, ends: str) -> None:
    if answer.passed("one-step targets", "deeper targets"):
        for n in 3, 1, 20:
            tree_replay(answer, rng, ends, 2, n, between(rng, 0.6, 0.9))
    else:  # one action, one step ahead, and no discount
        tree_replay(answer, rng, "CC" if "C" in ends else "TB.", 1, 1, 1.0)


add_endings(tree_backup_targets, 0.75, tree_ending)


def advantage_rule(
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    values: np.ndarray,
    next_values: np.ndarray,
    *,
    gamma: float,
    lam: float,
    slip: Slips,
) -> np.ndarray:
    steps, A = buffer_steps(rewards, terminated, truncated, slip), np.zeros(len(rewards))
    following = np.append(values[1:], next_values[-1]) if "next_row" in slip else next_values
    fade = (1 if "lam_alone" in slip else gamma) * (1 if "gamma_alone" in slip else lam)
    deltas = np.zeros(len(A))
    for t in reversed(range(len(A))):
        v_next = ahead(steps[t], following[t], slip) * (lam if "lam_in_delta" in slip else 1)
        deltas[t] = td_error(rewards[t], gamma, v_next, values[t], slip)
        later = (deltas if "two_terms" in slip else A)[t + 1] if goes_on(steps, t, slip) else 0.0
        A[t] = deltas[t] + fade * later
        working("advantages[{}] = {} + {} × {} × {} = {}", t, deltas[t], gamma, lam, later, A[t])
    A += values * ("returns" in slip)
    return A[::-1] if "reversed" in slip else A


buffer_advantages = Exercise(
    "buffer_advantages",
    ACTOR_CRITIC + "Generalised-Advantage-Estimation",
    returns=["advantages"],
    rule=advantage_rule,
    mistakes=ENDINGS
    | RUNNING_ON
    | {
        "no_gamma": "leaving the discount out of the TD error",
        "no_old": "not subtracting the state's own value in the TD error",
        "sign": "giving the TD error the wrong sign",
        "lam_in_delta": "putting lambda into the TD error",
        "lam_alone": "fading the later advantage by lambda alone, without gamma",
        "gamma_alone": "fading the later advantage by gamma alone, without lambda",
        "two_terms": "adding the next TD error instead of the next advantage",
        "next_row": "reading the next value from the next row of values, not from next_values",
        "returns": "returning the λ-returns instead of the advantages",
        "reversed": "returning the advantages last step first",
    },
    textbook=True,
)


def advantage_replay(
    answer: Answer, rng: Generator, ends: str, gamma: float, lam: float, critic: bool = True
) -> None:
    """Within an episode, one step's next value is the next step's value, as in a real buffer."""
    T, (terminated, truncated) = len(ends), flags(ends)
    path = signed(rng, T + 1) * critic
    following = np.where(terminated | truncated, (signed(rng, T) + 5).round(2) * critic, path[1:])
    buffer = signed(rng, T), terminated, truncated, path[:-1], following
    answer.replay(*buffer, gamma=gamma, lam=lam)


@buffer_advantages.part("TD errors", 1)
def _(answer: Answer, rng: Generator) -> None:
    for gamma in between(rng, 0.6, 0.9), 1.0, 0.0:
        advantage_replay(answer, rng, ".", gamma, 0.5)


@buffer_advantages.part("fading", 1)
def _(answer: Answer, rng: Generator) -> None:
    for gamma, lam in (0.8, between(rng, 0.3, 0.7)), (0.5, 1.0), (1.0, 0.5), (0.9, 0.0), (0.0, 0.5):
        advantage_replay(answer, rng, "." * 6, gamma, lam, critic=answer.passed())


def advantage_ending(answer: Answer, rng: Generator, ends: str) -> None:
    if answer.passed("TD errors", "fading"):
        advantage_replay(answer, rng, ends, between(rng, 0.7, 0.9), between(rng, 0.4, 0.6))
    else:  # a single step from a state worth 0, with nothing to discount or fade
        for end in sorted(set(ends) - {"."}):
            step = np.array([3.0]), *flags(end), np.zeros(1), np.array([4.0])
            answer.replay(*step, gamma=1.0, lam=1.0)
        advantage_replay(answer, rng, ".." if "C" in ends else ".T", 1.0, 1.0, critic=False)


add_endings(buffer_advantages, 0.5, advantage_ending)


def clipped_term(rho: float, A: float, clip: float, slip: Slips) -> tuple[float, bool]:
    """One step's share of the objective, and whether it has a slope."""
    low, high = -np.inf if "no_floor" in slip else 1 - clip, 1 + clip
    plain, clipped = rho * A, min(max(rho, low), high) * A
    term = max(plain, clipped) if "max" in slip else min(plain, clipped)
    term = clipped if "always_clipped" in slip else plain if "never_clipped" in slip else term
    term = min(rho, min(max(rho, low), high)) * A if "min_of_ratios" in slip else term
    working("ρ = {}, and min({}, {}) = {}", rho, plain, clipped, term)
    if "flat_outside" in slip:
        return term, plain == clipped
    if "flat_inside" in slip:
        return term, plain < clipped
    if "flat_above" in slip:
        return term, rho < high or A < 0
    if "sides_as_if_positive" in slip:
        return term, rho < high
    return term, term == plain or "never_flat" in slip


def clipped_rule(
    actions: np.ndarray,
    advantages: np.ndarray,
    old_policy: np.ndarray,
    policy: np.ndarray,
    *,
    clip: float,
    slip: Slips,
) -> tuple[float, np.ndarray]:
    require(min(old_policy.min(), policy.min()) > 0, "every probability is above 0")
    T, total, gradient = len(actions), 0.0, np.zeros(policy.shape)
    for t, (a, A) in enumerate(zip(actions, advantages, strict=True)):
        rho = (policy[t, a] / old_policy[t, a]) ** (-1 if "inverted" in slip else 1)
        if abs(abs(rho - 1) - clip) < 1e-3:
            raise ValueError("the objective has a corner here")
        term, sloping = clipped_term(rho, A, clip, slip)
        total += term
        chosen = np.arange(policy.shape[1]) == a
        score = chosen - (old_policy if "old_score" in slip else policy)[t] * ("no_pi" not in slip)
        score = chosen / policy[t] if "by_policy" in slip else score
        score *= chosen if "only_chosen" in slip else 1
        size = A * (1 if "no_ratio" in slip else 1 / old_policy[t, a] if "no_p" in slip else rho)
        gradient[t] = sloping * size * score * (-1 if "sign" in slip else 1)
        if sloping:
            text = "gradient[{}] = {} × {} × {} / {} = {}"
            working(text, t, rho, A, score, T, gradient[t] / T)
        else:
            working("the clipped term is the smaller, and it is flat, so gradient[{}] is 0", t)
    working("objective = {} / {} = {}", total, T, total / T)
    objective = total / (1 if "summed" in slip else T) * (-1 if "loss" in slip else 1)
    return objective, gradient / (1 if "summed_gradient" in slip else T)


clipped_gradient = Exercise(
    "clipped_gradient",
    ACTOR_CRITIC + "The-Clipped-Objective",
    returns=["objective", "gradient"],
    rule=clipped_rule,
    mistakes={
        "inverted": "dividing the old probability by the present one",
        "max": "taking the larger of the two terms",
        "always_clipped": "using the clipped term alone, without the minimum",
        "never_clipped": "not clipping at all",
        "no_floor": "clipping the ratio only from above",
        "min_of_ratios": "taking the minimum before multiplying by the advantage",
        "loss": "returning minus the objective",
        "summed": "summing the objective over the steps instead of averaging it",
        "summed_gradient": "not dividing the gradient by the number of steps",
        "flat_outside": "zeroing the gradient whenever the ratio is out of range, on either side",
        "flat_inside": "zeroing the gradient where the two terms are equal",
        "flat_above": "keeping the gradient where a negative advantage's ratio is below the range",
        "sides_as_if_positive": "zeroing the gradient above the range, whatever the advantage",
        "never_flat": "keeping the gradient where the clipped term is the smaller",
        "no_ratio": "leaving the ratio out of the gradient",
        "no_p": "leaving the action's present probability out of the gradient",
        "old_score": "using the old probabilities in the gradient of the softmax",
        "no_pi": "not subtracting the probabilities in the gradient of the softmax",
        "only_chosen": "giving a gradient only to the action taken",
        "by_policy": "differentiating with respect to the probabilities, not the preferences",
        "sign": "returning minus the gradient",
    },
)
# Pairs of a ratio and an advantage, for a clip of 0.25.
INSIDE = [(1.2, 5.0), (0.8, -5.0), (1.0, 2.0)]
FLAT = [(1.6, 4.0), (0.4, -4.0)]
SLOPING = [(1.6, -5.0), (0.4, 5.0)]


def single_steps(answer: Answer, pairs: list[tuple[float, float]], only: list[str]) -> None:
    for k, (rho, A) in enumerate(pairs):
        policy = np.roll([[rho / 2, 1 - rho / 2]], k).round(2)
        step = np.array([k % 2]), np.array([A]), np.full((1, 2), 0.5), policy
        answer.replay(*step, clip=0.25, only=only)


@clipped_gradient.part("objective", 1)
def _(answer: Answer, rng: Generator) -> None:
    single_steps(answer, INSIDE + FLAT + SLOPING, ["objective"])


@clipped_gradient.part("gradient within the range", 2)
def _(answer: Answer, rng: Generator) -> None:
    single_steps(answer, INSIDE, ["gradient"])


@clipped_gradient.part("flat sides", 0.75)
def _(answer: Answer, rng: Generator) -> None:
    # Zeros from an answer that never finds a slope show nothing, so then the objective counts too.
    single_steps(answer, FLAT, ["gradient"] if answer.passed("gradient within the range") else [])


@clipped_gradient.part("sloping sides", 0.75)
def _(answer: Answer, rng: Generator) -> None:
    single_steps(answer, SLOPING, ["gradient"])


@clipped_gradient.part("several steps", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():  # with ratios of 1, nothing is clipped
        right = "gradient" if answer.passed("gradient within the range") else "objective"
        steps = np.array([0, 1]), np.array([2.0, 4]), *np.full((2, 2, 2), 0.5)
        return answer.replay(*steps, clip=0.25, only=[right])
    ratios = np.repeat([0.4, 0.65, 0.9, 1.1, 1.4, 2], 2)
    for m, clip in (2, 0.2), (3, 0.5), (4, 0.05), (2, 1.5):
        actions, old = rng.integers(m, size=12), rng.integers(20, 45, 12) / 100
        tables = (with_chance(rng, actions, m, p) for p in (old, (old * ratios).round(2)))
        advantages = rng.uniform(0.5, 3, 12).round(2) * np.resize([1, -1], 12)
        advantages[4] = 0
        advantages /= 4 if m > 3 else 1
        answer.replay(actions, advantages, *tables, clip=clip)


def with_chance(rng: Generator, actions: np.ndarray, m: int, chance: np.ndarray) -> np.ndarray:
    """A policy that gives each step's action this chance."""
    rows = np.column_stack([chance, policy_rows(rng, len(actions), m - 1) * (1 - chance[:, None])])
    return np.array([np.roll(row, a) for row, a in zip(rows.round(4), actions, strict=True)])


@clipped_gradient.edge_case("a very large or a tiny ratio")
def _(answer: Answer, rng: Generator) -> None:
    rare, even = np.array([[0.001, 0.999]]), np.full((1, 2), 0.5)
    for old, new, advantage in (rare, even, -1.0), (even, rare, 5000.0):
        answer.replay(np.array([0]), np.array([advantage]), old, new, clip=0.25)


add_edge_cases(tree_backup_targets, buffer_advantages, clipped_gradient, n=[1, 100], clip=[0.01, 3])


@drawn_inputs(tree_backup_targets)
def _(draw: Draw) -> Call:
    log = recipes.buffer(draw)
    shape = len(log[0]), draw.size(recipes.MOST_ACTIONS)
    tables = draw.indices(*shape), draw.chances(*shape), draw.amounts(*shape)
    return Call([*log, *tables], {"n": draw.count(100), "gamma": draw.rate()})


@drawn_inputs(buffer_advantages)
def _(draw: Draw) -> Call:
    rewards, terminated, truncated = recipes.buffer(draw)
    path = draw.amounts(len(rewards) + 1)
    following = np.where(terminated | truncated, draw.amounts(len(rewards)), path[1:])
    arrays = rewards, terminated, truncated, path[:-1], following
    return Call(arrays, {"gamma": draw.rate(), "lam": draw.rate()})


@clipped_gradient.edge_case("ratios just beside the limits of the clip")
def _(answer: Answer, rng: Generator) -> None:
    sides = [(0.125, ratio) for ratio in (0.872, 0.878, 1.122, 1.128)]
    for clip, ratio in (*sides, (0.995, 0.002)):
        policies = np.array([[[0.5, 0.5]], [[ratio / 2, 1 - ratio / 2]]]).round(9)
        advantages = np.array([100.0 if ratio > 1 else -100.0])
        answer.replay(np.zeros(1, int), advantages, *policies, clip=clip)


@drawn_inputs(clipped_gradient)
def _(draw: Draw) -> Call:
    shape = draw.size(recipes.MOST_STEPS), draw.size(recipes.MOST_ACTIONS)
    policies = draw.chances(*shape, least=0.001), draw.chances(*shape, least=0.001)
    arrays = draw.indices(*shape), draw.amounts(shape[0]), *policies
    return Call(arrays, {"clip": draw.setting(0.3, 0.01, 0.1, 1, 3)})
