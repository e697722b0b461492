"""plotnine draws through matplotlib, but builds its summaries from plain shapes and applies its own scales."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import structs

from grader.evidence.floats import is_usable, pack, unpack
from grader.evidence.plots import MAX_NAMES, AnyLayer, Axis, Bars, Boxes, Panel
from grader.worker.hooks import Patches
from grader.worker.plots import layers
from grader.worker.plots.layers import Described, claiming, colour_name, floats, quietly

_SOURCE = "_grader_ggplot"  # On an Axes: its ggplot's layout, and its place there.
_ALONG_X = {"x", "x_end"}
_ALONG_Y = {"y", "y_end"}
_ALONG_VALUES = {"data", "edges", "lowest", "lower_quartiles", "medians", "upper_quartiles", "highest"}


def hook_plotnine(patches: Patches, module: Any) -> None:
    patches.wrap(module.layer, "compute_statistic", _keep_rows)
    patches.wrap(module.layer, "compute_position", _keep_true_positions)
    patches.wrap(module.layer, "draw", _draw)


def _keep_rows(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
    options = layer.stat.params
    by_width = options.get("binwidth") is not None or options.get("breaks") is not None
    layer._grader_bins = "width" if by_width else "default" if options.get("bins") is None else "number"
    layer._grader_rows = layer.data
    return original(layer, *args, **kwargs)


def _keep_true_positions(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
    if "jitter" in type(layer.position).__name__ and {"x", "y"} <= set(layer.data):
        layer.data = layer.data.assign(true_x=layer.data["x"], true_y=layer.data["y"])
    elif type(layer.stat).__name__ == "stat_bin" and "x" in layer.data:  # Dodging moves bars off their bins' centres.
        layer.data = layer.data.assign(true_x=layer.data["x"])
    return original(layer, *args, **kwargs)


def _draw(original: Any, layer: Any, layout: Any, coord: Any) -> Any:
    for place, ax in enumerate(layout.axs):
        setattr(ax, _SOURCE, (layout, place))
    geom, stat = type(layer.geom).__name__, type(layer.stat).__name__
    jittered = "true_x" in layer.data and geom in ("geom_point", "geom_jitter")
    summarised = stat in ("stat_bin", "stat_density", "stat_ydensity") and geom != "geom_text"
    if not (jittered or summarised or geom in ("geom_boxplot", "geom_bar", "geom_col", "geom_histogram", "geom_rug")):
        return original(layer, layout, coord)

    def describe(result: None) -> Described:
        for panel, drawn in layer.data.groupby("PANEL", observed=True):
            yield layout.axs[panel - 1], list(_layers(layer, panel, drawn, _is_flipped(coord)))

    return claiming(layout.axs, lambda: original(layer, layout, coord), describe)


def _is_flipped(coord: Any) -> bool:
    return type(coord).__name__ == "coord_flip"


def _layers(layer: Any, panel: int, drawn: Any, flipped: bool) -> Iterator[AnyLayer]:
    geom, stat = type(layer.geom).__name__, type(layer.stat).__name__
    if geom in ("geom_point", "geom_jitter") and "true_x" in drawn:
        x, y = (drawn["true_y"], drawn["true_x"]) if flipped else (drawn["true_x"], drawn["true_y"])
        yield from layers.points(x, y, list(drawn["color"]))
        return
    if geom == "geom_rug":
        return
    rows = layer._grader_rows
    for group, marks in drawn.groupby("group"):
        own = rows[(rows["PANEL"] == panel) & (rows["group"] == group)]
        paints = (marks[name].iloc[0] for name in ("fill", "color") if name in marks)
        colour = next((colour_name(paint) for paint in paints if isinstance(paint, str | tuple)), "")
        if stat == "stat_bin":
            yield from _histogram(layer, colour, own, marks, flipped)
        elif stat == "stat_density":
            yield from layers.smoothed(colour, "density", own["x"], flipped)
        elif stat == "stat_ydensity":
            yield from layers.smoothed(colour, "violin", own["y"], flipped)
        elif geom == "geom_boxplot":
            for mark in marks.to_dict("records"):
                names = {"whislo": "ymin", "q1": "lower", "med": "middle", "q3": "upper", "whishi": "ymax"}
                stats = {key: mark[name] for key, name in names.items()} | {"fliers": mark.get("outliers", ())}
                yield from layers.box(colour, mark["x"], stats, flipped)
        else:
            heights = (marks["ymax"] - marks["ymin"]) * np.where(marks["ymin"] < 0, -1, 1)
            if found := layers.runs(marks["x"], marks["xmax"] - marks["xmin"], heights):
                yield Bars(colour, found[0], found[1], found[2], flipped)


def _histogram(layer: Any, colour: str, rows: Any, bins: Any, flipped: bool) -> list[AnyLayer]:
    """The scale is whichever of the computed columns the bars' heights follow."""
    heights = floats(bins["ymax"] - bins["ymin"] if "ymax" in bins else bins["y"])
    scale = next((name for name in ("count", "density") if np.allclose(heights, floats(bins[name]))), None)
    scale = scale or ("percent" if heights.sum() > 1.001 else "proportion")
    centres = np.sort(floats(bins["true_x"]))
    half = np.ptp(centres) / (len(centres) - 1) / 2 if len(centres) > 1 else np.ptp(rows["x"])
    edges = np.append(centres - half, centres[-1] + half)
    if isinstance(breaks := layer.stat.params["breaks"], list | tuple | np.ndarray) and np.ptp(np.diff(breaks)) > 0:
        edges = floats(breaks)
    options = {"scale": scale, "bins": layer._grader_bins, "horizontal": flipped}
    return layers.histogram(colour, rows["x"], edges, rows.get("weight"), **options)


