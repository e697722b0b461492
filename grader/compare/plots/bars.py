"""Bar charts, box plots, pies and heat maps: the same numbers, under the same names, in any order."""

from dataclasses import replace

import numpy as np

from grader.compare.plots.distributions import is_histogram_of
from grader.compare.plots.scene import UNSEEN, Scene, named_positions, nearest, same_categories, stacked
from grader.compare.problem import Gap, Problem, problem
from grader.compare.tolerance import Tolerance
from grader.compare.unordered_rows import identify, is_part, same_rows, slacks_for
from grader.evidence.floats import Floats, unpack


def compare_bars(actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool) -> Problem | None:
    wanted = stacked(expected.bars, 3)
    for layers in [actual.histograms, *([layer] for layer in actual.histograms[:12] if overlaid)]:
        if layers and (overlaid or not actual.bars) and is_histogram_of(wanted, layers, tolerance, same_bins=False):
            return None
    if not actual.bars:
        if expected.across.names:
            return problem("plots.wrong_kind", Gap.KIND, drawn="histogram")
        return problem("plots.other_variable", axis="")
    bars = stacked(actual.bars, 3)
    ours, theirs = _heights(bars), _heights(wanted)
    if (theirs[:, 1] % 1).any():  # Counts are exact, but a mean that was rounded draws the same bar.
        tolerance = replace(tolerance, atol=tolerance.atol + UNSEEN * np.abs(theirs[:, 1]).max())
    for candidate in (ours, _heights(_totals(bars))):  # Stacked parts still make the same bar.
        if same_rows(candidate[:, 1:], theirs[:, 1:], tolerance):
            return _compare_names(candidate, actual, theirs, expected, tolerance, overlaid)
    if is_part(theirs[:, 1:], ours[:, 1:], tolerance):
        return None if overlaid else problem("plots.extra_marks", kind="bars")
    if is_part(ours[:, 1:], theirs[:, 1:], tolerance):
        return problem("plots.missing_marks", kind="bars")
    if len(ours) != len(theirs):
        if len(ours) > 3 * max(len(theirs), 5):
            return problem("plots.bar_for_each_row")
        return problem("plots.other_groups")
    if same_rows(ours[:, 1] / ours[:, 1].sum(), theirs[:, 1] / theirs[:, 1].sum(), Tolerance()):
        return problem("plots.bars_scaled")
    return problem("plots.other_heights")


def _heights(bars: Floats) -> Floats:
    """The position and height of each bar that can be seen."""
    return np.compress(bars[:, 2] != 0, bars[:, [0, 2]], axis=0)


def _totals(bars: Floats) -> Floats:
    positions, places = np.unique(bars[:, 0], return_inverse=True)
    return np.column_stack([positions, np.ones(len(positions)), np.bincount(places, bars[:, 2])])


def compare_boxes(actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool) -> Problem | None:
    ours, theirs = stacked(actual.boxes, 6), stacked(expected.boxes, 6)
    if same_rows(ours[:, 1:], theirs[:, 1:], tolerance):
        return _compare_names(ours, actual, theirs, expected, tolerance, overlaid)
    if is_part(theirs[:, 1:], ours[:, 1:], tolerance):
        return None if overlaid else problem("plots.extra_marks", kind="boxes")
    if is_part(ours[:, 1:], theirs[:, 1:], tolerance):
        return problem("plots.missing_marks", kind="boxes")
    our_range, their_range = (np.array([boxes[:, 1].min(), boxes[:, 5].max()]) for boxes in (ours, theirs))
    if len(ours) != len(theirs) and same_rows(our_range, their_range, tolerance):
        return problem("plots.other_groups")
    if their_range[0] <= our_range[0] and our_range[1] <= their_range[1]:
        return problem("plots.other_boxes")
    return problem("plots.other_variable", axis="")


def _compare_names(
    ours: Floats, actual: Scene, theirs: Floats, expected: Scene, tolerance: Tolerance, overlaid: bool
) -> Problem | None:
    """The right numbers under each other's names are wrong. Other names, or none, are only labels."""
    if overlaid and len(actual.kinds) > 1:  # The names on the axis may be those of another question's plot.
        return None
    if same_categories(actual.across, expected.across):
        levels = named_positions(expected.across)
    elif same_rows(ours[:, 0], theirs[:, 0], Tolerance()) and not _is_numbering(theirs[:, 0]):
        levels = np.unique(theirs[:, 0])
    else:
        return None
    our_kinds, their_kinds = identify(ours[:, 1:], theirs[:, 1:], slacks_for(theirs[:, 1:], tolerance))
    found = sorted(zip(nearest(ours[:, 0], levels), our_kinds, strict=True))
    wanted = sorted(zip(nearest(theirs[:, 0], levels), their_kinds, strict=True))
    return None if found == wanted else problem("plots.mislabelled")


def _is_numbering(positions: Floats) -> bool:
    """Whether the positions only count the marks, or the groups of marks, from 0 or 1."""
    places = np.unique(np.round(positions))
    return not len(places) or (places[0] in (0, 1) and bool((np.diff(places) == 1).all()))


def compare_shapes(actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool) -> Problem | None:
    """An area beside anything else is decoration, such as a confidence band."""
    for kind in ("pie", "heatmap", "area"):
        ours, theirs = (
            np.concatenate([[], *(unpack(layer.values) for layer in scene.shapes if layer.kind == kind)])
            for scene in (actual, expected)
        )
        if not len(theirs) or (kind == "area" and expected.kinds != ["area"]):
            continue
        if not (same_rows(ours, theirs, tolerance) or (overlaid and is_part(theirs, ours, tolerance))):
            return problem("plots.other_values") if len(ours) else problem("plots.missing", kind=kind)
    return None
