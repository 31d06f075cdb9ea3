"""Tests of how often something happened, which a correct answer all but never fails."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcourse.checks.display import plainly
from rlcourse.checks.reply import Call, Caller, Fault, Reply, Wrong, numbers

FALSE_ALARM = 1e-8  # for one test; a part makes fewer than a hundred
SUSPICION = 0.3  # counts that are odd at this level earn a second, larger sample
RERUNS = 8


def implausible(
    counts: ArrayLike, probabilities: ArrayLike, level: float = FALSE_ALARM
) -> tuple[int, ...] | None:
    """The index of the count that fits `probabilities` worst, or None if all could be chance.

    Each row of `counts` tallies independent draws from that row of `probabilities`. By Chernoff's
    bound, a share f of n draws strays that far from p with chance below 2 exp(-n KL(f, p)).
    """
    k = np.asarray(counts, float)
    p = np.clip(np.asarray(probabilities, float), 0, 1)
    n = k.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        surprise = np.where(k > 0, k * np.log(k / (n * p)), 0)
        surprise += np.where(k < n, (n - k) * np.log((n - k) / (n * (1 - p))), 0)
    if surprise.max() <= np.log(2 * k.size / level):
        return None
    return tuple(int(i) for i in np.unravel_index(surprise.argmax(), k.shape))


@dataclass(frozen=True, eq=False)
class Shares:
    """How often each action is due in a call, whose choices cycle through some situations.

    Choice t is made in `situations[t % k]`, where the actions have the chances `chances[t % k]`.
    Where a tie may go any way, the best actions have NaN and the others 0.
    A choice that comes once in a call needs several `runs` of it, each with other random numbers.
    """

    call: Call
    situations: Sequence[str]
    chances: np.ndarray
    runs: int = 1

    def sample(self, caller: Caller, first: Reply) -> np.ndarray:
        """The actions, with a row for each run. Counts that leave doubt earn more runs."""
        runs = self._actions(first)[None]
        if self.runs > 1:
            runs = self.enlarged(caller, runs, self.runs - 1)
        if self.misfit(runs, SUSPICION) and not self.misfit(runs):
            return self.enlarged(caller, runs)
        return runs

    def enlarged(self, caller: Caller, runs: np.ndarray, more: int = RERUNS) -> np.ndarray:
        """`runs` and more. A repeat counts once, since an answer may seed its own generator."""
        replies = caller.send([self.call.reseeded(len(runs) + k) for k in range(more)])
        return np.unique([*runs, *map(self._actions, replies)], axis=0)

    def misfit(self, runs: np.ndarray, level: float = FALSE_ALARM) -> str | None:
        """A sentence on the count that cannot be chance, if there is one."""
        k, m = self.chances.shape
        steps = np.arange(runs.shape[1])
        cells = ((steps >= len(steps) / 2) * k + steps % k) * m + runs
        halves = np.bincount(cells.ravel(), minlength=2 * k * m).reshape(2, k, m)
        counts = halves.sum(axis=0)
        free = np.isnan(self.chances)
        pooled = f" Those counts are from {len(runs)} runs of the case." * (len(runs) > 1)
        if worst := implausible(counts * ~free, np.nan_to_num(self.chances), level):
            row, due = counts[worst[0]], plainly(self.chances[worst[0]].round(3))
            seen = f"action {row.argmax()}" if row.sum() == 1 else f"them {row.tolist()} times"
            return (
                f"{self.situations[worst[0]]}, the actions' chances should be "
                f"{due.replace('nan', 'any')}. Your function chose {seen}.{pooled}"
            )
        # Situations that differ only in the order of their chances say more when taken together.
        if (order := self._ranking) is None:
            return None
        early, late = np.take_along_axis(halves, order[None], axis=2).sum(axis=1)
        ranked = self.chances[0, order[0]]
        tallies = {"": early + late, " in the first half": early, " in the second half": late}
        if worst := implausible([*tallies.values()], ranked, level):
            when, tally = list(tallies.items())[worst[0]]
            return (
                f"{self.situations[0]}, the actions' chances should be "
                f"{plainly(self.chances[0].round(3))}. Over all such choices{when}, ranked from "
                f"the likeliest action down, yours were {tally.tolist()}; expected about "
                f"{(ranked * tally.sum()).round().astype(int).tolist()}.{pooled}"
            )
        return None

    def clues(self, runs: np.ndarray) -> list[str]:
        """Sentences on where in a call the wrong choices lie, if that cannot be chance."""
        k, steps = len(self.chances), np.arange(runs.shape[1])
        due = self.chances[steps % k, runs]
        sure = [row for row in range(min(k, len(steps))) if (due[:, row::k] == 1).all()]
        clues = [f"{self.situations[row]}, it chose rightly." for row in sure[:1]]
        half, m = len(steps) // (2 * k) * k, self.chances.shape[1]
        for row in range(k if half else 0):
            parts = runs[:, row:half:k], runs[:, half + row : 2 * half : k]
            early, late = (np.bincount(part.ravel(), minlength=m) for part in parts)
            if implausible([early, late], (early + late) / (2 * early.sum()), 1e-4):
                counts = (
                    f"{early.tolist()} in the first half of a run and {late.tolist()} in the second"
                )
                return [
                    *clues,
                    f"They change with time. {self.situations[row]}, it took the actions {counts}.",
                ]
        return clues

    @functools.cached_property
    def _ranking(self) -> np.ndarray | None:
        ranked = np.sort(self.chances, axis=1)
        alike = np.allclose(ranked, ranked[0])
        return np.argsort(-self.chances, axis=1, kind="stable") if alike else None

    def _actions(self, reply: Reply) -> np.ndarray:
        if reply.fault:
            raise reply.fault
        if self.call.times is None:
            return np.array(reply.actions)
        m = self.chances.shape[1]
        try:
            chosen = numbers(reply.value, "the action", (self.call.times,))
        except Wrong as wrong:
            tries = reply.value if isinstance(reply.value, list) else []
            odd = next((x for x in tries if not isinstance(x, int)), None)
            raise Fault(
                f"{self.situations[0]}, your function returned {odd!r:.60}. It should return one "
                f"action, as an integer, with the chances {plainly(self.chances[0].round(3))}.",
                "none" if odd is None else "not_an_action" if wrong.kind == "shape" else wrong.kind,
            ) from None
        for bad in chosen[(chosen != chosen.round()) | (chosen < 0) | (chosen >= m)]:
            raise Wrong(
                f"{self.situations[0]}, your function returned {bad:g}. An action is a whole "
                f"number from 0 to {m - 1}.",
                "not_an_action",
            )
        return chosen.astype(int)