def title_of(ax: Any) -> str:
    """The title of the ggplot that drew on these axes, if one did."""
    source = getattr(ax, _SOURCE, None)
    return str(source[0].facet.plot.labels.get("title", "") or "") if source else ""


def in_data_units(ax: Any, panel: Panel) -> Panel:
    """A ggplot's panel with its labels and categories, and its log scales undone. Any other panel is unchanged."""
    with quietly():
        layout, place = getattr(ax, _SOURCE)
        views = layout.panel_params[place]
        labels = layout.coord.labels(layout.set_xy_labels(layout.facet.plot.labels))
        row = layout.layout.iloc[place]
        facets = [str(row[name]) for name in row.index if not name.isupper()]
        return Panel(
            tuple(_unscaled(layer, views.x.scale, views.y.scale) for layer in panel.layers),
            _axis(views.x, labels.x),
            _axis(views.y, labels.y),
            ", ".join(facets),
        )
    return panel


def _axis(view: Any, label: str | None) -> Axis:
    kind = type(view.scale).__name__
    if "discrete" in kind:
        names = tuple((place + 1.0, str(name)) for place, name in enumerate(view.limits[:MAX_NAMES]))
        return Axis(label or "", "categories", (float(view.range[0]), float(view.range[1])), names)
    low, high = map(float, _inverse(view.scale, floats(view.range)))
    is_log = "log" in type(view.scale._trans).__name__.lower()
    return Axis(label or "", "date" if "date" in kind else "log" if is_log else "linear", (low, high))


def _inverse(scale: Any, values: Any) -> Any:
    if "discrete" in type(scale).__name__ or "date" in type(scale).__name__:
        return values
    original = floats(scale.inverse(values))
    return np.where(is_usable(original), original, 0.0)


def _unscaled(layer: AnyLayer, x_scale: Any, y_scale: Any) -> AnyLayer:
    upright = isinstance(layer, Boxes) or getattr(layer, "kind", "") == "violin"
    value_scale = y_scale if upright != getattr(layer, "horizontal", False) else x_scale
    scales = {**dict.fromkeys(_ALONG_X, x_scale), **dict.fromkeys(_ALONG_Y, y_scale)}
    scales |= dict.fromkeys(_ALONG_VALUES, value_scale)
    fields = scales.keys() & set(layer.__struct_fields__)
    return structs.replace(
        layer, **{name: pack(_inverse(scales[name], unpack(getattr(layer, name)))) for name in fields}
    )
