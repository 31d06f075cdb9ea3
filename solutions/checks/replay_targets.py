"""Hidden checks for the exercises of hw7_deep_rl that build targets from a replay buffer."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Slips

from .common import ENDINGS, UPDATES, between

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
    values = valuer[np.arange(len(rewards)), chooser.argmax(axis=1)]
    ends = terminated | (truncated & ("cut_is_end" in slip))
    ends &= ~truncated | ("both" not in slip)
    ends = ~ends if "inverted" in slip else ends & ("terminal" not in slip)
    values = values.max() if "max_all" in slip else values
    rewards = rewards * ~(ends & ("masks_reward" in slip))
    return rewards + (1 if "no_gamma" in slip else gamma) * values * ~ends


TARGETS = ENDINGS | {
    "no_gamma": UPDATES["no_gamma"],
    "masks_reward": "dropping the reward too where the episode terminated",
    "inverted": "bootstrapping only where the episode terminated",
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
    rule=lambda *args, **kwargs: targets_rule(*args, **kwargs, double=True),
    mistakes=TARGETS
    | {
        "plain": "letting the target network choose as well as value",
        "swapped": "swapping the network that chooses with the one that values",
    },
)


def add_targets(exercise: Exercise, name: str, points: float, ends: bool) -> None:
    @exercise.part(name, points)
    def _(answer: Answer, rng: Generator) -> None:
        for size, m in (8, 3), (4, 4):
            k = np.arange(size) * ends
            target = rng.uniform(-6, 2, (size, m))
            online = np.roll(target, 1, axis=1) + 0.5  # it always prefers another action
            batch = rng.uniform(-2, 2, size), k % 2 == 1, k % 4 > 1, online, target
            answer.replay(*batch, gamma=between(rng, 0.6, 0.95))


add_targets(dqn_targets, "targets", 1, ends=False)
add_targets(dqn_targets, "ends of episodes", 1, ends=True)
add_targets(double_dqn_targets, "targets", 2.5, ends=False)
add_targets(double_dqn_targets, "ends of episodes", 1, ends=True)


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


def add_windows(name: str, points: float, terminated: list[int], truncated: list[int]) -> None:
    @n_step_replay.part(name, points)
    def _(answer: Answer, rng: Generator) -> None:
        flags = (np.isin(np.arange(12), steps) for steps in (terminated, truncated))
        buffer = rng.uniform(-2, 2, 12), *flags
        for n in 3, 1, 20:
            answer.replay(*buffer, n=n, gamma=between(rng, 0.6, 0.9))


add_windows("windows", 2, [], [])
add_windows("termination", 1.5, [3, 4, 9], [9])
add_windows("truncation", 1.5, [], [2, 7, 8])
