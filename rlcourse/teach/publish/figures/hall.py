"""Redraw a Matplotlib figure to fill a slide, with no text smaller than a hall can read."""

import itertools
import math
import re
import warnings
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import LogFormatterSciNotation
from PIL import Image

# In CSS pixels, on the smallest slide, which is 1024 by 720.
WIDTH, HEIGHT, SMALLEST_TEXT = 950, 470, 18
LARGEST_INCH = 150
SHARPNESS = 1.5  # Pixels of the picture to one of the slide, for a full-HD projector.
LEGEND_SHARE = 0.2  # A legend that would cover more of its panel moves out of it.
WORD = re.compile(r"(?:\$[^$]*\$|\S)+(?: [=<>] \S+)?")  # Maths and "α = 0.1" stay on one line.


class PlainLogLabels(LogFormatterSciNotation):
    """0.01 for 10⁻², whose exponent is small print."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and re.sub(r"e\+?(-?)0?", r"e\1", f"{x:g}")


def redraw(figure: Figure) -> Image.Image:
    """Lay the figure out again for a slide, and return its picture. The figure is changed."""
    canvas = FigureCanvasAgg(figure)
    _resize(figure)
    _enlarge_text(figure)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A layout may collapse before its titles are wrapped.
        _make_room(figure)
        canvas.draw()
    return Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")


def _panels(figure: Figure) -> list[Axes]:
    return [ax for ax in figure.axes if ax.get_label() != "<colorbar>" and ax.get_subplotspec()]


def _resize(figure: Figure) -> None:
    width, height = figure.get_size_inches()
    inch, panels = min(WIDTH / width, HEIGHT / height), _panels(figure)
    if any(ax.axison for ax in panels):  # A diagram has no axes, and keeps its shape.
        maps = [ax.get_aspect() != "auto" and ax.name != "3d" for ax in panels]
        stacked = all(maps) and _stack(figure, panels)
        inch = inch if all(maps) else min(inch, LARGEST_INCH)
        tallest = 1.15 * height if any(maps) and not stacked else math.inf
        figure.set_size_inches(WIDTH / inch, min(HEIGHT / inch, tallest))
        figure.set_layout_engine("compressed" if all(maps) else "constrained", w_pad=8 / inch)
    figure.set_dpi(inch * SHARPNESS)


def _stack(figure: Figure, panels: list[Axes]) -> bool:
    """Put a row of maps in two rows, if that makes them larger."""
    count, columns = len(panels), math.ceil(len(panels) / 2)
    if count < 2 or any(ax.get_gridspec().get_geometry() != (1, count) for ax in panels):  # type: ignore[union-attr]
        return False
    stacked_width = (HEIGHT / 2 - 2 * SMALLEST_TEXT) / panels[0].get_data_ratio()
    if min(stacked_width, WIDTH / columns) < 1.1 * WIDTH / count:
        return False
    grid = figure.add_gridspec(2, columns)
    for place, ax in enumerate(panels):
        ax.set_subplotspec(grid[place])
    return True


def _points(figure: Figure) -> float:
    """The font size that comes out as the smallest text allowed."""
    return SMALLEST_TEXT * SHARPNESS * 72 / figure.dpi


def _axes_of(ax: Axes) -> list[Any]:
    return [ax.xaxis, ax.yaxis, *([ax.zaxis] if hasattr(ax, "zaxis") else [])]


def _enlarge_text(figure: Figure) -> None:
    smallest = _points(figure)
    for ax in figure.findobj(Axes):
        for axis in _axes_of(ax):
            size = axis.get_major_ticks(1)[0].label1.get_fontsize()
            axis.set_tick_params(which="both", labelsize=max(size, smallest))
            if type(axis.get_major_formatter()) is LogFormatterSciNotation:
                axis.set_major_formatter(PlainLogLabels())
            if type(axis.get_minor_formatter()) is LogFormatterSciNotation:
                axis.set_minor_formatter(PlainLogLabels(labelOnlyBase=False))
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()), smallest))


def _make_room(figure: Figure) -> None:
    """Larger text needs more room: wrap titles, move legends off the data, and thin out ticks."""
    panels, layout = _panels(figure), figure.get_layout_engine()
    legends = [legend for ax in panels if (legend := ax.get_legend()) and legend.get_visible()]
    for legend in legends:
        legend.set_in_layout(_is_beside(legend))
    if layout:
        layout.execute(figure)
    _move_out([legend for legend in legends if not _is_beside(legend) and _is_large(legend)])
    for ax in panels:
        cell = ax.get_subplotspec().get_position(figure)  # type: ignore[union-attr]
        width = max(ax.bbox.width, 0.9 * cell.width * figure.bbox.width)
        _wrap(ax.title, width)
        _wrap(ax.xaxis.label, width)
        _wrap(ax.yaxis.label, ax.bbox.height)
        _thin_ticks(ax)
    for text in figure.texts:
        _wrap(text, figure.bbox.width)


def _is_beside(legend: Legend) -> bool:
    return bool(legend.get_bbox_to_anchor().bounds != legend.parent.bbox.bounds)


def _is_large(legend: Legend) -> bool:
    box, panel = legend.get_window_extent(), legend.parent.bbox
    return bool(
        box.width * box.height > LEGEND_SHARE * panel.width * panel.height
        or box.width > panel.width
    )


def _move_out(legends: list[Legend]) -> None:
    """Below the figure if it has one legend, or several alike. Otherwise each below its panel."""
    if not legends:
        return
    figure: Any = legends[0].figure
    labels = [[text.get_text() for text in legend.get_texts()] for legend in legends]
    shared = all(each == labels[0] for each in labels)
    for legend, names in zip(legends, labels, strict=True):
        ax: Any = legend.parent
        legend.remove()
        if shared and legend is not legends[0]:
            continue
        size = _points(figure)
        options: dict[str, Any] = {"fontsize": size, "title_fontsize": size, "frameon": False}
        options |= {"title": legend.get_title().get_text(), "labelspacing": 0.25}
        options |= {"handlelength": 1.4, "handletextpad": 0.5, "columnspacing": 1.2, "borderpad": 0}
        if shared:
            options |= {"loc": "outside lower center"}
        else:
            below = ax.transAxes.inverted().transform(ax.get_tightbbox().p0)[1]
            options |= {"loc": "upper center", "bbox_to_anchor": (0.5, 1.25 * below)}
        owner = figure if shared else ax
        for rows in range(1, len(names) + 1):
            columns = math.ceil(len(names) / rows)
            moved = owner.legend(legend.legend_handles, names, ncols=columns, **options)
            if columns <= 1 or moved.get_window_extent().width < owner.bbox.width:
                break
            moved.remove()


def _wrap(text: Text, room: float) -> None:
    def length(words: str) -> float:
        text.set_text(words)
        box = text.get_window_extent()
        return float(box.height if text.get_rotation() == 90 else box.width)

    if not (whole := text.get_text()) or length(whole) <= room:
        return
    first, *rest = WORD.findall(whole)
    lines = [first]
    for word in rest:
        if length(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    text.set_text("\n".join(lines))


def _thin_ticks(ax: Axes) -> None:
    """Where labels run into each other, slant names, and keep only some of the numbers."""
    labels = list(_tick_labels(ax.xaxis))
    if ax.name == "3d" or not _overlaps(labels, gap=0.3 * SMALLEST_TEXT * SHARPNESS):
        return
    if any(re.search(r"[^\W\de]", label.get_text()) for label in labels):
        for label in labels:
            label.set(rotation=30, horizontalalignment="right", rotation_mode="anchor")
        return
    step = next(n for n in itertools.count(2) if not _overlaps(labels[::n], gap=SMALLEST_TEXT))
    kept = sorted(labels, key=lambda label: label.get_position()[0])[::step]
    ax.set_xticks([label.get_position()[0] for label in kept], [t.get_text() for t in kept])
    ax.tick_params(axis="x", which="minor", labelbottom=False)


def _tick_labels(axis: Any) -> Iterator[Text]:
    low, high = sorted(axis.get_view_interval())
    for label in axis.get_ticklabels(which="both"):
        if label.get_text() and low <= label.get_position()[axis.axis_name == "y"] <= high:
            yield label


def _overlaps(texts: list[Text], gap: float) -> list[tuple[Text, Text]]:
    """The pairs that are nearer than `gap` pixels."""
    boxes = [(text, text.get_window_extent().padded(gap / 2)) for text in texts]
    pairs = itertools.combinations(boxes, 2)
    return [(a, b) for (a, first), (b, second) in pairs if first.overlaps(second)]


def shown_texts(figure: Figure) -> list[Text]:
    """The text that is in the picture of a figure that has been drawn."""
    texts = list(figure.texts)
    for ax in figure.findobj(Axes):
        texts += [ax.title, *ax.texts]
        for axis in _axes_of(ax) if ax.axison else ():
            texts += [axis.label, *_tick_labels(axis)] if axis.get_visible() else []
    for legend in filter(Legend.get_visible, figure.findobj(Legend)):
        texts += [legend.get_title(), *legend.get_texts()]
    return [text for text in texts if text.get_visible() and text.get_text().strip()]


def smallest_text(figure: Figure) -> float:
    """In CSS pixels, when the picture is shown at its least size."""
    points = min((float(text.get_fontsize()) for text in shown_texts(figure)), default=72)
    return round(points / 72 * figure.dpi / SHARPNESS, 2)


def collisions(figure: Figure) -> list[str]:
    """Upright text that covers other text, or is cut off, for the lecture's author to mend."""
    texts = [text for text in shown_texts(figure) if text.get_rotation() % 90 == 0]
    pairs = _overlaps(texts, gap=-0.25 * SMALLEST_TEXT * SHARPNESS)
    inside = figure.bbox.padded(0.25 * SMALLEST_TEXT * SHARPNESS)
    cut = [t for t in texts if inside.count_contains(t.get_window_extent().corners()) < 4]
    found = [f"{a.get_text()!r} covers {b.get_text()!r}" for a, b in pairs]
    return found + [f"{text.get_text()!r} is cut off" for text in cut]
