"""Hidden checks for hw5_control: control with linear action values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Log, Lookup, Rng, Slips, Tape, Wrong, numbers

from . import acting, common
from .acting import EXPECTING, EXPLORING
from .common import ENDINGS, ahead, between, tape

LECTURE = "08_control.ipynb#"
LOOP: dict[str, Any] = {"returns": ["w"], "may_call": acting.MAY_CALL}

tile_indices = Exercise(
    "tile_indices",
    LECTURE + "Tile-Coding",
    mistakes={
        "shared": "letting different tilings share indices",
        "unshifted": "not shifting the tilings, or shifting them by whole tiles",
        "no_low": "measuring from 0 instead of from the low corner",
        "narrow": "leaving no room in the numbering for the extra tile that a shift needs",
        "towards_0": "rounding a negative coordinate towards 0 instead of down",
        "summed": "adding up the coordinates, so that different tiles share an index",
    },
    textbook=True,
)


def tiles_of(answer: Answer, states: np.ndarray, box: Any, tilings: int, tiles: int) -> np.ndarray:
    value = answer.call(states, *box, tilings=tilings, tiles=tiles)
    return numbers(value, "indices", (len(states), tilings))


def overlaps(indices: np.ndarray) -> np.ndarray:
    """For each pair of states, how many indices they share."""
    return (indices[:, None, :, None] == indices[None, :, None, :]).sum(axis=(2, 3))


def require_overlaps(answer: Answer, rng: Generator, box: Any, tilings: int, tiles: int) -> None:
    low, high = box = np.array(box)
    d, fine = len(low), tilings * tiles
    # States keep clear of the tiles' edges, where rounding could go either way.
    cells = np.vstack([rng.integers(fine, size=(70, d)), np.zeros(d), np.full(d, fine - 1)])
    states = low + (cells + rng.uniform(0.2, 0.8, cells.shape)) / fine * (high - low)

    def rule(slip: str) -> np.ndarray:
        k = np.arange(tilings)[:, None]
        scaled = (states - low * (slip != "no_low")) / (high - low) * tiles
        coordinates = np.floor(scaled[:, None] + k / tilings * (slip != "unshifted"))
        if slip == "towards_0":
            coordinates = np.trunc(scaled[:, None] - k / tilings)
        side = {"narrow": tiles, "summed": 1}.get(slip, 100)
        stride = tiles**d if slip == "narrow" else 100**d
        stride *= slip != "shared"
        return overlaps(coordinates @ side ** np.arange(d)[::-1] + k[:, 0] * stride)

    found = tiles_of(answer, states, box, tilings, tiles)
    got, expected = overlaps(found), rule("")
    for i, j in np.argwhere(got != expected):
        matches = [slip for slip in tile_indices.mistakes if np.array_equal(got, rule(slip))]
        raise Wrong(
            f"With {tilings} tilings of {tiles} tiles from {low} to {high}, your indices for "
            f"{states[i].round(4)} and {states[j].round(4)} have {got[i, j]} in common; expected "
            f"{expected[i, j]}.",
            matches[0] if len(matches) == 1 else None,
        )
    again = tiles_of(answer, np.vstack([high, states[5], low]), box, tilings, tiles)
    if set(again[1]) != set(found[5]):
        raise Wrong("A state's indices changed when it was passed in with other states.")
    size, given = tilings * (tiles + 1) ** d, np.vstack([found, again])
    for bad in given[(given != given.round()) | (given < 0) | (given >= size)]:
        raise Wrong(f"You gave the index {bad:g}; expected whole numbers from 0 to {size - 1}.")


@tile_indices.part("one dimension", 1)
def _(answer: Answer, rng: Generator) -> None:
    require_overlaps(answer, rng, ([-1.3], [2.0]), tilings=4, tiles=5)


@tile_indices.part("several dimensions", 2)
def _(answer: Answer, rng: Generator) -> None:
    require_overlaps(answer, rng, ([-1.2, -0.07], [0.5, 0.08]), tilings=8, tiles=3)
    require_overlaps(answer, rng, ([2.0, -5.0, 0.1], [9.0, -1.0, 0.4]), tilings=3, tiles=2)


def replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool = False, **given: Any) -> None:
    """Replay from random dense features. The terminal state's are 0 unless poisoned."""
    features = rng.normal(0, 0.5, (5, 3, 4))
    features[-1] *= 3 * poisoned
    rates = {"alpha": between(rng, 0.15, 0.3), "gamma": between(rng, 0.6, 0.9), "epsilon": 0.6}
    given = {**rates, "n_actions": 3, "episodes": len(env.episodes), "rng": Rng(), **given}
    answer.replay(env, Lookup(features), rng.uniform(-2, 2, 4), **given)


