"""Tapes, mistakes and pieces of rules that several assignments share."""

import functools
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.checks.examples import TRIES_OF_TYPE, require_integers
from rlcourse.teach.judging import (
    Answer,
    Exercise,
    KnownMistake,
    Log,
    Slips,
    Step,
    Tape,
    add_unusual_inputs,
    working,
)

# Mistakes about the end of an episode, made by `ahead`.
ENDS = "03_estimating_value.ipynb#Ends-and-Time-Limits"
ENDINGS: dict[str, str] = {
    "terminal": KnownMistake("bootstrapping from a terminal state", ENDS),
    "cut_is_end": KnownMistake("treating a time limit as the end of the task", ENDS),
    "both": KnownMistake("bootstrapping when the episode terminates just as time runs out", ENDS),
    "only_cut": KnownMistake(
        "dropping the next value at a time limit instead of on termination", ENDS
    ),
    "inverted_end": KnownMistake("bootstrapping only where the episode terminates", ENDS),
}
# Mistakes in the update itself, made by `td_error` and `step_size`.
UPDATES = {
    "no_gamma": "leaving out the discount",
    "gamma_reward": "discounting the reward as well as the next value",
    "gamma_both": "discounting the old estimate as well as the next value",
    "no_old": "not subtracting the old estimate from the target",
    "sign": "moving away from the target instead of towards it",
    "fixed_alpha": "using a fixed step size instead of alpha",
}
# A mistake in storing the update, made by `moved`.
ASSIGNED = {"assigned": "replacing the estimate by its change instead of adding the change"}
# Mistakes in the loop around the update, which `add_loop_mistakes` gives to any rule.
LOOPING = {
    "stuck": "never moving on to the next state",
    "shifted": "recording the state after each step instead of the one before it",
    "skips_last": "leaving the loop before an episode's last update",
    "uncleared": "keeping the steps of earlier episodes in the list for this one",
}
ACTING = {
    "likeliest": "always taking the policy's likeliest action",
    "uniform": "choosing actions uniformly at random",
    "old_row": "drawing each action from the previous state's probabilities",
    "first_row": "drawing every action from the probabilities of the episode's first state",
}
# The extreme settings that the statements allow, unless one says otherwise.
EXTREMES: dict[str, Sequence[float]] = {"gamma": [0, 1], "lam": [0, 1], "alpha": [1], "n": [1, 50]}


def add_edge_cases(
    *exercises: Exercise, fixed: Sequence[str] = (), without: Sequence[str] = (), **settings: Any
) -> None:
    """`add_unusual_inputs` for each exercise, with the course's usual extremes."""
    for exercise in exercises:
        add_unusual_inputs(exercise, EXTREMES | settings, fixed, without)


def add_integer_check(exercise: Exercise, *args: Any) -> None:
    """Add an edge case: on these arguments, the function must return an integer."""

    @exercise.edge_case("the type of the result")
    def _(answer: Answer, rng: Generator) -> None:
        require_integers(answer.repeat(TRIES_OF_TYPE, *args))


def require(promised: Any, promise: str) -> None:
    """In a rule: refuse inputs that break the statement, as drawn or shrunken ones may."""
    if not promised:
        raise ValueError(f"The statement promises that {promise}.")


def ahead(step: Step, value: Any, slip: Slips) -> Any:
    """What the next state is worth, given its entry `value`."""
    if "only_cut" in slip:
        return 0.0 if step.truncated else value
    if "inverted_end" in slip:
        return value if step.terminated else 0.0
    if step.terminated:
        return value if "terminal" in slip or ("both" in slip and step.truncated) else 0.0
    return 0.0 if step.truncated and "cut_is_end" in slip else value


def td_error(reward: float, gamma: float, following: float, old: float, slip: Slips) -> float:
    """reward + gamma * following - old, or one of the wrong forms in `UPDATES`."""
    target = reward * (gamma if "gamma_reward" in slip else 1)
    target += following * (1 if "no_gamma" in slip else gamma)
    error = target - old * (0 if "no_old" in slip else gamma if "gamma_both" in slip else 1)
    working("δ = {} + {} × {} - {} = {}", reward, gamma, following, old, error)
    return -error if "sign" in slip else error


