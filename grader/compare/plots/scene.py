"""A panel's layers as arrays, sorted by kind and freed from accidents of orientation and category order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from grader.evidence.floats import Floats, unpack
from grader.evidence.plots import (
    AnyLayer,
    Axis,
    Bars,
    Boxes,
    Histogram,
    Line,
    Panel,
    Points,
    Segments,
    Shapes,
    Smoothed,
)

UNSEEN = 1e-3  # This share of an axis is under a pixel, so a line from rounded coefficients is still the line.
MAX_TRIES = 64  # Candidates tried for each thing sought, nearest first, which bounds the time that pairing takes.
Ours = TypeVar("Ours")
Theirs = TypeVar("Theirs")


@dataclass
class Scene:
    """Tables have a row for each mark. Lists have an item for each layer."""

    x: Axis
    y: Axis
    horizontal: bool = False  # Its bars, boxes or histograms lie on their side.
    points: list[Floats] = field(default_factory=list)  # x, y
    curves: list[Floats] = field(default_factory=list)  # x, y
    straights: list[Floats] = field(default_factory=list)  # x, y, x_end, y_end
    vertices: list[Floats] = field(default_factory=list)  # x, y of every line, curved or straight
    bars: list[Floats] = field(default_factory=list)  # position, width, height
    boxes: list[Floats] = field(default_factory=list)  # position, then the five-number summary
    histograms: list[Histogram] = field(default_factory=list)
    smoothed: list[Smoothed] = field(default_factory=list)
    shapes: list[Shapes] = field(default_factory=list)

    @property
    def across(self) -> Axis:
        """The axis along which bars and boxes are set out."""
        return self.y if self.horizontal else self.x

    @property
    def kinds(self) -> list[str]:
        """What it draws, with what would give the plot its name first."""
        present: dict[str, Sequence[object]] = {
            "histogram": self.histograms,
            "boxes": self.boxes,
            "bars": self.bars,
            **{layer.kind: [layer] for layer in self.smoothed},
            **{layer.kind: [layer] for layer in self.shapes if layer.kind != "area"},
            "points": self.points,
            "lines": self.curves + self.straights,
            "area": self.shapes,
        }
        return [kind for kind, layers in present.items() if layers]


def scene_of(panels: Sequence[Panel]) -> Scene:
    """These panels' layers, as if all were drawn on the first."""
    layers = [layer for panel in panels for layer in panel.layers]
    sideways = [layer.horizontal for layer in layers if isinstance(layer, Bars | Boxes | Histogram | Smoothed)]
    scene = Scene(panels[0].x, panels[0].y, any(sideways[:1]))
    for layer in layers:
        _add(scene, layer)
    return scene


def table_of(layer: AnyLayer) -> Floats:
    return np.column_stack([unpack(run) for run in layer.runs])


def stacked(tables: Sequence[Floats], width: int) -> Floats:
    return np.concatenate([np.empty((0, width)), *tables])


def _add(scene: Scene, layer: AnyLayer) -> None:
    match layer:
        case Points():
            scene.points.append(table_of(layer))
        case Segments():
            scene.straights.append(table_of(layer))
            scene.vertices.append(table_of(layer).reshape(-1, 2))
        case Line():
            table = table_of(layer)
            scene.vertices.append(table)
            ends = _ends_if_straight(table)
            (scene.curves if ends is None else scene.straights).append(table if ends is None else ends)
        case Bars():
            scene.bars.append(table_of(layer))
        case Boxes():
            scene.boxes.append(table_of(layer))
        case Histogram():
            if _counts_categories(layer, scene.across):
                positions, counts = np.unique(unpack(layer.data), return_counts=True)
                total = {"count": counts.sum(), "percent": 100}.get(layer.scale, 1)
                scene.bars.append(np.column_stack([positions, np.ones(len(counts)), counts / counts.sum() * total]))
            else:
                scene.histograms.append(layer)
        case Smoothed():
            scene.smoothed.append(layer)
        case Shapes():
            scene.shapes.append(layer)


def _counts_categories(layer: Histogram, axis: Axis) -> bool:
    return not layer.weights and bool(np.isin(unpack(layer.data), named_positions(axis)).all())


