"""The project's tasks and rules. The grader uses this same file, with a seed of its own.

A family makes a task from a generator and a hardness between 0 and 1. Before an agent meets the
task, its states are renumbered at random, and so are the actions of each state.
"""

import numpy as np
from numpy.random import Generator

from rlcourse.checks.arena import Arena
from rlcourse.checks.tasks import Task

STATES, ACTIONS = 16, 4
END = STATES - 1


def sparse(rng: Generator, hardness: float) -> Task:
    """A combination lock of 5 to 10 places. Only opening it pays.

    One action moves on, 4 times in 5. Of the others, one stays, one falls back a little, and one
    falls back to the start.
    """
    task, length = Task.blank(STATES, ACTIONS), 5 + int(6 * hardness)
    for s in range(length):
        task.leads(s, 0, (s + 1 if s + 1 < length else END, 0.8), (s, 0.2))
        task.leads(s, 1, (s, 1))
        task.leads(s, 2, (max(s - rng.integers(1, 4), 0), 1))
        task.leads(s, 3, (0, 1))
    task.R[length - 1, 0, END] = rng.uniform(0.6, 1)
    return task


def slippery(rng: Generator, hardness: float) -> Task:
    """An icy ledge, 5 cells long and 3 wide. A move goes astray 20% to 40% of the time.

    Sliding off either side costs 1 and ends the episode. Leaving by the far end pays 1.
    """
    task, astray = Task.blank(STATES, ACTIONS), 0.2 + 0.2 * hardness
    moves = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    rails = rng.random((5, 2)) < 0.4  # where a side has a rail, nobody falls
    task.start = int(rng.integers(3))
    for s in range(15):
        along, across = divmod(s, 3)
        reached, pays = [], []
        for forward, sideways in moves:
            x, y = max(along + forward, 0), across + sideways
            if y in (-1, 3) and rails[along, int(y == 3)]:
                y = across
            pays.append(-1 if y in (-1, 3) else int(x == 5))
            reached.append(END if pays[-1] else 3 * x + y)
        for a in range(ACTIONS):
            chances = np.roll([1 - astray, astray / 2, 0, astray / 2], a)
            task.leads(s, a, *zip(reached, chances, strict=True))
            if ending := task.P[s, a, END]:
                task.R[s, a, END] = chances @ pays / ending
    return task


def noisy(rng: Generator, hardness: float) -> Task:
    """A street of 7 corners. At each you can work for a steady wage, or go into a casino.

    A casino's machines pay about nothing, with noise far above the wage, so one of them will look
    like a winner. In two of the casinos, one machine really is.
    """
    task, corners = Task.blank(STATES, ACTIONS), 7
    for s in range(corners):
        casino, onward = corners + s, s + 1 if s + 1 < corners else END
        for a in range(ACTIONS):
            task.leads(s, a, (casino if a else onward, 1))
            task.leads(casino, a, (onward, 1))
        task.R[s, 0] = rng.uniform(0.15, 0.25)
        task.R[casino] = rng.uniform(-0.15, 0.05, (ACTIONS, 1))
        task.noise[casino] = 0.4 + 0.4 * hardness
    task.R[corners + rng.choice(corners, 2, replace=False), 0] = 0.5
    return task


def tempting(rng: Generator, hardness: float) -> Task:
    """A road of 6 to 10 places, with a small prize at the start and a large one at the end.

    Each step on costs a little, and one in three fails. Halfway there is a middling prize.
    """
    task, length = Task.blank(STATES, ACTIONS), 6 + int(5 * hardness)
    for s in range(length):
        task.leads(s, 0, (s + 1 if s + 1 < length else END, 2 / 3), (s, 1 / 3))
        task.leads(s, 1, (max(s - 1, 0), 1))
        task.leads(s, 2, (s, 1))
        task.R[s, 0] = -0.01
    task.R[0, 3, END] = rng.uniform(0.1, 0.15)
    task.R[length // 2, 3, END] = rng.uniform(0.25, 0.35)
    task.R[length - 1, 0, END] = 1
    return task


ARENA = Arena(
    families={"sparse": sparse, "slippery": slippery, "noisy": noisy, "tempting": tempting},
    tasks_each=250,
    steps=300,
    episode_steps=50,
    gamma=0.95,
    seconds=20,
    full_marks=0.89,
    baselines={"random": 0.0, "Q-learning": 0.33, "R-max": 0.80},
)
