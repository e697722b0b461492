"""Reads the layers that matplotlib's artists draw on one Axes."""

import sys
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from grader.evidence.plots import AnyLayer, Bars, Line, Segments, Shapes
from grader.worker.plots.layers import CLAIM, by_colour, colour_name, floats, points, quietly, runs

_NO_STYLE = ("None", "none", "", " ", None)


def read_layers(ax: Any) -> list[AnyLayer]:
    found: list[AnyLayer] = []
    accounted: set[int] = set()
    for container in ax.containers:
        with quietly():
            if hasattr(container, "patches"):
                accounted.update(map(id, container.patches))
                found += _bar_container(container)
            elif hasattr(container, "has_yerr"):
                accounted.update(map(id, container.lines[1]))  # The caps of error bars are drawn as markers.
    wedges = []
    for artist in ax._children:
        if hasattr(artist, CLAIM):
            found += getattr(artist, CLAIM)
        elif hasattr(artist, "theta2") and hasattr(artist, "r"):
            wedges.append((artist.theta2 - artist.theta1) / 360)
        elif id(artist) not in accounted and artist.get_visible():
            with quietly():
                found += _read(ax, artist)
    return found + list(_shapes("", "pie", wedges))


def _read(ax: Any, artist: Any) -> Iterator[AnyLayer]:
    kinds = {cls.__name__ for cls in type(artist).__mro__}
    if "Line2D" in kinds:
        yield from _line(ax, artist)
    elif "PathCollection" in kinds:
        artist.update_scalarmappable()
        faces, offsets = artist.get_facecolor(), artist.get_offsets()
        colours = faces if len(faces) and faces[:, 3].any() else artist.get_edgecolor()
        yield from points(offsets[:, 0], offsets[:, 1], colours)
    elif "LineCollection" in kinds:
        if artist.get_transform() == ax.transData:  # A rug is not: it hangs from the frame.
            yield from _line_collection(artist)
    elif kinds & {"QuadMesh", "AxesImage"} or ("PolyCollection" in kinds and artist.get_array() is not None):
        yield from _shapes("", "heatmap", artist.get_array())
    elif "Collection" in kinds and artist.get_paths():
        yield from _polygons(artist)
    elif "StepPatch" in kinds:
        heights, edges, _ = artist.get_data()
        yield from _bars(artist.get_edgecolor(), edges[:-1] + np.diff(edges) / 2, np.diff(edges), heights, False)
    elif "Patch" in kinds and artist.get_data_transform() == ax.transData:
        outline = artist.get_patch_transform().transform(artist.get_path().vertices)
        yield from _shapes(colour_name(artist.get_facecolor()), "area", outline)


def _line(ax: Any, line: Any) -> Iterator[AnyLayer]:
    colour = colour_name(line.get_color())
    x, y = line.get_xydata().T
    if hasattr(line, "_xy1"):  # axline
        (x0, y0), slope = line._xy1, line._slope
        x, y = np.array([(x0, y0), line._xy2 if slope is None else (x0 + 1, y0 + slope)], float).T
    elif line.get_transform() is ax.get_yaxis_transform(which="grid"):  # axhline
        x = np.array(ax.get_xlim())
    elif line.get_transform() is ax.get_xaxis_transform(which="grid"):  # axvline
        y = np.array(ax.get_ylim())
    elif line.get_transform() != ax.transData:
        return
    if getattr(ax, "freq", None):  # pandas plots a time series by period number.
        periods = sys.modules["pandas"].PeriodIndex.from_ordinals(x.astype(int), freq=ax.freq)
        x = sys.modules["matplotlib.dates"].date2num(periods.to_timestamp())
    if line.get_marker() not in _NO_STYLE:
        yield from points(x, y, [line.get_markerfacecolor() if line.get_fillstyle() != "none" else colour])
    if line.get_drawstyle() == "steps-post":  # Of the steps at one place, only the last has any length.
        last = np.append(np.diff(x) != 0, True)
        x, y = x[last], y[last]
    if line.get_linestyle() not in _NO_STYLE and line.get_linewidth():
        yield from _joined(colour, x, y)


def _joined(colour: str, x: Any, y: Any) -> Iterator[AnyLayer]:
    found = runs(x, y)
    if found and len(found[0]) == 16:
        yield Segments(colour, found[0][:8], found[1][:8], found[0][8:], found[1][8:])
    elif found and len(found[0]) > 16:
        yield Line(colour, found[0], found[1])


def _line_collection(collection: Any) -> Iterator[AnyLayer]:
    paths = [path.vertices for path in collection.get_paths()]
    for colour, chosen in by_colour(collection.get_edgecolor(), len(paths)):
        own = [paths[place] for place in np.arange(len(paths))[chosen]]
        pieces = np.array([path.ravel() for path in own if len(path) == 2]).reshape(-1, 4)
        if len(pieces) > 1 and (pieces[1:, :2] == pieces[:-1, 2:]).all():  # One line, drawn a piece at a time.
            yield from _joined(colour, *np.vstack([pieces[:, :2], pieces[-1:, 2:]]).T)
        elif found := runs(*pieces.T):
            yield Segments(colour, *found)
        for path in own:
            if len(path) > 2:
                yield from _joined(colour, *path.T)


def _bar_container(container: Any) -> Iterator[AnyLayer]:
    shown = [bar for bar in container.patches if bar.axes is not None and not hasattr(bar, CLAIM)]
    if not shown:
        return
    x, y, width, height = np.array([(*bar.get_xy(), bar.get_width(), bar.get_height()) for bar in shown], float).T
    colours = [bar.get_facecolor() for bar in shown]
    if container.orientation == "horizontal":
        yield from _bars(colours, y + height / 2, height, width, True)
    else:
        yield from _bars(colours, x + width / 2, width, height, False)


def _polygons(collection: Any) -> Iterator[AnyLayer]:
    """Rectangles that stand on an axis are bars, as seaborn.objects draws them. Anything else is an area."""
    outlines = [path.vertices for path in collection.get_paths()]
    colours = collection.get_facecolor()
    if all(len(outline) == 5 and len(set(outline[:4, 0])) <= 2 >= len(set(outline[:4, 1])) for outline in outlines):
        corners = np.array(outlines)[:, :4]
        low, high = corners.min(axis=1), corners.max(axis=1)
        standing = ((low == 0) | (high == 0)).sum(axis=0)
        if standing.any():
            up = int(standing[1] >= standing[0])
            across, size = 1 - up, high - low
            heights = np.where(low[:, up] < 0, -size[:, up], size[:, up])
            yield from _bars(colours, (low + size / 2)[:, across], size[:, across], heights, not up)
            return
    yield from _shapes(colour_name(colours[0]) if len(colours) else "", "area", np.concatenate(outlines))


def _bars(colours: Any, positions: Any, widths: Any, heights: Any, horizontal: bool) -> Iterator[AnyLayer]:
    heights = np.where(widths == 0, np.nan, floats(heights))  # A bar of no width only feeds a legend.
    for colour, chosen in by_colour(colours, len(heights)):
        if found := runs(positions[chosen], np.abs(widths[chosen]), heights[chosen]):
            yield Bars(colour, found[0], found[1], found[2], horizontal)


def _shapes(colour: str, kind: Literal["pie", "heatmap", "area"], values: Any) -> Iterator[AnyLayer]:
    for found in runs(values):
        yield Shapes(colour, kind, found)