def _ends_if_straight(table: Floats) -> Floats | None:
    along = 0 if np.ptp(table[:, 0]) else 1
    start, end = table[table[:, along].argmin()], table[table[:, along].argmax()]
    expected = np.interp(table[:, along], [start[along], end[along]], [start[1 - along], end[1 - along]])
    other = table[:, 1 - along]
    straight = np.abs(other - expected).max() <= 1e-5 * np.ptp(other) + 1e-12 * np.abs(other).max()
    return np.concatenate([start, end])[None] if straight else None


def transposed(scene: Scene) -> Scene:
    turned = _moved(scene, lambda table: table[:, ::-1])
    return replace(turned, x=scene.y, y=scene.x, horizontal=not scene.horizontal)


def _moved(scene: Scene, move: Callable[[Floats], Floats]) -> Scene:
    return replace(
        scene,
        points=list(map(move, scene.points)),
        curves=list(map(move, scene.curves)),
        vertices=list(map(move, scene.vertices)),
        straights=[move(table.reshape(-1, 2)).reshape(-1, 4) for table in scene.straights],
    )


def aligned(scene: Scene, other: Scene) -> Scene:
    """The scene with each category moved to where the other has the category, or the number, of the same name."""
    for column, name in enumerate("xy"):
        axis, target = getattr(scene, name), getattr(other, name)
        if (places := _places(axis, target)) is not None:
            scene = _with_categories_at(scene, column, places)
    return scene


def _places(axis: Axis, target: Axis) -> Floats | None:
    names = [_plain(name) for _, name in axis.names]
    targets = {_plain(name): position for position, name in target.names}
    if not names or len(set(names)) < len(names):
        return None
    if targets:
        return np.array([targets[name] for name in names]) if set(names) == set(targets) else None
    numbers = [name for name in names if isinstance(name, float)]
    return np.array(numbers) if len(numbers) == len(names) else None


def _with_categories_at(scene: Scene, column: int, places: Floats) -> Scene:
    axis = (scene.x, scene.y)[column]
    old = np.array([position for position, _ in axis.names])
    order = np.argsort(old)

    def move(table: Floats, column: int = column) -> Floats:
        moved = table.copy()
        moved[:, column] += (places - old)[order][nearest(table[:, column], old[order])]
        return moved

    renamed = Axis(axis.label, axis.scale, axis.limits, tuple(zip(places, (n for _, n in axis.names), strict=True)))
    scene = replace(_moved(scene, move), x=scene.x if column else renamed, y=renamed if column else scene.y)
    if scene.horizontal == bool(column):
        scene.bars = [move(table, 0) for table in scene.bars]
        scene.boxes = [move(table, 0) for table in scene.boxes]
    return scene


def _plain(name: str) -> str | float:
    try:
        number = float(name.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return name.strip().casefold()
    return number if abs(number) < 1e15 else name


def same_categories(a: Axis, b: Axis) -> bool:
    return bool(a.names) and {_plain(name) for _, name in a.names} == {_plain(name) for _, name in b.names}


def named_positions(axis: Axis) -> Floats:
    return np.unique([position for position, _ in axis.names])


def nearest(values: Floats, levels: Floats) -> NDArray[np.intp]:
    """For each value, the place of the nearest of these sorted levels."""
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)


def pair_off(
    ours: Sequence[Ours],
    theirs: Iterable[Theirs],
    same: Callable[[Ours, Theirs], bool],
    size: Callable[[Ours | Theirs], float],
) -> tuple[list[tuple[Ours, Theirs]], Theirs | None, list[Ours]]:
    """Give each of theirs one of ours. Returns the pairs, the first of theirs with no partner, and ours left over."""
    sizes = np.array([size(item) for item in ours], float)
    free = np.ones(len(ours), bool)
    pairs: list[tuple[Ours, Theirs]] = []
    for wanted in theirs:
        order = np.argsort(np.abs(sizes - size(wanted)), kind="stable")
        order = order[free[order]]
        place = next((place for place in order[:MAX_TRIES].tolist() if same(ours[place], wanted)), None)
        if place is None:
            return pairs, wanted, [ours[place] for place in order.tolist()]
        free[place] = False
        pairs.append((ours[place], wanted))
    return pairs, None, [ours[place] for place in np.flatnonzero(free).tolist()]
