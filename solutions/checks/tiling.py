"""Hidden checks for the first exercise of hw5_control: tile coding, judged by its overlaps."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.checks.display import plainly
from rlcourse.teach.judging import (
    Answer,
    Exercise,
    Wrong,
    numbers,
)

tile_indices = Exercise(
    "tile_indices",
    "08_control.ipynb#Tile-Coding",
    mistakes={
        "shared": "letting different tilings share indices",
        "unshifted": "not shifting the tilings, or shifting them by whole tiles",
        "no_low": "measuring from 0 instead of from the low corner",
        "narrow": "leaving no room in the numbering for the extra tile that a shift needs",
        "wrapped": "numbering in base tiles, so that one row of tiles runs into the next",
        "towards_0": "rounding a negative coordinate towards 0 instead of down",
        "clipped": "merging the extra tile that a shift needs with the one before it",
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


def require_unchanged(state: np.ndarray, here: np.ndarray, among_many: np.ndarray) -> None:
    if set(here) != set(among_many):
        raise Wrong(
            f"Your indices for {state.tolist()} are {plainly(here)} in the case below, but were "
            f"{plainly(among_many)} when it came with other states of the same box.",
            depends="A state's indices depend on which other states are passed in.",
        )


def clear_of_edges(rng: Generator, box: np.ndarray, tilings: int, tiles: int) -> np.ndarray:
    """Places in the box, measured in the little cells that all the grids together cut it into."""
    d, fine = box.shape[1], tilings * tiles
    cells = np.vstack([rng.integers(fine, size=(70, d)), np.zeros(d), np.full(d, fine - 1)])
    return cells + rng.choice([0.25, 0.75], cells.shape)


def beside_edges(rng: Generator, box: np.ndarray, tilings: int, tiles: int) -> np.ndarray:
    """Likewise, in pairs on the two sides of an edge, but too far for rounding to cross it."""
    d, fine = box.shape[1], tilings * tiles
    rounding = 4e-7 * np.abs(box).max(axis=0) / (box[1] - box[0]) * fine  # in single precision
    gap = np.maximum(0.002 * tilings, rounding)
    corners = np.vstack([rng.integers(1, fine, size=(17, d)), np.full(d, fine - 1)])
    return np.vstack([corners - gap, corners + gap])


def require_overlaps(
    answer: Answer,
    rng: Generator,
    box: Any,
    tilings: int,
    tiles: int,
    depends: str = "",
    spread: Callable[..., np.ndarray] = clear_of_edges,
) -> None:
    low, high = box = np.array(box)
    d, cell = len(low), (high - low) / (tilings * tiles)
    states = (low + spread(rng, box, tilings, tiles) * cell).round(9)

    k = np.arange(tilings)[:, None]

    def places(slip: str) -> np.ndarray:
        scaled = (states - low * (slip != "no_low")) / (high - low) * tiles
        coordinates = np.floor(scaled[:, None] + k / tilings * (slip != "unshifted"))
        if slip == "towards_0":
            coordinates = np.trunc(scaled[:, None] - k / tilings)
        if slip == "clipped":
            coordinates = np.minimum(coordinates, tiles - 1)
        return coordinates

    def rule(slip: str, order: int = -1) -> np.ndarray:
        side = {"narrow": tiles, "wrapped": tiles, "summed": 1}.get(slip, 128)
        stride = tiles**d if slip == "narrow" else 128**d
        stride *= slip != "shared"
        return overlaps(places(slip) @ side ** np.arange(d)[::order] + k[:, 0] * stride)

    tiles_of(answer, states[-2:], box, tilings, tiles)  # so that a crash has a small case
    found = tiles_of(answer, states, box, tilings, tiles)
    middle = np.argsort(states[:, 0])[[20, 30]]
    require_unchanged(
        states[middle[0]],
        tiles_of(answer, states[middle], box, tilings, tiles)[0],
        found[middle[0]],
    )
    got, expected = overlaps(found), rule("")
    for i, j in sorted(np.argwhere(got != expected).tolist(), key=lambda pair: pair[0] == pair[1]):
        matches = [
            slip
            for slip in tile_indices.mistakes
            if any(np.array_equal(got, rule(slip, order)) for order in (-1, 1))
        ]
        pair = tiles_of(answer, states[[i, j]], box, tilings, tiles)
        shared = overlaps(pair)[0, 1]
        require_unchanged(states[i], pair[0], found[i])
        require_unchanged(states[j], pair[1], found[j])
        first, second = places("")[[i, j]].astype(int).tolist()
        raise Wrong(
            f"Your indices for {states[i].tolist()} and {states[j].tolist()} are "
            f"{plainly(pair[0])} and {plainly(pair[1])}, with {shared} matching pairs; expected "
            f"{expected[i, j]}. Counting tiles from the low corner, grid by grid, the first state "
            f"lies in {first} and the second in {second}.",
            matches[0] if len(matches) == 1 else None,
            depends,
        )
    size = tilings * (tiles + 1) ** d
    again = tiles_of(answer, np.vstack([high, states[5], low]), box, tilings, tiles)
    require_unchanged(states[5], again[1], found[5])
    given = np.vstack([again, found])
    for row, column in np.argwhere((given != given.round()) | (given < 0) | (given >= size)):
        state = np.vstack([high, states[5], low, states])[[row]]
        tiles_of(answer, state, box, tilings, tiles)  # so that this is the case shown
        raise Wrong(
            f"You gave the index {given[row, column]:g}; expected whole numbers from 0 to "
            f"{tilings} × {tiles + 1}^{d} - 1 = {size - 1}.",
            depends="Here an index is out of range, or not a whole number.",
        )


@tile_indices.part("one tiling", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    require_overlaps(answer, rng, ([0.0], [4.0]), tilings=1, tiles=4)


@tile_indices.part("one dimension", 1)
def _(answer: Answer, rng: Generator) -> None:
    known = "It passed the check with one tiling of the box from 0 to 4." * answer.passed()
    require_overlaps(answer, rng, ([-3.0], [5.0]), tilings=2, tiles=2, depends=known)
    require_overlaps(answer, rng, ([-1.0], [9.0]), tilings=4, tiles=5, depends=known)


@tile_indices.part("several dimensions", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed("one dimension"):
        return require_overlaps(answer, rng, ([0.0, 0.0], [3.0, 6.0]), tilings=1, tiles=3)
    known = "It passed the checks in one dimension."
    require_overlaps(answer, rng, ([-1.0, 2.0], [8.0, 20.0]), 3, 3, known)
    require_overlaps(answer, rng, ([-1.2, -0.06], [1.2, 0.06]), 8, 3, known)
    require_overlaps(answer, rng, ([2.0, -5.0, 0.1], [8.0, -2.0, 0.7]), 3, 2, known)


@tile_indices.edge_case("states on the boundary")
def _(answer: Answer, rng: Generator) -> None:
    # Each corner is on an edge of the first grid, but well inside a tile of the second.
    for corner, near, far in (4.0, 3.5, 2.5), (0.0, 0.5, 1.5):
        states = np.array([[corner], [near], [far]])
        found = tiles_of(answer, states, np.array([[0.0], [4.0]]), tilings=2, tiles=2)
        if overlaps(found)[0, 1] != overlaps(found)[0, 2] + 1:
            raise Wrong(
                f"Your indices for {corner:g}, {near:g} and {far:g} are {plainly(found)}. The "
                f"second grid has its edges at -1, 1, 3 and 5, so there {corner:g} shares a tile "
                f"with {near:g} and not with {far:g}. The first grid has those two in one tile.",
                depends="It went wrong for a state on the boundary of the box.",
            )


@tile_indices.edge_case("unusual boxes and sizes")
def _(answer: Answer, rng: Generator) -> None:
    for box, tilings, tiles in [
        (([0.0], [8.0]), 1, 4),
        (([0.0, 0.0], [2.0, 2.0]), 2, 1),
        (([0.0], [0.001]), 2, 5),
        (([0.0], [0.001]), 5, 100),
        (([-9.0, -50_000.0], [-1.0, 50_000.0]), 2, 2),
        (([50_000.0 - 800], [50_000.0]), 2, 4),
        (([0.0], [16.0]), 16, 1),
        (([0.0], [100.0]), 5, 100),
        (([0.0] * 4, [4.0] * 4), 2, 2),
        *((([0.0], [2.0 * n]), n, 2) for n in (6, 10)),
    ]:
        require_overlaps(answer, rng, box, tilings, tiles)


@tile_indices.edge_case("states that are close to an edge")
def _(answer: Answer, rng: Generator) -> None:
    for box, tilings, tiles in [
        *((([0.0], [2.0 * n]), n, 2) for n in (3, 7, 8)),
        (([0.0], [100.0]), 16, 100),
        (([500.0], [500.004]), 2, 2),
        (([-50_000.0, 0.0], [-49_999.6, 0.001]), 1, 4),
    ]:
        require_overlaps(answer, rng, box, tilings, tiles, spread=beside_edges)


@tile_indices.edge_case("tens of thousands of tiles")
def _(answer: Answer, rng: Generator) -> None:
    """Each has nearly as many indices as it may."""
    for d, tilings, tiles in (2, 9, 100), (2, 16, 78), (3, 16, 17), (4, 15, 8):
        require_overlaps(answer, rng, ([0.0] * d, [1.0 * tiles] * d), tilings, tiles)
