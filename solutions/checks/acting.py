"""Checks on how a control loop chooses its actions, which a replay cannot see."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.checks.display import plainly
from rlcourse.teach.judging import (
    Answer,
    Call,
    Exercise,
    KnownMistake,
    Lookup,
    Rng,
    Slips,
    Tape,
    working,
)

from .recipes import FALLEN_VALUES, MOST_ACTIONS, MOST_STEPS
from .scenes import luck

LESSON = "04_q_learning.ipynb#A-Random-Action-Now-and-Then"
EXPLORING: dict[str, str] = {
    key: KnownMistake(label, LESSON)
    for key, label in {
        "uniform": "choosing every action at random",
        "greedy": "never exploring",
        "inverted": "exploring with probability 1 - epsilon",
        "excludes_best": "exploring only among the actions that are not greedy",
        "fixed_epsilon": "using a fixed exploration rate instead of epsilon",
        "short_range": "never exploring the last action",
        "from_1": "never exploring action 0",
        "normal_coin": "tossing the coin with a normal draw instead of a uniform one",
        "worst": "taking the worst action for the greedy one",
    }.items()
}
# What only a whole loop can get wrong. `Explorer.part` adds these to its exercise.
CARRYING = {
    "same_action": "acting in every state as in the first",
    "old_state": "choosing each action from the previous state's values",
    "first_greedy": "never exploring on the first step",
    "first_blind": "choosing the first action without looking at the values",
}
MASKING = {
    "explores_illegal": "exploring among illegal actions too",
    "greedy_illegal": "choosing the greedy action from illegal actions too",
}
# Mistakes about the value of acting ε-greedily, made by `expectation`.
EXPECTING = {
    "max": "bootstrapping from the greedy action, as Q-learning does",
    "mean": "weighting all actions equally in the expectation",
    "sum": "giving each action the weight epsilon, not its share of it",
    "short_sum": "giving the greedy action 1 - epsilon, without its share of the exploration",
    "every_tie": "giving each of several best actions the whole 1 - epsilon",
    "others": "spreading epsilon over only the other actions in the expectation",
}
MAY_CALL = ["epsilon_greedy"]

# Action values of every sign and size, close together and far apart. None has a tie for best.
THREE = [[-2, -1, -3], [5, 2, 3], [0, -4, 2], [-1, 0, -2], [0.2, 0.1, 0.4], [3, -9, 0]]
THREE += [[1, 1.01, 0.99], [0.003, 0.001, 0.002], [-300, -200, -100], [2, 7, 2], [0, -1, -1]]
THREE += [[900, 900.5, 899]]
TWO = [[-3, -1], [4, 0]]
FOUR = [[-4, -2, -1, -3], [6, 1, 0, 2], [0, 0.5, -8, 0.25], [1, 2, 3, 4]]
FIVE = [[1, 0, -1, 2, 3], [-5, -1, -2, -4, -3]]
VAST = [[-12_000, -10_500, -11_000], [-11_000, -12_000, -10_500]]
# So low that a stand-in for minus infinity, such as -1e6, lies above them all.
FALLEN = [[-2.4e7, -1.6e7, -2e7], [-1.6e7, -2e7, -1.2e7]]
CLOSE = [[0.001, 0.002, 0], [1, 1, 1.0005], [-1.002, -1.001, -1.003]]
TIED = [[0, 3, 3], [2, 1, 2], [-2, -1, -1], [1, 0, 1]]
CANCELLING = [[1, -1, 0], [-1, -1, 2], [0, 1, 0], [-1, 0, -1]]
WIDE = np.eye(MOST_ACTIONS)[[-1, 10]]
EPISODE = 40  # steps at most, so that a cap on an episode's length is not taken for a bad choice
# For each test of choices: epsilon, the tables, and the number of choices.
TESTS: list[tuple[float, Any, int]] = [
    (0.0, THREE, 36),
    (0.25, FOUR, 240),
    (0.8, TWO, 160),
    (0.1, THREE, 192),
    (0.5, FIVE, 140),
]


def expectation(q: np.ndarray, epsilon: float, slip: Slips) -> float:
    """The mean of one state's action values under the ε-greedy policy."""
    epsilon = 0 if "max" in slip else 1 if "mean" in slip else epsilon
    total = q.sum() - (q.max() if slip & {"short_sum", "others"} else 0)
    count = 1 if "sum" in slip else len(q) - ("others" in slip)
    ties = np.count_nonzero(q == q.max()) if "every_tie" in slip else 1
    value = (1 - epsilon) * q.max() * ties + epsilon * total / count
    text = "the next state's values {} are worth {} × {} + {} × {} / {} = {}"
    working(text, q, 1 - epsilon, q.max(), epsilon, total, count, value)
    return value


