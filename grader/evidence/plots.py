"""What a figure draws, as the worker records it, whichever library made it. Each run of bytes holds floats."""

from typing import Literal

import numpy as np
from msgspec import Struct

from grader.evidence.floats import LARGEST, Floats, checked_length, unpack

# What an author can ask for, beyond the data that are drawn.
ASPECTS = frozenset(
    {"title", "xlabel", "ylabel", "labels", "any-title", "any-labels", "legend"}
    | {"colours", "groups", "bins", "orientation", "order", "limits"}
)
ANY_SCALE = "any-scale"  # Not an author's to ask for: a histogram's heights may be counts, densities or shares.
MAX_PANELS = 64
MAX_LAYERS = 2_000
MAX_RUN = 100_000  # A longer run of points or data is recorded as an even sample, in sorted order.
MAX_NUMBERS = 600_000
MAX_NAMES = 500


class Layer(Struct, frozen=True, tag=True, array_like=True):
    """Marks of one kind, in one colour."""

    colour: str

    @property
    def runs(self) -> list[bytes]:
        return [value for name in self.__struct_fields__ if isinstance(value := getattr(self, name), bytes)]


class Marks(Layer, frozen=True):
    """A layer whose runs each hold one value for each mark."""

    def __post_init__(self) -> None:
        _check_together(*self.runs)


class Points(Marks, frozen=True):
    x: bytes
    y: bytes


class Line(Marks, frozen=True):
    """Vertices, in the order in which they are joined."""

    x: bytes
    y: bytes


class Segments(Marks, frozen=True):
    """Straight pieces, each from (x, y) to (x_end, y_end)."""

    x: bytes
    y: bytes
    x_end: bytes
    y_end: bytes


class Bars(Marks, frozen=True):
    positions: bytes
    widths: bytes
    heights: bytes
    horizontal: bool = False


class Boxes(Marks, frozen=True):
    positions: bytes
    lowest: bytes
    lower_quartiles: bytes
    medians: bytes
    upper_quartiles: bytes
    highest: bytes
    horizontal: bool = False


class Histogram(Layer, frozen=True):
    data: bytes
    edges: bytes
    scale: Literal["count", "density", "proportion", "percent"] = "count"
    bins: Literal["default", "number", "width"] = "default"  # What the code chose, rather than leave to the library.
    cumulative: bool = False
    horizontal: bool = False
    weights: bytes = b""

    def __post_init__(self) -> None:
        _check_together(self.data, self.weights or self.data)
        if checked_length(self.edges) < 2:
            raise ValueError("a histogram has no bins")


class Smoothed(Layer, frozen=True):
    """The data behind a density curve or a violin. Each library smooths them in its own way."""

    kind: Literal["density", "violin"]
    data: bytes
    horizontal: bool = False

    def __post_init__(self) -> None:
        _check_together(self.data)


class Shapes(Marks, frozen=True):
    """Any other drawing, as the numbers that define it: shares of a pie, cells of a heat map, an area's outline."""

    kind: Literal["pie", "heatmap", "area"]
    values: bytes


AnyLayer = Points | Line | Segments | Bars | Boxes | Histogram | Smoothed | Shapes


class Axis(Struct, frozen=True, array_like=True):
    label: str = ""
    scale: Literal["linear", "log", "date", "categories"] = "linear"
    limits: tuple[float, float] = (0.0, 1.0)
    names: tuple[tuple[float, str], ...] = ()  # Each category's position and name.

    def __post_init__(self) -> None:
        positions = [*self.limits, *(position for position, _ in self.names)]
        if len(self.names) > MAX_NAMES or not all(abs(position) <= LARGEST for position in positions):
            raise ValueError("an axis is out of bounds")


class Panel(Struct, frozen=True, array_like=True):
    layers: tuple[AnyLayer, ...]
    x: Axis = Axis()
    y: Axis = Axis()
    title: str = ""

    def __post_init__(self) -> None:
        if not self.layers:
            raise ValueError("an empty panel is not recorded")


class Plot(Struct, frozen=True, tag=True, array_like=True):
    panels: tuple[Panel, ...] = ()
    title: str = ""
    legend: tuple[str, ...] = ()
    legend_title: str = ""
    named_colours: tuple[tuple[str, str], ...] = ()  # What the legend calls each colour, as in ("Gentoo", "#ff7f0e").

    def __post_init__(self) -> None:
        layers = [layer for panel in self.panels for layer in panel.layers]
        if len(self.panels) > MAX_PANELS or len(layers) > MAX_LAYERS or sum(map(size_of, layers)) > MAX_NUMBERS:
            raise ValueError("a plot is too large")

    @property
    def is_empty(self) -> bool:
        return not self.panels

    @property
    def simulated(self) -> list[Floats] | None:
        """The sorted numbers behind its main kind of mark, by which a plot of random data is judged."""
        layers = [layer for panel in self.panels for layer in panel.layers]
        for kind, names in _MAIN_RUNS:
            if alike := [layer for layer in layers if isinstance(layer, kind)]:
                return [np.sort(unpack(b"".join(getattr(layer, name) for layer in alike))) for name in names]
        return None


_MAIN_RUNS: tuple[tuple[type[Layer], tuple[str, ...]], ...] = (
    (Histogram, ("data",)),
    (Boxes, ("lower_quartiles", "medians", "upper_quartiles")),
    (Bars, ("heights",)),
    (Smoothed, ("data",)),
    (Points, ("x", "y")),
    (Line, ("x", "y")),
)


def size_of(layer: Layer) -> int:
    return sum(map(len, layer.runs)) // 8


def _check_together(*runs: bytes) -> None:
    lengths = {checked_length(run) for run in runs}
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError("a layer's runs are empty, or differ in length")
