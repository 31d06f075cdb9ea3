"""Comparing every two pieces of work. docs/copying.md gives the reason for each threshold."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from rlcourse.teach.term.copying.traits import Traits

LEAST_PHRASES, SHARE_OF_PHRASES = 20, 0.6
LEAST_COMMENTS, LEAST_NAMES, SHARE_OF_HABITS = 4, 8, 0.7
LEAST_COMMENT_WORDS = 30
LEAST_RUNS, SHARE_OF_RUNS = 25, 0.8
LONG_PROGRAM = 150  # runs
SEVERAL = 3  # exercises
FALSE_ALARMS = 1e-4  # the number of pairs in a class that chance alone may be expected to list


@dataclass
class Writing:
    """A student's or a group's answers, or the private reference. Both are by cell key."""

    answers: dict[str, Traits]
    mistakes: dict[str, frozenset[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Clue:
    pair: tuple[int, int]  # places in the list of writings
    what: str
    cells: tuple[str, ...]


def clues(writings: list[Writing], reference: Writing) -> Iterator[Clue]:
    """The reference takes the place after the last writing."""
    everyone = [*writings, reference]
    cells = list(dict.fromkeys(cell for writing in everyone for cell in writing.answers))
    table = {cell: [w.answers.get(cell) or Traits() for w in everyone] for cell in cells}
    for cell, answers in table.items():
        for pair in _alike([a.phrases for a in answers], LEAST_PHRASES, SHARE_OF_PHRASES):
            yield Clue(pair, "The same written answer", (cell,))
    yield from _long_programs(table)
    yield from _habits(table, "comments", LEAST_COMMENTS, 2)
    yield from _habits(table, "names", LEAST_NAMES, SEVERAL)
    yield from _coincidences(table, everyone)


def _shared(sets: Sequence[Collection[Hashable]]) -> np.ndarray:
    """How many members each two sets share."""
    distinct: dict[frozenset[Hashable], int] = {}
    places = [distinct.setdefault(frozenset(each), len(distinct)) for each in sets]
    columns: dict[Hashable, int] = {}
    members = [columns.setdefault(member, len(columns)) for each in distinct for member in each]
    starts = np.cumsum([0, *map(len, distinct)])
    has = sparse.csr_array(
        (np.ones(len(members), np.float32), members, starts), (len(distinct), len(columns) + 1)
    )
    return np.asarray((has @ has.T).toarray()[np.ix_(places, places)])


def _pairs(matches: np.ndarray) -> list[tuple[int, int]]:
    return [(a, b) for a, b in np.argwhere(np.triu(matches, 1)).tolist()]


def _alike(
    sets: Sequence[Collection[Hashable]], least: int, share: float, of: np.ufunc = np.minimum
) -> list[tuple[int, int]]:
    """The pairs that share `least` members, and that much of the smaller set (or the larger)."""
    shared = _shared(sets)
    sizes = shared.diagonal()
    return _pairs((shared >= least) & (shared >= share * of.outer(sizes, sizes)))


def _long_programs(table: dict[str, list[Traits]]) -> Iterator[Clue]:
    """Where there are too few exercises for matches to add up, as in a project, one must do."""
    programs = [cell for cell, answers in table.items() if any(a.shape for a in answers)]
    for cell in programs if len(programs) < SEVERAL else ():
        for pair in _alike([a.shape for a in table[cell]], LONG_PROGRAM, SHARE_OF_RUNS, np.maximum):
            yield Clue(pair, "The same long program, but for names and layout", (cell,))


def _habits(table: dict[str, list[Traits]], kind: str, least: int, places: int) -> Iterator[Clue]:
    """Pairs whose unusual comments, or names, are nearly all the same. Each counts once."""
    by_cell = {cell: [getattr(a, kind) for a in answers] for cell, answers in table.items()}
    own = [set().union(*each) for each in zip(*by_cell.values(), strict=True)]
    if not own:
        return
    holders = Counter(habit for habits in own for habit in habits)
    usual = {habit for habit, n in holders.items() if n > max(5, len(own) // 10)}
    if kind == "comments":  # The reference's are private, however many have them.
        usual -= own[-1]
    rare = [habits - usual for habits in own]
    for a, b in _alike(rare, least, SHARE_OF_HABITS, np.maximum):
        cells = tuple(cell for cell, each in by_cell.items() if each[a] & each[b] - usual)
        is_brief = kind == "comments" and sum(map(len, rare[a] & rare[b])) < LEAST_COMMENT_WORDS
        if len(cells) >= places and not is_brief:
            yield Clue((a, b), f"The same {len(rare[a] & rare[b])} unusual {kind}", cells)


def _chances(matches: np.ndarray) -> np.ndarray:
    """For each match, the share of the class's pairs that have one as rare; 1 for the rest."""
    np.fill_diagonal(matches, False)
    holders = matches.sum(axis=1)
    commonness = np.maximum.outer(holders, holders)[matches]
    chances = np.ones(matches.shape, np.float32)
    pairs = max(1, len(matches) * (len(matches) - 1))
    chances[matches] = np.bincount(commonness).cumsum()[commonness] / pairs
    return chances


def _coincidences(table: dict[str, list[Traits]], everyone: list[Writing]) -> Iterator[Clue]:
    """Pairs with the same code or mistakes in more exercises than chance can explain."""
    by_code, by_mistake = {}, {}
    for cell, answers in table.items():
        if any(a.shape for a in answers) or any(cell in w.mistakes for w in everyone):
            shared = _shared([answer.shape for answer in answers])
            larger = np.maximum.outer(shared.diagonal(), shared.diagonal())
            by_code[cell] = _chances((shared >= LEAST_RUNS) & (shared >= SHARE_OF_RUNS * larger))
            slips = [{w.mistakes[cell]} if w.mistakes.get(cell) else () for w in everyone]
            by_mistake[cell] = _chances(_shared(slips) > 0)
    if len(by_code) < SEVERAL:
        return
    pairs = math.comb(len(everyone), 2)

    def is_beyond_chance(chances: list[float]) -> bool:
        """Whether its m rarest matches are, for any m."""
        chances = sorted(chances)
        return any(
            pairs * math.comb(len(by_code), m) * math.prod(chances[:m]) < FALSE_ALARMS
            for m in range(SEVERAL, len(chances) + 1)
        )

    # Only a match that at most a tenth of all pairs have is counted.
    rare = sum((by_code[cell] <= 0.1) | (by_mistake[cell] <= 0.1) for cell in by_code)
    for a, b in _pairs(np.asarray(rare) >= SEVERAL):
        found: dict[str, list[str]] = defaultdict(list)
        chances, seen = [], set[str]()
        for cell in by_code:
            code, slip = float(by_code[cell][a, b]), float(by_mistake[cell][a, b])
            mistakes = everyone[a].mistakes.get(cell, frozenset())
            if mistakes <= seen:  # One misconception shows in many exercises.
                slip = 1.0
            if slip <= 0.1:
                seen |= mistakes
                found["The same rare mistakes"].append(cell)
            if code <= 0.1:
                found["The same unusual code, but for names and layout"].append(cell)
            if min(code, slip) <= 0.1:
                chances.append(min(code, slip))
        if is_beyond_chance(chances):
            yield from (Clue((a, b), what, tuple(cells)) for what, cells in found.items())
