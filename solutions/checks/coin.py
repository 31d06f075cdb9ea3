"""Checks of the coin by which double Q-learning picks a table, which a replay cannot see."""

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Rng, Tape, Wrong, implausible, results

from .acting import EPISODE
from .scenes import luck


def entries_moved(
    answer: Answer, episodes: int, length: int, rng: Rng, epsilon: float = 0.9
) -> np.ndarray:
    """Whether each table moved at each step and action, in walks whose states are all new."""
    n = episodes * length
    paths = [[*range(s, s + length), n] for s in range(0, n, length)]
    env = Tape([(path, [1.0] * length, "terminated") for path in paths], n + 1, 2)
    start = np.tile([0.0, -0.25], (n + 1, 1))
    given = {"episodes": episodes, "alpha": 0.2, "gamma": 0.9, "epsilon": epsilon}
    value = answer.call(env, start, start, **given, rng=rng)
    tables = results(value, {"q1": start.shape, "q2": start.shape}, finite=False)
    return (np.array(tables) != start)[:, :n]


def tables_moved(answer: Answer, episodes: int, length: int, rng: Rng) -> np.ndarray:
    return entries_moved(answer, episodes, length, rng).sum(axis=2) > 0


def require_fair_coin(
    answer: Answer, rng: Generator, episodes: int, length: int, runs: int
) -> None:
    lucks = [luck(rng) for _ in range(runs)]
    tables_moved(answer, 1, 2, lucks[0])  # so that a result of the wrong form shows on a small case
    # A repeat counts once, since an answer may seed its own generator.
    moves = np.unique([tables_moved(answer, episodes, length, each) for each in lucks], axis=0)
    first, second = np.hstack([*moves])
    n, changes = len(first), np.diff(first.reshape(-1, length))
    pairs = np.bincount(2 * first[::2] + first[1::2], minlength=4)
    if implausible(pairs, [0.25] * 4) or implausible(np.bincount(first, minlength=2), [0.5] * 2):
        in_q1, in_q2 = tables_moved(answer, 1, 4, lucks[0])
        moved = [("neither", "q1", "q2", "both")[k] for k in in_q1 + 2 * in_q2]
        kinds = {0: "one_table", changes.size: "alternating"} if (second != first).all() else {}
        raise Wrong(
            f"In the 4 steps below your function updated {', '.join(moved)}. In {n} steps, in "
            f"episodes of {length}, it updated q1 {first.sum()} times and changed tables "
            f"{np.diff(first).sum()} times. With a fair coin at every step, both would be "
            f"near {n // 2}.",
            kinds.get(changes.sum()),
            "This is about which table is updated, whatever the update is.",
        )


def require_a_fair_first_toss(answer: Answer, rng: Generator) -> None:
    """Only then are the tables equal. An answer that seeds its own generator is let off."""
    lucks = [luck(rng) for _ in range(40)]
    runs = np.unique([entries_moved(answer, 1, 12, each) for each in lucks], axis=0)
    heads = runs[:, 0, 0].sum(axis=1) > 0
    if implausible(np.bincount(heads, minlength=2), [0.5] * 2):
        tables_moved(answer, 1, 1, lucks[0])  # so that this is the case shown
        raise Wrong(
            f"In {len(heads)} calls that began as the one below, with other random numbers, your "
            f"first update was to q1 {heads.sum()} times. With a fair coin that would be near "
            f"{len(heads) // 2}.",
            depends="This is about which table is updated first, while the two are equal.",
        )


def require_a_toss_of_its_own(answer: Answer, rng: Generator) -> None:
    """The coin must tell nothing of the action before it or after it."""
    lucks = [luck(rng) for _ in range(4)]
    runs = np.unique([entries_moved(answer, 6, EPISODE, each, 0.5) for each in lucks], axis=0)
    heads, explored = runs[:, 0].sum(axis=2) > 0, runs[..., 1].sum(axis=1) > 0
    for lag, words in (0, "at that step"), (1, "at the next step"):
        tosses = heads[np.roll(explored, -lag, axis=1)]
        if implausible(np.bincount(tosses, minlength=2), [0.5] * 2):
            moved = entries_moved(answer, 1, 4, lucks[0], 0.5).transpose(1, 0, 2)
            names = ", ".join(f"q{k + 1}[{s}, {a}]" for s, k, a in np.argwhere(moved))
            raise Wrong(
                f"In the 4 steps below your function updated {names}. In {len(tosses)} such steps "
                f"where it took the worse action {words}, it updated q1 {tosses.sum()} times. "
                f"With a coin that is tossed on its own, that would be near {len(tosses) // 2}.",
                depends="Which table is updated depends on whether your function explores.",
            )
