"""Showing things in a notebook: sliders and animations."""

import inspect
import io
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rlcourse import plot


def live() -> bool:
    """Whether a person is watching, rather than a program that executes notebooks in a batch."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return sys.stderr.isatty()


def _png(draw: Callable[..., Any], *args: Any, **kwargs: Any) -> bytes:
    """The figure that a function draws, which is then closed."""
    import matplotlib.pyplot as plt

    with plt.ioff():
        try:
            draw(*args, **kwargs)
            plt.savefig(buffer := io.BytesIO(), format="png")
        finally:
            plt.close()
    return buffer.getvalue()


def explore(draw: Callable[..., Any], **choices: Sequence[Any] | str) -> None:
    """Redraw a figure whenever a control moves: a slider for each list, a box for each text.

    `draw` takes the controls' values by name and draws one figure. A slider starts at the default
    value of its parameter, or else in the middle. Without a live kernel, the first figure stays.
    """
    import ipywidgets as widgets
    from IPython.display import Image, display

    parameters = inspect.signature(draw).parameters
    values = {}
    for name, options in choices.items():
        default = getattr(parameters.get(name), "default", inspect.Parameter.empty)
        if default is inspect.Parameter.empty:
            default = options[len(options) // 2]
        values[name] = options.strip("\n") if isinstance(options, str) else default
    still = _png(draw, **values)
    if not live():
        return display(Image(still))

    image = widgets.Image(value=still, layout={"max_width": "100%", "align_self": "flex-start"})
    message = widgets.Label()
    controls = {
        name: widgets.Textarea(
            values[name],
            rows=options.count("\n") + 1,
            style={"font_size": "16px"},
            description=name,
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
            image.value = _png(draw, **{name: control.value for name, control in controls.items()})
            message.value = ""
        except (ValueError, ArithmeticError) as error:
            message.value = str(error)
        image.layout.visibility = "hidden" if message.value else "visible"

    for control in controls.values():
        control.observe(redraw, "value")
    monospace = widgets.HTML("<style>.rlcourse-text textarea {font-family: monospace}</style>")
    display(widgets.VBox([*controls.values(), message, image, monospace]))


def animate(draw: Callable[[Any], Any], frames: Iterable[Any], *, seconds: float = 0.2) -> None:
    """Play the figures that `draw(frame)` makes, in a loop, each for some seconds.

    The result is an animated PNG. It needs no kernel, and where animation is not supported it
    shows the last frame.
    """
    from IPython.display import Image, display
    from PIL import Image as Picture

    pictures = [Picture.open(io.BytesIO(_png(draw, frame))).convert("RGB") for frame in frames]
    width, height = pictures[-1].size
    sheet = Picture.new("RGB", (width, 3 * height))
    for row, i in enumerate([0, len(pictures) // 2, -1]):
        sheet.paste(pictures[i], (0, row * height))
    palette = sheet.quantize(128, Picture.Quantize.FASTOCTREE)  # one palette keeps the file small
    pictures = [p.quantize(palette=palette, dither=Picture.Dither.NONE) for p in pictures]
    pictures[-1].save(
        buffer := io.BytesIO(),
        format="png",
        save_all=True,
        default_image=True,
        append_images=pictures,
        duration=[1000 * seconds] * (len(pictures) - 1) + [2000],
        loop=0,
    )
    display(Image(buffer.getvalue()))
