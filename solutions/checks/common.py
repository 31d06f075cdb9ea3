"""Tapes, starting values, mistakes and parts that several assignments share."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Rng, Slips, Step, Tape, Wrong, implausible

# Mistakes about the end of an episode, made by `ahead`.
ENDINGS = {
    "terminal": "bootstrapping from a terminal state",
    "cut_is_end": "treating a time limit as the end of the task",
    "both": "bootstrapping when the episode terminates just as time runs out",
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
}


def ahead(step: Step, value: Any, slip: Slips) -> Any:
    """What the next state is worth, given its entry `value`."""
    if step.terminated:
        return value if "terminal" in slip or ("both" in slip and step.truncated) else 0.0
    return 0.0 if step.truncated and "cut_is_end" in slip else value


def td_error(reward: float, gamma: float, following: float, old: float, slip: Slips) -> float:
    """reward + gamma * following - old, or one of the wrong forms in `UPDATES`."""
    target = reward * (gamma if "gamma_reward" in slip else 1)
    target += following * (1 if "no_gamma" in slip else gamma)
    error = target - old * (0 if "no_old" in slip else gamma if "gamma_both" in slip else 1)
    return -error if "sign" in slip else error


def step_size(alpha: float, slip: Slips) -> float:
    return 0.1 if "fixed_alpha" in slip else alpha


def moved(old: float, change: float, slip: Slips) -> float:
    return change if "assigned" in slip else old + change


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

    def misled(env: Log, *args: Any, slip: Slips, **kwargs: Any) -> Any:
        episodes = [as_seen(episode, slip) for episode in env.episodes]
        seen = env.retold(list(accumulate(episodes)) if "uncleared" in slip else episodes)
        return rule(seen, *args, slip=slip, **kwargs)

    exercise.rule = misled
    exercise.mistakes = {**exercise.mistakes, **{key: LOOPING[key] for key in keys}}


def between(rng: Generator, low: float, high: float) -> float:
    """A parameter that reads well in a message."""
    return round(rng.uniform(low, high), 2)


def tape(
    rng: Generator,
    ends: Sequence[str],
    lengths: Sequence[int] = (6, 1, 8, 5),
    n_states: int = 5,
    n_actions: int = 3,
) -> Tape:
    """Random episodes with these ends; the last state is the terminal one.

    Rewards have both signs, and an episode of four or more steps holds a self-loop.
    """
    episodes = []
    for k, end in enumerate(ends):
        length = lengths[k % len(lengths)]
        states = rng.integers(n_states - 1, size=length + 1).tolist()
        if length >= 4:
            states[3] = states[2]
        if end in ("terminated", "both"):
            states[-1] = n_states - 1
        episodes.append((states, rng.uniform(-2, 2, length).round(2).tolist(), end))
    return Tape(episodes, n_states, n_actions)


def table(rng: Generator, shape: tuple[int, ...], poisoned: bool) -> np.ndarray:
    """Starting values, all negative in every other row. The terminal row is 0 unless poisoned."""
    values = rng.uniform(-3, 3, shape)
    values[::2] -= 4
    values[-1] = rng.uniform(5, 9, shape[1:]) if poisoned else 0
    return values


def without_terminal(values: np.ndarray) -> np.ndarray:
    """A table's terminal row is the student's to keep, zero or ignore."""
    return values[:-1]


def ending_parts(
    exercise: Exercise,
    points: tuple[float, float, float],
    replay: Callable[[Answer, Generator, Tape, bool], None],
    lengths: Sequence[int] = (6, 1, 8, 5),
) -> None:
    """Add the parts "update", "termination" and "truncation", each blind to the others' ending.

    `replay(answer, rng, env, poisoned)` draws its parameters and calls `answer.replay`. The
    terminal state's value must be 0 unless `poisoned`.
    """

    def add(name: str, worth: float, tapes: list[list[str]], poisoned: bool) -> None:
        @exercise.part(name, worth)
        def _(answer: Answer, rng: Generator) -> None:
            for ends in tapes:
                replay(answer, rng, tape(rng, ends, lengths), poisoned)

    add("update", points[0], [["terminated"] * 4, ["terminated"] * 3], False)
    add("termination", points[1], [["terminated", "terminated", "both"]], True)
    add("truncation", points[2], [["truncated", "terminated", "truncated"]], False)


def bug_parts(
    exercise: Exercise,
    bugs: Sequence[Mapping[str, str]],
    points: float,
    replay: Callable[[Answer, Generator, list[str]], None],
) -> None:
    """Add a part for each planted bug. `replay(answer, rng, forgive)` forgives the other ones.

    Each bug comes with the usual ways of half fixing it, so that these too cost only its part.
    """

    def add(number: int, bug: Mapping[str, str]) -> None:
        @exercise.part(f"bug {number}", points)
        def _(answer: Answer, rng: Generator) -> None:
            replay(answer, rng, [key for other in bugs if other is not bug for key in other])

    for number, bug in enumerate(bugs, 1):
        exercise.mistakes = {**exercise.mistakes, **bug}
        add(number, bug)


def acting_part(
    exercise: Exercise,
    points: float,
    play: Callable[[Answer, Tape, np.ndarray, np.ndarray, Rng], Log],
    needs: str,
    ends: Sequence[str] = ("terminated",) * 4,
) -> None:
    """Add a part on how actions are drawn. `play(answer, env, policy, v, rng)` returns the log."""

    @exercise.part("following the policy", points, needs=needs, statistical=True)
    def _(answer: Answer, rng: Generator) -> None:
        env = tape(rng, ends, [240 // len(ends)], n_states=3)
        policy = np.array([[0.7, 0.05, 0.25], [0.05, 0.3, 0.65], [0.3, 0.3, 0.4]])
        rivals = {
            "likeliest": np.eye(3)[policy.argmax(axis=1)],
            "uniform": np.full((3, 3), 1 / 3),
            "target": policy[:, ::-1],
        }
        log = play(answer, env, policy, np.zeros(3), Rng(int(rng.integers(2**32))))
        require_policy(log, policy, rivals)


def require_policy(log: Log, policy: np.ndarray, rivals: dict[str, np.ndarray]) -> None:
    """Require that the logged actions could have been drawn from `policy[s, a]`."""
    counts = np.zeros(policy.shape)
    for step in log.steps:
        counts[step.s, step.a] += 1
    require_shares(counts, policy, rivals, [f"In state {s}" for s in range(len(policy))])


def require_shares(
    counts: np.ndarray, shares: np.ndarray, rivals: dict[str, np.ndarray], where: list[str]
) -> None:
    """Require that each row of action counts fits its row of `shares`.

    If not, the mistake is the rival that fits, if it is far likelier than any other that does.
    `where` describes each row.
    """
    if worst := implausible(counts, shares):
        row, action = worst
        fits = {
            key: np.sum(counts[counts > 0] * np.log(rival[counts > 0]))
            for key, rival in rivals.items()
            if not implausible(counts, rival)
        }
        fitting = [key for key, fit in fits.items() if fit > max(fits.values()) - np.log(1000)]
        raise Wrong(
            f"{where[row]}, your function chose action {action} in {counts[worst]:.0f} of "
            f"{counts[row].sum():.0f} tries; expected about {shares[worst]:.0%} of them.",
            fitting[0] if len(fitting) == 1 else None,
        )
