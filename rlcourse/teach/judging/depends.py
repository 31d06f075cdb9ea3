"""Say what a failure depends on, by varying a small case. Each claim is about what was seen."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rlcourse.checks.display import name_of
from rlcourse.checks.props import Tape
from rlcourse.checks.reply import Call
from rlcourse.teach.judging import shrink
from rlcourse.teach.judging.cases import Case, Subject, Trial
from rlcourse.teach.judging.shrink import Episode

NUDGE = 0.02  # too small to change which action is best, and large beside a rounding error
SEARCH = 16  # cases without a trait to try, before a failure is put down to it
JUMP = 0.2  # a nudge that moves the right result this far has crossed a threshold
SEEDS = 3  # a variation passes only if it does so with this many streams of random numbers


class Trait(NamedTuple):
    """Something that episodes may have, and what to say if only those that have it go wrong."""

    words: str
    holds: Callable[[Sequence[Episode]], bool]
    incidental: bool = False  # a long tape is bound to have it, whatever the fault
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
    Trait("a state is visited a second time", _revisits, incidental=True),
    Trait("there is more than one episode", lambda episodes: len(episodes) > 1, incidental=True),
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


def depends_on(
    subject: Subject, trial: Trial, hidden: Sequence[Case], names: Sequence[str], thorough: bool
) -> list[str]:
    """Sentences on a failed trial. `hidden` shows which inputs the exercise allows."""
    found = [*_episodes(subject, trial, hidden), *_settings(subject, trial, hidden, names)]
    found += [*_flags(subject, trial, names), *_outputs(subject, trial)]
    if thorough:
        found += _entries(subject, trial, names)
    if not trial.fault and (thorough or not found):
        found += _influences(subject, trial, names)
    if not found and not any(t.passed for t in subject.trials.values()):
        return ["It went wrong on every input that was tried, even the smallest."]
    return found


def _passes(subject: Subject, cases: Sequence[Case]) -> list[bool]:
    """Whether the answer is right on each case, and not by the luck of its actions."""
    first = subject.try_all(cases)
    lucky = {t.case: t.case.derived(_other_luck) for t in first if t.passed}
    subject.fetch([other for others in lucky.values() for other in others])
    return [t.passed and all(subject.trial(c).passed for c in lucky[t.case]) for t in first]


def _other_luck(case: Case) -> list[Case]:
    """The case with other random numbers, if the actions can matter."""
    if not (tape := case.call.tape):
        return []
    first, last = (case.allowed((a,) * tape.length).table for a in (0, tape.n_actions - 1))
    if np.array_equal(first, last, equal_nan=True):
        return []
    return [*filter(None, (case.like(case.call.reseeded(k)) for k in range(1, SEEDS)))]


def _traits(case: Case) -> list[bool]:
    found = shrink.tape_in(case.call)
    return [bool(found and trait.holds(found[1].episodes)) for trait in TRAITS]


def _end_kinds(case: Case) -> set[str]:
    found = shrink.tape_in(case.call)
    return {end for _, _, end in found[1].episodes} if found else set()


def _retellings(case: Case) -> list[Case]:
    """The case with another ending, with fewer episodes, and with fewer steps."""
    if not (found := shrink.tape_in(case.call)):
        return []
    episodes, terminal = list(found[1].episodes), found[1].n_states - 1
    versions: list[list[Episode]] = []
    for end in ("terminated", "truncated") if episodes[-1][2] != "never" else ():
        ended: list[Episode] = []
        for states, rewards, _ in episodes:
            last = states[0] if states[-1] == terminal else states[-1]
            ended.append(([*states[:-1], terminal if end == "terminated" else last], rewards, end))
        versions.append(ended)
    versions += [[episode] for episode in episodes[:3]]
    states, rewards, end = episodes[-1]
    versions.append([(states[-2:], rewards[-1:], end)])
    if len(rewards) > 1:
        versions.append([(states[:2], rewards[:1], "never" if end == "never" else "truncated")])
    cases = (case.like(shrink.with_episodes(case.call, version)) for version in versions)
    return [other for other in dict.fromkeys(cases) if other and other is not case]


def _short(case: Case) -> list[Case]:
    """Stretches of two or three steps from a case."""
    calls = (call for size in (2, 3) for call in shrink.cuts(case.call, size, 6))
    return [*filter(None, map(case.like, calls))]


def _leeway(case: Case) -> int:
    """How many results are right. There are several if the tape does not see some choice."""
    return len(case.allowed((0,) * shrink.size_of(case.call)).results)


def _episodes(subject: Subject, trial: Trial, hidden: Sequence[Case]) -> Iterator[str]:
    """The trait that every failure has, and without which this case comes out right."""
    legal = set().union(*(case.derived(_end_kinds) for case in hidden))
    others = [c for c in trial.case.derived(_retellings) if c.derived(_end_kinds) <= legal]
    right = [case for case, fine in zip(others, _passes(subject, others), strict=True) if fine]
    failed = [t.case for t in subject.trials.values() if not t.passed]
    for k, trait in enumerate(TRAITS):
        if not all(case.derived(_traits)[k] for case in failed):
            continue
        lacking = [case for case in right if not case.derived(_traits)[k]]
        if trait.incidental:  # then look hard for a failure without it
            lacking = [
                c for case in failed for c in case.derived(_short) if not c.derived(_traits)[k]
            ]
            lacking = lacking[:: len(lacking) // SEARCH + 1]
            lacking = lacking if all(t.passed for t in subject.try_all(lacking)) else []
        if trait.revealing and len({case.derived(_leeway) for case in lacking}) > 1:
            continue
        if lacking:
            yield f"It goes wrong only when {trait.words}: without that, it came out right."
            return


def _extremes(case: Case) -> dict[tuple[int | str, float], Case]:
    """The case with one setting at 0 or at 1."""
    varied = {
        (key, level): case.like(case.call.changed({key: type(value)(level)}))
        for key, value in case.call.inputs.items()
        if _is_setting(key, value)
        for level in (1.0, 0.0)
        if value != level
    }
    return {change: other for change, other in varied.items() if other}


def _is_setting(key: int | str, value: object) -> bool:
    if type(value) is int:
        return isinstance(key, str) and key not in ("episodes", "steps") and key[:2] != "n_"
    return isinstance(value, float)


def _levels(case: Case) -> set[tuple[int | str, float]]:
    return {(key, x) for key, x in case.call.inputs.items() if _is_setting(key, x)}


def _settings(
    subject: Subject, trial: Trial, hidden: Sequence[Case], names: Sequence[str]
) -> Iterator[str]:
    """The settings at which this case, and every other that was seen, comes out right."""
    legal = set().union(*(case.derived(_levels) for case in hidden))
    legal -= set().union(
        *(t.case.derived(_levels) for t in subject.trials.values() if not t.passed)
    )
    varied = {change: c for change, c in trial.case.derived(_extremes).items() if change in legal}
    right = [
        f"{name_of(key, names)} = {level:g}"
        for (key, level), fine in zip(varied, _passes(subject, [*varied.values()]), strict=True)
        if fine
    ]
    if right:
        yield f"This case comes out right with {', or with '.join(right)}."


def _raised(case: Case) -> dict[int | str, np.ndarray]:
    """The inputs that are a row of flags, such as `terminal`, with some flag true."""
    arrays = {key: x for key, x in case.call.inputs.items() if isinstance(x, np.ndarray)}
    return {key: x for key, x in arrays.items() if x.dtype == bool and x.ndim == 1 and x.any()}


def _flags(subject: Subject, trial: Trial, names: Sequence[str]) -> Iterator[str]:
    """The flags that every failure has, and without which this case comes out right."""
    failed = [t.case for t in subject.trials.values() if not t.passed]
    for key, flags in trial.case.derived(_raised).items():
        if all(key in case.derived(_raised) for case in failed):
            lowered = trial.case.like(trial.case.call.changed({key: flags & False}))
            if lowered and subject.trial(lowered).passed:
                yield f"It goes wrong only when some entry of {name_of(key, names)} is true."


def _cleared(case: Case) -> dict[tuple[int | str, str], Case | None]:
    """The case with one array's negative entries, or its zeros, made positive."""
    calls = {}
    for key, x in case.call.inputs.items():
        if isinstance(x, np.ndarray) and x.dtype != bool and not shrink.is_distribution(x):
            for words, other in ("negative", np.abs(x)), ("0", x + (x == 0)):
                if not np.array_equal(other, x):
                    calls[key, words] = case.call.changed({key: other})
    return {change: case.like(call) for change, call in calls.items()}


