"""Reads a matplotlib figure's panels, without rendering it."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from grader.evidence.plots import (
    MAX_LAYERS,
    MAX_NAMES,
    MAX_NUMBERS,
    MAX_PANELS,
    AnyLayer,
    Axis,
    Bars,
    Panel,
    Plot,
    Points,
    Segments,
    size_of,
)
from grader.worker.plots import ggplot
from grader.worker.plots.artists import read_layers
from grader.worker.plots.layers import MARGIN, by_colour, quietly

MANY_LAYERS = 100  # A loop that draws one mark at a time makes more than this.
IMAGE_SIZE = 900  # Pixels, along the longer side.
MAX_TEXT = 200


def read_plot(figure: Any, axes: Sequence[Any] | None = None) -> Plot:
    """The whole figure, or only these axes. What lies past the limits on size is left out."""
    axes = [ax for ax in (figure.axes if axes is None else axes) if _is_panel(ax)]
    panels: list[Panel] = []
    layers_left, numbers_left = MAX_LAYERS, MAX_NUMBERS
    for ax in axes[:MAX_PANELS]:
        kept = []
        for layer in _merged(read_layers(ax)):
            if layers_left and size_of(layer) <= numbers_left:
                kept.append(layer)
                layers_left, numbers_left = layers_left - 1, numbers_left - size_of(layer)
        if kept:
            title = ax.get_title() or ax.get_title("left") or ax.get_title("right")
            x, y = _axis(ax.xaxis, figure.get_supxlabel()), _axis(ax.yaxis, figure.get_supylabel())
            panels.append(ggplot.in_data_units(ax, Panel(tuple(kept), x, y, title[:MAX_TEXT])))
    title = figure.get_suptitle() or next(filter(None, map(ggplot.title_of, axes)), "")
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in axes))]
    legend_title = "".join(legend.get_title().get_text() for legend in legends[:1])[:MAX_TEXT]
    return Plot(tuple(panels), title[:MAX_TEXT], _legend(figure, legends), legend_title, _named_colours(legends))


def _is_panel(ax: Any) -> bool:
    return bool(ax.get_visible()) and not hasattr(ax, "_colorbar") and not hasattr(ax, MARGIN)


def render(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=min(100, IMAGE_SIZE / max(figure.get_size_inches())), **_crop(figure))
    return image.getvalue()


def _crop(figure: Any) -> dict[str, str]:
    """A notebook widens the picture to hold long labels. A figure with a layout engine already holds them."""
    return {} if figure.get_layout_engine() and not figure.legends else {"bbox_inches": "tight"}


def _merged(layers: list[AnyLayer]) -> list[AnyLayer]:
    if len(layers) <= MANY_LAYERS:
        return layers
    alike: defaultdict[object, list[AnyLayer]] = defaultdict(list)
    for place, layer in enumerate(layers):
        mergeable = isinstance(layer, Points | Segments | Bars)
        alike[(type(layer), layer.colour, getattr(layer, "horizontal", False)) if mergeable else place].append(layer)
    return [_joined(group) for group in alike.values()]


def _joined(group: list[AnyLayer]) -> AnyLayer:
    names = [name for name in group[0].__struct_fields__ if isinstance(getattr(group[0], name), bytes)]
    return structs.replace(group[0], **{name: b"".join(getattr(layer, name) for layer in group) for name in names})


def _axis(axis: Any, shared_label: str) -> Axis:
    label = (axis.get_label_text() or shared_label)[:MAX_TEXT]
    with quietly():
        low, high = map(float, axis.axes.get_xlim() if axis.axis_name == "x" else axis.axes.get_ylim())
        converter = axis.get_converter() if hasattr(axis, "get_converter") else axis.converter
        if any(word in type(converter).__name__ for word in ("Date", "Period")):
            return Axis(label, "date", (low, high))
        if names := _categories(axis):
            return Axis(label, "categories", (low, high), names)
        return Axis(label, "log" if "log" in axis.get_scale() else "linear", (low, high))
    return Axis(label)


def _categories(axis: Any) -> tuple[tuple[float, str], ...]:
    """Text that matplotlib placed on the axis, or ticks that were named by hand."""
    placed = [(place, name) for name, place in getattr(axis.units, "_mapping", {}).items()]
    by_hand = _named_ticks(axis)
    # New names for placed text are only labels, but the same names in other places are what a reader goes by.
    is_rearranged = sorted(str(name).lower() for _, name in by_hand) == sorted(str(name).lower() for _, name in placed)
    names = by_hand if is_rearranged or not placed else placed
    return tuple((float(place), str(name)[:MAX_TEXT]) for place, name in names[:MAX_NAMES])


def _named_ticks(axis: Any) -> list[tuple[float, str]]:
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    is_named = type(formatter).__name__ in ("FixedFormatter", "FuncFormatter")
    if type(locator).__name__ != "FixedLocator" or axis.get_scale() != "linear" or not is_named:
        return []
    names = list(zip(locator.locs, formatter.format_ticks(locator.locs), strict=True))
    return [(place, name) for place, name in names if name] or names  # pandas leaves blank ticks between them.


def _named_colours(legends: list[Any]) -> tuple[tuple[str, str], ...]:
    found = []
    for legend in legends:
        with quietly():
            for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
                colours = handle.get_facecolor() if hasattr(handle, "get_facecolor") else handle.get_color()
                found.append((text.get_text()[:MAX_TEXT], next(by_colour(colours, 1))[0]))
    return tuple(found[:MAX_NAMES])


def _legend(figure: Any, legends: list[Any]) -> tuple[str, ...]:
    texts = [text for legend in legends for text in legend.get_texts()]
    for box in figure.artists:  # plotnine builds its legends from boxes of text.
        texts += box.findobj(lambda artist: hasattr(artist, "get_fontsize") and hasattr(artist, "get_text"))
    return tuple(text.get_text()[:MAX_TEXT] for text in texts[:MAX_NAMES])
