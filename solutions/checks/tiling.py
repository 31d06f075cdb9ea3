"""Hidden checks for the first exercise of hw5_control: tile coding, judged by its overlaps."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Exercise, Wrong, numbers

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


def require_overlaps(answer: Answer, rng: Generator, box: Any, tilings: int, tiles: int) -> None:
    low, high = box = np.array(box)
    d, fine = len(low), tilings * tiles
    # States keep clear of the tiles' edges, where rounding could go either way.
    cells = np.vstack([rng.integers(fine, size=(70, d)), np.zeros(d), np.full(d, fine - 1)])
    states = low + (cells + rng.uniform(0.2, 0.8, cells.shape)) / fine * (high - low)

    def rule(slip: str, order: int = -1) -> np.ndarray:
        k = np.arange(tilings)[:, None]
        scaled = (states - low * (slip != "no_low")) / (high - low) * tiles
        coordinates = np.floor(scaled[:, None] + k / tilings * (slip != "unshifted"))
        if slip == "towards_0":
            coordinates = np.trunc(scaled[:, None] - k / tilings)
        if slip == "clipped":
            coordinates = np.minimum(coordinates, tiles - 1)
        side = {"narrow": tiles, "wrapped": tiles, "summed": 1}.get(slip, 100)
        stride = tiles**d if slip == "narrow" else 100**d
        stride *= slip != "shared"
        return overlaps(coordinates @ side ** np.arange(d)[::order] + k[:, 0] * stride)

    found = tiles_of(answer, states, box, tilings, tiles)
    got, expected = overlaps(found), rule("")
    for i, j in np.argwhere(got != expected):
        matches = [
            slip
            for slip in tile_indices.mistakes
            if any(np.array_equal(got, rule(slip, order)) for order in (-1, 1))
        ]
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
