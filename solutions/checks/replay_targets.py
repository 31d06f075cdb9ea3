"""Hidden checks for the exercises of hw7_deep_rl that build targets from a replay buffer."""

from functools import partial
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
    numbers,
    working,
)

from . import recipes
from .common import ENDINGS, ENDS, UPDATES, add_edge_cases
from .scenes import between

LECTURE = "10_deep_and_model_based.ipynb#"


def targets_rule(
    rewards: Any,
    terminated: Any,
    truncated: Any,
    online: np.ndarray,
    target: np.ndarray,
    *,
    gamma: float,
    slip: Slips,
    double: bool = False,
) -> np.ndarray:
    chooser = online if double or "online" in slip else target
    chooser = target if slip & {"plain", "swapped"} else chooser
    valuer = online if slip & {"online", "swapped"} else target
    tied = np.where(chooser.max(axis=1) == chooser.T, valuer.T, np.nan)
    if (np.nanmax(tied, axis=0) > np.nanmin(tied, axis=0)).any() and not slip:
        raise ValueError("with this tie for best, there is more than one right result")
    values = valuer[np.arange(len(rewards)), chooser.argmax(axis=1)]
    ends = terminated | (truncated & ("cut_is_end" in slip))
    ends &= ~truncated | ("both" not in slip)
    ends = truncated if "only_cut" in slip else ends
    ends = ~ends if "inverted_end" in slip else ends & ("terminal" not in slip)
    values = values.max() if "max_all" in slip else values
    rewards = rewards * ~(ends & ("masks_reward" in slip))
    y = rewards + (1 if "no_gamma" in slip else gamma) * values * ~ends
    for i, following in enumerate(values * ~ends):
        working("y[{}] = {} + {} × {} = {}", i, rewards[i], gamma, following, y[i])
    return y


TARGETS = ENDINGS | {
    "no_gamma": UPDATES["no_gamma"],
    "masks_reward": "dropping the reward too where the episode terminated",
    "online": "taking the values from the online network",
    "max_all": "taking one maximum over the whole batch",
}
dqn_targets = Exercise(
    "dqn_targets",
    LECTURE + "Replay-and-the-Target-Network",
    returns=["y"],
    rule=targets_rule,
    mistakes=TARGETS,
    textbook=True,
)
double_dqn_targets = Exercise(
    "double_dqn_targets",
    LECTURE + "Deep-Q-Network",
    returns=["y"],
    rule=partial(targets_rule, double=True),
    mistakes=TARGETS
    | {
        "plain": "letting the target network choose as well as value",
        "swapped": "swapping the network that chooses with the one that values",
    },
)


def targets_replay(answer: Answer, rng: Generator, ends: list[int], rich: bool = True) -> None:
    """`ends` has 1 for terminated, 2 for truncated, 3 for both. A plain batch has one value."""
    if not rich:
        for end in ends:
            flags = np.array([end % 2 == 1, False]), np.array([end > 1, False])
            answer.replay(np.ones(2), *flags, np.full((2, 1), 4.0), np.full((2, 1), 4.0), gamma=1.0)
        return
    for size, m in (8, 3), (4, 4), (1, 2):
        k = np.resize(ends, size)
        target = rng.choice(np.arange(-600, 200), (size, m), replace=False) / 100  # with no ties
        # It always prefers another action, and is by turns far more and far less hopeful.
        online = np.roll(target, 1, axis=1) + np.resize([0.5, -9.5, 9.5], (size, 1))
        batch = rng.uniform(-2, 2, size).round(2), k % 2 == 1, k > 1, online, target
        answer.replay(*batch, gamma=between(rng, 0.6, 0.95))


def add_targets(exercise: Exercise, points: tuple[float, float, float]) -> None:
    @exercise.part("targets", points[0])
    def _(answer: Answer, rng: Generator) -> None:
        targets_replay(answer, rng, [0])
        flags, tied = np.zeros(1, bool), np.array([[4.0, 4.0, 1.0]])  # either best action will do
        answer.replay(np.ones(1), flags, flags, tied + 1, tied, gamma=0.5)

    @exercise.part("termination", points[1], section=ENDS)
    def _(answer: Answer, rng: Generator) -> None:
        targets_replay(answer, rng, [1, 0, 3] if answer.passed() else [1, 3], answer.passed())

    @exercise.part("truncation", points[2], section=ENDS)
    def _(answer: Answer, rng: Generator) -> None:
        rich = answer.passed("targets")
        targets_replay(answer, rng, [2, 0, 1] if answer.passed() else [2], rich)


add_targets(dqn_targets, (1, 0.5, 0.5))
add_targets(double_dqn_targets, (3, 0.25, 0.25))


