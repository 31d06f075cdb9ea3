"""Runs in a lecture's kernel during a build, and adds a `Drawn` output to each figure."""

import base64
import io
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any, TypedDict

import matplotlib.pyplot as plt
from IPython import get_ipython
from IPython.core.pylabtools import print_figure
from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from PIL import Image, ImageChops

from rlcourse import notebook, plot
from rlcourse.teach.publish.figures import DRAWN, hall

MOST_SETTINGS = 200


class Control(TypedDict):
    name: str
    settings: list[str]
    start: int


class Frame(TypedDict):
    """A picture, or else the reason why a setting has none."""

    png: str  # in base 64
    text: str


class Drawn(TypedDict):
    """A figure for a slide. It has a frame for each setting; the last control changes fastest."""

    controls: list[Control]
    frames: list[Frame]
    start: int
    width: float  # in CSS pixels, at which its smallest text has the size below
    height: float
    smallest_text: float
    faults: list[str]


def install(sliders: bool) -> None:
    """From now on, figures are also drawn for a hall; with `sliders`, at each of their settings."""
    notebook.studio = Booth(sliders)
    get_ipython().display_formatter.mimebundle_formatter.for_type(Figure, _both_sizes)


def _both_sizes(figure: Figure) -> dict[str, Any]:
    if not (png := print_figure(figure, "png", base64=True)):
        return {}
    return {"image/png": png, DRAWN: _drawn([_shoot(figure)])}


@dataclass
class Shot:
    picture: Image.Image | None
    text: str
    smallest_text: float = math.inf
    faults: Sequence[str] = ()


def _shoot(figure: Figure, inspect: bool = True) -> Shot:
    text, picture = describe(figure), hall.redraw(figure)
    if not inspect:
        return Shot(picture, text)
    return Shot(picture, text, hall.smallest_text(figure), hall.collisions(figure)[:3])


@contextmanager
def _off_screen() -> Iterator[None]:
    with redirect_stdout(io.StringIO()):
        try:
            yield
        finally:
            plt.close()


@dataclass
class Booth:
    """Takes the place of the widgets: see `notebook.Studio`."""

    sliders: bool

    def explore(
        self, draw: notebook.Draw, choices: notebook.Choices, values: dict[str, Any]
    ) -> None:
        lists = {name: list(each) for name, each in choices.items() if not isinstance(each, str)}
        controls = [
            Control(
                name=plot.symbol(name),
                settings=[f"{s:.4g}" if isinstance(s, float) else str(s) for s in settings],
                start=settings.index(values[name]),
            )
            for name, settings in lists.items()
        ]
        count, start = math.prod(map(len, lists.values())), 0
        if count > MOST_SETTINGS or not self.sliders:
            lists = {name: [values[name]] for name in lists}
            controls = [c | {"settings": [c["settings"][c["start"]]], "start": 0} for c in controls]
        for control in controls:
            start = start * len(control["settings"]) + control["start"]
        shots = []
        for place, setting in enumerate(itertools.product(*lists.values())):
            with _off_screen():
                try:
                    draw(**values | dict(zip(lists, setting, strict=True)))
                except notebook.REFUSALS as error:
                    if place == start:
                        raise
                    shots.append(Shot(None, str(error)))
                else:
                    shots.append(_shoot(plt.gcf(), inspect=place == start))
        drawn = _drawn(shots, start, controls)
        if count > MOST_SETTINGS:
            print(f"These sliders stay still: {count} settings are more than {MOST_SETTINGS}.")
        display({DRAWN: drawn}, raw=True)

    def animate(self, draw: notebook.Draw, frames: list[Any], seconds: float) -> None:
        shots = []
        for place, frame in enumerate(frames, 1):
            with _off_screen():
                draw(frame)
                shots.append(_shoot(plt.gcf(), inspect=place == len(frames)))
        drawn = _drawn(shots[-1:])
        pictures = _trimmed([shot.picture for shot in shots if shot.picture])
        film = base64.b64encode(notebook.film(pictures, seconds)).decode()
        drawn["frames"] = [Frame(png=film, text=f"An animation. Last frame: {shots[-1].text}")]
        drawn["width"], drawn["height"] = (side / hall.SHARPNESS for side in pictures[0].size)
        display({DRAWN: drawn}, raw=True)


def _drawn(shots: list[Shot], start: int = 0, controls: Sequence[Control] = ()) -> Drawn:
    pictures = _trimmed([shot.picture for shot in shots if shot.picture])
    encoded = map(_encoded, pictures)
    return Drawn(
        controls=list(controls),
        frames=[Frame(png=next(encoded) if s.picture else "", text=s.text) for s in shots],
        start=start,
        width=pictures[0].width / hall.SHARPNESS,
        height=pictures[0].height / hall.SHARPNESS,
        smallest_text=shots[start].smallest_text,
        faults=list(shots[start].faults),
    )


def _trimmed(pictures: list[Image.Image]) -> list[Image.Image]:
    """Cut the white margin that all the pictures have, so that they stay the same size."""
    boxes = [ImageChops.invert(picture).getbbox() or (0, 0, 1, 1) for picture in pictures]
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    size, trimmed = (max(rights) - min(lefts), max(bottoms) - min(tops)), []
    for picture in pictures:
        trimmed.append(Image.new("RGB", size, "white"))
        trimmed[-1].paste(picture, (-min(lefts), -min(tops)))
    return trimmed


def _encoded(picture: Image.Image) -> str:
    """A PNG of 256 colours, which is a third of the size."""
    small = picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    palette = small.getpalette() or []
    colours = [palette[i : i + 3] for i in range(0, len(palette), 3)]
    # The background's colour is a mean, which falls just short of the white of the page.
    small.putpalette(
        [v for colour in colours for v in ([255] * 3 if min(colour) > 249 else colour)]
    )
    small.save(buffer := io.BytesIO(), "png")
    return base64.b64encode(buffer.getvalue()).decode()


def describe(figure: Figure) -> str:
    """Alt text, from a figure's own titles, axis labels and legends."""
    sentences = [text.get_text() for text in figure.texts]
    for ax in figure.axes:
        x, y = ax.get_xlabel(), ax.get_ylabel()
        if ax.get_label() == "<colorbar>":
            sentences.append(f"Colour shows {x or y or 'the value'}")
            continue
        sentences += [ax.get_title(), " against ".join(filter(None, [y, x]))]
        if not ax.axison and ax.texts:
            sentences.append(
                "Diagram: " + "; ".join(filter(None, map(plt.Text.get_text, ax.texts)))
            )
    for legend in figure.findobj(Legend):
        sentences.append("Shown: " + "; ".join(text.get_text() for text in legend.get_texts()))
    plain = (" ".join(s.translate(dict.fromkeys(map(ord, "$\\{}"))).split()) for s in sentences)
    return " ".join(f"{sentence}." for sentence in dict.fromkeys(plain) if sentence)
