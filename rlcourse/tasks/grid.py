"""Grid worlds, drawn as text."""

import textwrap

import numpy as np
from scipy import ndimage

from rlcourse import validate
from rlcourse.mdp import MDP, from_outcomes

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # north, east, south, west
MAX_CELLS = 10_000_000

MAZE = """
########
#......#
S.##.#.#
#..##..#
##..#.##
#.#.#..#
#....#..G
########
"""

CLIFF = """
............
............
............
SCCCCCCCCCCG
"""


class Grid(MDP):
    """An MDP whose states are the cells of a drawing, numbered in reading order.

    Attributes:
        drawing: the characters, as an array [row, column].
        cells: the (row, column) of each state.
        index: the state of each cell, or -1 where one cannot stand.
    """

    def __init__(self, text: str, slip: float, step_reward: float, goal_reward: float) -> None:
        self.drawing = drawing = _read(text)
        self.cells = np.argwhere(np.isin(drawing, [".", "S", "G"]))
        self.index = np.full(drawing.shape, -1, np.int32)
        self.index[tuple(self.cells.T)] = here = np.arange(len(self.cells), dtype=np.int32)
        kind = drawing[tuple(self.cells.T)]
        start = int(np.argmax(kind == "S"))

        rows, columns = (self.cells[:, None] + MOVES + 1).transpose(2, 0, 1)
        ahead = np.pad(drawing, 1, constant_values="#")[rows, columns]
        lands = np.pad(self.index, 1)[rows, columns]
        lands = np.where(ahead == "#", here[:, None], np.where(ahead == "C", start, lands))
        pays = np.select([ahead == "C", ahead == "G"], [-100.0, goal_reward], step_reward)
        del rows, columns, ahead

        turns, chances = ([0, 1, 3], [1 - slip, slip / 2, slip / 2]) if slip else ([0], [1.0])
        moved = (np.arange(4)[:, None] + turns) % 4
        P, R = from_outcomes(lands.take(moved, axis=1), chances, pays.take(moved, axis=1))
        del lands, pays
        super().__init__(P, R, start=start, terminal=np.flatnonzero(kind == "G"))


def _read(text: str) -> np.ndarray:
    lines = [line.rstrip() for line in textwrap.dedent(text).strip("\r\n").rstrip().splitlines()]
    width = max(map(len, lines), default=0)
    if len(lines) * width > MAX_CELLS:
        raise ValueError(f"the maze has more than {MAX_CELLS:,} cells")
    drawing = np.array([list(line.upper().ljust(width, "#")) for line in lines], "U1", ndmin=2)
    drawing[drawing == " "] = "."
    for row, column in np.argwhere(~np.isin(drawing, list("#.SGC")))[:1]:
        raise ValueError(
            f"the maze has {lines[row][column]!r} in row {row + 1}, column {column + 1}. "
            "Use # for a wall, . for floor, S for the start, G for a goal and C for a cliff"
        )
    if (starts := np.count_nonzero(drawing == "S")) != 1:
        raise ValueError(f"the maze needs exactly one start S, not {starts}")
    if "G" not in drawing:
        raise ValueError("the maze has no way out: it needs a goal G")
    region, _ = ndimage.label(np.isin(drawing, [".", "S", "G"]))
    way_out = np.isin(region, region[drawing == "G"])
    if not way_out[drawing == "S"]:
        raise ValueError("the maze has no way out: no path leads from S to a goal G")
    drawing[(region > 0) & ~way_out] = "#"
    return drawing


def maze(
    text: str = MAZE, *, slip: float = 0.0, step_reward: float = -1.0, goal_reward: float = -1.0
) -> Grid:
    """The maze of the first lecture, or your own.

    Draw `#` for a wall, `.` for floor, `S` for the start, `G` for a goal, and `C` for a cliff,
    which costs 100 and leads back to the start. Floor that is sealed off counts as wall.
    Actions 0 to 3 go north, east, south and west; a wall or the edge leaves you in place.
    With probability `slip` the move goes to one side instead. The move that reaches a goal pays
    `goal_reward`, and any other pays `step_reward`.
    """
    return Grid(
        text,
        validate.fraction("slip", slip),
        validate.number("step_reward", step_reward),
        validate.number("goal_reward", goal_reward),
    )


def cliff() -> Grid:
    """Cliff walking (Sutton and Barto, example 6.6)."""
    return maze(CLIFF)