def add_exploration(exercise: Exercise, needs: str | None, **extra: float) -> None:
    def play(answer: Answer, env: Tape, q: np.ndarray, given: dict[str, Any]) -> Log:
        given = given | extra | {"n_actions": 3, "episodes": 1, "gamma": 0.5}
        return answer.play(env, *acting.one_hot(q), **given)[1]

    acting.exploring_part(exercise, 0.5, play, needs=needs, tabular=False)


def n_step_rule(
    env: Log,
    features: Any,
    w: np.ndarray,
    *,
    n: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    slip: Slips,
    expected: bool = False,
    **_: Any,
) -> Iterator[np.ndarray]:
    n += "n_plus_1" in slip
    expected = "max" in slip or (expected and "sampled" not in slip)
    tau = 0  # the oldest step not yet learned from
    for t, step in enumerate(env.steps):
        over = step.terminated or step.truncated
        unseen = expected or not ahead(step, 1, slip)
        a_next = 0 if unseen else env.next_action(t)
        options = np.array([features(step.s2, a) for a in range(env.tape.n_actions)])
        while tau <= t + 1 - (1 if over and "no_flush" not in slip else n):
            window, q = env.steps[tau : t + 1], options @ w
            value = acting.expectation(q, epsilon, slip) if expected else q[a_next]
            power = 1 if "no_power" in slip else n if "always_n" in slip else len(window)
            weights = (1 if "flat_rewards" in slip else gamma) ** np.arange(len(window))
            weights = weights[:: -1 if "reversed" in slip else 1]
            g = weights @ [each.r for each in window] + gamma**power * ahead(step, value, slip)
            first = step if "newest" in slip else window[0]
            x = features(first.s, first.a)
            w += common.step_size(alpha, slip) * (g - x @ w) * x
            tau += 1
        tau = t + 1 if over else tau
        yield w


N_STEP = ENDINGS | EXPLORING
N_STEP |= {
    "fixed_alpha": common.UPDATES["fixed_alpha"],
    "max": EXPECTING["max"],
    "n_plus_1": "looking one step further ahead than n",
    "no_power": "discounting the bootstrapped value by gamma only once",
    "always_n": "discounting by gamma to the n even when fewer than n steps remain",
    "flat_rewards": "not discounting the rewards inside the window",
    "reversed": "discounting the oldest reward most instead of least",
    "no_flush": "dropping the updates still waiting when an episode ends",
    "newest": "updating the newest state and action instead of the oldest",
}
n_step_sarsa = Exercise(
    "n_step_sarsa",
    LECTURE + "Single-Step-vs-Multi-Step",
    rule=n_step_rule,
    mistakes=N_STEP,
    textbook=True,
    **LOOP,
)
n_step_expected_sarsa = Exercise(
    "n_step_expected_sarsa",
    LECTURE + "Single-Step-vs-Multi-Step",
    rule=lambda *args, **kwargs: n_step_rule(*args, **kwargs, expected=True),
    mistakes=N_STEP | EXPECTING | {"sampled": "bootstrapping from one sampled action"},
    **LOOP,
)


def n_step_replay(answer: Answer, rng: Generator, env: Tape, poisoned: bool) -> None:
    for n in 3, 1:
        replay(answer, rng, env, poisoned, n=n)


common.ending_parts(n_step_sarsa, (2, 0.5, 1), n_step_replay, lengths=[7, 2, 5, 1])
add_exploration(n_step_sarsa, None, n=2)
common.ending_parts(n_step_expected_sarsa, (3, 1, 1.5), n_step_replay, lengths=[7, 2, 5, 1])
add_exploration(n_step_expected_sarsa, "update", n=2)


