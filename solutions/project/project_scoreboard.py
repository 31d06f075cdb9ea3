"""Score agents at home. This is the grader's own code and scale, on practice tasks."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from project_tasks import ARENA

from rlcourse.checks.arena import Scorecard
from rlcourse.checks.call import serve
from rlcourse.checks.report import say

CALL_SECONDS = 10
_ENTRANT = "_entrant"


def score(agent: Callable[..., Any], *, seed: int = 0, tasks_each: int | None = None) -> Scorecard:
    """Play an agent's class. The result has `.score`, `.error`, and `.scores` by family."""
    card = _play(sys._getframe(1).f_globals, agent, seed, tasks_each)
    if card.faults or card.steps < ARENA.steps:
        say(ARENA.describe(card))
    return card


def scoreboard(
    agents: Mapping[str, Callable[..., Any]], *, seed: int = 0, tasks_each: int | None = None
) -> None:
    """Play each of these classes on the same tasks, then print and draw how they did."""
    if os.environ.get("NBGRADER_EXECUTION"):  # the grader has no use for it
        return
    if not isinstance(agents, Mapping):
        raise TypeError('Give each class a name, as in scoreboard({"mine": Agent}).')
    cards = {}
    for name, agent in agents.items():
        card = cards[name] = _play(sys._getframe(1).f_globals, agent, seed, tasks_each)
        whole = card.seconds * ARENA.tasks_each * len(ARENA.families) / card.tasks
        say(
            f"{name}: {ARENA.share(card.score):.0%} of the marks. A whole run takes {whole:.1f} s "
            f"of the {ARENA.seconds:g} allowed.\n{ARENA.describe(card)}\n"
        )
    _draw(cards)


def _play(
    notebook: dict[str, Any], agent: Callable[..., Any], seed: int, tasks_each: int | None
) -> Scorecard:
    if not callable(agent):
        raise TypeError("Give the class itself, as in `Agent`, and not one agent made from it.")
    arena = replace(ARENA, tasks_each=tasks_each) if tasks_each else ARENA
    notebook[_ENTRANT] = agent
    try:
        card = arena.play(partial(serve, notebook), _ENTRANT, seed, CALL_SECONDS)
    finally:
        del notebook[_ENTRANT]
    if card.printed:
        say(f"It printed:\n{card.printed}")
    return card


def _draw(cards: Mapping[str, Scorecard]) -> None:
    from rlcourse.plot.style import EXACT, panels  # Matplotlib is slow to load

    families, marks = panels(2, height=3.9)
    places, width = np.arange(len(ARENA.families)), 0.8 / max(len(cards), 2)
    for n, (name, card) in enumerate(cards.items()):
        means, errors = [each.mean() for each in card.scores.values()], [*card.errors.values()]
        shift = width * (n - (len(cards) - 1) / 2)
        families.bar(places + shift, means, width, yerr=errors, label=name)
        share = 100 * ARENA.share(card.score)
        marks.errorbar(card.score, share, xerr=card.error, fmt="o", markersize=7, zorder=3)
    families.axhline(1, **EXACT)
    families.set_xticks(places, list(ARENA.families))
    families.set(ylabel="score (0 random, 1 optimal)", title="By family, with 95% intervals")
    families.figure.legend(loc="outside lower center", ncols=4, frameon=False)

    marks.plot([0, ARENA.full_marks, 1], [0, 100, 100], color="grey", linewidth=1.2)
    for name, known in ARENA.baselines.items():
        point = known, 100 * ARENA.share(known)
        marks.plot(*point, "|", color="black", markersize=14)
        marks.annotate(name, point, (8, -12), textcoords="offset points")
    marks.set(xlabel="score", ylabel="per cent of the agent's marks", ylim=(-12, 106))
    marks.set_title("Marks, and the baselines")