def chances(best: np.ndarray, explored: np.ndarray, epsilon: float) -> np.ndarray:
    """The chance of each action, given rows of flags for the greedy and the explored ones."""
    greedy, spread = (x / np.maximum(x.sum(axis=1, keepdims=True), 1) for x in (best, explored))
    return (1 - epsilon) * greedy + epsilon * spread


def greedy(q: np.ndarray, legal: Any = True) -> np.ndarray:
    values = np.where(legal, q, -np.inf)
    return values == values.max(axis=1, keepdims=True)


def rivals(q: np.ndarray, legal: np.ndarray, epsilon: float) -> dict[str, np.ndarray]:
    """What the chances would be under each mistake in `EXPLORING`."""
    best, rank = greedy(q, legal), legal.cumsum(axis=1)
    return {
        "uniform": chances(best, legal, 1),
        "greedy": chances(best, legal, 0),
        "inverted": chances(best, legal, 1 - epsilon),
        "excludes_best": chances(best, legal & ~best, epsilon),
        "fixed_epsilon": chances(best, legal, 0.1),
        "short_range": chances(best, legal & (rank < rank[:, -1:]), epsilon),
        "from_1": chances(best, legal & (rank > 1), epsilon),
        "normal_coin": chances(best, legal, (1 + math.erf(epsilon / 2**0.5)) / 2),
        "worst": chances(greedy(-q, legal), legal, epsilon),
    }


def action_values(row: np.ndarray) -> str:
    return f"action values {plainly(row, digits=10)}"


def situations(
    q: np.ndarray,
    legal: np.ndarray,
    epsilon: float,
    called: Callable[[np.ndarray], str] = action_values,
) -> list[str]:
    """Each row of values in words, with the arithmetic of its chances."""
    texts = []
    for row, allowed in zip(q, legal, strict=True):
        text = f"With {called(row)}"
        text += "" if allowed.all() else f", action {allowed.argmin()} illegal,"
        text += f" and epsilon = {epsilon:g}"
        if epsilon:
            more = (
                f", and a further {1 - epsilon:g} is shared among the best" if epsilon < 1 else ""
            )
            text += f" (each gets {epsilon:g} / {allowed.sum()}{more})"
        texts.append(text)
    return texts


def one_hot(q: np.ndarray) -> tuple[Lookup, np.ndarray]:
    """The features and weights that make a linear function equal to the table `q`."""
    return Lookup(np.eye(q.size).reshape(*q.shape, -1)), q.ravel()


def stiff(q: np.ndarray) -> tuple[Lookup, np.ndarray]:
    """Two features that give the table `q`, and weights too large for an update to matter."""
    scale = 1e7 if np.abs(q).max() > 1e6 else 1000.0
    decoy = (np.arange(q.shape[1]) + 1.0) / 1000
    features = np.stack([q / scale + decoy, 0 * q + decoy], axis=2).round(9)
    return Lookup(features), np.array([scale, -scale])