def watkins_rule(
    env: Log,
    features: Any,
    w: np.ndarray,
    *,
    lam: float,
    alpha: float,
    gamma: float,
    slip: Slips,
    **_: Any,
) -> Iterator[np.ndarray]:
    def values(s: int) -> np.ndarray:
        return np.array([features(s, a) @ w for a in range(env.tape.n_actions)])

    z = np.zeros(len(w))
    for t, step in enumerate(env.steps):
        q, q_next = values(step.s), values(step.s2)
        cut = q[step.a] < q.max() and "never_cut" not in slip
        decay = lam * (1 if "decay_by_lambda" in slip else gamma) * ("no_trace" not in slip)
        z = z * (0 if cut and "late_cut" not in slip else decay) + features(step.s, step.a)
        best = q_next[env.next_action(t)] if "sarsa" in slip else q_next.max()
        w += alpha * common.td_error(step.r, gamma, ahead(step, best, slip), q[step.a], slip) * z
        ended = step.terminated or (step.truncated and "kept_at_cut" not in slip)
        if (ended and "kept" not in slip) or (cut and "late_cut" in slip):
            z = 0 * z
        yield w


watkins_q_lambda = Exercise(
    "watkins_q_lambda",
    LECTURE + "Incremental-Control-Algorithms",
    rule=watkins_rule,
    mistakes=ENDINGS
    | EXPLORING
    | {
        "no_gamma": common.UPDATES["no_gamma"],
        "sarsa": "bootstrapping from the action taken next, as Sarsa does",
        "decay_by_lambda": "decaying the trace by lambda alone, without gamma",
        "no_trace": "updating only the latest state and action",
        "never_cut": "keeping the trace after an action that is not greedy",
        "late_cut": "cutting the trace one step too late",
        "kept": "carrying the trace over into the next episode",
        "kept_at_cut": "clearing the trace on termination but not at a time limit",
    },
    **LOOP,
)


@watkins_q_lambda.part("one-step update", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, rng, tape(rng, ["terminated"] * 3), lam=0.0)


@watkins_q_lambda.part("traces", 1.5, needs="one-step update")
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, rng, tape(rng, ["terminated"], [12]), lam=between(rng, 0.6, 0.9), epsilon=0.0)


@watkins_q_lambda.part("cutting", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    replay(answer, rng, tape(rng, ["terminated"], [40]), lam=between(rng, 0.6, 0.9))


@watkins_q_lambda.part("ends of episodes", 1, needs="traces")
def _(answer: Answer, rng: Generator) -> None:
    env = tape(rng, ["truncated", "terminated", "both", "truncated"])
    replay(answer, rng, env, poisoned=True, lam=between(rng, 0.6, 0.9), epsilon=0.0)


add_exploration(watkins_q_lambda, "one-step update", lam=0.5)


def normalised_rule(
    env: Log, features: Any, w: np.ndarray, *, alpha: float, gamma: float, slip: Slips, **_: Any
) -> Iterator[np.ndarray]:
    for t, step in enumerate(env.steps):
        x = features(step.s, step.a)
        a_next = env.next_action(t) if ahead(step, 1, slip) else 0
        x_next = features(step.s2, step.a if "old_action" in slip else a_next)
        delta = step.r + gamma * ahead(step, x_next @ w, slip) - x @ w
        w += alpha * delta * x / (x @ x) ** (0.5 if "length" in slip else 1)
        yield w


BUGS = {
    "old_action": "valuing the next state with the old action",
    "terminal": ENDINGS["terminal"],
    "length": "dividing by the length of the features, not by its square",
}
normalised_sarsa = Exercise(
    "normalised_sarsa",
    LECTURE + "Effect-of-Learning-Rate",
    rule=normalised_rule,
    mistakes=ENDINGS | BUGS,
    **LOOP,
)


def normalised_replay(answer: Answer, rng: Generator, forgive: list[str]) -> None:
    env = tape(rng, ["truncated", "terminated", "both"], [9, 5])
    replay(answer, rng, env, poisoned=True, forgive=forgive)


common.bug_parts(normalised_sarsa, BUGS, 1, normalised_replay)