@double_dqn_targets.edge_case("a tie that may be broken either way")
def _(answer: Answer, rng: Generator) -> None:
    flags, online, target = np.zeros(1, bool), np.array([[1.0, 5, 5]]), np.array([[8.0, 2, 4]])
    y = numbers(answer.call(np.zeros(1), flags, flags, online, target, gamma=0.5), "y", (1,))[0]
    if not np.isclose(y, [1, 2]).any():
        raise Wrong(
            f"Your y[0] is {y:.6g}. Actions 1 and 2 tie, so it should be 0.5 × 2 or 0.5 × 4.",
            depends="It went wrong when the online network's best actions tie.",
        )


def windows_rule(
    rewards: Any, terminated: Any, truncated: Any, *, n: int, gamma: float, slip: Slips
) -> tuple[Any, Any, Any]:
    stops = (terminated & ("runs_on" not in slip)) | (truncated & ("runs_past_cut" not in slip))
    rows = []
    for t in range(len(rewards)):
        reach = range(t, min(t + n + ("n_plus_1" in slip), len(rewards)))
        last = next((k for k in reach if stops[k]), reach[-1])
        m = last + 1 - t
        total = rewards[t : last + 1] @ (1 if "flat_rewards" in slip else gamma) ** np.arange(m)
        ended = terminated[t if "first_flag" in slip else last] or (
            truncated[last] and "cut_is_end" in slip
        )
        power = 1 if "no_power" in slip else n if "always_n" in slip else m
        power -= "short_power" in slip
        rows.append((total, last, 0 if ended and "terminal" not in slip else gamma**power))
        text = "step {}: the window is steps {} to {}, with return {} and discount {}"
        working(text, t, t, last, total, rows[-1][2])
    returns, lasts, discounts = np.transpose(rows)
    return returns, lasts, discounts


n_step_replay = Exercise(
    "n_step_replay",
    LECTURE + "Replay-and-the-Target-Network",
    returns=["returns", "last", "discounts"],
    rule=windows_rule,
    mistakes={
        "terminal": ENDINGS["terminal"],
        "cut_is_end": ENDINGS["cut_is_end"],
        "first_flag": "asking whether the window's first step terminated, not its last",
        "short_power": "discounting the bootstrapped value one step too few",
        "runs_on": "letting a window run on past a terminal state",
        "runs_past_cut": "letting a window run on past a time limit",
        "n_plus_1": "looking one step further ahead than n",
        "flat_rewards": "not discounting the rewards inside the window",
        "no_power": "discounting the bootstrapped value by gamma only once",
        "always_n": "discounting by gamma to the n even when the window is shorter",
    },
)


def windows_replay(
    answer: Answer, rng: Generator, terminated: list[int], truncated: list[int], only: list[str]
) -> None:
    flags = (np.isin(np.arange(12), steps) for steps in (terminated, truncated))
    buffer = rng.uniform(-2, 2, 12).round(2), *flags
    for n in 3, 1, 20:
        answer.replay(*buffer, n=n, gamma=between(rng, 0.6, 0.9), only=only)


def add_result(name: str, points: float) -> None:
    @n_step_replay.part(name, points)
    def _(answer: Answer, rng: Generator) -> None:
        windows_replay(answer, rng, [], [], [name])


def add_ending(name: str, terminated: list[int], truncated: list[int]) -> None:
    @n_step_replay.part(name, 1.25, section=ENDS)
    def _(answer: Answer, rng: Generator) -> None:
        right = [result for result in n_step_replay.returns if answer.passed(result)]
        if right:
            return windows_replay(answer, rng, terminated, truncated, right)
        flags = np.array([bool(terminated), False]), np.array([not terminated, False])
        answer.replay(np.array([1.0, 2.0]), *flags, n=5, gamma=1.0)


add_result("returns", 1)
add_result("last", 0.5)
add_result("discounts", 1)
add_ending("termination", [3, 4, 9, 11], [9])
add_ending("truncation", [], [0, 2, 7, 8])
add_edge_cases(dqn_targets, double_dqn_targets, n_step_replay)


@drawn_inputs(dqn_targets, double_dqn_targets)
def _(draw: Draw) -> Call:
    batch = recipes.buffer(draw)
    shape = len(batch[0]), draw.size(recipes.MOST_ACTIONS)
    return Call([*batch, draw.amounts(*shape), draw.amounts(*shape)], {"gamma": draw.rate()})


@drawn_inputs(n_step_replay)
def _(draw: Draw) -> Call:
    return Call(recipes.buffer(draw), {"n": draw.count(100), "gamma": draw.rate()})
