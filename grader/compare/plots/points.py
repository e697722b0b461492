"""Scatter plots, jittered or not."""

import numpy as np

from grader.compare.plots.scene import UNSEEN, Scene, named_positions, nearest, same_categories, stacked, transposed
from grader.compare.problem import Problem, problem
from grader.compare.tolerance import Tolerance
from grader.compare.unordered_rows import identify, is_part, same_pairs, same_rows, same_values, slacks_for, tally
from grader.evidence.floats import Floats
from grader.evidence.plots import Axis

MAX_JITTER = 0.45  # Of the gap between levels. Rounding a number moves it further than this.
MAX_STRIPS = 20  # More levels than this make a numeric axis, which is not to be drawn as categories.


def compare_points(actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool) -> Problem | None:
    wanted = _off_the_lines(expected.points, expected, tolerance)
    layers = _off_the_lines(actual.points, expected, tolerance)
    if not wanted:
        strays = _not_rugs(_off_the_lines(layers, actual, tolerance), expected)
        return problem("plots.extra", kind="points") if strays and not overlaid else None
    if not layers:
        return problem("plots.missing", kind="points")
    ours, theirs = stacked(layers, 2), stacked(wanted, 2)
    if _covers(ours, wanted, tolerance) or _same_strips(ours, actual, theirs, expected, tolerance):
        return None
    if _looks_the_same(ours, theirs, tolerance) or _looks_the_same(ours[:, ::-1], theirs[:, ::-1], tolerance):
        return None
    if overlaid:
        belonging = [layer for layer, inside in zip(layers, _inside(layers, theirs, tolerance), strict=True) if inside]
        if _covers(stacked(belonging, 2), wanted, tolerance):
            return None
        runs = (layers[start:end] for start in range(min(len(layers), 12)) for end in range(start + 1, start + 13))
        for run in runs:
            if sum(map(len, run)) == len(theirs) and _same_strips(stacked(run, 2), actual, theirs, expected, tolerance):
                return None
        ours = layers[-1]
    return _name_mistake(ours, actual, theirs, expected, tolerance)


def _inside(layers: list[Floats], table: Floats, tolerance: Tolerance) -> list[bool]:
    """For each layer, whether all its points are in the table."""
    if not layers or not len(table):
        return [False] * len(layers)
    ours, theirs = identify(stacked(layers, 2), table, slacks_for(table, tolerance))
    starts = np.cumsum([0, *map(len, layers[:-1])])
    return list(np.logical_and.reduceat(np.isin(ours, theirs), starts))


def _off_the_lines(layers: list[Floats], scene: Scene, tolerance: Tolerance) -> list[Floats]:
    """Markers on the vertices of a line are that line's style. The ends of many segments, as of residuals, are not."""
    lines = stacked(scene.vertices, 2)
    if sum(map(len, scene.straights)) > MAX_STRIPS:
        lines = stacked(scene.curves, 2)
    return [layer for layer, inside in zip(layers, _inside(layers, lines, tolerance), strict=True) if not inside]


def _not_rugs(layers: list[Floats], expected: Scene) -> list[Floats]:
    """The data's own points may be marked along a histogram's axis, or over their boxes."""
    if expected.boxes:
        boxes = stacked(expected.boxes, 6)
        return [
            layer for layer in layers if layer[:, 1].min() < boxes[:, 1].min() or layer[:, 1].max() > boxes[:, 5].max()
        ]
    if not (expected.histograms or expected.smoothed):
        return layers
    return [layer for layer in layers if np.ptp(layer, axis=0).all()]


def _covers(ours: Floats, wanted: list[Floats], tolerance: Tolerance) -> bool:
    """Whether the same places are marked. Drawing a point again, as `regplot` over `scatter` does, changes nothing."""
    theirs = stacked(wanted, 2)
    our_kinds, their_kinds = identify(ours, theirs, slacks_for(theirs, tolerance))
    return len(ours) >= max(map(len, wanted)) and np.array_equal(np.unique(our_kinds), np.unique(their_kinds))


def _looks_the_same(ours: Floats, theirs: Floats, tolerance: Tolerance) -> bool:
    """Exact on the first axis and within a pixel on the second, as residuals from rounded coefficients are."""
    return same_pairs(ours, theirs, slacks_for(theirs, tolerance)[0], UNSEEN * float(np.ptp(theirs[:, 1])))


def _same_strips(ours: Floats, actual: Scene, theirs: Floats, expected: Scene, tolerance: Tolerance) -> bool:
    if len(ours) != len(theirs):
        return False
    ours, theirs = ours.copy(), theirs.copy()
    for column, (our_axis, their_axis) in enumerate([(actual.x, expected.x), (actual.y, expected.y)]):
        ours[:, column] = _unjittered(ours[:, column], our_axis, theirs[:, column])
        theirs[:, column] = _unjittered(theirs[:, column], their_axis, ours[:, column])
    if same_rows(ours, theirs, tolerance):
        return bool(actual.x.names) == bool(expected.x.names) or len(np.unique(theirs[:, 0])) <= MAX_STRIPS
    for column, (our_axis, their_axis) in enumerate([(actual.x, expected.x), (actual.y, expected.y)]):
        # Categories under other names, or under none, are known by their values.
        if (our_axis.names or their_axis.names) and not same_categories(our_axis, their_axis):
            named = len(np.unique(ours[:, column])) <= MAX_STRIPS or bool(our_axis.names and their_axis.names)
            if named and same_rows(_by_content(ours, column), _by_content(theirs, column), tolerance):
                return True
    return False


def _unjittered(values: Floats, axis: Axis, others: Floats) -> Floats:
    """The values moved back to the categories, the other plot's levels or the whole numbers that they scatter round."""
    if axis.names:
        levels = named_positions(axis)
        snapped = levels[nearest(values, levels)]
        return snapped if np.abs(values - snapped).max() <= 0.5 else values
    for levels in (np.unique(others), np.unique(np.round(values))):
        if 2 <= len(levels) <= len(values) / 2:
            snapped = levels[nearest(values, levels)]
            moves = values - snapped
            if np.abs(moves).max() <= MAX_JITTER * np.diff(levels).min() and moves.std() > abs(moves.mean()) / 2:
                return snapped
    return values


def _by_content(table: Floats, column: int) -> Floats:
    """The table with each level of this column replaced by the mean of its strip."""
    _, strips = np.unique(table[:, column], return_inverse=True)
    values = table[:, 1 - column]
    return np.column_stack([(np.bincount(strips, values) / np.bincount(strips))[strips], values])


def _name_mistake(ours: Floats, actual: Scene, theirs: Floats, expected: Scene, tolerance: Tolerance) -> Problem:
    if _same_strips(ours[:, ::-1], transposed(actual), theirs, expected, tolerance):
        return problem("plots.axes_swapped")
    our_counts, their_counts = tally(ours, theirs, tolerance)
    if not our_counts[their_counts == 0].any():
        return problem("plots.some_rows")
    if not their_counts[our_counts == 0].any():
        return problem("plots.extra_points")
    slacks = slacks_for(theirs, tolerance)
    right_x, right_y = (same_values(ours[:, at], theirs[:, at], slacks[at]) for at in (0, 1))
    if right_x and right_y:
        return problem("plots.pairs_broken")
    if right_x or right_y:
        return problem("plots.other_variable", axis="y" if right_x else "x")
    if any(
        axis.names and is_part(ours[:, at], theirs[:, at], tolerance) for at, axis in enumerate([actual.y, actual.x])
    ):
        return problem("plots.some_rows")
    return problem("plots.other_variable", axis="")