def _entries(subject: Subject, trial: Trial, names: Sequence[str]) -> Iterator[str]:
    """The one kind of entry without which every failure, large or small, comes out right."""
    if trial.case.call.tape:  # a learner makes entries of its own as it goes
        return
    failed = [t.case for t in subject.trials.values() if not t.passed]
    needed = []
    for change in trial.case.derived(_cleared):
        others = [*filter(None, (case.derived(_cleared).get(change) for case in failed))]
        if len(others) == len(failed) > 1 and all(t.passed for t in subject.try_all(others)):
            needed.append(change)
    if len(needed) == 1:
        [(key, words)] = needed
        yield f"It goes wrong only when some entry of {name_of(key, names)} is {words}."


def _outputs(subject: Subject, trial: Trial) -> list[str]:
    """Which of several results are always right."""
    returns = trial.case.exercise.returns
    if len(returns) == 1 or trial.fault:
        return []
    failed = [t for t in subject.trials.values() if not t.passed]
    wrong = set(range(len(returns)))
    if not any(t.fault for t in failed):
        wrong = {k for t in failed for k, _ in t.wrong_entries}
    compared = {name for t in failed for name in t.case.only or returns}
    right = [name for k, name in enumerate(returns) if k not in wrong and name in compared]
    if right:
        return [f"Your {' and '.join(right)} came out right in every case."]
    wrong = {k for k, _ in trial.wrong_entries}
    right = [name for k, name in enumerate(returns) if k not in wrong and not trial.case.only]
    return [f"On this case your {' and '.join(right)} came out right."] if right else []


