"""What the episodes of a case may have or lack, and versions of a case that lack it."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rlcourse.checks.props import Lookup, Tape
from rlcourse.checks.reply import Call
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.cases import Case
from rlcourse.teach.judging.shrink import Episode
from rlcourse.teach.judging.versions import alike, pieces


class Trait(NamedTuple):
    """Something that episodes may have, and what to say if only those that have it go wrong."""

    words: str
    holds: Callable[[Sequence[Episode]], bool]
    revealing: bool = False  # without it, a wrong choice of the next action may go unseen


def _ends(*kinds: str) -> Callable[[Sequence[Episode]], bool]:
    return lambda episodes: any(end in kinds for _, _, end in episodes)


def _revisits(episodes: Sequence[Episode]) -> bool:
    left = [s for states, _, _ in episodes for s in states[:-1]]
    return len(set(left)) < len(left)


# The narrowest come first, since only the first that fits is told.
TRAITS = [
    Trait("an episode terminates just as time runs out", _ends("both")),
    Trait("a time limit cuts an episode off", _ends("truncated")),
    Trait("a time limit is reached", _ends("truncated", "both")),
    Trait("an episode terminates", _ends("terminated", "both")),
    Trait("a state is visited a second time", _revisits),
    Trait("there is more than one episode", lambda episodes: len(episodes) > 1),
    Trait(
        "an episode has more than one step",
        lambda episodes: any(len(r) > 1 and end != "never" for _, r, end in episodes),
        revealing=True,
    ),
    Trait(
        "some step leads to a state that is not terminal",
        lambda episodes: any(len(r) > 1 or end in ("truncated", "never") for _, r, end in episodes),
    ),
    Trait("there is more than one step", lambda episodes: sum(len(e[1]) for e in episodes) > 1),
]


def traits_of(case: Case) -> list[bool]:
    """Which of `TRAITS` it has."""
    found = shrink.tape_in(case.call)
    return [bool(found and trait.holds(found[1].episodes)) for trait in TRAITS]


def ends_of(case: Case) -> set[str]:
    return shrink.ends_of(case.call)


def leeway(case: Case) -> int:
    """How many results are right. There are several if the tape does not see some choice."""
    return len(case.allowed((0,) * shrink.size_of(case.call)).results)


def _ended(tape: Tape, episodes: Sequence[Episode]) -> list[list[Episode]]:
    """The episodes all terminated, and all cut off. Nothing, if the task never ends."""
    versions, terminal = [], tape.n_states - 1
    for end in ("terminated", "truncated") if episodes[-1][2] != "never" else ():
        ended: list[Episode] = []
        for states, rewards, _ in episodes:
            last = states[0] if states[-1] == terminal else states[-1]
            ended.append(([*states[:-1], terminal if end == "terminated" else last], rewards, end))
        versions.append(ended)
    return versions


def _rearranged(tape: Tape) -> list[list[Episode]]:
    """Its steps with other endings, then with each step an episode, then all as one episode."""
    episodes = tape.episodes
    apart = [(s[t : t + 2], [r], e) for s, paid, e in episodes for t, r in enumerate(paid)]
    states = [*(s[0] for s, _, _ in apart), apart[-1][0][-1]]
    joined = [(states, [r for _, [r], _ in apart], episodes[-1][2])]
    return [*_ended(tape, episodes), *_ended(tape, apart[:3]), *_ended(tape, joined)]


def _unrepeated(tape: Tape) -> list[list[Episode]]:
    """Its longest episode as a walk through as many different states as there are."""
    states, rewards, end = max(tape.episodes, key=lambda episode: len(episode[1]))
    n = min(len(rewards), tape.n_states - 1)
    return [
        [([*np.roll(range(tape.n_states - 1), k)[:n].tolist(), states[-1]], rewards[:n], end)]
        for k in range(3)
    ]


def _unrolled(call: Call, tape: Tape) -> Call:
    """The call with each visit made to a new state, which has the same entries as the old one."""
    rows = [*(s for states, _, _ in tape.episodes for s in states), tape.n_states - 1]
    number, episodes = itertools.count(), list[Episode]()
    for states, rewards, end in tape.episodes:
        path = [next(number) for _ in states]
        path[-1] = len(rows) - 1 if states[-1] == rows[-1] else path[-1]
        episodes.append((path, rewards, end))
    # Beside features, a vector holds weights, even if it has as many entries as there are states.
    has_features = any(isinstance(value, Lookup) for value in call.inputs.values())
    changes = {}
    for key, value in call.inputs.items():
        array = shrink.array_in(value)
        if value is tape:
            seen = None if tape.observations is None else tape.observations[rows]
            changes[key] = type(tape)(episodes, len(rows), tape.n_actions, seen)
        elif array is not None and array.ndim > has_features and len(array) == tape.n_states:
            changes[key] = shrink.in_form_of(value, array[rows])
    return call.changed(changes)


def retellings(case: Case) -> list[Case]:
    """The case with its steps rearranged, with fewer episodes or steps, and with no revisit."""
    if not (found := shrink.tape_in(case.call)):
        return []
    episodes = found[1].episodes
    versions = _rearranged(found[1]) + [[episode] for episode in episodes[:3]]
    states, rewards, end = episodes[-1]
    versions.append([(states[-2:], rewards[-1:], end)])
    if len(rewards) > 1:
        versions.append([(states[:2], rewards[:1], "never" if end == "never" else "truncated")])
    calls = [shrink.with_episodes(case.call, version) for version in versions]
    return alike(case, [*calls, _unrolled(case.call, found[1]) if _revisits(episodes) else None])


def retold(case: Case) -> list[Case]:
    """Its pieces, also rearranged. The longest come first, since they can show the most."""
    whole, *short = case.derived(pieces)
    tapes = ((piece, found[1]) for piece in short[::2] if (found := shrink.tape_in(piece.call)))
    calls = (shrink.with_episodes(c.call, v) for c, tape in tapes for v in _rearranged(tape))
    found = shrink.tape_in(whole.call)
    walks = (shrink.with_episodes(whole.call, v) for v in (_unrepeated(found[1]) if found else ()))
    cases = dict.fromkeys([whole, *short, *alike(case, [*walks, *calls])])
    return sorted(cases, key=lambda case: -shrink.size_of(case.call))