@dataclass
class Explorer:
    """Requires ε-greedy actions of a control loop, whatever its updates are.

    call:     given a tape, the values and the settings alpha, epsilon and rng, makes the call.
              The values are `(q, legal)` for a table, and `(features, w)` if `linear`.
    masked:   each state gets one more action, which looks best but is illegal.
    misread:  for a mistake's key, the values that it acts on in place of `q`.
    called:   one state's values in words.
    """

    call: Callable[[Tape, Any, dict[str, Any]], Call]
    linear: bool = False
    endless: bool = False
    masked: bool = False
    misread: Mapping[str, Callable[[np.ndarray], np.ndarray]] = field(default_factory=dict)
    called: Callable[[np.ndarray], str] = action_values

    def part(self, exercise: Exercise, points: float) -> None:
        """Add the part "exploration", and its edge case."""
        exercise.mistakes = {**exercise.mistakes, **CARRYING}
        exercise.part("exploration", points, statistical=True, section=LESSON)(self.require)
        self.edge_case(exercise)

    def edge_case(self, exercise: Exercise) -> None:
        """Add tests of the choice among unusual values."""

        @exercise.edge_case("choices among very large values")
        def _(answer: Answer, rng: Generator) -> None:
            self._choices(answer, rng, VAST, 0.0, len(VAST), "and very large values")

        @exercise.edge_case(FALLEN_VALUES)
        def _(answer: Answer, rng: Generator) -> None:
            self._choices(answer, rng, FALLEN, 0.0, len(FALLEN), "and very low values")
            q, end = self._values(FALLEN)[0], "never" if self.endless else "truncated"
            env = Tape([([0, 1, 2], [0.0, 0.0], end)], 4, q.shape[1])
            call = self._call_on(env, q, alpha=0.125, epsilon=0.0, rng=Rng())
            answer.replay(*call.args, **call.kwargs)

        @exercise.edge_case("choices among close or equal values")
        def _(answer: Answer, rng: Generator) -> None:
            self._choices(answer, rng, CLOSE, 0.0, 4 * len(CLOSE), "and close values")
            q, legal = self._values(TIED)
            call = self._walk(q, 4 * len(q), False, epsilon=0.0, rng=luck(rng))
            words = situations(q, legal, 0.0, self.called)
            answer.chooses(np.where(greedy(q, legal), np.nan, 0), call, words, when="ties")

        @exercise.edge_case("choices among values that are 0 or cancel")
        def _(answer: Answer, rng: Generator) -> None:
            self._choices(answer, rng, CANCELLING, 0.0, 40, "and values that are 0 or cancel")

        @exercise.edge_case("choices among many actions")
        def _(answer: Answer, rng: Generator) -> None:
            table = WIDE[:, self.masked :]
            self._choices(answer, rng, table, 0.0, 2, "and many actions")
            self._choices(answer, rng, table[:1], 1.0, 200, "and many actions", short=True)

        @exercise.edge_case("choices where the numbers of states and actions look alike")
        def _(answer: Answer, rng: Generator) -> None:
            q, legal = self._values(np.eye(11)[[10]])
            env = Tape([([1, 11] * 10 + [12], [0.0] * 20, self._end)], 13, q.shape[1])
            call = self._call_on(env, q, epsilon=0.0, rng=luck(rng))
            words = situations(q, legal, 0.0, self.called)
            answer.chooses(greedy(q, legal), call, words, when="states 1 and 11, and many actions")

        @exercise.edge_case("a long episode in one state")
        def _(answer: Answer, rng: Generator) -> None:
            # An action that is kept from the step before shows here.
            q, legal = self._values(WIDE[:1, self.masked :])
            env = Tape([([0] * MOST_STEPS + [1], [0.0] * MOST_STEPS, self._end)], 2, q.shape[1])
            call = self._call_on(env, q, epsilon=1.0, rng=luck(rng))
            words = situations(q, legal, 1.0, self.called)
            when = "epsilon = 1 in a long episode that stays in one state"
            answer.chooses(chances(legal, legal, 1), call, words, when=when)

        @exercise.edge_case("many choices in a row")
        def _(answer: Answer, rng: Generator) -> None:
            self._choices(answer, rng, FOUR, 0.0, 240, "in a long run", runs=2)
            if not self.linear:
                self._in_one_state(answer)

    def require(self, answer: Answer, rng: Generator) -> None:
        if self.endless:
            for turn in 0, 1, 2:
                self._choices(answer, rng, THREE[turn : turn + 2], 0.0, 2, "on the first steps")
            self._choices(answer, rng, THREE[:2], 1.0, 60)
        else:
            self._choices(answer, rng, THREE[:6], 0.0, 6, "in one-step episodes", short=True)
            self._choices(answer, rng, THREE[:2], 1.0, 200, "in one-step episodes", short=True)
        for epsilon, table, steps in TESTS:
            self._choices(answer, rng, table, epsilon, steps)
        if answer.passed():
            self._latest_values(answer)
        if self.endless:  # a call has only one first action, so this takes many calls
            self._choices(answer, rng, THREE, 1.0, len(THREE), "on the first steps", runs=28)

    @property
    def _end(self) -> str:
        return "never" if self.endless else "terminated"

    def _values(self, table: Any) -> tuple[np.ndarray, np.ndarray]:
        """The action values and the flags of the legal actions."""
        q = np.array(table, float)
        if self.masked:
            q = np.array([np.insert(row, s % len(row), 1000) for s, row in enumerate(q)])
        return q, q < 1000

    def _walk(self, q: np.ndarray, steps: int, short: bool, **settings: Any) -> Call:
        """Go round the rows of `q`. In a table no state comes twice, so no update is acted on."""
        n = len(q) if self.linear or short else steps
        states = [t % n for t in range(steps)]
        length = steps if self.endless else 1 if short else EPISODE
        paths = (states[t : t + length] for t in range(0, steps, length))
        episodes = [([*path, n], [0.0] * len(path), self._end) for path in paths]
        return self._call_on(Tape(episodes, n + 1, q.shape[1]), q, **settings)

    def _call_on(self, env: Tape, q: np.ndarray, **settings: Any) -> Call:
        """The states take their values from the rows of `q` in turn, and learn next to nothing."""
        table = q[np.arange(env.n_states) % len(q)]
        values = stiff(table) if self.linear else (table, table < 1000)
        return self.call(env, values, {"alpha": 1e-9, **settings})

    def _choices(
        self,
        answer: Answer,
        rng: Generator,
        table: Any,
        epsilon: float,
        steps: int,
        where: str = "",
        short: bool = False,
        runs: int = 1,
    ) -> None:
        q, legal = self._values(table)
        best = greedy(q, legal)
        others = rivals(q, legal, epsilon)
        others |= {k: chances(greedy(read(q)), legal, epsilon) for k, read in self.misread.items()}
        if self.masked:
            others["explores_illegal"] = chances(best, legal | True, epsilon)
            others["greedy_illegal"] = chances(~legal, legal, epsilon)
        # The chances under a mistake of the loop, on the tapes where they repeat with the tables.
        due, blind = chances(best, legal, epsilon), chances(best, legal, 1)
        if short:
            others |= {"first_greedy": 1.0 * best, "first_blind": blind}
        elif where:
            others["first_greedy"] = np.vstack([best[0], due[1:]])
            others["first_blind"] = np.vstack([blind[0], due[1:]])
        elif epsilon:
            others |= {"first_greedy": due, "first_blind": due}
        if not (epsilon or short):
            previous = np.roll(best, 1, axis=0)
            previous[0] = best[0]
            others |= {"same_action": 1.0 * best[[0] * len(q)], "old_state": 1.0 * previous}
        answer.chooses(
            due,
            self._walk(q, steps, short, epsilon=epsilon, rng=luck(rng)),
            situations(q, legal, epsilon, self.called),
            others,
            when=f"epsilon = {epsilon:g} {where}".strip(),
            runs=runs,
        )

    def _latest_values(self, answer: Answer) -> None:
        """Go twice round four states, where the best action pays -50 the first time."""
        q, legal = self._values([[-2, -1, -9]] * 5)
        env = Tape([([0, 1, 2, 3] * 2 + [4], [-50.0] * 8, self._end)], 5, q.shape[1])
        values = one_hot(q) if self.linear else (q, legal)
        call = self.call(env, values, {"alpha": 0.5, "epsilon": 0.0, "rng": Rng()})
        words = situations(q[:4], legal[:4], 0.0, self.called)
        words += [f"{text}, but after the best action has paid -50 there" for text in words]
        due = np.vstack([q[:4] == -1, q[:4] == -2])
        answer.chooses(due, call, words, when="values that an earlier update has changed")

    def _in_one_state(self, answer: Answer) -> None:
        """The second choice may be made before the first update, but the third may not."""
        q, legal = self._values([[-2, -1, -9]] * 2)
        env = Tape([([0, 0, 0, 1], [-50.0] * 3, "terminated")], 2, q.shape[1])
        call = self.call(env, (q, legal), {"alpha": 0.5, "epsilon": 0.0, "rng": Rng()})
        [first] = situations(q[:1], legal[:1], 0.0, self.called)
        words = [first, *[f"{first}, but after the best action has paid -50 there"] * 2]
        allowed = [q[0] == -1, np.isin(q[0], [-1, -2]), np.isin(q[0], [-2, -9])]
        answer.chooses(np.where(allowed, np.nan, 0), call, words, when="a state that repeats")