def _nudges(case: Case) -> dict[tuple[int | str, str], Case]:
    """The case with one setting, one reward or one row of an array moved a little."""
    calls: dict[tuple[int | str, str], Call] = {}
    for key, value in case.call.inputs.items():
        if isinstance(value, float) and value:
            calls[key, "{}"] = case.call.changed({key: value * (1 - NUDGE)})
        elif isinstance(value, Tape):
            for step in range(min(value.length, 4)):
                moved = iter(NUDGE * (np.arange(value.length) == step))
                episodes = [(s, [x + next(moved) for x in r], e) for s, r, e in value.episodes]
                tape = dataclasses.replace(value, episodes=episodes)
                calls[key, f"the reward of step {step + 1}"] = case.call.changed({key: tape})
        elif (array := shrink.array_in(value)) is not None and array.dtype.kind == "f":
            for where, other in _moved(array):
                calls[key, "{}" + where] = case.call.changed({key: shrink.in_form_of(value, other)})
    cases = {change: case.like(call) for change, call in calls.items()}
    return {change: other for change, other in cases.items() if other}


def _moved(array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if shrink.is_distribution(array):
        squashed = array ** (1 - NUDGE) * (1 + NUDGE * np.arange(array.shape[-1]))
        yield "", squashed / squashed.sum(axis=-1, keepdims=True)
    elif array.ndim:
        for index in np.ndindex(array.shape if array.size <= 6 else (min(len(array), 4),)):
            other = array.copy()
            other[index] += NUDGE
            yield f"[{', '.join(map(str, index))}]", other


def _influences(subject: Subject, trial: Trial, names: Sequence[str]) -> Iterator[str]:
    """The inputs that a wrong number ignores though they matter, or heeds though they do not."""
    exercise, nudges = trial.case.exercise, trial.case.derived(_nudges)
    k, index = trial.wrong_entries[0]
    noise = 1e-6 if exercise.tolerance <= 1e-4 else exercise.tolerance / 5

    def moves(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> float:
        old, new = (exercise.view(arrays[k])[index] for arrays in (before, after))
        return float(abs(new - old) / (1 + abs(old)) / noise)

    def matters_nearby(key: int | str, nudged: Case) -> bool:
        """An input can play no part by coincidence, as gamma does beside a value of 0."""
        for (other_key, _), near in nudges.items():
            both = near.like(near.call.changed({key: nudged.call.inputs[key]}))
            if other_key != key and both:
                pairs = zip(*(c.allowed(trial.actions).results for c in (near, both)), strict=False)
                if any(moves(*pair) > 0.1 for pair in pairs):
                    return True
        return False

    again, *others = subject.try_all([dataclasses.replace(trial.case), *nudges.values()])
    if again.fault or again.actions != trial.actions or moves(trial.got, again.got):
        return  # the answer has random numbers of its own
    ignored, heeded = [], []
    allowed = trial.case.allowed(trial.actions).results
    for (key, pattern), other in zip(nudges, others, strict=True):
        if other.fault or other.actions != trial.actions:
            continue
        pairs = zip(allowed, other.case.allowed(trial.actions).results, strict=False)
        due, seen = [moves(*pair) for pair in pairs], moves(trial.got, other.got)
        if max(*due, seen) * noise > JUMP:
            continue
        if due[trial.nearest] > 5 and seen < 0.1:
            ignored.append(pattern.format(name_of(key, names)))
        elif max(due) < 0.1 and seen > 5 and not matters_nearby(key, other.case):
            heeded.append(pattern.format(name_of(key, names)))
    if ignored:
        yield f"Here that number should change with {_listed(ignored)}, but yours does not."
    if heeded:
        yield f"Here yours changes with {_listed(heeded)}, which should play no part in it."


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
