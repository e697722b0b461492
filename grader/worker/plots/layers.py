"""Builds layers from a library's numbers, and attaches them to the artists that draw them.

Bars do not tell which data were binned, nor a box's lines which are outliers. So a hook on the call that draws them
claims its artists, and the claim is read in their place for as long as they stay in the figure.
"""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

import numpy as np

from grader.evidence.floats import Floats, is_usable, pack
from grader.evidence.plots import MAX_RUN, AnyLayer, Boxes, Histogram, Points, Smoothed

CLAIM = "_grader_layers"
MARGIN = "_grader_margin"  # On an Axes that is no panel of its own.
MAX_COLOURS = 32  # More are a gradient, not groups.

Described = Iterable[tuple[Any, Sequence[AnyLayer]]]  # Axes, each with layers that a call drew on it.


@contextmanager
def quietly() -> Iterator[None]:
    """What we cannot read is left out, and never becomes the student's error or warning."""
    unreadable = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
    with suppress(*unreadable), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def claiming(axes: Iterable[Any], draw: Callable[[], Any], describe: Callable[[Any], Described]) -> Any:
    """Call `draw`, and let what `describe` makes of its result stand for the artists that it added."""
    before = {ax: len(ax._children) for ax in axes}
    result = draw()
    with quietly():
        claims: dict[Any, list[AnyLayer]] = {ax: [] for ax in before}
        for ax, layers in describe(result):
            claims[ax] += layers
        for ax, layers in claims.items():
            for place, artist in enumerate(ax._children[before[ax] :]):
                setattr(artist, CLAIM, () if place else tuple(layers))
    return result


def floats(values: Any) -> Floats:
    return np.asarray(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)).ravel()


def runs(*columns: Any) -> list[bytes]:
    """The rows that can be drawn, a run for each column; nothing if there are none."""
    table = np.array([floats(column) for column in columns])
    if not (usable := is_usable(table)).all():
        table = table[:, usable.all(axis=0)]
    if table.shape[1] > MAX_RUN:
        sample = slice(None, None, -(-table.shape[1] // MAX_RUN))
        table = np.sort(table)[:, sample] if len(table) == 1 else table[:, np.lexsort(table[::-1])[sample]]
    return [pack(column) for column in table] if table.size else []


def colour_name(colour: Any) -> str:
    return str(sys.modules["matplotlib.colors"].to_hex(colour, keep_alpha=False))


def by_colour(colours: Any, count: int) -> Iterator[tuple[str, Any]]:
    """Each colour, with an index that picks its marks."""
    rgb = np.asarray(sys.modules["matplotlib.colors"].to_rgba_array(colours))[:, :3]
    if len(rgb) <= 1:
        yield colour_name(rgb[0]) if len(rgb) else "", slice(None)
        return
    codes = np.resize(np.round(rgb * 255).astype(int) @ [65536, 256, 1], count)
    distinct = np.unique(codes)
    if len(distinct) > MAX_COLOURS:
        yield "gradient", slice(None)
        return
    for code in distinct:
        yield f"#{code:06x}", codes == code


def points(x: Any, y: Any, colours: Any) -> list[AnyLayer]:
    x, y = floats(x), floats(y)
    groups = ((colour, runs(x[chosen], y[chosen])) for colour, chosen in by_colour(colours, len(x)))
    return [Points(colour, found[0], found[1]) for colour, found in groups if found]


def histogram(colour: str, data: Any, edges: Any, weights: Any, **options: Any) -> list[AnyLayer]:
    """Equal weights only change the scale, as `weights=np.ones(n) / n` does."""
    if weights is not None and np.ptp(floats(weights)) == 0:
        each, total = floats(weights)[0], floats(weights).sum()
        scale = "count" if each == 1 else {1: "proportion", 100: "percent"}.get(round(total, 6))
        if scale:
            weights = None
            options["scale"] = scale if options["scale"] == "count" else options["scale"]
    found = runs(data) if weights is None else runs(data, weights)
    return [Histogram(colour, found[0], pack(edges), weights=b"".join(found[1:]), **options)] if found else []


def smoothed(colour: str, kind: Literal["density", "violin"], data: Any, horizontal: bool) -> list[AnyLayer]:
    return [Smoothed(colour, kind, found, horizontal) for found in runs(data)]


def box(colour: str, position: float, stats: Mapping[str, Any], horizontal: bool) -> list[AnyLayer]:
    """`stats` has matplotlib's keys. The extremes include outliers, since whiskers are a matter of convention."""
    ends = np.concatenate([[stats["whislo"], stats["whishi"]], floats(stats.get("fliers", ()))])
    found = runs(position, ends.min(), stats["q1"], stats["med"], stats["q3"], ends.max())
    return [Boxes(colour, found[0], found[1], found[2], found[3], found[4], found[5], horizontal)] if found else []
