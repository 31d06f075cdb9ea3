"""Figures that move in a notebook: sliders and animations."""

import inspect
import io
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from rlcourse import plot

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

Draw = Callable[..., Any]
Choices = Mapping[str, Sequence[Any] | str]
REFUSALS = (ValueError, ArithmeticError)  # A setting that raises one shows its message.

# A saved notebook outlives its controls. The second rule hides JupyterLab's complaint about that.
STYLE = """<style class="rlcourse-sliders">
.rlcourse-text textarea { font: 16px monospace }
.jp-OutputArea:has(.rlcourse-sliders) .lm-Panel.jp-OutputArea-output:not(:has(*)) { display: none }
</style>"""


class Studio(Protocol):
    """Draws ahead of time, for pages that have no kernel."""

    def explore(self, draw: Draw, choices: Choices, values: dict[str, Any]) -> None: ...

    def animate(self, draw: Draw, frames: list[Any], seconds: float) -> None: ...


studio: Studio | None = None  # Set while slides or a site are being built.


def live() -> bool:
    """Whether a person is watching, rather than a program that executes notebooks in a batch."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return sys.stderr.isatty()


def _png(draw: Draw, /, *args: Any, **kwargs: Any) -> bytes:
    """The figure that a function draws, which is then closed."""
    import matplotlib.pyplot as plt

    try:
        draw(*args, **kwargs)
        plt.savefig(buffer := io.BytesIO(), format="png")
    finally:
        plt.close()
    return buffer.getvalue()


def explore(draw: Draw, **choices: Sequence[Any] | str) -> None:
    """Redraw a figure whenever a control moves: a slider for each list, a box for each text.

    `draw` takes the controls' values by name and draws one figure. A slider starts at the default
    value of its parameter, or else in the middle. A saved notebook keeps the last figure.
    """
    from IPython.display import Image, display

    parameters = inspect.signature(draw).parameters
    values: dict[str, Any] = {}
    for name, options in choices.items():
        if not len(options):
            raise ValueError(f"{name} has no settings to choose from")
        default = getattr(parameters.get(name), "default", inspect.Parameter.empty)
        if isinstance(options, str):
            values[name] = options.strip("\n")
        elif default is inspect.Parameter.empty:
            values[name] = options[len(options) // 2]
        elif default in options:
            values[name] = default
        else:
            raise ValueError(f"{name} starts at {default!r}, which is not one of {list(options)}")
    if studio:
        studio.explore(draw, choices, values)
    elif live():
        _show_controls(draw, choices, values)
    else:
        display(Image(_png(draw, **values)))


def _show_controls(draw: Draw, choices: Choices, values: dict[str, Any]) -> None:
    """The figure is an ordinary output below the widgets, so it is saved with the notebook."""
    import ipywidgets as widgets
    from IPython.display import HTML, DisplayHandle, Image, display

    still, figure = Image(_png(draw, **values)), DisplayHandle()
    controls = {
        name: widgets.Textarea(
            values[name], rows=options.count("\n") + 1, description=name
        ).add_class("rlcourse-text")
        if isinstance(options, str)
        else widgets.SelectionSlider(
            options=list(options),
            value=values[name],
            description=plot.symbol(name),
            continuous_update=False,
            style={"description_width": "initial"},
        )
        for name, options in choices.items()
    }

    def redraw(change: Any) -> None:
        try:
            figure.update(Image(_png(draw, **{name: c.value for name, c in controls.items()})))
        except REFUSALS as error:
            figure.update({"text/plain": str(error)}, raw=True)

    class Controls(widgets.VBox):
        def __repr__(self) -> str:
            return "Run this cell to get its controls."

    for control in controls.values():
        control.observe(redraw, "value")
    display(Controls(list(controls.values())), HTML(STYLE))
    figure.display(still)


def animate(draw: Callable[[Any], Any], frames: Iterable[Any], *, seconds: float = 0.2) -> None:
    """Play the figures that `draw(frame)` makes, in a loop, each for some seconds.

    The result is an animated PNG. It needs no kernel, and where animation is not supported it
    shows the last frame.
    """
    from IPython.display import Image, display
    from PIL.Image import open as open_picture

    if not (frames := list(frames)):
        raise ValueError("there are no frames to play")
    if studio:
        return studio.animate(draw, frames, seconds)
    pictures = [open_picture(io.BytesIO(_png(draw, frame))).convert("RGB") for frame in frames]
    display(Image(film(pictures, seconds)))


def film(pictures: "Sequence[Picture]", seconds: float) -> bytes:
    """An animated PNG of pictures of one size."""
    from PIL import Image

    width, height = pictures[-1].size
    sheet = Image.new("RGB", (width, 3 * height))
    for row, i in enumerate([0, len(pictures) // 2, -1]):
        sheet.paste(pictures[i], (0, row * height))
    palette = sheet.quantize(128, Image.Quantize.FASTOCTREE)  # one palette keeps the file small
    pictures = [p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures]
    pictures[-1].save(
        buffer := io.BytesIO(),
        format="png",
        save_all=True,
        default_image=True,
        append_images=pictures,
        duration=[1000 * seconds] * (len(pictures) - 1) + [2000],
        loop=0,
    )
    return buffer.getvalue()