def step_size(alpha: float, slip: Slips) -> float:
    return 0.1 if "fixed_alpha" in slip else alpha


def learn(
    name: str, table: np.ndarray, index: tuple[int, ...], size: float, error: float, slip: Slips
) -> None:
    """Move one entry of a table by `size` times `error`."""
    old = table[index]
    table[index] = size * error + (0 if "assigned" in slip else old)
    working(name + "{} = {} + {} × {} = {}", index, old, size, error, table[index])


def climb(name: str, w: np.ndarray, size: float, error: float, direction: Any) -> None:
    """Move weights along `direction`, by `size` times `error`."""
    new = w + size * error * direction
    # Weights that have run away may come back by rounding alone, to a result that looks sensible.
    require(new @ new < 1e24, "the weights stay within their limit")
    working(name + " = {} + {} × {} × {} = {}", w, size, error, direction, new)
    w[:] = new


def add_loop_mistakes(exercise: Exercise, *keys: str) -> None:
    """Let an exercise name these mistakes of `LOOPING`, by showing its rule an altered log."""
    rule = exercise.rule
    assert rule, f"{exercise.name} has no rule"

    def as_seen(episode: list[Step], slip: Slips) -> list[Step]:
        if "stuck" in slip:
            return [step._replace(s=episode[0].s) for step in episode]
        if "shifted" in slip:
            return [step._replace(s=step.s2) for step in episode]
        return episode[:-1] if "skips_last" in slip else episode

    @functools.wraps(rule)
    def misled(env: Log, *args: Any, slip: Slips, **kwargs: Any) -> Any:
        episodes = [as_seen(episode, slip) for episode in env.episodes]
        seen = env.retold(list(accumulate(episodes)) if "uncleared" in slip else episodes)
        return rule(seen, *args, slip=slip, **kwargs)

    exercise.rule = misled
    exercise.mistakes = {**exercise.mistakes, **{key: LOOPING[key] for key in keys}}


def tape(
    rng: Generator,
    ends: Sequence[str],
    lengths: Sequence[int] = (6, 1, 8, 5),
    n_states: int = 5,
    n_actions: int = 3,
) -> Tape:
    """Random episodes with these ends; the last state is the terminal one.

    Rewards have both signs. A long episode holds a self-loop and a reward of 0.
    """
    episodes, n = [], n_states - 1
    for k, end in enumerate(ends):
        length = lengths[k % len(lengths)]
        states = rng.integers(n, size=length + 1).tolist()
        states[1] = (states[0] + int(rng.integers(1, max(n, 2)))) % n
        rewards = (rng.uniform(0.3, 2, length) * rng.choice([-1, 1], length)).round(2).tolist()
        if length >= 4:
            states[3] = states[2]
        if length >= 6:
            rewards[4] = 0.0
        if end in ("terminated", "both"):
            states[-1] = n
        episodes.append((states, rewards, end))
    return Tape(episodes, n_states, n_actions)


def bug_parts(
    exercise: Exercise,
    bugs: Sequence[Mapping[str, str]],
    points: float,
    replay: Callable[[Answer, Generator, list[str]], None],
) -> None:
    """Add a part for each planted bug, where no choice of inputs can keep the bugs apart.

    `replay(answer, rng, forgive)` forgives the other bugs, and their listed half fixes.
    """

    def add(number: int, bug: Mapping[str, str]) -> None:
        @exercise.part(f"bug {number}", points)
        def _(answer: Answer, rng: Generator) -> None:
            replay(answer, rng, [key for other in bugs if other is not bug for key in other])

    for number, bug in enumerate(bugs, 1):
        exercise.mistakes = {**exercise.mistakes, **bug}
        add(number, bug)
